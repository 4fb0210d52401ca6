"""Writing to a study folder safely: files replaced in one step, and one writer at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from otherhand.records.errors import InputError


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
