"""Rotation against one judge and against the whole panel, at one judgment a text, on real tables.

Each run draws items with replacement, keeps the judgments that a design would have paid for, and ranks the writers from
them. Its gaps are set against the whole panel's on all the items. The panel has one judge of each family.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import otherhand
from benchmarks.common import DATA, print_table
from otherhand.analysis.encoding import encode
from otherhand.analysis.ranking.intervals import Intervals
from otherhand.analysis.ranking.rotated import rotation
from otherhand.analysis.ranking.views import views_of
from otherhand.records.judgments import Judgments

TABLES = {"code-feedback": "judgments.csv", "shaberi": "judgments.csv", "peer-rank": "pairwise.csv"}


def complete_panel(path: Path) -> Judgments:
    """The model judge of each family that read most, and the writers that all of them read."""
    judgments = otherhand.audit(path, method="additive").findings.judgments
    counts = judgments.rows["judge"].cast(pl.String).value_counts().sort("count", "judge")["judge"]
    panel = {judgments.lineage.families.get(judge) or judge: judge for judge in counts if judge not in judgments.people}
    rows = judgments.rows.filter(pl.col("judge").is_in(list(panel.values()))).drop("cluster", strict=False)
    sides = [side for side in ("writer", "writer_a", "writer_b") if side in rows.columns]
    return replace(judgments, rows=rows.filter(pl.col("judge").n_unique().over(sides) == len(panel)))


def gaps(judgments: Judgments) -> tuple[np.ndarray, np.ndarray]:
    """The gap as judged between every two writers, and its interval's half-width, as `audit` computes them."""
    (table,) = encode(judgments)
    view = Intervals(views_of(table, ordered=True, rotated=rotation(table) is not None, alpha=0.05).as_judged, 0.05)
    pairs = tuple(zip(*combinations(range(len(table.writers)), 2), strict=True))
    return view.gaps[pairs], view.lead_reach[pairs]


def designs(judgments: Judgments, run: int) -> Iterator[Judgments]:
    """One judge; the whole panel, on fewer items; and rotation."""
    rng, judges, items = np.random.default_rng(run), judgments.judges, judgments.names("item")
    drawn = pl.DataFrame({"item": pl.Series(rng.choice(items, len(items)), dtype=pl.Categorical)}).with_row_index()
    turns = [otherhand.assign(index, judges, seed=run) for index in range(len(items))]
    rows = drawn.with_columns(turn=pl.Series(turns, dtype=pl.Categorical)).join(judgments.rows, on="item")
    judge = pl.col("judge")
    for kept in (
        judge == judges[run % len(judges)],
        pl.col("index") < len(items) / len(judges),
        judge == pl.col("turn"),
    ):
        yield replace(judgments, rows=rows.filter(kept).with_columns(item="index").drop("index", "turn"))


def measure(judgments: Judgments, runs: int) -> tuple[np.ndarray, np.ndarray]:
    """For each design, the root mean square error of the gaps, and their intervals' coverage."""
    truth = gaps(judgments)[0]
    found = np.array([[gaps(design) for design in designs(judgments, run)] for run in range(runs)])
    errors = found[:, :, 0] - truth
    return np.sqrt((errors**2).mean(axis=(0, 2))), (np.abs(errors) <= found[:, :, 1]).mean(axis=(0, 2))


def rows(runs: int = 400) -> Iterator[list[object]]:
    for name, file in TABLES.items():
        judgments = complete_panel(DATA / name / file)
        errors, coverage = measure(judgments, runs)
        cells = [*(f"{error:.3f}" for error in errors), f"{1 - errors[2] / errors[0]:.0%}"]
        yield [name, len(judgments.judges), *cells, f"{coverage[0]:.0%}", f"{coverage[2]:.0%}"]


if __name__ == "__main__":
    errors = ["Error of gaps: one judge", "Whole panel, fewer items", "Rotation", "Less than one judge's by"]
    print_table(["Table", "Judges", *errors, "Coverage: one judge", "Rotation"], rows(*map(int, sys.argv[1:])))
