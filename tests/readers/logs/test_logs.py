"""Counts come from data/README.md, from the runs that fixtures/README.md describes, or from the tool's own metric."""

import zipfile
from importlib.metadata import EntryPoint
from math import nan

import polars as pl
import pytest

from otherhand.readers import limits
from otherhand.readers.evidence import read_evidence
from otherhand.readers.logs import reading
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError
from tests.readers.logs.files import FIXTURES, fixture, read, saved


@pytest.mark.parametrize(
    ("name", "used", "dropped", "judge"),
    [
        ("alpaca-eval/annotations.json", 804, 1, "alpaca_eval_gpt4"),
        ("arena-hard", 24, 0, "gemini-2.5-flash"),
        ("inspect/input-task.eval", 1, 0, "openai/gpt-4o-mini"),
        ("inspect/input-task.json", 1, 0, "openai/gpt-4o-mini"),
        ("inspect/theory-of-mind.eval", 100, 0, "openai/gpt-4o-mini"),
        ("mt-bench/gpt-4_single.jsonl", 160, 0, "gpt-4"),
        ("mt-bench/gpt-4_pair.jsonl", 147, 3, "gpt-4"),  # Two games a row; three of them are marked `error`.
        ("mt-bench", 160, 150, "gpt-4"),  # Votes beside ratings are counted, not used.
        ("promptfoo/results-v3.json", 10, 42, "gpt-5"),  # Its other assertions are code.
    ],
)
def test_public_logs(shared, name, used, dropped, judge):
    judgments = read(shared / "logs" / name, judge="gpt-5")
    assert (judgments.rows.height, sum(judgments.dropped.values()), judgments.judges) == (used, dropped, [judge])
    assert judge in judgments.lineage.families


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("inspect/unscored.eval", "no score given by a model"),
        ("inspect/not-model-graded.eval", "no score given by a model"),
        ("promptfoo/results-v3.json", "--judge MODEL"),
    ],
)
def test_public_logs_that_cannot_be_audited_say_why(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        read(shared / "logs" / name)


def test_alpaca_evals_published_win_rate(shared):
    rows = read(shared / "logs/alpaca-eval/annotations.json").rows
    assert set(rows["writer_b"]) == {"claude-2"}
    assert 100 * (1 - rows["score"].mean()) == pytest.approx(91.3557, abs=5e-5)


def test_alpaca_evals_weighted_preferences_ties_and_failures(tmp_path):
    row = {"generator_1": "gpt4", "generator_2": "claude", "annotator": "weighted_alpaca_eval_gpt4_turbo"}
    records = [row | {"instruction": f"q{n}", "preference": p} for n, p in enumerate([1.25, 0, 1.5, -1, None])]
    judgments = read(saved(tmp_path, *records))
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([0.75, 0.5, 0.5], {"error": 2})


def test_second_games_show_the_models_the_other_way_round(tmp_path):
    arena = {
        "uid": "u",
        "judge": "j",
        "model": "new",
        "baseline": "old",
        "games": [{"score": "B>>A"}, {"score": "A>B"}],
    }
    bench = {"question_id": 1, "judge": ["j", "pair-v2"], "model_1": "old", "model_2": "new"}
    for record in (arena, bench | {"g1_winner": "model_2", "g2_winner": "model_2"}):
        rows = read(saved(tmp_path, record)).rows.select("writer_a", "writer_b", "score").rows()
        assert rows == [("old", "new", 0), ("new", "old", 1)]


def test_mt_benchs_minus_one_is_a_failure(tmp_path):
    records = [{"question_id": n, "judge": ["j", "v1"], "model": "m", "score": s} for n, s in enumerate([7, -1, nan])]
    assert read(saved(tmp_path, *records)).dropped == {"error": 2}


def test_a_judge_with_an_empty_name_is_asked_for(tmp_path):
    with pytest.raises(InputError, match="--judge MODEL"):
        read(saved(tmp_path, {"question_id": 1, "judge": [""], "model": "m", "score": 1}))


def test_a_folder_of_inspect_logs_merges_on_samples_and_keeps_inspects_accuracy():
    judgments = read(FIXTURES / "inspect/facts")
    means = dict(judgments.rows.group_by("writer").agg(pl.col("score").mean()).rows())
    assert means == pytest.approx({"openai-api/local/gpt-4o-mini": 0.8, "openai-api/local/claude-haiku-4-5": 11 / 30})
    assert len(judgments.names("item")) == 30


def test_inspects_graders_are_told_apart_and_its_epochs_are_variants():
    judgments = read(FIXTURES / "inspect/panel.eval", allow_losses=True)
    first = judgments.rows.filter(item="1", variant="1")
    # The log's own record of the panel's votes on this sample is P, I and none.
    scores = {judge.rpartition("/")[2]: score for judge, score in first.select("judge", "score").rows()}
    assert scores == {"gpt-4o": 0.5, "gemini-2.5-flash": 0, "llama-3.3-70b": 0}
    assert (judgments.rows.height, judgments.dropped, len(judgments.names("dimension"))) == (
        18,
        {"error": 12, "not_model_graded": 6},
        1,
    )


def test_inspect_samples_without_a_real_grade_are_failures(tmp_path):
    log = fixture("inspect/single.json")
    good = log["samples"][0]
    unread = {"model_graded_qa": {"value": "I", "explanation": "Grade not found in model output: Hmm."}}
    log["samples"] += [good | {"id": 2, "scores": unread}, good | {"id": 3, "scores": None, "events": []}]
    judgments = read(saved(tmp_path, log, name="log.json"))
    assert (judgments.rows.height, judgments.dropped) == (1, {"error": 2})


def test_two_runs_of_one_model_are_two_texts_and_two_tasks_share_no_item(tmp_path):
    log, again, other = (fixture("inspect/single.json") for _ in range(3))
    again["samples"][0]["output"]["choices"][0]["message"]["content"] = "Another answer."
    other["eval"]["task"] = "other"
    rows = read(*(saved(tmp_path, each, name=f"{n}.json") for n, each in enumerate([log, again, other]))).rows
    assert rows.select("item", "variant").rows() == [("single/1", "1"), ("single/1", "1.2"), ("other/1", "1")]


def test_promptfoos_failed_graders_and_providers_are_never_zeros():
    judgments = read(FIXTURES / "promptfoo/mixed.json", allow_losses=True)
    # In each of two repeats: two grades; one unreadable; three that were never asked for, as the provider failed.
    assert (judgments.rows.height, judgments.dropped) == (4, {"error": 8, "not_model_graded": 4})
    assert judgments.names("dimension") == ["facts", "relevance"]
    assert judgments.lineage.relation("openai:chat:gpt-4o", "ours") == "sibling"


def test_promptfoos_select_best_gives_votes(tmp_path):
    log = fixture("promptfoo/best.json")
    results = log["results"]["results"]
    for result in results[:2]:
        result["gradingResult"]["componentResults"][0] |= {"score": 0, "reason": "Invalid select-best verdict: NaN"}
    chosen = {f"n={r['vars']['n']}": r["provider"]["id"] for r in results[2:] if r["success"]}
    judgments = read(saved(tmp_path, *results))
    votes = judgments.rows.select("item", "writer_a", "writer_b", "score").rows()
    assert {item: a if score else b for item, a, b, score in votes} == chosen
    assert judgments.dropped == {"error": 1}


def test_a_log_merges_with_a_table_of_other_judges(tmp_path):
    (tmp_path / "people.csv").write_text("item,writer,judge,score\n1,openai-api/local/gpt-4o-mini,human,C\n")
    rows = read(FIXTURES / "inspect/single.json", tmp_path / "people.csv").rows
    assert sorted(rows.select("item", "score").rows()) == [("1", 0.5), ("1", 1.0)]


def test_the_grading_prompt_loses_each_samples_own_parts_and_the_tools_form_of_reply():
    evidence = read_evidence([FIXTURES / "inspect/facts"], ReadOptions())
    (rubric,) = evidence.rubrics.values()
    assert "Does the submission meet the criterion?" in rubric
    assert not any(part in rubric for part in ("topic", "many facts", "GRADE:"))
    assert all("Gives many facts." in text.context and "has these facts" in text.body for text in evidence.texts)


def test_rubrics_that_differ_go_with_their_texts(shared):
    evidence = read_evidence([shared / "logs/promptfoo/results-v3.json"], ReadOptions.of(judge="gpt-5"))
    assert len({text.context.partition("Rubric: ")[2] for text in evidence.texts}) == 3


@pytest.mark.parametrize(
    "record",
    [
        {"results": {"results": 3}},
        {"results": {"results": [{"provider": None}]}},
        {"version": 2, "eval": {}},
        {"games": "x", "model": "m"},
        {"question_id": 1, "judge": [], "score": 1},
        {"instruction": "q", "preference": "best", "output_2": ""},
    ],
)
def test_a_log_of_another_shape_names_its_tool_and_the_field(tmp_path, record):
    with pytest.raises(InputError, match=r"is not as .* writes it"):
        read(saved(tmp_path, record))


def test_an_archive_is_never_unpacked_past_the_limit_or_past_its_declared_size(tmp_path, monkeypatch):
    path = tmp_path / "big.eval"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", b" " * 1_000_000)
    monkeypatch.setattr(limits, "WHOLE_BYTES", 100_000)
    with pytest.raises(InputError, match="1,000,000 bytes in one member"):
        read(path)
    path.write_bytes(path.read_bytes().replace((1_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_alpaca_evals_default_annotator_is_the_model_that_wrote_its_baseline(tmp_path):
    row = {"instruction": "q", "generator_1": "gpt4_1106_preview", "generator_2": "gpt-4-turbo", "preference": 1}
    for annotator in ("weighted_alpaca_eval_gpt4_turbo", "alpaca_eval_cot_gpt4_turbo_fn"):
        lineage = read(saved(tmp_path, row | {"annotator": annotator})).lineage
        assert [lineage.relation(annotator, row[f"generator_{n}"]) for n in (1, 2)] == ["self", "sibling"]


def test_mt_benchs_forks(tmp_path):
    pair = {"question_id": 1, "model_1": "a1", "model_2": "b1", "g1_winner": "model_2", "g2_winner": "tie"}
    rows = read(saved(tmp_path, pair | {"judge_model": "gpt-4"})).rows
    assert rows.select("judge", "writer_a", "score").rows() == [("gpt-4", "a1", 0), ("gpt-4", "b1", 0.5)]
    single = {"model": "a1", "judge": "gpt-4", "judgment": "Fine.", "tstamp": 1.5}
    judgments = read(saved(tmp_path, *(single | {"question_id": n, "score": s} for n, s in enumerate([0, 80, -1]))))
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([0, 80], {"error": 1})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("inspect-own-pattern.json", [1] * 4),
        ("inspect-numeric-panel.json", [7] * 6),
        ("inspect-json-panel.json", [0.5] * 6),
        ("promptfoo-same-vars.json", [1, 0.5, 0.5, 1]),
        ("promptfoo-other-types.json", 20),
        ("promptfoo-v2.json", 4),
        ("deepeval.json", [0.8]),
        ("ragas.csv", [1, 0.8, 0.5, 0.7]),
        ("mlflow.json", [4, 3]),
        ("mt-bench-fork.jsonl", [1, 0.5, 1, 0.5]),
    ],
)
def test_the_shared_cases(shared, name, expected):
    judgments = read(shared.parent / "cases/logs" / name, judge="gpt-4o", writer="llama-3")
    assert (judgments.rows.height if isinstance(expected, int) else judgments.rows["score"].to_list()) == expected
    assert not judgments.dropped


def test_a_package_adds_a_reader_and_a_broken_one_is_named(tmp_path, monkeypatch):
    (tmp_path / "tiny.py").write_text(
        "from otherhand.readers.logs.graded import Graded, Reader\n"
        "READER = Reader('Tiny', lambda first: 'mark' in first, "
        "lambda rows: (Graded(row['q'], row['by'], None, float(row['mark'])) for row in rows))"
    )
    (tmp_path / "marks.csv").write_text("q,by,mark\n1,gpt-4o,3\n")
    (tmp_path / "short.csv").write_text("q,mark\n1,3\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(reading, "readers", reading.readers.__wrapped__)
    monkeypatch.setattr(reading, "entry_points", lambda group: [EntryPoint("tiny", "tiny:READER", group)])
    assert read(tmp_path / "marks.csv", judge="gpt-4o").rows["score"].to_list() == [3]
    with pytest.raises(InputError, match=r"not as Tiny writes it \(it lacks 'by'\)"):
        read(tmp_path / "short.csv")
    monkeypatch.setattr(reading, "entry_points", lambda group: [EntryPoint("tiny", "tiny:MISSING", group)])
    with pytest.raises(InputError, match="tiny:MISSING: this reader cannot be loaded"):
        read(tmp_path / "marks.csv")


def mlflow_traces(grades):
    source = {"source_type": "LLM_JUDGE", "source_id": "gpt-4o"}
    for at, grade in enumerate(grades):
        assessment = {"name": "ok", "source": source, "feedback": {"value": grade}}
        yield {"trace_id": at, "request": f"q{at}", "response": "a", "assessments": [assessment]}


def inspect_log(grades):
    events = [{"event": "span_begin", "type": "scorer", "name": "ok"}, {"event": "model", "model": "gpt-4o"}]
    yield {"version": 2, "eval": {"task": "t", "model": "gpt-4o"}}
    for at, grade in enumerate(grades):
        yield {"id": at, "events": events, "scores": {"ok": {"value": grade}}}


@pytest.mark.parametrize(
    ("log", "scale"),
    [
        (mlflow_traces, "no,partial,yes"),
        (inspect_log, "fail,weak,pass"),
        (inspect_log, "C,B,A"),
        (inspect_log, "N,S,R"),
    ],
)
def test_a_class_with_a_usual_value_keeps_its_place_in_the_users_scale(tmp_path, log, scale):
    path = saved(tmp_path, *log(scale.split(",") * 5))
    judgments = read(path, writer="gpt-4o", scale=scale)
    assert judgments.rows["score"].to_list() == [0, 1, 2] * 5
    assert not judgments.dropped
    with pytest.raises(InputError, match=r"ok: has scores whose order is not known .*--scale"):
        read(path, writer="gpt-4o")


def test_a_stray_word_among_yes_and_no_is_only_counted(tmp_path):
    judgments = read(saved(tmp_path, *mlflow_traces(["yes", "no"] * 5 + ["hmm"])), writer="gpt-4o")
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([1, 0] * 5, {"off_scale": 1})
