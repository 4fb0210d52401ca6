"""Blocks that leave themselves out when they have nothing to show."""

from collections.abc import Iterable, Mapping, Sequence

from otherhand.reporting.document import Block, Bullets, Cell, Details, Prose, Table
from otherhand.reporting.numbers import ABSENT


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
