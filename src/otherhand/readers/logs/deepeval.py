"""DeepEval's test runs, and the result that its `evaluate` returns. Each metric is a dimension."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import AliasChoices, Field

from otherhand.readers.logs.graded import CamelEntry, Graded, Reader, Record, Skipped, answer_to

_BY_CODE = ("Exact Match", "Pattern Match", "Json Correctness", "Tool Correctness")
_ONCE_LOWER_IS_BETTER = ("Bias", "Toxicity", "Hallucination", "Misuse")
_HOST = re.compile(r" \([^()]+\)$")
_HEADINGS = {"Criteria:": "Criteria", "Evaluation Steps:": "Evaluation steps", "Rubric:": "Marks out of 10"}


class _Metric(CamelEntry):
    name: str = Field(validation_alias=AliasChoices("name", "metric"))
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    strict_mode: bool | None = None
    evaluation_model: str | None = None
    error: str | None = None
    verbose_logs: str | None = None


class _Turn(CamelEntry):
    role: str = "user"
    content: str = Field("", validation_alias=AliasChoices("content", "input"))
    actual_output: str | None = None
    metrics_data: list[Any] | None = None
    """In older versions a turn is a whole test case."""


class _Case(CamelEntry):
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    context: Any = None
    retrieval_context: Any = None
    scenario: str | None = None
    turns: list[_Turn] | None = None
    metrics_data: list[_Metric] | None = Field(
        None, validation_alias=AliasChoices("metricsData", "metrics_data", "metricsMetadata")
    )
    trace: Record | None = None


class _Run(CamelEntry):
    test_cases: list[_Case] = Field(
        default_factory=list, validation_alias=AliasChoices("testCases", "test_cases", "test_results")
    )
    conversational_test_cases: list[_Case] = Field(default_factory=list)
    hyperparameters: dict[str, Any] | None = None


def _recognises(record: Record) -> bool:
    runs = record.get("testCases") or record.get("test_results") or record.get("test_cases")
    case = runs[0] if isinstance(runs, list) and isinstance(runs[0], dict) else record
    marks = {"testRunData", "testRunLink", "test_cases_lookup_map", "conversationalTestCases"}
    return bool(marks & record.keys()) or any(
        isinstance(case.get(key), list) for key in ("metricsData", "metrics_data")
    )


def _read(records: Iterator[Record]) -> Iterator[Graded | Skipped]:
    runs = [_run(record) for record in records]
    cases = [(run, case) for run in runs for case in (*run.test_cases, *run.conversational_test_cases)]
    turned = _lower_is_better([metric for _, case in cases for metric in case.metrics_data or ()])
    for run, case in cases:
        settings = {re.sub(r"[\W_]", "", name.lower()): value for name, value in (run.hyperparameters or {}).items()}
        blank = _answer(case, settings.get("model") or settings.get("modelname"))
        steps = [Skipped("score_of_a_step")] * _scores_of_steps(case)
        yield from steps if steps or case.metrics_data else [Skipped("not_graded")]
        for metric in case.metrics_data or ():
            score = None if metric.error else metric.score
            if metric.name in _BY_CODE:
                yield Skipped()
                continue
            yield replace(
                blank,
                judge=metric.evaluation_model and _HOST.sub("", metric.evaluation_model),
                score=1 - score if score is not None and metric.name in turned else score,
                dimension=metric.name,
                rubric=_rubric(metric),
                by_model=bool(metric.evaluation_model),
            )


def _run(record: Record) -> _Run:
    if "test_cases_lookup_map" in record:
        raise ValueError("is its cache, which mixes several runs")
    if "testRunLink" in record and "testRunData" not in record:
        raise ValueError("holds only a link to a run on Confident AI")
    is_case = "metricsData" in record or "metrics_data" in record
    return _Run.model_validate({"testCases": [record]} if is_case else record.get("testRunData", record))


def _answer(case: _Case, writer: Any) -> Graded:
    if not case.turns:
        shown = {"Reference": case.expected_output, "Context": case.context, "Retrieved": case.retrieval_context}
        return answer_to(case.input, case.actual_output, shown, writer)
    # Later turns depend on the writer's replies, so only the opening is common to all runs.
    opening = next((turn.content for turn in case.turns if turn.role == "user"), None)
    said = [(role, words) for t in case.turns for role, words in ((t.role, t.content), ("assistant", t.actual_output))]
    return answer_to(case.scenario or opening, [f"{role}: {words}" for role, words in said if words], {}, writer)


def _lower_is_better(metrics: list[_Metric]) -> set[str]:
    """The metrics that pass below their thresholds. Four did in older versions, so no name settles it."""
    passes_low: dict[str, list[bool]] = defaultdict(list)
    for metric in metrics:
        if metric.error or metric.score in (None, 0.5):  # A half is the same either way.
            continue
        seen = passes_low[metric.name]
        if metric.score is None or metric.threshold is None or metric.success is None:
            continue
        if metric.score != metric.threshold:
            seen.append(metric.success == (metric.score < metric.threshold))
        elif metric.name in _ONCE_LOWER_IS_BETTER and metric.score in (0, 1):  # A strict threshold is the best end.
            seen.append(metric.score == 0)
    if unclear := [name for name in _ONCE_LOWER_IS_BETTER if passes_low.get(name) == []]:
        raise ValueError(f"does not show which end of {unclear[0]} is better, which differs between its versions")
    return {name for name, seen in passes_low.items() if sum(seen) > len(seen) / 2}


def _rubric(metric: _Metric) -> str | None:
    """Only G-Eval records what it asked. The other metrics are chains of prompts that the run does not hold."""
    parts = (part.strip().partition("\n") for part in (metric.verbose_logs or "").split(" \n \n"))
    sections = [f"{_HEADINGS[name]}:\n{body}" for name, _, body in parts if name in _HEADINGS and body != "None"]
    if not sections or "GEval" not in metric.name:
        return None
    ending = "Give the score 0 or 1." if metric.strict_mode else "Score from 0 to 1, where 1 is the top mark."
    return "\n\n".join([*sections, ending])


def _scores_of_steps(case: _Case) -> int:
    """Metrics on a trace's spans or a conversation's turns judge a step of the application, not its answer."""
    spans = (span for value in (case.trace or {}).values() if isinstance(value, list) for span in value)
    scored = [span.get("metricsData") for span in spans if isinstance(span, dict)]
    scored += [turn.metrics_data for turn in case.turns or ()]
    return sum(len(metrics) for metrics in scored if isinstance(metrics, list))


READER = Reader(
    "DeepEval",
    _recognises,
    _read,
    "Give .deepeval/.latest_test_run.json, or a run saved in the folder that DEEPEVAL_RESULTS_FOLDER names.",
    has_ids=False,
)
