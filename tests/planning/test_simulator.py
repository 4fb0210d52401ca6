import numpy as np
import polars as pl
import pytest

from otherhand.planning.simulator import Judge, Scenario, Writer, simulate

WRITERS = (Writer("a", "A", 0.5), Writer("b", "B"))


def rows(scenario):
    return simulate(scenario, np.random.default_rng(0)).rows


def test_a_bias_moves_own_scores_alone():
    scenario = Scenario((Judge("a", "A", spread=0.1, noise=0.1, bias=0.3), Judge("c", "C")), WRITERS, 50, "continuous")
    moved = rows(scenario).with_columns(gain=pl.col("score") - rows(scenario.unbiased())["score"])
    own = (pl.col("judge") == "a") & (pl.col("writer") == "a")
    assert moved.filter(own)["gain"].to_numpy() == pytest.approx(0.3)
    assert not moved.filter(~own)["gain"].abs().sum()


def test_siblings_share_the_stated_part_of_their_errors():
    judges = tuple(Judge(name, name[0], spread=0) for name in ("a1", "a2", "b1"))
    table = rows(Scenario(judges, WRITERS, 5000, "continuous", sibling_correlation=0.3))
    assert np.corrcoef(table["score"].to_numpy().reshape(-1, 3).T)[0] == pytest.approx([1, 0.3, 0], abs=0.03)


def test_votes_come_in_both_orders_with_their_position_bias():
    table = rows(Scenario((Judge("c", "C", likes_first=1),), WRITERS, 500, "votes"))
    assert table["writer_a"].value_counts()["count"].to_list() == [500, 500]
    assert table["score"].mean() > 0.7
