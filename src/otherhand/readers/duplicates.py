"""Rows that claim to be the same judgment."""

import polars as pl

from otherhand.errors import InputError
from otherhand.lineage import Lineage
from otherhand.records.judgments import VERSION_COLUMNS

_IDENTITY = ("item", "writer", "writer_a", "writer_b", "judge", *VERSION_COLUMNS, "dimension", "repeat")
_NAMED = 3


def without_duplicates(place: str, rows: pl.DataFrame, lineage: Lineage) -> pl.DataFrame:
    """Keep one of rows that agree. Rows that disagree stop the audit: a column that matters may have been missed.

    `human` stands for any number of people, so its rows are never duplicates.
    """
    identity = [column for column in _IDENTITY if column in rows.columns]
    people = [name for name in lineage.families if lineage.is_human(name)]
    # Sorting one number a row takes a fraction of the memory that grouping the rows would.
    digest = pl.lit(0, pl.UInt64)
    for column in identity:
        digest = digest.hash() ^ pl.col(column).to_physical().hash(1)
    digests = rows.lazy().select(digest).collect(engine="streaming").to_series().to_numpy(writable=True)
    digests.sort()
    repeated = digests[1:][digests[1:] == digests[:-1]]
    if not repeated.size:
        return rows
    suspects = rows.with_row_index().filter(digest.is_in(pl.Series(repeated).implode()), ~pl.col("judge").is_in(people))
    scores = suspects.group_by(identity, maintain_order=True).agg(pl.col("score").unique(maintain_order=True))
    conflicts = scores.filter(pl.col("score").list.len() > 1)
    if conflicts.height:
        named = "; ".join(
            ", ".join(f"{column} {row[column]}" for column in identity if row[column] is not None)
            for row in conflicts.head(_NAMED).iter_rows(named=True)
        )
        raise InputError(
            place,
            f"has duplicate rows whose scores conflict ({conflicts.height:,} in all): {named}",
            "If the judge was asked more than once, add --repeats. If another column tells the rows apart, give its "
            "role, as in --column condition=NAME. Otherwise remove the wrong rows.",
        )
    copies = suspects.filter(~pl.struct(identity).is_first_distinct())["index"]
    return rows.filter(~pl.row_index().is_in(copies.implode()))
