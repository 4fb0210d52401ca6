"""Scores as a frame with a row for each judge and text, and their means and differences for many groups at once.

Shifts, arms, panels and people's ratings pair these rows by joins. Every error comes from `inference.clustered_means`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from otherhand.analysis.inference import Estimate, clustered_means
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result

TEXT = ("item", "writer", *VERSION_COLUMNS)
SUBJECT = (*TEXT, "rival", "dimension")
"""What a score is about: a text, or for a vote a text against its `rival`."""
Key = tuple[Any, ...]


@dataclass(frozen=True)
class Stated(Result):
    """An estimate as the findings give it."""

    estimate: float
    ci: Interval | None
    """None with fewer than two items."""


def with_nulls(rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """With a column of nulls for each of these that the table lacks."""
    return rows.with_columns(pl.lit(None, pl.Categorical).alias(name) for name in columns if name not in rows.columns)


def subjects(judgments: Judgments, *also: str) -> pl.DataFrame:
    """`SUBJECT`, `cluster, judge, score` and the columns in `also`: a row for each judgment.

    A vote is for the writer whose name sorts first. A column that the table lacks is null.
    """
    rows = judgments.rows.with_columns(cluster=pl.col(judgments.cluster_column))
    if judgments.kind == "votes":
        a, b = pl.col("writer_a"), pl.col("writer_b")
        in_order = a.cast(pl.String) < b.cast(pl.String)
        rows = rows.with_columns(
            writer=pl.when(in_order).then(a).otherwise(b),
            rival=pl.when(in_order).then(b).otherwise(a),
            score=pl.when(in_order).then(pl.col("score")).otherwise(1 - pl.col("score")),
        )
    return with_nulls(rows, (*SUBJECT, *also)).select(*SUBJECT, *also, "cluster", "judge", "score")


def mean_scores(judgments: Judgments, *also: str) -> pl.DataFrame:
    """As `subjects`, with each judge's repeats and orders averaged."""
    return subjects(judgments, *also).group_by(pl.exclude("score")).agg(pl.col("score").mean())


def text_scores(judgments: Judgments, sets: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """The `mean_scores` of ratings, without tie-breakers or the column `rival`.

    A set of dimensions is one more dimension, whose score is their mean where all were given.
    """
    scores = mean_scores(judgments).drop("rival").filter(~pl.col("judge").is_in(tiebreak_judges(judgments)))
    together = (
        scores.filter(pl.col("dimension").is_in(members))
        .group_by(pl.exclude("dimension", "score"))
        .agg(pl.lit(name, pl.Categorical).alias("dimension"), pl.col("score").mean(), pl.len())
        .filter(pl.col("len") == pl.col("len").max())
        .select(scores.columns)
        for name, members in sets.items()
    )
    return pl.concat([scores, *together])


def changes(scores: pl.DataFrame, column: str, baseline: str | None) -> pl.DataFrame:
    """Each score less the same judge's for the same prompt and writer where `column` is `baseline`.

    A judge's leniency cancels in each row, so these can be averaged over any mix of judges.
    """
    is_baseline = pl.col(column).eq_missing(baseline)
    keys = [name for name in scores.columns if name not in (column, "score")]
    before = scores.filter(is_baseline).select(*keys, before="score")
    paired = scores.filter(~is_baseline, pl.col(column).is_not_null()).join(before, on=keys, nulls_equal=True)
    return paired.with_columns(pl.col("score") - pl.col("before")).drop("before")


def with_sides(scores: pl.DataFrame, lineage: Lineage) -> pl.DataFrame:
    """Adds `own`, which is true for a judge of the writer's family. Rows of unknown family are dropped."""
    pairs = scores.select("judge", "writer").unique().drop_nulls()
    relations = pl.Series([lineage.relation(judge, writer) for judge, writer in pairs.rows()], dtype=pl.String)
    sides = pairs.with_columns(own=relations != "outsider").filter(relations != "unknown")
    return scores.join(sides, on=["judge", "writer"])


def means(scores: pl.DataFrame, by: Sequence[str], less: pl.Expr | None = None) -> dict[Key, Estimate]:
    """The mean of `score` in each group, in order. With `less`, the mean of the other rows less that of those.

    Errors are clustered by `cluster`, or without that column by `item`. The two sides may share all, some or none of
    their clusters. Where they share all, this is the paired t.
    """
    is_less = pl.lit(False) if less is None else less.fill_null(False)
    groups = scores.select(by).unique().sort(by).with_row_index("index")
    unit = pl.col("cluster" if "cluster" in scores else "item").rank("dense") - 1
    rows = scores.select(*by, pl.col("score").cast(pl.Float64), unit=unit, is_less=is_less)
    rows = rows.join(groups, on=by, nulls_equal=True, maintain_order="left")
    cluster, side = (column.to_numpy().astype(int) for column in (rows["unit"], 2 * rows["index"] + rows["is_less"]))
    found = clustered_means(rows["score"].to_numpy(), side, cluster, (cluster.max(initial=0) + 1, 2 * len(groups)))
    sides = np.arange(2 * len(groups)).reshape(-1, 2)
    if less is not None:
        found, sides = found.differences(*sides.T), sides // 2
    estimates = zip(groups.drop("index").iter_rows(), (found[place] for place in sides[:, 0]), strict=True)
    # Twelve digits, so that differences which are all zero give exactly zero.
    return {key: Estimate(round(e.value, 12), round(e.se, 12), e.df) for key, e in estimates if e.df >= 0}


def stated(estimate: Estimate, alpha: float) -> Stated:
    return Stated(estimate.value, estimate.interval(alpha))
