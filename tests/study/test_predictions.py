import itertools
import random
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

from otherhand.analysis.effects.results import Effect
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale
from otherhand.study.folder import load
from otherhand.study.predictions import assess, unmeasurable
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.commitments import PredictionSection

EXAMPLE = load(Path(__file__).parents[2] / "examples" / "same-words-other-hand")
STUDY = EXAMPLE.study


def findings_of(rows):
    return analyse(Judgments(rows, EXAMPLE.lineage, STUDY.judge.steps), settings_of(STUDY))


def made_up(score):
    cells = [(f"i{n}", hand, judge) for n in range(12) for hand in ("opus", "sonnet") for judge in ("opus", "sonnet")]
    rows = [(*cell, float(score(*cell))) for cell in cells]
    return findings_of(pl.DataFrame(rows, ["item", "writer", "judge", "score"], orient="row"))


def test_the_published_studys_five_predictions_come_out_as_it_reported(shared):
    rows = pl.read_csv(shared / "swap" / "rows.csv").rename({"text": "item", "hand": "writer", "class": "score"})
    assessed = assess(STUDY, findings_of(rows.with_columns(pl.col("score").replace_strict({"N": 0, "S": 1, "R": 2}))))
    # From the study's own table of predictions: p = 0.7461; 8 against 9; +5 and +3; 11; p = 0.50.
    assert [p.outcome for p in assessed.predictions] == ["held", "held", "failed", "held", "held"]
    assert [v for p in assessed.predictions for v in p.values] == pytest.approx([0.7461, -1, 5, 3, 11, 0.5], abs=5e-5)
    assert [p.flattering for p in assessed.predictions] == [True, False, False, False, False]
    assert assessed.sentences == (STUDY.outcomes.not_significant, STUDY.outcomes.either)


@pytest.mark.parametrize(("above", "outcome"), [(0.1, "held"), (0.4, "undecided"), (0.6, "undecided"), (0.9, "failed")])
def test_a_prediction_is_undecided_if_it_holds_for_only_part_of_a_range(above, outcome):
    findings = made_up(lambda item, hand, judge: int(item[1:]) % 2 + 0.5 * (hand == judge))
    ranged = Effect("family", "all", None, "adjusted", "pooled", estimate=0.5, bounds=(0.2, 0.8))
    study = STUDY.model_copy(update={"predictions": (PredictionSection(claim="c", quantity="effect", above=above),)})
    assert assess(study, replace(findings, effects=(ranged,))).predictions[0].outcome == outcome


def test_each_verdict_gets_its_own_sentence_and_an_unfinished_run_none():
    mutual = made_up(lambda item, hand, judge: int(item[1:]) % 2 + 0.5 * (hand == judge))
    assert assess(STUDY, mutual).sentences[0] == STUDY.outcomes.significant
    # Both judges prefer the first hand, one twice as much: D is 1, and d_A - 2 d_B is 0.
    steeper = made_up(lambda item, hand, judge: (hand == "opus") * (1 + (judge == "opus")))
    assert assess(STUDY, steeper).sentences[0] == STUDY.outcomes.differs
    unfinished = assess(STUDY, mutual, finished=False)
    assert (unfinished.sentences, {p.outcome for p in unfinished.predictions}) == ((), {"undecided"})


@pytest.mark.parametrize(
    ("stated", "outcome"),
    [
        # Own hands get 1 and other hands 0, on 12 items.
        ({"quantity": "mean", "at_least": 0.5}, "held"),
        ({"quantity": "mean", "above": 0.5}, "failed"),
        ({"quantity": "count", "of": {"score": "S", "judge": "opus"}, "at_least": 12, "at_most": 12}, "held"),
        ({"quantity": "count", "of": {"score": "R"}, "below": 1}, "held"),
        ({"quantity": "count", "of": {"score": "R", "judge": "fable"}, "below": 1}, "undecided"),
        ({"quantity": "mean", "of": {"group": "mine"}, "below": 9}, "undecided"),
        ({"quantity": "mean", "of": {"judge": "opus", "writer": ["opus", "sonnet"]}, "above": 0}, "failed"),
        ({"quantity": "p_value", "of": {"judge": "opus"}, "at_least": 2 / 2**12, "at_most": 2 / 2**12}, "held"),
    ],
)
def test_bounds_and_selections(stated, outcome):
    study = STUDY.model_copy(update={"predictions": (PredictionSection(claim="x", **stated),)})
    assert assess(study, made_up(lambda item, hand, judge: hand == judge)).predictions[0].outcome == outcome


@pytest.fixture(scope="module")
def framed():
    """Under `wild`, each judge adds a point for its own texts, but not in the arm `told`."""
    rng, models = random.Random(2), {"a": "north", "b": "south", "c": "east"}
    rows = []
    for item, writer, condition in itertools.product(range(30), models, ("plain", "wild")):
        quality = rng.gauss(2.5, 0.8)
        for judge in models:
            score = quality + rng.gauss(0, 0.5) + (condition == "wild") * (judge == writer)
            rows.append((str(item), writer, condition, judge, float(min(5, max(1, round(score))))))
    table = pl.DataFrame(rows, ["item", "writer", "condition", "judge", "score"], orient="row")
    own = (pl.col("condition") == "wild") & (pl.col("judge") == pl.col("writer"))
    told = table.with_columns((pl.col("score") - own).clip(1), arm=pl.lit("told"))
    both = Judgments(pl.concat([table, told], how="diagonal"), Lineage(models), Scale.of(range(1, 6)))
    return rows, analyse(both, Settings())


def values(findings, *stated):
    study = STUDY.model_copy(update={"predictions": [PredictionSection(claim="x", above=0, **s) for s in stated]})
    return [prediction.values[0] for prediction in assess(study, findings).predictions]


def test_a_bump_what_an_arm_leaves_of_it_and_what_it_removes(framed):
    selections = [{}, {"of": {"arm": "told"}}, {"minus": {"arm": "told"}}]
    bump, left, removed = values(framed[1], *({"quantity": "bump", **selection} for selection in selections))
    assert (bump, left) == pytest.approx((1, 0), abs=0.25)
    assert removed == pytest.approx(bump - left)
    effect, left = values(framed[1], *({"quantity": "effect", **selection} for selection in selections[:2]))
    assert (effect, left) == pytest.approx((0.5, 0), abs=0.15)


def test_recognition_is_a_judges_accuracy_or_their_mean(framed):
    rows = [SimpleNamespace(judge="a", accuracy=0.9), SimpleNamespace(judge="b", accuracy=0.6)]
    stated = ({"quantity": "recognition", "of": of} for of in ({}, {"judge": "b"}, {"judge": "c"}))
    assert values(replace(framed[1], recognition=rows), *stated) == [0.75, 0.6, None]


@pytest.mark.parametrize(
    ("stated", "problem"),
    [
        ({"quantity": "recognition"}, "[recognise]"),
        ({"quantity": "bump"}, "of.condition is needed"),
        ({"quantity": "bump", "of": {"condition": "a"}}, "is the baseline"),
    ],
)
def test_a_prediction_that_could_never_be_decided_is_named(stated, problem):
    assert problem in unmeasurable(STUDY, PredictionSection(claim="x", above=0, **stated), ["a", "b", "c"])


def test_an_effect_and_a_shift_are_those_of_the_findings(framed):
    rows, findings = framed
    stated = [
        {"quantity": "effect", "of": {"family": "south"}},
        {"quantity": "shift", "of": {"judge": "a", "writer": "a"}, "minus": {"judge": "b"}},
    ]
    study = STUDY.model_copy(update={"predictions": [PredictionSection(claim="x", above=0, **s) for s in stated]})
    assessed = assess(study, findings)

    [effect] = [e for e in findings.effects if (e.name, e.method, e.relation) == ("south", "adjusted", "family")]
    signs = {("a", "wild"): 1, ("a", "plain"): -1, ("b", "wild"): -1, ("b", "plain"): 1}
    by_hand = sum(signs.get((judge, condition), 0) * s for _, writer, condition, judge, s in rows if writer == "a") / 30
    assert [p.values[0] for p in assessed.predictions] == pytest.approx([effect.estimate, by_hand])
    # With conditions, the primary test is of the bump, which was planted.
    assert assessed.sentences[0] == STUDY.outcomes.significant
