"""The registration and its amendments, each holding the hash of the one before.

Each ends with its own record as JSON, so the one hash that a user posts covers both what people read and what the
program enforces.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, model_validator

from otherhand.analysis.versions import FIRST_VERSIONS
from otherhand.archive import seals
from otherhand.archive.seals import Damaged, Digest, Stored
from otherhand.records.errors import InputError
from otherhand.records.files import write_atomically
from otherhand.study.schema.study_file import Study

REGISTRATION = "PREREGISTRATION.md"
ATTRIBUTES = ".gitattributes"
KEEP_BYTES = "# Hashes cover these files byte for byte, so Git must leave their line ends alone.\n* -text\n"

ANALYSIS_KEYS = (
    "analysis.",
    "predictions",
    "outcomes",
    "sample.",
    "seed",
    "order_secret",
    "judge.judges",
    "rewrite.writers",
)
"""The settings that decide what is tested or said."""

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
    analysis_changes: tuple[str, ...] = ()
    """Those of the changes that bear on what is tested or said."""
    redacted: bool = False
    """Set in a bundle's copy of a document from which private details were taken out."""
    judgments_existed: bool
    """Whether any judge had replied by then."""
    piloted: bool
    """Whether a pilot had been judged by then, apart from the study."""
    methods: dict[str, int]
    """The version of each method of analysis, as first registered."""
    inputs: dict[str, Digest]
    salted: tuple[str, ...] = ()
    """The inputs whose hash is that of a receipt, which holds the files' own hashes and a random salt."""
    reviews: dict[str, Digest]
    prompts: dict[str, Digest]
    settings: dict[str, Any]
    defaults: tuple[str, ...]
    """The settings that the study file left out, as dotted keys."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, record: Any) -> Any:
        """It knew one way to conduct a study and one version of each method, and named neither."""
        match record:
            case {"format": 1, "settings": dict(settings), "defaults": list(defaults), "changes": list(changes)}:
                return record | {
                    "settings": {"procedure": 1} | settings,
                    "defaults": [*defaults, "procedure"],
                    "methods": FIRST_VERSIONS,
                    "analysis_changes": [change for change in changes if str(change).startswith(ANALYSIS_KEYS)],
                }
        return record


@dataclass(frozen=True)
class Link:
    name: str
    content: bytes
    record: Record

    @property
    def sha256(self) -> str:
        return seals.sha256(self.content)

    @property
    def markdown(self) -> str:
        """What people read, without the record."""
        return self.content.rpartition(_OPENING)[0].decode()

    @property
    def study(self) -> Study:
        """Without its servers' addresses."""
        try:
            return Study.model_validate(self.record.settings)
        except ValidationError:
            remedy = f"It was written by otherhand {self.record.tool}; use that version or a later one."
            raise InputError(self.name, "this version cannot read its settings", remedy) from None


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


def linked(number: int, markdown: str, record: Record) -> Link:
    source = record.model_dump_json(indent=2, ensure_ascii=True).encode()
    return Link(name_of(number), seals.MARKDOWN.close(markdown.encode() + _OPENING + source + _CLOSING), record)


def write(directory: Path, link: Link) -> None:
    keep_bytes(directory)
    write_atomically(directory / link.name, link.content)


def keep_bytes(directory: Path) -> None:
    """Stop Git from changing line ends in this folder, as it does by default on Windows."""
    path = directory / ATTRIBUTES
    rules = path.read_bytes() if path.exists() else b""
    if b"* -text" not in rules.splitlines():
        path.write_bytes(b"\n".join(filter(None, [rules, KEEP_BYTES.encode()])))
