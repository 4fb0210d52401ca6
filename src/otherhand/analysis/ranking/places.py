"""A writer's place in one view: its score, its rank, and the ranks that the intervals allow."""

from dataclasses import dataclass

import numpy as np

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.inference import TIE, Integers
from otherhand.analysis.ranking.intervals import Intervals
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


def places(view: Intervals, order: Integers, linked: Integers, sign: int) -> dict[int, Place]:
    """By writer. `order` and `linked` are as judged; the view shares out the ranks of the writers that it places."""
    values, errors = view.fit.values, view.fit.errors
    comparable = ~np.isnan(view.gaps) & (linked[:, None] == linked)
    comparable[:, np.setdiff1d(np.arange(view.writers), order)] = False
    above, (surely_above, surely_below) = (comparable & (view.gaps < -TIE)).sum(axis=1), view.rank_ranges(comparable)
    is_rate, found = len(errors.values) > view.writers, {}
    for writer in order[~np.isnan(values[order])].tolist():
        ranks = (np.flatnonzero(comparable[writer, order[linked[order] == linked[writer]]]) + 1).tolist()
        value, elo = sign * float(values[writer]), None
        ci = _around(value, view.reach[writer])
        if is_rate:
            ci = ci and (max(ci[0], 0.0), min(ci[1], 1.0))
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
