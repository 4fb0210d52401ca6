"""The ranking's error rates on simulated studies, and its speed beside the diagnostics'."""

import sys
import time
from dataclasses import replace

import numpy as np

from benchmarks.cases import CEILING, NARROW, WIDE, study
from otherhand.analysis.diagnostics import diagnostics
from otherhand.analysis.effects import effects
from otherhand.analysis.ranking.standings import rankings
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate

SETTINGS = Settings(methods=("adjusted",))
# The first two are equally good, so their true gap is zero on any scale.
LEVEL = (Writer("a1", "A", 0.6), Writer("b1", "B", 0.6), Writer("c1", "C", -0.8))
CASES = {
    "Leniency": study("ABC", 3, {"leniency": 0.6}, {"leniency": -0.3}),
    "Spread": study("ABC", 3, WIDE, NARROW),
    "Ceiling": study("ABC", 3, rest=CEILING),
    "Bias +0.35": study("ABC", 3, {"bias": 0.35}),
    "Votes, spread, bias +0.35": study("ABC", 3, WIDE | {"bias": 0.35}, {"likes_first": 0.5}, form="votes"),
}


def error_rates(scenario: Scenario, runs: int) -> list[float]:
    """How often each view's interval holds the true gap, and how often a reversal is called beyond noise."""
    outcomes = []
    for seed in range(runs):
        judgments = simulate(replace(scenario, writers=LEVEL, items=100), np.random.default_rng(seed))
        (ranking,) = rankings(judgments, effects(judgments, SETTINGS), SETTINGS)
        gap = ranking.gaps[0]
        views = (gap.as_judged, gap.corrected, gap.outsiders)
        outcomes.append([*(bool(view and view.ci[0] < 0 < view.ci[1]) for view in views), gap.beyond_noise])
    return np.mean(outcomes, axis=0).tolist()


def seconds(items: int) -> tuple[int, float, float]:
    judges = tuple(Judge(f"m{n}", f"f{n % 9}") for n in range(55))
    writers = tuple(Writer(f"m{n}", f"f{n % 9}", n / 50) for n in range(52))
    judgments = simulate(Scenario(judges, writers, items), np.random.default_rng(0))
    fit, start = effects(judgments, SETTINGS), time.process_time()
    rankings(judgments, fit, SETTINGS)
    ranked = time.process_time()
    diagnostics(judgments, fit, SETTINGS)
    return judgments.rows.height, ranked - start, time.process_time() - ranked


def main(runs: int = 500) -> None:
    print(f"| Case ({runs} studies) | As judged covers | Corrected covers | Outsiders cover | False reversals |")
    print("|---|---|---|---|---|")
    for name, scenario in CASES.items():
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in error_rates(scenario, runs)) + " |", flush=True)
    print("\n| Ratings, 55 judges x 52 writers | Ranking, CPU s | Diagnostics, CPU s |\n|---|---|---|")
    for items in (20, 3500):
        print("| {:,} | {:.2f} | {:.2f} |".format(*seconds(items)), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
