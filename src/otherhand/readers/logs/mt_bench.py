"""MT-Bench's single and pair judgments. The two turns of a question are variants of one item."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import Field

from otherhand.readers.logs.graded import Graded, LogEntry, between, without_reply_form
from otherhand.records.scale import Scale

NAME = "MT-Bench"
_SCALE = Scale.of(range(1, 11))


class _Judgment(LogEntry):
    question_id: str
    judge: list[str] = Field(min_length=1)
    """The model, then the name of its prompt."""
    turn: str = "1"


class _Single(_Judgment):
    model: str
    score: float | None
    user_prompt: str = ""


class _Pair(_Judgment):
    model_1: str
    model_2: str
    g1_winner: str | None
    g2_winner: str | None
    g1_user_prompt: str = ""


def recognises(record: dict[str, Any]) -> bool:
    return (
        "question_id" in record
        and isinstance(record.get("judge"), list)
        and ("score" in record or "g1_winner" in record)
    )


def read(records: Iterable[dict[str, Any]]) -> Iterator[Graded]:
    for record in records:
        if "g1_winner" in record:
            yield from _games(_Pair.model_validate(record))
        else:
            yield _rating(_Single.model_validate(record))


def _rating(row: _Single) -> Graded:
    instruction = row.user_prompt.partition("[Question]")[0].partition("[Instruction]")[2]
    context, text = _shown(row.user_prompt, "Assistant A" if row.turn != "1" else "Assistant")
    return Graded(
        row.question_id,
        row.model,
        row.judge[0],
        None if row.score == -1 else row.score,
        text=text,
        context=context,
        rubric=without_reply_form(instruction, "[[") or None,
        scale=_SCALE,
        variant=row.turn,
    )


def _games(row: _Pair) -> Iterator[Graded]:
    """The second game shows the models the other way round."""
    context, one = _shown(row.g1_user_prompt, "Assistant A")
    _, two = _shown(row.g1_user_prompt, "Assistant B")
    if row.turn != "1":  # Each model's second answer follows its own first, so no context serves both.
        context = one = two = None
    games = [
        (row.model_1, row.model_2, one, two, {"model_1": 1.0, "model_2": 0.0, "tie": 0.5}.get(row.g1_winner or "")),
        (row.model_2, row.model_1, two, one, {"model_1": 0.0, "model_2": 1.0, "tie": 0.5}.get(row.g2_winner or "")),
    ]
    for first, second, text, other, score in games:
        yield Graded(row.question_id, first, row.judge[0], score, text, second, other, context, variant=row.turn)


def _shown(prompt: str, assistant: str) -> tuple[str | None, str | None]:
    """What came before an assistant's last answer, and that answer."""
    if (end := f"<|The End of {assistant}'s Conversation") in prompt:
        context, _, answer = prompt.rpartition(end)[0].rpartition(f"### {assistant}:")
        return context.strip(), answer.strip()
    context = prompt.partition("[The Start of Assistant")[0].partition("Question]")[2].strip()
    return context, between(prompt, f"[The Start of {assistant}'s Answer]", f"[The End of {assistant}'s Answer]")
