"""The registration and its amendments, each holding the hash of the one before, and the files that they froze.

Each ends with its own record as JSON, so the one hash that a user posts covers both what people read and what the
program enforces.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from otherhand.archive import seals
from otherhand.archive.seals import Damaged, Digest, Stored, sha256
from otherhand.records.files import write_atomically
from otherhand.study.folder import Folder
from otherhand.study.schema.study_file import STUDY_FILE, parse

REGISTRATION = "PREREGISTRATION.md"
ATTRIBUTES = ".gitattributes"
KEEP_BYTES = "# Hashes cover these files byte for byte, so Git must leave their line ends alone.\n* -text\n"

_AMENDMENT = re.compile(r"AMENDMENT_([1-9][0-9]{0,3})\.md")
_OPENING = b"\n## The record\n\nEvery setting in force, as otherhand reads it back.\n\n```json\n"
_CLOSING = b"\n```\n"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def tool_version() -> str:
    return version("otherhand")


class Record(Stored):
    """The whole design as it stood when a document was written. It is published, so it holds nothing of any item."""

    tool: str = Field(default_factory=tool_version)
    written: str = Field(default_factory=now)
    previous: Digest | None = None
    reason: str | None = None
    changes: tuple[str, ...] = ()
    judgments_existed: bool
    """Whether any judge had replied by then."""
    piloted: bool
    """Whether a pilot had been judged by then, apart from the study."""
    inputs: dict[str, Digest]
    """A name that ends in a slash is a folder of texts, and its hash that of the list of its files."""
    reviews: dict[str, Digest]
    prompts: dict[str, Digest]
    settings: dict[str, Any]
    defaults: tuple[str, ...]
    """The settings that the study file left out, as dotted keys."""

    @model_validator(mode="before")
    @classmethod
    def _with_released_procedure(cls, record: Any) -> Any:
        """Format 1 knew one way to conduct a study, and did not name it."""
        match record:
            case {"settings": dict(settings), "defaults": list(defaults)} if "procedure" not in settings:
                return record | {"settings": settings | {"procedure": 1}, "defaults": [*defaults, "procedure"]}
        return record


@dataclass(frozen=True)
class Link:
    name: str
    content: bytes
    record: Record

    @property
    def sha256(self) -> str:
        return seals.sha256(self.content)


def name_of(number: int) -> str:
    return f"AMENDMENT_{number}.md" if number else REGISTRATION


def names_in(directory: Path) -> list[str]:
    """The documents that ought to be there, going by the highest number that is."""
    numbers = [int(found[1]) for path in directory.iterdir() if (found := _AMENDMENT.fullmatch(path.name))]
    if not numbers and not (directory / REGISTRATION).exists():
        return []
    return [name_of(number) for number in range(max(numbers, default=0) + 1)]


def read(directory: Path) -> list[Link]:
    """The chain, oldest first; empty for a study that is not registered. Raises `Damaged` at the first fault."""
    links: list[Link] = []
    for name in names_in(directory):
        content = seals.read(directory, name)
        source = seals.MARKDOWN.open(content, name).rpartition(b"\n```json\n")[2].removesuffix(_CLOSING)
        record = seals.parse(Record, source, name)
        if links and record.previous != links[-1].sha256:
            raise Damaged(links[-1].name, f"it is not the file that {name} amends")
        if not links and record.previous:
            raise Damaged(name, "it is an amendment, not a registration")
        links.append(Link(name, content, record))
    return links


def write(directory: Path, number: int, markdown: str, record: Record) -> None:
    content = seals.MARKDOWN.close(markdown.encode() + _OPENING + record.model_dump_json(indent=2).encode() + _CLOSING)
    keep_bytes(directory)
    write_atomically(directory / name_of(number), content)


def keep_bytes(directory: Path) -> None:
    """Stop Git from changing line ends in this folder, as it does by default on Windows."""
    path = directory / ATTRIBUTES
    rules = path.read_bytes() if path.exists() else b""
    if b"* -text" not in rules.splitlines():
        path.write_bytes(b"\n".join(filter(None, [rules, KEEP_BYTES.encode()])))


ARCHIVE = "registered"

_LISTING = TypeAdapter(dict[str, Digest])


def archived_name(digest: str) -> str:
    return f"{ARCHIVE}/{digest}"


def keep(directory: Path, contents: Iterable[bytes]) -> None:
    (directory / ARCHIVE).mkdir(exist_ok=True)
    for content in contents:
        write_atomically(directory / archived_name(sha256(content)), content)


def digests(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(content) for name, content in contents.items()}


def fetch(directory: Path, digest: str) -> bytes:
    path = directory / archived_name(digest)
    if not path.is_file() or sha256(content := path.read_bytes()) != digest:
        raise Damaged(archived_name(digest), "this copy of a registered file is missing or has changed")
    return content


def listed_inputs(folder: Folder) -> dict[str, bytes]:
    """The inputs as a registration lists them. In a folder of texts, a file's name is an item's id and its hash
    identifies the text, so one list of them stands for them all."""
    named = {STUDY_FILE, *(Path(name).as_posix() for name in parse(folder.text(STUDY_FILE))[1])}
    listed = {name: content for name, content in folder.inputs.items() if name in named}
    members = {name: content for name, content in folder.inputs.items() if name not in named}
    if members and folder.study.texts:
        listed[f"{Path(folder.study.texts.file).as_posix()}/"] = _LISTING.dump_json(digests(members))
    return listed


def files_of(directory: Path, record: Record) -> dict[str, str]:
    """The hash of each registered file, with a folder of texts opened out."""
    files: dict[str, str] = {}
    for name, digest in record.inputs.items():
        try:
            files |= _LISTING.validate_json(fetch(directory, digest)) if name.endswith("/") else {name: digest}
        except ValidationError:
            raise Damaged(archived_name(digest), f"it is not a list of the files in {name}") from None
    return files
