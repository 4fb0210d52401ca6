"""The judgments as arrays of whole-number codes: the one encoding that every analysis reads.

A judgment has one *side* if it is a rating, and two if it is a vote. Whatever is true of the first side's text counts
for the score, and whatever is true of the second's counts against it. Code that goes through `sides` and `signed`
therefore serves ratings and votes alike.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from otherhand.analysis.arrays import factorise
from otherhand.analysis.inference import Floats, Integers, Mask
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import Lineage, Relation

SELF, SIBLING, OUTSIDER, UNKNOWN = 1, 0, -1, -2
RELATIONS: Mapping[int, Relation] = {SELF: "self", SIBLING: "sibling", OUTSIDER: "outsider", UNKNOWN: "unknown"}

Array = TypeVar("Array", Floats, csr_array)


@dataclass(frozen=True, eq=False)
class Encoded:
    """One dimension's judgments. Each array has an entry for each row of `rows`, unless its shape is given.

    Items and clusters are numbered over the whole table, so influences from different dimensions and analyses line up.
    """

    dimension: str | None
    rows: pl.DataFrame
    lineage: Lineage
    traits: Mapping[str, list[str]]
    """The columns of `truth` and of each trait that the table has."""
    items: pl.Series
    clusters: pl.Series
    """The sampling units: the items, unless some share a context."""
    cluster_of: Integers
    """(items,)"""
    judges: list[str]
    writers: list[str]
    """One empty name where the table names no writers."""
    item: Integers
    judge: Integers
    sides: tuple[Integers, ...]
    """The writer of each side. In a vote, the first side is the text shown first."""

    @cached_property
    def score(self) -> Floats:
        return self.rows["score"].to_numpy()

    @property
    def writer(self) -> Integers:
        return self.sides[0]

    @property
    def rival(self) -> Integers | None:
        return self.sides[1] if len(self.sides) > 1 else None

    @cached_property
    def cluster(self) -> Integers:
        return self.cluster_of[self.item] if "cluster" in self.rows.columns else self.item

    @cached_property
    def version(self) -> Integers:
        """What tells apart one writer's texts for one item: task, variant, condition and arm."""
        columns = [self.codes(name)[1] for name in VERSION_COLUMNS if name in self.rows.columns]
        return factorise(*columns)[0] if columns else np.zeros(len(self.item), dtype=np.int8)

    @cached_property
    def text(self) -> Integers:
        """For votes, the pair of texts, whichever was shown first."""
        writers = self.sides if self.rival is None else (np.minimum(*self.sides), np.maximum(*self.sides))
        return factorise(self.item, factorise(*writers, self.version)[0])[0].astype(np.int32, copy=False)

    def codes(self, column: str) -> tuple[list[str], Integers]:
        """A column's names, sorted, and each row's place among them. A null, or an absent column, comes after all."""
        if column not in self.rows.columns:
            return [], np.zeros(len(self.item), dtype=np.int8)
        names, (places,) = _codes(self.rows[column])
        return names.cast(pl.String).to_list(), places

    def clusters_in(self, codes: Integers) -> Integers:
        """For each code, the number of clusters in which some row has it."""
        return np.bincount(codes[factorise(codes, self.cluster)[1]])

    def numbers(self, name: str) -> Floats | None:
        """(sides, rows): a property of each side's text, such as `length`. NaN where unknown; None if absent."""
        columns = self.traits.get(name)
        return np.array([self.rows[column].to_numpy() for column in columns], dtype=float) if columns else None

    @cached_property
    def kinship(self) -> Integers:
        """(judges, writers): SELF, SIBLING, OUTSIDER or UNKNOWN."""
        return kinship(self.lineage, self.judges, self.writers)

    @cached_property
    def families(self) -> tuple[Integers, Integers]:
        """(judges,) and (writers,): a number for each one's family."""
        return family_codes(self.lineage, self.judges, self.writers)

    @cached_property
    def is_person(self) -> Mask:
        """(judges,)"""
        return np.array([self.lineage.is_human(judge) for judge in self.judges])

    def of_known_family(self, names: Sequence[str]) -> Mask:
        return np.array([name in self.lineage.families for name in names])

    @cached_property
    def own(self) -> Mask:
        """(judges, writers), as is `outside`. Where lineage is unknown, neither holds."""
        return np.asarray(self.kinship >= SIBLING)

    @cached_property
    def outside(self) -> Mask:
        return np.asarray(self.kinship == OUTSIDER)

    def where(self, kept: Mask) -> Self:
        """These rows alone, under the same codes."""
        if kept.all():
            return self
        sides = tuple(side[kept] for side in self.sides)
        return replace(self, rows=self.rows.filter(kept), item=self.item[kept], judge=self.judge[kept], sides=sides)

    def by(self, judges: Collection[str]) -> Self:
        """These judges' judgments, under the same codes. All of them, if none of these judged."""
        chosen = np.isin(self.judges, list(judges))
        return self.where(chosen[self.judge]) if chosen.any() else self

    def by_cell(self, writer: Integers, values: Floats | None = None) -> Floats:
        """(judges, writers): the sums of the values, or with none, the counts."""
        shape = len(self.judges), len(self.writers)
        return np.bincount(self.judge * shape[1] + writer, values, math.prod(shape)).reshape(shape).astype(float)

    @cached_property
    def readings(self) -> Floats:
        """(judges, writers): how often each judge read each writer."""
        return np.asarray(sum(self.by_cell(side) for side in self.sides))

    @cached_property
    def sums(self) -> Floats:
        """(judges, writers): the scores, or the votes, that each judge gave each writer."""
        won = self.by_cell(self.writer, self.score)
        return won if self.rival is None else won + self.by_cell(self.rival, 1 - self.score)


_ENCODED: WeakKeyDictionary[Judgments, tuple[Encoded, ...]] = WeakKeyDictionary()


def encode(judgments: Judgments, *kept: pl.Expr) -> tuple[Encoded, ...]:
    """Each dimension that has rows, in order. With `kept`, only the rows for which those expressions hold."""
    if kept:
        return tuple(_dimensions(judgments, judgments.rows.filter(*kept)))
    if judgments not in _ENCODED:
        _ENCODED[judgments] = tuple(_dimensions(judgments, judgments.rows))
    return _ENCODED[judgments]


def _dimensions(judgments: Judgments, rows: pl.DataFrame) -> Iterator[Encoded]:
    whole = judgments.rows
    if rows.is_empty():
        return
    items = clusters = whole["item"].unique().sort()
    cluster_of = np.arange(len(items), dtype=np.int32)
    if "cluster" in whole.columns:
        clusters, (cluster,) = _codes(whole["cluster"])
        cluster_of[_places(whole["item"], items)] = cluster
    traits = {name: columns for name in ("truth", *judgments.traits) if (columns := judgments.per_text(name))}
    units = traits, items.cast(pl.String), clusters.cast(pl.String), cluster_of
    parts = rows.partition_by("dimension", as_dict=True) if "dimension" in rows.columns else {(None,): rows}
    for (dimension,), part in sorted(parts.items(), key=lambda entry: entry[0][0] or ""):
        judges, (judge,) = _codes(part["judge"])
        named = [part[name] for name in ("writer", "writer_a", "writer_b") if name in part.columns]
        writers, sides = _codes(*named) if named else (pl.Series([""]), (np.zeros_like(judge),))
        item = _places(part["item"], items)
        yield Encoded(dimension, part, judgments.lineage, *units, [*judges], [*writers], item, judge, sides)


def _codes(*columns: pl.Series) -> tuple[pl.Series, tuple[Integers, ...]]:
    """The names in these columns, sorted, and each entry's place among them."""
    names = pl.concat([column.unique() for column in columns]).unique().drop_nulls().sort()
    return names, tuple(_places(column, names) for column in columns)


def _places(column: pl.Series, names: pl.Series) -> Integers:
    """Each value's place among `names`. A null comes after them all."""
    known = names.to_physical().to_numpy()
    null = int(known.max(initial=0)) + 1
    places = np.full(null + 1, len(names), dtype=np.int32)
    places[known] = np.arange(len(names))
    return np.asarray(places[column.to_physical().fill_null(null).to_numpy()])


def family_codes(lineage: Lineage, judges: Sequence[str], writers: Sequence[str]) -> tuple[Integers, Integers]:
    """A number for each judge's family and each writer's. One with no known family has a number of its own."""
    labels = [f"family {family}" if (family := lineage.families.get(n)) else f"alone {n}" for n in (*judges, *writers)]
    codes = np.unique(labels, return_inverse=True)[1]
    return codes[: len(judges)], codes[len(judges) :]


def kinship(lineage: Lineage, judges: Sequence[str], writers: Sequence[str]) -> Integers:
    """(judges, writers): SELF, SIBLING, OUTSIDER or UNKNOWN."""
    names = [*judges, *writers]
    model = np.unique([lineage.models.get(name, name) for name in names], return_inverse=True)[1]
    known = np.array([name in lineage.families for name in names])
    unaffiliated = np.array([lineage.families.get(name, "") is None for name in names])

    def pairs(relate: np.ufunc, values: Integers | Mask) -> Mask:
        return np.asarray(relate.outer(values[: len(judges)], values[len(judges) :]))

    # These are the cases of `Lineage.relation`, in its order, for all pairs at once.
    cases = [pairs(np.logical_or, unaffiliated), pairs(np.equal, model), pairs(np.logical_or, ~known)]
    cases.append(np.equal.outer(*family_codes(lineage, judges, writers)))
    return np.select(cases, [OUTSIDER, SELF, UNKNOWN, SIBLING], OUTSIDER).astype(np.int8)


def signed(sides: Sequence[Array] | Floats) -> Array:
    """The first side's values, less the second's if there is one."""
    return sides[0] - sides[1] if len(sides) > 1 else sides[0]
