"""A swap's texts: each writer rewords each item, and an item is excluded if any rewrite fails its checks."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from otherhand.fidelity.chatter import trimmed
from otherhand.fidelity.check import refuse_if_too_long
from otherhand.fidelity.spans import read
from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.records.texts import Defect, Exclusion, Hand, RewriteRecord, Rewriting, SpanKind, Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import cut
from otherhand.study.schema.writing import RewriteSection
from otherhand.study.stages.answers import read_answer
from otherhand.study.stages.drafting import Comparison, Draft, Outcome, Rewording

STAGE = "rewrite"
_BYTES_A_TOKEN = 3
_MOST_RERUNS = 2
_NAMES: Mapping[SpanKind, str] = {
    "number": "numbers, with their signs and formatting",
    "url": "URLs",
    "code_block": "code blocks, fenced or indented",
    "code_span": "inline code",
    "table_row": "table rows",
    "quotation": "quotations, in quotation marks or after >",
    "mention": "@mentions",
}


@dataclass(frozen=True)
class Order:
    writer: str
    slot: str
    rewording: Rewording


class Writers:
    def __init__(self, folder: Folder, section: RewriteSection) -> None:
        self._section, self._by_sentence = section, section.unit == "sentence"
        self._prompt = folder.prompt("rewrite_sentence" if self._by_sentence else "rewrite", section.prompt)
        # The runner asks again after a cut or empty reply, but not of a local model, whose call fixes its draws.
        self._sampled = {key for key, model in folder.study.models.items() if model.is_local and model.temperature != 0}
        self._system = folder.text(section.system).strip() if section.system else None
        pairs = folder.prompt("rewrite_examples")().split("\n\n") if self._by_sentence else []
        self._examples = tuple(
            (self._shown([Rewording(before, (), 0)]), after) for before, after in (pair.split("\n") for pair in pairs)
        )

    def ask(self, orders: Sequence[Order], asker: Asker) -> list[str | Defect]:
        """Each passage as reworded, or how the writer's reply ended."""
        answers: dict[Order, str | Defect] = {}
        lots, rerun = self._lots(orders), 0
        while lots:
            replies = asker.ask(STAGE, [self._call(lot, rerun) for lot in lots])
            for lot, reply in zip(lots, replies, strict=True):
                draws_again = lot[0].writer in self._sampled and reply.ending in (Ending.CUT, Ending.EMPTY)
                if not (draws_again and rerun < _MOST_RERUNS):
                    answers.update(_answers(lot, reply))
            # What a lot's reply left out was no attempt. Asked for alone, it cannot be left out again.
            lots, rerun = [[order] for order in orders if order not in answers], rerun + 1
        return [answers[order] for order in orders]

    def _lots(self, orders: Sequence[Order]) -> list[list[Order]]:
        if not (chars := self._section.lot_chars):
            return [[order] for order in orders]
        passages = [Text(str(n), order.rewording.passage, order.writer) for n, order in enumerate(orders)]
        return [
            [orders[int(passage.item)] for passage in lot]
            for writer in self._section.writers
            for lot in cut((passage for passage in passages if passage.writer == writer), chars)
        ]

    def _call(self, lot: Sequence[Order], rerun: int) -> Call:
        rewordings = [order.rewording for order in lot]
        passages = tuple(rewording.passage for rewording in rewordings)
        size = len("".join(passages).encode()) // _BYTES_A_TOKEN
        request = Request(self._shown(rewordings), self._system, self._examples, expected_tokens=size)
        slot = json.dumps([order.slot for order in lot]) + "+" * rerun
        return Call(lot[0].writer, request, slot, rewordings[0].attempt, passages=passages)

    def _shown(self, rewordings: Sequence[Rewording]) -> str:
        texts = [
            {
                "body": rewording.passage,
                "tag": f"text-{place}" if rewordings[1:] else "text",
                "defects": [
                    f"{defect.kind.replace('_', ' ')}: {defect.detail}"
                    for defect in rewording.defects
                    if not isinstance(defect.kind, Ending)
                ],
                "keep": self._short_spans(rewording.passage) if self._by_sentence else [],
            }
            for place, rewording in enumerate(rewordings, 1)
        ]
        protected = [*(_NAMES[kind] for kind in self._section.protect), "proper names"]
        prompt = self._prompt(texts=texts, text=rewordings[0].passage, protected=protected)
        if self._section.prompt and any(rewording.passage.strip() not in prompt for rewording in rewordings):
            remedy = "Show `{{ text }}`, or for lots `{{ text.body | delimited(text.tag) }}` for each of `texts`."
            raise InputError(self._section.prompt, "the template leaves out a text that is to be rewritten", remedy)
        return prompt

    def _short_spans(self, passage: str) -> list[str]:
        spans = read(passage, self._section.protect).spans
        marks: Mapping[SpanKind, str] = {"number": "", "url": "", "mention": "", "code_span": "`", "quotation": '"'}
        return [f"{m}{span}{m}" for kind, m in marks.items() if kind in self._section.protect for span in spans[kind]]


def _answers(lot: Sequence[Order], reply: Reply) -> dict[Order, str | Defect]:
    if reply.ending == Ending.UNSENT or (len(lot) == 1 and reply.ending != Ending.COMPLETE):
        return dict.fromkeys(lot, Defect(reply.ending, reply.detail or f"the writer's reply was {reply.ending}"))
    if len(lot) == 1:
        return {lot[0]: reply.text}
    answers: dict[Order, str | Defect] = {}
    for place, order in enumerate(lot if reply.ending == Ending.COMPLETE else (), 1):
        # `delimited` adds a hash to a tag that the passage itself mentions.
        opening = re.search(rf"<(text-{place}(?:-[0-9a-f]{{8}})?)>", reply.text)
        body, closing, _ = reply.text[opening.end() :].partition(f"</{opening[1]}>") if opening else ("", "", "")
        if closing and body.strip():
            answers[order] = body
    return answers


MEANING_STAGE = "meaning"


class Checker:
    """A local model gets a short question after worked examples: given the full instructions, a small one answers
    that everything is the same."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._name, self._model = name, folder.study.models[name]
        brief = self._model.is_local
        self._prompt = folder.prompt("meaning_brief" if brief else "meaning")
        self._labels = ("Yes", "No") if brief else ("Same", "Changed")
        cases = [case.split("\n") for case in folder.prompt("meaning_examples")().split("\n\n")] if brief else []
        self._examples = tuple((self._prompt(original=a, rewrite=b), answer) for a, b, answer in cases)

    def call(self, comparison: Comparison, slot: str) -> Call:
        prompt = self._prompt(original=comparison.original, rewrite=comparison.rewrite)
        labels = self._labels if self._model.gives_probabilities else ()
        return Call(self._name, Request(prompt, examples=self._examples, labels=labels), slot)

    def verdict(self, reply: Reply) -> bool | None:
        """Whether the meaning is the same. None where the checker did not say, which is neither a pass nor a defect."""
        same, changed = self._labels
        if reply.ending != Ending.COMPLETE:
            return None
        if reply.probabilities:
            return reply.probabilities[same] >= reply.probabilities[changed]
        # The second form lets the word be followed by an explanation, so long as that names no other answer.
        answers = {read_answer(text, self._labels).label for text in (reply.text, f"Answer: {reply.text}")} - {None}
        return answers == {same} if len(answers) == 1 else None


_UNSENT = Defect(Ending.UNSENT, "not asked yet")
_MOST_DETAILS = 5


def meaning_checker(folder: Folder) -> str | None:
    return folder.study.rewrite.meaning_checker(folder.study.models) if folder.study.rewrite else None


def rewrite(originals: Sequence[Text], folder: Folder, asker: Asker) -> Rewriting:
    """`originals` holds one text for each item."""
    section, checker = folder.study.rewrite, meaning_checker(folder)
    assert section is not None
    drafts = {}
    for original in originals:
        refuse_if_too_long(original.body, f"item {original.item}")
        content = read(trimmed(original.body), section.protect)
        for writer in section.writers:
            drafts[replace(original, writer=writer)] = Draft(content, section, has_checker=checker is not None)
    outcomes = _drive(drafts, Writers(folder, section), Checker(folder, checker) if checker else None, asker)
    pending = {text.item for text in drafts if text not in outcomes}
    settled = {text: outcomes[text] for text in drafts if text.item not in pending}
    exclusions = tuple(_exclusion(text, outcome.defects) for text, outcome in settled.items() if outcome.defects)
    excluded = {exclusion.item for exclusion in exclusions}
    included = {text: outcome.text for text, outcome in settled.items() if text.item not in excluded}
    shares = {text.key: settled[text].changed_share for text in included}
    return Rewriting(
        items=len(originals),
        included=len(included) // len(section.writers),
        pending=len(pending),
        hands=tuple(_hand(writer, settled, shares) for writer in section.writers),
        exclusions=exclusions,
        meaning_checker=checker,
        texts=tuple(replace(text, body=body) for text, body in included.items()),
        changed_shares=shares,
        rejected=tuple(replace(text, body=o.text) for text, o in settled.items() if text.item in excluded and o.text),
        outcomes=tuple(
            RewriteRecord(text.item, text.writer, not o.defects, o.repaired, o.meaning_rejected, o.meaning_checked)
            for text, o in settled.items()
        ),
    )


def _drive(
    drafts: Mapping[Text, Draft], writers: Writers, checker: Checker | None, asker: Asker
) -> dict[Text, Outcome]:
    """Takes all the drafts forward in waves. One that meets a call not yet made is left without an outcome."""
    running = {text: draft.steps() for text, draft in drafts.items()}
    outcomes: dict[Text, Outcome] = {}
    waiting: dict[Text, Sequence[Rewording] | Sequence[Comparison]] = {}

    def advance(text: Text, answers: Any) -> None:
        try:
            waiting[text] = running[text].send(answers)
        except StopIteration as end:
            outcomes[text] = end.value

    for text in drafts:
        advance(text, None)
    while waiting:
        # All keep in step, so that the waves are few and large, and local models seldom change places.
        turns = {text: (drafts[text].attempt, isinstance(steps[0], Comparison)) for text, steps in waiting.items()}
        first = min(turns.values())
        wave = {text: waiting.pop(text) for text in drafts if turns.get(text) == first}
        answers = iter(_answer([(text, s) for text, steps in wave.items() for s in steps], writers, checker, asker))
        for text, steps in wave.items():
            own = [next(answers) for _ in steps]
            if not any(isinstance(answer, Defect) and answer.kind == Ending.UNSENT for answer in own):
                advance(text, own)
    return outcomes


def _answer(
    asked: Sequence[tuple[Text, Rewording | Comparison]],
    writers: Writers,
    checker: Checker | None,
    asker: Asker,
) -> Sequence[object]:
    comparisons = [(step, text.key) for text, step in asked if isinstance(step, Comparison)]
    if not (checker and comparisons):
        return writers.ask([Order(text.writer, text.key, s) for text, s in asked if isinstance(s, Rewording)], asker)
    replies = asker.ask(MEANING_STAGE, [checker.call(*comparison) for comparison in comparisons])
    return [_UNSENT if reply.ending == Ending.UNSENT else checker.verdict(reply) for reply in replies]


def _exclusion(text: Text, defects: Sequence[Defect]) -> Exclusion:
    kinds = tuple(dict.fromkeys(str(defect.kind) for defect in defects))
    detail = "; ".join(defect.detail for defect in defects[:_MOST_DETAILS])
    return Exclusion(text.item, text.writer, kinds, detail, text.group)


def _hand(writer: str, outcomes: Mapping[Text, Outcome], shares: Mapping[str, float]) -> Hand:
    own = {text.key: outcome for text, outcome in outcomes.items() if text.writer == writer}
    passed = [outcome for outcome in own.values() if not outcome.defects]
    included = [key for key in own if key in shares]
    return Hand(
        writer,
        passed_first=sum(not outcome.repaired for outcome in passed),
        repaired=sum(outcome.repaired for outcome in passed),
        failed=len(own) - len(passed),
        changed_share=fmean(shares[key] for key in included) if included else None,
        meaning_rejected=sum(outcome.meaning_rejected for outcome in own.values()),
        meaning_checked=sum(own[key].meaning_checked for key in included),
        meaning_unchecked=sum(not own[key].meaning_checked for key in included),
    )
