"""The own cells, and each effect as a contrast between them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from otherhand.analysis.arrays import dummies, factorise
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.results import POOLED, Level
from otherhand.analysis.encoding import SELF, signed
from otherhand.analysis.inference import Estimate, Floats
from otherhand.records.results import Interval


@dataclass(frozen=True)
class Term:
    """One own cell, less the mean of some others where there are any."""

    cell: int
    against: tuple[int, ...] = ()


@dataclass(frozen=True)
class Estimand:
    """An effect to be estimated: the mean of its terms, each weighted by its cell's texts."""

    relation: Literal["family", "self"]
    level: Level
    name: str
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class EffectEstimate:
    """An estimand's estimate. One that cannot be estimated has the reason, as a string, in its place."""

    value: float
    influence: Floats
    """(clusters,)"""
    clusters: int
    """How many it rests on."""
    bounds: tuple["EffectEstimate", ...] = ()
    """With two families of judges: the estimates at the two extreme ratios of their slopes."""
    weights: Floats | None = None
    """(own cells,): the contrast that was estimated."""
    against_taste: Estimate | None = None
    """The same value, with the variance of unrelated pairs' tastes added to its own."""
    ignoring_length: "EffectEstimate | None" = None
    by_outsiders: "EffectEstimate | None" = None
    """Where the yardstick is truth or people: the estimate with the other judges as the yardstick."""
    shared_by_outsiders: bool = False

    @property
    def estimate(self) -> Estimate:
        return Estimate.from_influence(self.value, self.influence, self.clusters)

    @property
    def span(self) -> Interval:
        """The bounds' values, or this value twice."""
        values = [end.value for end in self.bounds or [self]]
        return min(values), max(values)

    def ci(self, alpha: float) -> Interval:
        """Covers the intervals at both bounds."""
        ends = [end for bound in self.bounds or [self] for end in bound.estimate.ci(alpha)]
        return min(ends), max(ends)

    @property
    def p_value(self) -> float:
        """The largest at any ratio of the slopes."""
        low, high = self.span
        return 1.0 if low < 0 < high else max(end.estimate.p_value for end in self.bounds or [self])


Estimated = EffectEstimate | str


def average(parts: Sequence[EffectEstimate]) -> EffectEstimate:
    """The same clusters underlie them all, so their influences add."""
    value, influence = np.mean([part.value for part in parts]), np.mean([part.influence for part in parts], axis=0)
    return EffectEstimate(float(value), influence, min(part.clusters for part in parts))


class OwnCells:
    """An own cell is one judge reading itself, or reading its siblings; under one condition, if there is a baseline."""

    def __init__(self, data: Observations, baseline: str | None = None) -> None:
        self.data, self.by_condition = data, baseline is not None
        profiles, own = data.profiles, np.flatnonzero(data.own)
        self.treated = np.zeros(len(profiles.judge), dtype=int)
        """(profiles,): 1 under a condition other than the baseline."""
        if baseline is not None:
            self.treated[profiles.condition != data.conditions.index(baseline)] = 1
        kinship = data.kinship[profiles.judge, profiles.sides]
        codes, example = factorise(profiles.judge[own], kinship[0, own], self.treated[own])
        self.count = len(example)
        self.judge, self.is_self = profiles.judge[own[example]], kinship[0, own[example]] == SELF
        """(cells,), as is `texts`."""
        self.texts = np.bincount(codes, data.counts[own], self.count)
        # By judge, kinship and treatment. An outsider's kinship is -1, which indexes the third, empty, layer.
        self._cell = np.full((len(data.judges), 3, 2), -1)
        self._cell[self.judge, self.is_self.astype(int), self.treated[own[example]]] = np.arange(self.count)
        self.of_side = self._cell[profiles.judge, kinship, self.treated]
        """(sides, profiles): the cell of each side's text, or -1 for an outsider's."""

    @cached_property
    def regressors(self) -> csr_array:
        """(profiles, cells): where each cell's shift applies. In a vote, the rival's counts against the writer."""
        return signed([dummies(side, self.count) for side in self.of_side])

    @cached_property
    def estimands(self) -> list[Estimand]:
        """Every own-family effect, then every extra for self. With a baseline, the pooled and the families' bumps."""
        judges = [self.data.judges[judge] for judge in self.judge]
        families = [str(self.data.lineage.families[judge]) for judge in judges]
        levels: dict[Level, list[str]] = {"family": families, "judge": judges}
        terms = tuple(map(Term, range(self.count)))
        if self.by_condition:
            terms = tuple(Term(b, (a,)) for a, b in self._cell.reshape(-1, 2).tolist() if min(a, b) >= 0)
            del levels["judge"]
        found = [Estimand("family", "pooled", POOLED, terms)]
        for level, names in levels.items():
            members = defaultdict(list)
            for term in terms:
                members[names[term.cell]].append(term)
            found += [Estimand("family", level, name, tuple(members[name])) for name in sorted(members)]
        if self.by_condition:
            return found

        # Self is set against the same judge's reading of its siblings, or failing that, their reading of its family.
        siblings = np.flatnonzero(~self.is_self).tolist()
        extras = []
        for cell in np.flatnonzero(self.is_self).tolist():
            kin = [other for other in siblings if families[other] == families[cell]]
            if kin:
                extras.append(Term(cell, tuple([other for other in kin if judges[other] == judges[cell]] or kin)))
        if extras:
            found.append(Estimand("self", "pooled", POOLED, tuple(extras)))
        return found + [Estimand("self", "judge", judges[term.cell], (term,)) for term in extras]

    def narrowed(self, estimand: Estimand) -> Estimand:
        """Without the terms that have lost their texts, or all that they are set against."""
        texts = self.texts
        terms = (t for t in estimand.terms if texts[t.cell] and (not t.against or texts[list(t.against)].any()))
        return replace(estimand, terms=tuple(terms))

    def weights(self, terms: tuple[Term, ...]) -> Floats:
        """(cells,): the contrast that these terms make."""
        weights = np.zeros(self.count)
        for term in terms:
            weights[term.cell] += self.texts[term.cell]
            if against := list(term.against):
                weights[against] -= self.texts[term.cell] * self.texts[against] / self.texts[against].sum()
        return np.asarray(weights / self.texts[[term.cell for term in terms]].sum())

    def indicator(self, term_sets: list[tuple[Term, ...]]) -> csr_array:
        """(cells, sets): 1 where the cell leads one of the set's terms."""
        table = np.zeros((self.count, len(term_sets)))
        for column, terms in enumerate(term_sets):
            table[[term.cell for term in terms], column] = 1
        return csr_array(table)
