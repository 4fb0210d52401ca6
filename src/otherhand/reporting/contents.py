"""The sections that audits and studies share, in reading order."""

from typing import TYPE_CHECKING

from otherhand.analysis.findings import Findings
from otherhand.reporting.document import Section
from otherhand.reporting.sections import (
    classes,
    diagnostics,
    effects,
    follow_ups,
    humans,
    losses,
    methods,
    ranking,
    shifts,
    swap,
)
from otherhand.reporting.sections.units import Unit

if TYPE_CHECKING:
    from otherhand.pipeline.account import Account


def sections(findings: Findings, account: "Account | None") -> list[Section]:
    unit, alpha = Unit.of(findings.judgments), findings.settings.alpha
    parts = [
        findings.hand_swap and swap.swap(findings.hand_swap, unit.between_hands(), alpha),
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
    ]
    return [part for part in parts if part]
