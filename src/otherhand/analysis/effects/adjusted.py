"""The adjusted method: which fits a design needs, and which effects they can estimate."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.additive import Additive
from otherhand.analysis.effects.design import design
from otherhand.analysis.effects.estimands import EffectEstimate, Estimand, Estimated, Term
from otherhand.analysis.effects.imputation import Fit, fit
from otherhand.analysis.effects.likelihood import NotConverged
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.taste import TasteVariance, taste_variance
from otherhand.analysis.encoding import signed
from otherhand.analysis.inference import Floats

FEWEST_ITEMS = 20
FEWEST_OUTSIDERS = 10
"""Texts by other families that a judge must have read for its own cells to count."""


class Adjusted:
    def __init__(self, additive: Additive) -> None:
        self.cells = cells = additive.cells
        data = cells.data
        self._additive, self._null_space = additive, additive.null_space()
        self.pooled = cells.narrowed(cells.estimands()[0])
        outsiders = np.bincount(data.profiles.judge, data.counts * ~data.own, len(data.judges))
        self._anchored = ((outsiders >= FEWEST_OUTSIDERS) & data.varied(~data.own))[cells.judge]
        readings = np.bincount(data.families[0][data.profiles.judge], data.counts)
        self.two_families = np.count_nonzero(readings >= FEWEST_ITEMS) < 3
        """Covariances then give only the product of the two families' slopes."""
        self.plain = self._fits(with_length=False)
        """The fit, then those at the extreme slope ratios, if any. Empty with too few items, or no convergence."""
        self.fits = self._fits(with_length=True) if _lengths_vary(data) else self.plain

    def _fits(self, with_length: bool) -> list[Fit]:
        if self._additive.clusters < FEWEST_ITEMS:
            return []
        planned = design(self.cells, self._null_space.basis, with_length)
        try:
            free = fit(planned)
            if not self.two_families:
                return [free]
            # The ratio is at an end of its range when the steepest judge of either family has no noise left.
            family = self.cells.data.families[0][planned.judges]
            largest = np.argsort(np.bincount(family, [counts.sum() for counts in planned.spec.counts]))[-2:]
            return [free, *(fit(planned, int(np.where(family == f, free.slopes, -np.inf).argmax())) for f in largest)]
        except NotConverged:
            return []

    @cached_property
    def taste(self) -> TasteVariance | None:
        return (
            None if self.two_families or not self.fits or not self.cells.texts.any() else taste_variance(self.fits[0])
        )

    def estimate(self, estimand: Estimand) -> Estimated:
        if 0 < (shared := self._additive.clusters) < FEWEST_ITEMS:
            return reasons.few_items(shared, FEWEST_ITEMS)
        terms = self.usable(estimand)
        if isinstance(terms, str):
            return terms
        clusters = self._clusters(terms)
        if clusters < FEWEST_ITEMS:
            return reasons.few_items(clusters, FEWEST_ITEMS)
        if not self.fits:
            return reasons.NOT_CONVERGED
        weights = self.cells.weights(terms)
        found = across(self.fits, weights, clusters)
        if self.plain and self.plain is not self.fits:
            found = replace(found, ignoring_length=across(self.plain, weights, clusters))
        if self.taste is None or any(term.against for term in terms):
            return found
        return replace(found, against_taste=self.taste.added_to(found.estimate, weights))

    def usable(self, estimand: Estimand) -> tuple[Term, ...] | str:
        """Those of the estimand's terms that the design can estimate, or why there are none."""
        terms = tuple(term for term in estimand.terms if estimand.relation == "self" or self._anchored[term.cell])
        if not terms:
            return reasons.UNANCHORED
        if apart := tuple(term for term in terms if self._null_space.identifies(self.cells.weights((term,)))):
            return apart
        # Two writers read by their own two judges show the sum of the effects, and neither alone.
        if estimand.level == "pooled" and self._additive.identifies_sum(estimand, terms):
            return terms
        return reasons.CONFOUNDED

    def unused_judges(self) -> list[str]:
        """Those with an own cell that the pooled effect does not count, where it counts any."""
        used = self.usable(self.pooled)
        unused = () if isinstance(used, str) else set(self.pooled.terms) - set(used)
        return sorted({self.cells.data.judges[self.cells.judge[term.cell]] for term in unused})

    def ties_writers(self) -> bool:
        """Whether the slopes are known and outsiders' scores link all the writers, so that they share one scale."""
        if self.two_families or not self.plain:
            return False
        data, profiles = self.cells.data, self.cells.data.profiles
        linking = ~data.own & (data.counts > 0)
        edges = np.zeros(data.kinship.shape)
        edges[profiles.judge[linking], profiles.writer[linking]] = 1
        writers = np.unique(profiles.writer[data.counts > 0])
        reached = np.arange(len(data.writers)) == writers[0]
        for _ in writers:
            reached = edges @ reached @ edges > 0
        return bool(reached[writers].all())

    def _clusters(self, terms: tuple[Term, ...]) -> int:
        """The fewer in the two parts of the comparison: the own texts, and the texts that they are set against."""
        cells, data = self.cells, self.cells.data
        leading = [term.cell for term in terms]
        own = np.isin(cells.of_side[0], leading)
        against = np.isin(cells.of_side[0], [cell for term in terms for cell in term.against])
        reference = against if against.any() else np.isin(data.profiles.judge, cells.judge[leading]) & ~data.own
        return int(self._additive.clusters_with(np.column_stack([own, reference])).min())


def across(fits: list[Fit], weights: Floats, clusters: int) -> EffectEstimate:
    """The first fit's estimate of this contrast, with the others' as its bounds."""
    first, *bounds = (each.estimate(weights, clusters) for each in fits)
    return replace(first, bounds=tuple(bounds))


def _lengths_vary(data: Observations) -> bool:
    """Within any profile: a liking for length is learnt from one writer's longer and shorter texts."""
    if "length" not in data.traits:
        return False
    length = signed(data.traits["length"])
    longest = np.full(len(data.counts), -np.inf)
    np.fmax.at(longest, data.profile, length)
    return bool((length < longest[data.profile]).any())
