"""AlpacaEval's annotations."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from otherhand.readers.logs.graded import Graded, LogEntry, short_name

NAME = "AlpacaEval"
_RECIPE = re.compile(r"^(weighted_)?alpaca_(eval|farm)_((clf|cot|greedy|vllm)_)*")


class _Annotation(LogEntry):
    instruction: str
    generator_1: str = "generator_1"
    generator_2: str = "generator_2"
    output_1: str | None = None
    output_2: str | None = None
    annotator: str | None = None
    preference: float | None = None


def recognises(record: dict[str, Any]) -> bool:
    return {"instruction", "preference"} <= record.keys() and ("output_2" in record or "generator_2" in record)


def read(records: Iterable[dict[str, Any]]) -> Iterator[Graded]:
    """AlpacaEval shuffles each pair and does not record how, so `writer` is only its first model."""
    for row in map(_Annotation.model_validate, records):
        yield Graded(
            short_name(row.instruction),
            row.generator_1,
            row.annotator,
            _share_of_first(row.preference),
            text=row.output_1,
            rival=row.generator_2,
            rival_text=row.output_2,
            context=row.instruction,
            judge_id=row.annotator and _RECIPE.sub("", row.annotator),
        )


def _share_of_first(preference: float | None) -> float | None:
    """1 and 2 name the winner, a number between them is weighted by probability, and 0 is a tie."""
    if preference == 0:
        return 0.5
    return 2 - preference if preference is not None and 1 <= preference <= 2 else None
