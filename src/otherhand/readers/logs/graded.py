"""What a reader of evaluation logs is, what it gives, and the helpers that our readers share."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from otherhand.records.scale import Scale

Record = dict[str, Any]
"""A JSON document, one object of a JSON list or of JSON Lines, or a row of a CSV file."""

THE_TEXT = "(the text)"
THE_QUESTION = "(the question, in the context)"
THE_REFERENCE = "(the reference, in the context)"
"""What stands in a rubric where the grading prompt had something that differs from text to text."""

_LONGEST_NAME = 60
_VERDICTS = {"yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0, "pass": 1.0, "fail": 0.0}


class NamedScore(float):
    """A word such as `yes` or `C`, at its usual value. It is read as a word again if `--scale` lists it."""

    word: str

    @classmethod
    def of(cls, word: str, value: float) -> Self:
        score = cls(value)
        score.word = word
        return score


@dataclass(frozen=True, slots=True)
class Graded:
    """One judgment, with what it would take to ask another judge for the same."""

    item: str
    """The same in every file that holds this question."""
    writer: str | None
    """None where the log does not say, so that `--writer` has to."""
    judge: str | None
    """None where the log does not say, so that `--judge` has to."""
    score: float | str | None
    """Higher is better. A word is a class of `--scale`, and None a failure. For a pair: 1 if `writer`, who was shown
    first, won, 0 if `rival` did, 0.5 for a tie."""
    text: str | None = None
    rival: str | None = None
    rival_text: str | None = None
    context: str | None = None
    """The question that the text answers, with anything else that the judge was shown about it."""
    rubric: str | None = None
    """The grading prompt, less the text and its context."""
    scale: Scale | None = None
    task: str | None = None
    """Item ids are unique only within a task."""
    variant: str = "1"
    condition: str | None = None
    dimension: str | None = None
    writer_id: str | None = None
    rival_id: str | None = None
    judge_id: str | None = None
    """The models' ids, where the log knows them by other names."""
    by_model: bool = True
    """False where the log does not say whether a model or code gave the score."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A score in the log that is no model's judgment of one text. It is counted under `reason`."""

    reason: str = "not_model_graded"


@dataclass(frozen=True)
class Reader:
    """How to read one tool's files. An installed package adds one under the entry-point group `otherhand.readers`."""

    name: str
    recognises: Callable[[Record], bool]
    """Whether the tool wrote the file whose first record this is."""
    read: Callable[[Iterator[Record]], Iterable[Graded | Skipped]]
    """Takes all of a file's records. For a file that it cannot use, it raises a `ValueError` that says why."""
    export: str = "Export it again, or give its judgments as a table."
    """The remedy for such a file."""
    columns: tuple[str, ...] = ()
    """Names by which the header of the tool's CSV files is told from a title above it."""
    has_ids: bool = True
    """False where an item is known only by its question, which two test cases may share."""


class LogEntry(BaseModel):
    """The part of a log's record that we read."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


class CamelEntry(LogEntry):
    """One whose keys are in camel case, or in snake case where a Python client saved it."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


def short_name(text: str) -> str:
    """A name for something known only by its text: the same in every file, and different for every text."""
    name = " ".join(text.split())
    if name == text and 0 < len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 13]} {hashlib.sha256(text.encode()).hexdigest()[:12]}"


def answer_to(question: Any, text: Any, shown: Mapping[str, Any], writer: Any = None) -> Graded:
    """A judgment yet to be filled in, for tools whose runs share nothing but their questions.

    `shown` holds whatever else the judge may have seen, under headings.
    """
    asked = text_of(question)
    parts = {"Question": asked, **{heading: text_of(value) for heading, value in shown.items()}}
    context = "\n\n".join(f"{heading}: {part}" for heading, part in parts.items() if part)
    item = short_name(" ".join(asked.split())) if asked else ""
    named = writer if isinstance(writer, str) and writer.strip() else None
    return Graded(item, named, None, None, text=text_of(text), context=context if asked else None)


def text_of(value: Any) -> str | None:
    """A list of texts is set out in paragraphs, and an object with one field stands for that field."""
    if isinstance(value, dict) and len(value) == 1:
        return text_of(*value.values())
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def score_of(value: Any) -> float | str | None:
    """A number, with yes and no as 1 and 0; else the word. None for a blank, NaN, or anything with parts."""
    if not isinstance(value, str | int | float) or not (word := str(value).strip()):
        return None
    if word.lower() in _VERDICTS:
        return NamedScore.of(word, _VERDICTS[word.lower()])
    try:
        number = float(word)
    except ValueError:
        return word
    return number if math.isfinite(number) else None


def between(text: str, start: str, end: str) -> str | None:
    """From the first `start` to the last `end`, so that a text which quotes either is not cut short."""
    inside, found, _ = text.partition(start)[2].rpartition(end)
    return inside.strip() if found else None
