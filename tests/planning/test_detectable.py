from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from otherhand.analysis.effects import bumps, effects
from otherhand.analysis.settings import Settings
from otherhand.planning.detectable import effect_power, measured_noise
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
from otherhand.study.schema.commitments import PowerSection

SETTINGS = Settings(methods=("adjusted",), margin=1e-9)


def study(judges="abc", noise=0.4, seed=0, bias=0, **options):
    judging = tuple(Judge(name, name, noise=noise, bias=bias) for name in judges)
    scenario = Scenario(judging, (Writer("a", "a"), Writer("b", "b")), **{"items": 80, "conditions": True} | options)
    return simulate(scenario, np.random.default_rng(seed))


def planned(design, pilot=None, **assumed):
    (outcome,) = effect_power(design, Settings(), PowerSection(**assumed), pilot).outcomes
    return outcome


@pytest.mark.parametrize("noise", [0.2, 0.9])
def test_after_a_pilot_the_detectable_bump_is_that_of_the_run(noise):
    (found,) = bumps(study(noise=noise), SETTINGS, "plain").effects
    pilot = study(noise=noise, items=12, seed=1)
    assert planned(study(), pilot).effect == pytest.approx(found.detectable, rel=0.25)


def test_and_so_is_the_detectable_effect_on_votes():
    votes = {"form": "votes", "conditions": False}
    found = effects(study(items=200, **votes), SETTINGS).effects[0]
    outcome = planned(study(items=200, **votes), study(items=30, seed=1, **votes))
    assert outcome.effect == pytest.approx(found.detectable, rel=0.25)


def test_more_judges_help_and_the_items_needed_follow_the_square_of_the_ratio():
    three, six = planned(study(), points=0.1), planned(study("abcdef"))
    assert six.effect < three.effect
    assert three.items_for_favours == pytest.approx(80 * (three.effect / 0.1) ** 2, abs=1)


def test_a_design_that_cannot_be_analysed_gives_the_reason():
    assert "one judge" in planned(study("a")).reason


def test_measured_noise_is_blind_to_a_preference():
    plain, biased = (study(form="continuous", noise=0.3, bias=bias) for bias in (0, 0.3))
    assert (measured_noise(plain).sd, measured_noise(biased).sd) == pytest.approx((0.3, 0.3), rel=0.08)


@pytest.mark.parametrize(("seed", "correlation"), [(0, 1), (1, 0)])
def test_errors_on_two_dimensions_correlate_as_they_were_made(seed, correlation):
    parts = (study(seed=s).rows.with_columns(dimension=pl.lit(name)) for s, name in ((0, "x"), (seed, "y")))
    assert measured_noise(replace(study(), rows=pl.concat(parts))).correlation == pytest.approx(correlation, abs=0.12)
