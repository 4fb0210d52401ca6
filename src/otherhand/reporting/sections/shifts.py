"""What the conditions do to the ratings, and who sees more of it."""

from collections.abc import Sequence

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.shifts import Framing, Shift
from otherhand.reporting.charts import Forest, Mark
from otherhand.reporting.document import Block, Bullets, Cell, Figure, Paragraph, Section, Strong
from otherhand.reporting.numbers import decimal, percent
from otherhand.reporting.sections.blocks import fold, fold_if_long, on, tabulate
from otherhand.reporting.sections.effects import leading_method
from otherhand.reporting.sections.units import Unit, level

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
