"""`power`: what a swap of a given size can find."""

import math
from collections.abc import Sequence

from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.signs import Test
from otherhand.analysis.swap.stated_power import MOST_ITEMS
from otherhand.planning import power as planning
from otherhand.records.errors import InputError

_TESTS: dict[str, Test] = {"sign": "sign", "sign_flip": "sign_flip", "sign-flip": "sign_flip"}


def power(
    items: int,
    effect: float = Assumed.effect,
    noise: float = Assumed.noise,
    base: Sequence[float] | str = Assumed.base,
    test: str = "sign_flip",
    *,
    alpha: float = 0.05,
    target: float = 0.8,
    looks: int = 1,
) -> planning.Power:
    """The power of a swap with this many items left after the rewrite check.

    Each item is in a class with the chances in `base`, from low to high. A judgment moves to a neighbouring class with
    chance `noise`; then one judge raises its own version by a class with chance `effect`.
    """
    for name, value, low, high in (
        ("items", items, 1, MOST_ITEMS),
        ("effect", effect, 0, 1),
        ("noise", noise, 0, 1),
        ("alpha", alpha, 0.0001, 0.49),
        ("target", target, 0.5, 0.99),
        ("looks", looks, 1, min(50, items)),
    ):
        whole = name in ("items", "looks")
        if not low <= value <= high or (whole and value % 1):
            kind = "a whole number" if whole else "a number"
            raise InputError(name, f"{value} cannot be used", f"Give {kind} from {low:,} to {high:,}.")
    if test not in _TESTS:
        raise InputError("test", f"there is no test called {test!r}", "Choose sign_flip or sign.")
    settings = Settings(
        alpha=alpha,
        hands=("A", "B"),
        test=_TESTS[test],
        looks=Looks(int(looks)) if looks > 1 else None,
        assumed=Assumed(effect, noise, _shares(base)),
    )
    return planning.power(int(items), settings, target)


def _shares(base: Sequence[float] | str) -> tuple[float, ...]:
    try:
        shares = tuple(map(float, base.split(",") if isinstance(base, str) else base))
    except ValueError:
        shares = ()
    if not 2 <= len(shares) <= 101 or min(shares) < 0 or not math.isclose(sum(shares), 1, abs_tol=0.011):
        remedy = "Give the share of items in each of 2 to 101 classes, summing to 1, such as 0.5,0.4,0.1."
        raise InputError("base", f"{base!r} is not a set of shares", remedy)
    return shares
