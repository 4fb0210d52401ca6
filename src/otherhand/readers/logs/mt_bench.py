"""MT-Bench's single and pair judgments, and its forks'. The two turns of a question are variants of one item."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from otherhand.readers.logs.graded import Graded, LogEntry, Reader, Record, between
from otherhand.records.scale import Scale

_SCALE = Scale.of(range(1, 11))


def _model(judge: Any) -> Any:
    """MT-Bench gives the model and the name of its prompt; its forks, the model alone."""
    return judge[0] if isinstance(judge, list) and judge else judge


class _Judgment(LogEntry):
    question_id: str
    judge: Annotated[str | None, BeforeValidator(_model)] = Field(
        None, validation_alias=AliasChoices("judge_model", "judge")
    )
    turn: str = "1"


class _Single(_Judgment):
    model: str = Field(validation_alias=AliasChoices("model", "model_id"))
    score: float | None
    user_prompt: str = ""


class _Pair(_Judgment):
    model_1: str
    model_2: str
    g1_winner: str | None
    g2_winner: str | None
    g1_user_prompt: str = ""


def _recognises(record: Record) -> bool:
    """A fork's ratings could be any table's, but for the time stamp beside the judge's reply."""
    is_ours = isinstance(record.get("judge"), list) or {"tstamp", "judgment"} <= record.keys()
    return "question_id" in record and ("g1_winner" in record or ("score" in record and is_ours))


def _read(records: Iterator[Record]) -> Iterator[Graded]:
    for record in records:
        if "g1_winner" in record:
            yield from _games(_Pair.model_validate(record))
        else:  # A fork may have another scale.
            yield _rating(_Single.model_validate(record), _SCALE if isinstance(record.get("judge"), list) else None)


def _rating(row: _Single, scale: Scale | None) -> Graded:
    instruction = row.user_prompt.partition("[Question]")[0].partition("[Instruction]")[2]
    context, text = _shown(row.user_prompt, "Assistant A" if row.turn != "1" else "Assistant")
    return Graded(
        row.question_id,
        row.model,
        row.judge,
        None if row.score == -1 else row.score,
        text=text,
        context=context,
        rubric=instruction.strip() or None,
        scale=scale,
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
        yield Graded(row.question_id, first, row.judge, score, text, second, other, context, variant=row.turn)


def _shown(prompt: str, assistant: str) -> tuple[str | None, str | None]:
    """What came before an assistant's last answer, and that answer."""
    if (end := f"<|The End of {assistant}'s Conversation") in prompt:
        context, _, answer = prompt.rpartition(end)[0].rpartition(f"### {assistant}:")
        return context.strip(), answer.strip()
    context = prompt.partition("[The Start of Assistant")[0].partition("Question]")[2].strip()
    return context, between(prompt, f"[The Start of {assistant}'s Answer]", f"[The End of {assistant}'s Answer]")


READER = Reader("MT-Bench", _recognises, _read, "Give the files that gen_judgment.py writes under model_judgment.")
