from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.cases import study, with_judges
from otherhand.analysis.effects import Effects, effects
from otherhand.analysis.ranking.standings import corrected_scores, rankings
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import Writer, simulate
from otherhand.records.lineage import Lineage
from tests.analysis.tables import peer_rank, table

QUALITY = {"a": 3.0, "b": 3.2, "c": 2.0}
LENIENCY = {"a": -1.0, "b": 1.0, "c": 0.0}


def ranked(judgments, fit=True, **settings):
    settings = Settings(methods=("adjusted",), **settings)
    (ranking,) = rankings(judgments, effects(judgments, settings) if fit else Effects(), settings)
    return ranking


def close_race(bias=0.0, seed=0, items=300, **options):
    """b1 writes better than a1 by 0.25, and a1's judge may add `bias` to its own."""
    writers = (Writer("a1", "A", 0.0), Writer("b1", "B", 0.25), Writer("c1", "C", -0.6))
    scenario = replace(study("ABC", 3, {"bias": bias}, items=items, **options), writers=writers)
    return simulate(scenario, np.random.default_rng(seed))


def test_peer_rank_win_rates_of_all_model_judges(shared):
    ranking = ranked(peer_rank(shared), fit=False)
    published = {"gpt4": 0.74984, "claude": 0.66172, "vicuna-13b": 0.39344, "gpt35": 0.37547, "bard": 0.31953}
    assert [standing.writer for standing in ranking.standings] == list(published)
    assert {s.writer: s.as_judged.estimate for s in ranking.standings} == pytest.approx(published, abs=6e-6)
    assert ranking.standings[0].set_aside == ("gpt35", "gpt4")
    assert (ranking.gaps[0].lost_in, ranking.gaps[0].reversed_in) == (("outsiders",), ())


def test_outsiders_win_rates_keep_the_mix_of_opponents(shared):
    """The slow, obvious way: outsiders' mean on each match, then the mean over a writer's matches."""
    judgments = peer_rank(shared)
    outside = [
        judge != "human" and {judgments.lineage.relation(judge, writer) for writer in pair} == {"outsider"}
        for judge, *pair in judgments.rows.select("judge", "writer_a", "writer_b").rows()
    ]
    matches = judgments.rows.filter(outside).group_by("writer_a", "writer_b").agg(pl.col("score").mean()).rows()
    for standing in ranked(judgments, fit=False).standings:
        shares = [won if a == standing.writer else 1 - won for a, b, won in matches if standing.writer in (a, b)]
        assert standing.outsiders.estimate == pytest.approx(np.mean(shares))


def test_a_gap_on_shared_items_has_the_paired_t_interval():
    scores = np.random.default_rng(1).normal(size=(12, 2, 3)) + np.array([1, 0])[:, None]
    judgments = table(
        lambda item, writer, judge: scores[item, "ab".index(writer), "xyz".index(judge)],
        item=range(12),
        writer="ab",
        judge="xyz",
    )
    (gap,) = ranked(judgments, fit=False).gaps
    assert gap.as_judged.ci == pytest.approx(tuple(stats.ttest_rel(*scores.mean(axis=2).T).confidence_interval()))


def test_leniency_does_not_leak_into_the_outsiders_view():
    """a's outsiders are a point kinder than b's, so their plain means would put a first."""
    judgments = table(
        lambda item, writer, judge: QUALITY[writer] + LENIENCY[judge] + item / 10 + (writer == judge == "a"),
        item=range(5),
        writer="abc",
        judge="abc",
    )
    ranking = ranked(judgments, fit=False)
    assert {s.writer: s.outsiders.estimate - 0.2 for s in ranking.standings} == pytest.approx(QUALITY)
    assert [(gap.ahead, gap.behind, gap.reversed_in) for gap in ranking.reversals] == [("a", "b", ("outsiders",))]


@pytest.mark.parametrize("form", ["continuous", "votes"])
def test_the_outsiders_interval_is_as_wide_as_the_estimate_varies(form):
    gaps = []
    for seed in range(150):
        places = {s.writer: s.outsiders for s in ranked(close_race(0, seed, 30, form=form), fit=False).standings}
        gaps.append((places["a1"].estimate, np.ptp(places["a1"].ci) / 2 / stats.t.ppf(0.975, 29)))
    estimates, errors = np.array(gaps).T
    assert errors.mean() == pytest.approx(estimates.std(), rel=0.15)


@pytest.mark.parametrize("form", ["classes", "votes"])
def test_a_bias_that_changes_the_order_is_named(form):
    ranking, fair = ranked(close_race(1.4, form=form)), ranked(close_race(0, form=form))
    (gap,) = ranking.reversals
    assert (gap.ahead, gap.behind, gap.reversed_in, gap.beyond_noise) == ("a1", "b1", ("corrected", "outsiders"), True)
    # The same draws with no bias give the truth.
    assert gap.corrected.estimate == pytest.approx(-fair.gaps[0].as_judged.estimate, abs=0.07)
    assert not fair.reversals


def test_a_judge_that_spreads_its_scores_changes_no_order():
    writers = (Writer("a1", "A", 0.9), Writer("b1", "B", 0.6), Writer("c1", "C", -1.2))
    scenario = replace(study("ABC", 3, {"spread": 1.3}, {"spread": 0.45}, items=300), writers=writers)
    assert not ranked(simulate(scenario, np.random.default_rng(0))).reversals


def test_two_writers_and_their_own_judges_give_no_second_view():
    ranking = ranked(simulate(study("AB", 2, {"bias": 0.5}, items=60), np.random.default_rng(0)))
    assert [(s.corrected, s.outsiders) for s in ranking.standings] == [(None, None)] * 2
    assert len(ranking.notes) == 2


def test_one_judge_still_ranks_the_writers_that_are_not_its_own():
    judgments = table(lambda item, writer, judge: QUALITY[writer] + item, item=range(3), writer="abc", judge="b")
    assert [s.outsiders and s.outsiders.rank for s in ranked(judgments).standings] == [None, 2, 3]


def test_a_judge_of_unknown_lineage_is_no_outsider():
    judgments = replace(close_race(items=20), lineage=Lineage({"a1": "A", "b1": "B"}))
    first = next(s for s in ranked(judgments, fit=False).standings if s.writer == "a1")
    assert (first.rely_on, first.set_aside) == (("b1",), ("a1", "c1"))


def test_a_tiebreaker_is_kept_out_of_the_means():
    judgments = simulate(with_judges(study("ABC", 3, items=60), c1={"tiebreaker": True}), np.random.default_rng(0))
    best = ranked(judgments, fit=False).standings[0]
    counted = judgments.rows.filter(pl.col("judge") != "c1", writer=best.writer)
    assert best.as_judged.estimate == pytest.approx(counted["score"].mean())


def test_recusal_does_not_bias_the_ranking():
    scenario = with_judges(study("ABC", 3, items=200), a1={"leniency": 1}, b1={"leniency": -1})
    whole = simulate(scenario, np.random.default_rng(0))
    recused = replace(whole, rows=whole.rows.filter(pl.col("judge") != pl.col("writer")))
    assert ranked(recused, fit=False).standings[0].writer == "b1"
    found, truth = ranked(recused, recusal=True).gaps[0], ranked(whole, fit=False).gaps[0]
    assert found.ahead == "a1"
    assert found.as_judged.estimate == pytest.approx(truth.as_judged.estimate, abs=0.1)


def test_the_corrected_scores_average_to_the_corrected_view():
    judgments = close_race(0.6, items=60)
    scores = corrected_scores(judgments, effects(judgments, Settings()))
    assert scores.filter(pl.col("judge") != pl.col("writer"), pl.col("corrected") != pl.col("score")).is_empty()
    means = dict(scores.group_by("writer").agg(pl.col("corrected").mean()).rows())
    assert means == pytest.approx({s.writer: s.corrected.estimate for s in ranked(judgments).standings})


def test_an_own_score_that_cannot_be_corrected_is_blank():
    scores = corrected_scores(close_race(items=3), Effects())
    assert scores["corrected"].is_null().equals(scores["judge"] == scores["writer"], check_names=False)


def test_a_second_opinion_is_set_against_the_first_judges_own_ranking():
    """Averaged with two fair judges, a1's bias no longer decides the order. Alone, as its user ran it, it does."""
    judgments = close_race(bias=0.6)
    assert not ranked(judgments).reversals
    ranking = ranked(judgments, result_by=("a1",))
    own = judgments.rows.filter(judge="a1", writer="a1")["score"].mean()
    assert (ranking.judged_by, ranking.standings[0].as_judged.estimate) == (("a1",), pytest.approx(own))
    assert [(gap.ahead, gap.behind, gap.reversed_in) for gap in ranking.reversals] == [
        ("a1", "b1", ("corrected", "outsiders"))
    ]
