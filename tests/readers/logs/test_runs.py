"""Several runs of a tool that knows its test cases only by their questions."""

import pytest

from otherhand.readers.logs.rubrics import without_reply_form
from otherhand.records.errors import InputError
from tests.readers.logs.files import read, saved


def run(folder, writer, judge="gpt-5.4", metric="Clarity [GEval]", answer="Yes.", key="model", **case):
    cases = [
        {
            "input": "Is it true?",
            "actualOutput": answer,
            "context": [f"Passage {n}."],
            "metricsData": [{"name": metric, "score": n / 4, "evaluationModel": judge}],
        }
        for n in range(4)
    ]
    record = {"testCases": [*cases, *filter(None, [case])], "hyperparameters": {key: writer}}
    return saved(folder, record, name=f"{len(list(folder.iterdir()))}.json")


def test_one_question_about_different_passages_is_an_item_for_each(tmp_path):
    found = read(run(tmp_path, "gpt-5.4"), run(tmp_path, "claude-opus-5-5", key="Model Name"))
    assert found.rows.group_by("item").len()["len"].to_list() == [2] * 4
    assert not found.notes


def test_a_case_without_scores_is_counted(tmp_path):
    assert read(run(tmp_path, "gpt-5.4", input="Why?")).dropped["not_graded"] == 1


def test_a_run_without_the_chosen_metric_is_passed_over_and_a_misspelling_gets_the_names(tmp_path):
    runs = run(tmp_path, "gpt-5.4"), run(tmp_path, "gpt-5.4", metric="Tone")
    assert read(*runs, dimension_columns="Tone").dropped["not_chosen"] == 4
    with pytest.raises(InputError, match=r"no score named Clear.*Clarity \[GEval\].*Tone"):
        read(*runs, dimension_columns="Clear")


@pytest.mark.parametrize(("judge", "says"), [("gpt-5.4", "count alike"), ("claude-opus-5-5", "single judge")])
def test_answers_written_afresh_get_a_note(tmp_path, judge, says):
    (note,) = read(run(tmp_path, "gpt-5.4"), run(tmp_path, "gpt-5.4", judge, answer="No.")).notes
    assert says in note


def test_an_option_that_the_log_overrules_gets_a_note(tmp_path):
    (note,) = read(run(tmp_path, "gpt-5.4"), writer="llama-3", judge="gpt-5.4").notes
    assert note.startswith("--writer llama-3 was not used")


def test_what_earns_a_grade_outlives_a_request_for_reasoning():
    rubric, _ = without_reply_form(
        "Is it kind? Explain your thinking and if it is kind write GRADE: C at the end of your reply."
    )
    assert rubric == "Is it kind? If it is kind write C."
