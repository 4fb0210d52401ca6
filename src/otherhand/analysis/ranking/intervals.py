"""Intervals for a view's scores, for the gaps between them, and for how those gaps differ from another view's."""

from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from otherhand.analysis.inference import TIE, Floats, Integers, Mask
from otherhand.analysis.ranking.scores import ScoreFit


class Intervals:
    """Matrices are (writers, writers), for the row's score less the column's. A `reach` is half an interval's width."""

    def __init__(self, fit: ScoreFit, alpha: float) -> None:
        self.fit, self.alpha, self.gaps, self.writers = fit, alpha, fit.gaps, len(fit.values)
        covariance = fit.covariance(fit)
        self.covariance = covariance[: self.writers, : self.writers]
        self.reach = _t(fit.errors.items, alpha) * np.sqrt(np.maximum(covariance.diagonal(), 0))
        """For each of `fit.errors.values`."""
        self.reach[: self.writers] += fit.edge

    def gap_reach(self, alpha: float) -> Floats:
        edge = np.broadcast_to(self.fit.edge, self.writers)
        return np.asarray(self._reach(self.covariance, alpha) + self.fit.slack + np.maximum.outer(edge, edge))

    @cached_property
    def lead_reach(self) -> Floats:
        return self.gap_reach(self.alpha)

    @cached_property
    def clear(self) -> Mask:
        """Where the row's writer leads the column's, and the interval of that lead excludes zero."""
        return np.asarray(self._enough & (self.gaps > self.lead_reach + TIE))

    def shared(self, other: "Intervals") -> Floats:
        """The covariance of this view's scores with the other's."""
        return self.fit.covariance(other.fit)[: self.writers, : self.writers]

    def change_reach(self, judged: "Intervals", *alphas: float) -> list[Floats]:
        """At each level, for this view's gaps less the gaps as judged."""
        shared = self.shared(judged)
        return [self._reach(self.covariance + judged.covariance - shared - shared.T, alpha) for alpha in alphas]

    def rank_ranges(self, comparable: Mask) -> tuple[Integers, Integers]:
        """How many writers are surely above each, and how many surely below.

        Each writer's comparisons are corrected for their number, so its range holds its true rank with 1 - alpha.
        """
        others = max(int(comparable.sum(axis=1).max()) - 1, 1)
        surely = comparable & comparable.T & self._enough & (self.gaps > self.gap_reach(self.alpha / others) + TIE)
        return surely.sum(axis=0), surely.sum(axis=1)

    @cached_property
    def _enough(self) -> Mask:
        """Where both writers have enough items for a lead on every one to be significant, however alike they are."""
        enough = 0.5 ** self.fit.errors.items[: self.writers] <= self.alpha / 2
        return np.asarray(np.outer(enough, enough))

    def _reach(self, covariance: Floats, alpha: float) -> Floats:
        t, variances = _t(self.fit.errors.items[: self.writers], alpha), covariance.diagonal()
        errors = np.sqrt(np.maximum(variances[:, None] + variances - 2 * covariance, 0))
        return np.asarray(np.maximum.outer(t, t) * errors)


def _t(items: Integers, alpha: float) -> Floats:
    return np.where(items > 1, stdtrit(np.maximum(items - 1, 1), 1 - alpha / 2), np.nan)
