from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats

from benchmarks.bradley_terry import arena, our_elo
from otherhand import audit
from otherhand.analysis.diagnostics import has_one_order
from otherhand.analysis.ranking.bradley_terry import Votes
from otherhand.records.judgments import Lists
from tests.analysis.ranking.races import close_race, ranked, scores
from tests.analysis.tables import table


def votes(won, items=20, writers="abcd"):
    """`won` gives the first writer's share of a vote, or None where the two do not meet."""
    return table(
        lambda item, writer_a, writer_b, judge: None if writer_a == writer_b else won(item, writer_a, writer_b),
        item=range(items),
        writer_a=writers,
        writer_b=writers,
        judge="x",
    )


def test_elo_ratings_are_evalicas():
    """From evalica 0.4.2, by `benchmarks.bradley_terry.evalica_elo`."""
    expected = {"4": 1066.01015, "2": 1018.14577, "3": 1011.29732, "1": 968.39777, "0": 936.14899}
    assert our_elo(arena(5, 400, ties=0.2, position=0.5, seed=0)) == pytest.approx(expected, abs=1e-3)


def test_the_elo_interval_is_as_wide_as_the_rating_varies():
    whole = arena(4, 300, 0.2, 0.8, seed=0)
    stated = {s.writer: s.as_judged.elo for s in ranked(whole, fit=False).standings}["3"]
    without = [replace(whole, rows=whole.rows.filter(pl.col("item") != str(item))) for item in range(0, 300, 3)]
    jackknife = np.std([our_elo(each)["3"] for each in without]) * np.sqrt(300)
    assert np.ptp(stated.ci) / 2 / 1.97 == pytest.approx(jackknife, rel=0.15)


def test_on_balanced_votes_the_scores_and_intervals_are_those_of_plain_win_rates():
    judgments = close_race(0.5, items=30, form="votes", rest={"likes_first": 1})
    sides = (("writer_a", pl.col("score")), ("writer_b", 1 - pl.col("score")))
    rows = pl.concat(judgments.rows.select("item", writer=side, score=score) for side, score in sides)
    for standing in ranked(judgments, fit=False).standings:
        rates = rows.filter(writer=standing.writer).group_by("item").agg(pl.col("score").mean())["score"]
        assert standing.as_judged.estimate == pytest.approx(rates.mean())
        assert standing.as_judged.ci == pytest.approx(tuple(stats.ttest_1samp(rates, 0).confidence_interval()))


def test_a_writer_gains_nothing_from_weak_opponents():
    """b wins more of its votes than a, but only because it alone meets d."""
    shares = {"ab": 0.6, "ac": 0.7, "bd": 0.95, "cd": 0.9}
    judgments = votes(lambda item, a, b: shares.get(a + b, 1 - shares[b + a] if b + a in shares else None))
    assert list(scores(ranked(judgments, fit=False))) == list("abcd")


def test_a_writer_gains_nothing_from_being_shown_first():
    judgments = votes(lambda item, a, b: 0.8 if a == "a" or item < 2 else None, writers="ab")
    assert scores(ranked(judgments, fit=False)) == pytest.approx({"a": 0.5, "b": 0.5}, abs=1e-5)


def test_lists_have_no_position():
    judgments = votes(lambda item, a, b: 0.8 if a == "a" else None, writers="ab")
    lists = replace(judgments, lists=Lists("ranks", 2))
    assert (has_one_order(judgments), has_one_order(lists)) == (True, False)
    assert scores(ranked(lists, fit=False)) == pytest.approx({"a": 0.8, "b": 0.2}, abs=1e-5)


def test_with_one_baseline_in_every_vote_win_rates_are_against_it():
    rates = {"b": 0.9, "c": 0.6, "d": 0.25}
    ranking = ranked(votes(lambda item, a, b: float(item >= 20 * rates[b]) if a == "a" else None), fit=False)
    assert (ranking.opponent, scores(ranking)) == ("a", pytest.approx(rates | {"a": 0.5}, abs=1e-5))


def test_a_few_votes_all_won_leave_the_rank_open_and_give_no_elo():
    def won(item, a, b):
        return (None if item > 2 else float(a == "d")) if "d" in (a, b) else float((item + ord(a)) % 3 > 0)

    best, second = ranked(votes(won), fit=False).standings[:2]
    assert (best.writer, best.as_judged.elo, best.as_judged.rank_range) == ("d", None, (1, 4))
    assert best.as_judged.ci == pytest.approx((0.025 ** (1 / 3), 1), abs=1e-3)
    assert second.as_judged.elo.estimate == pytest.approx(1000, abs=50)


def test_writers_that_never_meet_are_not_compared():
    ranking = ranked(votes(lambda item, a, b: {"ab": 0.7, "cd": 0.4}.get(a + b)), fit=False)
    assert [(gap.ahead, gap.behind) for gap in ranking.gaps] == [("a", "b"), ("d", "c")]
    assert "2 sets" in ranking.notes[0]


def test_alpaca_evals_published_win_rate(shared):
    (ranking,) = audit(shared / "logs" / "alpaca-eval" / "annotations.json").rankings
    assert scores(ranking)["claude-2"] == pytest.approx(0.913557, abs=1e-6)


def test_the_response_to_a_change_in_some_weighted_votes_is_the_refits():
    rng = np.random.default_rng(0)
    first = rng.integers(4, size=400)
    second, score = (first + rng.integers(1, 4, 400)) % 4, rng.integers(2, size=400).astype(float)
    model = Votes(first, second, np.arange(400), (400, 4), rng.uniform(0.2, 2, 400))
    rows, change = np.flatnonzero(rng.random(400) < 0.7), 1.0 * (first == 0)
    fit = model.fit(rows, score)
    refit = model.fit(rows, score + 1e-4 * change)
    response = fit.response(sparse.coo_array(change[:, None]))[0, :4]
    assert response == pytest.approx((refit.values - fit.values) / 1e-4, abs=1e-3)
