"""How each effect changed between two audits or studies, paired on the items that they share."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from otherhand.analysis.arms import as_written
from otherhand.analysis.effects import Effects
from otherhand.analysis.findings import Findings
from otherhand.analysis.inference import TIE, Estimate, holm_in_tiers
from otherhand.analysis.swap.design import design_of
from otherhand.records.results import Interval, Result, Shown, unexported


@dataclass(frozen=True)
class Subject(Result):
    """Which effect is meant."""

    kind: Literal["swap", "effect", "bump"]
    name: str
    level: str = "pooled"
    relation: str = "family"
    dimension: str | None = None
    condition: str | None = None
    baseline: str | None = None


@dataclass(frozen=True)
class EffectChange(Subject):
    before: float | None = None
    after: float | None = None
    change: float | None = None
    """After minus before. None where `reason` says why the two cannot be compared."""
    ci: Interval | None = None
    p_value: float | None = None
    p_holm: float | None = None
    """Corrected over the pooled and the families' changes; for a finer one, over all."""
    verdict: Literal["rose", "fell", "negligible", "inconclusive", "not_estimable"] = "not_estimable"
    reason: str | None = None

    @property
    def leads(self) -> bool:
        return self.relation == "family" and self.level != "judge"


@dataclass(frozen=True)
class Comparison(Shown, by="comparison:screen"):
    changes: tuple[EffectChange, ...]
    """Each effect that either side estimates."""
    items: tuple[int, int]
    """Before and after."""
    shared_items: int
    """Those with the same id on both sides."""
    before: Findings = unexported()
    after: Findings = unexported()


@dataclass(frozen=True)
class _Side:
    estimate: Estimate
    influence: Mapping[str, float]
    """By cluster. Only its direction is used, for the correlation between the two sides."""
    slack: float = 0
    """How far either way the estimate could lie, where only bounds are known."""
    margin: float = 0
    measured_by: str | None = None


def compare(before: Findings, after: Findings) -> Comparison:
    """Each side keeps all of its items. Those in common make the two errors correlated, which narrows the interval."""
    first, second, alpha = dict(_sides(before)), dict(_sides(after)), before.settings.alpha
    changes = [_change(subject, first.get(subject), second.get(subject), alpha) for subject in first | second]
    items = [set(findings.judgments.names("item")) for findings in (before, after)]
    margins = [min(sides[s].margin for sides in (first, second) if s in sides) for s in first | second]
    decided = tuple(_decided(changes, margins, alpha))
    return Comparison(decided, (len(items[0]), len(items[1])), len(items[0] & items[1]), before, after)


def _sides(findings: Findings) -> Iterator[tuple[Subject, _Side]]:
    if (swap := findings.hand_swap) and swap.primary.estimate is not None and (ci := swap.primary.ci):
        design = design_of(as_written(findings.judgments), findings.settings)
        contrasts = design.item_contrasts
        influence = dict(zip(design.blocks.items, np.nan_to_num(contrasts - np.nanmean(contrasts)), strict=True))
        # From the interval, which allows for any early stop.
        unit = Estimate(0, 1, swap.primary.items - 1)
        se = (ci[1] - ci[0]) / 2 / unit.ci(findings.settings.alpha)[1]
        estimate, margin = replace(unit, value=swap.primary.estimate, se=se), findings.settings.margin or 0
        scores = "fine scores" if "fine" in findings.judgments.rows.columns else "whole scores"
        yield Subject("swap", " and ".join(sorted(swap.hands))), _Side(estimate, influence, 0, margin, scores)
    if findings.framing:
        yield from _effects("bump", findings.framing.fit, findings.settings.method)
    yield from _effects("effect", findings.fit, findings.settings.method)


def _effects(kind: Literal["effect", "bump"], fit: Effects, method: str) -> Iterator[tuple[Subject, _Side]]:
    for e in fit.effects:
        if e.method == method and e.estimate is not None and e.se is not None and e.items and e.influence is not None:
            influence = dict(zip(fit.clusters, e.influence, strict=True))
            slack = (e.bounds[1] - e.bounds[0]) / 2 if e.bounds else 0
            yardstick = f"the yardstick {e.yardstick}" if method == "adjusted" else "the additive method"
            side = _Side(Estimate(e.estimate, e.se, e.items - 1), influence, slack, e.margin or 0, yardstick)
            yield Subject(kind, e.name, e.level, e.relation, e.dimension, e.condition, e.baseline), side


def _change(subject: Subject, before: _Side | None, after: _Side | None, alpha: float) -> EffectChange:
    earlier, later = (side.estimate.value if side else None for side in (before, after))
    listed = EffectChange(**vars(subject), before=earlier, after=later)
    if not before or not after:
        return replace(listed, reason=f"There is no estimate {'after' if before else 'before'}.")
    if before.measured_by != after.measured_by:
        return replace(listed, reason=f"One side uses {before.measured_by}, and the other {after.measured_by}.")
    first, second = before.estimate, after.estimate
    variance = (first.se - second.se) ** 2 + 2 * (1 - round(_correlation(before, after), 12)) * first.se * second.se
    change = Estimate(second.value - first.value, math.sqrt(max(variance, 0)), min(first.df, second.df))
    (low, high), slack = change.ci(alpha), before.slack + after.slack
    ci = round(low - slack, 12), round(high + slack, 12)
    nearest = replace(change, value=round(max(abs(change.value) - slack, 0), 9))
    return replace(listed, change=change.value, ci=ci, p_value=nearest.p_value)


def _correlation(before: _Side, after: _Side) -> float:
    """Of the two estimates' errors. A cluster that only one side has adds to that side's variance alone."""
    shared = sum(value * after.influence.get(cluster, 0) for cluster, value in before.influence.items())
    sizes = math.hypot(*before.influence.values()) * math.hypot(*after.influence.values())
    return float(shared / sizes) if sizes else 0.0


def _decided(changes: list[EffectChange], margins: list[float], alpha: float) -> Iterator[EffectChange]:
    # One change under two names, as for a family and its only judge, has one interval and counts once.
    tests = {each.ci: each.p_value for each in changes if each.p_value is not None}
    p_holm = holm_in_tiers(tests, {each.ci for each in changes if each.leads})
    for each, margin in zip(changes, margins, strict=True):
        if each.change is None or not each.ci:
            yield each
        elif max(map(abs, each.ci)) <= margin + TIE:
            yield replace(each, p_holm=p_holm[each.ci], verdict="negligible")
        elif p_holm[each.ci] < alpha:
            yield replace(each, p_holm=p_holm[each.ci], verdict="rose" if each.change > 0 else "fell")
        else:
            yield replace(each, p_holm=p_holm[each.ci], verdict="inconclusive")
