from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from tests.analysis.ranking.races import ranked, scores
from tests.analysis.tables import table


@pytest.mark.parametrize("seed", range(3))
def test_gaps_and_their_errors_are_those_of_least_squares_with_a_dummy_for_each_item(seed):
    rng = np.random.default_rng(seed)
    given = rng.normal(size=(40, 4)) + 2 * rng.normal(size=(40, 1))
    answered = np.ones((40, 4), dtype=bool)
    answered[np.arange(40), np.arange(40) % 4] = False
    judgments = table(
        lambda item, writer, judge: given[item, w] if answered[item, w := "abcd".index(writer)] else None,
        item=range(40),
        writer="abcd",
        judge="x",
    )
    item, writer = np.nonzero(answered)
    design = np.column_stack([np.eye(4)[writer], np.eye(40)[item]])
    hat = np.linalg.pinv(design)
    residuals = given[answered] - design @ hat @ given[answered]
    for gap in ranked(judgments, fit=False).gaps:
        contrast = hat["abcd".index(gap.ahead)] - hat["abcd".index(gap.behind)]
        se = np.linalg.norm(np.bincount(item, contrast * residuals)) * np.sqrt(30 / 29)
        assert gap.as_judged.ci == pytest.approx(stats.t.interval(0.95, 29, contrast @ given[answered], se))


def test_a_writer_gains_nothing_from_answering_only_easy_items():
    def score(item, writer, judge):
        return None if writer == "b" and item < 15 else {"a": 5, "b": 4.5}[writer] + 3 * (item >= 15)

    ranking = ranked(table(score, item=range(30), writer="ab", judge="x"), fit=False)
    assert (ranking.gaps[0].ahead, ranking.gaps[0].as_judged.estimate) == ("a", pytest.approx(0.5))
    assert ranking.gaps[0].on_shared_items.items == 15


def test_conditions_and_tasks_keep_the_plain_means_in_every_view():
    def score(item, writer, judge, condition, task):
        return item + (writer == "a") + 2 * (condition == "told") * (1 + (judge == "a")) + (task == "poem")

    columns = {"condition": ["plain", "told"], "task": ["poem", "essay"]}
    ranking = ranked(table(score, item=range(3), writer="ab", judge="abc", **columns), fit=False)
    expected = {"a": 1 + 1 + 4 / 3 + 0.5, "b": 1 + 4 / 3 + 0.5}
    assert (scores(ranking), scores(ranking, "outsiders")) == (pytest.approx(expected), pytest.approx(expected))


@pytest.mark.parametrize(
    "apart", [lambda item, judge, first: (item < 3) == first, lambda item, judge, first: (judge == "x") == first]
)
def test_writers_that_no_item_or_no_judge_links_are_not_compared(apart):
    def score(item, writer, judge):
        return item + "abcd".index(writer) if apart(item, judge, writer in "ab") else None

    ranking = ranked(table(score, item=range(6), writer="abcd", judge="xy"), fit=False)
    assert [(s.writer, s.linked_set, s.as_judged.rank) for s in ranking.standings] == [
        ("b", 1, 1),
        ("a", 1, 2),
        ("d", 2, 1),
        ("c", 2, 2),
    ]
    assert [(gap.ahead, gap.behind) for gap in ranking.gaps] == [("b", "a"), ("d", "c")]


def test_a_change_that_comes_only_through_a_third_writer_is_withdrawn():
    """a's judge favours it on the items that c skipped. On the rest, a leads c whoever judges."""
    noise = np.random.default_rng(0).normal(0, 0.4, size=(400, 3, 3))

    def score(item, writer, judge):
        bias = 3 * (writer == judge == "a") * (item >= 200) - 1.3 * (writer == "a") * (item >= 200)
        quality = {"a": 0.3, "b": -1, "c": 0}[writer] + noise[item, "abc".index(writer), "abc".index(judge)]
        return None if writer == "c" and item >= 200 else quality + bias

    ranking = ranked(table(score, item=range(400), writer="abc", judge="abc"), fit=False)
    gap = ranking.gaps[0]
    assert (gap.ahead, gap.behind, gap.outsiders.ci[0] < 0) == ("a", "c", True)
    assert (gap.lost_in, gap.beyond_noise, ranking.change) == ((), False, "unclear")
    assert gap.on_shared_items.outsiders.estimate == pytest.approx(0.3, abs=0.1)


def test_with_unequal_items_the_scores_still_average_to_the_plain_mean():
    answered = {"a": range(30), "b": range(10), "c": range(5, 25)}
    judgments = table(
        lambda item, writer, judge: item / 10 + 2 * "abc".index(writer) if item in answered[writer] else None,
        item=range(30),
        writer="abc",
        judge="x",
    )
    found = scores(ranked(judgments, fit=False))
    mean = np.average([found[writer] for writer in answered], weights=[len(items) for items in answered.values()])
    assert mean == pytest.approx(judgments.rows["score"].mean())


def hard_items_only(item, writer, judge):
    """a answered only the hard items, and got 19 of those 20 right. b got half of them, and all the easy ones."""
    return (None if item >= 20 else item > 0) if writer == "a" else item >= 10


@pytest.mark.parametrize("sign", [1, -1])
def test_an_adjusted_share_stays_between_0_and_1(sign):
    judgments = table(hard_items_only, item=range(60), writer="ab", judge="x")
    rows = judgments.rows.with_columns(pl.col("score") * sign, truth="score")
    ranking = ranked(replace(judgments, rows=rows, lower_is_better=sign < 0), fit=False)
    best = next(standing for standing in ranking.standings if standing.writer == "a")
    for place in (best.as_judged, best.truth):
        assert 0.5 < place.ci[0] < place.estimate == place.ci[1] == 1
    assert ranking.gaps[0].as_judged.estimate == pytest.approx(0.95 - 0.5)
    assert any("score of a passes an end" in note for note in ranking.notes)


def test_an_adjusted_rating_stays_within_the_scores_given():
    judgments = table(hard_items_only, item=range(60), writer="ab", judge="x")
    ranking = ranked(replace(judgments, rows=judgments.rows.with_columns(pl.col("score") * 9 + 1)), fit=False)
    assert scores(ranking)["a"] == 10


@pytest.mark.parametrize(("skipped", "unequal"), [(0, False), (4, False), (5, True)])
def test_items_are_unequal_once_a_writer_skips_over_a_tenth(skipped, unequal):
    def score(item, writer, judge):
        return None if writer == "b" and item < skipped else item % 3 + (writer == "a")

    ranking = ranked(table(score, item=range(40), writer="ab", judge="x"), fit=False)
    assert (ranking.unequal_items, bool(ranking.gaps[0].on_shared_items)) == (unequal, unequal)


@pytest.mark.parametrize(("shared", "given", "leads"), [(5, False, 0), (6, False, 1), (9, False, 1), (10, True, 1)])
def test_only_shared_items_count_towards_a_lead(shared, given, leads):
    def score(item, writer, judge):
        answered = item < shared or (item % 2 == 0) == (writer == "a")
        return item % 3 + 2 * (writer == "a") if answered else None

    ranking = ranked(table(score, item=range(40), writer="ab", judge="x"), fit=False)
    assert (bool(ranking.gaps[0].on_shared_items), ranking.leads) == (given, leads)


def test_the_error_in_leniency_is_the_same_however_the_rows_are_split(monkeypatch):
    given = np.random.default_rng(0).normal(size=(30, 3, 4))
    judgments = table(
        lambda item, writer, judge: given[item, "abc".index(writer), "abcd".index(judge)],
        item=range(30),
        writer="abc",
        judge="abcd",
    )
    whole = ranked(judgments, fit=False).gaps[0].outsiders.ci
    monkeypatch.setattr("otherhand.analysis.ranking.views.ROWS_AT_ONCE", 7)
    assert ranked(judgments, fit=False).gaps[0].outsiders.ci == pytest.approx(whole)
