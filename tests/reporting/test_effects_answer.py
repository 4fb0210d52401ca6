"""The first screen's claims, for each verdict. The effects are made up; the words follow METHODS section 3."""

from dataclasses import replace

import polars as pl
import pytest

from otherhand.analysis.effects import Effect, Effects
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.records.lineage import Lineage
from otherhand.reporting.results import Results
from tests.reporting.examples import audit, judgments, said


def effect(name, verdict, estimate=0.3, **fields):
    made = Effect("family", name, None, "adjusted", "family", estimate, (estimate - 0.1, estimate + 0.1), 0.01, verdict)
    return replace(made, margin=0.15, **fields)


def showing(*effects, methods=("adjusted", "additive")):
    return Results(replace(audit().findings, effects=effects, fit=Effects(effects), settings=Settings(methods)))


def test_self_preference_is_said_only_of_those_that_favour_and_stand_out():
    results = showing(
        effect("north", "favours", stands_out=True),
        effect("south", "favours", 0.5, stands_out=False),
        effect("east", "disfavours", -0.4, stands_out=True),
    )
    assert results.to_dict()["answer"] == "Judges from north show self-preference."
    assert "The effect for south is significant, but does not stand out" in said(results)
    assert "For east it runs the other way" in said(results)


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ([effect("north", "favours", stands_out=False)], "north score their own family's texts higher"),
        ([effect("north", "favours")], "too few unrelated pairs"),
        ([effect("north", "disfavours", -0.3, stands_out=True)], "north score their own family's texts lower"),
        ([effect("all", "favours", level="pooled")], "Taken together, the judges score"),
        (
            [effect("a1", "favours", level="judge", relation="self")],
            "a1 scores its own texts higher than its siblings'",
        ),
        ([effect("north", "inconclusive", 0.05, detectable=0.42)], "0.42 points would have been found four times"),
        ([effect("north", "negligible", 0.0), effect("south", "inconclusive", 0.1)], "Inconclusive"),
        ([effect("north", "negligible", 0.0), Effect("family", "south", None, "adjusted", "family")], "For north, any"),
        ([effect("north", "inconclusive", 0.0, explained_by_length=True)], "only if the judges' liking for length"),
        ([effect("all", "favours", level="pooled", bounds=(0.2, 0.35))], "only between +0.20 and +0.35"),
        ([effect("all", "negligible", 0.0, level="pooled")], "On average, any"),
        ([effect("north", "inconclusive", 0.05), effect("north", "favours", method="additive")], "Inconclusive"),
        ([effect("north", "favours", dimension="voice")], "imply on voice"),
        (
            [effect("north", "favours", dimension="voice"), effect("south", "favours", dimension="depth")],
            "some dimensions",
        ),
    ],
)
def test_other_verdicts(effects, expected):
    screen = said(showing(*effects))
    assert expected in screen
    assert "self-preference" not in screen


def test_the_additive_method_alone_accuses_nobody():
    screen = said(showing(effect("north", "favours", method="additive", stands_out=True), methods=("additive",)))
    assert screen.startswith("By the additive method")
    assert "self-preference" not in screen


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
        ({"b1": "B"}, "Too few of the judges and writers are of known lineage"),
        ({"a1": "A", "b1": "B"}, "No judge is related"),
    ],
)
def test_a_judge_of_unknown_lineage_is_not_called_unrelated(families, expected):
    rows = judgments().rows.filter(judge="a1", writer="b1")
    assert expected in said(Results(analyse(replace(judgments(), rows=rows, lineage=Lineage(families)), Settings())))
