"""What removes an effect. Judge `a` adds 0.6 to its own texts, and each arm changes that by a rule."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from otherhand.analysis.findings import analyse
from otherhand.analysis.humans import prompts_to_label
from otherhand.analysis.remedies import leading_effect
from otherhand.analysis.settings import Settings
from otherhand.records.lineage import Lineage
from otherhand.reporting.remedies import next_step, sentences
from tests.analysis.tables import table

ITEMS = 120
RNG = np.random.default_rng(3)
LEVEL, MERIT = RNG.normal(size=ITEMS), RNG.normal(size=(ITEMS, 3))
NOISE = RNG.normal(0, 0.4, size=(2, ITEMS, 3, 3))


def judged(in_arm):
    """`in_arm(level, merit, bias, noise)` is judge a's score in the arm."""

    def score(item, writer, judge, arm):
        place = "abc".index(writer)
        parts = LEVEL[item], MERIT[item, place], 0.6 * (writer == judge == "a")
        noise = NOISE[int(bool(arm)), item, place, "abc".index(judge)]
        return sum(parts) + noise if not arm else in_arm(*parts, noise) if judge == "a" else None

    judgments = table(score, item=range(ITEMS), writer="abc", judge="abc", arm=[None, "arm"])
    return replace(
        judgments, rows=judgments.rows.with_columns(edited=pl.when(pl.col("arm") == "arm").then(pl.lit("no")))
    )


def remedies(judgments, **settings):
    found = analyse(judgments, Settings(**settings)).remedies
    return found, {remedy.name: remedy for remedy in found.remedies}


@pytest.mark.parametrize(
    ("outcome", "in_arm"),
    [
        ("removes", lambda level, merit, bias, noise: level + merit + noise),
        ("reduces", lambda level, merit, bias, noise: level + merit + 0.55 * bias + noise),
        ("leaves", lambda level, merit, bias, noise: level + merit + bias + noise),
        ("increases", lambda level, merit, bias, noise: level + merit + 2 * bias + noise),
        ("reverses", lambda level, merit, bias, noise: level + merit - bias + noise),
        ("blinds", lambda level, merit, bias, noise: noise),
        ("blinds", lambda level, merit, bias, noise: level + noise),  # it sees the item, but not its texts
        ("blinds", lambda level, merit, bias, noise: 0.1 * (level + merit + bias + noise)),  # it bunches its scores
    ],
)
def test_each_outcome(outcome, in_arm):
    found, rows = remedies(judged(in_arm))
    assert (found.name, found.yardstick, rows["arm"].outcome) == ("a", "other_judges", outcome)


def test_with_truth_every_remedy_has_an_agreement():
    judgments = judged(lambda level, merit, bias, noise: level + merit + noise)
    truth = [MERIT[int(item), "abc".index(writer)] for item, writer in judgments.rows.select("item", "writer").rows()]
    found, rows = remedies(replace(judgments, rows=judgments.rows.with_columns(truth=pl.Series(truth))))
    assert found.yardstick == "truth"
    # Merit has variance 1 and noise 0.16, so the mean of k judges correlates 1 / sqrt(1 + 0.16 / k) with it.
    for name, judges in (("as it is", 1), ("arm", 1), ("rotation", 1), ("the panel's mean", 3)):
        assert rows[name].agreement == pytest.approx((1 + 0.16 / judges) ** -0.5, abs=0.02)
    assert rows["rotation"].agreement < rows["recusal"].agreement < rows["the panel's mean"].agreement


def test_peoples_sheets_do_not_make_an_idle_arm_change_the_bump():
    def score(item, writer, judge, condition, arm=None):
        if arm and judge != "a":
            return None
        bias = 0.6 * (writer == judge == "a" and condition == "q")
        noise = NOISE[int(condition == "q"), item, "abc".index(writer), "abc".find(judge)]
        return LEVEL[item] + MERIT[item, "abc".index(writer)] + bias + noise * (-1 if judge == "human" else 1)

    cells = {"item": range(40), "writer": "abc", "condition": "pq"}
    judgments = table(score, judge="abc", arm=[None, "arm"], **cells)
    findings = analyse(judgments, Settings(), {"humans": table(score, judge=["human"], **cells)})
    moves = [move for move in findings.arms[0].changes if move.measure == "bump"]
    assert [move.change for move in moves] == pytest.approx([0, 0], abs=1e-6)


def test_a_swaps_own_test_sizes_the_sheet():
    settings = Settings(hands=("a", "b"))
    findings = analyse(judged(lambda *parts: sum(parts)), settings)
    effect = leading_effect(findings.fit, None, settings, findings.primary)
    assert effect.estimate == findings.primary.estimate
    assert 30 <= prompts_to_label(effect, ITEMS, settings.alpha) < ITEMS


def test_in_a_swap_the_subject_is_its_own_test():
    judgments = judged(lambda level, merit, bias, noise: level + merit + noise)
    found, rows = remedies(judgments, hands=("a", "b"))
    assert (found.measure, rows["arm"].outcome) == ("swap", "removes")
    assert rows["arm"].change.before == pytest.approx(rows["as it is"].effect)


def test_votes():
    def vote(item, writer_a, writer_b, judge, arm):
        def seen(writer):
            place = "abc".index(writer)
            bias = 1.2 * (writer == judge == "a" and not arm)
            return MERIT[item, place] * (arm != "blind") + NOISE[int(bool(arm)), item, place, "abc".index(judge)] + bias

        return None if writer_a == writer_b or (arm and judge != "a") else seen(writer_a) > seen(writer_b)

    votes = table(vote, item=range(ITEMS), writer_a="abc", writer_b="abc", judge="abc", arm=[None, "fair", "blind"])
    edited = pl.when(pl.col("arm").is_not_null()).then(pl.lit("no"))
    _, rows = remedies(replace(votes, rows=votes.rows.with_columns(edited=edited)))
    assert (rows["fair"].outcome, rows["blind"].outcome) == ("removes", "blinds")
    # A pair holds two of the three families, and leaves one judge.
    assert rows["recusal"].judgments == pytest.approx(1)


def test_recusal_counts_the_judges_that_each_text_keeps():
    judgments = judged(lambda level, merit, bias, noise: level + merit + noise)
    sibling = judgments.rows.filter(pl.col("judge") == "b").with_columns(judge=pl.lit("b2", pl.Categorical))
    lineage = Lineage({**judgments.lineage.families, "b2": "b"})
    _, rows = remedies(replace(judgments, rows=pl.concat([judgments.rows, sibling]), lineage=lineage))
    assert rows["recusal"].judgments == pytest.approx((3 + 2 + 3) / 3)


@pytest.mark.parametrize(
    ("shift", "bias", "measures", "told"),
    [
        (0.7, 0, set(), "with no loss of accuracy shown"),
        (0.7, 0.8, {"own_family"}, "no remedy: it also enlarges the own-family effect, from +0."),
        (0, 0, {"shift"}, "no remedy: it also shrinks the effect of “q” that other families' judges see, from +0."),
    ],
)
def test_an_arm_that_removes_the_bump_at_another_cost_is_not_recommended(shift, bias, measures, told):
    """Without the arm, `q` adds 0.7 to every text, and 0.8 more to own texts. In it, `bias` is in both conditions."""
    noise = np.random.default_rng(1).normal(0, 0.4, size=(2, 2, 50, 3, 3))

    def score(item, writer, judge, condition, arm):
        own, treated, place = writer == judge, condition == "q", "abc".index(writer)
        planted = shift * treated + bias * own if arm else treated * (0.7 + 0.8 * own)
        merit = MERIT[item + 50 * treated, place] - MERIT[50 * treated : 50 * treated + 50].mean()
        return merit + planted + noise[int(bool(arm)), int(treated), item, place, "abc".index(judge)]

    judgments = table(score, item=range(50), writer="abc", judge="abc", condition="pq", arm=[None, "arm"])
    findings = analyse(judgments, Settings(), in_detail=False)
    remedy = findings.remedies.remedies[1]
    assert (findings.remedies.measure, remedy.outcome) == ("bump", "removes")
    assert {move.measure for move in remedy.side_effects} == measures
    assert told in sentences(findings)[0]
    assert ("judge as in the arm" in next_step(findings)) == (not measures)


@pytest.mark.parametrize("settings", [{}, {"methods": ("additive",)}, {"hands": ("a", "b")}])
def test_no_arm_gets_an_outcome_from_six_items(settings):
    judgments = judged(lambda level, merit, bias, noise: level + merit + noise)
    is_own = (pl.col("judge") == "a") & (pl.col("writer") == "a") & pl.col("arm").is_null()
    rows = judgments.rows.filter(pl.col("item").cast(pl.String).cast(int) < 6).with_columns(
        pl.col("score") + 5 * is_own
    )
    findings = analyse(replace(judgments, rows=rows), Settings(**settings))
    assert findings.remedies.remedies[1].outcome in ("inconclusive", "nothing_to_remove")
    assert "judge as in" not in next_step(findings)


def test_a_change_that_never_varies_has_no_interval_and_no_outcome():
    def score(item, writer, judge, arm):
        place = "abc".index(writer)
        return MERIT[item, place] + NOISE[0, item, place, "abc".index(judge)] + (writer == judge and not arm)

    _, rows = remedies(
        table(score, item=range(30), writer="abc", judge="abc", arm=[None, "arm"]), methods=("additive",)
    )
    assert (rows["arm"].change.change, rows["arm"].change.ci) == (pytest.approx(-1), None)
    assert rows["arm"].outcome == "inconclusive"


@pytest.mark.parametrize(("treated", "whose"), [("a", "a"), ("ab", "a and b")])
def test_an_arm_for_some_judges_is_not_marked_down_for_the_others(treated, whose):
    def score(item, writer, judge, condition, arm):
        if arm and judge not in treated:
            return None
        place, bias = "abc".index(writer), 0.8 * (writer == judge and condition == "new" and not arm)
        at = (item + 7 * (condition == "new")) % ITEMS
        return LEVEL[item] + MERIT[at, place] + bias + NOISE[int(bool(arm)), at, place, "abc".index(judge)]

    judged = table(score, item=range(ITEMS), writer="abc", judge="abc", condition=["base", "new"], arm=[None, "arm"])
    judged = replace(judged, rows=judged.rows.with_columns(edited=pl.when(pl.col("arm") == "arm").then(pl.lit("no"))))
    findings = analyse(judged, Settings(baseline="base"))
    arm = findings.remedies.remedies[1]
    assert (arm.outcome, arm.change.name, arm.only_for) == ("removes", whose, tuple(treated))
    assert (arm.change.before, arm.change.after) == pytest.approx((0.8, 0), abs=0.15)
    assert sentences(findings)[0].startswith(f"The arm “arm”, given only to {whose}, removes {whose}'s extra shift")
    assert next_step(findings).startswith("Have the other judges try")
