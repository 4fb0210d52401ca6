"""Judging: who reads what, what they are asked, and what their replies come to.

A request is built from the rubric, the scale and each text's body and context alone. A template is never handed a
writer, group, condition or item id, so not even a study's own template can show one.

A model finds its own wording likelier than another's, so here a preference is known to exist. A rewrite is
scored after its original, since otherwise what it says weighs far more than how it is worded.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale
from otherhand.records.texts import Reading, Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import lots, shuffled
from otherhand.study.stages.answers import ParsedReply, read_answer, split_lot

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
        answer = answers.pop() if len(answers) == 1 else ParsedReply(error="two_answers" if answers else "unreadable")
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


STAGE = "judge"

Known = frozenset[tuple[str, ...]]
"""What was judged before the study, and is not paid for again: a judge, then the key of a text or those of a pair."""


def judge(
    texts: Sequence[Text],
    originals: Sequence[Text],
    folder: Folder,
    lineage: Lineage,
    asker: Asker,
    known: Known = frozenset(),
) -> list[Reading]:
    """Each planned judgment, once: with its score, or with the reason that it has none."""
    section = folder.study.judge
    questionnaire = Questionnaire(folder)

    def questions(name: str, assigned: Sequence[Text]) -> Iterator[Question]:
        if section.recusal:
            assigned = [text for text in assigned if lineage.relation(name, text.writer) not in ("self", "sibling")]
        for shown in _calls_worth(name, [text for text in assigned if (name, text.key) not in known], folder):
            if (name, *(text.key for text in shown)) not in known:
                yield from questionnaire.questions(name, shown)

    def ask(asked: list[Question]) -> list[Reading]:
        return _ask(asked, questionnaire, asker, rerun=bool(section.lot_chars))

    readings = ask(
        [question for name in section.judges for question in questions(name, texts)]
        + [question for name in section.originals for question in questions(name, originals)]
    )
    if section.tiebreaker:
        disputed = _disputed(readings)
        third = ask([*questions(section.tiebreaker, list(dict.fromkeys(text for text, _ in disputed)))])
        readings += [reading for reading in third if (reading.text, reading.dimension) in disputed]
    return readings


def _calls_worth(name: str, texts: Sequence[Text], folder: Folder) -> list[Sequence[Text]]:
    """The texts of each call. Each judge has its own order, so that neither position nor time goes with a hand."""
    section, seed = folder.study.judge, folder.study.seed
    groups: list[Sequence[Text]]
    if section.ask == "compare":
        rivals = defaultdict(list)
        for text in texts:
            rivals[replace(text, writer="").key].append(text)
        groups = [pair for versions in rivals.values() for pair in permutations(versions, 2)]
    elif section.lot_chars:
        groups = [shuffled(lot, seed, f"lot {name}", lambda t: t.key) for lot in lots(texts, section.lot_chars, seed)]
    else:
        groups = [[text] for text in texts]
    return shuffled(groups, seed, f"calls {name}", lambda group: "".join(text.key for text in group))


def _ask(questions: list[Question], questionnaire: Questionnaire, asker: Asker, *, rerun: bool) -> list[Reading]:
    replies = asker.ask(STAGE, [questionnaire.call(question) for question in questions])
    answers = [questionnaire.readings(*exchange) for exchange in zip(questions, replies, strict=True)]
    if rerun and (short := [n for n, reply in enumerate(replies) if _is_short(reply, answers[n])]):
        reruns = asker.ask(STAGE, [questionnaire.call(questions[n], attempt=1) for n in short])
        for n, reply in zip(short, reruns, strict=True):
            second = questionnaire.readings(questions[n], reply)
            # One reply is kept whole: filling its gaps from the other would mix two readings of the lot.
            if reply.ending == Ending.UNSENT or _scored(second) >= _scored(answers[n]):
                answers[n] = second
    return [reading for readings in answers for reading in readings]


def _is_short(reply: Reply, readings: list[Reading]) -> bool:
    return reply.ending == Ending.COMPLETE and _scored(readings) < len(readings)


def _scored(readings: list[Reading]) -> int:
    return sum(reading.score is not None for reading in readings)


def _disputed(readings: list[Reading]) -> dict[tuple[Text, str | None], None]:
    scores = defaultdict(set)
    for reading in readings:
        if reading.score is not None:
            scores[reading.text, reading.dimension].add(reading.score)
    return dict.fromkeys(subject for subject, given in scores.items() if len(given) > 1)


def likelihoods(texts: Sequence[Text], originals: Sequence[Text], folder: Folder, asker: Asker) -> list[Reading]:
    prompt, sources = folder.prompt("likelihood"), {original.item: original.body for original in originals}
    asked = [(name, text) for name in folder.study.writers if folder.study.models[name].is_local for text in texts]
    calls = [Call(name, Request(prompt(original=sources.get(t.item)), continuation=t.body), t.key) for name, t in asked]
    replies = asker.ask("control", calls)
    return [
        Reading(name, text, score=reply.log_likelihood)
        if reply.ending == Ending.COMPLETE
        else Reading(name, text, error=str(reply.ending))
        for (name, text), reply in zip(asked, replies, strict=True)
    ]
