"""What the tables of the study file share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


ModelKey = Annotated[str, "a key under [models]"]
"""Checked against the study's models, wherever in a section it stands."""

InputFile = Annotated[str, "a path inside the study folder"]
"""Checked, read and hashed with the study, wherever in a section it stands."""
