"""Ragas' results, saved from `to_pandas()`: a row for each answer and a column for each metric."""

import re
from collections.abc import Iterator
from dataclasses import replace

from otherhand.readers.logs.graded import Graded, Reader, Record, Skipped, answer_to, score_of, text_of

_BY_MODEL = re.compile(
    r"(llm_|nv_)\w+|faithfulness|answer_(relevancy|correctness|accuracy)|factual_correctness|noise_sensitivity"
    r"|context_(precision|recall|entity_recall|utilization|relevan(ce|cy))(_with(out)?_reference)?|summary_score"
    r"|response_groundedness|agent_goal_accuracy|topic_adherence|(domain|instance)(_specific)?_rubrics|rubrics_score\w*"
)
_BY_CODE = re.compile(
    r"(non_llm|id_based)_\w+|(semantic|answer)_similarity|(bleu|rouge|chrf|data_compare)_score|exact_match"
    r"|string_present|tool_call_(accuracy|f1)|faithfulness_with_hhem"
)
_LOWER_IS_BETTER = ("noise_sensitivity",)
_ROW_NUMBER = re.compile(r"(?i)(unnamed.*|index|id|\w+_id)?")
_SHOWN = {
    "Reference": ("reference", "ground_truth", "ground_truths"),
    "Retrieved": ("retrieved_contexts", "contexts"),
}


def _recognises(record: Record) -> bool:
    """Before version 0.2 its columns had names that any table may have, so more of them are needed."""
    row = _tidy(record)
    has_metric = any(_BY_MODEL.fullmatch(_metric(name)) for name in row)
    if "score" in row or "item" in row:
        return False
    if "user_input" in row:
        return has_metric or {"response", "retrieved_contexts"} <= row.keys()
    return has_metric and {"question", "contexts"} <= row.keys() and "judge" not in row


def _read(records: Iterator[Record]) -> Iterator[Graded | Skipped]:
    rows = [_tidy(record) for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    metrics = [name for name in names if _is_metric(name, rows)]
    for row in rows:
        question, text = _first(row, "user_input", "question"), _first(row, "response", "answer")
        shown = {heading: _first(row, *names) for heading, names in _SHOWN.items()}
        blank = answer_to(question, text, shown, _first(row, "writer", "model"))
        for name in metrics:
            if _BY_CODE.fullmatch(_metric(name)):
                yield Skipped()
                continue
            score = _score(row.get(name))
            yield replace(
                blank,
                judge=text_of(_first(row, "judge", "judge_model")),
                score=1 - score if isinstance(score, float) and _metric(name) in _LOWER_IS_BETTER else score,
                dimension=name,
                by_model=bool(_BY_MODEL.fullmatch(_metric(name))),
            )


def _is_metric(name: str, rows: list[Record]) -> bool:
    """One of Ragas' own, or a column that could be a user's: those score within 0 to 10."""
    if _BY_MODEL.fullmatch(_metric(name)) or _BY_CODE.fullmatch(_metric(name)):
        return True
    scores = {_score(row.get(name)) for row in rows} - {None}
    in_range = all(isinstance(score, float) and 0 <= score <= 10 for score in scores)
    return bool(scores) and in_range and not _ROW_NUMBER.fullmatch(name) and name not in ("response", "answer")


def _score(cell: object) -> float | str | None:
    """A spreadsheet may have written a decimal comma."""
    number = score_of(cell.replace(",", ".")) if isinstance(cell, str) else None
    return number if isinstance(number, float) else score_of(cell)


def _metric(column: str) -> str:
    """Some metrics' columns end in their mode, as `factual_correctness(mode=f1)` does."""
    return column.partition("(")[0]


def _tidy(record: Record) -> Record:
    return {name.strip().lower().replace(" ", "_"): value for name, value in record.items()}


def _first(row: Record, *names: str) -> str | None:
    return next((row[name] for name in names if row.get(name)), None)


READER = Reader(
    "Ragas",
    _recognises,
    _read,
    'Save the result of evaluate with to_pandas().to_csv("results.csv").',
    columns=("user_input", "response", "retrieved_contexts", "question", "contexts", "faithfulness"),
    has_ids=False,
)
