"""One score for each judge and text, sorted as the fits need them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from otherhand.analysis.arrays import centred, combined, dummies, factorise, run_starts
from otherhand.analysis.encoding import SIBLING, Encoded, family_codes, kinship
from otherhand.analysis.graphs import invert_links
from otherhand.analysis.inference import Floats, Integers, Mask
from otherhand.records.lineage import Lineage

FEWEST_ITEMS_A_LEVEL, MOST_LEVEL_TERMS = 5, 600
"""Smaller groups or tasks are pooled, as are the smallest once judges times levels would pass the second figure."""
LARGE, ENOUGH_ROWS = 200_000, 20_000
"""From the first number of rows, a check that needs only a rough figure may make do with the second."""
MOST_POOLS, VOTES_TO_POOL = 40, 40
"""More writers than the first are pooled, if they have the second's number of votes each to be sorted by."""


@dataclass(frozen=True)
class Profiles:
    """The distinct combinations of discrete regressors. Each array has a column for each profile."""

    judge: Integers
    sides: Integers
    """(sides, profiles): the writer, and for votes its rival."""
    condition: Integers
    group: Integers
    task: Integers
    position: Integers
    """For votes, 1 if the writer came first, -1 if second, and 0 if the judge saw both orders. For ratings, 0."""

    @property
    def writer(self) -> Integers:
        return np.asarray(self.sides[0])

    @property
    def levels(self) -> tuple[Integers, Integers]:
        """The settings in which each judge has a leniency of its own. All 0 for votes, in which leniency cancels."""
        return self.group, self.task


@dataclass(frozen=True)
class Observations:
    """Sorted by cluster, by text, and then by the judge's family. Repeats are averaged, since they share an error.

    A vote is the share that the writer won against its rival, over both orders. Each pair is here twice, once from each
    side, which makes every model fitted to them symmetric. Both copies are in one cluster, so no interval narrows.
    """

    lineage: Lineage
    judges: list[str]
    writers: list[str]
    conditions: list[str]
    clusters: int
    profiles: Profiles
    cluster: Integers
    """(observations,), as are `row`, `item`, `text`, `profile`, `writer` and `score`."""
    row: Integers
    """One of the table's rows that it was made from."""
    item: Integers
    text: Integers
    profile: Integers
    writer: Integers
    """Its own writer. In votes among very many, a profile's writer stands for several that are alike."""
    score: Floats
    traits: Mapping[str, Floats]
    """Each is (sides, observations), and NaN where unknown."""

    @classmethod
    def of(cls, table: Encoded, traits: Sequence[str] | None = None) -> Self:
        """With these traits, or by default all that the table has."""
        count = len(table.sides)

        def both(first: Integers | Floats, second: Integers | Floats | None = None) -> Integers:
            """A column, followed for votes by its values from the second side."""
            return np.asarray(first if count == 1 else np.concatenate([first, first if second is None else second]))

        def each_side(sides: Sequence[Integers] | Floats) -> list[Integers]:
            return [both(this, other) for this, other in zip(sides, sides[::-1], strict=True)]

        judges, judge = _present(table.judges, both(table.judge), table.families[0])
        sides = each_side(table.sides)
        writers, writer = _present(table.writers, sides[0])
        sides = [writer] if count == 1 else [writer, np.roll(writer, len(table.item))]
        conditions, condition = table.codes("condition")
        place = np.argsort(np.argsort(table.cluster_of, kind="stable")).astype(np.int32)
        text = combined(both(place[table.item]), factorise(both(table.version), *sides)[0])

        key = combined(text, judge)
        order = np.argsort(key).astype(np.int32)
        starts = run_starts(key[order])
        first = order if len(starts) == len(order) else order[starts]

        def mean(values: Floats | Integers) -> Floats:
            if len(starts) == len(order):
                return np.asarray(values[order], dtype=float)
            return np.asarray(np.add.reduceat(values[order], starts) / np.diff(starts, append=len(order)))

        levels = (_levels(table, name, len(judges)) for name in ("group", "task"))
        columns = [column[first] for column in (judge, *sides, *map(both, (condition, *levels)))]
        writer = columns[1]
        if (stands_for := _pooled(table)) is not None:
            columns[1:3] = [stands_for.astype(writer.dtype)[side] for side in columns[1:3]]
        shown_first = np.zeros(len(first), dtype=np.int8)
        if count == 2:
            shown_first = np.rint(mean(np.repeat([1.0, -1.0], len(table.item)))).astype(np.int8)
        profile, example = factorise(*columns, shown_first + count - 1)
        found = np.array([column[example] for column in (*columns, shown_first)], dtype=np.int64)
        profiles = Profiles(found[0], found[1 : 1 + count], *found[1 + count :])
        known = {
            name: values
            for name in (table.traits if traits is None else traits)
            if (values := table.numbers(name)) is not None
        }
        return cls(
            table.lineage,
            judges,
            writers,
            conditions,
            len(table.clusters),
            profiles,
            cluster=both(table.cluster)[first],
            row=(first % len(table.item) if count == 2 else first).astype(np.int32),
            item=both(table.item)[first],
            text=text[first],
            profile=profile,
            writer=writer,
            score=mean(both(table.score, 1 - table.score if count == 2 else None)),
            traits={name: np.array([mean(side) for side in each_side(values)]) for name, values in known.items()},
        )

    def where(self, kept: Mask) -> Self:
        """These observations alone, under the same codes."""
        names = "cluster", "row", "item", "text", "profile", "writer", "score"
        columns = {name: getattr(self, name)[kept] for name in names}
        return replace(self, traits={name: values[:, kept] for name, values in self.traits.items()}, **columns)

    def among_siblings(self) -> Self:
        """Where all judges are of one family: that family's texts, with each model as a family of its own."""
        models = self.lineage.models
        apart = Lineage({name: models.get(name, name) for name in self.judges + self.writers}, models)
        kin = (self.kinship[self.profiles.judge, self.profiles.sides] >= SIBLING).all(axis=0)
        return replace(self.where(np.asarray(kin)[self.profile]), lineage=apart)

    @property
    def votes(self) -> bool:
        return len(self.profiles.sides) == 2

    @cached_property
    def judge(self) -> Integers:
        """(observations,)"""
        return self.profiles.judge.astype(np.min_scalar_type(len(self.judges)))[self.profile]

    @property
    def pair(self) -> Integers:
        """(observations,): the place of its judge and writer in a flat (judges, writers) array."""
        return self.judge * np.intp(len(self.writers)) + self.writer

    @cached_property
    def families(self) -> tuple[Integers, Integers]:
        """(judges,) and (writers,): a number for each one's family."""
        return family_codes(self.lineage, self.judges, self.writers)

    @cached_property
    def is_person(self) -> Mask:
        """(judges,)"""
        return np.array([self.lineage.is_human(judge) for judge in self.judges])

    @cached_property
    def in_company(self) -> Mask:
        """(observations,): whether the item has another text."""
        return np.asarray((np.bincount(self.item[self.starts]) > 1)[self.item])

    @cached_property
    def kinship(self) -> Integers:
        """(judges, writers)"""
        return kinship(self.lineage, self.judges, self.writers)

    @cached_property
    def own(self) -> Mask:
        """(profiles,): whether the writer is of the judge's family."""
        return np.asarray(self.kinship[self.profiles.judge, self.profiles.writer] >= SIBLING)

    @cached_property
    def counts(self) -> Integers:
        """(profiles,): the observations of each."""
        return np.bincount(self.profile, minlength=len(self.profiles.judge))

    @cached_property
    def starts(self) -> Integers:
        """(texts,): each one's first observation."""
        return run_starts(self.text)

    def score_range(self, profiles: Mask | None = None) -> Floats:
        """(2, judges): each one's lowest and highest score in these profiles."""
        kept = slice(None) if profiles is None else profiles
        return _extremes(self.profiles.judge[kept], self._profile_range[:, kept], len(self.judges))

    @cached_property
    def _profile_range(self) -> Floats:
        return _extremes(self.profile, (self.score, self.score), len(self.counts))

    def varied(self, profiles: Mask | None = None) -> Mask:
        """(judges,): whether each gave two different scores in these profiles."""
        low, high = self.score_range(profiles)
        return np.asarray(high > low)

    @cached_property
    def score_sd(self) -> Floats:
        """(judges,): the standard deviation of each one's scores."""
        squares = np.bincount(self.judge, centred(self.score, self.judge) ** 2)
        return np.asarray(np.sqrt(squares / np.bincount(self.judge)))

    def by_judge(self, level: Integers, values: Integers | float = 1.0) -> csr_array:
        """(profiles, judges * levels): a regressor for each judge and each level but the first."""
        return by_judge(self.profiles.judge, len(self.judges), level, values)

    def position_terms(self) -> csr_array:
        """(profiles, judges): each judge's liking for the first place. No columns where position plays no part."""
        return self.by_judge(np.abs(self.profiles.position), self.profiles.position)


def by_judge(judge: Integers, judges: int, level: Integers, values: Integers | float = 1.0) -> csr_array:
    """A regressor for each judge and each level but the first."""
    return dummies(np.where(level, (level - 1) * judges + judge, -1), judges * int(level.max()), values)


def thinned(table: Encoded, most: float = math.inf) -> Encoded:
    """One in so many clusters of a large table, but at least one in `most`; and all of a small one."""
    step = int(min(len(table.item) // ENOUGH_ROWS, len(table.clusters) // 500, most))
    if step < 2 or len(table.item) < LARGE:
        return table
    return table.where((np.arange(len(table.clusters)) % step == 0)[table.cluster])


def _levels(table: Encoded, column: str, judges: int) -> Integers:
    """Each row's group or task, with the small ones pooled."""
    names, codes = table.codes(column)
    if not names or table.rival is not None:
        return np.zeros(len(codes), dtype=np.int8)
    sizes = table.clusters_in(codes)
    kept = np.argsort(-sizes, kind="stable")[: max(MOST_LEVEL_TERMS // judges, 2)]
    kept = kept[sizes[kept] >= FEWEST_ITEMS_A_LEVEL]
    level = np.full(len(sizes), len(kept))
    level[kept] = np.arange(len(kept))
    return level[codes]


def _pooled(table: Encoded) -> Integers | None:
    """For votes among many writers: the writer that stands for each, by their places among those present.

    A stratum for each pair of 250 writers would cost gigabytes. Writers of one family and of like strength, with the
    same relation to each judge, can share their strata, which only widens those strata's distribution of quality.
    """
    if table.rival is None:
        return None
    writers, present = len(table.writers), np.flatnonzero(table.readings.any(axis=0))
    if len(present) <= MOST_POOLS or len(table.score) < VOTES_TO_POOL * len(present):
        return None
    met = np.bincount(table.writer * writers + table.rival, minlength=writers**2).reshape(writers, writers) * 1.0
    strength = (invert_links(met + met.T)[0] @ (table.sums - table.readings / 2).sum(axis=0))[present]
    kin = np.unique(np.vstack([table.families[1], table.kinship]).T[present], axis=0, return_inverse=True)[1].ravel()
    for tiers in range(MOST_POOLS, 0, -1):
        pool, example = factorise(kin, (tiers * (strength - strength.min()) / (np.ptp(strength) + 1e-9)).astype(int))
        if len(example) <= MOST_POOLS:
            break
    return np.asarray(example[pool])


def _present(names: list[str], codes: Integers, order: Integers | None = None) -> tuple[list[str], Integers]:
    """The names that occur, sorted by `order` if it is given, and the codes renumbered to match."""
    seen = np.zeros(len(names), dtype=bool)
    seen[codes] = True
    used = np.flatnonzero(seen)
    if order is not None:
        used = used[np.argsort(order[used], kind="stable")]
    renumbered = np.zeros(len(names), dtype=np.min_scalar_type(-len(names) - 1))
    renumbered[used] = np.arange(len(used))
    return [names[code] for code in used], renumbered[codes]


def _extremes(group: Integers, ends: Floats | tuple[Floats, Floats], groups: int) -> Floats:
    """(2, groups): the least of the first ends in each group, and the greatest of the second."""
    found = np.repeat([[np.inf], [-np.inf]], groups, axis=1)
    np.minimum.at(found[0], group, ends[0])
    np.maximum.at(found[1], group, ends[1])
    return found
