"""What a report is made of, whatever the medium.

Every string in a document is plain text. No block holds markup, so nothing that a user or a model wrote can become
any: each renderer escapes all that it is given.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from otherhand.reporting.charts import Chart


class Strong(str):
    """Words to stress."""


class Code(str):
    """An option, a file name or a hash."""


Prose = str | tuple[str, ...]
"""A run of text, or several to be joined with nothing between: `("Set ", Code("--scale"), ".")`."""

Cell = str | int | None
"""Floats go through `reporting.numbers`, which rounds them for the eye and keeps their value for CSV."""


def spans(prose: Prose) -> tuple[str, ...]:
    return (prose,) if isinstance(prose, str) else prose


@dataclass(frozen=True)
class Paragraph:
    text: Prose


@dataclass(frozen=True)
class Notice:
    """A warning that the reader must not miss."""

    text: Prose


@dataclass(frozen=True)
class Lead:
    """The answer, in large type."""

    text: Prose


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Prose]


@dataclass(frozen=True)
class Facts:
    """Short questions or labels, each with its answer."""

    entries: Sequence[tuple[str, Prose]]


@dataclass(frozen=True)
class Command:
    """A line to paste into a shell. Build it with `shlex.join`."""

    line: str


@dataclass(frozen=True)
class Table:
    title: str
    """Also names the exported file."""
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """All of them: a page shows the first few hundred and says that the export has the rest."""
    note: Prose = ""


@dataclass(frozen=True)
class Figure:
    """Drawn on pages only, so its numbers belong in a table as well."""

    title: str
    chart: Chart
    note: Prose = ""


@dataclass(frozen=True)
class Quotation:
    """Someone else's text, shown with its line breaks."""

    body: str
    label: str = ""
    remarks: Sequence[tuple[str, str]] = ()
    """What was said of it: a heading, such as a judge and its score, and that judge's words."""


@dataclass(frozen=True)
class SideBySide:
    quotations: Sequence[Quotation]


@dataclass(frozen=True)
class Details:
    """Evidence that a page folds away and a terminal leaves out."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Section:
    """Sections may nest. One with no blocks is left out."""

    title: str
    blocks: Sequence["Block"]


Block = (
    Paragraph | Notice | Lead | Bullets | Facts | Command | Table | Figure | Quotation | SideBySide | Details | Section
)


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: Sequence[Block]


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block in reading order, those inside others included."""
    for block in blocks:
        yield block
        if isinstance(block, Section | Details):
            yield from walk(block.blocks)
