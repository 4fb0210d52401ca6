"""Means and differences of means for many groups at once, each with an error clustered by item."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from otherhand.analysis.inference import Estimate, clustered_means
from otherhand.analysis.swap.signs import TIE
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result

TEXT = ("item", "writer", *VERSION_COLUMNS)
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


def text_scores(judgments: Judgments, sets: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """`TEXT`, `judge, dimension, score`: one row for a judge and text, with its repeats averaged.

    A set of dimensions is one more dimension, whose score is their mean where all were given. Tie-breakers are left
    out, and a column that the table lacks is null. A `cluster` column is kept.
    """
    text = [*TEXT, *{"cluster"}.intersection(judgments.rows.columns)]
    keys = [*text, "judge", "dimension"]
    rows = judgments.rows.filter(~pl.col("judge").is_in(tiebreak_judges(judgments)))
    scores = with_nulls(rows, keys).group_by(keys).agg(pl.col("score").mean())
    together = (
        scores.filter(pl.col("dimension").is_in(members))
        .group_by(*text, "judge")
        .agg(pl.lit(name, pl.Categorical).alias("dimension"), pl.col("score").mean(), pl.len())
        .filter(pl.col("len") == pl.col("len").max())
        .drop("len")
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
    """Adds `own`, which is true for a judge of the writer's family. Rows of unknown lineage are dropped."""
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


def interval(estimate: Estimate, alpha: float) -> Interval | None:
    """The t interval, or None with one item."""
    return estimate.ci(alpha) if estimate.df > 0 else None


def stated(estimate: Estimate, alpha: float) -> Stated:
    return Stated(estimate.value, interval(estimate, alpha))


def share_interval(share: Estimate, alpha: float) -> Interval | None:
    """The t interval, kept within 0 and 1. Where every item gave the same share, the exact binomial bound instead."""
    if share.df <= 0:
        return None
    if share.se < TIE:
        alike = (alpha / 2) ** (1 / item_count(share))
        return share.value * alike, share.value * alike + 1 - alike
    low, high = share.ci(alpha)
    return max(low, 0.0), min(high, 1.0)


def item_count(estimate: Estimate) -> int:
    return int(estimate.df) + 1
