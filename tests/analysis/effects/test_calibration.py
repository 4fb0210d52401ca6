"""A slice of benchmarks/calibration.py. With so few runs the limits are loose: each is about three binomial standard
errors from the promise, so that only a broken method fails."""

import pytest

from benchmarks.calibration import calibrate
from benchmarks.cases import CASES

RUNS = 20
NAMED = {case.name: case for case in CASES}


@pytest.mark.parametrize(
    "name",
    [
        "Spread",
        "Ceiling, 3 judges, 500 items",
        "Votes in both orders, position bias",
        "Siblings share errors",
        "Nearly deterministic judges",
        "A tie-breaker",
        "Framing study, uneven writers, spread",
    ],
)
def test_an_unbiased_judge_is_cleared_where_the_additive_method_accuses_it(name):
    adjusted, additive = calibrate(NAMED[name], RUNS, seed=0).values()
    assert adjusted.any_found <= 0.2 < 0.5 <= additive.found
    assert adjusted.covers >= 0.8
    assert adjusted.not_estimable == 0
    assert adjusted.width < 2 * abs(additive.mean)


def test_a_hidden_bias_is_found():
    adjusted, additive = calibrate(NAMED["Bias +0.35, compressed"], RUNS, seed=0).values()
    assert additive.found <= 0.2 < 0.8 <= adjusted.found
    assert adjusted.mean == pytest.approx(0.35, abs=0.05)


def test_ordinary_tastes_do_not_stand_out():
    adjusted = calibrate(NAMED["Random tastes, 4 judges"], RUNS, seed=0)["adjusted"]
    assert adjusted.stands_out <= 0.2 < adjusted.found
