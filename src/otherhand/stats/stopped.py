"""The mean of a study that could have stopped at other looks, with an interval that allows for it."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, stdtrit

from otherhand.records.results import Interval
from otherhand.stats.clustered import Floats
from otherhand.stats.looks import Looks
from otherhand.stats.signs import TIE

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(80)
_FAR = 9.0  # standard deviations beyond which there is nothing to count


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
        walk = _Walk(drift)
        for bound in bounds:
            walk.step(*bound)
        return walk.beyond(last, observed) - target

    quantile = min(float(stdtrit(len(values) - 1, 1 - alpha / 2)), _FAR - 3)
    reach = 2 * _FAR * stretch + abs(observed)
    estimate, low, high = (spread * brentq(excess, -reach, reach, (ndtr(z),), 1e-7) for z in (0, -quantile, quantile))
    return estimate, (low, high)


def _boundaries(passed: Sequence[tuple[int, int]], looks: Looks, alpha: float) -> list[tuple[int, float, float]]:
    """For each look, as (number, new items): those items, and the sums between which a normal walk goes on."""
    walk, bounds = _Walk(0.0), []
    for look, size in passed:
        root = (walk.items + size) ** 0.5
        low, high = looks.floor(look) * root, _FAR * root
        allowed = looks.allowed(look, alpha)
        if walk.beyond(size, -high) > allowed:
            high = brentq(lambda at, new, most: walk.beyond(new, at) - most, -high, high, (size, allowed), 1e-6)
        bounds.append((size, low, high))
        walk.step(size, low, high)
    return bounds


class _Walk:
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
