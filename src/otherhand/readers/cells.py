"""A table's cells under the names of their roles, in long form.

A score that is a number is held in `score`, and any other in `word`. Everything else is categorical, so that what
is done to a name is done once, however many rows hold it.
"""

import polars as pl

from otherhand.readers import limits
from otherhand.readers.columns import TEXT_ROLES, Layout
from otherhand.readers.formats.table import Table
from otherhand.store.tables import unescaped

_COUNTS = ("length", "length_a", "length_b", "look")


def read_cells(table: Table, layout: Layout) -> pl.DataFrame:
    fixed = {role: column for role, column in layout.columns.items() if role not in ("score", "winner", "share_a")}
    votes = "writer_a" in fixed
    scores = layout.wide or {"": layout.columns["winner" if votes else "score"]}
    parts = [_vote(table, column, layout) if votes else _rating(table, column) for column in scores.values()]
    frame = table.select(
        [
            *(_plain(table.cell(column), role).alias(role) for role, column in fixed.items()),
            *(number.alias(f"score {at}") for at, (number, _) in enumerate(parts)),
            *(word.cast(pl.Categorical).alias(f"word {at}") for at, (_, word) in enumerate(parts)),
        ]
    )
    limits.check(table.place, frame.height * len(scores), limits.ROWS, "judgments")
    return pl.concat(
        frame.select(
            *fixed,
            *([pl.lit(name, pl.Categorical).alias(layout.across)] if layout.across else []),
            score=f"score {at}",
            word=f"word {at}",
        )
        for at, name in enumerate(scores)
    )


def _plain(cell: pl.Expr, role: str) -> pl.Expr:
    if role in TEXT_ROLES:
        return unescaped(cell)
    if role in _COUNTS:
        count = _number(cell.str.replace_all("[, ]", ""))
        return pl.when(count >= 0).then(count)
    return cell.cast(pl.Categorical)


def _number(cell: pl.Expr) -> pl.Expr:
    number = cell.cast(pl.Float64, strict=False)
    return pl.when(number.abs() < limits.LARGEST_NUMBER).then(number)


def _rating(table: Table, column: str) -> tuple[pl.Expr, pl.Expr]:
    number = _number(table.cell(column))
    return number, pl.when(number.is_null()).then(table.cell(column))


def _vote(table: Table, column: str, layout: Layout) -> tuple[pl.Expr, pl.Expr]:
    share = layout.columns.get("share_a")
    return _number(table.cell(share)) if share else pl.lit(None, pl.Float64), table.cell(column)
