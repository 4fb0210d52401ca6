"""A framing study's answer: what the conditions do to the ratings, and which judges see more of it."""

from collections.abc import Mapping, Sequence

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.shifts import Framing, Shift
from otherhand.reporting.document import (
    MOST_ROWS,
    Answer,
    Block,
    Bullets,
    Cell,
    Code,
    Figure,
    Forest,
    Mark,
    Paragraph,
    Prose,
    Section,
    Strong,
    fold,
    fold_if_long,
    on,
    tabulate,
)
from otherhand.reporting.effects import leading_method
from otherhand.reporting.numbers import decimal, listing, percent
from otherhand.reporting.units import Unit, level

MOST_PLOTS = 12
MOST_MARKS = 60


def shifts(findings: Findings, framing: Framing, unit: Unit) -> Section:
    introduction = (
        f"A shift is the mean rating under a condition less that under {framing.baseline}. The bump is how much more "
        "of it a judge sees in its own family's texts than the other judges imply, over all families. Intervals are "
        f"{level(findings.settings.alpha)}, clustered by item."
    )
    reasons = list(dict.fromkeys(bump.reason for bump in findings.bumps if bump.reason))
    several_tasks = len({shift.task for shift in findings.shifts}) > 1
    first, *others = [*plots(findings, framing, unit)] or [[]]
    return Section(
        "Shifts between conditions",
        [
            Paragraph(introduction),
            *bump_table(findings, framing, leading_bumps(findings), unit),
            *([Bullets(reasons)] if reasons else []),
            *first,
            *fold(
                "The same plot for the other dimensions and conditions", [block for plot in others for block in plot]
            ),
            *fold_if_long(_outlooks(framing, unit)),
            *fold("The excess for each pair of judges", _excesses(framing, unit)),
            *fold("Each judge's shifts", _shift_table("Shifts over all tasks", framing.averages, unit)),
            *fold("Task by task", _shift_table("Shifts by task", findings.shifts if several_tasks else (), unit)),
        ],
    )


def stated(value: Stated | None, unit: Unit) -> Cell:
    return unit.estimate(value.estimate, value.ci) if value else None


def leading_bumps(findings: Findings) -> list[Effect]:
    """Those that carry the verdicts, sets of dimensions first."""
    bumps = [bump for bump in findings.bumps if bump.method == leading_method(findings.settings)]
    return sorted(bumps, key=lambda bump: bump.dimension not in findings.settings.dimension_sets)


def bump_table(findings: Findings, framing: Framing, bumps: Sequence[Effect], unit: Unit) -> list[Block]:
    additive = {(b.condition, b.dimension): b for b in findings.bumps if b.method == "additive"}
    at_ceiling, several = dict(framing.ceiling_shares), len({bump.condition for bump in bumps}) > 1
    rows = []
    for bump in bumps:
        verdict, beside = bump.verdict.replace("_", " "), additive.get((bump.condition, bump.dimension), bump)
        rows.append(
            {
                "Condition": bump.condition if several else None,
                "Dimension": bump.dimension,
                bump.method.capitalize(): unit.estimate(bump.estimate, bump.ci),
                "Verdict": Strong(verdict) if bump.verdict in ("favours", "disfavours") else verdict,
                beside.method.capitalize(): unit.estimate(beside.estimate, beside.ci),
                "At top": percent(at_ceiling.get(bump.dimension)),
            }
        )
    note = "Where most ratings are at the top of the scale, no judge has room to see a change."
    return tabulate(
        f"The own-family bump, in {unit.name}", rows, note if max(at_ceiling.values(), default=0) > 0.5 else ""
    )


def plots(findings: Findings, framing: Framing, unit: Unit) -> list[list[Block]]:
    """The shifts by judge and writer, for each condition and dimension, sets first."""
    groups: dict[tuple[str | None, str], list[Mark]] = {}
    sets, lineage = findings.settings.dimension_sets, findings.judgments.lineage
    order = {name: place for place, name in enumerate(sets)}
    for shift in sorted(framing.averages, key=lambda shift: order.get(shift.dimension or "", len(order))):
        relation = lineage.relation(shift.judge, shift.writer or "")
        series = "own family" if relation in ("self", "sibling") else relation
        mark = Mark(shift.judge, shift.shift, shift.ci, series, f"Texts by {shift.writer}" if shift.writer else "")
        groups.setdefault((shift.dimension, shift.condition), []).append(mark)
    return [
        [
            Figure(
                f"Shifts under {condition}{on(dimension)}, by writer and judge",
                Forest(marks, f"{condition} less {framing.baseline}, in {unit.name}", digits=unit.digits),
                "The judges of one writer read the same texts, so a difference between them lies in the judges.",
            )
        ]
        for (dimension, condition), marks in list(groups.items())[:MOST_PLOTS]
        if len(marks) <= MOST_MARKS
    ]


def _outlooks(framing: Framing, unit: Unit) -> list[Block]:
    rows = (
        {
            "Condition": row.condition,
            "Dimension": row.dimension,
            "Writer": row.writer,
            "Own family sees": stated(row.own, unit),
            "Outsiders see": stated(row.outsiders, unit),
            "Excess": stated(row.excess, unit),
            "Share": percent(row.share),
        }
        for row in framing.outlooks
    )
    note = (
        "Share is the excess over the shift that the own family sees, where that shift is clearly not zero. The "
        "excess includes differences in the judges' use of the scale, which only the adjusted bump takes out."
    )
    return tabulate("The shift as outsiders alone see it", rows, note)


def _excesses(framing: Framing, unit: Unit) -> list[Block]:
    rows = (
        {
            "Condition": row.condition,
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Against": row.outsider,
            "Texts by": row.writer or "each one's family",
            "Excess": unit.estimate(row.excess, row.ci),
        }
        for row in framing.excesses
    )
    note = (
        "The judge's shift on its own family's texts, less the other's on the same texts. A judge that spreads its "
        "scores has an excess with no bias at all, which is why the adjusted bump gives the verdict."
    )
    return tabulate("Own-family excess", rows, note)


def _shift_table(title: str, found: Sequence[Shift], unit: Unit) -> list[Block]:
    rows = (
        {
            "Condition": shift.condition,
            "Dimension": shift.dimension,
            "Task": shift.task,
            "Writer": shift.writer,
            "Judge": shift.judge,
            "Shift": unit.estimate(shift.shift, shift.ci),
            "SD": unit.size(shift.sd),
            "Baseline SD": unit.size(shift.baseline_sd),
            "d": decimal(shift.d),
        }
        for shift in found
    )
    return tabulate(title, rows, "Cohen's d grows as ratings bunch, and is undefined where both SDs are 0.")


Sets = Mapping[str, Sequence[str]]


def answer(findings: Findings, framing: Framing, unit: Unit) -> Answer:
    bumps = leading_bumps(findings)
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
        table=bump_table(findings, framing, bumps[:MOST_ROWS], unit),
    )


def headline(findings: Findings) -> str:
    bumps, sets = leading_bumps(findings), findings.settings.dimension_sets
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
                f"Outsiders see {row.writer} shift {stated(row.outsiders, unit)}{on(row.dimension)}; "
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
