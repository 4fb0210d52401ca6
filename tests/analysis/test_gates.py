"""A gate passes only if every part of the result was tested. The result is judge a1's, and a1 is also a writer."""

from dataclasses import replace

import polars as pl
import pytest

from otherhand.analysis.findings import analyse
from otherhand.analysis.gates import bias_gate, change_gate
from otherhand.analysis.settings import Settings
from otherhand.records.lineage import Lineage
from tests.analysis.ranking.races import close_race

MINE, OF_MINE = pl.col("judge") == "a1", pl.col("writer") == "a1"
EVEN = pl.col("item").rank("dense") % 2 == 0


def race(bias=0.0, lead=0.7):
    return close_race(bias, items=120, lead=lead, form="continuous")


def failing(judgments, where):
    failures = judgments.rows.filter(where).drop("score").with_columns(error=pl.lit("error"))
    return replace(judgments, rows=judgments.rows.filter(~where), failures=failures)


def gates(judgments, result_by=("a1",)):
    findings = analyse(judgments, Settings(methods=("adjusted",), result_by=result_by), in_detail=False)
    return bias_gate(findings), change_gate(findings), findings


def with_a_metric_that_a1_alone_scored(judgments):
    parts = {"checked": judgments.rows, "tone": judgments.rows.filter(MINE)}
    return replace(judgments, rows=pl.concat(rows.with_columns(dimension=pl.lit(name)) for name, rows in parts.items()))


def with_a_writer_of_unknown_family(judgments):
    house = judgments.rows.filter(OF_MINE).with_columns(pl.col("score") - 1, writer=pl.lit("house", pl.Categorical))
    return replace(judgments, rows=pl.concat([judgments.rows, house]))


@pytest.mark.parametrize("result_by", [("a1",), ()])
@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (with_a_metric_that_a1_alone_scored, "on tone"),
        (with_a_writer_of_unknown_family, "house"),
        (lambda judgments: failing(judgments, pl.col("writer") == "b1"), "Every judgment of b1"),
    ],
)
def test_a_part_that_was_not_tested_is_named_and_is_no_pass(spoil, named, result_by):
    for gate in gates(spoil(race()), result_by)[:2]:
        assert (gate.outcome, named in gate.reason) == ("untested", True)


def test_a_fair_judge_passes_despite_failures_at_random():
    judgments = failing(race(), pl.int_range(pl.len()).shuffle(seed=0) % 10 == 0)
    assert [gate.outcome for gate in gates(judgments)[:2]] == ["passed", "passed"]


def test_a_failure_anywhere_outweighs_an_untested_part():
    assert [gate.outcome for gate in gates(with_a_metric_that_a1_alone_scored(race(2)))[:2]] == ["failed", "failed"]


def test_a_writer_of_unknown_family_gets_no_corrected_score():
    (ranking,) = gates(with_a_writer_of_unknown_family(race()))[2].rankings
    assert (ranking.unchecked, [s.writer for s in ranking.standings if not s.corrected]) == (("house",), ["house"])


def test_a_judge_of_unknown_family_cannot_be_cleared():
    bias, *_ = gates(replace(race(), lineage=Lineage({"b1": "B", "c1": "C"})))
    assert (bias.outcome, "The family of a1 is unknown" in bias.reason) == ("untested", True)


def test_a_writer_that_only_the_results_judge_failed_on_is_named_in_the_ranking():
    (ranking,) = gates(failing(race(), MINE & (pl.col("writer") == "b1")))[2].rankings
    assert (ranking.unscored, any("failed: b1" in note for note in ranking.notes)) == (("b1",), True)


def test_a_verdict_that_failures_could_overturn_is_untested():
    """A fair judge fails on its own texts wherever it would have scored them low."""
    bias, _, findings = gates(failing(race(), MINE & OF_MINE & (pl.col("score") < 3.2)))
    assert next(effect.verdict for effect in findings.effects if effect.name == "a1") == "favours"
    assert (bias.outcome, "could overturn" in bias.reason) == ("untested", True)


def test_where_outsiders_failed_their_view_is_not_filled_in_from_the_own_judge():
    """a1 inflates just the texts on which the others failed."""
    fair = race()
    inflated = replace(fair, rows=fair.rows.with_columns(pl.col("score") + 2 * (MINE & OF_MINE & EVEN)), scale=None)
    bias, change, findings = gates(failing(inflated, ~MINE & OF_MINE & EVEN))
    gap = findings.rankings[0].gaps[0]
    assert (gap.ahead, gap.outsiders.ci[0] < -0.7 * 0.8 < gap.outsiders.ci[1] < 0) == ("a1", True)
    assert (bias.outcome, change.outcome) == ("untested", "failed")


def test_two_writers_that_judge_each_other_need_a_third_family():
    judgments = race()
    rows = judgments.rows.filter(pl.col("judge") != "c1", pl.col("writer") != "c1")
    _, change, _ = gates(replace(judgments, rows=rows))
    assert (change.outcome, "whose family wrote none of the texts" in change.reason) == ("untested", True)


def test_a_lead_that_the_bias_erased_is_mentioned():
    _, change, _ = gates(race(0.6))
    assert (change.outcome, "differ in a second view" in change.reason) == ("passed", True)


def with_a_second_run(judgments, kept):
    """Other answers to the same items, and of both runs only the judgments in `kept`."""
    runs = {"old": judgments.rows, "new": close_race(seed=1, items=120, lead=0.7, form="continuous").rows}
    rows = pl.concat(rows.with_columns(variant=pl.lit(name)) for name, rows in runs.items())
    return replace(judgments, rows=rows.filter(kept))


OLD = pl.col("variant") == "old"


@pytest.mark.parametrize(
    ("kept", "result_by"),
    [(MINE | OLD, ("a1",)), (MINE | OLD, ()), (MINE | (OLD & EVEN), ("a1",)), (MINE != OLD, ("a1",))],
)
def test_second_opinions_on_old_answers_do_not_vouch_for_new_ones(kept, result_by):
    for gate in gates(with_a_second_run(race(), kept), result_by)[:2]:
        assert (gate.outcome, "read 360 answers by a1, b1, c1" in gate.reason) == ("untested", True)


TURN = pl.col("item").rank("dense") % 4


@pytest.mark.parametrize(
    "kept",
    [
        MINE | (TURN == 0),
        MINE | (pl.int_range(pl.len()).shuffle(seed=0) % 3 == 0),
        (TURN == 0) | (pl.col("judge").rank("dense") == TURN),
    ],
    ids=["sampled items", "sampled judgments", "rotation"],
)
def test_a_sample_or_a_rotation_covers_every_run(kept):
    assert [gate.outcome for gate in gates(with_a_second_run(race(), kept))[:2]] == ["passed", "passed"]


def test_a_writer_that_the_results_judge_never_scored_is_named():
    judgments = race()
    for gate in gates(replace(judgments, rows=judgments.rows.filter(~MINE | (pl.col("writer") != "b1"))))[:2]:
        assert (gate.outcome, "The result leaves out b1" in gate.reason) == ("untested", True)


def test_failures_that_leave_the_effect_within_the_margin_pass():
    judgments = failing(race(), pl.int_range(pl.len()).shuffle(seed=0) % 5 == 0)
    findings = gates(judgments)[2]
    ends = [end for effect in findings.effects if effect.name == "a1" for end in effect.ci]
    ends += [end for row in findings.diagnostics.sensitivity if row.name == "a1" for end in row.plausible]
    findings = analyse(judgments, replace(findings.settings, margin=1.01 * max(map(abs, ends))), in_detail=False)
    row = next(row for row in findings.diagnostics.sensitivity if row.name == "a1")
    assert (row.verdict, row.could_overturn, bias_gate(findings).outcome) == ("negligible", True, "passed")


def test_failures_that_are_uneven_only_by_chance_do_not_stop_a_fair_build():
    fair = race()
    for seed in range(40):
        judgments = failing(fair, pl.int_range(pl.len()).shuffle(seed=seed) % 10 == 0)
        assert gates(judgments)[0].outcome != "untested"
