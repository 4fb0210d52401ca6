"""The design's answer, with the warnings that qualify it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from otherhand.analysis.findings import Findings
from otherhand.analysis.gates import Gate
from otherhand.analysis.ranking import Ranking
from otherhand.reporting import (
    breakdown,
    diagnostics,
    follow_ups,
    framing,
    humans,
    not_estimable,
    panel,
    ranking,
    remedies,
    swap,
    verdict,
)
from otherhand.reporting.document import Answer, Block, Code, Command, Facts, Lead, Notice, Prose, on, spans
from otherhand.reporting.numbers import count, listing
from otherhand.reporting.units import Unit

if TYPE_CHECKING:
    from otherhand.study.account import Account

NOTABLE_LOSS = 0.05
"""The share of rows or items lost from which the first screen mentions it. The sections give every loss."""


def answer(findings: Findings, account: "Account | None", sources: Sequence[str]) -> Answer:
    so_far = _for_design(findings, account, sources)
    if not (account and account.pending):
        return _with_next_step(so_far, findings)
    return replace(
        so_far,
        headline=f"Unfinished. On the judgments so far: {so_far.headline}",
        advice="Finish the study before you quote any of this:",
        commands=[Command("otherhand run DIR")],
    )


def _for_design(findings: Findings, account: "Account | None", sources: Sequence[str]) -> Answer:
    unit = Unit.of(findings.judgments)
    if not findings.rows.used:
        return Answer("There are no usable judgments, so there is no result.")
    if findings.hand_swap:
        return swap.answer(findings.hand_swap, unit.for_swap(), findings.settings.alpha, verdict.finding(findings))
    if findings.framing and findings.bumps and account and account.study.write:
        return framing.answer(findings, findings.framing, unit)
    if findings.panel and len(findings.judgments.writers) < 2 and len(findings.judgments.judges) > 1:
        return panel.answer(findings.panel)
    return verdict.answer(findings, unit, sources, is_study=bool(account)) or not_estimable.answer(
        findings, unit, sources, is_study=bool(account)
    )


def _with_next_step(found: Answer, findings: Findings) -> Answer:
    """A remedy that was tried settles the matter. Otherwise, what to say of the ranking comes before what to do."""
    if tried := remedies.next_step(findings):
        return replace(found, advice=tried, commands=())
    about_ranking = ranking.next_step(_rankings(found, findings))
    return replace(found, advice=(f"{about_ranking} ", *spans(found.advice))) if about_ranking else found


def first_screen(answer: Answer, findings: Findings, warnings: Iterable[Prose], *, drawn: bool) -> list[Block]:
    """The headline, its warnings, the replies and the ranking. Unless `drawn`, a table stands in for the figure."""
    unit, rankings = Unit.of(findings.judgments), _rankings(answer, findings)
    is_of_shifts = bool(findings.bumps) and framing.headline(findings) in answer.headline
    facts: list[tuple[str, Prose]] = [
        ("Is there a preference?", answer.evidence),
        ("How large?", answer.size),
        *([] if is_of_shifts else breakdown.facts(findings)),
        ("Does it change my result?", answer.change or ranking.change(rankings, unit)),
        ("Which ranking is right?", ranking.nearest_truth(rankings)),
        ("And between conditions?", _between_conditions(answer, findings)),
        (remedies.question(findings), " ".join(remedies.sentences(findings))),
        ("Can judges spot their own?", follow_ups.recognition_sentence(findings)),
        ("Which judges are right?", _people_side_with(answer, findings)),
        ("Do human raters agree?", humans.sentence(findings)),
        ("Does the test work?", _control(findings)),
        ("What now?", answer.advice),
    ]
    return [
        Lead(answer.headline),
        *map(Notice, [*warnings, *_warnings(answer, findings)]),
        Facts([(question, reply) for question, reply in facts if reply]),
        *answer.commands,
        *((drawn and answer.figure) or answer.table),
        *([] if findings.hand_swap else ranking.before_and_after(rankings, unit)),
    ]


def ranked(findings: Findings) -> bool:
    """Whether the writers' ranking is a result. A swap's versions say the same, so it matters only if judges differ."""
    return not findings.primary or findings.primary.verdict in ("favours", "disfavours", "differs")


def _rankings(found: Answer, findings: Findings) -> Sequence[Ranking]:
    """Those for the first screen: none where the design has another result, and else the registered outcome's."""
    if found.change or not ranked(findings):
        return ()
    registered = [
        each for each in findings.rankings if findings.settings.outcome and each.dimension == findings.outcome
    ]
    return registered or findings.rankings


def _between_conditions(answer: Answer, findings: Findings) -> str:
    sentence = framing.headline(findings) if any(bump.estimate is not None for bump in findings.bumps) else ""
    return "" if sentence in f"{answer.headline} {answer.evidence}" else sentence


def _people_side_with(answer: Answer, findings: Findings) -> str:
    sentence = humans.headline(findings, of_shifts=bool(findings.bumps))
    return "" if sentence == answer.headline else sentence


def _control(findings: Findings) -> str:
    if not findings.control:
        return ""
    what = "As a positive control, each writer also scored the texts by likelihood, which favours its own wording."
    return f"{what} {swap.control_outcome(findings.control)}"


def _warnings(answer: Answer, findings: Findings) -> Iterator[Prose]:
    yield from (note for note in findings.notes if note not in findings.fit.notes)
    if warning := diagnostics.loss_warning(findings, NOTABLE_LOSS):
        yield warning
    if (swapped := findings.hand_swap) and swapped.incomplete > NOTABLE_LOSS * swapped.primary.items > 0:
        yield f"The primary test leaves out {count(swapped.incomplete, 'item')} with a missing judgment."
    if not answer.headline.startswith("Failed judgments") and (warning := diagnostics.failure_warning(findings)):
        yield warning
    if flat := dict.fromkeys((row.judge + on(row.dimension)) for row in findings.diagnostics.raters if row.spread == 0):
        yield f"Every score from {listing(flat, 4)} is the same. A judge that never varies can show no preference."
    if findings.unknown_lineage and findings.judgments.writers:
        unknown = f"No family is known for {listing(findings.unknown_lineage, 4)}, so no own-family effect covers "
        remedy = ("Set ", Code("--family MODEL=FAMILY"), ", or ", Code("family"), " in a study file.")
        yield f"{unknown}{'them' if findings.unknown_lineage[1:] else 'it'}. ", *remedy
    if "adjusted" not in findings.settings.methods:
        yield "Only the additive method was run. It mistakes a judge that uses more of the scale for a biased one."


def gate_sentence(gate: Gate) -> str:
    check = {"bias": "The check for bias", "change": "The check for a changed result"}[gate.question]
    return f"{check} {'could not be made' if gate.outcome == 'untested' else gate.outcome}. {gate.reason}"
