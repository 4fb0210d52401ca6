"""A table from any format, not yet read."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TextIO

import polars as pl

from otherhand.readers import limits
from otherhand.records.errors import InputError, some

HEAD_ROWS = 50
"""How far down a file its header may be."""
_SAMPLE_ROWS = 1000
_SAMPLE_ITEMS = 50
_NAMES_OF_A_TABLE = 4
_ENCODING = "Save it as UTF-8 (in Excel, as CSV UTF-8), or name its encoding, as in --encoding cp1252."


@dataclass(frozen=True)
class RawTable:
    place: str
    frame: pl.LazyFrame
    find_fault: Callable[[], InputError | None] | None = None
    """Set for text files, whose rows must be parsed whole for a stray quote or separator to be noticed at all.
    It looks for the line at fault."""

    @cached_property
    def columns(self) -> list[str]:
        return self.frame.collect_schema().names()

    @cached_property
    def head(self) -> pl.DataFrame:
        """The first rows as text, to see what kind of values a column holds."""
        return self.select(map(self.cell, self.columns), _SAMPLE_ROWS)

    def first_items(self, item: str) -> pl.DataFrame:
        """The rows of the first few items as text, wherever in the table they are."""
        if self.head.height < _SAMPLE_ROWS:
            return self.head
        first = self.head[item].unique(maintain_order=True).head(_SAMPLE_ITEMS)
        table = replace(self, frame=self.frame.filter(self.cell(item).is_in(first.implode())))
        return table.select(map(self.cell, self.columns), 20 * _SAMPLE_ROWS)

    def cell(self, column: str) -> pl.Expr:
        """A column as text. By position, as polars reads some names as patterns."""
        return pl.nth(self.columns.index(column)).cast(pl.String)

    def select(self, columns: Iterable[pl.Expr], rows: int | None = None) -> pl.DataFrame:
        query = (self.frame if rows is None else self.frame.head(rows)).select(columns)
        flags = pl.QueryOptFlags(projection_pushdown=self.find_fault is None)
        try:
            return query.collect(engine="streaming", optimizations=flags)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise (self.find_fault and self.find_fault()) or unreadable(self.place, error) from error


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = "") -> Iterator[TextIO]:
    """A user's text file, after any byte-order mark."""
    try:
        with path.open(encoding=encoding or "utf-8", newline=newline) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError as error:
        raise InputError(path, f"is not {encoding or 'UTF-8'} text", _ENCODING) from error


def chosen(place: object, known: Mapping[str, int], kind: str, rules: int) -> str:
    """Of a file's sheets or lists, the one whose header has the most known names, if no other could be the table."""
    enough = min(max(known.values()), _NAMES_OF_A_TABLE) if rules > 1 else max(known.values())
    first, *rivals = (name for name, count in known.items() if count >= enough)
    if rivals:
        problem = f"has a table in each of the {kind} {some([first, *rivals])}"
        raise InputError(place, problem, "Choose one with --sheet NAME.")
    return first


def unreadable(place: object, error: BaseException) -> InputError:
    cause = str(error).strip().partition("\n")[0][:200]
    return InputError(place, f"cannot be read ({cause})", "Check that the file is whole, or export it again.")


@lru_cache(maxsize=4096)
def key(column: str) -> str:
    """`Judge Family`, `judgeFamily` and `judge_family` are one name."""
    return re.sub(r"[\W_]+", "", column).casefold()


def recognised(row: Sequence[str | None], expected: Collection[str]) -> int:
    """How like a header a row is."""
    return len({key(cell) for cell in row if cell} & {key(name) for name in expected})


def column_names(place: object, header: Sequence[str | None]) -> list[str]:
    limits.check(place, len(header), limits.COLUMNS, "columns")
    names = [(cell or "").strip() or f"unnamed {at}" for at, cell in enumerate(header, 1)]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(place, f"has two columns named {twice[0]!r}", "Rename or remove one.")
    return names
