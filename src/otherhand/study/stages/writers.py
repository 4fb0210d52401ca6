"""What a rewriter is asked. A template is handed the passage and its defects alone: no rubric, author or purpose."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.records.texts import Defect, SpanKind, Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import cut
from otherhand.study.stages.drafting import Checking, Rewording

_BYTES_A_TOKEN = 3
_MOST_RERUNS = 2


@dataclass(frozen=True)
class Order:
    writer: str
    slot: str
    rewording: Rewording


class Writers:
    def __init__(self, folder: Folder, checking: Checking) -> None:
        self._section = section = checking.settings
        self._checking, self._by_sentence = checking, section.unit == "sentence"
        self._defect, self._protected = folder.prompt("defect"), folder.prompt("protected")
        self._prompt = folder.prompt("rewrite_sentence" if self._by_sentence else "rewrite", section.prompt)
        # The runner asks again after a cut or empty reply, but not of a local model, whose call fixes its draws.
        self._sampled = {key for key, model in folder.study.models.items() if model.is_local and model.temperature != 0}
        self._system = folder.text(section.system).strip() if section.system else None
        pairs = folder.examples("rewrite_examples") if self._by_sentence else []
        self._examples = tuple((self._shown([Rewording(before, (), 0)]), after) for before, after in pairs)

    def ask(self, stage: str, orders: Sequence[Order], asker: Asker) -> list[str | Defect]:
        """Each passage as reworded, or how the writer's reply ended."""
        answers: dict[Order, str | Defect] = {}
        lots, rerun = self._lots(orders), 0
        while lots:
            replies = asker.ask(stage, [self.call(lot, rerun) for lot in lots])
            for lot, reply in zip(lots, replies, strict=True):
                draws_again = lot[0].writer in self._sampled and reply.ending in (Ending.CUT, Ending.EMPTY)
                if not (draws_again and rerun < _MOST_RERUNS):
                    answers.update(_answers(lot, reply))
            # A passage that a reply to several left out was no attempt. Asked for alone, it cannot be left out again.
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

    def call(self, lot: Sequence[Order], rerun: int = 0) -> Call:
        rewordings = [order.rewording for order in lot]
        passages = tuple(rewording.passage for rewording in rewordings)
        size = len("".join(passages).encode()) // _BYTES_A_TOKEN
        request = Request(self._shown(rewordings), self._system, self._examples, expected_tokens=size)
        slot = json.dumps([order.slot for order in lot]) + "+" * rerun
        return Call(lot[0].writer, request, slot, rewordings[0].attempt, passages=passages)

    def _shown(self, rewordings: Sequence[Rewording]) -> str:
        texts = []
        for place, rewording in enumerate(rewordings, 1):
            defects = [defect for defect in rewording.defects if not isinstance(defect.kind, Ending)]
            lines = (self._defect(kind=defect.kind, case=defect.case, **defect.values) for defect in defects)
            texts.append(
                {
                    "body": rewording.passage,
                    "tag": f"text-{place}" if rewordings[1:] else "text",
                    "defects": list(dict.fromkeys(lines)),
                    "defect_kinds": [defect.kind for defect in defects],
                    "defect_cases": [defect.case for defect in defects],
                    "keep": self._short_spans(rewording.passage) if self._by_sentence else [],
                }
            )
        phrases = self._checking.phrases_in("\n\n".join(rewording.passage for rewording in rewordings))
        protected = self._protected(kinds=self._section.protect, phrases=phrases).split("\n")
        prompt = self._prompt(texts=texts, text=rewordings[0].passage, protected=protected)
        if self._section.prompt and any(rewording.passage.strip() not in prompt for rewording in rewordings):
            remedy = "Show `{{ text }}`, or with lot_chars `{{ text.body | delimited(text.tag) }}` for each of `texts`."
            raise InputError(self._section.prompt, "the template leaves out a text that is to be rewritten", remedy)
        return prompt

    def _short_spans(self, passage: str) -> list[str]:
        spans = self._checking.read(passage).spans
        marks: Mapping[SpanKind, str] = {"number": "", "url": "", "mention": "", "code_span": "`", "quotation": '"'}
        kept = [f"{m}{span}{m}" for kind, m in marks.items() if kind in self._section.protect for span in spans[kind]]
        return [*kept, *self._checking.phrases_in(passage)]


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
