from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import framing, registered_bumps
from otherhand.analysis.stopping import should_stop
from otherhand.analysis.swap.looks import Looks
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate

SETTINGS = Settings(methods=("additive",), looks=Looks(4))


def run(bump, seed):
    """A framing study of up to 100 topics, taken to the look at which it stops."""
    scenario = Scenario(
        tuple(Judge(n, n, bump=bump) for n in "abc"), tuple(Writer(n, n) for n in "ab"), 100, conditions=True
    )
    whole = simulate(scenario, np.random.default_rng(seed))
    rows = whole.rows.with_columns(look=pl.col("item").cast(pl.String).str.slice(1).cast(int) // 25 + 1)
    so_far = (replace(whole, rows=rows.filter(pl.col("look") <= look)) for look in range(1, 5))
    return next(judgments for judgments in so_far if should_stop(judgments, SETTINGS))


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
