"""How often `compare`'s interval covers the true change, where a judge's bias goes from 0.6 to 0.2."""

import sys
from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.common import print_table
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


def rows(runs: int = 200) -> Iterator[list[str]]:
    own = [judged(bias, 100_000, 0).rows.filter(judge="a1", writer="a1")["score"].mean() for bias in (0.6, 0.2)]
    for shared in (ITEMS, ITEMS // 2, 0):
        intervals = []
        for seed in range(1, runs + 1):
            sides = (part(judged(bias, 2 * ITEMS, seed), first) for bias, first in ((0.6, 0), (0.2, ITEMS - shared)))
            found = compare(*(analyse(side, Settings(("adjusted",)), in_detail=False) for side in sides))
            intervals.append(next(change.ci for change in found.changes if change.name == "a"))
        low, high = np.array(intervals).T
        covered = np.mean((low < own[1] - own[0]) & (own[1] - own[0] < high))
        yield [f"{shared} of {ITEMS}", f"{covered:.0%}", f"{np.mean(high - low):.2f}"]


if __name__ == "__main__":
    print_table(["Items shared", "Coverage", "Mean width"], rows(*map(int, sys.argv[1:])))
