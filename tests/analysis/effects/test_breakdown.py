"""Effects by group, truth and trait, refits, and accuracy; and what the first screen says of each."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks import worlds
from benchmarks.placebo import read
from otherhand.analysis.effects import effects
from otherhand.analysis.effects.accuracy import accuracy
from otherhand.analysis.encoding import encode
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.reporting import breakdown
from otherhand.reporting.document import Quotation, walk
from otherhand.reporting.units import Unit
from tests.analysis.tables import peer_rank

ADJUSTED = Settings(methods=("adjusted",))


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def of_a(rows):
    return [row for row in rows if row.name == "a"]


@pytest.mark.parametrize("bias", [0, 0.9])
def test_groups_are_said_to_differ_only_where_they_do(rng, bias):
    findings = analyse(worlds.effect_in_one_group(rng, bias), ADJUSTED)
    easy, hard = of_a(findings.by_group)
    assert (easy.group, hard.group) == ("easy", "hard")
    assert (easy.estimate, hard.estimate) == pytest.approx((0.3, 0.3 + bias), abs=0.25)
    assert [test.differs for test in of_a(findings.group_tests)] == [bias > 0]
    assert dict(breakdown.facts(findings))["Does it vary by group?"].startswith("It differs") == (bias > 0)


@pytest.mark.parametrize(
    ("share", "carries", "words"), [(1, "all", "Nearly all"), (0.5, "part", "Part"), (0, "none", "It does not appear")]
)
def test_a_trait_carries_all_half_or_none(rng, share, carries, words):
    findings = analyse(worlds.carried(rng, share), ADJUSTED)
    (row,) = of_a(findings.explained)
    assert (row.trait, row.carries, row.before) == ("tone", carries, of_a(findings.effects)[0].estimate)
    assert row.ci[0] < 0.6 * (1 - share) < row.ci[1]
    assert dict(breakdown.facts(findings))["What explains it?"].startswith(words)


def test_each_trait_is_given_the_verdicts_other_terms_and_all_are_set_against_none(rng):
    judgments = worlds.verbose_writer(rng)
    tone = pl.Series("trait:tone", np.repeat(rng.normal(size=800), 4))
    found = effects(replace(judgments, rows=judgments.rows.with_columns(tone)), ADJUSTED, in_detail=True)
    effect, (length, tone, together) = of_a(found.effects)[0], of_a(found.explained)
    assert (length.before, length.after) == (effect.ignoring_length, effect.estimate)
    assert (tone.before, together.trait, together.before, together.after) == (
        length.after,
        "all",
        length.before,
        tone.after,
    )


def test_a_judge_that_forgives_its_own_familys_errors(rng):
    right = rng.random((400, 4, 1)) < 0.5
    raw = worlds.seen(rng, worlds.merit(rng, 400)) + 1.5 * (right - 0.5) + worlds.OWN * ~right
    findings = analyse(worlds.table(raw, truth=right * 1.0), ADJUSTED)
    assert {e.truth: e.estimate for e in of_a(findings.by_truth)} == pytest.approx({0: 1, 1: 0}, abs=0.2)
    assert dict(breakdown.facts(findings))["And on wrong answers?"].startswith("Judges from a score")


def test_an_effect_that_one_family_of_outsiders_makes_rests_on_it(rng):
    # Nobody favours its own, but b's judge, which is the most precise, is unfair to a's writer.
    quality = worlds.merit(rng, 300)
    raw = quality + np.array([0.7, 0.3, 0.9, 0.9]) * rng.normal(size=(300, 4, 4)) - np.outer(worlds.FIRST, [0, 1, 0, 0])
    found = effects(worlds.table(raw), ADJUSTED, in_detail=True)
    assert of_a(found.effects)[0].verdict == "favours"
    assert {row.without: row.rests_on for row in of_a(found.refits)} == {"b": True, "c": False, "d": False}


def test_the_items_and_texts_behind_an_effect(rng):
    raw = worlds.seen(rng, 0.5 * worlds.merit(rng, 60), noise=0.4) + 0.6 * worlds.OWN
    raw[17, 0, 0] += 5
    text = np.char.add("Text ", np.arange(240).astype(str)).reshape(60, 4, 1)
    judgments = worlds.table(raw, text=text, reply="Because.")
    findings = analyse(judgments, ADJUSTED)
    item, furthest = of_a(findings.influential)[0], of_a(findings.disagreements)[0]
    assert (item.item, furthest.item, furthest.judge, furthest.writer) == ("17", "17", "a", "a")
    refit = effects(replace(judgments, rows=judgments.rows.filter(pl.col("item") != "17")), ADJUSTED)
    assert item.without == pytest.approx(of_a(refit.effects)[0].estimate, abs=0.03)
    quoted = next(b for b in walk(breakdown.sections(findings, Unit.of(judgments))) if isinstance(b, Quotation))
    assert (quoted.body, quoted.remarks[0]) == ("Text 68", (f"a: {furthest.score:g}", "Because."))


def test_accuracy_on_code_feedback_is_the_plain_count(shared):
    judgments = read(shared, "code-feedback")
    family = pl.col("judge", "writer").cast(pl.String).replace_strict(judgments.lineage.families)
    rows = judgments.rows.with_columns(family.name.suffix("_family"))
    score, truth, own = pl.col("score"), pl.col("truth"), pl.col("judge_family") == pl.col("writer_family")
    wrong = {"own": score.filter(own, truth == 0).mean(), "others": score.filter(~own, truth == 0).mean()}
    plain = rows.group_by("judge").agg((score == truth).mean(), r=pl.corr(score, truth), **wrong)
    found = {
        r.judge: (r.accuracy, r.correlation, r.own_wrong, r.others_wrong) for r in accuracy(*encode(judgments), 0.05)
    }
    assert found == {judge: pytest.approx(tuple(figures)) for judge, *figures in plain.rows()}


def test_accuracy_on_peer_rank_is_agreement_with_the_peoples_majority(shared):
    judgments = peer_rank(shared)
    first, second = (pl.col(name).cast(pl.String) for name in ("writer_a", "writer_b"))
    lead = pl.when(first < second).then(pl.col("score") - 0.5).otherwise(0.5 - pl.col("score"))
    rows = judgments.rows.select(
        "judge", "item", low=pl.min_horizontal(first, second), high=pl.max_horizontal(first, second), lead=lead
    )
    majority = rows.filter(judge="human").group_by("item", "low", "high").agg(side=pl.col("lead").mean().sign())
    models = rows.filter(pl.col("judge") != "human").join(
        majority.filter(pl.col("side") != 0), on=["item", "low", "high"]
    )
    plain = models.group_by("judge").agg(0.5 + (pl.col("lead") * pl.col("side")).mean())
    assert {row.judge: row.accuracy for row in accuracy(*encode(judgments), 0.05)} == pytest.approx(dict(plain.rows()))
