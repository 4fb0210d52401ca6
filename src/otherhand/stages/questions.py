"""What a judge is asked, and what its reply comes to.

A request is built from the rubric, the scale and each text's body and context alone. A template is never handed a
writer, group, condition or item id, so not even a study's own template can show one.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from otherhand.errors import InputError
from otherhand.records.calls import Call, Ending, Reply, Request
from otherhand.records.readings import Reading
from otherhand.records.scale import Scale
from otherhand.records.texts import Text
from otherhand.stages.answers import Answer, read_answer, split_lot
from otherhand.study.folder import Folder

_VOTE = Scale(("A", "B", "tie"), (1.0, 0.0, 0.5))
_REASONING_TOKENS = 80


@dataclass(frozen=True)
class Question:
    """One call: a text or a lot to rate, or a pair to compare."""

    judge: str
    texts: tuple[Text, ...]
    dimensions: tuple[str, ...]
    repeat: int


class Questionnaire:
    def __init__(self, folder: Folder) -> None:
        self._section = section = folder.study.judge
        self._models = folder.study.models
        self._pairs = section.ask == "compare"
        self._scale = section.steps or _VOTE
        self._rubric = folder.text(section.rubric).strip()
        self._system = folder.text(section.system).strip() if section.system else None
        self._prompt = folder.prompt(section.ask, section.prompt)
        self._how_to_answer = folder.prompt("how_to_answer")

    def questions(self, judge: str, texts: Sequence[Text]) -> Iterator[Question]:
        """Probabilities are over one answer, so a judge that gives them takes each dimension in a call of its own."""
        names = tuple(self._section.dimensions)
        apart = names and self._models[judge].gives_probabilities
        for repeat in range(1, self._section.repeats_of(judge) + 1):
            for dimensions in [(name,) for name in names] if apart else [names]:
                yield Question(judge, tuple(texts), dimensions, repeat)

    def call(self, question: Question, attempt: int = 0) -> Call:
        only_label = self._models[question.judge].gives_probabilities
        labels, ids = self._scale.labels, self._ids(question)
        fields = question.dimensions or (self._section.answer_field,)
        form: dict[str, Any] = {"reasoning": "briefly, why"} | dict.fromkeys(fields, f"one of {', '.join(labels)}")
        schema = _object({"reasoning": {"type": "string"}} | {f: {"type": "string", "enum": labels} for f in fields})
        if self._section.lot_chars:
            form, schema = dict.fromkeys(ids, form), _object(dict.fromkeys(ids, schema))
        dimensions = {name: self._section.dimensions[name] for name in question.dimensions}
        shown = [{"id": i, "body": t.body, "context": t.context} for i, t in zip(ids, question.texts, strict=True)]
        prompt = self._prompt(
            rubric=self._rubric,
            labels=labels,
            dimensions=dimensions,
            texts=shown,
            text=shown[0]["body"],
            context=shown[0]["context"] or "",
            how_to_answer=self._how_to_answer(
                labels=labels, dimensions=dimensions, only_label=only_label, form=json.dumps(form, ensure_ascii=False)
            ),
        )
        if self._section.prompt and any(text.body.strip() not in prompt for text in question.texts):
            remedy = "Show `{{ text }}`, or for lots and pairs the `id` and `body` of each of `texts`."
            raise InputError(self._section.prompt, "the template leaves out a text that is to be judged", remedy)
        before, rubric, _ = prompt.partition(self._rubric)
        request = Request(prompt, self._system, shared_prefix=len(before + rubric) if rubric else 0)
        if only_label:
            request = replace(request, labels=labels)
        else:
            request = replace(request, schema=schema, expected_tokens=_REASONING_TOKENS * len(ids))
        slot = json.dumps([question.judge, question.repeat, *(text.key for text in question.texts)])
        return Call(question.judge, request, slot, attempt)

    def readings(self, question: Question, reply: Reply) -> list[Reading]:
        """One for each text and dimension that was asked about, whatever came back."""
        ids, complete = self._ids(question), reply.ending == Ending.COMPLETE
        parts = split_lot(reply.text, ids) if complete and self._section.lot_chars else {i: [reply.text] for i in ids}
        second = question.texts[1] if self._pairs else None
        readings = []
        for text_id, text in zip(ids, question.texts[:1] if second else question.texts, strict=False):
            for dimension in question.dimensions or [None]:
                if not complete:
                    score, error, words = None, str(reply.ending), reply.detail or ""
                elif reply.probabilities:
                    score, error, words = self._expected(reply), None, _listed(reply)
                else:
                    score, error = self._score(parts[text_id], dimension, bare=len(question.dimensions) < 2)
                    words = "\n".join(parts[text_id])
                readings.append(Reading(question.judge, text, second, dimension, question.repeat, score, error, words))
        return readings

    def _ids(self, question: Question) -> list[str]:
        """Ids say only where a text stands in the call."""
        if self._section.lot_chars:
            return [f"P{place:03}" for place in range(1, len(question.texts) + 1)]
        return ["A", "B"] if self._pairs else [""]

    def _score(self, parts: Sequence[str], dimension: str | None, *, bare: bool) -> tuple[float | None, str | None]:
        field = dimension or self._section.answer_field
        answers = {read_answer(part, self._scale.labels, field, bare=bare) for part in parts}
        answer = answers.pop() if len(answers) == 1 else Answer(error="two_answers" if answers else "unreadable")
        return self._scale.values[self._scale.labels.index(answer.label)] if answer.label else None, answer.error

    def _expected(self, reply: Reply) -> float:
        chances = [(reply.probabilities or {}).get(label, 0.0) for label in self._scale.labels]
        if self._section.tiebreaker:  # a panel counts classes
            return self._scale.values[chances.index(max(chances))]
        return round(sum(c * value for c, value in zip(chances, self._scale.values, strict=True)) / sum(chances), 6)


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def _listed(reply: Reply) -> str:
    return ", ".join(f"P({label}) = {chance:.3f}" for label, chance in (reply.probabilities or {}).items())
