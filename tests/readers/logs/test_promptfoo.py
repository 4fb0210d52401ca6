"""promptfoo's assertions. Expected scores are those that promptfoo recorded."""

import re
from pathlib import Path

import pytest

from otherhand.readers.evidence import read_evidence
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError
from tests.readers.logs.files import FIXTURES, fixture, read, saved, scores

TYPES = FIXTURES / "promptfoo/types.json"


def test_every_model_graded_assertion_is_read_and_every_other_counted():
    judgments = read(TYPES, allow_losses=True)
    found = scores(judgments, "item", "writer", "dimension")
    expected = {"rubric 1": 0.5, "not-llm-rubric": 0.5, "g-eval": 0.6, "factuality": 1, "model-graded-closedqa": 1}
    first = {key[2]: score for key, score in found.items() if key[0] == "n=1" and "gpt" in key[1]}
    assert first == expected | {"own": 6}
    # promptfoo gives 0, and no mark of failure, to the three graders of each test that broke or mumbled.
    assert (len(found), judgments.dropped) == (24, {"error": 12, "not_model_graded": 4})


def test_a_rubric_prompt_is_carried_whole_with_its_scale_and_without_its_reply_form():
    evidence = read_evidence([TYPES], ReadOptions.of(dimension_columns="own"))
    rubrics = {text.context.partition("Rubric: ")[2] for text in evidence.texts}
    assert rubrics == {f"Mark topic {n} for facts from 0 to 10 (score10). Text: (the text)" for n in (1, 2)}
    assert evidence.scale.steps == (0, 10)


def test_two_rubrics_under_one_metric_or_in_two_tests_stay_apart(tmp_path):
    result = fixture("promptfoo/rubric.json")["results"]["results"][0]

    def graded(test, value, score, **more):
        grading = {"assertion": {"type": "llm-rubric", "value": value, **more}, "score": score}
        return result | {"testIdx": test, "gradingResult": {"componentResults": [grading]}}

    log = [graded(1, "Brief", 0), graded(0, "Vivid", 1), *(graded(2, v, 0.5, metric="tone") for v in ("Kind", "Calm"))]
    assert scores(read(saved(tmp_path, *log)), "dimension") == {
        "rubric 1": 1,
        "rubric 2": 0,
        "tone": 0.5,
        "tone 2": 0.5,
    }


def test_version_2_reads_as_version_3_does(tmp_path):
    log = fixture("promptfoo/rubric.json")
    log["config"]["defaultTest"] = log["results"]["results"][0]["testCase"]
    for result in log["results"]["results"]:
        del result["testCase"], result["testIdx"], result["promptIdx"]
    columns = ("item", "writer", "judge")
    assert scores(read(saved(tmp_path, log)), *columns) == scores(read(FIXTURES / "promptfoo/rubric.json"), *columns)


def test_the_csv_names_the_export_to_make_and_is_passed_over_beside_it(tmp_path):
    with pytest.raises(InputError, match=r"comes from promptfoo.*promptfoo eval -o results\.json"):
        read(FIXTURES / "promptfoo/table.csv")
    for name in ("table.csv", "types.json"):
        (tmp_path / name).write_bytes((FIXTURES / "promptfoo" / name).read_bytes())
    judgments = read(tmp_path, allow_losses=True)
    assert judgments.rows.height == 24
    assert "table.csv" in judgments.notes[0]


def test_the_rotation_recipe_asks_for_what_its_run_holds():
    page = (Path(__file__).parents[3] / "docs/how-to/promptfoo.md").read_text(encoding="utf-8")
    recipe = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], recipe)
    judgments = read(FIXTURES / "promptfoo/rotation.json")
    recipe.update(GRADERS=judgments.judges, QUESTIONS=range(1, 13))
    asked = {
        (f"n={test['vars']['question']}", each["provider"]) for test in recipe["tests"]() for each in test["assert"]
    }
    assert set(scores(judgments, "item", "judge")) == asked
    assert (judgments.rows.height, judgments.names("dimension")) == (2 * len(asked), [])
