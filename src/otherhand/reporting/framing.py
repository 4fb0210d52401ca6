"""A framing study's answer: what the conditions do to the ratings, and which judges see more of it.

The results' `bumps` are called extra shifts in every sentence.
"""

from collections.abc import Sequence
from dataclasses import replace

from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.shifts import FamilyBumps, Framing, Outlook, Shift, registered_bumps
from otherhand.reporting.diagnostics import fragile, overturned
from otherhand.reporting.document import (
    MOST_ROWS,
    Answer,
    Block,
    Command,
    Figure,
    Forest,
    Mark,
    Paragraph,
    Section,
    Strong,
    bullets,
    fold,
    fold_if_long,
    on,
    tabulate,
    whose,
)
from otherhand.reporting.effects import UNCORRECTED, figure_of, lost_to_correction
from otherhand.reporting.numbers import (
    capitalised,
    count,
    decimal,
    listing,
    p_clause,
    p_value,
    percent,
    spaced,
)
from otherhand.reporting.swap import stop
from otherhand.reporting.units import Unit, level

MOST_PLOTS = 12
MOST_MARKS = 60
_MOST_SENTENCES = 3
_DOUBT = (
    "Perhaps. The judgments that have a score show an extra shift in judges' own family's texts, but those that "
    "failed could account for it."
)
_BOUNDS = "Judges of only two families give an upper and a lower bound for it, and the interval covers both."


def answer(findings: Findings, framing: Framing, unit: Unit) -> Answer:
    bumps = _by_importance(findings)
    first = next(iter(bumps), None)
    others = [_sentence(bump, findings, unit) for bump in bumps[1:_MOST_SENTENCES]]
    if len(bumps) > _MOST_SENTENCES:
        others.append(f"The report gives {len(bumps) - _MOST_SENTENCES} more.")
    shown = registered_bumps(findings.bumps, findings.settings)[:MOST_ROWS]
    key = first and (first.condition, first.dimension)
    writers = [row for row in framing.outlooks if (row.condition, row.dimension) == key and row.own and row.outsiders]
    before_and_after = _by_writer(writers[:MOST_ROWS], framing, unit)
    families = _differing(findings, first)
    is_found = bool(first and (first.found or families))
    evidence = [_support(first, families, unit) if first else "", *others, _stopped(framing)]
    told = Answer(
        headline(findings),
        " ".join(filter(None, evidence)),
        change=_change(writers, first, unit, is_found=is_found) if first and writers else "",
        advice=_advice(first, findings, is_found=is_found),
        commands=[Command("otherhand sheet DIR sheet.csv")] if is_found and not findings.humans else [],
        figure=[*figure, *before_and_after] if (figure := _bump_figure(shown, findings, unit)) else [],
        table=[*bump_table(findings, framing, shown, unit), *before_and_after],
    )
    if not (first and fragile(findings, first)):
        return told
    return replace(
        told,
        evidence=" ".join(filter(None, [_DOUBT, *evidence[1:]])) if first.found else told.evidence,
        change="Unknown, until the failed judgments are made.",
        advice="Make the failed calls again before you report this:",
        commands=[Command("otherhand run DIR --retry-failed")],
    )


def headline(findings: Findings) -> str:
    """The registered bump's verdict and size, and the families that depart from it. Of several bumps, the clearest."""
    bump = next(iter(_by_importance(findings)), None)
    if bump is None or bump.ci is None:
        return (
            "These judgments cannot show whether judges see more of a condition's effect in their own family's texts."
        )
    if bump.found and (doubt := overturned(findings, [bump])):
        return doubt
    unit = Unit.of(findings.judgments)
    size = _stated(bump, unit, findings.settings.alpha)
    where = f"of the effect of “{bump.condition}”{on(bump.dimension)} in their own family's texts"
    families = _differing(findings, bump)
    judges = "judges" if not families else "on average, judges"
    if bump.found:
        told = f"{judges} see {'more' if bump.verdict == 'favours' else 'less'} {where} than other judges do: {size}."
    elif bump.verdict == "negligible":
        told = f"{judges} see about as much {where} as other judges do. The difference is {size}."
    else:
        told = (
            f"inconclusive: {judges} were not shown to see more {where} than other judges do. The difference is {size}."
        )
    if not families:
        return capitalised(told)
    found = [f"{unit.estimate(each.estimate)} for {each.name}" for each in _largest_first(families) if each.found]
    return f"{capitalised(told)} But the families differ: it is {listing(found, 4)}."


def _differing(findings: Findings, bump: Effect | None) -> FamilyBumps | None:
    """The families' parts in this pooled bump, if they were shown to differ."""
    rows = findings.framing.families if findings.framing and bump else ()
    key = bump and (bump.dimension, bump.condition)
    return next((row for row in rows if row.differ and (row.dimension, row.condition) == key), None)


def _largest_first(families: FamilyBumps) -> list[Effect]:
    return sorted(families.bumps, key=lambda bump: -abs(bump.estimate or 0))


def _stopped(framing: Framing) -> str:
    is_high = bool(framing.stop and framing.stop.reason == "effect")
    return stop(framing.stop) + " Estimates tend to run high after such a stop." * is_high


def _stated(bump: Effect, unit: Unit, alpha: float) -> str:
    """Where there are bounds, they stand for the estimate."""
    stated = unit.stated(bump.estimate, bump.ci, alpha)
    if not bump.bounds:
        return stated
    low, high = map(unit.estimate, bump.bounds)
    return stated if low == high else stated.replace(unit.estimate(bump.estimate), f"between {low} and {high}", 1)


def _by_importance(findings: Findings) -> list[Effect]:
    """The registered bumps: those found, then those in which families differ, then those still open, then the rest.

    With no registered outcome, a bump on any dimension counts, so one that its set does not show is included.
    """
    settings = findings.settings
    bumps = registered_bumps(findings.bumps, settings)
    if not settings.outcome and not any(bump.found for bump in bumps):
        members = registered_bumps(findings.bumps, replace(settings, dimension_sets={}))
        bumps += (bump for bump in members if bump.found)
    order = ("favours", "disfavours", "inconclusive", "negligible", "not_estimable")
    bumps.sort(key=lambda bump: (order.index(bump.verdict), -abs(bump.estimate or 0) * bump.found))
    return sorted(bumps, key=lambda bump: not (bump.found or _differing(findings, bump)))


def _support(bump: Effect, families: FamilyBumps | None, unit: Unit) -> str:
    """What the headline leaves unsaid about its own bump."""
    if bump.ci is None:
        return bump.reason or ""
    short = {"favours": "Yes", "disfavours": "Yes, for other families", "negligible": "None that matters"}
    told = (
        f"{short.get(bump.verdict, 'None was shown')}{' on average' * bool(families)} ({p_clause(bump.p_holm)}, "
        f"corrected for multiple tests). The number above is the extra shift, from “{bump.baseline}” to "
        f"“{bump.condition}”, that judges give their own family's texts."
    )
    if families:
        each = (f"{unit.estimate(own.estimate, own.ci)} for {own.name}" for own in _largest_first(families))
        return f"{told} It differs between families ({p_clause(families.p_holm)}): {listing(each, 5)}."
    if bump.bounds:
        told += f" {_BOUNDS}"
    if lost_to_correction(bump):
        told += f" {UNCORRECTED}"
    if bump.detectable:
        told += f" An extra shift of {unit.amount(bump.detectable)} was detectable with 80% power."
    return told


def _sentence(bump: Effect, findings: Findings, unit: Unit) -> str:
    conditions = {other.condition for other in registered_bumps(findings.bumps, findings.settings)}
    where = capitalised((f"under “{bump.condition}”" * (len(conditions) > 1) + on(bump.dimension)).strip())
    if bump.ci is None:
        return f"{where} it could not be estimated."
    size = _stated(bump, unit, findings.settings.alpha) if bump.bounds else unit.estimate(bump.estimate, bump.ci)
    if bump.verdict != "inconclusive":
        return f"{where} it is {size}{', which is negligible' * (bump.verdict == 'negligible')}."
    if lost_to_correction(bump):
        return f"{where} it is {size}, which is not significant after correction."
    return f"{where} none was found (detectable: {unit.size(bump.detectable)})."


def _change(writers: Sequence[Outlook], bump: Effect, unit: Unit, *, is_found: bool) -> str:
    """The result of a framing study is each writer's shift. The one on which judges differ most is quoted."""
    reply = "No, not by enough to matter." if bump.verdict == "negligible" else "That cannot be told."
    if is_found:
        reply = "Yes: the size of the shift depends on who judges."
    pairs = [(row.writer, row.own.estimate, row.outsiders.estimate) for row in writers if row.own and row.outsiders]
    writer, own, others = max(pairs, key=lambda pair: abs(pair[1] - pair[2]))
    return (
        f"{reply} For texts by {writer}, it is {unit.estimate(own)} according to their own family's judges and "
        f"{unit.estimate(others)} according to the others."
    )


def _by_writer(writers: Sequence[Outlook], framing: Framing, unit: Unit) -> list[Block]:
    if not writers:
        return []
    rows = (
        {"Writer": row.writer, "Own family's judges": unit.figure(row.own), "Other judges": unit.figure(row.outsiders)}
        for row in writers
    )
    return tabulate(f"The shift from “{framing.baseline}” to “{writers[0].condition}”{on(writers[0].dimension)}", rows)


def _advice(bump: Effect | None, findings: Findings, *, is_found: bool) -> str:
    if bump is None or bump.ci is None:
        return "Add judges from other families, or more topics. Only the new calls are paid for."
    if is_found:
        report = "Report each shift twice: by the writer's own family of judges, and by the others."
        if findings.humans:
            return f"{report} People's ratings, below, show which is nearer."
        return f"{report} To learn which is right, have people rate a sample:"
    if bump.verdict == "negligible":
        return "Report the shifts as they are, with this interval beside them."
    caution = "Report this as inconclusive, not as the absence of bias."
    if bump.bounds:
        return f"{caution} A judge from a third family would narrow the bounds, and you would pay only for its calls."
    if bump.items_needed and bump.items:
        more = count(bump.items_needed - bump.items, "more topic")
        return f"{caution} About {more} would give an 80% chance of deciding it."
    return caution


def _bump_figure(bumps: Sequence[Effect], findings: Findings, unit: Unit) -> list[Block]:
    if any(bump.bounds for bump in bumps):
        return []  # a mark would show an estimate that there is not, so the table stands in
    marks = [
        Mark(", ".join(filter(None, [bump.condition, bump.dimension])), bump.estimate, bump.ci)
        for bump in bumps
        if bump.ci
    ]
    if len(marks) == 1 and (families := _differing(findings, bumps[0])):
        each = [*bumps[:1], *_largest_first(families)][:MOST_ROWS]
        marks = [Mark(whose(bump), bump.estimate, bump.ci, group=marks[0].label) for bump in each]
    chart = Forest(marks, f"Extra shift, in {unit.name}", digits=unit.digits)
    note = f"With {level(findings.settings.alpha)} intervals."
    return [Figure("The extra shift in a judge's own family", chart, note)] if marks else []


def shifts(findings: Findings, framing: Framing, unit: Unit) -> Section:
    introduction = (
        f"A shift is the mean rating under a condition minus that under “{framing.baseline}”. The extra shift "
        "(“bump” in the JSON) is how much more of it judges see in their own family's texts than the other judges' "
        f"scores imply. Intervals are {level(findings.settings.alpha)}, clustered by item."
    )
    if framing.stop:
        introduction += f" {_stopped(framing)} Only the extra shifts' intervals and tests allow for interim analyses."
    reasons = list(dict.fromkeys(bump.reason for bump in findings.bumps if bump.reason))
    several_tasks = len({shift.task for shift in findings.shifts}) > 1
    first, *others = [*plots(findings, framing, unit)] or [[]]
    return Section(
        "Shifts between conditions",
        [
            Paragraph(introduction),
            *bump_table(findings, framing, leading_bumps(findings), unit, explained=True),
            *fold_if_long(_by_family(findings, framing, unit), 8),
            *bullets(reasons),
            *first,
            *fold(
                "The same plot for the other dimensions and conditions", [block for plot in others for block in plot]
            ),
            *fold_if_long(_own_and_others(framing, unit)),
            *fold("Differences between each two judges", _between_judges(framing, unit)),
            *fold("Each judge's shifts", _shift_table("Shifts over all tasks", framing.averages, unit)),
            *fold("Task by task", _shift_table("Shifts by task", findings.shifts if several_tasks else (), unit)),
        ],
    )


def leading_bumps(findings: Findings) -> list[Effect]:
    """Those that carry the verdicts, the registered ones first."""
    bumps = [bump for bump in findings.bumps if bump.method == findings.settings.method]
    first = registered_bumps(bumps, findings.settings)
    return [*first, *(bump for bump in bumps if bump not in first)]


def bump_table(
    findings: Findings, framing: Framing, bumps: Sequence[Effect], unit: Unit, *, explained: bool = False
) -> list[Block]:
    """If `explained`, with a note that lets the table stand alone in a paper."""
    additive = {(b.condition, b.dimension): b for b in findings.bumps if b.method == "additive"}
    at_ceiling, several = dict(framing.ceiling_shares), len({bump.condition for bump in bumps}) > 1
    rows = []
    for bump in bumps:
        verdict = spaced(bump.verdict) + "‡" * bool(fragile(findings, bump))
        beside = additive.get((bump.condition, bump.dimension), bump)
        rows.append(
            {
                "Condition": bump.condition if several else None,
                "Dimension": bump.dimension,
                bump.method.capitalize(): figure_of(bump, unit),
                "p (Holm)": p_value(bump.p_holm) if explained else None,
                "Verdict": Strong(verdict) if bump.found else verdict,
                beside.method.capitalize(): figure_of(beside, unit),
                "At top score": percent(at_ceiling.get(bump.dimension)),
            }
        )
    notes = [_explanation(findings, framing, bumps)] if explained else []
    if any(bump.bounds for bump in bumps):
        notes.append("With two families of judges, “Adjusted” gives its bounds, then an interval that covers both.")
    if any(fragile(findings, bump) for bump in bumps):
        notes.append("‡ Failed judgments could overturn this verdict.")
    if any(map(lost_to_correction, bumps)):
        notes.append("Verdicts are corrected for multiple tests, so an interval can exclude 0 and be inconclusive.")
    if max(at_ceiling.values(), default=0) > 0.5:
        notes.append("Where most ratings are at the top of the scale, no judge has room to see a change.")
    return tabulate(f"The extra shift in a judge's own family, in {unit.name}", rows, " ".join(notes))


def _explanation(findings: Findings, framing: Framing, bumps: Sequence[Effect]) -> str:
    conditions = listing(f"“{name}”" for name in dict.fromkeys(bump.condition for bump in bumps))
    told = (
        f"How much more of the shift from “{framing.baseline}” to {conditions} judges see in their own family's texts "
        f"than other judges do. In parentheses are {level(findings.settings.alpha)} intervals, from "
        f"{count(findings.judgments.rows['item'].n_unique(), 'item')}."
    )
    if findings.settings.method == "adjusted":
        told += " “Adjusted” allows for each judge's use of the scale and gives the verdict; “Additive” does not."
    return told + " “At top score” is the share of ratings at the top of the scale." * bool(framing.ceiling_shares)


def _by_family(findings: Findings, framing: Framing, unit: Unit) -> list[Block]:
    several = len({row.condition for row in framing.families}) > 1
    rows = (
        {
            "Condition": row.condition if several else None,
            "Dimension": row.dimension,
            "Family": bump.name,
            "Extra shift": unit.estimate(bump.estimate, bump.ci),
            "Verdict": Strong(bump.verdict) if bump.found else bump.verdict,
            "Families differ": "yes" if row.differ else "inconclusive",
        }
        for row in sorted(framing.families, key=lambda row: not row.differ)
        for bump in row.bumps
    )
    note = (
        f"With {level(findings.settings.alpha)} intervals. These are secondary results. Verdicts are corrected over "
        "all rows (Holm), so an interval can exclude 0 and be inconclusive."
    )
    return tabulate(f"The extra shift for each family, in {unit.name}", rows, note)


def plots(findings: Findings, framing: Framing, unit: Unit) -> list[list[Block]]:
    """The shifts by judge and writer, for each condition and dimension, the registered ones first."""
    groups: dict[tuple[str | None, str], list[Mark]] = {}
    lineage = findings.judgments.lineage
    order = {(bump.dimension, bump.condition): place for place, bump in enumerate(_by_importance(findings))}
    for shift in sorted(framing.averages, key=lambda shift: order.get((shift.dimension, shift.condition), len(order))):
        relation = lineage.relation(shift.judge, shift.writer or "")
        series = "own family" if relation in ("self", "sibling") else relation
        mark = Mark(shift.judge, shift.shift, shift.ci, series, f"Texts by {shift.writer}" if shift.writer else "")
        groups.setdefault((shift.dimension, shift.condition), []).append(mark)
    return [
        [
            Figure(
                f"Shifts under {condition}{on(dimension)}, by writer and judge",
                Forest(marks, f"{condition} minus {framing.baseline}, in {unit.name}", digits=unit.digits),
                "The judges of one writer read the same texts, so a difference between them lies in the judges.",
            )
        ]
        for (dimension, condition), marks in list(groups.items())[:MOST_PLOTS]
        if len(marks) <= MOST_MARKS
    ]


def _own_and_others(framing: Framing, unit: Unit) -> list[Block]:
    rows = (
        {
            "Condition": row.condition,
            "Dimension": row.dimension,
            "Writer": row.writer,
            "Own family sees": unit.figure(row.own),
            "Other judges see": unit.figure(row.outsiders),
            "Difference": unit.figure(row.excess),
            "Share": percent(row.share),
        }
        for row in framing.outlooks
    )
    note = (
        "Share is the difference as a share of the shift that the own family sees, where that shift is clearly not 0. "
        "The difference uses only prompts that both sides judged, so after failed judgments it may not equal that of "
        "the two columns. Unlike the adjusted extra shift, it does not allow for how each judge uses the scale."
    )
    return tabulate("Each writer's shift, as its own family and the other judges see it", rows, note)


def _between_judges(framing: Framing, unit: Unit) -> list[Block]:
    rows = (
        {
            "Condition": row.condition,
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Against": row.outsider,
            "Texts by": row.writer or "each one's family",
            "Difference": unit.estimate(row.excess, row.ci),
        }
        for row in framing.excesses
    )
    note = (
        "The judge's shift on its own family's texts, minus the other's on the same texts. A judge that uses more "
        "of the scale shows a difference even with no bias, so the verdict comes from the adjusted extra shift."
    )
    return tabulate("Shifts compared between judges", rows, note)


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
            "Cohen's d": decimal(shift.d),
        }
        for shift in found
    )
    return tabulate(title, rows, "Cohen's d is large where ratings hardly vary, and undefined where both SDs are 0.")
