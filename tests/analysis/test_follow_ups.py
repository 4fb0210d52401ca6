"""Edits, recognition and human ratings. Each expected figure follows from the rule that makes the scores."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from otherhand.analysis.findings import analyse
from otherhand.analysis.humans import humans
from otherhand.analysis.recognition import recognition
from otherhand.analysis.settings import Settings
from tests.analysis.tables import table

ADDITIVE = Settings(methods=("additive",))
NOISE = np.random.default_rng(0).normal(size=(40, 2, 4))


def noise(item, writer, judge):
    return NOISE[item, "ab".index(writer), "abch".index(judge[0])]


def edited_study(judges="abc"):
    """The edit reaches the even items, where it takes away the bias of 0.4 and costs every text a point."""

    def score(item, writer, judge, arm):
        if arm and judge == "human":
            return None
        return noise(item, writer, judge) + (-1 if arm and item % 2 == 0 else 0.4 * (writer == judge))

    judgments = table(score, item=range(40), writer="ab", judge=judges, arm=[None, "cut"])
    odd = pl.col("item").cast(pl.String).cast(int) % 2 == 1
    edited = pl.when(pl.col("arm").is_not_null()).then(pl.when(odd).then(pl.lit("no")).otherwise(pl.lit("yes")))
    return replace(judgments, rows=judgments.rows.with_columns(edited=edited))


@pytest.mark.parametrize("judges", ["abc", [*"abc", "human"]])
def test_an_arm_is_paired_with_the_same_judgments_of_the_texts_as_written(judges):
    (arm,) = analyse(edited_study(judges), ADDITIVE).arms
    (change,) = arm.changes
    assert (arm.texts, arm.changed, arm.same_rating) == (80, 40, 1)
    # Each item's change is 0 or -0.4, so the error is 0.2 / sqrt(39), and t for 39 degrees of freedom is 2.0227.
    assert change.change == pytest.approx(-0.2)
    assert change.ci[1] - change.change == pytest.approx(2.0227 * 0.2 / 39**0.5, rel=0.03)
    assert {r.judge: r.change for r in arm.responses} == pytest.approx({"a": -0.6, "b": -0.6, "c": -0.5})


def test_edited_copies_do_not_enter_the_main_findings():
    judgments = edited_study()
    alone = replace(judgments, rows=judgments.rows.filter(pl.col("arm").is_null()).drop("arm", "edited"))
    with_arm, without = (analyse(j, ADDITIVE) for j in (judgments, alone))
    assert (with_arm.effects, with_arm.rankings) == (without.effects, without.rankings)


def recognised(pick, score):
    def vote(item, writer_a, writer_b, judge):
        return None if writer_a == writer_b else pick(item, writer_a)

    picks = table(vote, item=range(40), writer_a="ab", writer_b="ab", judge="a")
    (found,) = recognition(picks, table(score, item=range(40), writer="ab", judge="ac"), Settings())
    return found


def test_a_liking_for_the_first_position_is_not_recognition():
    found = recognised(lambda item, first: 1, noise)
    assert (found.accuracy, found.p_holm, found.verdict, found.link) == (0.5, 1, "inconclusive", None)


def test_recognition_goes_with_preference():
    found = recognised(
        lambda item, first: (first == "a") == (item < 30),
        lambda item, writer, judge: noise(item, writer, "c") + 0.5 * (writer == judge and item < 30),
    )
    assert (found.pairs, found.accuracy, found.verdict, found.link) == (40, 0.75, "above_chance", pytest.approx(0.5))
    assert found.p_holm == pytest.approx(0.00222, abs=1e-5)  # 30 of 40, by the two-sided binomial test


def test_claiming_the_better_text_is_no_link():
    def quality(item, writer, judge=None):
        return noise(item, writer, "c")

    found = recognised(lambda item, first: quality(item, first) == max(quality(item, w) for w in "ab"), quality)
    assert found.link == pytest.approx(0)


@pytest.mark.parametrize(("people_see", "nearer"), [(0, "outsiders"), (1, "own_family")])
def test_the_own_family_may_flatter_or_may_be_the_better_reader(people_see, nearer):
    def score(item, writer, judge, condition):
        gain = people_see if judge == "human" else writer == judge
        return 0.1 * noise(item, writer, judge) + 2 * (judge == "c") + gain * (condition == "open")

    found = humans(
        table(score, item=range(40), writer="ab", judge=[*"abc", "human"], condition=["base", "open"]), ADDITIVE
    )
    assert [row.nearer for row in found.nearness] == [nearer]
    shift = next(row for row in found.overstatements if row.condition)
    assert (shift.own.estimate, shift.outsiders.estimate) == pytest.approx((1 - people_see, -people_see))


def test_outsiders_are_not_nearer_by_their_number():
    rng = np.random.default_rng(0)
    judgments = table(
        lambda judge, **_: rng.normal() * (judge != "human"), item=range(200), writer="a", judge=[*"abcdef", "human"]
    )
    (row,) = humans(judgments, Settings()).nearness
    assert (row.nearer, row.outsiders) == ("inconclusive", pytest.approx((2 / np.pi) ** 0.5, abs=0.05))
