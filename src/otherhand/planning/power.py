"""The power of a swap's registered test, and its false-positive rate."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from scipy.special import ndtri

from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import ClassModel, Nuisance
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.stated_power import MOST_ITEMS, StatedPower, power_at
from otherhand.planning.swap_size import SimulatedSwap
from otherhand.records.results import Result, Shown


@dataclass(frozen=True)
class FalsePositives(Result):
    case: str
    rate: float
    simulation_error: float


@dataclass(frozen=True)
class Power(StatedPower, Shown, by="planning:power_blocks"):
    """The chance that the registered test of D is significant, with what follows from the same assumptions."""

    favours: float
    """The chance of the verdict `favours`, which must also rule out a better writer."""
    looks: Looks | None
    expected_items: float | None
    """With interim analyses: how many items are judged on average before the verdict is settled."""
    target: float
    items_needed: int | None
    """To reach the target. None where no study of up to 100,000 items would."""
    detectable_effect: float | None
    """The least effect at which these items reach the target. None where even an effect of 1 does not."""
    false_positives: tuple[FalsePositives, ...]
    """How often the test is significant where no judge prefers its own version."""


def power(items: int, settings: Settings, target: float) -> Power:
    rates = {case: _power(items, _with_effect(settings, 0), other) for case, other in _nuisances(settings).items()}
    swap, stated = SimulatedSwap(settings), _power(items, settings)
    return Power(
        **vars(stated),
        favours=min(swap.prospect(items).favours, stated.power),
        looks=settings.looks,
        expected_items=swap.prospect(items).expected_items if settings.looks else None,
        target=target,
        items_needed=items_needed(settings, target),
        detectable_effect=_detectable_effect(items, settings, target),
        false_positives=tuple(FalsePositives(case, rate.power, rate.simulation_error) for case, rate in rates.items()),
    )


def items_needed(settings: Settings, target: float) -> int | None:
    guess = _normal_items(settings, target)
    if guess > MOST_ITEMS:
        return None
    return _least(lambda items: _power(items, settings), target, guess, MOST_ITEMS)


def _detectable_effect(items: int, settings: Settings, target: float) -> float | None:
    guess = 200 * (_normal_items(_with_effect(settings, 0.2), target) / items) ** 0.5
    thousandths = _least(lambda size: _power(items, _with_effect(settings, size / 1000)), target, guess, 1000)
    return thousandths / 1000 if thousandths else None


def _with_effect(settings: Settings, effect: float) -> Settings:
    return replace(settings, assumed=replace(settings.assumed, effect=effect))


def _nuisances(settings: Settings) -> dict[str, Nuisance]:
    better = "Writer A is a class better on 30% of items"
    return {
        "The judges are alike": Nuisance(),
        "Judge B is twice as noisy": Nuisance(others_noise=min(2 * settings.assumed.noise, 1)),
        better: Nuisance(better=0.3),
        f"{better}, and judge B a class stricter on 30%": Nuisance(better=0.3, shifted=-0.3),
        f"{better}, and judge B a class kinder on 30%": Nuisance(better=0.3, shifted=0.3),
    }


def _model(settings: Settings) -> ClassModel:
    return ClassModel.of(settings.assumed, len(settings.hands))


def _power(items: int, settings: Settings, nuisance: Nuisance | None = None) -> StatedPower:
    writers = len(settings.hands)
    return power_at(items, settings.assumed, settings.test, settings.alpha, settings.looks, writers, nuisance)


def _normal_items(settings: Settings, target: float) -> float:
    """Where to start looking."""
    values, chances = _model(settings).contrasts()
    mean = float(chances @ values)
    if mean < 1e-6:
        return float("inf")
    return float((ndtri(1 - settings.alpha) + ndtri(target)) ** 2 * (chances @ (values - mean) ** 2) / mean**2)


def _least(power_of: Callable[[int], StatedPower], target: float, guess: float, most: int) -> int | None:
    """The least whole number up to `most` that reaches the target, searching outwards from the guess."""
    low, high, tolerance = 0, most + 1, 0.0
    trial = max(1, round(min(guess, most)))
    while high - low > max(1, tolerance * low):
        stated = power_of(trial)
        low, high = (low, trial) if stated.power >= target else (trial, high)
        tolerance = 0.04 if stated.simulation_error else 0.0  # simulated power is not known well enough to go closer
        trial = min(low * 4 // 3 + 1, most) if high > most else max((low + high) // 2, 0 if low else high * 3 // 4)
    return high if high <= most else None
