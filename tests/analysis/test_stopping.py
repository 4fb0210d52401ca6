from dataclasses import replace

import pytest

from benchmarks.swap_calibration import framing_ending
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import framing, registered_bumps
from otherhand.analysis.swap.looks import Looks

SETTINGS = Settings(methods=("additive",), looks=Looks(4))


def run(bump, seed):
    return framing_ending(bump, seed, SETTINGS)


def test_a_clear_bump_stops_the_study_with_a_wider_interval_and_a_larger_p_value_than_a_fixed_sample():
    judgments = run(0.6, seed=0)
    found, fixed = framing(judgments, SETTINGS), framing(judgments, replace(SETTINGS, looks=None))
    (bump,), (naive,) = found.fit.effects, fixed.fit.effects
    assert (bump.verdict, found.stop.reason, found.stop.look, fixed.stop) == ("favours", "effect", 1, None)
    assert bump.ci[0] < naive.ci[0] < naive.ci[1] < bump.ci[1]
    assert bump.p_holm == pytest.approx(4 * naive.p_holm, rel=0.01)  # the first of four looks spends a quarter


def test_without_a_bump_studies_seldom_find_one_and_many_stop_early():
    ends = [framing(run(0, seed), SETTINGS) for seed in range(30)]
    assert sum(end.fit.effects[0].verdict in ("favours", "disfavours") for end in ends) <= 4
    assert sum(end.stop.reason == "futility" for end in ends) >= 12


def test_the_registered_bumps():
    (bump,) = framing(run(0.6, seed=0), SETTINGS).fit.effects
    bumps = [replace(bump, condition=c, dimension=d) for c in "xy" for d in ("tone", "facts", "style")]
    settings = replace(SETTINGS, dimension_sets={"style": ("tone",)}, contrast="y")
    assert [(b.condition, b.dimension) for b in registered_bumps(bumps, settings)] == [("y", "style"), ("y", "facts")]
    assert registered_bumps(bumps, replace(settings, outcome="tone")) == [bumps[3]]
