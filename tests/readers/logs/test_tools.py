"""DeepEval, Ragas, MLflow and the hosted platforms. Expected means are those that each tool reported for its run."""

import json

import pytest

from otherhand.readers.evidence import read_evidence
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError
from tests.readers.logs.files import FIXTURES, fixture, means, read, saved, scores

WRITERS = ["gpt-4o-mini", "claude-haiku-4-5"]
RAGAS = [FIXTURES / f"ragas/{writer}.csv" for writer in WRITERS]
NAMED = {"judge": "gpt-4o", "writer": "gpt-4o-mini"}


def test_deepeval_runs_merge_on_their_questions_with_no_options():
    judgments = read(FIXTURES / "deepeval/runs")
    own = {w: fixture(f"deepeval/runs/{w}.json")["testRunData"]["metricsScores"][0]["scores"] for w in WRITERS}
    assert means(judgments, "writer") == pytest.approx({writer: sum(own[writer]) / 30 for writer in WRITERS})
    assert (len(judgments.names("item")), judgments.judges) == (30, ["gpt-4o"])


def test_deepeval_runs_by_two_judges_are_two_readings_of_one_text(tmp_path):
    run = FIXTURES / "deepeval/runs/gpt-4o-mini.json"
    again = run.read_text().replace('Model": "gpt-4o"', 'Model": "claude-opus-5-5 (Anthropic)"')
    rows = read(run, saved(tmp_path, json.loads(again.replace("Counted.", "Other steps.")))).rows
    assert (rows.height, set(rows["judge"])) == (60, {"gpt-4o", "claude-opus-5-5"})
    assert not {"variant", "dimension"} & set(rows.columns)


@pytest.mark.parametrize("name", ["mixed.json", "result.json"])
def test_deepevals_errors_and_code_metrics_are_counted(name):
    judgments = read(FIXTURES / "deepeval" / name, writer="gpt-4o-mini")
    assert means(judgments, "dimension") == pytest.approx({"Facts [GEval]": 0.65, "Bias": 1})
    assert judgments.dropped == {"error": 2, "not_model_graded": 2}
    assert set(judgments.failures["judge"]) == {"mumbler"}


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        ({"score": 0.25, "threshold": 0.5, "success": True}, 0.75),
        ({"score": 0.25, "threshold": 0.5, "success": False}, 0.25),
        ({"score": 0, "threshold": 0, "success": True}, 1),
        ({"score": 1, "threshold": 1, "success": True}, 1),
        ({"score": 0.25}, None),
    ],
)
def test_the_direction_of_deepevals_bias_is_taken_from_its_own_verdict(tmp_path, recorded, expected):
    case = {"input": "q", "metricsData": [{"name": "Bias", "evaluationModel": "gpt-4o", **recorded}]}
    path = saved(tmp_path, {"testCases": [case]})
    if expected is None:
        with pytest.raises(InputError, match="which end of Bias is better"):
            read(path, **NAMED)
    else:
        assert read(path, **NAMED).rows["score"].to_list() == [expected]


def test_a_deepeval_conversation_is_one_text_and_its_steps_are_counted(tmp_path):
    metrics = [{"name": "Tone", "score": 0.5, "evaluationModel": "gpt-4o"}]
    turns = [{"input": "Hello.", "actualOutput": "Hi.", "metricsData": metrics}]
    case = {"turns": turns, "metricsData": metrics, "trace": {"llmSpans": [{"metricsData": metrics}]}}
    evidence = read_evidence([saved(tmp_path, {"conversationalTestCases": [case]})], ReadOptions.of(**NAMED))
    assert [(text.item, text.body) for text in evidence.texts] == [("Hello.", "user: Hello.\n\nassistant: Hi.")]
    assert evidence.judgments.dropped == {"score_of_a_step": 2}


def test_a_g_eval_run_gives_its_rubric_and_scale():
    evidence = read_evidence([FIXTURES / "deepeval/runs"], ReadOptions())
    assert evidence.rubrics[None].startswith("Criteria:\nGives many facts.\n\nEvaluation steps:")
    assert "Score: " not in evidence.rubrics[None]
    assert evidence.scale.steps == (0, 1)


def test_ragas_files_merge_and_only_its_model_metrics_are_read_unasked():
    judgments = read(*RAGAS, judge="gpt-4o", writer=WRITERS)
    assert means(judgments, "dimension") == pytest.approx({"faithfulness": 1 / 3, "factual_correctness(mode=f1)": 0})
    assert (len(judgments.names("item")), judgments.dropped) == (6, {"not_model_graded": 24})
    assert "many_facts" in judgments.notes[0]
    own = read(*RAGAS, judge="gpt-4o", writer=WRITERS, dimension_columns="many_facts")
    assert means(own, "writer") == pytest.approx(dict(zip(WRITERS, [2 / 3, 1 / 3], strict=True)))


def test_a_ragas_file_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "r.csv").write_text(
        "Run 3\n\nUser Input;Response;faithfulness;noise_sensitivity;seconds\nWhy?;So.;0,5;0,25;3\nHow?;Thus.;;0;4\n"
        ";;;;\nAverage;;0,5;0,1;3,5\n"
    )
    judgments = read(tmp_path / "r.csv", **NAMED)
    assert scores(judgments, "item", "dimension") == {
        ("Why?", "faithfulness"): 0.5,
        ("Why?", "noise_sensitivity"): 0.75,
        ("How?", "noise_sensitivity"): 1,
    }


def test_a_ragas_file_is_a_table_for_whoever_names_its_columns():
    rows = read(RAGAS[0], column={"item": "user_input", "score": "exact_match"}, **NAMED).rows
    assert rows["score"].to_list() == [0] * 6


@pytest.mark.parametrize("name", ["traces.json", "result.csv"])
def test_mlflows_traces_name_their_judges(name):
    judgments = read(FIXTURES / "mlflow" / name, writer="gpt-4o-mini")
    assert means(judgments, "judge") == {"openai:/gemini-2.5-flash": 2, "openai:/gpt-4o": 0.75}
    assert judgments.lineage.families["openai:/gemini-2.5-flash"] == "google"
    assert judgments.dropped == {"not_model_graded": 4, "not_graded": 4}


def test_a_persons_correction_in_mlflow_is_not_the_judges(tmp_path):
    def assessed(source, value, **more):
        return {"assessment_name": "tone", "source": source, "feedback": {"value": value}, **more}

    judge = assessed({"source_type": "LLM_JUDGE", "source_id": "gpt-4o"}, "no", assessment_id="a", valid=False)
    person = assessed({"source_type": "HUMAN"}, "yes", overrides="a")
    judgments = read(saved(tmp_path, {"trace_id": "t", "request": "q", "assessments": [judge, person]}), **NAMED)
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([0], {"not_model_graded": 1})


def test_mlflows_table_leaves_out_the_metrics_that_no_model_scores(tmp_path):
    table = fixture("mlflow/eval_results_table.json")
    table = {"columns": [*table["columns"], "ari_grade_level/v1/score"], "data": [[*row, 9] for row in table["data"]]}
    judgments = read(saved(tmp_path, table), **NAMED)
    assert (judgments.rows["score"].mean(), judgments.dropped) == (3.75, {"not_model_graded": 4})


def test_langsmith_asks_which_feedback_is_a_models_and_never_scores_a_failed_run():
    path = FIXTURES / "platforms/langsmith.csv"
    with pytest.raises(InputError, match=r"facts, short.*--dimension-columns"):
        read(path, **NAMED)
    judgments = read(path, dimension_columns="facts", **NAMED)
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([0.5, 0.75, 0.5], {"error": 1, "not_chosen": 4})


def test_langfuses_pages():
    judgments = read(FIXTURES / "platforms/langfuse.jsonl", judge="gpt-4o")
    assert (judgments.rows["score"].to_list(), judgments.writers) == ([0.25, 0.5], ["gpt-4o-mini"])
    assert judgments.dropped == {"error": 1, "not_model_graded": 6}


def test_braintrusts_spans_name_the_judge_and_the_writer():
    judgments = read(FIXTURES / "platforms/braintrust.jsonl")
    assert sorted(judgments.rows.select("writer", "judge", "score").rows()) == [
        ("gpt-4o-mini", "gpt-4o", 0.5),
        ("gpt-4o-mini", "gpt-4o", 0.75),
    ]
    assert judgments.dropped == {"error": 1, "not_model_graded": 3}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"testRunLink": "https://example.com"}, "DeepEval, but holds only a link.*latest_test_run"),
        ({"test_cases_lookup_map": {}}, "DeepEval, but is its cache"),
        ({"traceId": "t", "name": "n", "dataType": "NUMERIC", "source": "EVAL"}, "Langfuse, but.*list_items"),
        ({"inputs": "", "outputs": "", "reference_outputs": "", "run": ""}, "LangSmith, but.*get_test_results"),
        ({"user_input": "q", "faithfulness": 1}, "Ragas, and does not name.*--judge MODEL and --writer MODEL"),
    ],
)
def test_a_file_that_cannot_be_used_names_its_tool_and_the_remedy(tmp_path, record, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, record))
