"""A framing study's first screen, on a design of 10 questions, 6 rephrasings and 4 framings."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest

from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale
from otherhand.reporting import diagnostics, framing
from otherhand.reporting.effects import UNCORRECTED
from otherhand.reporting.methods import methods
from otherhand.reporting.units import Unit

CONDITIONS = ("adversarial", "invited", "silent", "standard")


def judgments(bump, seed=0, signs=(1, 1)):
    """Under `invited`, each judge adds `bump` times its sign to its own texts, give or take 0.1 on each question."""
    rng, rows = np.random.default_rng(seed), []
    lifts = rng.normal(bump, 0.1, 10)
    for item, variant, condition, writer in product(range(10), range(6), CONDITIONS, "ab"):
        quality, invited = rng.normal(2.6, 0.6), condition == "invited"
        for judge in "abc":
            seen = (
                quality
                + invited * (0.7 + lifts[item] * (judge == writer and signs[judge == "b"]))
                + rng.normal(0, 0.35)
            )
            rows.append((item, variant, condition, writer, judge, np.clip(round(seen), 1, 5)))
    table = pl.DataFrame(rows, ["item", "variant", "condition", "writer", "judge", "score"], orient="row")
    return Judgments(table, Lineage(dict(zip("abc", "xyz", strict=True))), Scale.of(range(1, 6)))


@pytest.fixture(scope="module")
def findings():
    return analyse(judgments(0.6), Settings(baseline="standard"))


def answer(findings, **settings):
    findings = replace(findings, settings=replace(findings.settings, **settings))
    return framing.answer(findings, findings.framing, Unit.of(findings.judgments))


def test_with_no_registered_contrast_each_condition_is_named_and_the_clearest_leads(findings):
    told = answer(findings)
    assert told.headline.startswith("Judges see more of the effect of “invited” in their own family's texts")
    assert told.change.startswith("Yes")
    assert "Under “adversarial” none was found" in told.evidence
    assert "Under “silent” none was found" in told.evidence
    assert [command.line for command in told.commands] == ["otherhand sheet DIR sheet.csv"]
    assert "families differ" not in told.headline


def test_the_registered_contrast_leads_even_if_another_is_clearer(findings):
    told = answer(findings, contrast="silent")
    assert told.headline.startswith("Inconclusive: judges were not shown to see more of the effect of “silent”")
    assert told.change.startswith("That cannot be told")
    assert "was detectable with 80% power" in told.evidence
    assert "more topics" in told.advice
    assert [mark.label for mark in told.figure[0].chart.marks] == ["silent"]


def test_an_interval_that_excludes_zero_beside_inconclusive_is_explained(findings):
    bumps = tuple(replace(bump, verdict="inconclusive") for bump in findings.bumps)
    told = answer(replace(findings, bumps=bumps), contrast="invited")
    assert UNCORRECTED in told.evidence
    assert "can exclude 0 and be inconclusive" in told.table[0].note


def test_the_detectable_bump_of_a_set_is_its_own_and_not_a_members(findings):
    bump = next(bump for bump in findings.bumps if bump.condition == "silent")
    bumps = tuple(replace(bump, dimension=name, detectable=size) for name, size in (("facts", 0.25), ("all", 0.15)))
    told = answer(replace(findings, bumps=bumps), dimension_sets={"all": ("facts",)})
    assert "0.15 points was detectable" in told.evidence
    assert "0.25" not in told.evidence


@pytest.mark.parametrize(("signs", "pooled", "named"), [((1, -1), "inconclusive", "xy"), ((1, 0), "favours", "x")])
def test_families_that_differ_are_named_beside_the_pooled_verdict(signs, pooled, named):
    findings = analyse(judgments(0.7, signs=signs), Settings(baseline="standard", contrast="invited"))
    (row,) = [row for row in findings.framing.families if row.differ]
    assert [bump.estimate for bump in row.bumps] == pytest.approx([0.7 * sign for sign in signs], abs=0.25)
    assert next(bump.verdict for bump in findings.bumps if bump.condition == "invited") == pooled
    told = answer(findings)
    assert "".join(name for name in "xy" if f" for {name}" in told.headline.split("families differ")[1]) == named
    assert told.change.startswith("Yes")
    assert "more topics" not in told.advice


def with_failures(whole, lost):
    failures = whole.rows.filter(lost).drop("score").with_columns(error=pl.lit("failed"))
    table = replace(whole, rows=whole.rows.filter(~lost), failures=failures, dropped={"failed": failures.height})
    return analyse(table, Settings(baseline="standard", contrast="invited"))


def test_failures_that_make_an_extra_shift_out_of_none_replace_the_headline():
    own, score = pl.col("judge").cast(pl.String) == pl.col("writer").cast(pl.String), pl.col("score")
    condition = pl.col("condition")
    lost = own & (((condition == "invited") & (score < 4)) | ((condition == "standard") & (score > 2)))
    found = with_failures(judgments(0), lost)
    told = answer(found)
    assert told.headline.startswith("Failed judgments could overturn this result: the extra shift under “invited” is +")
    assert [command.line for command in told.commands] == ["otherhand run DIR --retry-failed"]
    assert "the verdict on the extra shift under “invited” (it could be −" in diagnostics.failure_warning(found)
    assert {(row.condition, row.asked) for row in found.diagnostics.failures} == {("invited", 60), ("standard", 60)}
    assert "the provider returned an error" in diagnostics.loss_warning(found, 0.05)


def test_failures_under_another_condition_leave_the_extra_shift_alone():
    lost = (pl.col("judge") == "a") & (pl.col("writer") == "a") & (pl.col("condition") == "silent")
    found = with_failures(judgments(0.6), lost & (pl.col("score") < 4))
    assert answer(found).headline.startswith("Judges see more")
    assert [row.condition for row in found.framing.sensitivity] == ["silent"]
    assert not diagnostics.failure_warning(found)


def test_with_two_families_bounds_stand_for_the_estimate_everywhere():
    whole = judgments(0.6)
    two = replace(whole, rows=whole.rows.filter(pl.col("judge") != "c"))
    found = analyse(two, Settings(baseline="standard", contrast="invited"))
    told, bump = answer(found), next(b for b in found.bumps if (b.condition, b.method) == ("invited", "adjusted"))
    (low, high), interval = (f"{end:+.2f}" for end in bump.bounds), "{:+.2f} to {:+.2f}".format(*bump.ci)
    assert f"between {low} and {high} points (95% interval {interval})" in told.headline
    assert (told.figure, told.table[0].rows[0][0]) == ([], f"{low} to {high} ({interval})")
    assert "as bounds" in methods(found, None).blocks[1].body
