"""Interim analyses, or looks: exact group-sequential tests, and intervals that allow for stopping early.

Given the sizes of the differences, the null hypothesis makes every sign a fair coin, so the distribution of the running
sum is known exactly, stops included. Each look spends what it can of the error allowed so far, and what a discrete sum
leaves unspent passes to the next.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.special import ndtr, stdtrit

from otherhand.analysis.inference import TIE, Floats
from otherhand.analysis.swap.signs import Ints, Test, in_steps, positive_sums, signs
from otherhand.records.results import Interval, Result

Stopping = Literal["effect", "futility", "last_look", "unfinished"]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(80)
_FAR = 9.0  # standard deviations beyond which there is nothing to count


@dataclass(frozen=True)
class Looks(Result):
    """Equally spaced interim analyses, and the boundaries at each."""

    count: int
    spending: float = 1.0
    """When a share t of the items is in, at most alpha * t ** spending has been spent."""
    futility: bool = True
    until: Literal["verdict", "test"] = "verdict"
    """Whether a significant D ends the study, or it goes on until the guards have settled the verdict too."""
    await_slopes: bool = True
    """Whether a swap whose guards have passed goes on until the judges' slopes can be measured too."""
    futility_from: int = 10
    """With fewer items than this, no look stops for futility."""

    def sizes(self, items: int) -> list[int]:
        """How many of the sampled items are in at each look."""
        return [items * look // self.count for look in range(1, self.count + 1)]

    def allowed(self, look: int, alpha: float) -> float:
        """The chance of a false stop for an effect, at this look or before it."""
        return float(alpha * (look / self.count) ** self.spending)

    def floor(self, look: int, items: float = math.inf) -> float:
        """The study stops for futility if the sum, over the root of the sum of squares, is below this."""
        share = look / self.count
        applies = self.futility and look < self.count and items >= self.futility_from
        return (1.7 * share - 0.5) / math.sqrt(share) if applies else -math.inf


@dataclass(frozen=True)
class Stop(Result):
    """Where a study with interim analyses ended."""

    look: int
    looks: int
    reason: Stopping
    tested_at: int
    """The interim analysis that ended the registered test. In a swap, any later items were for the guards."""


@dataclass(frozen=True)
class SequentialResult:
    """The look at which a test ended, why, and its p-value."""

    ending: Stopping
    look: int
    p_value: float
    """By the stagewise ordering: a stop for an effect is more extreme than anything that happens at a later look."""

    def significant(self, alpha: float) -> bool:
        """Before a stop, even a small p-value is only a peek."""
        return self.ending != "unfinished" and self.p_value <= alpha


def sequential_test(batches: Sequence[Floats], looks: Looks, test: Test, alpha: float) -> SequentialResult:
    """Take the looks in turn, one batch of differences each, up to the first that stops. An empty batch is no look."""
    going = np.ones(1)  # the null chance of not having stopped, by the total of the positive steps
    spent, observed, squares, items = 0.0, 0, 0, 0
    tested = SequentialResult("unfinished", 0, 1.0)
    for look, batch in enumerate(_on_one_grid(batches, test), 1):
        if not len(batch):
            continue
        going = _convolve(going, positive_sums(np.abs(batch)))
        observed, squares = observed + int(batch[batch > 0].sum()), squares + int(batch @ batch)
        items += len(batch)
        tails = spent + np.append(np.cumsum(going[::-1])[::-1], 0.0)
        high = int(np.searchsorted(-tails, -looks.allowed(look, alpha)))
        low = min(high, _lowest_to_go_on(looks.floor(look, items), len(going) - 1, squares))
        ending: Stopping = "last_look" if look == looks.count else "unfinished"
        if look < looks.count and not low <= observed < high:
            ending = "effect" if observed >= high else "futility"
        tested = SequentialResult(ending, look, min(1.0, float(tails[observed])))
        if ending != "unfinished":
            break
        spent = float(tails[high])
        going[:low] = going[high:] = 0.0
    return tested


def _lowest_to_go_on(floor: float, total: int, squares: int) -> int:
    if floor == -math.inf:
        return 0
    return max(0, math.ceil((total + floor * math.sqrt(squares)) / 2)) if squares else int(floor > 0)


def _on_one_grid(batches: Sequence[Floats], test: Test) -> list[Ints]:
    """Whole steps, whose size is fixed by the first batch that is not all ties: later data cannot redo a look."""
    largest = next((float(np.abs(batch).max()) for batch in batches if signs(batch).any()), None)
    if test == "sign" or largest is None:
        return [signs(batch) for batch in batches]
    step = 2.0 ** math.ceil(math.log2(largest)) / 48
    steps = [in_steps(np.clip(batch, -2400 * step, 2400 * step), step) for batch in batches]
    common = int(np.gcd.reduce(np.concatenate(steps)))
    return [batch // common for batch in steps]


def _convolve(first: Floats, second: Floats) -> Floats:
    if len(first) * len(second) < 1e6:
        return np.asarray(np.convolve(first, second))
    size = len(first) + len(second) - 1
    padded = 1 << size.bit_length()
    return np.maximum(np.fft.irfft(np.fft.rfft(first, padded) * np.fft.rfft(second, padded))[:size], 0.0)


def stopped_mean(batches: Sequence[Floats], looks: Looks, alpha: float) -> tuple[float, Interval | None]:
    """The median-unbiased mean and its 1 - alpha interval, by the stagewise ordering; `batches` ends at the stop.

    The running sum is taken to be normal. The estimate is as often too high as too low over all studies; it cannot be
    so among only those that stop at the first look, where it is the plain mean.
    """
    values = np.concatenate(batches)
    if np.ptp(values) < TIE:
        return float(values.mean()), None
    spread = float(values.std(ddof=1))
    *passed, (_, last) = [(look, len(batch)) for look, batch in enumerate(batches, 1) if len(batch)]
    # The boundaries are in units of the root mean square, which under an effect is more than the spread.
    stretch = float(np.sqrt(np.square(values).sum() / (len(values) - 1))) / spread
    bounds = [(size, low * stretch, high * stretch) for size, low, high in _boundaries(passed, looks, alpha)]
    observed = float(values.sum()) / spread

    def excess(drift: float, target: float) -> float:
        walk = _RandomWalk(drift)
        for bound in bounds:
            walk.step(*bound)
        return walk.beyond(last, observed) - target

    quantile = min(float(stdtrit(len(values) - 1, 1 - alpha / 2)), _FAR - 3)
    reach = 2 * _FAR * stretch + abs(observed)
    estimate, low, high = (spread * _root(excess, reach, (ndtr(z),), 1e-7) for z in (0, -quantile, quantile))
    return estimate, (low, high)


@lru_cache(maxsize=256)
def nominal_alpha(looks: Looks, look: int, alpha: float) -> float:
    """The two-sided level at which to test a normal statistic at this look, for a level of `alpha` over all looks.

    It takes no credit for futility, so intervals at these levels cover at every look at once, whatever stops the study.
    """
    equal_batches = [(number, 1) for number in range(1, look + 1)]
    *_, (_, _, high) = _boundaries(equal_batches, replace(looks, futility=False), alpha / 2)
    return 2 * float(ndtr(-high / look**0.5))


def repeated_p_value(p: float, looks: Looks, look: int) -> float:
    """The lowest overall level at which this two-sided p-value is significant at this look. It is interpolated."""
    levels = np.array([1e-9, 1e-6, 1e-4, 1e-3, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 0.999])
    nominal = np.array([nominal_alpha(looks, look, level) for level in levels])
    return min(1.0, p * float(np.interp(np.log(max(p, 1e-300)), np.log(nominal), levels / nominal)))


def _boundaries(passed: Sequence[tuple[int, int]], looks: Looks, alpha: float) -> list[tuple[int, float, float]]:
    """For each look, as (number, new items): those items, and the sums between which a normal walk goes on."""
    walk, bounds = _RandomWalk(0.0), []
    for look, size in passed:
        root = (walk.items + size) ** 0.5
        low, high = looks.floor(look, walk.items + size) * root, _FAR * root
        allowed = looks.allowed(look, alpha)
        if walk.beyond(size, -high) > allowed:
            high = _root(lambda at, new, most: walk.beyond(new, at) - most, high, (size, allowed), 1e-6)
        bounds.append((size, low, high))
        walk.step(size, low, high)
    return bounds


def _root(function: Callable[..., float], reach: float, arguments: tuple[float, ...], tolerance: float) -> float:
    from scipy.optimize import brentq  # slow to import, and only studies with looks need it

    return float(brentq(function, -reach, reach, arguments, tolerance))


class _RandomWalk:
    """A sum of normal steps of variance 1, as the chance of still going at each of a set of points."""

    def __init__(self, drift: float) -> None:
        self.drift, self.items, self.stopped_high = drift, 0, 0.0
        self.points, self.chances = np.zeros(1), np.ones(1)

    def beyond(self, size: int, bound: float) -> float:
        """The chance of having stopped high, or of being above `bound` after `size` more steps."""
        return self.stopped_high + float(self.chances @ ndtr((self.points + self.drift * size - bound) / size**0.5))

    def step(self, size: int, low: float, high: float) -> None:
        self.stopped_high = self.beyond(size, high)
        self.items += size
        centre, far = self.drift * self.items, _FAR * self.items**0.5
        low, high = np.clip([min(low, high), high], centre - far, centre + far)
        points = (low + high) / 2 + (high - low) / 2 * _NODES
        moves = np.exp(-np.square(points[:, None] - self.points - self.drift * size) / (2 * size))
        self.chances = moves @ self.chances * _WEIGHTS * (high - low) / 2 / np.sqrt(2 * np.pi * size)
        self.points = points
