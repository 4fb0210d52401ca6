"""Rewording through the rewrite check: a swap's texts, and the paraphrases of an arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from otherhand.fidelity.chatter import trimmed
from otherhand.fidelity.check import refuse_if_too_long
from otherhand.records.calls import Asker, Ending
from otherhand.records.texts import Defect, Exclusion, Hand, RewriteRecord, Rewriting, Text
from otherhand.study.folder import Folder
from otherhand.study.schema.writing import RewriteSection
from otherhand.study.stages.checks import MeaningChecker
from otherhand.study.stages.drafting import Checking, Draft, MeaningCheck, Outcome, Rewording
from otherhand.study.stages.reuse import earlier_rewrites
from otherhand.study.stages.writers import Order, Writers

STAGE = "rewrite"
MEANING_STAGE = "meaning"
_UNSENT = Defect(Ending.UNSENT, "not asked yet")
_MOST_DETAILS = 5


def swap_checking(folder: Folder, section: RewriteSection) -> Checking:
    study = folder.study
    phrases = (" ".join(phrase.split()) for arm in study.edits if (phrase := arm.remove or arm.append))
    kept = tuple(dict.fromkeys(phrases)) if study.procedure > 1 else ()
    return Checking(section, section.rules(study.procedure), study.meaning_checker is not None, kept)


def rewrite(originals: Sequence[Text], folder: Folder, asker: Asker) -> Rewriting:
    """Each writer rewords each item, and an item is excluded if any of its rewrites fails.

    `originals` holds one text for each item.
    """
    section, checker = folder.study.rewrite, folder.study.meaning_checker
    assert section is not None
    checking, earlier = swap_checking(folder, section), earlier_rewrites(folder)
    drafts = {}
    for original in originals:
        body = _passage(original)
        content = checking.read(body)
        for writer in section.writers:
            made = earlier.get((writer, original.body))
            drafts[replace(original, writer=writer)] = writer, Draft(body, content, checking, made)
    outcomes = _Dispatcher(folder, checking, checker, asker, STAGE, MEANING_STAGE).drive(drafts)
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
        hands=tuple(_writer_summary(writer, settled, shares) for writer in section.writers),
        exclusions=exclusions,
        meaning_checker=checker,
        texts=tuple(replace(text, body=body) for text, body in included.items()),
        changed_shares=shares,
        rejected=tuple(replace(text, body=o.text) for text, o in settled.items() if text.item in excluded and o.text),
        outcomes=tuple(
            RewriteRecord(t.item, t.writer, not o.defects, o.repaired, o.meaning_rejected, o.meaning_checked, o.reused)
            for t, o in settled.items()
        ),
    )


def paraphrase_checking(folder: Folder, writer: str) -> Checking:
    """The default rules. No setting holds them, so a change to them needs a new `procedure`."""
    study = folder.study
    section = RewriteSection(writers=(writer, writer)).suited_to(study.models)
    return Checking(section, section.rules(study.procedure), study.paraphrase_checker(writer) is not None)


def paraphrase_stage(arm: str) -> str:
    """Its meaning checks included, since they are part of the arm's cost."""
    return f"paraphrase ({arm})"


def paraphrase(texts: Sequence[Text], arm: str, writer: str, folder: Folder, asker: Asker) -> dict[Text, Outcome]:
    """`writer`'s rewording of each text. One that waits for a call not yet made is absent."""
    checking = paraphrase_checking(folder, writer)
    drafts = {text: (writer, Draft(body := _passage(text), checking.read(body), checking)) for text in texts}
    stage = paraphrase_stage(arm)
    return _Dispatcher(folder, checking, folder.study.paraphrase_checker(writer), asker, stage, stage).drive(drafts)


def _passage(text: Text) -> str:
    refuse_if_too_long(text.body, f"item {text.item}")
    return trimmed(text.body)


@dataclass(frozen=True)
class _Dispatcher:
    """Gathers the drafts' questions, and sends them to the writers and the checker."""

    folder: Folder
    checking: Checking
    checker: str | None
    asker: Asker
    stage: str
    meaning_stage: str

    def drive(self, drafts: Mapping[Text, tuple[str, Draft]]) -> dict[Text, Outcome]:
        """Takes each writer's drafts forward in waves. One that meets a call not yet made gets no outcome."""
        running = {text: draft.steps() for text, (_, draft) in drafts.items()}
        outcomes: dict[Text, Outcome] = {}
        waiting: dict[Text, Sequence[Rewording] | Sequence[MeaningCheck]] = {}

        def advance(text: Text, answers: Any) -> None:
            try:
                waiting[text] = running[text].send(answers)
            except StopIteration as end:
                outcomes[text] = end.value

        for text in drafts:
            advance(text, None)
        while waiting:
            # All keep in step, so that the waves are few and large, and local models seldom change places.
            turns = {t: (drafts[t][1].attempt, isinstance(steps[0], MeaningCheck)) for t, steps in waiting.items()}
            first = min(turns.values())
            wave = {text: waiting.pop(text) for text in drafts if turns.get(text) == first}
            answers = iter(self._answer([(drafts[t][0], t.key, step) for t, steps in wave.items() for step in steps]))
            for text, steps in wave.items():
                own = [next(answers) for _ in steps]
                if not any(isinstance(answer, Defect) and answer.kind == Ending.UNSENT for answer in own):
                    advance(text, own)
        return outcomes

    def _answer(self, asked: Sequence[tuple[str, str, Rewording | MeaningCheck]]) -> Sequence[object]:
        comparisons = [(step.original, step.rewrite, slot) for _, slot, step in asked if isinstance(step, MeaningCheck)]
        if not (self.checker and comparisons):
            orders = [Order(writer, slot, step) for writer, slot, step in asked if isinstance(step, Rewording)]
            return Writers(self.folder, self.checking).ask(self.stage, orders, self.asker)
        checker = MeaningChecker(self.folder, self.checker)
        replies = self.asker.ask(self.meaning_stage, [checker.call(*comparison) for comparison in comparisons])
        return [
            _UNSENT if reply.ending == Ending.UNSENT else checker.verdict(reply, comparison[:2])
            for comparison, reply in zip(comparisons, replies, strict=True)
        ]


def _exclusion(text: Text, defects: Sequence[Defect]) -> Exclusion:
    kinds = tuple(dict.fromkeys(str(defect.kind) for defect in defects))
    detail = "; ".join(defect.detail for defect in defects[:_MOST_DETAILS])
    return Exclusion(text.item, text.writer, kinds, detail, text.group)


def _writer_summary(writer: str, outcomes: Mapping[Text, Outcome], shares: Mapping[str, float]) -> Hand:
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
