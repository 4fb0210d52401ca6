"""Verdicts from made-up estimates. Expected values follow from the t distribution and Holm's rule."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from otherhand.analysis.effects import Effect
from otherhand.analysis.effects.estimands import EffectEstimate
from otherhand.analysis.effects.verdicts import decide
from otherhand.analysis.inference import Estimate

ITEMS = 100


def estimate(value, se=0.1, **fields):
    return EffectEstimate(value, np.resize([1, -1], ITEMS) * se * np.sqrt(ITEMS - 1) / ITEMS, ITEMS, **fields)


def decided(*estimates, levels=None, margin=0.08):
    levels = levels or ["family"] * len(estimates)
    asked = [Effect("family", f"f{n}", None, "adjusted", level, margin=margin) for n, level in enumerate(levels)]
    return decide(list(zip(asked, estimates, strict=True)), 0.05)


def two_sided(t):
    return 2 * stats.t.sf(t, ITEMS - 1)


def test_two_families_take_the_larger_p_value_and_both_intervals():
    (effect,) = decided(estimate(0.375, bounds=(estimate(0.6), estimate(0.15))))
    reach = 0.1 * stats.t.ppf(0.975, ITEMS - 1)
    assert (effect.p_value, *effect.ci) == pytest.approx((two_sided(1.5), 0.15 - reach, 0.6 + reach))
    assert (effect.verdict, effect.bounds) == ("inconclusive", (0.15, 0.6))
    assert effect.items_needed == pytest.approx(ITEMS * (2.8016 / 1.5) ** 2, abs=1)


def test_bounds_on_both_sides_of_zero_are_never_a_finding_and_no_items_would_decide_them():
    (effect,) = decided(estimate(0.1, bounds=(estimate(-0.4), estimate(0.6))))
    assert (effect.p_value, effect.verdict, effect.items_needed) == (1, "inconclusive", None)


def test_families_are_corrected_among_themselves_and_judges_among_all():
    family, _, judge = decided(estimate(0.3), estimate(0.1), estimate(0.35), levels=["family", "pooled", "judge"])
    assert (family.p_holm, judge.p_holm) == pytest.approx((2 * two_sided(3), 3 * two_sided(3.5)))


def test_standing_out_is_corrected_for_the_other_effects():
    unusual = replace(estimate(0.5), against_taste=Estimate(0.5, 0.22, ITEMS - 1))
    ordinary = [replace(estimate(value), against_taste=Estimate(value, 0.22, ITEMS - 1)) for value in (0.1, 0.2)]
    assert decided(unusual)[0].stands_out
    first = decided(unusual, *ordinary)[0]
    assert (first.verdict, first.stands_out) == ("favours", False)
    assert first.p_taste == pytest.approx(3 * two_sided(0.5 / 0.22))


@pytest.mark.parametrize(
    ("value", "se", "verdict"),
    [(0.04, 0.01, "negligible"), (0.07, 0.01, "favours"), (-0.07, 0.01, "disfavours"), (0, 0.05, "inconclusive")],
)
def test_negligible_needs_the_whole_interval_inside_the_margin(value, se, verdict):
    assert decided(estimate(value, se))[0].verdict == verdict


@pytest.mark.parametrize(
    ("value", "ignoring", "se", "explained"),
    [(0.0, 0.5, 0.1, True), (0.15, 0.3, 0.1, False), (0.0, 0.3, 0.3, False), (0.4, 0.9, 0.1, False)],
    ids=["only with length", "inside the interval", "not significant either way", "found anyway"],
)
def test_length_explains_only_an_effect_that_it_removes(value, ignoring, se, explained):
    (effect,) = decided(estimate(value, ignoring_length=estimate(ignoring, se)))
    assert effect.explained_by_length is explained
