"""Ranked lists and best-of-N picks: telling them from ratings, and turning them into votes.

A rank is no rating. One text can only rise if another falls, so an effect measured in ranks is exaggerated.
"""

from typing import Literal

import polars as pl

from otherhand.readers import limits
from otherhand.readers.cells import Cells
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.clues import is_rank
from otherhand.readers.tables.roles import PICK_NAMES, among
from otherhand.records.errors import InputError
from otherhand.records.judgments import TRAIT, VERSION_COLUMNS, Lists
from otherhand.records.scale import Scale

_Kind = Literal["ranks", "picks"]
_LIST = ("item", "judge", *VERSION_COLUMNS, "dimension", "repeat", "list")
_OF_A_TEXT = ("writer", "text", "length", "markdown", "truth", "familiarity", "row")
_SAMPLE_ITEMS = 300
_FEWEST_LISTS = 20


def list_kind(place: str, rows: pl.DataFrame, cells: Cells, scale: Scale | None, options: ReadOptions) -> _Kind | None:
    """Whether usable ratings are really ranks or picks. Ranks are never read without knowing which end is best."""
    if cells.lists and options.lower_is_better:
        raise InputError(place, "lists its writers by name, best first", "Leave out --lower-is-better.")
    if cells.lists:
        return cells.lists
    columns = [column for role, each in cells.roles.items() if role.startswith("score") for column in each]
    called_ranks = bool(columns) and all(map(is_rank, columns))
    as_written = rows.with_columns(-pl.col("score")) if options.lower_is_better else rows
    kind = _by_scores(as_written, called_ranks, bool(among(columns, PICK_NAMES)))
    has_direction = options.lower_is_better is not None or (scale and scale != Scale.of(scale.values))
    if (called_ranks or kind == "ranks") and not has_direction:
        problem = f"the scores in {', '.join(columns[:3]) or 'it'} look like ranks, and either end could be best"
        raise InputError(place, problem, "Add --lower-is-better if 1 is the best, or else --higher-is-better.")
    return None if kind == "picks" and options.lower_is_better else kind


def _by_scores(rows: pl.DataFrame, called_ranks: bool, called_picks: bool) -> _Kind | None:
    first = rows["item"].head(100 * _SAMPLE_ITEMS).unique(maintain_order=True).head(_SAMPLE_ITEMS)
    sample = _numbered(rows.filter(pl.col("item").is_in(first.implode())))
    score, lowest = pl.col("score"), sample["score"].min()
    place = score + (1 if lowest == 0 else 0)
    lists = sample.group_by("list").agg(
        size=pl.len(),
        order=pl.col("writer").sort_by(score, "writer").to_physical().implode().hash(),
        strict=(place == score.rank("ordinal")).all(),
        tied=pl.any_horizontal((place == score.rank(ties)).all() for ties in ("min", "average", "dense")),
        pick=(score.sum() == 1) & score.is_in([0.0, 1.0]).all(),
    )
    lists = lists.filter(pl.col("size") > 1)
    if lists.is_empty():
        return None
    size, strict, tied, picks = lists.select(pl.col("size", "strict", "tied", "pick").mean()).row(0)
    many = lists.height >= _FEWEST_LISTS and lists["order"].n_unique() > 1
    if called_ranks:
        return "ranks" if tied > 0.5 or (sample["score"] <= rows["writer"].n_unique()).all() else None
    if (called_picks and picks > 0.5) or (many and picks == 1 and size > 2):
        return "picks"
    return "ranks" if many and tied > 0.9 and strict > 0.7 and (lowest == 1 or size > 2) else None


def _numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """With a number for each list. A writer's second row in one list, as under `--repeats`, is in a second list."""
    keys = [column for column in _LIST if column in rows.columns]
    rows = rows.with_columns(turn=pl.int_range(pl.len()).over(*keys, "writer"), at=pl.row_index())
    return rows.with_columns(list=pl.col("at").min().over(*keys, "turn")).drop("turn", "at")


def as_votes(place: str, rows: pl.DataFrame, kind: _Kind) -> tuple[pl.DataFrame, Lists]:
    """A vote for each two texts of a list, or for the pick against each other text. If either failed, so does the vote.

    Which of the two is `a` alternates from item to item, since the order in which they were shown is not known.
    """
    rows = _numbered(rows)
    sizes = rows["list"].value_counts().filter(pl.col("count") > 1)["count"].cast(pl.Float64)
    limits.check(place, int((sizes * (sizes - 1) / 2).sum()), limits.ROWS, "pairs of texts in its lists")
    ranks = {name: pl.col(name).cast(pl.String).rank("dense") for name in ("item", "writer")}
    entries = rows.select("list", at=pl.row_index(), **ranks)
    pairs = entries.join(entries.drop("item"), "list", maintain_order="left_right")
    pairs = pairs.filter(pl.col("writer") < pl.col("writer_right"))
    turned = (pl.col("item") + pl.col("writer") + pl.col("writer_right")) % 2 == 1
    a, b = (
        rows[pairs.select(pl.when(turned).then(one).otherwise(other)).to_series()]
        for one, other in (("at_right", "at"), ("at", "at_right"))
    )
    own = [column for column in rows.columns if column in _OF_A_TEXT or column.startswith(TRAIT)]
    votes = a.drop(*own, "list").with_columns(
        *(side[column].alias(f"{column}_{letter}") for column in own for side, letter in ((a, "a"), (b, "b"))),
        score=((a["score"] - b["score"]).sign() + 1) / 2,
        reason=pl.coalesce(a["reason"], b["reason"]),
    )
    if kind == "picks":
        votes = votes.filter((a["score"] + b["score"]).fill_null(1) > 0)
    return votes, Lists(kind, float(sizes.sum()) / max(len(sizes), 1))
