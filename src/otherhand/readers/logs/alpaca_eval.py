"""AlpacaEval's annotations."""

import re
from collections.abc import Iterator

from otherhand.readers.logs.graded import Graded, LogEntry, Reader, Record, short_name

_RECIPE = re.compile(
    r"^((weighted|improved|alpaca_eval|alpaca_farm|aviary|lmsys|clf|cot|greedy|vllm)_)+|(_(fn|clf|cot|logprob|ranking))+$"
)
"""The parts of an annotator's name that say how its model is prompted."""
_MODELS = {"gpt4_turbo": "gpt-4-1106-preview", "gpt4_turbo_new": "gpt-4-turbo", "gpt4": "gpt-4"}
"""What AlpacaEval's configurations call, by the names that they go by."""


class _Annotation(LogEntry):
    instruction: str
    generator_1: str = "generator_1"
    generator_2: str = "generator_2"
    output_1: str | None = None
    output_2: str | None = None
    annotator: str | None = None
    preference: float | None = None


def _recognises(record: Record) -> bool:
    return {"instruction", "preference"} <= record.keys() and ("output_2" in record or "generator_2" in record)


def _read(records: Iterator[Record]) -> Iterator[Graded]:
    """AlpacaEval shuffles each pair and does not record how, so `writer` is only its first model."""
    for row in map(_Annotation.model_validate, records):
        model = _RECIPE.sub("", row.annotator or "")
        yield Graded(
            short_name(row.instruction),
            row.generator_1,
            row.annotator,
            _share_of_first(row.preference),
            text=row.output_1,
            rival=row.generator_2,
            rival_text=row.output_2,
            context=row.instruction,
            writer_id=_MODELS.get(row.generator_1),
            rival_id=_MODELS.get(row.generator_2),
            judge_id=_MODELS.get(model, model),
        )


def _share_of_first(preference: float | None) -> float | None:
    """1 and 2 name the winner, a number between them is weighted by probability, and 0 is a tie."""
    if preference == 0:
        return 0.5
    return 2 - preference if preference is not None and 1 <= preference <= 2 else None


READER = Reader("AlpacaEval", _recognises, _read, "Give the annotations.json that alpaca_eval writes.")
