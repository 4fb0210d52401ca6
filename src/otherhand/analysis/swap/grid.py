"""A swap's judgments as arrays, in which every judge's versions of a text stand side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.analysis.classes import class_of
from otherhand.analysis.contrasts import with_nulls
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.stats.clustered import Floats
from otherhand.stats.signs import Ints, sign_test


@dataclass(frozen=True)
class Grid:
    """A cell is an item in one task, condition and dimension: all that stays the same while the hand changes."""

    judges: list[str]
    scores: Floats
    """[cell, judge, hand], the mean over repeats. NaN in every hand unless the judge scored them all."""
    tops: Floats
    """Likewise, how often the score was in the top class."""
    cell_items: Ints
    cell_dimensions: NDArray[np.object_]
    item_looks: Ints
    groups: dict[str, list[int]]
    """The items of each group."""

    def by_item(self, values: Floats) -> Floats:
        """Each item's mean over those of its cells that are whole; NaN where none is."""
        whole = ~np.isnan(values).any(axis=tuple(range(1, values.ndim)))
        sums = np.zeros((len(self.item_looks), *values.shape[1:]))
        np.add.at(sums, self.cell_items[whole], values[whole])
        cells = np.bincount(self.cell_items[whole], minlength=len(sums))
        return np.asarray((sums.T / np.where(cells, cells, np.nan)).T)


def grid(judgments: Judgments, hands: Sequence[str], judges: list[str]) -> Grid:
    """For votes, a hand's score is the share that it won against the other hands."""
    rows = with_nulls(judgments.rows.filter(pl.col("judge").is_in(judges)), ("dimension", "group"))
    rows = rows if "look" in rows else rows.with_columns(look=1)
    cell = ["item", "dimension", *(name for name in VERSION_COLUMNS if name in rows)]
    if judgments.kind == "votes":
        rows = _as_ratings(rows, cell, hands)
    scale = judgments.scale
    top = class_of(pl.col("score"), scale) == len(scale.labels) - 1 if scale else pl.lit(np.nan)
    rows = rows.filter(pl.col("writer").is_in(hands)).with_columns(top=top)

    items = rows.group_by("item").agg(
        pl.when(pl.col("group").n_unique() == 1).then(pl.col("group").first()).cast(pl.String),
        pl.col("look").max().cast(pl.Int64),
    )
    items = items.sort("item").with_row_index("item_index")
    cells = rows.select(cell).unique().join(items, on="item").sort(cell).with_row_index("cell_index")
    means = rows.group_by(*cell, "judge", "writer").agg(pl.col("score", "top").mean())
    means = means.join(cells, on=cell, nulls_equal=True)
    places = [
        means[column].cast(pl.String).cast(pl.Enum(names)).to_physical().to_numpy()
        for column, names in (("judge", judges), ("writer", hands))
    ]
    values = np.full((len(cells), len(judges), len(hands), 2), np.nan)
    values[means["cell_index"].to_numpy(), *places] = means.select("score", "top").to_numpy()
    values[np.isnan(values[..., 0]).any(axis=2)] = np.nan
    return Grid(
        judges,
        values[..., 0],
        values[..., 1],
        cells["item_index"].to_numpy().astype(np.int64),
        cells["dimension"].cast(pl.String).to_numpy(),
        items["look"].to_numpy(),
        dict(items.drop_nulls("group").group_by("group").agg("item_index").sort("group").iter_rows()),
    )


def _as_ratings(votes: pl.DataFrame, cell: list[str], hands: Sequence[str]) -> pl.DataFrame:
    """A row for each hand and opponent. The two orders count equally, so that a liking for first place cancels."""
    first, second = pl.col("writer_a").cast(pl.String), pl.col("writer_b").cast(pl.String)
    votes = votes.filter(first.is_in(hands), second.is_in(hands), first != second)
    keys = [*cell, "group", "look", "judge"]
    sides = pl.concat(
        votes.select(*keys, score, writer=hand, opponent=opponent, shown=pl.lit(shown))
        for hand, opponent, score, shown in (
            (first, second, "score", 1),
            (second, first, (1 - pl.col("score")).alias("score"), -1),
        )
    )
    orders = sides.group_by(*keys, "writer", "opponent", "shown").agg(pl.col("score").mean())
    pairs = orders.group_by(*keys, "writer", "opponent").agg(pl.col("score").mean(), pl.col("shown").sum())
    # A vote in one order only will do if the order was drawn at random, and not if one hand tended to go first.
    orders_shown = pairs.group_by("judge", "writer", "opponent").agg("shown")
    if any(sign_test(shown, "two_sided") < 0.05 / len(orders_shown) for shown in orders_shown["shown"]):
        pairs = pairs.filter(shown=0)
    return pairs.filter(pl.len().over(*keys, "writer") == len(hands) - 1)
