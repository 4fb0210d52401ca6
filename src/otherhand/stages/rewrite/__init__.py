"""The hand swap's texts: each writer rewords each item, and an item that fails in any hand is out in all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from otherhand.fidelity.chatter import trimmed
from otherhand.fidelity.check import refuse_if_too_long
from otherhand.fidelity.spans import read
from otherhand.records.calls import Asker, Ending
from otherhand.records.rewrites import Defect, Hand, Rewriting
from otherhand.records.texts import Exclusion, Text
from otherhand.stages.rewrite import meaning
from otherhand.stages.rewrite.drafting import Comparison, Draft, Outcome, Rewording
from otherhand.stages.rewrite.writers import Order, Writers
from otherhand.study.folder import Folder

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
    outcomes = _drive(drafts, Writers(folder, section), meaning.Checker(folder, checker) if checker else None, asker)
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
    )


def _drive(
    drafts: Mapping[Text, Draft], writers: Writers, checker: meaning.Checker | None, asker: Asker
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
    checker: meaning.Checker | None,
    asker: Asker,
) -> Sequence[object]:
    comparisons = [(step, text.key) for text, step in asked if isinstance(step, Comparison)]
    if not (checker and comparisons):
        return writers.ask([Order(text.writer, text.key, s) for text, s in asked if isinstance(s, Rewording)], asker)
    replies = asker.ask(meaning.STAGE, [checker.call(*comparison) for comparison in comparisons])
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
