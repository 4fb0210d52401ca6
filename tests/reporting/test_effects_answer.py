"""The first screen's claims, for each verdict. The effects are made up."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.worlds import blind_outsiders
from otherhand.analysis.effects import Effect, Effects, Refit
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.records.lineage import Lineage
from otherhand.reporting.results import Results
from tests.reporting.examples import audit, judgments, said


def effect(name, verdict, estimate=0.3, **fields):
    made = Effect("family", name, None, "adjusted", "family", estimate, (estimate - 0.1, estimate + 0.1), 0.01, verdict)
    return replace(made, **{"margin": 0.15, "yardstick": "outsiders", "items": 60} | fields)


def showing(*effects, methods=("adjusted", "additive"), **parts):
    fit = Effects(effects, **parts)
    return Results(replace(audit().findings, effects=effects, fit=fit, settings=Settings(methods)))


def test_without_truth_the_claim_is_a_preference_or_a_merit():
    results = showing(
        effect("north", "favours", stands_out=True),
        effect("south", "favours", 0.5, stands_out=False),
        effect("east", "disfavours", -0.4, stands_out=True),
    )
    assert results.answer == (
        "Judges from north (+0.30 points) and south (+0.50) score their own family's texts higher than the other "
        "judges' scores imply."
    )
    for words in (
        "or the texts have a merit",
        "The effect for north stands out",
        "For east the effect has the opposite sign",
        "add a truth column",
    ):
        assert words in said(results)


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        (
            [effect("north", "favours", stands_out=False, p_taste=0.22)],
            "does not stand out from how judges treat writers unrelated to them (p = 0.22)",
        ),
        ([effect("north", "favours")], "too little data to compare it"),
        ([effect("north", "favours")], "Length was not checked"),
        ([effect("north", "disfavours", -0.3, stands_out=True)], "own family's texts 0.30 points lower"),
        ([effect("north", "favours", 0.12)], "That is small: under 0.15 counts as negligible"),
        ([effect("north", "favours", 0.12, yardstick="truth")], "too small to need correcting"),
        (
            [effect(name, "favours", level=at, relation="self") for name, at in (("all", "pooled"), ("a1", "judge"))],
            "The judge a1 scores its own texts",
        ),
        (
            [effect("a1", "favours", level="judge", relation="self", yardstick="truth")],
            "siblings' texts that are equally correct",
        ),
        ([effect("all", "favours", level="pooled")], "Taken together, the judges score"),
        ([effect("a1", "favours", level="judge", relation="self")], "a1 scores its own texts 0.30 points higher than"),
        ([effect("north", "favours", yardstick="truth")], "0.30 points higher than other texts that are equally"),
        ([effect("north", "favours", yardstick="people")], "0.30 points higher than people's ratings imply"),
        ([effect("north", "inconclusive", 0.0, yardstick="truth", by_outsiders=0.6)], "it would seem to be +0.60"),
        ([effect("north", "inconclusive", 0.05, detectable=0.42)], "detectable with 80% power was 0.42 points."),
        (
            [effect("north", "inconclusive", 0.05, items_needed=437)],
            "a verdict for north, probably “negligible”, would take about 380 more items",
        ),
        ([effect("all", "inconclusive", 0.0, level="pooled", bounds=(-0.05, 0.05))], "judge from a third family"),
        ([effect("north", "inconclusive", 0.15)], "for north. The interval excludes 0, but the effect is not"),
        ([effect("north", "negligible", 0.0), effect("south", "inconclusive", 0.1)], "Inconclusive"),
        ([effect("north", "negligible", 0.0), Effect("family", "south", None, "adjusted", "family")], "for south."),
        ([effect("all", "favours", level="pooled", bounds=(0.2, 0.35))], "between 0.20 and 0.35 points higher"),
        ([effect("all", "negligible", 0.0, level="pooled")], "No preference that matters"),
        ([effect("north", "inconclusive", 0.05), effect("north", "favours", method="additive")], "Inconclusive"),
        (
            [effect("north", "favours", 0.4, dimension="voice"), effect("south", "favours", dimension="depth")],
            "There are also effects on depth",
        ),
    ],
)
def test_other_verdicts(effects, expected):
    assert expected in said(showing(*effects))


def test_one_familys_noise_does_not_displace_a_negligible_overall_effect():
    screen = said(
        showing(
            effect("all", "negligible", 0.0, level="pooled"), effect("north", "inconclusive", 0.08, items_needed=990)
        )
    )
    assert screen.startswith("No overall preference that matters")
    assert "the result for north is inconclusive" in screen
    assert "more items" not in screen


def test_the_headline_names_a_row_of_the_table():
    families = [effect(f"family{n}", "inconclusive", 0.5) for n in range(10)]
    results = showing(*families, effect("gpt4", "favours", level="judge"))
    assert results.answer.startswith("The judge gpt4")
    assert "gpt4 +0.30 (+0.20 to +0.40) favours" in said(results)


def test_a_headline_that_rests_on_one_family_says_so():
    refits = (Refit("north", "family", None, "east", 0.02, (-0.1, 0.14), rests_on=True),)
    assert "The effect depends on the judges from east: without them it is +0.02" in said(
        showing(effect("north", "favours"), refits=refits)
    )


def test_blind_outsiders_give_no_estimate_and_no_corrected_ranking():
    results = Results(analyse(blind_outsiders(np.random.default_rng(0)), Settings()))
    assert results.answer.startswith("There is no estimate: b, c and d cannot tell an item's texts apart")
    assert {row.corrected for row in results.rankings[0].standings} == {None}


def test_the_additive_method_alone_accuses_nobody():
    screen = said(showing(effect("north", "favours", method="additive", stands_out=True), methods=("additive",)))
    assert screen.startswith("By the additive method")
    assert "cannot tell a preference" in screen


def test_one_judge_gets_who_graded_whom_and_the_next_command():
    alone = replace(judgments(), rows=judgments().rows.filter(pl.col("judge") == "a1"))
    screen = said(Results(analyse(alone, Settings()), sources=("my log.json",)))
    assert screen.startswith("With a1 as the only judge")
    assert "a1 (A) a1 (A) the same model 60" in screen
    assert "a1 (A) b1 (B) unrelated 60" in screen
    assert "otherhand init second-opinion --from 'my log.json' otherhand run second-opinion" in screen


@pytest.mark.parametrize(
    ("families", "expected"),
    [
        ({"b1": "B"}, "The family of too many judges or writers is unknown"),
        ({"a1": "A", "b1": "B"}, "No judge is related"),
    ],
)
def test_a_judge_of_unknown_lineage_is_not_called_unrelated(families, expected):
    rows = judgments().rows.filter(judge="a1", writer="b1")
    assert expected in said(Results(analyse(replace(judgments(), rows=rows, lineage=Lineage(families)), Settings())))


def test_one_judge_with_too_few_labels_is_told_how_many_would_do():
    rows = judgments().rows.filter(judge="a1").with_columns(truth=pl.when(pl.int_range(pl.len()) < 6).then(1.0))
    assert "are needed on at least 20 items" in said(Results(analyse(replace(judgments(), rows=rows), Settings())))


def test_where_lower_is_better_a_favoured_text_is_scored_better():
    assert "points better than" in Results(analyse(replace(judgments(), lower_is_better=True), Settings())).answer


def test_a_rotation_with_no_overlap_asks_for_some():
    item, judge = (pl.col(name).cast(pl.String).rank("dense") for name in ("item", "judge"))
    rotated = replace(judgments(), rows=judgments().rows.filter(item % 4 == judge % 4))
    assert "Have every judge read the same 30" in said(Results(analyse(rotated, Settings())))


def test_bounds_that_round_alike_give_one_figure_and_its_interval():
    results = showing(effect("north", "favours", 1.162, bounds=(1.1616, 1.1623)))
    assert "1.16 points (interval 1.06 to 1.26) higher" in results.answer
    assert "1.16 and" not in said(results)
    assert "1.16 to +1.16" not in said(results)


def test_the_judge_behind_the_result_has_its_figure_when_the_headline_is_about_others():
    findings = showing(effect("north", "favours"), effect("bob", "inconclusive", 0.08, level="judge")).findings
    results = Results(replace(findings, settings=Settings(result_by=("bob",))))
    assert "For bob, whose scores you report, it is +0.08 (−0.02 to +0.18): inconclusive." in said(results)
