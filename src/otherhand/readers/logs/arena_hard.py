"""Arena-Hard's judgments."""

import re
from collections.abc import Iterator

from pydantic import AliasChoices, Field

from otherhand.readers.logs.graded import Graded, LogEntry, Reader, Record, between

_VERDICTS = {"A>B": 1.0, "B<A": 1.0, "A=B": 0.5, "B=A": 0.5, "B>A": 0.0, "A<B": 0.0}


class _Message(LogEntry):
    role: str
    content: str


class _Game(LogEntry):
    score: str | None = None
    prompt: list[_Message] = Field(default_factory=list)
    user_prompt: str = ""


class _Battle(LogEntry):
    uid: str = Field(validation_alias=AliasChoices("uid", "question_id"))
    model: str
    baseline: str = "baseline"
    """Version 0.1 does not name it."""
    judge: str | None = None
    games: list[_Game | None] = Field(max_length=2)


def _recognises(record: Record) -> bool:
    return {"games", "model"} <= record.keys()


def _read(records: Iterator[Record]) -> Iterator[Graded]:
    """The baseline is shown first in the first game, and second in the second. A strong win counts as a win."""
    for row in map(_Battle.model_validate, records):
        for played, (first, second) in zip(
            row.games, [(row.baseline, row.model), (row.model, row.baseline)], strict=False
        ):
            game = played or _Game()
            said = {message.role: message.content for message in game.prompt}
            shown = said.get("user", game.user_prompt)
            a, b = (
                between(shown, f"<|The Start of Assistant {x}'s Answer|>", f"<|The End of Assistant {x}'s")
                for x in "AB"
            )
            score = _VERDICTS.get(re.sub("([<>])+", r"\1", game.score or ""))
            context = between(shown, "<|User Prompt|>", "<|The Start of Assistant A's Answer|>")
            rubric = said.get("system")
            yield Graded(row.uid, first, row.judge, score, a, second, b, context, rubric)


READER = Reader("Arena-Hard", _recognises, _read, "Give the files that gen_judgment.py writes under model_judgment.")
