"""The first screen's answer where the own-family effect is the result. It claims only what the data can show."""

import shlex
from collections.abc import Iterator, Sequence

from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.reporting import humans
from otherhand.reporting.diagnostics import failure_warning, overturned
from otherhand.reporting.document import MOST_ROWS, Answer, Code, Command, Figure, Prose, on, tabulate, whose
from otherhand.reporting.effects import (
    BAND,
    UNCORRECTED,
    YARDSTICKS,
    figure_of,
    footnotes,
    forest,
    in_order,
    leading,
    lost_to_correction,
    range_of,
    summary,
    without_repeats,
)
from otherhand.reporting.numbers import capitalised, count, decimal, interval, listing, p_clause
from otherhand.reporting.units import Unit, level

MOST_NAMED = 3
_THIRD_FAMILY = "Add a judge from a third family: each family would then get an estimate in place of a range."
_DILUTE = (
    "In future, use judges of several families, which dilutes a bias but does not remove it. If they take the items in "
    "turn, have all of them read the same 30 or more, so that it can still be measured."
)
_REPEAT = "Repeat the failed judgments before you report this."
_CAUSES = {
    "outsiders": "Perhaps. Either they favour those texts, or the texts have a merit that other judges miss.",
    "people": "Yes, if the human ratings are right.",
    "truth": "Yes, unless those texts have a merit that both the truth column and the other judges miss.",
    "truth_alone": "Yes, unless those texts have a merit that the truth column does not record.",
}
_BEYOND = {
    "outsiders": ", beyond what other judges imply",
    "people": ", beyond what people's ratings imply",
    "truth": " that are equally correct",
    "truth_alone": " that are equally correct",
}


def answer(findings: Findings, unit: Unit, sources: Sequence[str] = (), *, is_study: bool = False) -> Answer | None:
    """None if no effect could be estimated. `sources` are an audit's files, followed by the options that read them."""
    shown = in_order(leading(findings.fit, findings.settings), findings.outcome)
    estimated = [effect for effect in shown if effect.ci]
    if not estimated:
        return None
    alpha, overview = findings.settings.alpha, [effect for effect in estimated if effect.leads] or estimated
    commands: list[Command] = []
    if named := _headline_effects(estimated, findings.outcome):
        headline, evidence = _claim(named, unit), _evidence(named, estimated, findings, unit)
        advice, commands = _next_step(named[0], findings, sources, is_study)
        if doubt := overturned(findings, named):
            headline, evidence = doubt, "That cannot be told while those judgments are missing."
            named, advice, commands = named[:1], _REPEAT, []
    else:
        named = [_foremost(without_repeats(overview))]
        headline, evidence, advice = _no_finding(named[0], overview, unit)
        advice = _REPEAT if failure_warning(findings) else advice
        by_people = "" if is_study else humans.headline(findings, of_shifts=False)  # a registered result always leads
        if by_people and not _yardstick_removed(named[0]):
            headline, evidence = by_people, f"{headline} {evidence}"
    evidence = " ".join([evidence, *_limits(shown, findings)])

    rows = _screenful(named, overview, shown)
    left_out = len({*map(id, overview)} - {*map(id, rows)})
    note = f"With {level(alpha)} intervals." + (f" Not shown here: {left_out:,} more." if left_out else "")
    chart = forest(rows, unit)
    drawn = BAND * bool(chart.band)
    if lost := [effect for effect in rows if lost_to_correction(effect)]:
        drawn += f" For {_names(lost)}{_where(lost)}, t{UNCORRECTED[1:]}"
    drawn += " Where there is only a range, the point is its middle." * any(effect.bounds for effect in rows)
    return Answer(
        headline,
        evidence,
        _size(named[0], estimated, unit, alpha) + _of_reported(named, estimated, findings, unit),
        advice=advice,
        commands=commands,
        figure=[Figure("The own-family effect at a glance", chart, note + drawn)],
        table=tabulate(
            f"Own-family effect, in {unit.name}", (summary(e, unit, "Effect") for e in rows), note + footnotes(rows)
        ),
    )


def finding(findings: Findings) -> str:
    """What was found, in a sentence. Empty if nothing was."""
    named = _headline_effects(leading(findings.fit, findings.settings), findings.outcome)
    return _claim(named, Unit.of(findings.judgments)) if named else ""


def _headline_effects(effects: Sequence[Effect], outcome: str | None) -> list[Effect]:
    """The findings of one verdict, kind and dimension, largest first. Families come before the pool and judges."""

    def kind(effect: Effect) -> tuple[object, ...]:
        breadth = ("family", "pooled", "judge").index(effect.level)
        return not effect.leads, effect.verdict != "favours", effect.dimension != outcome, effect.relation, breadth

    found = without_repeats([effect for effect in effects if effect.found])
    found.sort(key=lambda e: (kind(e), not e.stands_out, -abs(e.estimate or 0)))
    return [effect for effect in found if (kind(effect), effect.dimension) == (kind(found[0]), found[0].dimension)]


def _claim(named: list[Effect], unit: Unit) -> str:
    """`Judges from a score their own family's texts 0.31 points higher than the other judges' scores imply.`"""
    first, shown = named[0], named[:MOST_NAMED]
    who, amount = first.name, f" {_amount(first, unit)}"
    if len(named) > 1:
        figures = [f"{e.name} ({_signed(e, unit)}{f' {unit.suffix}' * (e is first)})" for e in shown]
        who, amount = listing([*figures, *[f"{len(named) - len(shown):,} more"] * (len(named) > len(shown))]), ""
    subject = {"pooled": "Taken together, the judges", "family": f"Judges from {who}", "judge": f"The judges {who}"}
    opening = f"{subject[first.level]} score their"
    if first.level == "judge" and len(named) == 1:
        opening = f"The judge {who} scores its"
    way, by = unit.ways[first.verdict != "favours"], ""
    if amount and unit.name == "win rate":
        amount, by = "", f", by{amount}"
    if first.relation == "self":
        claim = f"{opening} own texts{amount} {way} than siblings' texts{_BEYOND[first.yardstick or 'outsiders']}"
    else:
        claim = f"{opening} own family's texts{amount} {way} {YARDSTICKS[first.yardstick]}"
    claim += by
    if first.dimension:
        claim = f"On {first.dimension}, {claim[0].lower()}{claim[1:]}"
    return f"By the additive method, {claim[0].lower()}{claim[1:]}." if first.method == "additive" else f"{claim}."


def _evidence(named: list[Effect], estimated: list[Effect], findings: Findings, unit: Unit) -> str:
    first = named[0]
    if first.method == "additive":
        return "Perhaps. This method cannot tell a preference from a judge's use of the scale."
    harder = "No: they are harder on their own."
    parts = [_CAUSES[first.yardstick or "outsiders"] if first.verdict == "favours" else harder]
    usual = "how judges treat writers unrelated to them"
    if standing := [effect for effect in named if effect.stands_out]:
        which = "This effect" if standing == named else f"The effect for {_names(standing)}"
        parts.append(f"{which} stands out from {usual}.")
    elif tested := [effect.p_taste for effect in named if effect.p_taste is not None]:
        parts.append(f"This effect does not stand out from {usual} ({p_clause(min(tested))}).")
    elif first.relation == "family" and first.yardstick != "truth_alone":
        parts.append(f"There is too little data to compare it with {usual}.")
    for effect in named[:MOST_NAMED]:
        key = effect.name, effect.level, effect.dimension
        refits = [row for row in findings.fit.refits if row.rests_on and (row.name, row.level, row.dimension) == key]
        for row in refits[:1] if effect.leads else ():
            which = "The effect" + f" for {effect.name}" * (len(named) > 1)
            left = unit.estimate(row.estimate, row.ci)
            parts.append(f"{which} depends on the judges from {row.without}: without them it is {left}.")
    others = [e for e in estimated if e.found and (e.relation, e.level) == (first.relation, first.level)]
    if opposite := [e for e in others if e.verdict != first.verdict and e.dimension == first.dimension]:
        parts.append(f"For {_names(opposite)} the effect has the opposite sign.")
    if more := dict.fromkeys(str(e.dimension) for e in others if e.dimension != first.dimension):
        parts.append(f"There are also effects on {listing(more, 4)}.")
    return " ".join(parts)


def _next_step(
    first: Effect, findings: Findings, sources: Sequence[str], is_study: bool
) -> tuple[Prose, list[Command]]:
    if first.method == "additive":
        return ("Run the audit again without ", Code("--method additive"), " before you act on this."), []
    if first.bounds:
        return _THIRD_FAMILY, []
    if first.yardstick == "truth_alone":
        return "Have a judge from another family read the same texts.", []
    if first.yardstick != "outsiders" and _is_small(first):
        return "Report the effect with its interval. It may be too small to need correcting.", []
    if first.yardstick != "outsiders":
        changed = any(each.change in ("reversed", "lead_lost") for each in findings.rankings)  # it has its own advice
        return "Report the scores with the effect removed. " * (not changed) + _DILUTE, []
    if is_study:
        return "To learn which judges are right, have people rate a sample:", [Command("otherhand sheet DIR sheet.csv")]
    label = "To learn which judges are right, add a ", Code("truth"), " column or have people rate a sample."
    one_file = len(sources) == 1 or (len(sources) > 1 and sources[1].startswith("--"))
    if one_file and "text" in findings.judgments.rows.columns:
        return label, [Command(shlex.join(["otherhand", "sheet", sources[0], "sheet.csv", *sources[1:]]))]
    return (*label, " If your table has the texts, the command ", Code("otherhand sheet"), " draws the sample."), []


def _is_small(effect: Effect) -> bool:
    return effect.found and abs(effect.estimate or 0) < (effect.margin or 0)


def _foremost(effects: list[Effect]) -> Effect:
    """Where nothing was found: an effect that truth took away, or else the broadest, an open one if there is one."""

    def removed(effect: Effect) -> float:
        return abs(effect.by_outsiders or 0) if _yardstick_removed(effect) else 0

    return min(
        effects, key=lambda e: (-removed(e), e.level != "pooled", e.verdict != "inconclusive", -abs(e.estimate or 0))
    )


def _yardstick_removed(effect: Effect) -> bool:
    """Whether the other judges would have shown an effect, well outside the interval that truth or people give."""
    if effect.by_outsiders is None or not effect.ci:
        return False
    return effect.by_outsiders > effect.ci[1] + (effect.ci[1] - effect.ci[0]) / 4 and effect.by_outsiders > 0


def _no_finding(first: Effect, effects: list[Effect], unit: Unit) -> tuple[str, str, Prose]:
    open_ = [effect for effect in effects if effect.verdict == "inconclusive"]
    subject = f"the own-family effect for {whose(first)}{on(first.dimension)}"
    if first.relation == "self":
        subject = f"the preference for self over siblings for {whose(first)}{on(first.dimension)}"
    figure = f"{_signed(first, unit)} {unit.suffix}"
    report = "Report the interval with your results. It holds for these judges, this rubric and texts like these."
    if first.verdict == "inconclusive":
        headline = f"Inconclusive: {subject} is {figure}, and a preference is neither shown nor ruled out."
        reach = sorted(effect.detectable for effect in open_ if effect.detectable is not None)
        sizes = list(dict.fromkeys(map(unit.size, reach[:1] + reach[-1:])))
        against = " against people's ratings" * (first.yardstick == "people")
        allowing = ", allowing for length" * ("length" in first.allows_for)
        evidence = f"None was shown{against}{allowing}."
        if sizes:
            which = ", depending on the judges" * (len(sizes) > 1)
            evidence += f" The effect detectable with 80% power was {' to '.join(sizes)} {unit.suffix}{which}."
        if settled := [effect for effect in effects if effect.verdict == "negligible" and effect.level != "pooled"]:
            evidence += f" For {_names(settled)}{_where(settled)} the effect is negligible."
        advice = _to_decide(first)
    elif open_:
        headline = f"No overall preference that matters: {subject} is {figure}."
        evidence = (
            f"Not overall: effects under {unit.amount(first.margin or 0)} count as negligible. Taken separately, the "
            f"result for {_names(open_)}{_where(open_)} is inconclusive."
        )
        advice = report
    else:
        headline = f"No preference that matters: {subject} is {figure}."
        furthest = max(abs(end) for e in effects for end in e.ci or ())
        least, most = (unit.size(end(e.margin or 0 for e in effects)) for end in (min, max))
        margin = least if least == most else f"{least} to {most}, depending on the judges"
        evidence = (
            f"No. Every interval lies within {unit.amount(furthest)} of zero, and inside the margin for a negligible "
            f"effect ({margin})."
        )
        advice = report
    if _yardstick_removed(first):
        given, labels = "among equally correct texts", "the truth labels"
        if first.yardstick == "people":
            given, labels = "against people's ratings", "those ratings"
        headline = (
            f"No preference is shown {given}: {subject} is {figure}. Without {labels} it would seem to be "
            f"{unit.estimate(first.by_outsiders)}."
        )
    return headline, evidence, advice


def _to_decide(effect: Effect) -> str:
    report = "Report the own-family effect as inconclusive, with its interval."
    if effect.items_needed is None or effect.items is None:
        return f"{report} More items would not decide it. {_THIRD_FAMILY}" if effect.bounds else report
    labelled = "" if effect.yardstick in (None, "outsiders") else "labelled "
    more = count(int(float(f"{effect.items_needed - effect.items:.2g}")), f"more {labelled}item")
    third = f" {_THIRD_FAMILY}" if effect.bounds else ""
    likely = ", probably “negligible”," * (2 * abs(effect.estimate or 0) < (effect.margin or 0))
    return f"{report} If the estimate holds, a verdict for {whose(effect)}{likely} would take about {more}.{third}"


def _limits(shown: list[Effect], findings: Findings) -> Iterator[str]:
    if missing := [effect for effect in shown if effect.verdict == "not_estimable" and effect.level == "family"]:
        yield f"There is no separate estimate for {_names(missing)}{_where(missing)}."
    if blind := dict.fromkeys(judge for judges in findings.fit.blind.values() for judge in judges):
        where = on(listing((name for name, judges in findings.fit.blind.items() if name and judges), 3))
        yield f"Scores by {listing(blind, 4)}{where} were left out, since they do not tell better texts from worse."
    if shared := [effect for effect in shown if effect.shared_by_outsiders and effect.level == "family"]:
        yield f"Judges from {_names(shared)} differ from the human raters, but so do other families' judges."
    adjusted = [effect for effect in shown if effect.method == "adjusted" and effect.ci]
    if adjusted and not any("length" in effect.allows_for for effect in adjusted):
        has_lengths = "length" in findings.judgments.traits
        why = "it hardly varies within a writer" if has_lengths else "the input has no texts or lengths"
        yield f"Length was not checked as a cause: {why}."


def _size(first: Effect, estimated: list[Effect], unit: Unit, alpha: float) -> str:
    size = f"{_signed(first, unit)} {unit.suffix} ({level(alpha)} interval {interval(first.ci, unit.digits)})"
    size = f"{capitalised(size)} for {whose(first)}{on(first.dimension)}."
    if range_of(first, unit):
        size += " With judges of only two families, the effect is known only within that range."
    elif unit.places and first.estimate:
        size += f" That is {decimal(abs(first.estimate) * unit.places)} places in a ranked list."
    if _is_small(first):
        size += (
            f" That is small: under {unit.size(first.margin)} counts as negligible, but the interval goes beyond that."
        )
    if lost_to_correction(first):
        size += f" {UNCORRECTED}"
    for pool in (effect for effect in estimated if effect.ci != first.ci):
        if (pool.relation, pool.level, pool.dimension) == ("family", "pooled", first.dimension):
            size += f" Over all families it is {_signed(pool, unit)} ({interval(pool.ci, unit.digits)})."
    return size


def _of_reported(named: list[Effect], estimated: list[Effect], findings: Findings, unit: Unit) -> str:
    """The effects of the judges whose scores are the result, which the headline may not be about."""
    reported = [
        effect
        for effect in estimated
        if (effect.relation, effect.level, effect.dimension) == ("family", "judge", named[0].dimension)
        and effect.name in findings.settings.result_by
        and effect.ci != named[0].ci
    ]
    return "".join(
        f" For {e.name}, whose scores you report, it is {figure_of(e, unit)}: {e.verdict}."
        for e in reported[:MOST_NAMED]
    )


def _screenful(named: list[Effect], overview: list[Effect], shown: list[Effect]) -> list[Effect]:
    """In the order of `shown`: those that the headline names, then findings, the pooled effects and the largest."""
    rest = sorted(overview, key=lambda e: (not e.found, e.level != "pooled", -abs(e.estimate or 0)))
    chosen = list(dict.fromkeys(map(id, [*named[:MOST_NAMED], *rest])))[:MOST_ROWS]
    return [effect for effect in shown if id(effect) in chosen]


def _signed(effect: Effect, unit: Unit) -> str:
    """`+0.31`, or `between +0.20 and +0.35`."""
    if bounds := range_of(effect, unit):
        return "between {} and {}".format(*map(unit.estimate, bounds))
    return unit.estimate(effect.estimate)


def _amount(effect: Effect, unit: Unit) -> str:
    """`0.31 points`, or `between 0.20 and 0.35 points`. Bounds that round alike would pass for an exact figure."""
    if bounds := range_of(effect, unit):
        low, high = sorted(map(abs, bounds))
        return f"between {unit.size(low)} and {unit.amount(high)}"
    amount = unit.amount(abs(effect.estimate or 0))
    if effect.bounds and effect.ci:
        low, high = sorted(map(abs, effect.ci))
        return f"{amount} (interval {unit.size(low)} to {unit.size(high)})"
    return amount


def _names(effects: Sequence[Effect]) -> str:
    return listing(dict.fromkeys(map(whose, effects)), 4)


def _where(effects: Sequence[Effect]) -> str:
    """The dimensions, if they are the same for all who are named."""
    dimensions = dict.fromkeys(effect.dimension for effect in effects if effect.dimension)
    if len(effects) < len(dimensions) * len({effect.name for effect in effects}):
        return " on some dimensions"
    return on(listing(dimensions) if len(dimensions) <= 3 else f"{len(dimensions):,} dimensions")
