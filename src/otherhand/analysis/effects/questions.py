"""The effects to be estimated, as contrasts between own cells."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np
from scipy.sparse import csr_array, hstack

from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.results import POOLED, Level
from otherhand.analysis.encoding import dummies, factorise
from otherhand.analysis.inference import Estimate, Floats, Integers


@dataclass(frozen=True)
class Term:
    """One own cell, less the mean of some others where there are any."""

    cell: int
    against: tuple[int, ...] = ()


@dataclass(frozen=True)
class Question:
    """The mean of its terms, each weighted by its cell's texts."""

    relation: Literal["family", "self"]
    level: Level
    name: str
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Answer:
    """A question that cannot be answered has a reason, as a string, in its place."""

    value: float
    influence: Floats
    items: int
    extremes: tuple["Answer", ...] = ()
    """The answers at the two ends of a range of slope ratios."""
    taste: Estimate | None = None
    """The same value, with the variance of unrelated pairs' tastes added to its own."""
    ignoring_length: "Answer | None" = None

    @property
    def estimate(self) -> Estimate:
        return Estimate.from_influence(self.value, self.influence, self.items)


class OwnCells:
    """An own cell is one judge reading itself, or reading its siblings; under one condition, if there is a baseline."""

    def __init__(self, observations: Observations, baseline: str | None = None) -> None:
        self.observations = observations
        kinds = observations.kinds
        self.by_condition = baseline is not None
        self.later_kinds = np.zeros(len(kinds.judge), dtype=bool)
        if baseline is not None:
            self.later_kinds = kinds.condition != observations.conditions.index(baseline)
        kinship = observations.kinship[kinds.judge, kinds.writer]
        own = np.flatnonzero(observations.own)
        codes, example = factorise(kinds.judge[own], kinship[own], self.later_kinds[own])
        self.count = len(example)
        self.judge, self.is_self, self.later = (c[own[example]] for c in (kinds.judge, kinship == 1, self.later_kinds))
        self._cell = np.full((len(observations.judges), 3, 2), -1)
        self._cell[self.judge, self.is_self.astype(int), self.later.astype(int)] = np.arange(self.count)
        self.of_kind = self._of(kinds.writer)
        self.of_rival = np.full_like(self.of_kind, -1) if kinds.rival is None else self._of(kinds.rival)
        self.texts = np.bincount(codes, observations.counts[own], self.count)

    def _of(self, writer: Integers) -> Integers:
        judge = self.observations.kinds.judge
        return np.asarray(self._cell[judge, self.observations.kinship[judge, writer], self.later_kinds.astype(int)])

    @cached_property
    def members(self) -> csr_array:
        """Kinds by cells."""
        return dummies(self.of_kind, self.count)

    @cached_property
    def design(self) -> csr_array:
        """Kinds by cells: where each cell's shift applies. In a vote, the rival's counts against the writer."""
        return self.members - dummies(self.of_rival, self.count)

    @cached_property
    def baselines(self) -> csr_array:
        """What the additive model fits for each judge."""
        data = self.observations
        return hstack([dummies(data.kinds.judge, len(data.judges)), data.habits(self.by_condition)], format="csr")

    def questions(self) -> list[Question]:
        """The pooled bump, if there is a baseline. Otherwise every own-family effect, then every extra for self."""
        if self.by_condition:
            pairs = self._cell.reshape(-1, 2).tolist()
            return [Question("family", "pooled", POOLED, tuple(Term(b, (a,)) for a, b in pairs if min(a, b) >= 0))]
        data = self.observations
        judges = [data.judges[judge] for judge in self.judge]
        families = [str(data.lineage.families[judge]) for judge in judges]
        terms = [Term(cell) for cell in range(self.count)]
        found = [Question("family", "pooled", POOLED, tuple(terms))]
        levels: dict[Level, list[str]] = {"family": families, "judge": judges}
        for level, names in levels.items():
            members = {name: tuple(t for t in terms if names[t.cell] == name) for name in sorted(set(names))}
            found += [Question("family", level, name, own) for name, own in members.items()]

        # Self is set against the same judge's reading of its siblings, or failing that, their reading of its family.
        siblings = np.flatnonzero(~self.is_self).tolist()
        extras = []
        for cell in np.flatnonzero(self.is_self).tolist():
            kin = [other for other in siblings if families[other] == families[cell]]
            if kin:
                extras.append(Term(cell, tuple([other for other in kin if judges[other] == judges[cell]] or kin)))
        if extras:
            found.append(Question("self", "pooled", POOLED, tuple(extras)))
        return found + [Question("self", "judge", judges[term.cell], (term,)) for term in extras]

    def narrowed(self, question: Question) -> Question:
        """Without the terms that have lost their texts, or all that they are set against."""
        sides = (((term.cell,), term.against or (term.cell,)) for term in question.terms)
        kept = (all(self.texts[list(side)].any() for side in both) for both in sides)
        return replace(question, terms=tuple(compress(question.terms, kept)))

    def weights(self, terms: tuple[Term, ...]) -> Floats:
        """On the cells."""
        weights = np.zeros(self.count)
        for term in terms:
            weights[term.cell] += self.texts[term.cell]
            against = list(term.against)
            weights[against] -= self.texts[term.cell] * self.texts[against] / self.texts[against].sum()
        return np.asarray(weights / self.texts[[term.cell for term in terms]].sum())

    def indicator(self, term_sets: list[tuple[Term, ...]]) -> csr_array:
        """Cells by sets of terms: 1 where the cell leads one of the set's terms."""
        table = np.zeros((self.count, len(term_sets)))
        for column, terms in enumerate(term_sets):
            table[[term.cell for term in terms], column] = 1
        return csr_array(table)

    def background(self, question: Question) -> csr_array:
        """Regressors for what the question's terms are set against, so that a term's own dummy is the difference."""
        if self.by_condition:
            groups = 2 * self.judge + self.is_self
        elif question.relation == "self":
            groups = self.observations.camps[0][self.judge]
        else:
            return self.baselines
        codes, example = factorise(groups)
        return hstack([self.baselines, self.design @ dummies(codes, len(example))], format="csr")
