"""What a model of the writers' scores gives, whether it is fitted to ratings or to votes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy import sparse

from otherhand.analysis.inference import Floats, Integers, Linear, Mask

Rows = Integers | slice
"""Which of a table's judgments to use."""
ALL = slice(None)


def rows_where(mask: Mask) -> Rows:
    return ALL if mask.all() else np.flatnonzero(mask)


@dataclass(frozen=True)
class Scores:
    values: Floats
    """(writers,) NaN for a writer with no judgment."""
    linked: Integers
    """(writers,) Only writers with the same number can be compared."""

    @cached_property
    def gaps(self) -> Floats:
        """(writers, writers) The row's score less the column's. NaN where nothing links the two."""
        writers = np.arange(len(self.values))
        return self.between(writers[:, None], writers)

    def between(self, ahead: Integers, behind: Integers) -> Floats:
        return np.where(self.linked[ahead] == self.linked[behind], self.values[ahead] - self.values[behind], np.nan)


@dataclass(frozen=True)
class ScoreFit(Scores):
    errors: Linear
    """The scores with their errors by item. For votes the Elo ratings follow them, so there are twice as many."""
    items: Integers
    """(writers,) The items on which each was judged."""
    response: Callable[[sparse.coo_array], Floats]
    """From changes to the judgments' scores (judgments, k) to the changes in the estimates (k, estimates)."""
    slack: Floats | float = 0.0
    """(writers, writers) What each gap's interval must add for a doubt that is no sampling error."""
    edge: Floats | float = 0.0
    """(writers,) The same for a writer that won or lost every vote, whose sampling error seems to be zero."""
    further: tuple[Linear, ...] = ()
    """Further parts of the same errors. They are kept apart because some are dense, and `errors` is sparse."""

    def with_error(self, parts: sparse.sparray | Floats, loadings: Floats | sparse.sparray) -> Self:
        return replace(self, further=(*self.further, replace(self.errors, parts=parts, loadings=loadings)))

    def covariance(self, other: Self) -> Floats:
        mine, theirs = (self.errors, *self.further), (other.errors, *other.further)
        return np.asarray(sum(one.covariance(two) for one in mine for two in theirs))

    def placing(self, writers: Mask) -> Self:
        """The same fit, with no score for any other writer."""
        return replace(self, values=np.where(writers, self.values, np.nan))


class ScoreModel(Protocol):
    """Scores for the writers of one table, from any of its judgments."""

    def tally(self, rows: Rows, score: Floats) -> Floats:
        """Counts and sums that determine the scores, and that add up over separate sets of judgments.

        `score` has an entry for every judgment of the table, here as below.
        """

    def scores(self, tally: Floats) -> Scores: ...

    def fit(self, rows: Rows, score: Floats) -> ScoreFit: ...
