"""When a paired difference is too thin for a t test: on a few items, or the same on all of them.

Whole-number ratings often give a few items equal differences. Their standard error is then 0, which is no certainty.
"""

from collections.abc import Mapping

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.effects.adjusted import FEWEST_FULL_ITEMS
from otherhand.analysis.inference import TIE, Estimate, Key, holm_of

FEWEST_TESTED = FEWEST_FULL_ITEMS
"""Items. No own-family effect gets a verdict from fewer."""


def can_be_tested(estimate: Estimate) -> bool:
    return estimate.clusters >= FEWEST_TESTED and estimate.se > TIE


def significant(estimates: Mapping[Key, Estimate], alpha: float) -> set[Key]:
    """Those that differ from zero, with Holm's correction over all that can be tested."""
    tested = {key: estimate for key, estimate in estimates.items() if can_be_tested(estimate)}
    return {key for key, p in holm_of(tested).items() if p < alpha}


def with_interval(estimate: Estimate, alpha: float) -> Stated:
    """The interval is None where it would have no width."""
    return Stated(estimate.value, estimate.interval(alpha) if estimate.se > TIE else None)
