"""The answer of a framing study: do judges see more of a condition's effect in their own family's texts?"""

from collections.abc import Mapping, Sequence

from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.shifts import Framing
from otherhand.reporting.answer.parts import MOST_ROWS, Answer
from otherhand.reporting.document import Code, Prose
from otherhand.reporting.numbers import listing, percent
from otherhand.reporting.sections import shifts as section
from otherhand.reporting.sections.blocks import on
from otherhand.reporting.sections.units import Unit

Sets = Mapping[str, Sequence[str]]


def answer(findings: Findings, framing: Framing, unit: Unit) -> Answer:
    bumps = section.leading_bumps(findings)
    estimated = [bump for bump in bumps if bump.estimate is not None]
    largest = min(
        estimated,
        key=lambda b: (not _is_found(b), b.dimension not in findings.settings.dimension_sets, -abs(b.estimate or 0)),
        default=None,
    )
    size = ""
    if largest:
        size = f"{unit.stated(largest.estimate, largest.ci, findings.settings.alpha)}{on(largest.dimension)}"
        size = f"The bump under {largest.condition} is {size}."
    return Answer(
        headline(findings),
        _evidence(bumps, findings.settings.dimension_sets, unit),
        size,
        _change(framing, largest or next(iter(bumps), None), unit),
        _advice(estimated),
        table=section.bump_table(findings, framing, bumps[:MOST_ROWS], unit),
    )


def headline(findings: Findings) -> str:
    bumps, sets = section.leading_bumps(findings), findings.settings.dimension_sets
    for verdict, way in (("favours", "more"), ("disfavours", "less")):
        if found := [bump for bump in bumps if bump.verdict == verdict]:
            found = [bump for bump in found if bump.condition == found[0].condition]
            return (
                f"Going from {found[0].baseline} to {found[0].condition}, judges credit their own family's texts with "
                f"{way} of a gain{_where(found, sets)} than the other judges imply."
            )
    verdicts = {bump.verdict for bump in bumps}
    if verdicts <= {"not_estimable"}:
        return (
            "These judgments cannot show whether judges see more of a condition's effect in their own family's texts."
        )
    if verdicts == {"negligible"}:
        return "Judges see the same effect of the conditions in their own family's texts as in the others'."
    return "Inconclusive: judges were not shown to see more of a condition's effect in their own family's texts."


def _is_found(bump: Effect) -> bool:
    return bump.verdict in ("favours", "disfavours")


def _where(bumps: Sequence[Effect], sets: Sets) -> str:
    """A set of dimensions speaks for its members."""
    names = dict.fromkeys(bump.dimension for bump in bumps if bump.dimension)
    covered = {member for name in names for member in sets.get(name, ())}
    return on(listing((name for name in names if name not in covered), 4))


def _evidence(bumps: Sequence[Effect], sets: Sets, unit: Unit) -> str:
    sentences = []
    if found := [bump for bump in bumps if _is_found(bump)]:
        sentences.append(f"The bump is clear{_where(found, sets)}.")
    if settled := [bump for bump in bumps if bump.verdict == "negligible"]:
        sentences.append(f"It is negligible{_where(settled, sets)}.")
    if unsettled := [bump for bump in bumps if bump.verdict == "inconclusive"]:
        reach = unit.amount(max(bump.detectable or 0 for bump in unsettled))
        sentences.append(
            f"None was found{_where(unsettled, sets)}; one of {reach} would have been, four times in five."
        )
    if missing := [bump for bump in bumps if bump.verdict == "not_estimable"]:
        sentences.append(f"It could not be estimated{_where(missing, sets)}. {missing[0].reason or ''}".strip())
    return " ".join(sentences)


def _change(framing: Framing, bump: Effect | None, unit: Unit) -> str:
    """The result of a framing study is each writer's shift."""
    sentences = []
    for row in framing.outlooks:
        if bump and (row.condition, row.dimension) == (bump.condition, bump.dimension) and row.own and row.outsiders:
            share = f", of which {percent(row.share)} is excess" if _is_found(bump) and (row.share or 0) > 0 else ""
            sentences.append(
                f"Outsiders see {row.writer} shift {section.stated(row.outsiders, unit)}{on(row.dimension)}; "
                f"its own family sees {unit.estimate(row.own.estimate)}{share}."
            )
    return " ".join(sentences[:3])


def _advice(estimated: Sequence[Effect]) -> Prose:
    if not estimated:
        return "Add judges from other families, or more topics. Only the new calls are paid for."
    if any(map(_is_found, estimated)):
        advice = "Report each shift as the outsiders see it. Only people's ratings can say who is right: see "
        return advice, Code("otherhand sheet"), "."
    return "Report the shifts in rating points, with the bump's interval beside them."
