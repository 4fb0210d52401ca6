"""The expected votes are worked out here, pair by pair, from one table of ranks."""

from itertools import combinations

import pandas as pd
import polars as pl
import pytest

from otherhand.records.errors import InputError
from otherhand.records.judgments import Lists
from tests.readers.world import MODELS, RATINGS, ratings_in, read, votes_in

RANKS = RATINGS.with_columns(score=pl.col("score").rank("ordinal", descending=True).over("item", "judge").cast(int))
ORDERS = RANKS.group_by("item", "judge", maintain_order=True).agg(order=pl.col("writer").sort_by("score"))
PAIRS = [(i, j, a, b, order[0]) for i, j, order in ORDERS.rows() for a, b in combinations(order, 2)]
VOTES = sorted((i, j, *sorted((a, b)), float(a < b)) for i, j, a, b, _ in PAIRS)
PICKS = sorted((i, j, *sorted((a, b)), float(a < b)) for i, j, a, b, best in PAIRS if a == best)
ORDER, BEST = pl.col("order"), pl.col("order").list.first()
LETTERS = dict(zip(MODELS, "ABC", strict=True))
SHOWN = {f"model_{letter.lower()}": pl.lit(model) for model, letter in LETTERS.items()}


@pytest.mark.parametrize("name", ["rank", "final_rank", "score"])
def test_ranks_are_never_read_without_knowing_which_end_is_best(name):
    table, column = RANKS.rename({"score": name}), {"score": name}
    for options in ({}, {"column": column}, {"scale": "1,3"}):
        with pytest.raises(InputError, match=r"look like ranks.*--lower-is-better"):
            read(table, **options)
    judgments = read(table, lower_is_better=True)
    assert (votes_in(judgments), judgments.lists, judgments.lower_is_better) == (VOTES, Lists("ranks", 3), False)
    assert votes_in(read(table, scale="3,1")) == VOTES
    assert votes_in(read(table.with_columns(-pl.col(name) + 4), lower_is_better=False)) == VOTES


def test_neither_the_winner_nor_any_writer_is_always_put_first():
    rows = read(RANKS, lower_is_better=True).rows
    assert rows.group_by("writer_a", "writer_b").len()["len"].to_list() == [60] * 6
    assert rows.sort(pl.all()).equals(read(RANKS.reverse(), lower_is_better=True).rows.sort(pl.all()))


def test_equal_ranks_tie_and_a_missing_rank_fails_its_votes():
    table = pl.DataFrame({"item": 1, "judge": "opus", "writer": list("abcd"), "rank": [1, 1, 3, None]})
    judgments = read(table, lower_is_better=True)
    assert [vote[2:] for vote in votes_in(judgments)] == [("a", "b", 0.5), ("a", "c", 1), ("b", "c", 1)]
    assert (judgments.dropped, judgments.failures.height) == ({"blank_score": 3}, 3)


def test_a_column_of_ranks_for_each_writer():
    assert votes_in(read(RANKS.pivot("writer", values="score"), lower_is_better=True)) == VOTES


@pytest.mark.parametrize(
    "columns",
    [
        {"ranking": ORDER},
        {"ranking": ORDER.list.join(" > ")},
        {"ranked_models": ORDER.list.join(", ")},
        {"ranking": ORDER.list.eval(pl.element().replace(LETTERS)).list.join(">"), **SHOWN},
        {f"rank_{at + 1}": ORDER.list.get(at) for at in range(3)},
        {word: ORDER.list.get(at) for at, word in enumerate(("first", "second", "third"))},
    ],
)
def test_a_ranked_list_in_each_row(columns, tmp_path):
    table = ORDERS.select("item", "judge", **columns)
    table.write_ndjson(tmp_path / "lists.jsonl")
    for source in (table, tmp_path / "lists.jsonl", pd.DataFrame(table.to_dict(as_series=False))):
        assert votes_in(read(source)) == VOTES


def test_a_winner_and_a_loser():
    assert (
        votes_in(read(pl.DataFrame([p[:4] for p in PAIRS], ["item", "judge", "winner", "loser"], orient="row")))
        == VOTES
    )


def test_ties_and_unreadable_lists():
    rankings = ["x = y > z", "Sorry, I cannot say", "z < y < x", "x > x", "z > x"]
    judgments = read(
        pl.DataFrame({"item": range(5), "judge": "opus", "ranking": rankings}), column={"ranking": "ranking"}
    )
    assert [vote[2:] for vote in votes_in(judgments)] == [("x", "y", 0.5), ("x", "z", 1), ("y", "z", 1), ("x", "z", 0)]
    assert judgments.dropped == {"missing_name": 3}


@pytest.mark.parametrize(
    "table",
    [
        ORDERS.select("item", "judge", best=BEST, candidates=ORDER.list.sort()),
        ORDERS.select("item", "judge", winner=BEST, **SHOWN),
        ORDERS.select("item", "judge", winner=BEST.replace(LETTERS), **SHOWN),
        RANKS.select("item", "judge", "writer", chosen=pl.col("score") == 1),
        RANKS.with_columns(score=(pl.col("score") == 1).cast(int)),
        RANKS.join(ORDERS, ["item", "judge"]).select("item", "judge", "writer", winner=BEST),
    ],
)
def test_the_best_of_several_beats_each_of_the_others(table):
    judgments = read(table)
    assert (votes_in(judgments), judgments.lists) == (PICKS, Lists("picks", 3))


def test_a_pick_needs_its_candidates():
    table = ORDERS.select("item", "judge", best=BEST)
    with pytest.raises(InputError, match="--candidates"):
        read(table)
    assert votes_in(read(table, candidates=MODELS)) == PICKS
    with pytest.raises(InputError, match="count from 0 or from 1"):
        read(table.with_columns(best=pl.row_index() % 3), candidates=MODELS)


def test_error_counts_are_negated_and_come_back_as_they_were_given():
    judgments = read(RATINGS, lower_is_better=True, scale="1,5", keep=True)
    assert ratings_in(judgments) == ratings_in(RATINGS.with_columns(-pl.col("score")))
    assert (judgments.scale.labels[0], judgments.scale.values[0], judgments.lists) == ("5", -5, None)
    assert judgments.beside_given(judgments.rows["score"])["corrected"].to_list() == RATINGS["score"].to_list()
