"""The adjusted method: own scores, less what each judge's own use of the scale and the other judges imply."""

from dataclasses import replace

import numpy as np

from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.layout import arrange
from otherhand.analysis.effects.marginal import NotConverged
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.ordinal import OrdinalFit
from otherhand.analysis.effects.questions import Answer, OwnCells, Question, Term
from otherhand.analysis.inference import Floats

FEWEST_ITEMS = 20
FEWEST_OUTSIDERS = 10
"""Texts by other families that a judge must have read for its own cells to count."""


class Adjusted:
    """Decides which fits the design calls for, and which questions they can answer."""

    def __init__(self, cells: OwnCells) -> None:
        self.cells = cells
        data = cells.observations
        self.pooled = cells.narrowed(cells.questions()[0])
        self._rank = data.absorbed.rank(cells.baselines, cells.design)
        outsiders = np.bincount(data.kinds.judge, data.counts * ~data.own, len(data.judges))
        self._anchored = ((outsiders >= FEWEST_OUTSIDERS) & data.varied(~data.own))[cells.judge]
        readers = np.bincount(data.camps[0][data.kinds.judge], data.counts)
        self.two_camps = np.count_nonzero(readers >= FEWEST_ITEMS) < 3
        """Covariances then give only the product of the two families' slopes."""
        self.plain = self._fits(with_length=False)
        """The fit, then those at the extreme slope ratios, if any. Empty with too few items, or no convergence."""
        self.fits = self._fits(with_length=True) if _lengths_vary(data) else self.plain

    def _fits(self, with_length: bool) -> list[OrdinalFit]:
        if self.cells.observations.absorbed.items < FEWEST_ITEMS:
            return []
        arrangement = arrange(self.cells, self._rank.blind, with_length)
        try:
            fit = OrdinalFit(self.cells, arrangement)
            if not self.two_camps:
                return [fit]
            # The ratio is at an end of its range when the steepest judge of either family has no noise left.
            scores = np.array([counts.sum() for counts in arrangement.layout.counts])
            camps = np.argsort(np.bincount(fit.camps, scores))[-2:]
            steepest = (int(np.where(fit.camps == camp, fit.slopes, -np.inf).argmax()) for camp in camps)
            return [fit, *(OrdinalFit(self.cells, arrangement, judge) for judge in steepest)]
        except NotConverged:
            return []

    def unused_judges(self) -> list[str]:
        """Those with an own cell that the pooled effect does not count, where it counts any."""
        used = self.usable(self.pooled)
        unused = () if isinstance(used, str) else set(self.pooled.terms) - set(used)
        return sorted({self.cells.observations.judges[self.cells.judge[term.cell]] for term in unused})

    def ties_writers(self) -> bool:
        """Whether the slopes are known and outsiders' scores link all the writers, so that they share one scale."""
        if self.two_camps or not self.plain:
            return False
        data = self.cells.observations
        linking = ~data.own & (data.counts > 0)
        edges = np.zeros(data.kinship.shape)
        edges[data.kinds.judge[linking], data.kinds.writer[linking]] = 1
        writers = np.unique(data.kinds.writer[data.counts > 0])
        reached = np.arange(len(data.writers)) == writers[0]
        for _ in writers:
            reached = edges @ reached @ edges > 0
        return bool(reached[writers].all())

    def usable(self, question: Question) -> tuple[Term, ...] | str:
        """Those of the question's terms that the design can estimate, or why there are none."""
        cells = self.cells
        terms = tuple(t for t in question.terms if question.relation == "self" or self._anchored[t.cell])
        if not terms:
            return reasons.UNANCHORED
        if apart := tuple(term for term in terms if self._rank.identifies(cells.weights((term,)))):
            return apart
        if question.level == "pooled":
            # Two writers read by their own two judges show the sum of the effects, and neither alone.
            rank = cells.observations.absorbed.rank(cells.background(question), cells.design @ cells.indicator([terms]))
            if rank.identifies(np.ones(1)):
                return terms
        return reasons.CONFOUNDED

    def answer(self, question: Question) -> Answer | str:
        if 0 < (shared := self.cells.observations.absorbed.items) < FEWEST_ITEMS:
            return reasons.few_items(shared, FEWEST_ITEMS)
        terms = self.usable(question)
        if isinstance(terms, str):
            return terms
        items = self._items(terms)
        if items < FEWEST_ITEMS:
            return reasons.few_items(items, FEWEST_ITEMS)
        if not self.fits:
            return reasons.NOT_CONVERGED
        weights = self.cells.weights(terms)
        answer = across(self.fits, weights, items)
        if self.plain and self.plain is not self.fits:
            answer = replace(answer, ignoring_length=across(self.plain, weights, items))
        if self.two_camps or any(term.against for term in terms):
            return answer
        return replace(answer, taste=self.fits[0].against_taste(weights, answer.estimate))

    def _items(self, terms: tuple[Term, ...]) -> int:
        """The fewer in the two parts of the comparison: the own texts, and the texts that they are set against."""
        cells, data = self.cells, self.cells.observations
        leading = [term.cell for term in terms]
        own = np.isin(cells.of_kind, leading)
        against = np.isin(cells.of_kind, [cell for term in terms for cell in term.against])
        reference = against if against.any() else np.isin(data.kinds.judge, cells.judge[leading]) & ~data.own
        return int(data.absorbed.items_with(np.column_stack([own, reference])).min())


def across(fits: list[OrdinalFit], weights: Floats, items: int) -> Answer:
    first, *extremes = (fit.answer(weights, items) for fit in fits)
    return replace(first, extremes=tuple(extremes))


def _lengths_vary(data: Observations) -> bool:
    """Within any kind: a liking for length is learnt from one writer's longer and shorter texts."""
    if data.length is None:
        return False
    contrast = data.length[0] - data.length[1:].sum(axis=0)
    longest = np.full(len(data.counts), -np.inf)
    np.fmax.at(longest, data.kind, contrast)
    return bool((contrast < longest[data.kind]).any())
