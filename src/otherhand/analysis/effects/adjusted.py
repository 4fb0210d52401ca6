"""The adjusted method: which fits a design needs, and which effects they can estimate."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import orth
from scipy.sparse import csc_array

from otherhand.analysis.arrays import dummies
from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.additive import Additive
from otherhand.analysis.effects.covariates import STYLE, TRUTH, Covariate, covariate
from otherhand.analysis.effects.design import Anchor, design
from otherhand.analysis.effects.estimands import EffectEstimate, Estimand, Estimated, Term, average
from otherhand.analysis.effects.imputation import Fit, fit
from otherhand.analysis.effects.likelihood import NotConverged
from otherhand.analysis.effects.results import Yardstick
from otherhand.analysis.effects.taste import TasteVariance, taste_variance
from otherhand.analysis.effects.yardstick import agree_beyond_truth

FEWEST_ITEMS = 20
FEWEST_FULL_ITEMS, FEWEST_TEXTS = 10, 40
"""So few items will do, if between them they have so many texts."""
FEWEST_OUTSIDERS = 10
"""Texts by other families that a judge must have read for its own cells to count."""


def enough(items: int, texts: float) -> bool:
    """Whether so many items, with so many texts between them, can give an adjusted effect."""
    return items >= FEWEST_ITEMS or (items >= FEWEST_FULL_ITEMS and texts >= FEWEST_TEXTS)


class Adjusted:
    """The own cells of one regression, measured against one yardstick. For truth, every text must have a value."""

    def __init__(self, additive: Additive, yardstick: Yardstick) -> None:
        self.cells = cells = additive.cells
        data = cells.data
        self._additive, self.pooled = additive, cells.narrowed(cells.estimands[0])
        outsiders = np.bincount(data.profiles.judge, data.counts * ~data.own, len(data.judges))
        self._anchored = ((outsiders >= FEWEST_OUTSIDERS) & data.varied(None if yardstick == "truth" else ~data.own))[
            cells.judge
        ]
        families = np.count_nonzero(np.bincount(data.families[0][data.profiles.judge], data.counts) >= FEWEST_ITEMS)
        self.anchor: Anchor = "people" if yardstick == "people" else "judges"
        if yardstick == "truth" and not agree_beyond_truth(data):
            self.anchor = "writers" if families >= 3 and additive.clusters >= FEWEST_FULL_ITEMS else "nothing"
        self.yardstick: Yardstick = "truth_alone" if self.anchor == "nothing" else yardstick
        self.two_families = families < 3 and self.anchor in ("judges", "people")
        """Covariances then give only the product of the two families' slopes."""
        self._levels = [data.by_judge(level) for level in data.profiles.levels]
        self._null_space = np.zeros((cells.count, 0))
        if self.anchor != "nothing":
            self._null_space = additive.null_space(self._levels)
        self._covariates: dict[str, Covariate | None] = {}
        self._counts: dict[tuple[int, ...], int] = {}
        self._fits: dict[tuple[str, ...], list[Fit]] = {}
        self.style = tuple(name for name in STYLE if self.covariate(name))
        """The traits that the verdict allows for."""

    def covariate(self, name: str) -> Covariate | None:
        if name not in self._covariates:
            self._covariates[name] = covariate(self.cells.data, name)
        return self._covariates[name]

    def fits(self, traits: tuple[str, ...] | None = None) -> list[Fit]:
        """With terms for these traits, by default `style`: one fit, or with two families, one at each extreme.

        Empty with too few items, or no convergence.
        """
        traits = self.style if traits is None else traits
        if traits not in self._fits:
            try:
                self._fits[traits] = self._fit(traits) if self._shared >= FEWEST_FULL_ITEMS else []
            except NotConverged:
                self._fits[traits] = []
        return self._fits[traits]

    def _fit(self, traits: tuple[str, ...]) -> list[Fit]:
        names = (TRUTH, *traits) if self.yardstick in ("truth", "truth_alone") else traits
        covariates = [found for name in names if (found := self.covariate(name))]
        planned = design(self.cells, self._null_space, covariates, self.anchor)
        free = fit(planned)
        if not self.two_families:
            return [free]
        # The ratio is at an end of its range when the steepest judge of either family has no noise left.
        family = self.cells.data.families[0][planned.judges]
        largest = np.argsort(np.bincount(family, [counts.sum() for counts in planned.spec.counts]))[-2:]
        steepest = [int(np.where(family == each, free.slopes, -np.inf).argmax()) for each in largest]
        ends = [fit(planned, steep) for steep in steepest]
        if not self._null_space.size:
            return ends
        # Effects that cannot be told apart are taken to be equal in points. Equal shifts would not do, since a shift
        # is worth almost nothing to a judge that is free of noise, whose effect would then be lost at both ends.
        in_points = (orth(self._null_space * (end.per_shift[:, None] + 1e-6)) for end in ends)
        plans = (design(self.cells, held, covariates, self.anchor) for held in in_points)
        return list(map(fit, plans, steepest))

    @cached_property
    def taste(self) -> TasteVariance | None:
        if self.two_families or self.anchor in ("nothing", "people") or not self.cells.texts.any() or not self.fits():
            return None
        return taste_variance(self.fits()[0])

    def estimate(self, estimand: Estimand, traits: tuple[str, ...] | None = None) -> Estimated:
        if 0 < self._shared < FEWEST_FULL_ITEMS:
            return reasons.few_items(self._shared, FEWEST_ITEMS)
        terms = self.usable(self.cells.narrowed(estimand))
        if isinstance(terms, str):
            return terms
        clusters = self._clusters(terms)
        if not enough(clusters, self.cells.texts[[term.cell for term in terms]].sum()):
            return reasons.few_items(clusters, FEWEST_ITEMS)
        return self.contrast(terms, clusters, traits) if self.fits(traits) else reasons.NOT_CONVERGED

    def contrast(self, terms: tuple[Term, ...], clusters: int, traits: tuple[str, ...] | None = None) -> EffectEstimate:
        """With two families, the middle of the bounds."""
        weights = self.cells.weights(terms)
        ends = tuple(each.estimate(weights, clusters) for each in self.fits(traits))
        found = replace(average(ends), bounds=ends) if self.two_families else ends[0]
        return replace(found, weights=weights)

    def usable(self, estimand: Estimand) -> tuple[Term, ...] | str:
        """Those of the estimand's terms that the design can estimate, or why there are none."""
        if not estimand.terms:
            return reasons.UNLABELLED
        terms = tuple(term for term in estimand.terms if estimand.relation == "self" or self._anchored[term.cell])
        if not terms:
            return reasons.UNANCHORED
        if apart := tuple(term for term in terms if self._identified(term)):
            return apart
        # Two writers read by their own two judges show the sum of the effects, and neither alone.
        if estimand.level == "pooled" and self._additive.identifies_sum(estimand, terms, self._levels):
            return terms
        return reasons.CONFOUNDED

    def _identified(self, term: Term) -> bool:
        unseen = self.cells.weights((term,)) @ self._null_space if term.against else self._null_space[term.cell]
        return bool(np.abs(unseen).max(initial=0) < 1e-6)

    def unused_judges(self) -> list[str]:
        """Those with an own cell that the pooled effect does not count, where it counts any."""
        used = self.usable(self.pooled)
        unused = () if isinstance(used, str) else set(self.pooled.terms) - set(used)
        return sorted({self.cells.data.judges[self.cells.judge[term.cell]] for term in unused})

    def ties_writers(self) -> bool:
        """Whether outsiders' scores put all the writers on one scale, which every judge uses in every setting."""
        data, profiles = self.cells.data, self.cells.data.profiles
        present = data.counts > 0
        judges = len(np.unique(profiles.judge[present]))
        for level in (profiles.condition, *profiles.levels):
            met = np.unique([profiles.judge[present], level[present]], axis=1)
            if met.shape[1] < judges * len(np.unique(met[1])):
                return False
        edges = np.zeros(data.kinship.shape)
        edges[profiles.judge[present & ~data.own], profiles.writer[present & ~data.own]] = 1
        writers = np.unique(profiles.writer[present])
        reached = np.arange(len(data.writers)) == writers[0]
        for _ in writers:
            reached = edges @ reached @ edges > 0
        return bool(reached[writers].all())

    @cached_property
    def _shared(self) -> int:
        """The clusters in which the yardstick can be applied."""
        data = self.cells.data
        if self.anchor == "people":
            return len(np.unique(data.cluster[data.is_person[data.judge]]))
        return len(np.unique(data.cluster[data.starts])) if self.anchor == "nothing" else self._additive.clusters

    @cached_property
    def _clusters_of(self) -> csc_array:
        """(clusters, own cells + judges): where each own cell has texts, and each judge has outsiders' texts."""
        cells, data = self.cells, self.cells.data
        column = np.where(data.own, cells.of_side[0], cells.count + data.profiles.judge)
        return self._additive.clusters_with(dummies(column, cells.count + len(data.judges))).tocsc()

    def _clusters(self, terms: tuple[Term, ...]) -> int:
        """The fewest in any part of the comparison: the own texts, those they are set against, and the yardstick."""
        own = [term.cell for term in terms]
        against = [cell for term in terms for cell in term.against] or self.cells.count + self.cells.judge[own]
        return min(self._shared, *(self._count(tuple(np.unique(columns).tolist())) for columns in (own, against)))

    def _count(self, columns: tuple[int, ...]) -> int:
        if columns not in self._counts:
            bounds, clusters = self._clusters_of.indptr, self._clusters_of.indices
            present = np.zeros(self._clusters_of.shape[0], dtype=bool)
            for column in columns:
                present[clusters[bounds[column] : bounds[column + 1]]] = True
            self._counts[columns] = int(np.count_nonzero(present))
        return self._counts[columns]
