"""Columns that mark a judgment as failed, whatever stands in its score's place."""

import re
from collections.abc import Sequence

import polars as pl

from otherhand.readers.names import ALL_CLEAR, NOTHING
from otherhand.readers.tables.roles import words_in
from otherhand.records.errors import InputError, some

_FAILED = {"error", "errored", "failed", "failure", "fail", "invalid", "exception", "timeout", "timed", "unparseable"}
_WORKED = {"ok", "success", "successful", "succeeded", "valid", "parsed", "parseable"}
_JUDGING = {
    *("judge", "judgment", "grader", "grading", "scoring", "score", "eval", "evaluation", "llm"),
    *("parse", "parsing", "parser", "json", "api", "call", "request", "http"),
}
_FILLER = {"is", "has", "was", "had", "message", "msg", "type", "code", "reason", "flag", "out", "refused"}
_TECHNICAL = {"message", "msg", "exception", "timeout", "timed", "unparseable", "parsed", "parseable"}

_FALSE = ("false", "0", "0.0", "no", "n", "f")
_GOOD_STATUS = re.compile(r"ok|success(ful)?|succeeded|completed?|done|finished|scored|graded|judged|valid|parsed|200")
_BAD_STATUS = re.compile(r".*(error|timeout|timed.?out|exception|rate.?limit|cancel|unpars|parse.?fail).*")


def is_flag(column: str, about: str = "") -> bool:
    """Whether a column's name is that of a flag or a status. In a wide table, it may be `about` one judge."""
    words, own = words_in(column), words_in(about)
    if own and words[: len(own)] != own and words[-len(own) :] != own:
        return False
    rest = set(words) - set(own)
    kinds = {*_FAILED, *_WORKED, "status", *(["refused"] if rest & _JUDGING else [])}
    return bool(rest & kinds) and rest <= {*kinds, *_JUDGING, *_FILLER}


def failed_rows(place: str, column: str, flags: pl.Series, scores: pl.DataFrame, *, stated: bool) -> pl.Series | None:
    """Which rows a flag marks as failures of the judge. None if it marks none, or is a verdict on the text.

    `status = fail` or `success = false` can mean either. It is the judge that failed if those rows all hold one
    placeholder, and the text if they are just the rows that scored lowest. In other cases the user is asked.
    """
    words = set(words_in(column))
    values = {raw: raw.strip().lower().removesuffix(".0") for raw in flags.unique().drop_nulls()}
    marks = _marks(words, values, stated=stated)
    if not marks:
        return None
    failed = flags.is_in(marks).fill_null(False)
    if stated:
        return failed
    theirs, others = (_scores(scores.filter(rows)) for rows in (failed, ~failed))
    technical = bool(words & (_JUDGING | _TECHNICAL)) and "status" not in words
    technical |= "status" in words and all(_BAD_STATUS.fullmatch(values[raw]) for raw in marks)
    numbers = [[score for score in each if isinstance(score, float)] for each in (theirs, others)]
    if len(theirs) == 1 and len(others) > 1:
        repeated = int(failed.sum()) > 2 and theirs <= others
        technical |= repeated or (not theirs <= others and all(number <= 0 for number in numbers[0]))
    if technical or not theirs:
        return failed
    if theirs.isdisjoint(others) and (len(theirs) > 1 or len(others) == 1):
        return None
    problem = f"{column} is {some(sorted(marks), 3)} in {failed.sum():,} rows that have a score"
    remedy = f"If the judge failed there, add --column error={column}. If the scores are real, add --column error=."
    raise InputError(place, problem, remedy)


def _marks(words: set[str], values: dict[str, str], *, stated: bool) -> Sequence[str]:
    """The values of the column that mean a failure."""
    filled = {raw: value for raw, value in values.items() if value not in NOTHING}
    if "status" in words:
        if stated or any(map(_GOOD_STATUS.fullmatch, filled.values())):
            good = (*ALL_CLEAR, "pass", "passed")
            return [raw for raw, value in filled.items() if not (_GOOD_STATUS.fullmatch(value) or value in good)]
        failing = () if {"pass", "passed"} & set(filled.values()) else ("fail", "failed", "failure")
        return [raw for raw, value in filled.items() if _BAD_STATUS.fullmatch(value) or value in failing]
    if words & _WORKED:
        return [raw for raw, value in filled.items() if value in _FALSE]
    if not stated and any(re.fullmatch(r"-?\d*\.\d+", value) for value in filled.values()):
        return []  # A size of error, not a flag.
    return [raw for raw, value in filled.items() if value not in (*ALL_CLEAR, *_FALSE)]


def _scores(rows: pl.DataFrame) -> set[float | str]:
    words = {word for word in rows["word"].unique().drop_nulls() if word.strip().lower() not in NOTHING}
    return {*rows["score"].unique().drop_nulls(), *words}
