"""How often the ranking's intervals cover the true gap, and how often it wrongly reports a change."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks.common import print_table
from otherhand.analysis.effects import effects
from otherhand.analysis.ranking import Ranking, rankings
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
from otherhand.records.judgments import Judgments, Lists
from otherhand.records.rotation import judges_of

SETTINGS = Settings(methods=("adjusted",))
ITEMS, POPULATION = 120, 20_000
WRITERS = (Writer("a1", "A", 0.6), Writer("b1", "B", 0.45), Writer("c1", "C", -0.3), Writer("d1", "D", -0.8))
VIEWS = ("as_judged", "corrected", "outsiders")

Design = Callable[[Judgments, np.random.Generator], Judgments]


def complete(judgments: Judgments, rng: np.random.Generator) -> Judgments:
    return judgments


def unequal_items(judgments: Judgments, rng: np.random.Generator) -> Judgments:
    """Half of the items are a point harder. a1 skips most of the easy ones, and b1 most of the hard ones."""
    items = judgments.rows["item"].unique().sort()
    hard, skipped = rng.random((2, len(items))) < [[0.5], [0.7]]
    rows = judgments.rows.join(pl.DataFrame({"item": items, "hard": hard, "skipped": skipped}), on="item")
    skips = pl.col("skipped") & pl.when("hard").then(pl.col("writer") == "b1").otherwise(pl.col("writer") == "a1")
    rows = rows.filter(~skips).with_columns(pl.col("score") - pl.col("hard")).drop("hard", "skipped")
    return replace(judgments, rows=rows, scale=None)


def uneven_opponents(judgments: Judgments, rng: np.random.Generator) -> Judgments:
    """a1 seldom meets the weakest writer, and b1 seldom meets the stronger c1."""
    a, b = (pl.col(side).cast(pl.String) for side in ("writer_a", "writer_b"))
    pair = pl.min_horizontal(a, b) + pl.max_horizontal(a, b)
    items = judgments.rows["item"].unique().sort()
    rare = items.filter(rng.random(len(items)) < 0.2).implode()
    return replace(judgments, rows=judgments.rows.filter(~pair.is_in(["a1d1", "b1c1"]) | pl.col("item").is_in(rare)))


def as_lists(judgments: Judgments, rng: np.random.Generator) -> Judgments:
    """Each judge's ratings of an item's texts become a ranked list, and the list its pairs."""
    rows = judgments.rows.rename({"writer": "writer_a"})
    pairs = rows.join(rows.rename({"writer_a": "writer_b"}), on=["item", "judge"], maintain_order="left_right")
    pairs = pairs.filter(pl.col("writer_a").cast(pl.String) < pl.col("writer_b").cast(pl.String))
    votes = pairs.with_columns(score=(1 + (pl.col("score") - pl.col("score_right")).sign()) / 2).drop("score_right")
    return replace(judgments, rows=votes, scale=None, lists=Lists("ranks", len(judgments.writers)))


def lists_of_three(judgments: Judgments, rng: np.random.Generator) -> Judgments:
    items = judgments.rows["item"].unique().sort()
    absent = pl.Series(rng.choice(judgments.writers, len(items), p=[0.1, 0.2, 0.3, 0.4]), dtype=pl.Categorical)
    rows = judgments.rows.join(pl.DataFrame({"item": items, "writer": absent}), on=["item", "writer"], how="anti")
    return as_lists(replace(judgments, rows=rows), rng)


def rotated(judgments: Judgments, rng: np.random.Generator) -> Judgments:
    salt, judges = rng.integers(2**32), judgments.judges
    turns = [(item, judge) for item in judgments.names("item") for judge in judges_of(f"{salt}{item}", judges, 0.25)]
    kept = pl.DataFrame(turns, schema=dict.fromkeys(("item", "judge"), pl.Categorical), orient="row")
    return replace(judgments, rows=judgments.rows.join(kept, on=["item", "judge"], how="semi"))


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    design: Design = complete
    whole: Design = complete
    """The design that defines the true gaps."""


def panel(first: dict | None = None, rest: dict | None = None, **options) -> Scenario:
    """Four families, each with a judge and a writer. The traits of A's judge are `first`, and the others' `rest`."""
    judges = [Judge(w.name, w.family, **((first if w.family == "A" else rest) or {})) for w in WRITERS]
    return Scenario(tuple(judges), WRITERS, ITEMS, **options)


BIASED = {"bias": 0.35, "leniency": 0.4}
CASES = {
    "Leniency": Case(panel({"leniency": 0.6}, {"leniency": -0.3})),
    "Spread": Case(panel({"spread": 1.3}, {"spread": 0.55})),
    "Ceiling": Case(panel(rest={"leniency": 1.5})),
    "Votes, one judge far sharper": Case(panel({"noise": 0.2}, {"noise": 2}, form="votes")),
    "Bias +0.35": Case(panel(BIASED)),
    "Unequal items": Case(panel(BIASED), unequal_items),
    "Conditions": Case(panel(BIASED | {"response": 0.8}, {"response": 0.4}, conditions=True)),
    "Rotation": Case(panel(BIASED), rotated),
    "Votes": Case(panel(BIASED, {"likes_first": 0.5}, form="votes")),
    "Votes, uneven opponents": Case(panel(BIASED, {"likes_first": 0.5}, form="votes"), uneven_opponents),
    "Votes, rotation": Case(panel(BIASED, form="votes"), rotated),
    "Ranked lists of three": Case(panel(BIASED, form="continuous"), lists_of_three, as_lists),
}


@cache
def true_gap(scenario: Scenario, whole: Design) -> float:
    """a1's plain mean, or plain win rate, less b1's, where every judge reads everything on many items."""
    rng = np.random.default_rng(1_000_000)
    rows = whole(simulate(replace(scenario, items=POPULATION), rng), rng).rows
    if "writer_a" in rows.columns:
        sides = (("writer_a", pl.col("score")), ("writer_b", 1 - pl.col("score")))
        rows = pl.concat(rows.select(writer=side, score=score) for side, score in sides)
    return rows.filter(writer="a1")["score"].mean() - rows.filter(writer="b1")["score"].mean()


def run(case: Case, seed: int) -> Ranking:
    rng = np.random.default_rng(seed)
    judgments = case.design(simulate(case.scenario, rng), rng)
    (ranking,) = rankings(judgments, effects(judgments, SETTINGS), SETTINGS)
    return ranking


def error_rates(case: Case, runs: int) -> list[float]:
    """Each view's coverage; the ranges of ranks' coverage; and how often any lead is called reversed, or lost.

    As judged, the true gap includes the bias. The bias favours the best writer, so no reversal is true, though a
    lead may truly be lost.
    """
    fair = true_gap(case.scenario.unbiased(), case.whole)
    truths = dict(zip(VIEWS, (true_gap(case.scenario, case.whole), fair, fair), strict=True))
    outcomes = []
    for seed in range(runs):
        ranking = run(case, seed)
        gap = next((gap for gap in ranking.gaps if {gap.ahead, gap.behind} == {"a1", "b1"}), None)
        way = 1 if gap and gap.ahead == "a1" else -1
        stated = {view: getattr(gap, view, None) for view in VIEWS}
        covers = [s.ci[0] <= way * truths[view] <= s.ci[1] if s else np.nan for view, s in stated.items()]
        low, high = next(s.as_judged.rank_range for s in ranking.standings if s.writer == "b1")
        outcomes.append([*covers, low <= 2 <= high, ranking.change == "reversed", ranking.change == "lead_lost"])
    return np.nanmean(np.array(outcomes, dtype=float), axis=0).tolist()


def main(runs: int = 300, *names: str) -> None:
    columns = ("As judged covers", "Corrected covers", "Outsiders cover", "Range of ranks covers", "Reversed", "Lost")
    rows = ([name, *(f"{rate:.1%}" for rate in error_rates(CASES[name], runs))] for name in names or CASES)
    print_table([f"Case ({runs} studies)", *columns], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:])
