"""One dimension's judgments as whole-number codes, for sums that polars would take too long to group."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.lineage import Lineage
from otherhand.records.judgments import VERSION_COLUMNS
from otherhand.stats.clustered import Floats, Integers
from otherhand.stats.codes import factorise


@dataclass(frozen=True)
class Coded:
    """Arrays with an entry for each judgment, and the names that their codes stand for."""

    dimension: str | None
    score: Floats
    item: Integers
    judge: Integers
    writer: Integers
    """For votes, the writer shown first. All zero where the table names no writers."""
    rival: Integers | None
    """For votes, the writer shown second."""
    text: Integers
    """For votes, the pair, whichever was shown first."""
    items: pl.Series
    judges: list[str]
    writers: list[str]
    own: NDArray[np.bool_]
    """By judge and writer, as is `outside`. Where lineage is unknown, neither holds."""
    outside: NDArray[np.bool_]

    def by_cell(self, writer: Integers, values: Floats | None = None) -> Floats:
        """Sums, or else counts, by judge and writer."""
        sums = np.bincount(self.judge * len(self.writers) + writer, values, self.own.size)
        return sums.reshape(self.own.shape).astype(float)

    def by(self, judges: Collection[str]) -> Self:
        """These judges' judgments, under the same codes. All of them, if none of these judged."""
        if not (chosen := np.isin(self.judges, list(judges))).any():
            return self
        kept = chosen[self.judge]
        columns = {name: getattr(self, name)[kept] for name in ("score", "item", "judge", "writer", "text")}
        return replace(self, rival=None if self.rival is None else self.rival[kept], **columns)

    @cached_property
    def readings(self) -> Floats:
        """How often each judge read each writer."""
        return self.by_cell(self.writer) + (0 if self.rival is None else self.by_cell(self.rival))

    @cached_property
    def sums(self) -> Floats:
        """The scores, or the votes, that each judge gave each writer."""
        won = self.by_cell(self.writer, self.score)
        return won if self.rival is None else won + self.by_cell(self.rival, 1 - self.score)


def by_dimension(rows: pl.DataFrame, lineage: Lineage) -> Iterator[Coded]:
    if "dimension" in rows.columns:
        for dimension in rows["dimension"].unique().cast(pl.String).sort():
            yield _code(rows.filter(pl.col("dimension").eq_missing(dimension)), dimension, lineage)
    elif rows.height:
        yield _code(rows, None, lineage)


def _code(rows: pl.DataFrame, dimension: str | None, lineage: Lineage) -> Coded:
    items, (item,) = _codes(rows["item"])
    judges, (judge,) = _codes(rows["judge"])
    sides = [rows[name] for name in ("writer", "writer_a", "writer_b") if name in rows.columns]
    writers, (writer, *rivals) = _codes(*sides) if sides else (pl.Series([""]), [np.zeros_like(judge)])
    rival = rivals[0] if rivals else None
    hands = [writer] if rival is None else [np.minimum(writer, rival), np.maximum(writer, rival)]
    versions = [_codes(rows[name])[1][0] for name in VERSION_COLUMNS if name in rows.columns]
    version = factorise(*hands, *versions)[0] if versions or rivals else writer
    text = factorise(item, version)[0].astype(np.int32)
    relations = np.array([[lineage.relation(j, w) for w in writers] for j in judges])
    own, outside = np.isin(relations, ("self", "sibling")), relations == "outsider"
    score = rows["score"].to_numpy()
    return Coded(dimension, score, item, judge, writer, rival, text, items, [*judges], [*writers], own, outside)


def _codes(*columns: pl.Series) -> tuple[pl.Series, list[Integers]]:
    """The names in these columns, sorted, and each entry's place among them."""
    names = pl.concat([column.unique() for column in columns]).unique().drop_nulls().sort()
    return names.cast(pl.String), [places_among(column, names).astype(np.int32) for column in columns]


def places_among(column: pl.Series, names: pl.Series) -> Integers:
    """Each value's place among `names`, in the narrowest type that holds it. A null comes after them all."""
    known = names.to_physical().to_numpy()
    null = int(known.max(initial=0)) + 1
    places = np.full(null + 1, len(names), dtype=np.min_scalar_type(-len(names) - 2))
    places[known] = np.arange(len(names))
    return np.asarray(places[column.to_physical().fill_null(null).to_numpy()])
