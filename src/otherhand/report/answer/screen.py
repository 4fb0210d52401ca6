"""The design's answer, with the warnings that qualify it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from otherhand.analysis.effects import POOLED
from otherhand.analysis.findings import Findings
from otherhand.pipeline.account import Account
from otherhand.report.answer import effects, not_estimable, panel, swap
from otherhand.report.answer.parts import Answer
from otherhand.report.document import Block, Code, Facts, Lead, Notice, Prose, Strong
from otherhand.report.numbers import count, listing, percent
from otherhand.report.sections import ranking, registration
from otherhand.report.sections.swap import control_outcome
from otherhand.report.sections.units import Unit

NOTABLE_LOSS = 0.05
"""The share of rows or items lost from which the first screen mentions it. The sections give every loss."""


def answer(findings: Findings, account: Account | None, sources: Sequence[str]) -> Answer:
    so_far = _for_design(findings, account, sources)
    if not (account and account.pending):
        return so_far
    resume = ("Finish the study with ", Code("otherhand run"), " before you quote any of this.")
    return replace(so_far, headline=f"Unfinished. On the judgments so far: {so_far.headline}", advice=resume)


def _for_design(findings: Findings, account: Account | None, sources: Sequence[str]) -> Answer:
    unit = Unit.of(findings.judgments)
    if not findings.rows.used:
        return Answer("There are no usable judgments, so there is no result.")
    if findings.hand_swap:
        return swap.answer(findings.hand_swap, unit, findings.settings.alpha)
    if findings.panel and len(findings.judgments.writers) < 2 and len(findings.judgments.judges) > 1:
        return panel.answer(findings.panel)
    return effects.answer(findings, unit) or not_estimable.answer(findings, unit, sources, is_study=bool(account))


def opening(answer: Answer, findings: Findings, account: Account | None) -> list[Block]:
    """All of the first screen but its figure."""
    change = answer.change or ranking.change(findings.rankings, Unit.of(findings.judgments))
    facts: list[tuple[str, Prose]] = [
        ("Is there a preference?", answer.evidence),
        ("How large?", answer.size),
        ("Does it change my result?", change),
        ("Can the test find one?", _control(findings)),
        ("What now?", answer.advice),
    ]
    return [
        Lead(answer.headline),
        *map(Notice, _warnings(findings, account)),
        Facts([(question, reply) for question, reply in facts if reply]),
        *answer.exhibit,
    ]


def _control(findings: Findings) -> str:
    if not findings.control:
        return ""
    return f"The positive control, which is not a judge, should show a preference. {control_outcome(findings.control)}"


def _warnings(findings: Findings, account: Account | None) -> Iterator[Prose]:
    if account:
        yield from _study_warnings(account)
    rows = findings.rows
    if rows.read - rows.used > NOTABLE_LOSS * rows.read:
        commonest = max(rows.dropped, key=rows.dropped.__getitem__)
        yield (
            f"{rows.read - rows.used:,} of {count(rows.read, 'judgment')} ({percent(1 - rows.used / rows.read)}) "
            f"could not be used. The commonest reason: “{commonest}”."
        )
    if fragile := [row.name for row in findings.diagnostics.sensitivity if row.could_overturn]:
        names = dict.fromkeys("the judges together" if name == POOLED else name for name in fragile)
        yield f"At their worst, the failed judgments could overturn the verdict for {listing(names, 4)}."
    if findings.unknown_lineage:
        remedy = ("Give each a ", Code("family"), ".") if account else ("Set ", Code("--family MODEL=FAMILY"), ".")
        yield (
            f"Of unknown lineage, and so left out of the family contrasts: {listing(findings.unknown_lineage, 4)}. ",
            *remedy,
        )
    if "adjusted" not in findings.settings.methods:
        yield "Only the additive method was run. It mistakes a judge that spreads its scores for one that is biased."


def _study_warnings(account: Account) -> Iterator[Prose]:
    if account.pending:
        yield Strong("This run is unfinished."), f" It still has to make at least {count(account.pending, 'call')}."
    yield from registration.warnings(account)
    if account.rewriting and account.rewriting.meaning_checker is None:
        yield (
            Strong("Meaning was not checked."),
            " A rewrite may have changed what its text says, and not just the words.",
        )
    excluded = len({exclusion.item for exclusion in account.exclusions})
    if excluded > NOTABLE_LOSS * account.begun:
        yield f"Left out for failing in some hand: {excluded:,} of {count(account.begun, 'item')}."
    if account.flags:
        yield f"Blinding may have failed on {count(len(account.flags), 'text')}, where the writer or maker is named."
