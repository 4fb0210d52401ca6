"""Estimates whose sampling unit is the item."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from otherhand.records.results import Interval

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]


@dataclass(frozen=True)
class Estimate:
    """A value with a standard error, for t intervals and tests. With one item, they are NaN."""

    value: float
    se: float
    df: float

    @classmethod
    def from_influence(cls, value: float, influence: Floats, items: int | None = None) -> Self:
        """`influence` is each item's part of the estimate's error, and sums to zero.

        `items` is how many of them the estimate rests on, if not all. The variance is raised by n / (n - 1).
        """
        count = len(influence) if items is None else items
        if count < 2:
            return cls(float(value), math.nan, math.nan)
        return cls(float(value), math.sqrt(float(influence @ influence) * count / (count - 1)), count - 1)

    def ci(self, alpha: float = 0.05) -> Interval:
        reach = float(stdtrit(self.df, 1 - alpha / 2)) * self.se
        return self.value - reach, self.value + reach

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        if self.se == 0:
            return float(self.value == 0)
        return 2 * float(stdtr(self.df, -abs(self.value) / self.se))

    def detectable(self, alpha: float = 0.05, power: float = 0.8) -> float:
        """The smallest true value that a two-sided test would find with this power."""
        return float(stdtrit(self.df, 1 - alpha / 2) + stdtrit(self.df, power)) * self.se


def clustered_mean(values: ArrayLike, items: ArrayLike) -> Estimate:
    """The mean of all values, where those that share an item may be correlated. `items` holds names or codes."""
    numbers = np.asarray(values, dtype=float)
    _, codes = np.unique(np.asarray(items), return_inverse=True)
    mean = float(numbers.mean())
    return Estimate.from_influence(mean, np.bincount(codes, numbers - mean) / len(numbers))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down p-values, in the order given. They hold the chance of any false finding, however dependent."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw, kind="stable")
    corrected = np.empty(len(raw))
    corrected[order] = np.minimum(np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)), 1)
    return corrected
