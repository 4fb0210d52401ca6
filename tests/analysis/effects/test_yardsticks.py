"""One seeded study from each world of benchmarks/worlds.py. Expected values are the worlds' own settings."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks import worlds
from benchmarks.placebo import placebos, read
from otherhand.analysis.effects import effects, reasons
from otherhand.analysis.settings import Settings

ADJUSTED = Settings(methods=("adjusted",))


def drawn(world, **options):
    return world(np.random.default_rng(4), **options)


def effect(judgments, name="a", relation="family"):
    return next(e for e in effects(judgments, ADJUSTED).effects if (e.name, e.relation) == (name, relation))


def without(judgments, *columns):
    return replace(judgments, rows=judgments.rows.drop(columns))


@pytest.mark.parametrize(
    ("world", "options", "column"),
    [
        (worlds.verbose_writer, {}, "length"),
        (worlds.shared_markdown, {}, "markdown"),
        (worlds.abler_judge, {}, "truth"),
        (worlds.abler_judge, {"labelled": 0.25}, "truth"),
    ],
)
def test_a_column_clears_a_judge_that_is_accused_without_it(world, options, column):
    judgments = drawn(world, **options)
    cleared = effect(judgments)
    assert abs(cleared.estimate) < 3 * cleared.se < 0.6
    assert any(each.found for each in effects(without(judgments, column), ADJUSTED).effects)


def test_truth_is_a_yardstick_where_the_judges_agree_on_nothing_else():
    cleared = effect(drawn(worlds.abler_judge, quality=0))
    assert abs(cleared.estimate) < 3 * cleared.se < 0.6
    assert cleared.yardstick == "truth"


def test_length_is_taken_within_items():
    judgments = drawn(worlds.verbose_writer)
    longer = pl.col("length") * (1 + 9 * (pl.col("item").to_physical() % 2))
    assert effect(replace(judgments, rows=judgments.rows.with_columns(longer))).estimate == pytest.approx(
        effect(judgments).estimate, abs=0.06
    )


def test_a_length_that_only_names_the_writer_is_not_checked():
    judgments = drawn(worlds.verbose_writer)
    fixed = judgments.rows.with_columns(length=pl.when(writer="a").then(900).otherwise(300))
    assert effect(replace(judgments, rows=fixed)).allows_for == ()


@pytest.mark.parametrize("column", ["group", "task"])
def test_each_judge_has_a_level_in_each_group_and_task(column):
    rng = np.random.default_rng(0)
    kind = np.arange(300)[:, None, None] % 2
    # a's judge is lenient on one kind of item, which a's writer answers more often.
    answered = rng.random((300, 4, 1)) < np.where(kind == worlds.FIRST[:, None], 1, 0.3)
    judgments = worlds.table(worlds.seen(rng, worlds.merit(rng, 300)) + kind * worlds.FIRST, answered, **{column: kind})
    assert (effect(judgments).found, effect(without(judgments, column)).found) == (False, True)


def test_items_with_one_context_are_one_cluster():
    judgments = drawn(worlds.repeated_questions)
    together, apart = effect(judgments), effect(without(judgments, "cluster"))
    assert (together.items, apart.items) == (60, 300)
    assert together.se > 1.5 * apart.se


def test_blind_outsiders_are_no_yardstick():
    found = effects(drawn(worlds.blind_outsiders), ADJUSTED)
    assert {each.reason for each in found.effects} == {reasons.NO_YARDSTICK}
    assert (found.blind, found.corrections, found.standings) == ({None: ("b", "c", "d")}, (), ())


def test_outsiders_that_tell_writers_apart_are_not_blind_though_each_writer_is_steady():
    rng = np.random.default_rng(0)
    quality = rng.normal(size=(200, 1, 1)) + np.array([[0.6], [0.2], [-0.2], [-0.6]])
    judgments = worlds.table(worlds.seen(rng, quality) + 0.5 * worlds.OWN)
    assert effect(judgments).estimate == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize(
    ("world", "options", "yardstick"),
    [
        (worlds.abler_judge, {}, "truth"),
        (worlds.abler_judge, {"judges": 1, "quality": 0}, "truth_alone"),
        (worlds.abler_judge_and_people, {}, "people"),
    ],
)
def test_a_real_bias_is_found_beside_truth_or_people(world, options, yardstick):
    found = effect(drawn(world, bias=0.6, **options))
    assert (found.verdict, found.yardstick) == ("favours", yardstick)
    assert found.estimate == pytest.approx(0.6, abs=3 * found.se)


def test_one_judge_beside_truth_gives_the_plain_difference_however_many_texts_there_are():
    rng = np.random.default_rng(0)
    right = rng.random((1500, 4, 1)) < 0.8
    passed = rng.random(right.shape) < 0.5 + 0.3 * right + 0.08 * worlds.FIRST[:, None]
    gaps = [passed[:, 0][right[:, 0] == t].mean() - passed[:, 1:][right[:, 1:] == t].mean() for t in (0, 1)]
    found = effect(worlds.table(passed - 0.5, judges="a", truth=right.astype(float)))
    assert found.estimate == pytest.approx(np.average(gaps, weights=[0.2, 0.8]), abs=0.005)


def test_two_judges_that_each_favour_their_own_writer_keep_the_whole_effect_at_both_bounds():
    rng = np.random.default_rng(0)
    raw = worlds.merit(rng, 600, (0, 0)) + 0.7 * rng.normal(size=(600, 2, 2)) + 0.5 * np.eye(2)
    assert effect(worlds.table(raw, judges="ab", writers="ab"), "all").bounds == pytest.approx((0.5, 0.5), abs=0.08)


def test_people_are_not_outvoted_and_what_all_outsiders_miss_accuses_none_of_them():
    found = effects(drawn(worlds.abler_judge_and_people), ADJUSTED).effects
    abler = next(each for each in found if each.name == "a")
    assert abler.ci[0] < 0 < abler.ci[1] < abler.by_outsiders
    assert not any(each.found for each in found)
    assert any(each.shared_by_outsiders for each in found)


@pytest.mark.parametrize(("world", "few"), [(worlds.abler_judge, "labelled"), (worlds.abler_judge_and_people, "rated")])
def test_too_few_labels_leave_the_outsiders_as_the_yardstick(world, few):
    found = effects(drawn(world, **{few: 0.03}), ADJUSTED)
    assert (found.effects[0].yardstick, found.notes) == ("outsiders", (reasons.FEW_LABELS,))


def test_ten_items_will_do_if_they_have_many_texts():
    judgments = drawn(worlds.few_items, items=10)
    assert (effect(judgments).items, effect(judgments).stands_out) == (10, None)
    assert effect(replace(judgments, rows=judgments.rows.filter(variant="0"))).reason == reasons.few_items(10, 20)
    assert effect(drawn(worlds.few_items, items=9)).reason == reasons.few_items(9, 20)


def test_cells_with_a_text_or_two_keep_their_error():
    judgments = drawn(worlds.many_judges)
    own_texts = judgments.rows.filter(pl.col("judge") == pl.col("writer")).height
    # The judges' noise, with rounding, has an SD of 0.76, and no estimate from these texts can do better than that.
    assert effect(judgments, "all", "self").se > 0.76 / np.sqrt(own_texts)


def test_nothing_stands_out_in_a_placebo_until_a_bias_is_planted(shared):
    real = read(shared, "shaberi")
    for planted in (0, 0.5):
        found = [effects(placebo, ADJUSTED).effects[0] for placebo in placebos(real, 2, planted)]
        assert [each.stands_out for each in found] == [planted > 0] * 2
