"""A study's settings as a registration holds them: one at a time, and with nothing private in them."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from otherhand.archive.seals import sha256
from otherhand.study.schema.base import References
from otherhand.study.schema.study_file import HASHED, Study

WITHHELD = "withheld"
WITHHELD_URL = "https://withheld.invalid"

Steps = tuple[str, ...]

_QUOTED = ("rubric", "prompt", "system")
"""The settings whose files a registration quotes. Any other input may hold items."""
_SUFFIX = re.compile(r"\.(jsonl?|[ct]sv|txt|md|xlsx|parquet)")


def public_settings(study: Study) -> dict[str, Any]:
    """Every setting, but for where a server is, how to log in to it, the names of private files and the secret of
    the items' order. They still make a valid `Study`."""
    settings = study.model_dump(mode="json")
    if study.order_secret and study.has_secret_order:
        settings["order_secret"] = HASHED + sha256(study.order_secret.encode())
    for steps, (_, published) in private_files(study).items():
        put(settings, steps, published)
    for model in settings["models"].values():
        model |= {"base_url": model["base_url"] and WITHHELD_URL, "api_key_env": None}
        if model.get("headers"):
            model["headers"] = {WITHHELD: WITHHELD}
    return settings


def quoted_files(study: Study) -> list[str]:
    return list(dict.fromkeys(name for steps, name in _files(study).items() if steps[-1] in _QUOTED))


def private_files(study: Study) -> dict[Steps, tuple[str, str]]:
    """Each input that may hold items: its name, and the one that it is published under, which says only its role."""
    files = {steps: name for steps, name in _files(study).items() if steps[-1] not in _QUOTED}
    names: dict[str, str] = {}
    taken = {*quoted_files(study), *study.files} - set(files.values())
    for steps, name in files.items():
        suffix = PurePosixPath(name).suffix.lower()
        role = (steps[0] if steps[-1] == "file" else steps[-1]) + suffix * bool(_SUFFIX.fullmatch(suffix))
        while role in taken:
            role = f"other-{role}"
        taken.add(names.setdefault(name, role))
    return {steps: (name, names[name]) for steps, name in files.items()}


def _files(study: Study) -> dict[Steps, str]:
    settings, references = study.model_dump(mode="json"), References(tuple(study.models))
    Study.model_validate(settings, context=references)
    return {steps: value for steps, value in leaves(settings) if value in references.files}


def leaves(value: Any, steps: Steps = (), *, empty: bool = True) -> Iterator[tuple[Steps, Any]]:
    """Each single setting with the way to it. Tables in a list are numbered from 1; any other list is one setting."""
    if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
        value = {str(number): entry for number, entry in enumerate(value, 1)}
    if isinstance(value, dict) and (value or not empty):
        for key, entry in value.items():
            yield from leaves(entry, (*steps, key), empty=empty)
    else:
        yield steps, value


def dotted(steps: Steps) -> str:
    return ".".join(f'"{step}"' if "." in step else step for step in steps)


def put(settings: Any, steps: Steps, value: object) -> None:
    for step in steps[:-1]:
        settings = settings[int(step) - 1] if isinstance(settings, list) else settings[step]
    settings[steps[-1]] = value


def shown(value: object) -> str:
    return "unset" if value in (None, [], {}) else json.dumps(value, ensure_ascii=False)
