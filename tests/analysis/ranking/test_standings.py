from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks import ranking as benchmark
from benchmarks.cases import study, with_judges
from otherhand.analysis.effects import Effect, Effects, effects
from otherhand.analysis.effects.results import Correction
from otherhand.analysis.ranking import corrected_scores, rankings
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import Writer, simulate
from otherhand.records.lineage import Lineage
from tests.analysis.ranking.races import close_race, ranked, scores
from tests.analysis.tables import peer_rank, table

QUALITY = {"a": 3.0, "b": 3.2, "c": 2.0}
LENIENCY = {"a": -1.0, "b": 1.0, "c": 0.0}


def reversals(ranking):
    return [gap for gap in ranking.gaps if gap.reversed_in]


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
    given = np.random.default_rng(1).normal(size=(12, 2, 3)) + np.array([1, 0])[:, None]
    judgments = table(
        lambda item, writer, judge: given[item, "ab".index(writer), "xyz".index(judge)],
        item=range(12),
        writer="ab",
        judge="xyz",
    )
    (gap,) = ranked(judgments, fit=False).gaps
    assert gap.as_judged.ci == pytest.approx(tuple(stats.ttest_rel(*given.mean(axis=2).T).confidence_interval()))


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
    assert [(gap.ahead, gap.behind, gap.reversed_in) for gap in reversals(ranking)] == [("a", "b", ("outsiders",))]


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
    (gap,) = reversals(ranking)
    assert (gap.ahead, gap.behind, gap.reversed_in, gap.beyond_noise) == ("a1", "b1", ("corrected", "outsiders"), True)
    # The same draws with no bias give the truth.
    assert gap.corrected.estimate == pytest.approx(-fair.gaps[0].as_judged.estimate, abs=0.07)
    assert not reversals(fair)


def test_a_judge_that_spreads_its_scores_changes_no_order():
    writers = (Writer("a1", "A", 0.9), Writer("b1", "B", 0.6), Writer("c1", "C", -1.2))
    scenario = replace(study("ABC", 3, {"spread": 1.3}, {"spread": 0.45}, items=300), writers=writers)
    assert not reversals(ranked(simulate(scenario, np.random.default_rng(0))))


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


def test_under_recusal_as_judged_is_the_plain_means_and_the_outsiders_view_is_fair():
    scenario = with_judges(study("ABC", 3, items=200), a1={"leniency": 1}, b1={"leniency": -1})
    whole = simulate(scenario, np.random.default_rng(0))
    recused = replace(whole, rows=whole.rows.filter(pl.col("judge") != pl.col("writer")))
    ranking, truth = ranked(recused), ranked(whole, fit=False).gaps[0]
    assert (ranking.recusal, ranked(whole).recusal) == (True, False)
    means = dict(recused.rows.group_by("writer").agg(pl.col("score").mean()).rows())
    assert scores(ranking) == pytest.approx(means)
    assert (ranking.gaps[0].ahead, truth.ahead, ranking.change) == ("b1", "a1", "reversed")
    assert ranking.gaps[0].outsiders.estimate == pytest.approx(-truth.as_judged.estimate, abs=0.1)


def test_the_corrected_scores_average_to_the_corrected_view():
    judgments = close_race(0.6, items=60)
    rows = corrected_scores(judgments, effects(judgments, Settings()))
    assert rows.filter(pl.col("judge") != pl.col("writer"), pl.col("corrected") != pl.col("score")).is_empty()
    means = dict(rows.group_by("writer").agg(pl.col("corrected").mean()).rows())
    assert means == pytest.approx({s.writer: s.corrected.estimate for s in ranked(judgments).standings})


def test_an_own_score_that_cannot_be_corrected_is_blank():
    rows = corrected_scores(close_race(items=3), Effects())
    assert rows["corrected"].is_null().equals(rows["judge"] == rows["writer"], check_names=False)


def test_a_second_opinion_is_set_against_the_first_judges_own_ranking():
    """Averaged with two fair judges, a1's bias no longer decides the order. Alone, as its user ran it, it does."""
    judgments = close_race(bias=0.6)
    assert not reversals(ranked(judgments))
    ranking = ranked(judgments, result_by=("a1",))
    own = judgments.rows.filter(judge="a1", writer="a1")["score"].mean()
    assert (ranking.judged_by, ranking.standings[0].as_judged.estimate) == (("a1",), pytest.approx(own))
    assert [(gap.ahead, gap.behind, gap.reversed_in) for gap in reversals(ranking)] == [
        ("a1", "b1", ("corrected", "outsiders"))
    ]


@pytest.mark.parametrize("form", ["continuous", "votes"])
def test_the_corrections_own_error_is_in_the_corrected_interval(form):
    """An item's part of the gap's error, plus the gap's slope in the correction times its part of that error."""
    judgments, influence = close_race(items=40, form=form), np.random.default_rng(0).normal(0, 0.2, 40)
    influence -= influence.mean()

    def corrected_gap(points, influence):
        others = (Correction(None, name, (name,), 0.0, 0 * influence) for name in ("b1", "c1"))
        fit = Effects(corrections=(Correction(None, "a1", ("a1",), points, influence), *others))
        (ranking,) = rankings(judgments, fit, Settings())
        gap = next(gap for gap in ranking.gaps if {gap.ahead, gap.behind} == {"a1", "b1"})
        return gap.corrected.estimate * (1 if gap.ahead == "a1" else -1), np.ptp(gap.corrected.ci) / 2

    rows = judgments.rows
    if form == "votes":
        rows = pl.concat(
            rows.select("item", writer=side, score=score)
            for side, score in (("writer_a", pl.col("score")), ("writer_b", 1 - pl.col("score")))
        )
    by_item = rows.pivot("writer", index="item", values="score", aggregate_function="mean").sort("item")
    gaps = (by_item["a1"] - by_item["b1"]).to_numpy()
    slope = (corrected_gap(0.01, influence)[0] - corrected_gap(0, influence)[0]) / 0.01
    parts = (gaps - gaps.mean()) / 40 + slope * influence
    assert slope == pytest.approx(-1 / 3 if form == "continuous" else -1 / 2, abs=1e-4)
    assert corrected_gap(0, influence)[1] == pytest.approx(stats.t.ppf(0.975, 39) * np.sqrt(parts @ parts * 40 / 39))


@pytest.mark.parametrize(
    ("judgments", "change"),
    [
        (lambda: close_race(1.4), "reversed"),
        (lambda: close_race(-0.75, items=400, lead=0), "lead_lost"),
        (lambda: close_race(0, lead=0.6), "none"),
        (lambda: close_race(0, items=25, lead=0), "unclear"),
        (lambda: close_race(0, items=8, lead=2), "untested"),
        (lambda: simulate(study("A", 3, items=100), np.random.default_rng(0)), "untested"),
        (lambda: replace(close_race(), lineage=Lineage({})), "untested"),
        (lambda: simulate(study("E", 3, items=5), np.random.default_rng(0)), "none"),
    ],
)
def test_whether_the_result_changes(judgments, change):
    ranking = ranked(judgments())
    assert (ranking.change, bool(ranking.reason)) == (change, change == "untested")


def test_a_judge_that_cannot_tell_texts_apart_is_no_yardstick():
    (ranking,) = rankings(close_race(1.4), Effects(blind={None: ("b1", "c1")}), Settings())
    assert (ranking.change, ranking.standings[0].rely_on) == ("untested", ())
    assert not any(standing.outsiders for standing in ranking.standings)


def test_a_lead_names_the_families_that_dispute_it_and_those_that_it_rests_on():
    first, second = ranked(close_race(1.4), fit=False).gaps[:2]
    assert (first.ahead, first.families_against, first.rests_on) == ("a1", ("B", "C"), ("A",))
    assert (first.holds_in_every_family, first.holds_without_any_one_family) == (False, False)
    assert (second.holds_in_every_family, second.holds_without_any_one_family) == (True, True)


def test_a_lead_that_the_whole_panel_denies_rests_on_no_family():
    gap = ranked(close_race(1.0, lead=0.6), fit=False, result_by=("a1",)).gaps[0]
    assert (gap.ahead, gap.holds_without_any_one_family, gap.rests_on) == ("a1", False, ())


def test_a_gap_says_how_many_items_its_writers_have_in_common():
    whole = close_race(items=100, lead=1.0)
    early = pl.col("item").rank("dense") <= 50
    rows = whole.rows.filter((pl.col("writer") == "c1") | (early == (pl.col("writer") == "a1")))
    ranking = ranked(replace(whole, rows=rows), fit=False)
    assert ranking.unequal_items
    assert [(gap.ahead, gap.items_in_common) for gap in ranking.gaps] == [("b1", 0), ("a1", 50)]
    assert ranked(whole, fit=False).gaps[0].items_in_common is None


def test_writers_within_noise_share_a_range_of_ranks():
    ranges = {s.writer: s.as_judged.rank_range for s in ranked(close_race(lead=0), fit=False).standings}
    assert ranges == {"a1": (1, 2), "b1": (1, 2), "c1": (3, 3)}


def test_two_items_that_agree_settle_no_rank():
    ranking = ranked(table(lambda item, writer, judge: QUALITY[writer], item=range(2), writer="ab", judge="x"))
    assert (ranking.leads, [s.as_judged.rank_range for s in ranking.standings]) == (0, [(1, 2), (1, 2)])


def test_where_lower_is_better_the_scores_are_the_users_own():
    judgments = table(lambda item, writer, judge: -QUALITY[writer] - item, item=range(3), writer="abc", judge="x")
    ranking = ranked(replace(judgments, lower_is_better=True), fit=False)
    assert list(scores(ranking).items()) == [(w, pytest.approx(QUALITY[w] + 1)) for w in "cab"]


@pytest.mark.parametrize("form", ["classes", "votes"])
def test_a_rotation_is_recognised_and_each_item_counts_once(form):
    whole = close_race(0.5, items=60, form=form)
    turn = pl.col("item").cast(pl.String).str.slice(1).cast(pl.Int32)
    in_turn = pl.col("judge").cast(pl.String) == (turn % 3).replace_strict([0, 1, 2], whole.judges)
    rotated = replace(whole, rows=whole.rows.filter(in_turn | (turn < 12)))
    ranking = ranked(rotated, fit=False)
    assert (ranking.rotation.overlap, ranking.rotation.shares) == (12, pytest.approx(dict.fromkeys("ABC", 1 / 3)))
    assert ranking.outsiders_share == pytest.approx(2 / 3 if form == "classes" else 1 / 3)
    merged = rotated.rows.group_by(rotated.text_columns).agg(pl.col("score").mean()).with_columns(judge=pl.lit("c1"))
    assert scores(ranking) == pytest.approx(scores(ranked(replace(whole, rows=merged), fit=False)))
    assert ranked(whole, fit=False).rotation is None


def test_the_fewest_judges_leave_out_the_one_that_misleads():
    scenario = with_judges(study("ABCD", 3, {"bias": -2.5}, items=400), d1={"noise": 3})
    fewest = ranked(simulate(scenario, np.random.default_rng(0)), fit=False).fewest_judges
    assert (len(fewest.panel), fewest.held_out_items) == (4, 200)
    assert len(fewest.judges) < 4
    assert fewest.judges != ("a1",)
    assert (fewest.leads_kept, fewest.share_of_judgments) == (fewest.leads, len(fewest.judges) / 4)


def test_one_of_several_like_judges_is_enough():
    fewest = ranked(simulate(study("EFGH", 3, items=200), np.random.default_rng(0)), fit=False).fewest_judges
    assert (len(fewest.judges), fewest.leads_kept) == (1, fewest.leads)
    assert 0 < fewest.gap_error < fewest.panel_error


@pytest.mark.parametrize("form", ["continuous", "votes"])
@pytest.mark.parametrize(("merit", "nearest"), [(0, {"corrected", "outsiders"}), (1, {"as_judged"})])
def test_the_view_nearest_the_truth(form, merit, nearest):
    """a1's judge alone scores a1 higher. That is a bias, or a merit that the others miss."""
    judgments, rng = close_race(1.4, form=form), np.random.default_rng(1)
    quality = {"a1": float(merit), "b1": 0.25, "c1": -0.6}
    truth = {
        side.replace("writer", "truth"): pl.col(side).cast(pl.String).replace_strict(quality)
        + rng.normal(0, 0.5, judgments.rows.height)
        for side in judgments.text_columns[1:]
    }
    found = ranked(replace(judgments, rows=judgments.rows.with_columns(**truth))).against_truth
    assert (found.nearest in nearest, found.beyond_noise, found.source, found.leads) == (True, True, "truth", 3)


def test_people_are_the_truth_where_there_is_no_other(shared):
    judgments = peer_rank(shared)
    ranking = ranked(judgments, fit=False)
    people = ranked(replace(judgments, rows=judgments.rows.filter(judge="human")), fit=False)
    assert scores(ranking, "truth") == pytest.approx(scores(people))
    expected = np.corrcoef([[scores(r)[writer] for writer in judgments.writers] for r in (ranking, people)])[0, 1]
    assert ranking.against_truth.views[0].correlation == pytest.approx(expected)


def test_a_swaps_originals_are_not_ranked():
    judgments = table(lambda item, writer, judge: item, item=range(3), writer=["a", "b", "original"], judge="ab")
    assert set(scores(ranked(judgments, fit=False, hands=("a", "b")))) == {"a", "b"}


@pytest.mark.parametrize("name", ["Unequal items", "Votes, uneven opponents"])
def test_the_gaps_intervals_cover_the_truth(name):
    """The benchmark has the rates to two figures. This many runs catch a bias, or an interval of the wrong width."""
    *covered, _, false_reversals, _ = benchmark.error_rates(benchmark.CASES[name], 30)
    assert (min(covered) >= 0.85, false_reversals) == (True, 0)


def test_a_lead_that_outsiders_confirm_is_not_lost_to_an_unsure_correction():
    judgments = close_race(lead=0.5)
    settings = Settings(methods=("adjusted",))
    fit = effects(judgments, settings)
    (before,) = rankings(judgments, fit, settings)
    takes_the_lead = Correction(None, "b1", ("b1",), 3 * before.gaps[0].as_judged.estimate, np.zeros(300))
    others = [each for each in fit.corrections if each.judge != "b1"]
    (after,) = rankings(judgments, replace(fit, corrections=(*others, takes_the_lead)), settings)
    gap = after.gaps[0]
    assert gap.corrected.ci[0] < 0 < gap.outsiders.ci[0]
    assert gap.lost_in == ()


def test_a_tie_that_one_view_moves_is_not_settled_by_the_other():
    judgments = close_race(bias=0.9, lead=0.3, items=600)
    settings = Settings(methods=("adjusted",))
    fit = effects(judgments, settings)
    nothing = [replace(each, points=0.0, influence=0 * each.influence) for each in fit.corrections]
    (ranking,) = rankings(judgments, replace(fit, corrections=tuple(nothing)), settings)
    gap = ranking.gaps[0]
    assert gap.corrected == gap.as_judged
    assert gap.as_judged.ci[0] < 0
    assert not gap.settled


def test_a_lead_that_one_family_alone_compared_is_not_said_to_hold_in_every_family():
    def score(item, writer, judge):
        return None if writer == "c" and judge != "x" else item % 3 + "cba".index(writer)

    judgments = table(score, item=range(12), writer="abc", judge="xy")
    assert [gap.holds_in_every_family for gap in ranked(judgments, fit=False).gaps] == [True, None]


def unequally_sharp(seed, bias=0.0):
    """Votes by one judge that follows quality closely, and three that are mostly noise."""
    writers = (Writer("a1", "A", 0.6), Writer("b1", "B", 0.4), Writer("c1", "C", -0.4), Writer("d1", "D", -0.6))
    scenario = study("ABCD", 4, {"noise": 0.2, "bias": bias}, {"noise": 2}, items=300, form="votes")
    return simulate(replace(scenario, writers=writers), np.random.default_rng(seed))


def test_a_sharper_judge_is_no_change_in_the_result():
    found = [ranked(unequally_sharp(seed)) for seed in range(4)]
    assert {ranking.change for ranking in found} <= {"none", "unclear"}
    assert any("more sharply" in note for ranking in found for note in ranking.notes)


def test_a_bias_still_changes_the_result_among_unequally_sharp_judges():
    assert ranked(unequally_sharp(0, bias=-1.5)).change in ("reversed", "lead_lost")


def test_a_reversal_that_one_set_of_outsiders_shows_needs_no_own_family_effect():
    """a1 dislikes b1's texts, and the other judges do not."""
    votes, mine = close_race(lead=1.0, form="votes"), pl.col("judge") == "a1"
    b_first, against_c = pl.col("writer_a") == "b1", pl.any_horizontal(pl.col("writer_a", "writer_b") == "c1")
    has_b = b_first | (pl.col("writer_b") == "b1")
    score = pl.when(mine & has_b & against_c).then(1.0 - b_first).otherwise("score")
    rows = votes.rows.with_columns(score=score)
    rows = pl.concat([rows, votes.rows.filter(judge="c1").with_columns(judge=pl.lit("d1", pl.Categorical))])
    judgments = replace(votes, rows=rows, lineage=Lineage({**votes.lineage.families, "d1": "D"}))
    nothing = Effects(corrections=(Correction(None, "a1", ("a1",), 0.0, np.zeros(300)),))
    (ranking,) = rankings(judgments, nothing, Settings(result_by=("a1",)))
    assert ("c1", "b1") in [(gap.ahead, gap.behind) for gap in ranking.gaps if gap.beyond_noise]


def test_peoples_votes_count_each_pair_once_however_many_rated_it():
    def score(item, judge, writer_a, writer_b):
        return None if judge != "human1" and item < 10 else item < 10

    judges = ["human1", "human2", "human3"]
    judgments = table(score, item=range(20), judge=judges, writer_a="a", writer_b="b")
    assert scores(ranked(judgments, fit=False)) == pytest.approx({"a": 0.5, "b": 0.5})


def test_a_judge_that_favours_its_family_is_not_kept_alone():
    scenario = study("ABCD", 3, {"noise": 0.1}, {"noise": 1}, items=200, form="continuous")
    judgments = simulate(scenario, np.random.default_rng(0))
    accused = Effects((Effect("family", "A", None, "adjusted", "family", verdict="favours", margin=0.1),))
    unaware, aware = (rankings(judgments, fit, Settings())[0].fewest_judges.judges for fit in (Effects(), accused))
    assert unaware == ("a1",) != aware


def test_the_judges_to_keep_reverse_no_significant_lead_on_all_the_items(shared):
    judgments = peer_rank(shared)
    whole = ranked(judgments, fit=False)
    kept = scores(ranked(judgments, fit=False, result_by=whole.fewest_judges.judges))
    assert all(kept[gap.ahead] > kept[gap.behind] for gap in whole.gaps if gap.as_judged.ci[0] > 0)
