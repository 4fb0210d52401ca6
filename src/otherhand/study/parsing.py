"""The text of a study file to a `Study`, or to an error that names the key."""

import tomllib
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from otherhand.errors import InputError
from otherhand.study.schema import Study
from otherhand.study.sections.base import References

STUDY_FILE = "study.toml"
_REFERENCE = "`otherhand init` writes a commented example, and docs/reference/study-file.md lists every setting."


def parse(source: str) -> tuple[Study, list[str]]:
    """The study, and the files that it names."""
    try:
        settings = tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Text needs straight quotes, decimals a point, and paths forward slashes."
        raise InputError(STUDY_FILE, f"this is not valid TOML: {error}", remedy) from None
    models = settings.get("models")
    references = References(tuple(models) if isinstance(models, dict) else ())
    try:
        study = Study.model_validate(settings, context=references)
    except ValidationError as error:
        # A misspelt key is both unknown and missing; the spelling is the more useful half.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        problems = {_key(detail, settings): _problem(detail) for detail in reversed(details)}
        told = "; ".join(f"{key}: {problem}".removeprefix(": ") for key, problem in [*problems.items()][::-1][:5])
        raise InputError(STUDY_FILE, told, _REFERENCE) from None
    return study, list(dict.fromkeys(references.files))


def _key(detail: ErrorDetails, settings: Any) -> str:
    """The dotted key as the user wrote it, without the names that pydantic gives to a union's branches."""
    steps = []
    for step in detail["loc"]:
        if isinstance(settings, dict) and step in settings:
            settings = settings[step]
        elif not (detail["type"] == "missing" and step == detail["loc"][-1]):
            if not (isinstance(settings, list) and isinstance(step, int)):
                continue
            settings = settings[step]
        steps.append(f"[{step + 1}]" if isinstance(step, int) else f".{step}")
    return "".join(steps).removeprefix(".")


def _problem(detail: ErrorDetails) -> str:
    # The value is never echoed: it may be a key pasted where a variable's name belongs.
    plain = {
        "extra_forbidden": "there is no such setting",
        "missing": "this is needed",
        "tuple_type": "this should be a list, in square brackets",
        "model_type": "this should be a table",
    }
    message = (
        detail["msg"].removeprefix("Value error, ").replace("Input should", "this should").replace("Tuple", "this")
    )
    return plain.get(detail["type"], message)
