"""What a report is made of, whatever the medium.

Every string in a document is plain text. No block holds markup, so nothing that a user or a model wrote can become
any: each renderer escapes all that it is given.
"""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from otherhand.records.results import Interval
from otherhand.reporting.numbers import ABSENT


@dataclass(frozen=True)
class Mark:
    """One estimate on a forest plot. Marks with the same group and label share a row."""

    label: str
    estimate: float | None
    ci: Interval | None = None
    series: str = ""
    """Each series has its own shape and colour; there can be six."""
    group: str = ""
    """A heading over neighbouring rows."""


@dataclass(frozen=True)
class Forest:
    """Estimates with their intervals, in the order given."""

    marks: Sequence[Mark]
    axis: str
    reference: float | None = 0.0
    """Where to draw the line of no effect."""
    band: Interval | None = None
    """A range to shade, such as the negligible one."""
    digits: int = 2


@dataclass(frozen=True)
class Tile:
    row: str
    column: str
    value: float
    outlined: bool = False


@dataclass(frozen=True)
class HeatMap:
    """Signed values on a grid."""

    rows: Sequence[str]
    columns: Sequence[str]
    tiles: Sequence[Tile]
    row_title: str
    column_title: str
    large: float = 0
    """No smaller value gets the full colour, so that a grid of noise looks pale."""
    digits: int = 2


Chart = Forest | HeatMap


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

    def for_study(self, folder: str) -> "Command":
        """With a study's folder in place of `DIR`."""
        return Command(shlex.join(folder if word == "DIR" else word for word in shlex.split(self.line)))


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


def tabulate(title: str, rows: Iterable[Mapping[str, Cell]], note: Prose = "") -> list[Block]:
    """A table of these rows, without the columns in which no row has a value."""
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    header = [name for name in names if any(row.get(name) not in (None, ABSENT) for row in rows)]
    return [Table(title, header, [[row.get(name) for name in header] for row in rows], note)] if rows else []


def bullets(items: Sequence[Prose]) -> list[Block]:
    return [Bullets(items)] if items else []


def fold(summary: str, blocks: Sequence[Block]) -> list[Block]:
    return [Details(summary, blocks)] if blocks else []


def fold_if_long(blocks: Sequence[Block], most_rows: int = 16) -> list[Block]:
    """Each long table behind its title, so that the page can be read without scrolling past it."""
    return [
        Details(f"{block.title} ({len(block.rows):,} rows)", [block])
        if isinstance(block, Table) and len(block.rows) > most_rows
        else block
        for block in blocks
    ]


def on(dimension: str | None) -> str:
    """` on depth`, for a title or a sentence."""
    return f" on {dimension}" if dimension else ""


class OfJudges(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def level(self) -> str: ...


def whose(row: OfJudges) -> str:
    """The judges that an effect, or a row about one, belongs to."""
    return "all judges together" if row.level == "pooled" else row.name


MOST_ROWS = 8
"""Of a table or a figure on the first screen."""


@dataclass(frozen=True)
class Answer:
    """A part that is empty is left out."""

    headline: str
    """One sentence that is true if it is quoted alone."""
    evidence: str = ""
    size: str = ""
    change: str = ""
    """Whether the result changes, for a design whose result is not the writers' ranking."""
    advice: Prose = ""
    commands: Sequence[Command] = ()
    """Those that carry out the advice. `DIR` stands for a study's own folder."""
    figure: Sequence[Block] = ()
    table: Sequence[Block] = ()
    """The figure's numbers, for a terminal. Where there is no figure, for every medium."""
