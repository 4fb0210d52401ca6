"""`init`: start a study folder."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from otherhand.errors import InputError
from otherhand.records.results import Result
from otherhand.registration.chain import keep_bytes

TEMPLATES = ("swap", "framing", "panel")


@dataclass(frozen=True)
class Started(Result):
    directory: Path
    files: tuple[str, ...]


def init(directory: str | os.PathLike[str], template: str = "swap") -> Started:
    """Write a commented study that runs once its models are named."""
    if template not in TEMPLATES:
        raise InputError("--template", f"there is no template {template!r}", f"Choose from {', '.join(TEMPLATES)}.")
    members = (files("otherhand") / "templates" / template).iterdir()
    return start(Path(directory), {member.name: member.read_bytes() for member in members if member.is_file()})


def start(directory: Path, contents: Mapping[str, bytes]) -> Started:
    """Writes nothing unless it can write every file without replacing one."""
    if taken := sorted(name for name in contents if (directory / name).exists()):
        raise InputError(directory, f"it already holds {', '.join(taken)}", "Choose a new folder.")
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (directory / name).write_bytes(content)
    keep_bytes(directory)
    return Started(directory, tuple(sorted(contents)))
