"""Simulated leaderboards, and short ways to rank them."""

from dataclasses import replace

import numpy as np

from benchmarks.cases import study
from otherhand.analysis.effects import Effects, effects
from otherhand.analysis.ranking import rankings
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import Writer, simulate


def ranked(judgments, fit=True, **settings):
    settings = Settings(methods=("adjusted",), **settings)
    (ranking,) = rankings(judgments, effects(judgments, settings) if fit else Effects(), settings)
    return ranking


def scores(ranking, view="as_judged"):
    return {standing.writer: getattr(standing, view).estimate for standing in ranking.standings}


def close_race(bias=0.0, seed=0, items=300, lead=0.25, **options):
    """b1 writes better than a1 by `lead`, and a1's judge may add `bias` to its own."""
    writers = (Writer("a1", "A", 0.0), Writer("b1", "B", lead), Writer("c1", "C", -0.6))
    scenario = replace(study("ABC", 3, {"bias": bias}, items=items, **options), writers=writers)
    return simulate(scenario, np.random.default_rng(seed))
