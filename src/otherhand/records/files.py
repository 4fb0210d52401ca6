"""Writing safely: files replaced in one step, one writer at a time, and no output over a study's own files."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from otherhand.records.errors import InputError

_MARKS_OF_A_STUDY = ("study.toml", "PREREGISTRATION.md")
_OWN_FILES = re.compile(
    r"study\.toml|preregistration\.md|amendment_\d+\.md|review_\d+\.txt|posted\.json|findings\.json|codes\.secret"
    r"|journal\.sqlite(-\w+)?|(judgments|human-ratings|exclusions)\.csv|report\.html|sha256sums"
    r"|(earlier-judgments|pilot-items|rewrite-checks)\.csv|(texts|replies|(checked|excluded)-rewrites)\.jsonl"
    r"|\.gitattributes|\.lock|(as-)?registered|pilot|side-tables",
    re.IGNORECASE,
)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process however that ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(folder, "another run is using this study", "Wait for it to end, or stop it.") from None
    except OSError as error:
        raise InputError(folder, f"cannot be written to ({error.strerror})", "Make it writable, or copy it.") from None
    try:
        yield
    finally:
        lock.release()


def refuse_study_file(path: str | os.PathLike[str]) -> None:
    """Stop an output that would replace a file of any study or bundle, or land in one of its own folders."""
    for target in {Path(path).parent.resolve() / Path(path).name, Path(path).resolve()}:
        for folder in target.parents:
            if any((folder / mark).is_file() for mark in _MARKS_OF_A_STUDY) and _is_own(folder, target):
                raise InputError(path, f"this belongs to the study in {folder}", "Choose another name for the output.")


def _is_own(folder: Path, target: Path) -> bool:
    if _OWN_FILES.fullmatch(target.relative_to(folder).parts[0]):
        return True
    try:
        settings = tomllib.loads((folder / "study.toml").read_text("utf-8-sig"))
    except (OSError, ValueError):
        return False
    # Names are compared as a file system that ignores case would.
    around = {str(place).casefold() for place in (target, *target.parents) if place.exists() and place != folder}
    inputs = (folder / name for name in _strings(settings) if not Path(name).is_absolute() and ".." not in name)
    return any(str(place).casefold() in around for place in inputs)


def _strings(setting: object) -> Iterator[str]:
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, dict | list):
        for entry in setting.values() if isinstance(setting, dict) else setting:
            yield from _strings(entry)
