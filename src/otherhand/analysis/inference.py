"""Standard errors, intervals and tests, where the cluster is the sampling unit.

A cluster is an item, or several items that share a context. An estimate's *influence* is each cluster's part of its
error, and sums to zero. Every clustered standard error in the package comes from `standard_error`.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import fdtrc, gammaln, softmax, stdtr, stdtrit

from otherhand.records.results import Interval

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]
Key = TypeVar("Key")

TIE = 1e-9
"""Differences smaller than this are what floating point leaves of a tie."""


def standard_error(squares: ArrayLike, clusters: ArrayLike) -> Floats:
    """The sandwich standard error, from the sum of squared influences: sqrt(squares * G / (G - 1)) for G clusters.

    NaN with fewer than two clusters.
    """
    count = np.asarray(clusters, dtype=float)
    return np.asarray(np.sqrt(np.asarray(squares) * count / np.where(count > 1, count - 1, np.nan)))


@dataclass(frozen=True)
class Estimate:
    """A value with a standard error, for t intervals and tests. With one cluster, they are NaN."""

    value: float
    se: float
    df: float

    @classmethod
    def from_influence(cls, value: float, influence: Floats, clusters: int | None = None) -> Self:
        """`clusters` is how many of the clusters the estimate rests on, if not all."""
        count = len(influence) if clusters is None else clusters
        return cls(float(value), float(standard_error(influence @ influence, count)), count - 1)

    def ci(self, alpha: float = 0.05) -> Interval:
        reach = float(stdtrit(self.df, 1 - alpha / 2)) * self.se
        return self.value - reach, self.value + reach

    def interval(self, alpha: float, least: float = -math.inf, most: float = math.inf) -> Interval | None:
        """The interval as findings give it: cut to the values that are possible, and None with one cluster."""
        low, high = self.ci(alpha)
        return (max(low, least), min(high, most)) if self.df > 0 else None

    def share_interval(self, alpha: float) -> Interval | None:
        """For a share. Where every cluster gave the same one, the exact binomial bound replaces the t interval."""
        if self.df > 0 and self.se < TIE:
            alike = (alpha / 2) ** (1 / self.clusters)
            return self.value * alike, self.value * alike + 1 - alike
        return self.interval(alpha, 0.0, 1.0)

    @property
    def clusters(self) -> int:
        return int(self.df) + 1

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        if self.se == 0:
            return float(self.value == 0)
        return 2 * float(stdtr(self.df, -abs(self.value) / self.se))

    def detectable(self, alpha: float = 0.05, power: float = 0.8) -> float:
        """The smallest true value that a two-sided test would find with this power."""
        return float(stdtrit(self.df, 1 - alpha / 2) + stdtrit(self.df, power)) * self.se


@dataclass(frozen=True)
class Linear:
    """Many estimates from the same clusters, whose influences are the columns of `parts @ loadings`.

    The product is kept in two factors, because with many clusters and many estimates it is dense where `parts` is not.
    """

    values: Floats
    """(estimates,)"""
    parts: sparse.sparray | Floats
    """(clusters, sources of error)"""
    loadings: Floats | sparse.sparray
    """(sources of error, estimates)"""
    items: Integers
    """(estimates,) How many clusters each estimate rests on."""

    def __getitem__(self, index: int) -> Estimate:
        return Estimate(float(self.values[index]), float(self.se[index]), int(self.items[index]) - 1)

    @cached_property
    def se(self) -> Floats:
        if isinstance(self.loadings, np.ndarray):
            squares = np.einsum("se,se->e", gram(self.parts, self.parts) @ self.loadings, self.loadings)
        else:
            squares = (self.parts @ self.loadings).power(2).sum(axis=0)
        return standard_error(np.maximum(squares, 0), self.items)

    def covariance(self, other: Self) -> Floats:
        """(these estimates, the other's). The gap between two means on the same items gets the paired t's error."""
        left, right = (e.loadings * standard_error(1, np.maximum(e.items, 2)) for e in (self, other))
        return np.asarray(left.T @ gram(self.parts, other.parts) @ right)

    def differences(self, first: Integers, second: Integers) -> Self:
        """The estimates at `first` less those at `second`. Each rests on the fewer clusters of its two."""
        columns = sparse.csc_array(self.loadings)
        values, items = self.values[first] - self.values[second], np.minimum(self.items[first], self.items[second])
        return replace(self, values=values, loadings=columns[:, first] - columns[:, second], items=items)


def clustered_means(
    values: Floats, group: Integers, cluster: Integers, shape: tuple[int, int], weights: Floats | None = None
) -> Linear:
    """The mean of the values in each group, NaN for an empty one. `shape` is (clusters, groups)."""
    sizes = np.bincount(group, weights, shape[1])
    scale = 1 / np.where(sizes > 0, sizes, np.inf)
    means = np.bincount(group, values if weights is None else weights * values, shape[1]) * scale
    residuals = values - means[group]
    parts = totals(cluster, group, residuals if weights is None else weights * residuals, shape).tocsr()
    clusters = np.bincount(parts.indices, minlength=shape[1])
    return Linear(np.where(sizes > 0, means, np.nan), parts, sparse.diags_array(scale, format="csr"), clusters)


def clustered_mean(values: ArrayLike, clusters: ArrayLike) -> Estimate:
    """The mean of all the values. `clusters` holds each value's cluster, as a name or a code."""
    names, codes = np.unique(np.asarray(clusters), return_inverse=True)
    return clustered_means(np.asarray(values, dtype=float), np.zeros_like(codes), codes, (len(names), 1))[0]


def equality_test(values: Floats, influences: Floats, clusters: Integers) -> float:
    """The p-value of Welch's test that several estimates have one true value. `influences` is (estimates, clusters)."""
    count = len(values)
    scaled = influences * standard_error(1, clusters)[:, None]
    gaps, errors = values[1:] - values[0], scaled[1:] - scaled[0]
    wald = gaps @ np.linalg.pinv(errors @ errors.T) @ gaps
    precision = 1 / np.maximum((scaled**2).sum(axis=1), 1e-300)
    unsure = ((1 - precision / precision.sum()) ** 2 / (clusters - 1)).sum() / (count**2 - 1)
    return float(fdtrc(count - 1, 1 / (3 * unsure), wald / (count - 1) / (1 + 2 * (count - 2) * unsure)))


def items_to_decide(estimate: Estimate, items: int, margin: float, alpha: float) -> int | None:
    """The items in all that would give an 80% chance of a verdict, were the estimate the true value.

    The verdict is the nearer of two: that the value is not zero, or that it lies within the margin.
    """
    room = max(abs(estimate.value), margin - abs(estimate.value))
    if not room > 0 or not estimate.se > 0:
        return None
    return max(items + 1, math.ceil(items * (replace(estimate, df=math.inf).detectable(alpha) / room) ** 2))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down p-values, in the order given. They hold the chance of any false finding, however dependent."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw, kind="stable")
    corrected = np.empty(len(raw))
    corrected[order] = np.minimum(np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)), 1)
    return corrected


def holm_of(estimates: Mapping[Key, Estimate]) -> dict[Key, float]:
    """Holm's p-value of each estimate against zero. One that rests on a single cluster counts as a test, with p = 1."""
    p_values = holm([each.p_value if each.df > 0 else 1 for each in estimates.values()])
    return dict(zip(estimates, p_values.tolist(), strict=True))


def holm_in_tiers(p_values: Mapping[Key, float], primary: Collection[Key]) -> dict[Key, float]:
    """Holm's p-values: the primary tests are corrected for each other, and the rest for all the tests."""
    corrected: dict[Key, float] = {}
    for tests in (p_values, {key: p for key, p in p_values.items() if key in primary}):
        corrected |= dict(zip(tests, holm(list(tests.values())).tolist(), strict=True))
    return corrected


def fisher(first_row: tuple[int, int], second_row: tuple[int, int]) -> tuple[float, float]:
    """Fisher's exact test: the one-sided p-value in the direction seen, and the two-sided one."""
    (a, b), (c, d) = first_row, second_row
    moves = np.arange(-min(a, d), min(b, c) + 1)
    chances = softmax(-sum(gammaln(cell + 1) for cell in (a + moves, b - moves, c - moves, d + moves)))
    one_sided = chances[moves >= 0 if a * d >= b * c else moves <= 0].sum()
    two_sided = chances[chances <= chances[moves == 0] * (1 + 1e-7)].sum()
    return min(1.0, float(one_sided)), min(1.0, float(two_sided))


def totals(row: Integers, column: Integers, values: Floats, shape: tuple[int, int]) -> sparse.sparray:
    """A matrix in which values that share a row and a column add up."""
    return sparse.coo_array((values, (row, column)), shape=shape)


def gram(left: sparse.sparray | Floats, right: sparse.sparray | Floats) -> Floats:
    """`left.T @ right`. Dense arithmetic is many times quicker, so it is used wherever it costs no more memory."""
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return np.asarray(left.T @ right)
    if all(part.shape[0] * part.shape[1] <= 4 * part.nnz + 10**6 for part in (left, right)):
        dense = left.toarray()
        return np.asarray(dense.T @ (dense if right is left else right.toarray()))
    return np.asarray((left.tocsr().T @ right.tocsr()).toarray())
