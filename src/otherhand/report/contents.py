"""The sections of a report, in reading order."""

from otherhand.analysis.findings import Findings
from otherhand.analysis.predictions import Commitments
from otherhand.pipeline.account import Account
from otherhand.report.document import Section
from otherhand.report.sections import (
    classes,
    diagnostics,
    effects,
    evidence,
    follow_ups,
    humans,
    losses,
    methods,
    ranking,
    registration,
    shifts,
    spend,
    swap,
)
from otherhand.report.sections.commitments import commitments as committed
from otherhand.report.sections.units import Unit


def sections(findings: Findings, account: Account | None, commitments: Commitments | None) -> list[Section]:
    unit, alpha = Unit.of(findings.judgments), findings.settings.alpha
    parts = [
        account and commitments and committed(account.study, commitments),
        findings.hand_swap and swap.swap(findings.hand_swap, unit, alpha),
        findings.control and swap.control(findings.control, alpha),
        findings.earlier and classes.earlier(findings.earlier),
        findings.panel and classes.panel(findings.panel),
        findings.framing and shifts.shifts(findings, findings.framing, unit),
        effects.effects(findings.fit, findings.settings, findings.judgments.lineage, unit),
        follow_ups.edits(findings.arms, account, unit),
        follow_ups.recognition(findings.recognition, unit),
        findings.humans and humans.humans(findings.humans, unit),
        ranking.ranking(findings.rankings, unit, alpha),
        diagnostics.diagnostics(findings, unit),
        losses.losses(findings, account, unit),
        methods.methods(findings, account),
        account and registration.registration(account),
        account and spend.spend(account),
        account and evidence.evidence(account),
    ]
    return [part for part in parts if part]
