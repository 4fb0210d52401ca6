"""Estimates, intervals and tests whose sampling unit is the item."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import gammaln, softmax, stdtr, stdtrit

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


@dataclass(frozen=True)
class Linear:
    """Estimates whose errors are sums over items: item i adds `parts[i] @ loadings` to them.

    That product is never formed, because with many items and many estimates it is dense where `parts` is not.
    """

    values: Floats
    parts: sparse.sparray
    loadings: Floats
    items: Integers
    """How many each estimate rests on."""

    def covariance(self, other: Self) -> Floats:
        """Clustered by item, and raised by n / (n - 1), so that a gap on shared items has the paired t's error."""
        left, right = (e.loadings * np.sqrt(e.items / np.maximum(e.items - 1, 1)) for e in (self, other))
        return np.asarray(left.T @ gram(self.parts, other.parts) @ right)

    def with_error(self, parts: sparse.sparray, loadings: Floats) -> Self:
        """The same values, allowing for one more source of error."""
        return replace(self, parts=sparse.hstack([self.parts, parts]), loadings=np.vstack([self.loadings, loadings]))


def totals(row: Integers, column: Integers, values: Floats, shape: tuple[int, int]) -> sparse.sparray:
    """A matrix in which values that share a row and a column add up."""
    return sparse.coo_array((values, (row, column)), shape=shape)


def gram(left: sparse.sparray, right: sparse.sparray) -> Floats:
    """`left.T @ right`. Dense arithmetic is many times quicker, so it is used wherever it costs no more memory."""
    if all(part.shape[0] * part.shape[1] <= 4 * part.nnz + 10**6 for part in (left, right)):
        dense = left.toarray()
        return np.asarray(dense.T @ (dense if right is left else right.toarray()))
    return np.asarray((left.tocsr().T @ right.tocsr()).toarray())


def fisher(first_row: tuple[int, int], second_row: tuple[int, int]) -> tuple[float, float]:
    """The one-sided p-value in the direction seen, and the two-sided one over all tables no likelier than this."""
    (a, b), (c, d) = first_row, second_row
    moves = np.arange(-min(a, d), min(b, c) + 1)
    chances = softmax(-sum(gammaln(cell + 1) for cell in (a + moves, b - moves, c - moves, d + moves)))
    one_sided = chances[moves >= 0 if a * d >= b * c else moves <= 0].sum()
    two_sided = chances[chances <= chances[moves == 0] * (1 + 1e-7)].sum()
    return min(1.0, float(one_sided)), min(1.0, float(two_sided))
