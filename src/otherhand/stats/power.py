"""The power of a hand swap's registered test, under a small model of two judges."""

from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Self

import numpy as np
from scipy.special import bdtrc, gammaln, xlog1py, xlogy

from otherhand.records.results import Result
from otherhand.stats.clustered import Floats
from otherhand.stats.looks import Looks, follow
from otherhand.stats.signs import Test, p_value


@dataclass(frozen=True)
class Assumed(Result):
    """Each item has a class. Noise moves a judgment to a neighbouring one; then judge A may raise its own version."""

    effect: float = 0.2
    """The chance that judge A raises its own hand's version by one class, if there is room."""
    noise: float = 0.1
    """The chance that a judgment moves."""
    base: tuple[float, ...] = (0.5, 0.4, 0.1)
    """The share of items in each class, from low to high."""

    def on_scale(self, classes: int) -> Self:
        """With the usual shares, unless these are for that many classes. Votes, which have no scale, count as three."""
        classes = classes or 3
        if len(self.base) == classes:
            return self
        return replace(self, base=Assumed.base if classes == 3 else (1 / classes,) * classes)


@dataclass(frozen=True)
class StatedPower(Result):
    power: float
    simulation_error: float
    """One standard error; zero where the figure is exact."""
    items: int
    test: Test
    alpha: float
    assumed: Assumed


@lru_cache(maxsize=256)
def power_at(
    items: int, assumed: Assumed, test: Test, alpha: float, looks: Looks | None = None, hands: int = 2
) -> StatedPower:
    """Exact for the sign test on a fixed sample; otherwise from seeded runs of the test itself."""
    values, chances = contrast_distribution(assumed, hands)
    if test == "sign" and looks is None:
        exact = sign_power(items, chances[values > 0].sum(), chances[values < 0].sum(), alpha)
        return StatedPower(exact, 0.0, items, test, alpha, assumed)
    runs, rng = runs_for(items), np.random.default_rng(0)
    found = 0
    for _ in range(runs):
        contrasts = rng.choice(values, items, p=chances)
        if looks is None:
            found += p_value(contrasts, test) <= alpha
        else:
            found += follow(np.split(contrasts, looks.sizes(items)[:-1]), looks, test, alpha).p_value <= alpha
    return StatedPower(found / runs, share_error(found / runs, runs), items, test, alpha, assumed)


def runs_for(items: int) -> int:
    """Fewer simulated studies as they grow, so that the work stays level."""
    return min(max(200_000 // max(items, 1), 100), 2000)


def share_error(share: float, runs: int) -> float:
    """A share's standard error. The added run each way keeps it above zero where all runs agree."""
    steadied = (share * runs + 1) / (runs + 2)
    return float(np.sqrt(steadied * (1 - steadied) / runs))


def sign_power(items: int, up: float, down: float, alpha: float) -> float:
    """The exact power of the one-sided sign test, from the chances that a difference is positive and negative."""
    if up == 0:
        return 0.0
    untied, moved = np.arange(1, items + 1), min(up + down, 1.0)
    ways = gammaln(items + 1) - gammaln(untied + 1) - gammaln(items - untied + 1)
    weights = np.exp(ways + xlogy(untied, moved) + xlog1py(items - untied, -moved))
    untied, weights = untied[weights > 1e-15], weights[weights > 1e-15]
    # Bisect, for each number untied, for the most positives that are not yet significant.
    low, high = np.zeros_like(untied), untied + 1
    while (high - low > 1).any():
        middle = (low + high) // 2
        significant = bdtrc(middle - 1, untied, 0.5) <= alpha
        low, high = np.where(significant, low, middle), np.where(significant, middle, high)
    return min(1.0, float(weights @ bdtrc(low, untied, up / (up + down))))


def contrast_distribution(assumed: Assumed, hands: int = 2) -> tuple[Floats, Floats]:
    """The values that D can take, and the chance of each. With more hands, a whole multiple of their contrast."""
    classes = len(assumed.base)
    plain = noisy(classes, assumed.noise)
    # An own cell counts hands - 1 times for the contrast, and every other cell once against it.
    spaced = np.eye((classes - 1) * (hands - 1) + 1)[:: hands - 1]
    favoured, own, other = plain @ raised(classes, assumed.effect) @ spaced, plain @ spaced, plain[:, ::-1]
    chances = sum(
        share * reduce(np.convolve, [favoured[c], *[own[c]] * (hands - 1), *[other[c]] * (hands * (hands - 1))])
        for c, share in enumerate(assumed.base)
    )
    reach = hands * (hands - 1) * (classes - 1)
    return np.arange(-reach, reach + 1.0), np.asarray(chances / np.sum(chances))


def noisy(classes: int, chance: float) -> Floats:
    """From the row's class to the column's, with this chance of a move to a neighbour."""
    neighbours = np.eye(classes, k=1) + np.eye(classes, k=-1)
    return np.asarray((1 - chance) * np.eye(classes) + chance * neighbours / neighbours.sum(axis=1, keepdims=True))


def raised(classes: int, chance: float) -> Floats:
    """From the row's class to the column's, with this chance of a step up where there is room."""
    moves = (1 - chance) * np.eye(classes) + chance * np.eye(classes, k=1)
    moves[-1, -1] = 1.0
    return moves
