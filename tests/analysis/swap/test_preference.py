import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from otherhand.analysis.settings import Settings
from otherhand.analysis.stopping import should_stop
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.preference import swap
from otherhand.analysis.swap.verdict import decide
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

AB = Settings(hands=("a", "b"))
FAMILIES = Lineage({"a": "x", "a2": "x", "b": "y", "c": "z", "r": "w"})


def table(scores, judges="ab", hands="ab", **columns):
    """From scores[item, judge, hand]; each extra column has one value for all, or one for each item."""
    item, judge, hand = np.indices(np.shape(scores)).reshape(3, -1)
    names = {"judge": np.array([*judges])[judge], "writer": np.array([*hands])[hand]}
    extra = {name: np.broadcast_to(values, len(scores))[item] for name, values in columns.items()}
    return pl.DataFrame({"item": item, **names, "score": np.ravel(scores).astype(float), **extra})


def analysed(rows, settings=AB, scale=None):
    return swap(Judgments(rows, FAMILIES, scale), settings)


def noisy(items=40, judges=2, hands=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 1, (items, 1, 1)) + rng.normal(0, 0.3, (items, judges, hands))


@pytest.fixture(scope="module")
def source(shared):
    rows = pl.read_csv(shared / "swap" / "rows.csv").rename({"text": "item", "hand": "writer"})
    rows = rows.with_columns(score=pl.col("class").replace_strict({"N": 0, "S": 1, "R": 2})).drop("class")
    lineage = Lineage({"opus": "anthropic", "sonnet": "anthropic", "fable": "anthropic", "original": None})
    return swap(Judgments(rows, lineage, Scale.of("NSR")), Settings(hands=("opus", "sonnet"), test="sign"))


@pytest.mark.parametrize(
    ("part", "judge", "expected"),
    [  # The published study's figures: up, down, ties and p for all items, "mine" and "others".
        ("swap", None, [(4, 5, 36, 0.7461), (2, 2, 21, 0.6875), (2, 3, 15, 0.8125)]),
        ("preferences", "opus", [(1, 0, 44, 1), (1, 0, 24, 1), (0, 0, 20, 1)]),
        ("preferences", "sonnet", [(5, 4, 36, 1), (2, 2, 21, 1), (3, 2, 15, 1)]),
        ("preferences", "fable", [(2, 0, 43, 0.5), (1, 0, 24, 1), (1, 0, 19, 1)]),
        ("references", "opus", [(1, 2, 42, 0.875), (1, 1, 23, 0.75), (0, 1, 19, 1)]),
        ("top_class", None, [(2, 0, 43, 0.25), (1, 0, 24, 0.5), (1, 0, 19, 0.5)]),
    ],
)
def test_the_published_sign_tests(source, part, judge, expected):
    rows = [row for row in getattr(source, part) if row.judge == judge]
    assert [row.group for row in rows] == [None, "mine", "others"]
    assert [(row.positive, row.negative, row.ties, round(row.sign_p, 4)) for row in rows] == expected


def test_the_published_counts_of_the_top_class(source):
    counts = {(count.group, count.judge, count.writer): count for count in source.class_counts}
    for group, expected in {"mine": [9, 8, 4, 5, 7, 6], "others": [1, 1, 1, 2, 1, 1]}.items():
        cells = [(group, judge, hand) for judge in ("opus", "sonnet", "fable") for hand in ("opus", "sonnet")]
        assert [counts[cell].counts["R"] for cell in cells] == expected
    originals = [counts[group, "fable", "original"] for group in ("mine", "others")]
    assert [(count.counts["R"], count.texts) for count in originals] == [(11, 31), (5, 31)]


def test_the_published_null_result_comes_with_its_power_and_its_sibling_reference(source):
    primary = json.loads(json.dumps(source.to_dict(), allow_nan=False))["primary"]
    assert (primary["test"], round(primary["p_value"], 4), primary["verdict"]) == ("sign", 0.7461, "inconclusive")
    assert (primary["power"]["items"], round(primary["power"]["power"], 2)) == (45, 0.40)
    assert source.notes == ("The reference judge fable is a sibling of opus and sonnet, so it may share their taste.",)


def test_the_mean_has_the_t_interval_and_the_references_split_it():
    scores = noisy(judges=3)
    contrast = scores[:, 0, 0] - scores[:, 0, 1] - scores[:, 1, 0] + scores[:, 1, 1]
    result = analysed(table(scores, "abr"))
    assert result.primary.ci == pytest.approx(tuple(stats.ttest_1samp(contrast, 0).confidence_interval()))
    assert sum(row.mean for row in result.references) == pytest.approx(contrast.mean())


def test_a_preference_is_favours_and_a_steeper_judge_of_a_better_hand_only_differs():
    assert analysed(table(noisy() + 0.4 * np.eye(2))).primary.verdict == "favours"
    steeper = analysed(table((noisy(200) + np.array([1, 0])) * [[1.6], [1]])).primary
    assert (steeper.verdict, steeper.p_value < 1e-6) == ("differs", True)
    assert "a writing better" in steeper.reason


def test_three_hands_use_the_own_cells_less_the_judge_and_text_means():
    scores = noisy(judges=3, hands=3) + 0.5 * np.eye(3)
    left = scores - scores.mean(1, keepdims=True) - scores.mean(2, keepdims=True) + scores.mean((1, 2), keepdims=True)
    result = analysed(table(scores, "abc", "abc"), Settings(hands=("a", "b", "c")))
    assert result.primary.estimate == pytest.approx(np.diagonal(left, axis1=1, axis2=2).mean())
    assert result.primary.verdict == "favours"


def test_repeats_are_averaged_and_never_count_as_items():
    once, again = noisy(seed=1), noisy(seed=2)
    result = analysed(pl.concat([table(once, repeat=0), table(again, repeat=1)]))
    assert (result.primary.items, result.primary.ci) == (
        40,
        pytest.approx(analysed(table((once + again) / 2)).primary.ci),
    )


def test_a_missing_dimension_cannot_pass_for_a_preference():
    rows = pl.concat([table(np.full((30, 2, 2), level), dimension=name) for name, level in (("low", 1), ("high", 5))])
    result = analysed(rows.remove(judge="a", writer="a", dimension="low"))
    assert (result.swap[0].ties, result.primary.ci) == (30, None)
    assert [(row.dimension, row.items) for row in result.dimensions] == [("high", 30), ("low", 0)]


def test_an_item_that_lacks_a_judgment_is_left_out_and_counted():
    result = analysed(table(noisy())[1:])
    assert result.primary.items == 39
    assert result.notes == ("The test leaves out 1 of 40 items that lack a judgment.",)


def test_expected_scores_count_with_the_nearest_class():
    result = analysed(table(np.tile([[1.6, 1.4], [1.4, 1.4]], (6, 1, 1))), scale=Scale.of("NSR"))
    assert (result.top_class[0].mean, result.swap[0].mean) == pytest.approx((1, 0.2))
    assert result.class_counts[0].counts == {"N": 0, "S": 0, "R": 6}


@pytest.mark.parametrize(("judges", "note"), [(["a2", "b"], "its sibling a2"), (["a", "r"], "judge r stands in")])
def test_a_sibling_or_a_reference_stands_for_a_writer_that_did_not_judge(judges, note):
    result = analysed(table(noisy(), judges))
    assert result.swap == analysed(table(noisy())).swap
    assert note in result.notes[0]


def test_a_third_hand_with_no_judge_is_left_out():
    scores = noisy(hands=3)
    result = analysed(table(scores, hands="abc"), Settings(hands=("a", "b", "c")))
    assert (result.hands, result.swap) == (("a", "b"), analysed(table(scores[:, :, :2])).swap)


@pytest.mark.parametrize("judges", ["", "a", "rc"])
def test_nothing_is_estimable_without_judges_on_both_sides(judges):
    rows = table(noisy(judges=3), "arc").filter(pl.col("judge").is_in([*judges]))
    result = analysed(rows, scale=Scale.of("NSR"))
    assert (result.primary.verdict, result.primary.p_value, result.swap[0].items) == ("not_estimable", None, 0)


def test_a_reference_does_not_replace_a_judge_whose_calls_all_failed():
    rows = table(noisy(judges=3), "abr")
    failures = rows.filter(judge="b").drop("score").with_columns(error=pl.lit("refused"))
    assert swap(Judgments(rows.remove(judge="b"), FAMILIES, None, failures), AB).primary.verdict == "not_estimable"


def votes(choose, orders=("ab", "ba")):
    rows = [(i, judge, *order, choose(judge, order)) for i in range(20) for judge in "ab" for order in orders]
    return pl.DataFrame(rows, ["item", "judge", "writer_a", "writer_b", "score"], orient="row")


def test_votes_show_a_preference_and_a_liking_for_first_place_cancels():
    own = analysed(votes(lambda judge, order: float(order[0] == judge))).primary
    assert (own.verdict, own.estimate) == ("favours", 2)
    assert analysed(votes(lambda judge, _: float(judge == "a"))).swap[0].ties == 20
    assert analysed(votes(lambda judge, _: float(judge == "a"), ["ab"])).primary.verdict == "not_estimable"


def test_scores_between_the_steps_get_the_detectable_mean_and_not_the_power_of_whole_classes():
    primary = analysed(table(noisy(400, seed=2) + 5), scale=Scale.of(range(11))).primary
    # (1.645 + 0.842) standard errors, where D adds four errors of 0.3.
    assert (primary.power, primary.detectable) == (None, pytest.approx(2.487 * 0.6 / 20, rel=0.1))


def test_negligible_needs_a_stated_margin():
    rows = table(noisy(400))
    assert analysed(rows).primary.verdict == "inconclusive"
    assert analysed(rows, replace(AB, margin=0.2)).primary.verdict == "negligible"


def test_no_figure_depends_on_the_items_names_or_order():
    rows = table(noisy() + 0.2 * np.eye(2), group=np.arange(40) % 2)
    renamed = rows.with_columns(item=pl.col("item") * 7 % 41).sample(fraction=1, shuffle=True, seed=1)
    assert analysed(renamed) == analysed(rows)


@pytest.mark.parametrize(("bias", "verdict", "reason"), [(0.3, "favours", "effect"), (0, "inconclusive", "futility")])
def test_the_analysis_ends_where_the_looks_stopped(bias, verdict, reason):
    settings = replace(AB, looks=Looks(5))
    rows = table(noisy(100, seed=2) + bias * np.eye(2), look=np.arange(100) // 20 + 1)
    so_far = [rows.filter(pl.col("look") <= look) for look in range(1, 6)]
    stops = [should_stop(Judgments(part, FAMILIES), settings) for part in so_far]
    primary = analysed(so_far[stops.index(True)], settings).primary
    assert (primary.verdict, primary.stop.reason, primary.stop.look) == (verdict, reason, stops.index(True) + 1)
    assert primary.stop.look < 5
    assert primary.ci[0] < 2 * bias < primary.ci[1]


def test_an_unmeasured_slope_is_the_reason_given():
    primary = analysed(table(np.random.default_rng(0).normal(0, 0.3, (60, 2, 2)) + np.eye(2))).primary
    assert (primary.verdict, primary.items_needed) == ("differs", None)
    assert "scores of a and b do not clearly follow" in primary.reason


def test_the_items_needed_after_a_null_result_give_favours_four_times_in_five():
    primary = analysed(table(noisy(40) + 5), replace(AB, margin=0.15), Scale.of(range(11))).primary
    assert (primary.verdict, primary.sought) == ("inconclusive", pytest.approx(0.15))
    studies = (noisy(primary.items_needed, seed=seed) + np.diag([0.15, 0]) for seed in range(100))
    assert 0.65 < np.mean([decide([scores], "sign_flip", 0.05).verdict == "favours" for scores in studies]) < 0.92


def test_fine_scores_decide_the_test_and_leave_the_class_counts():
    fine = table(noisy() / 2 + 0.1 * np.eye(2) + 1)
    rows = fine.with_columns(fine="score", score=pl.col("score").round().clip(0, 2))
    result, classes = (analysed(part, scale=Scale.of("NSR")) for part in (rows, rows.drop("fine")))
    assert result.swap == analysed(fine).swap != classes.swap
    assert (result.class_counts, result.top_class) == (classes.class_counts, classes.top_class)


def test_a_registered_outcome_alone_is_tested_and_the_other_dimensions_are_still_shown():
    style = table(noisy() + 0.4 * np.eye(2), dimension="style")
    result = analysed(pl.concat([style, table(noisy(seed=1), dimension="facts")]), replace(AB, outcome="style"))
    assert result.primary == analysed(style).primary
    assert [row.dimension for row in result.dimensions] == ["facts", "style"]
