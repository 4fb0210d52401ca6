"""One writer to a study folder at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from otherhand.errors import InputError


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
