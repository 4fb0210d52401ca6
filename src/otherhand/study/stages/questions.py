"""What a judge is asked, and what its reply comes to.

A request is built from the rubric, the scale and each text's body and context alone. A template is never handed a
writer, group, condition or item id, so not even a study's own template can show one.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.records.scale import Scale
from otherhand.records.texts import Reading, Text
from otherhand.study.folder import Folder
from otherhand.study.schema.writing import EditSection
from otherhand.study.stages.answers import ParsedReply, read_answer, split_lot

VOTE = Scale(("A", "B", "tie"), (1.0, 0.0, 0.5))
_PLACES = tuple("123456789")
_EXPLANATION_TOKENS = 80

Revise = Callable[[Reading], Reading]
"""Gives the score that a reading was stored with, so that a change of parser never changes a finished study."""


@dataclass(frozen=True)
class Exchange:
    """A call, and how its reply is read."""

    call: Call
    labels: Sequence[str]
    read: Callable[[Reply], list[Reading]]

    def is_readable(self, reply: Reply) -> bool:
        return _scored(self.read(reply)) > 0


def ask(
    stage: str, exchanges: Sequence[Exchange], folder: Folder, asker: Asker, revise: Revise, *, again: bool
) -> list[Reading]:
    """With `again`, a complete reply that lacks a readable answer is asked for once more."""
    reminder = folder.prompt("ask_again")

    def first(exchange: Exchange) -> Call:
        return replace(exchange.call, is_readable=exchange.is_readable)

    def second(exchange: Exchange) -> Call:
        # At temperature 0, the same prompt would get the same reply.
        request = exchange.call.request
        if folder.study.procedure > 1:
            request = replace(request, prompt=reminder(prompt=request.prompt, labels=exchange.labels))
        return replace(first(exchange), request=request, attempt=1)

    replies = asker.ask(stage, [first(exchange) for exchange in exchanges])
    answers = [[*map(revise, exchange.read(reply))] for exchange, reply in zip(exchanges, replies, strict=True)]
    short = [n for n, reply in enumerate(replies) if reply.ending == Ending.COMPLETE and _lacks_a_score(answers[n])]
    if again and short:
        for n, reply in zip(short, asker.ask(stage, [second(exchanges[n]) for n in short]), strict=True):
            readings = [*map(revise, exchanges[n].read(reply))]
            # One reply is kept whole: filling its gaps from the other would mix two readings of the same texts.
            if reply.ending == Ending.UNSENT or _scored(readings) >= _scored(answers[n]):
                answers[n] = readings
    return [reading for readings in answers for reading in readings]


def _scored(readings: Sequence[Reading]) -> int:
    return sum(reading.score is not None for reading in readings)


def _lacks_a_score(readings: Sequence[Reading]) -> bool:
    return _scored(readings) < len(readings)


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


@dataclass(frozen=True)
class _Question:
    """One call: a text or several (a lot) to rate, or a pair to compare."""

    judge: str
    texts: tuple[Text, ...]
    dimensions: tuple[str, ...]
    repeat: int
    lot: int | None


class Questionnaire:
    """The questions about the texts as written, or those of one arm."""

    def __init__(self, folder: Folder, arm: EditSection | None = None) -> None:
        self._study, self._arm = folder.study, arm
        self._section = section = folder.study.judge
        self._pairs = section.ask == "compare"
        self._scale = section.steps or VOTE
        self._rubric = folder.text((arm and arm.rubric) or section.rubric).strip()
        system = (arm and arm.system) or section.system
        self._system = folder.text(system).strip() if system else None
        self._prompt = folder.prompt(section.ask, section.prompt)
        self._how_to_answer, self._reply_form = folder.prompt("how_to_answer"), folder.prompt("reply_form")
        self._forms: dict[tuple[object, ...], tuple[str, dict[str, Any]]] = {}

    def exchanges(self, judge: str, texts: Sequence[Text], lot: int | None = None) -> Iterator[Exchange]:
        """Probabilities are over one answer, so a judge that gives them takes each dimension in a call of its own."""
        names = self._section.dimensions_of(judge)
        apart = names and self._study.models[judge].gives_probabilities
        for repeat in range(1, self._section.repeats_of(judge) + 1):
            for dimensions in [(name,) for name in names] if apart else [names]:
                question = _Question(judge, tuple(texts), dimensions, repeat, lot)
                yield Exchange(self._call(question), self._scale.labels, partial(self._readings, question))

    def _call(self, question: _Question) -> Call:
        only_label = self._study.models[question.judge].gives_probabilities
        labels, ids = self._scale.labels, self._ids(question)
        how_to_answer, schema = self._form(question.dimensions, ids, only_label=only_label)
        shown = [{"id": i, "body": t.body, "context": t.context} for i, t in zip(ids, question.texts, strict=True)]
        prompt = self._prompt(
            rubric=self._rubric,
            labels=labels,
            dimensions=self._described(question.dimensions),
            texts=shown,
            text=shown[0]["body"],
            context=shown[0]["context"] or "",
            how_to_answer=how_to_answer,
        )
        if self._section.prompt:
            self._refuse_omissions(self._section.prompt, prompt, question.texts)
        before, rubric, _ = prompt.partition(self._rubric)
        request = Request(prompt, self._system, shared_prefix=len(before + rubric) if rubric else 0)
        if only_label:
            request = replace(request, labels=labels)
        else:
            request = replace(request, schema=schema, expected_tokens=_EXPLANATION_TOKENS * len(ids))
        slot = json.dumps([question.judge, question.repeat, *(text.key for text in question.texts)])
        return Call(self._study.judge_key(question.judge, self._arm), request, slot)

    def _form(self, dimensions: tuple[str, ...], ids: Sequence[str], *, only_label: bool) -> tuple[str, dict[str, Any]]:
        """The instruction on how to answer, and the schema of the reply."""
        if (key := (dimensions, len(ids), only_label)) not in self._forms:
            labels, fields = self._scale.labels, dimensions or (self._section.answer_field,)
            fine = {field: _fine_field(field) for field in fields if self._section.fine}
            form = json.loads(self._reply_form(fields=fields, labels=labels, fine=fine))
            choices = dict.fromkeys(fields, labels) | dict.fromkeys(fine.values(), _PLACES)
            schema = object_schema(
                {name: {"type": "string"} | ({"enum": choices[name]} if name in choices else {}) for name in form}
            )
            if self._section.lot_chars:
                form, schema = dict.fromkeys(ids, form), object_schema(dict.fromkeys(ids, schema))
            words = self._how_to_answer(
                labels=labels,
                dimensions=self._described(dimensions),
                only_label=only_label,
                form=json.dumps(form, ensure_ascii=False),
            )
            self._forms[key] = words, schema
        return self._forms[key]

    def _described(self, dimensions: Sequence[str]) -> dict[str, str]:
        return {name: self._section.dimensions[name] for name in dimensions}

    def _refuse_omissions(self, template: str, prompt: str, texts: Sequence[Text]) -> None:
        """A study's own template could leave out the text, or the very thing that an arm changes."""
        arm = self._arm
        if any(text.body.strip() not in prompt for text in texts):
            remedy = "Show `{{ text }}`. Where a call holds several texts, show the `id` and `body` of each of `texts`."
            raise InputError(template, "the template leaves out a text that is to be judged", remedy)
        if arm and arm.rubric and self._rubric not in prompt:
            problem = f"the template leaves out the rubric, which the arm {arm.name} changes"
            raise InputError(template, problem, "Show `{{ rubric }}`.")
        if arm and arm.reference and any((text.context or "") not in prompt for text in texts):
            problem = f"the template leaves out the context, which holds the reference answer of the arm {arm.name}"
            raise InputError(template, problem, "Show `{{ context }}`.")

    def _readings(self, question: _Question, reply: Reply) -> list[Reading]:
        """One for each text and dimension that was asked about, whatever came back."""
        ids, complete = self._ids(question), reply.ending == Ending.COMPLETE
        shown = [words for text in question.texts for words in (text.body, text.context) if words]
        parts = split_lot(reply.text, ids, shown) if self._section.lot_chars else {i: [reply.text] for i in ids}
        second = question.texts[1] if self._pairs else None
        readings = []
        for position, (text_id, text) in enumerate(zip(ids[:1] if second else ids, question.texts, strict=False), 1):
            for dimension in question.dimensions or [None]:
                field, fine = dimension or self._section.answer_field, None
                if not complete:
                    score, error, words = None, str(reply.ending), reply.detail or ""
                elif reply.probabilities:
                    score, error, words = self._expected(reply), None, _listed(reply)
                    fine = score if self._section.fine else None
                else:
                    answer = _agreed(parts[text_id], self._scale.labels, field, len(question.dimensions) < 2, shown)
                    score, error, words = self._value(answer.label), answer.error, "\n".join(parts[text_id])
                    if self._section.fine and score is not None:
                        fine = self._within(score, _agreed(parts[text_id], _PLACES, _fine_field(field), False, shown))
                lot = question.lot, position if question.lot else None
                readings.append(
                    Reading(question.judge, text, second, dimension, question.repeat, score, error, words, fine, *lot)
                )
        return readings

    def _ids(self, question: _Question) -> list[str]:
        """Ids say only where a text stands in the call."""
        if self._section.lot_chars:
            return [f"P{place:03}" for place in range(1, len(question.texts) + 1)]
        return ["A", "B"] if self._pairs else [""]

    def _value(self, label: str | None) -> float | None:
        return self._scale.values[self._scale.labels.index(label)] if label else None

    def _within(self, score: float, place: ParsedReply) -> float:
        """A class is cut into nine equal parts. With no readable place, the text stands in the middle one."""
        step = min(high - low for low, high in pairwise(self._scale.values))
        return round(score + step * (int(place.label or 5) - 5) / len(_PLACES), 6)

    def _expected(self, reply: Reply) -> float:
        chances = [(reply.probabilities or {}).get(label, 0.0) for label in self._scale.labels]
        if self._section.tiebreaker:  # a panel counts classes
            return self._scale.values[chances.index(max(chances))]
        return round(sum(c * value for c, value in zip(chances, self._scale.values, strict=True)) / sum(chances), 6)


def _agreed(parts: Sequence[str], labels: Sequence[str], field: str, bare: bool, shown: Sequence[str]) -> ParsedReply:
    """A reply about several texts may speak of one twice, and must then give the same answer."""
    answers = {read_answer(part, labels, field, bare=bare, shown=shown) for part in parts}
    return answers.pop() if len(answers) == 1 else ParsedReply(error="two_answers" if answers else "unreadable")


def _fine_field(field: str) -> str:
    return f"{field}_fine"


def _listed(reply: Reply) -> str:
    return ", ".join(f"P({label}) = {chance:.3f}" for label, chance in (reply.probabilities or {}).items())
