"""One dimension's judgments as integer codes, and the sparse matrices that are made from them."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from otherhand.analysis.inference import Floats, Integers
from otherhand.records.judgments import VERSION_COLUMNS
from otherhand.records.lineage import Lineage


def combined(*columns: Integers) -> Integers:
    """One key that sorts as these non-negative columns do."""
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    key: Integers = columns[0].astype(np.int32) if math.prod(sizes) < 2**31 else columns[0].astype(np.int64)
    for column, size in zip(columns[1:], sizes[1:], strict=True):
        key *= size
        key += column
    return key


def factorise(*columns: Integers) -> tuple[Integers, Integers]:
    """Number the distinct rows of these non-negative columns in sorted order; and give an example row of each."""
    key = combined(*columns)
    size = int(key.max(initial=0)) + 1
    if size > 4 * len(key) + 2**16:
        _, examples, codes = np.unique(key, return_index=True, return_inverse=True)
        return codes, examples
    example = np.full(size, -1, dtype=np.int32)
    example[key] = np.arange(len(key), dtype=np.int32)
    present = example >= 0
    return (np.cumsum(present, dtype=np.int32) - 1)[key], example[present]


def run_starts(*columns: Integers) -> Integers:
    """Where each run of equal rows begins."""
    changed = np.zeros(len(columns[0]), dtype=bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)


def ranges(starts: Integers, counts: Integers) -> Integers:
    """`start, start + 1, ...` for each start and count, end to end."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def distinct_runs(values: Integers, starts: Integers, size: int) -> tuple[csr_array, Integers]:
    """A row of ones for each distinct run of values, and which of them each run is.

    The rows' order depends on their values alone, not on the order of the runs.
    """
    # Sums of random 64-bit numbers tell runs apart, but for a chance below one in a million at a million runs.
    keys = np.add.reduceat(np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64)[values], starts)
    distinct, codes = np.unique(keys, return_inverse=True)
    example = np.empty(len(distinct), dtype=int)
    example[codes] = np.arange(len(codes))
    sizes = np.diff(starts, append=len(values))[example]
    columns = values[ranges(starts[example], sizes)]
    return csr_array((np.ones(len(columns)), columns, np.append(0, np.cumsum(sizes))), (len(example), size)), codes


def dummies(codes: Integers, size: int, values: ArrayLike = 1.0) -> csr_array:
    """A row for each code, with its value in that column. A negative code gives an empty row."""
    present = codes >= 0
    data = np.broadcast_to(np.asarray(values, dtype=float), codes.shape)[present]
    return csr_array((data, codes[present], np.append(0, np.cumsum(present))), shape=(len(codes), size))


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
