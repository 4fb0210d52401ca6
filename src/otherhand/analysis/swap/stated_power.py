"""The power of a swap's registered test, under the class model."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri

from otherhand.analysis.inference import TIE, Floats
from otherhand.analysis.swap.class_model import Assumed, ClassModel, Nuisance
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.signs import EXACT_UP_TO, Ints, Test, binomial
from otherhand.analysis.swap.verdict import run_test
from otherhand.records.results import Result

MOST_ITEMS = 100_000
"""The largest study that is planned for or suggested."""


@dataclass(frozen=True)
class StatedPower(Result):
    power: float
    simulation_error: float
    """One standard error; zero where nothing was simulated."""
    items: int
    test: Test
    alpha: float
    assumed: Assumed


def power_at(
    items: int,
    assumed: Assumed,
    test: Test,
    alpha: float,
    looks: Looks | None = None,
    hands: int = 2,
    nuisance: Nuisance | None = None,
) -> StatedPower:
    """Exact for the sign test on a fixed sample; otherwise from seeded runs of the test itself."""
    values, chances = _contrasts(assumed, hands, nuisance)
    if test == "sign" and looks is None:
        exact = _sign_power(items, chances[values > 0].sum(), chances[values < 0].sum(), alpha)
        return StatedPower(exact, 0.0, items, test, alpha, assumed)
    if looks is None and items * chances[values != 0].sum() > EXACT_UP_TO:  # where the test too is a normal one
        mean, squares = float(chances @ values), float(chances @ values**2)
        z = (np.sqrt(items) * mean + ndtri(alpha) * np.sqrt(squares)) / np.sqrt(max(squares - mean**2, TIE))
        return StatedPower(float(ndtr(z)), 0.0, items, test, alpha, assumed)
    runs, cuts = runs_for(items), looks.sizes(items)[:-1] if looks else []
    # Drawn item by item, so that a larger study extends the same runs and the power curve is smooth.
    studies = np.random.default_rng(0).choice(values, (items, runs), p=chances).T
    share = sum(run_test(np.split(study, cuts), test, alpha, looks).significant(alpha) for study in studies) / runs
    return StatedPower(share, share_error(share, runs), items, test, alpha, assumed)


def runs_for(items: int) -> int:
    """Fewer simulated studies as they grow, so that the work stays level."""
    return min(max(1_000_000 // max(items, 1), 100), 2000)


def share_error(share: float, runs: int) -> float:
    """A share's standard error. The added run each way keeps it above zero where all runs agree."""
    steadied = (share * runs + 1) / (runs + 2)
    return float(np.sqrt(steadied * (1 - steadied) / runs))


@lru_cache(maxsize=64)  # a search asks for the same model at many sizes
def _contrasts(assumed: Assumed, hands: int, nuisance: Nuisance | None) -> tuple[Floats, Floats]:
    return ClassModel.of(assumed, hands, nuisance).contrasts()


def _sign_power(items: int, up: float, down: float, alpha: float) -> float:
    """From the chances that a difference is positive and negative, summed over how many are not ties."""
    if up == 0:
        return 0.0
    chances = binomial(items, min(up + down, 1.0))
    (untied,) = np.nonzero(chances > 1e-15)
    short = _most_not_significant(1 << items.bit_length(), alpha)[untied]
    return min(1.0, float(chances[untied] @ bdtrc(short, untied, up / (up + down))))


@lru_cache(maxsize=32)
def _most_not_significant(limit: int, alpha: float) -> Ints:
    """The most positives that the sign test does not reject, for each number of untied differences below `limit`."""
    untied = np.arange(limit)
    low, high = np.zeros_like(untied), untied + 1
    while (high - low > 1).any():
        middle = (low + high) // 2
        significant = bdtrc(middle - 1, untied, 0.5) <= alpha
        low, high = np.where(significant, low, middle), np.where(significant, middle, high)
    return low
