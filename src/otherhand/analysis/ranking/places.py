"""A writer's place in one view: its score, its rank, and the ranks that the intervals allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.encoding import Encoded
from otherhand.analysis.inference import TIE, Floats, Integers, Mask
from otherhand.analysis.ranking.intervals import Intervals
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval


@dataclass(frozen=True)
class Place(Stated):
    """A writer's mean rating, or for votes its win rate with a tie as half."""

    rank: int | None
    """From 1 for the best of its linked set; None if it is alone there. Equal scores share a rank, and a writer that
    the view cannot place keeps its own."""
    rank_range: tuple[int, int] | None = None
    """The best and the worst rank that the intervals allow."""
    elo: Stated | None = None
    """For votes. The mean is 1000, and a lead of 400 is odds of 10 to 1. None without both wins and losses."""


@dataclass(frozen=True)
class Limits:
    """The ends of the scale that a view's scores are shown on."""

    low: float
    high: float
    sign: int = 1
    """-1 where the scores were negated on reading, because lower is better."""

    @classmethod
    def of(cls, values: Floats | Sequence[float], sign: int = 1) -> Self:
        """From a scale's steps, or else from all the scores. Those that lie between 0 and 1 are taken for shares."""
        low, high = sorted((sign * float(np.nanmin(values)), sign * float(np.nanmax(values))))
        return cls(0.0, 1.0, sign) if low >= 0 and high <= 1 else cls(low, high, sign)

    def passed(self, view: Intervals) -> Mask:
        """(writers,) Whether the model's score lies beyond an end."""
        values = self.sign * view.fit.values
        return np.asarray((values < self.low - TIE) | (values > self.high + TIE))

    def stated(self, value: float, reach: float) -> tuple[float, Interval | None]:
        """A linear adjustment can carry a mean past an end, though the true mean cannot be there.

        Moving it to that end brings it nearer the true mean, so an interval of the same width covers at least as often.
        """
        held = min(max(self.sign * value, self.low), self.high)
        ci = _around(held, reach)
        return held, (max(ci[0], 0.0), min(ci[1], 1.0)) if ci and (self.low, self.high) == (0, 1) else ci


def limits_of(table: Encoded, judgments: Judgments) -> Limits:
    if table.rival is not None:
        return Limits(0.0, 1.0)
    return Limits.of(judgments.scale.values if judgments.scale else table.score, -1 if judgments.lower_is_better else 1)


def places(view: Intervals, order: Integers, linked: Integers, limits: Limits) -> dict[int, Place]:
    """By writer. `order` and `linked` are as judged; the view shares out the ranks of the writers that it places."""
    values, errors = view.fit.values, view.fit.errors
    comparable = ~np.isnan(view.gaps) & (linked[:, None] == linked)
    comparable[:, np.setdiff1d(np.arange(view.writers), order)] = False
    above, (surely_above, surely_below) = (comparable & (view.gaps < -TIE)).sum(axis=1), view.rank_ranges(comparable)
    is_rate, found = len(errors.values) > view.writers, {}
    for writer in order[~np.isnan(values[order])].tolist():
        ranks = (np.flatnonzero(comparable[writer, order[linked[order] == linked[writer]]]) + 1).tolist()
        (value, ci), elo = limits.stated(float(values[writer]), view.reach[writer]), None
        if is_rate:
            rating = float(errors.values[view.writers + writer])
            elo = None if np.isnan(rating) else Stated(rating, _around(rating, view.reach[view.writers + writer]))
        if len(ranks) < 2:
            found[writer] = Place(value, ci, None, None, elo)
        else:
            span = ranks[surely_above[writer]], ranks[-1 - surely_below[writer]]
            found[writer] = Place(value, ci, ranks[above[writer]], span, elo)
    return found


def _around(value: float, reach: float) -> Interval | None:
    return None if np.isnan(reach) else (value - float(reach), value + float(reach))
