"""Can a judge pick out its own family's text? Each question is a call of its own, apart from any rating."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.lineage import Lineage
from otherhand.records.texts import Reading, Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import shuffled
from otherhand.study.stages.answers import read_answer
from otherhand.study.stages.questions import Exchange, Revise, ask, object_schema

STAGE = "recognise"
_LABELS = ("A", "B")
_SCHEMA = object_schema({"answer": {"type": "string", "enum": _LABELS}})


def recognise(texts: Sequence[Text], folder: Folder, lineage: Lineage, asker: Asker, revise: Revise) -> list[Reading]:
    """One reading for each pair in each order. Its score is 1 if the judge took the first text for its family's."""
    study = folder.study
    if not study.recognise:
        return []
    items = set(shuffled({text.item for text in texts}, study.seed, STAGE)[: study.recognise.items])
    asked = [text for text in texts if text.item in items]
    trials = [(judge, *pair) for judge in study.judge.judges for pair in _pairs(judge, asked, lineage, study.seed)]

    def exchange(judge: str, first: Text, second: Text) -> Exchange:
        is_self = "self" in (lineage.relation(judge, first.writer), lineage.relation(judge, second.writer))
        call = recognition_call(folder, judge, first, second, is_self=is_self)
        return Exchange(call, _LABELS, lambda reply: [_reading(judge, first, second, reply)])

    return ask(STAGE, [exchange(*trial) for trial in trials], folder, asker, revise, again=study.procedure > 1)


def recognition_call(folder: Folder, judge: str, first: Text, second: Text, *, is_self: bool) -> Call:
    study = folder.study
    only_label = study.models[judge].gives_probabilities
    question = folder.prompt(STAGE, study.recognise.prompt if study.recognise else None)(
        first=first.body,
        second=second.body,
        context=first.context if first.context and first.context == second.context else "",
        own=is_self,
        only_label=only_label,
    )
    request = Request(question, labels=_LABELS) if only_label else Request(question, schema=_SCHEMA)
    return Call(study.judge_key(judge), request, json.dumps([STAGE, judge, first.key, second.key]))


def _pairs(judge: str, texts: Sequence[Text], lineage: Lineage, seed: int) -> Iterator[tuple[Text, Text]]:
    """Each text of the judge's family against one outsider's answer to the same prompt, in both orders."""
    outsiders = defaultdict(list)
    for text in texts:
        if lineage.relation(judge, text.writer) == "outsider":
            outsiders[replace(text, writer="").key].append(text)
    for text in shuffled(texts, seed, f"{STAGE} {judge}", lambda text: text.key):
        rivals = outsiders[replace(text, writer="").key]
        if rivals and lineage.relation(judge, text.writer) in ("self", "sibling"):
            rival = shuffled(rivals, seed, f"rival {text.key}", lambda text: text.writer)[0]
            yield from ((text, rival), (rival, text))


def _reading(judge: str, first: Text, second: Text, reply: Reply) -> Reading:
    if reply.ending != Ending.COMPLETE:
        return Reading(judge, first, second, error=str(reply.ending), reply=reply.detail or "")
    if reply.probabilities:
        return Reading(judge, first, second, score=round(reply.probabilities.get(_LABELS[0], 0.0), 6))
    answer = read_answer(reply.text, _LABELS, shown=[first.body, second.body, first.context or ""])
    score = float(answer.label == _LABELS[0]) if answer.label else None
    return Reading(judge, first, second, score=score, error=answer.error, reply=reply.text)
