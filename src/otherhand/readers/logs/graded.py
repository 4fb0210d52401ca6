"""What the log readers give, and what they share."""

import hashlib
import re
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from otherhand.records.scale import Scale

_LONGEST_NAME = 60
_SENTENCE = re.compile(r"(?<=\D[.!?])(?= +[A-Z])")


class Entry(BaseModel):
    """The part of a log's record that we read."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


@dataclass(frozen=True, slots=True)
class Graded:
    """One judgment, with what it would take to ask another judge for the same."""

    item: str
    writer: str
    judge: str | None
    """None where the log does not say."""
    score: float | None
    """None for a failure. For a pair: 1 if `writer`, who was shown first, won, 0 if `rival` did, 0.5 for a tie."""
    text: str | None = None
    rival: str | None = None
    rival_text: str | None = None
    context: str | None = None
    rubric: str | None = None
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


def short_name(text: str) -> str:
    """A name for something known only by its text: the same in every file, and different for every text."""
    name = " ".join(text.split())
    if name == text and 0 < len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 13]} {hashlib.sha256(text.encode()).hexdigest()[:12]}"


def between(text: str, start: str, end: str) -> str | None:
    """From the first `start` to the last `end`, so that a text which quotes either is not cut short."""
    inside, found, _ = text.partition(start)[2].rpartition(end)
    return inside.strip() if found else None


def without_reply_form(prompt: str, mark: str) -> str:
    """A grading prompt less the sentences that show its tool's form of reply, which would contradict ours."""
    lines = ("".join(s for s in _SENTENCE.split(line) if mark not in s).strip(" ") for line in prompt.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
