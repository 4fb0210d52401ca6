"""MLflow's evaluations: traces with their assessments, and the table that `mlflow.evaluate` logs."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import AliasChoices, Field

from otherhand.readers.logs.graded import (
    THE_QUESTION,
    THE_REFERENCE,
    THE_TEXT,
    Graded,
    LogEntry,
    Reader,
    Record,
    Skipped,
    answer_to,
    score_of,
)

_SCORE_COLUMN = re.compile(r"(.+?)(/v\d+)?/score")
_BUILT_IN_JUDGES = ("answer_correctness", "answer_relevance", "answer_similarity", "faithfulness", "relevance")
_FIELDS = {"inputs": THE_QUESTION, "outputs": THE_TEXT, "expectations": THE_REFERENCE}


class _Source(LogEntry):
    source_type: str = ""
    source_id: str | None = None


class _Value(LogEntry):
    value: Any = None
    error: Any = None


class _Assessment(LogEntry):
    assessment_id: str | None = None
    name: str = Field(validation_alias=AliasChoices("assessment_name", "name"))
    source: _Source = _Source()
    feedback: _Value | None = None
    expectation: _Value | None = None
    metadata: Record | None = None
    valid: bool | None = None
    overrides: str | None = None


class _Trace(LogEntry):
    request: Any = None
    response: Any = None
    assessments: list[_Assessment] | None = None


class _Table(LogEntry):
    columns: list[str]
    data: list[list[Any]]


def _recognises(record: Record) -> bool:
    names = record["columns"] if isinstance(record.get("columns"), list) and "data" in record else list(record)
    is_table = any(re.search(r"/v\d+/score$|/justification$", str(name)) for name in names)
    return is_table or {"trace_id", "assessments"} <= record.keys()


def _read(records: Iterator[Record]) -> Iterator[Graded | Skipped]:
    traces = []
    for record in records:
        if "assessments" in record:
            traces.append(_Trace.model_validate({name: _revived(record.get(name)) for name in _Trace.model_fields}))
        elif "columns" in record:
            table = _Table.model_validate(record)
            for row in table.data:
                yield from _from_row(dict(zip(table.columns, row, strict=True)))
        else:
            yield from _from_row(record)
    yield from _from_traces(traces)


def _from_row(row: Record) -> Iterator[Graded | Skipped]:
    """A metric that a model scores has a justification beside its score."""
    question = next((row[name] for name in ("inputs", "question", "questions", "query") if name in row), None)
    text = next((row[name] for name in ("outputs", "predictions", "answer", "result") if name in row), None)
    if not {"inputs", "question", "questions", "query"} & row.keys():
        raise ValueError("has no inputs column, by which its rows are matched with those of other runs")
    shown = {"Reference": row.get("targets") or row.get("ground_truth"), "Context": row.get("context")}
    blank = answer_to(question, text, shown)
    for column, value in row.items():
        if metric := _SCORE_COLUMN.fullmatch(column):
            by_model = metric[1] in _BUILT_IN_JUDGES or f"{column.removesuffix('score')}justification" in row
            yield replace(blank, score=score_of(value), dimension=metric[1]) if by_model else Skipped()


def _from_traces(traces: list[_Trace]) -> Iterator[Graded | Skipped]:
    # A judge that failed is recorded as code, so it is known only by the assessments that it did make.
    judges = defaultdict(set)
    for found in (found for trace in traces for found in trace.assessments or ()):
        if found.source.source_type in ("LLM_JUDGE", "AI_JUDGE"):
            judges[found.name].add(found.source.source_id)
    for trace in traces:
        assessments = trace.assessments or []
        expected = {found.name: found.expectation.value for found in assessments if found.expectation}
        blank = answer_to(trace.request, trace.response, {"Reference": expected or None})
        # A person's correction makes the judge's assessment invalid, but it is still what the judge said.
        corrected = {found.overrides for found in assessments if found.source.source_type == "HUMAN"} - {None}
        for found in assessments:
            if found.feedback is None:
                continue
            if found.valid is False and found.assessment_id not in corrected:
                yield Skipped("invalidated")
            elif found.source.source_type in ("LLM_JUDGE", "AI_JUDGE"):
                score = None if found.feedback.error else score_of(found.feedback.value)
                judge = found.source.source_id
                yield replace(blank, judge=judge, score=score, dimension=found.name, rubric=_rubric(found))
            elif found.feedback.error and len(judges[found.name]) == 1:
                yield replace(blank, judge=next(iter(judges[found.name])), dimension=found.name)
            else:
                yield Skipped("not_graded") if found.feedback.error else Skipped()


def _rubric(found: _Assessment) -> str | None:
    guideline = (found.metadata or {}).get("guideline")
    if not isinstance(guideline, str) or re.search(r"\{\{\s*(trace|conversation)", guideline):
        return None
    rubric = re.sub(rf"\{{\{{\s*({'|'.join(_FIELDS)})\s*\}}\}}", lambda field: _FIELDS[field[1]], guideline)
    is_verdict = found.feedback and str(found.feedback.value).lower() in ("yes", "no", "true", "false")
    return f"{rubric}\n\nGive the score 0 or 1: 1 for yes, or if the text meets this." if is_verdict else rubric


def _revived(cell: Any) -> Any:
    """In a CSV file, pandas writes lists and objects as Python does."""
    if isinstance(cell, str) and cell.startswith(("[{'", "{'", "[]")):
        try:
            return ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return cell
    return cell


READER = Reader(
    "MLflow",
    _recognises,
    _read,
    'Save mlflow.search_traces(run_id=...).to_json("traces.json", orient="records"), or give the run\'s '
    "eval_results_table.json.",
    columns=("trace_id", "assessments", "inputs", "outputs"),
    has_ids=False,
)
