"""What the tables of the study file share."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class StudySection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


@dataclass(frozen=True)
class References:
    """The context of validation: the models that sections may name, and the files that they turn out to name."""

    models: tuple[str, ...]
    files: list[str] = field(default_factory=list)


def _declared(key: str, info: ValidationInfo) -> str:
    if info.context and key not in info.context.models:
        raise ValueError(f"{key!r} is not under [models], which has {', '.join(info.context.models) or 'none'}")
    return key


def _noted(path: str, info: ValidationInfo) -> str:
    if info.context:
        info.context.files.append(path)
    return path


ModelKey = Annotated[str, AfterValidator(_declared)]
"""A key under `[models]`."""

InputFile = Annotated[str, AfterValidator(_noted)]
"""A path inside the study folder. It is read and hashed with the study, wherever in a section it stands."""
