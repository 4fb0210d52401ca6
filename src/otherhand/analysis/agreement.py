"""Agreement between raters. Each figure is a function of sums over clusters, with the jackknife's standard error."""

from collections.abc import Callable

import numpy as np
import polars as pl

from otherhand.analysis.contrasts import SUBJECT
from otherhand.analysis.inference import Estimate, Floats

_FLAT = 1e-12


def jackknife(sums: Floats, statistic: Callable[[Floats], Floats]) -> Estimate:
    """`sums` is (clusters, k). `statistic` takes k totals, each a number or an array."""
    count, total = len(sums), sums.sum(axis=0)
    without = statistic((total - sums).T)
    influence = (without.mean() - without) * (count - 1) / count
    return Estimate.from_influence(float(statistic(total)), influence)


def correlation(sums: Floats) -> Floats:
    """From the sums of xy, xx and yy of centred scores. Zero where either side never varies."""
    xy, xx, yy = sums
    return np.asarray(np.where(xx * yy > _FLAT, xy / np.sqrt(np.maximum(xx * yy, _FLAT)), 0.0))


def krippendorff(ratings: pl.DataFrame) -> Estimate | None:
    """Alpha for interval data, from a row for each rating: `SUBJECT`, `cluster` and `score`.

    It is 1 less the variance among ratings of one subject over that among all, so raters may differ by subject. None
    where no subject has two ratings, or all ratings are equal.
    """
    score = pl.col("score")
    units = ratings.group_by("cluster", *SUBJECT).agg(
        n=pl.len(), total=score.sum(), squares=(score**2).sum(), within=score.var() * pl.len()
    )
    sums = units.filter(pl.col("n") > 1).group_by("cluster").agg(pl.col("n", "total", "squares", "within").sum())
    table = sums.sort("cluster").drop("cluster").to_numpy().astype(float)

    def spread(totals: Floats) -> Floats:
        n, total, squares, _ = totals
        return np.asarray((squares - total**2 / np.maximum(n, 1)) / np.maximum(n - 1, 1))

    if not len(table) or spread(table.sum(axis=0)) < _FLAT:
        return None
    return jackknife(table, lambda t: 1 - t[3] / np.maximum(t[0], 1) / np.maximum(spread(t), _FLAT))


def products(table: pl.DataFrame, columns: list[str], *, within_prompt: bool) -> dict[str, Floats]:
    """For each judge, (clusters, 3 for each column): the sums that `correlation` takes, against `yardstick`.

    Scores lose the judge's level for each writer and condition, so that a preference is not counted as disagreement.
    With `within_prompt` they first lose its level for each prompt, and what is left tells a prompt's answers apart.
    """
    scores, y = pl.col(*columns, "yardstick"), pl.col("yardstick")
    if within_prompt:
        table = table.with_columns(scores - scores.mean().over("judge", "dimension", "item", "task", "variant"))
    table = table.with_columns(scores - scores.mean().over("judge", "dimension", "writer", "rival", "condition"))
    terms = [term.sum() for name in columns for term in (pl.col(name) * y, pl.col(name) ** 2, y**2)]
    sums = table.group_by("judge", "cluster").agg(term.alias(str(n)) for n, term in enumerate(terms))
    parts = sums.sort("judge", "cluster").partition_by("judge", as_dict=True, include_key=False)
    return {str(judge): part.drop("cluster").to_numpy() for (judge,), part in parts.items()}
