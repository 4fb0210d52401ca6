"""Exact tests of whether paired differences tend to be positive."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtrc, gammaln, xlog1py, xlogy

from otherhand.analysis.inference import TIE, Floats

Test = Literal["sign_flip", "sign"]
Alternative = Literal["greater", "two_sided"]
Ints = NDArray[np.int64]

EXACT_UP_TO = 2000
"""With more untied differences than this, the distribution of their sum is taken to be normal."""
_DENOMINATOR = 720_720  # divisible by 1 to 16, so that means over repeats and dimensions stay whole numbers


def signs(differences: ArrayLike) -> Ints:
    values = np.asarray(differences, dtype=float)
    return (values > TIE).astype(np.int64) - (values < -TIE)


def sign_test(differences: ArrayLike, alternative: Alternative = "greater") -> float:
    """The exact binomial test that positive and negative differences are equally likely. Ties are left out."""
    signed = signs(differences)
    positive, negative = int((signed > 0).sum()), int((signed < 0).sum())
    if positive + negative == 0:
        return 1.0
    if alternative == "greater":
        return float(bdtrc(positive - 1, positive + negative, 0.5))
    return min(1.0, 2 * float(bdtrc(max(positive, negative) - 1, positive + negative, 0.5)))


def sign_flip_test(differences: ArrayLike, alternative: Alternative = "greater") -> float:
    """The share of all assignments of signs whose sum is as large as the one observed. Ties add nothing.

    It is exact if each difference is symmetric about zero, and tends to the test of their mean otherwise. Sizes that
    share no small step are first rounded, which keeps the symmetry and so the error rate.
    """
    steps = _whole_steps(np.asarray(differences, dtype=float))
    chances = positive_sums(np.abs(steps))
    observed = steps[steps > 0].sum()
    if alternative == "greater":
        return min(1.0, float(chances[observed:].sum()))
    return min(1.0, 2 * float(chances[max(observed, len(chances) - 1 - observed) :].sum()))


def binomial(trials: int, chance: float) -> Floats:
    """The chance of each number of successes."""
    hits = np.arange(trials + 1)
    orders = gammaln(hits + 1)
    return np.asarray(np.exp(orders[-1] - orders - orders[::-1] + xlogy(hits, chance) + xlog1py(hits[::-1], -chance)))


def positive_sums(sizes: Ints) -> Floats:
    """The chance of each total of the sizes that come up positive, when a fair coin gives each its sign."""
    sizes = np.sort(sizes[sizes > 0])
    total = int(sizes.sum())
    if len(sizes) > EXACT_UP_TO:
        density = np.exp(-2 * (np.arange(total + 1) - total / 2) ** 2 / np.square(sizes).sum())
        return np.asarray(density / density.sum())
    chances = np.zeros(total + 1)
    ones = int(np.searchsorted(sizes, 2))  # on a short scale, nearly all of them
    reach = ones + 1
    chances[:reach] = binomial(ones, 0.5)
    for count, size in enumerate(sizes[ones:].tolist(), 1):
        chances[size : size + reach] += chances[:reach]
        reach += size
        if count % 512 == 0:  # halving in bulk, before the counts overflow
            chances *= 0.5**512
    return np.asarray(chances / chances.sum())


def in_steps(differences: Floats, step: float) -> Ints:
    """The nearest whole number of steps, except that only a tie becomes zero."""
    return signs(differences) * np.maximum(np.rint(np.abs(differences) / step), 1).astype(np.int64)


def _whole_steps(differences: Floats) -> Ints:
    untied = differences[signs(differences) != 0]
    if not len(untied):
        return np.zeros(0, dtype=np.int64)
    largest = float(np.abs(untied).max())
    most = min(max(2e7 / len(untied) ** 2, 64), 2000)  # bounds the work, which grows as steps times items squared
    common = float(np.gcd.reduce(in_steps(untied, 1 / _DENOMINATOR))) / _DENOMINATOR if 1e-3 < largest < 1e9 else 0.0
    return in_steps(untied, max(common, largest / most))
