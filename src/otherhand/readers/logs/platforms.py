"""Experiments exported from the hosted platforms: LangSmith, Langfuse and Braintrust."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import Field

from otherhand.readers.logs.graded import CamelEntry, Graded, LogEntry, Reader, Record, Skipped, answer_to, score_of


def _is_langsmith(record: Record) -> bool:
    flattened = any(name.startswith("feedback.") for name in record) and "example_id" in record
    return flattened or {"inputs", "outputs", "reference_outputs", "run"} <= record.keys()


def _read_langsmith(records: Iterator[Record]) -> Iterator[Graded]:
    """A row for each run, with a `feedback.` column for each evaluator."""
    for row in records:
        if "example_id" not in row:
            raise ValueError("is the download from its web page, which does not mark the columns that hold scores")
        inputs = _under(row, "inputs.") or _under(row, "input.")
        blank = answer_to(
            inputs or None, _under(row, "outputs.") or None, {"Reference": _under(row, "reference.") or None}
        )
        for name in (name for name in row if name.startswith("feedback.")):
            # The evaluators also score a run that ended in an error, though it has no answer.
            score = None if row.get("error") else score_of(row[name])
            yield replace(blank, score=score, dimension=name.removeprefix("feedback."), by_model=False)


def _under(row: Record, prefix: str) -> Record:
    return {
        name.removeprefix(prefix): cell for name, cell in row.items() if name.startswith(prefix) and cell is not None
    }


class _LangfuseScore(CamelEntry):
    name: str
    value: Any = None
    source: str = "API"
    data_type: str = "NUMERIC"


class _LangfuseItem(CamelEntry):
    experiment_item_id: str
    level: str = "DEFAULT"
    input: Any = None
    output: Any = None
    expected_output: Any = None
    experiment_metadata: Record | None = None
    scores: list[_LangfuseScore] | None = None


def _is_langfuse(record: Record) -> bool:
    names = {name.replace("_", "").lower() for name in next(_paged(record, "data"), {})}
    return "experimentitemid" in names or {"traceid", "datatype", "name", "source"} <= names


def _read_langfuse(records: Iterator[Record]) -> Iterator[Graded | Skipped]:
    """Experiment items with their scores. `EVAL` marks Langfuse's own evaluators, and `API` any code of the user's."""
    for row in (row for record in records for row in _paged(record, "data")):
        if "source" in row:
            raise ValueError("holds scores without the questions and answers that they are about")
        item = _LangfuseItem.model_validate(row)
        writer = (item.experiment_metadata or {}).get("model")
        blank = answer_to(item.input, item.output, {"Reference": item.expected_output}, writer)
        blank = replace(blank, item=blank.item or item.experiment_item_id)
        for score in item.scores or ():
            if score.source == "ANNOTATION" or score.data_type not in ("NUMERIC", "BOOLEAN", "CATEGORICAL"):
                yield Skipped()
            else:
                value = None if item.level == "ERROR" else score_of(score.value)
                yield replace(blank, score=value, dimension=score.name, by_model=score.source == "EVAL")


class _BraintrustSpan(LogEntry):
    span_id: str
    root_span_id: str
    span_parents: list[str] | None = None
    span_attributes: Record | None = None
    input: Any = None
    output: Any = None
    expected: Any = None
    error: Any = None
    scores: Record | None = None
    metadata: Record = Field(default_factory=dict)

    @property
    def kind(self) -> str | None:
        return (self.span_attributes or {}).get("type")


def _is_braintrust(record: Record) -> bool:
    return {"span_id", "root_span_id", "experiment_id"} <= next(_paged(record, "events"), {}).keys()


def _read_braintrust(records: Iterator[Record]) -> Iterator[Graded]:
    """An answer is a tree of spans. A scorer's judge is the model that was called under its span."""
    trees = defaultdict(list)
    for row in (row for record in records for row in _paged(record, "events")):
        span = _BraintrustSpan.model_validate({name: value for name, value in row.items() if value is not None})
        trees[span.root_span_id].append(span)
    for spans in trees.values():
        if (root := next((span for span in spans if not span.span_parents), None)) is None:
            raise ValueError("holds spans without the root span that has their question and answer")
        called = _models_called(spans)
        writer = root.metadata.get("model") or _only(called[None])
        blank = answer_to(root.input, root.output, {"Reference": root.expected}, writer)
        for span in spans:
            judge = _only(called[span.span_id])
            failed = {(span.span_attributes or {}).get("name"): None} if span.kind == "score" and span.error else {}
            for name, value in (span.scores or failed).items():
                score = None if root.error else score_of(value)
                yield replace(blank, judge=judge, score=score, dimension=name, by_model=judge is not None)


def _models_called(spans: list[_BraintrustSpan]) -> dict[str | None, set[str]]:
    """By the id of the scorer's span that they were called under, or None for those that wrote the answer."""
    children = defaultdict(list)
    for span in spans:
        children[span.span_parents[0] if span.span_parents else None].append(span)
    called: dict[str | None, set[str]] = defaultdict(set)
    waiting: list[tuple[_BraintrustSpan, str | None]] = [(root, None) for root in children.pop(None)]
    while waiting:
        span, scorer = waiting.pop()
        scorer = scorer or (span.span_id if span.kind == "score" else None)
        if span.kind == "llm" and isinstance(model := span.metadata.get("model"), str):
            called[scorer].add(model)
        waiting += [(child, scorer) for child in children.pop(span.span_id, ())]
    return called


def _only(models: set[str]) -> str | None:
    return next(iter(models)) if len(models) == 1 else None


def _paged(record: Record, key: str) -> Iterator[Record]:
    """The rows of a page as an API returns it, or the record itself if it is one row."""
    rows = record[key] if isinstance(record.get(key), list) else [record]
    return (row for row in rows if isinstance(row, dict))


LANGSMITH = Reader(
    "LangSmith",
    _is_langsmith,
    _read_langsmith,
    'Save Client().get_test_results(project_name=...).to_csv("results.csv").',
    columns=("example_id", "execution_time", "reference_outputs"),
    has_ids=False,
)
LANGFUSE = Reader(
    "Langfuse",
    _is_langfuse,
    _read_langfuse,
    'Save the pages of api.experiments.list_items(..., fields="io,scores,experimentMetadata") as JSON Lines.',
    columns=("traceId", "dataType"),
    has_ids=False,
)
BRAINTRUST = Reader(
    "Braintrust",
    _is_braintrust,
    _read_braintrust,
    "Save every row of the experiment's fetch() as JSON Lines.",
    has_ids=False,
)
