"""Files that end with the hash of all that comes before it, so that each shows by itself whether it was changed."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from otherhand.records.errors import InputError

FORMAT = 2
MAX_BYTES = 200_000_000
LINE_ENDS_CHANGED = "only its line ends have changed"

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Damaged(InputError):
    """A stored file is not as it was written."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem, "Put it back as it was, from version control or a copy.")


class Stored(BaseModel):
    """A record on disk. Later versions may add keys, and a reader passes over those that it does not know."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT


_Record = TypeVar("_Record", bound=Stored)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def with_other_line_ends(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n") if b"\r\n" in content else content.replace(b"\n", b"\r\n")


@dataclass(frozen=True)
class Seal:
    """What stands on either side of the hash, so that a sealed file is still Markdown, or still JSON."""

    before: bytes
    after: bytes

    def close(self, body: bytes) -> bytes:
        return body + self.before + sha256(body).encode() + self.after

    def open(self, content: bytes, name: str) -> bytes:
        if (body := self._body(content)) is not None:
            return body
        if self._body(with_other_line_ends(content)) is not None:
            raise Damaged(name, LINE_ENDS_CHANGED)
        raise Damaged(name, "it has changed since it was written, or otherhand did not write it")

    def _body(self, content: bytes) -> bytes | None:
        body = content[: -len(self.close(b""))]
        return body if self.close(body) == content else None


MARKDOWN = Seal(b"\n<!-- seal, not the hash to post: ", b" -->\n")
_JSON = Seal(b',\n  "seal": "', b'"\n}\n')


def read(directory: Path, name: str) -> bytes:
    path = directory / name
    if not path.is_file():
        raise Damaged(name, "it is missing")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(name, f"the file is over the limit of {MAX_BYTES // 10**6} MB", "Is it the right file?")
    return path.read_bytes()


def parse(kind: type[_Record], source: bytes, name: str) -> _Record:
    try:
        if (found := Stored.model_validate_json(source).format) > FORMAT:
            problem = f"it is in format {found}, and this version reads formats 1 to {FORMAT}"
            raise InputError(name, problem, "Upgrade otherhand.")
        return kind.model_validate_json(source)
    except ValidationError:
        raise Damaged(name, "its record cannot be read") from None


def to_json(record: Stored) -> bytes:
    return _JSON.close(record.model_dump_json(indent=2, ensure_ascii=True).encode().removesuffix(b"\n}"))


def from_json(kind: type[_Record], directory: Path, name: str) -> _Record:
    return unsealed(kind, read(directory, name), name)


def unsealed(kind: type[_Record], content: bytes, name: str) -> _Record:
    return parse(kind, _JSON.open(content, name) + b"}", name)
