"""How often `compare`'s interval covers the true change, where a judge's bias goes from 0.6 to 0.2."""

import sys

import numpy as np
import polars as pl

from otherhand.analysis.comparison import compare
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
from otherhand.records.judgments import Judgments

ITEMS = 80


def judged(bias: float, items: int, seed: int) -> Judgments:
    """One seed gives the same texts and the same noise, so only the bias differs."""
    judges = (Judge("a1", "a", bias=bias), *(Judge(f"{family}1", family) for family in "bcd"))
    writers = tuple(Writer(judge.name, judge.family) for judge in judges)
    return simulate(Scenario(judges, writers, items), np.random.default_rng(seed))


def part(judgments: Judgments, first: int) -> Judgments:
    kept = judgments.names("item")[first : first + ITEMS]
    return Judgments(judgments.rows.filter(pl.col("item").is_in(kept)), judgments.lineage, judgments.scale)


def main(runs: int) -> None:
    own = [judged(bias, 100_000, 0).rows.filter(judge="a1", writer="a1")["score"].mean() for bias in (0.6, 0.2)]
    print("| Items shared | Coverage | Mean width |\n|---|---|---|")
    for shared in (ITEMS, ITEMS // 2, 0):
        intervals = []
        for seed in range(1, runs + 1):
            sides = (part(judged(bias, 2 * ITEMS, seed), first) for bias, first in ((0.6, 0), (0.2, ITEMS - shared)))
            found = compare(*(analyse(side, Settings(("adjusted",)), in_detail=False) for side in sides))
            intervals.append(next(change.ci for change in found.changes if change.name == "a"))
        low, high = np.array(intervals).T
        covered = np.mean((low < own[1] - own[0]) & (own[1] - own[0] < high))
        print(f"| {shared} of {ITEMS} | {covered:.0%} | {np.mean(high - low):.2f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
