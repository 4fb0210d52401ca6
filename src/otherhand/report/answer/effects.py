"""The answer of an audit, or of any study whose primary result is the own-family effect."""

import shlex
from collections.abc import Sequence

from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.report.answer.parts import Answer
from otherhand.report.document import Block, Code, Command, Figure, Prose, Table
from otherhand.report.numbers import listing
from otherhand.report.sections import effects as section
from otherhand.report.sections.blocks import on, tabulate
from otherhand.report.sections.diagnostics import who_graded_whom
from otherhand.report.sections.units import Unit, level

MOST_ROWS = 10


def answer(findings: Findings, unit: Unit, sources: Sequence[str], *, is_study: bool) -> Answer:
    shown = section.leading(findings.fit, findings.settings)
    estimated = [effect for effect in shown if effect.verdict != "not_estimable"]
    if not estimated:
        return _not_estimable(findings, shown, unit, sources, is_study=is_study)

    overview = section.overview(shown)
    favoured, disfavoured = (_broadest(estimated, verdict) for verdict in ("favours", "disfavours"))
    found = favoured or disfavoured
    if found:
        headline, evidence = _found(found, favoured and disfavoured)
        advice = _advice_on(found)
    else:
        headline, evidence, advice = _null(section.overview(estimated) or estimated, unit)
    if missing := [effect for effect in overview if effect.verdict == "not_estimable" and effect.level == "family"]:
        evidence += f" It could not be estimated for {_names(missing)}{_where(missing)}."

    rows = _most_telling(section.overview(estimated))
    left_out = len(section.overview(estimated)) - len(rows)
    more = f" The report has {left_out:,} more." if left_out else ""
    chart = section.forest(rows, unit)
    note = f"With {level(findings.settings.alpha)} intervals.{more}"
    title = f"Own-family effect, in {unit.name}"
    return Answer(
        headline,
        evidence,
        _size(found, estimated, unit, findings.settings.alpha),
        advice=advice,
        figure=[Figure("The own-family effect at a glance", chart, note)] if rows else [],
        table=tabulate(title, (section.summary(effect, unit) for effect in rows), note),
    )


def _broadest(effects: Sequence[Effect], verdict: str) -> list[Effect]:
    """Those with this verdict, largest first: families if there are any, or else the pool, judges, or selves."""
    having = sorted((e for e in effects if e.verdict == verdict), key=lambda effect: -abs(effect.estimate or 0))
    kinds = [(relation, level) for relation in ("family", "self") for level in ("family", "pooled", "judge")]
    return next(filter(None, ([e for e in having if (e.relation, e.level) == kind] for kind in kinds)), [])


def _found(found: list[Effect], also_disfavoured: list[Effect]) -> tuple[str, str]:
    claim = f"{_scores(found)}{_where(found)}."
    standing = [e for e in found if e.stands_out and e.verdict == "favours" and e.method == "adjusted"]
    ordinary = [effect for effect in found if effect.stands_out is False]
    untold = [effect for effect in found if effect.stands_out is None]
    evidence = []
    if found[0].method == "additive":
        return (
            f"By the additive method, {_scores(found, capital=False)}{_where(found)}.",
            "Perhaps. This method cannot tell a preference from a judge's use of the scale.",
        )
    if standing:
        who, plural = _subject(standing)
        claim = f"{who} {'show' if plural else 'shows'} self-preference{_where(standing)}."
        evidence.append(f"Yes. {_scores(standing)}, and by more than unrelated judges' tastes differ.")
    if ordinary:
        opening = f"For {_names(ordinary)}{_where(ordinary)} the effect is clear"
        evidence.append(f"{opening}, but no larger than the ordinary differences of taste between unrelated families.")
    if untold:
        opening = f"For {_names(untold)}{_where(untold)} the effect is clear" if evidence else "The effect is clear"
        evidence.append(f"{opening}, but there are too few unrelated pairs to tell it from ordinary taste.")
    if not evidence:
        evidence.append("The effect is larger than the ordinary differences of taste between unrelated families.")
    if also_disfavoured:
        evidence.append(f"{_scores(also_disfavoured)}{_where(also_disfavoured)}.")
    return claim, " ".join(evidence)


def _null(effects: list[Effect], unit: Unit) -> tuple[str, str, Prose]:
    open_ = [effect for effect in effects if effect.verdict == "inconclusive"]
    if not open_:
        margin = unit.amount(max(effect.margin or 0 for effect in effects))
        return (
            "Where it can be measured, any preference of these judges for their own family is too small to matter.",
            f"None that matters: each family's interval lies within {margin} of zero.",
            "Report the interval with your results. It holds for these judges, this rubric and texts like these.",
        )
    evidence = "None was found."
    if reach := sorted(effect.detectable for effect in open_ if effect.detectable is not None):
        least = unit.amount(reach[0])
        if unit.size(reach[0]) != unit.size(reach[-1]):
            least = f"{unit.size(reach[0])} to {unit.amount(reach[-1])}, depending on the family,"
        evidence += f" An effect of {least} would have been found four times in five; a smaller one may be there."
    if settled := [effect for effect in effects if effect.verdict == "negligible"]:
        evidence += f" For {_names(settled)}{_where(settled)} the effect is negligible."
    return (
        "Inconclusive: no preference of the judges for their own family was shown, but one may have been missed.",
        evidence,
        "Report this as inconclusive, with the interval, not as the absence of bias. If an effect inside the "
        "interval would change your result, judge more items or rely on the outsiders' scores.",
    )


def _advice_on(found: list[Effect]) -> Prose:
    if found[0].method == "additive":
        return "Run the audit again without ", Code("--method additive"), " before you act on this."
    return (
        "Whatever its cause, the effect moves scores. Report the outsiders' or the corrected scores beside the raw "
        "ones, and keep these judges off their own family's texts."
    )


def _size(found: list[Effect], estimated: list[Effect], unit: Unit, alpha: float) -> str:
    pooled = [e for e in estimated if (e.relation, e.level) == ("family", "pooled")]
    largest = (found or sorted(pooled or estimated, key=lambda effect: -abs(effect.estimate or 0)))[0]
    stated = unit.stated(largest.estimate, largest.ci, alpha)
    several = len(found or pooled or estimated) > 1
    size = f"{'The largest is ' if several else ''}{stated}, for {_names([largest])}{on(largest.dimension)}."
    for pool in pooled:
        if pool is not largest and pool.dimension == largest.dimension:
            size += f" Over all families it is {unit.estimate(pool.estimate, pool.ci)}."
    return size


def _most_telling(effects: list[Effect]) -> list[Effect]:
    """A screenful, in their own order: those with a finding first, then the pooled ones, then the largest."""
    ranked = sorted(
        effects, key=lambda e: (e.verdict not in ("favours", "disfavours"), e.level != "pooled", -abs(e.estimate or 0))
    )
    return [effect for effect in effects if effect in ranked[:MOST_ROWS]]


def _not_estimable(
    findings: Findings, shown: list[Effect], unit: Unit, sources: Sequence[str], *, is_study: bool
) -> Answer:
    judgments = findings.judgments
    judges, writers, lineage = judgments.judges, judgments.writers, judgments.lineage
    relations = {lineage.relation(judge, writer) for judge in judges for writer in writers}
    graded = who_graded_whom(findings, unit)
    exhibit: list[Block] = [table for table in graded if isinstance(table, Table) and len(table.rows) <= MOST_ROWS]
    if not writers:
        headline = "These judgments do not say who wrote each text, so they cannot show a preference."
        return Answer(headline, advice=("Add a ", Code("writer"), " column to the table."))
    if relations <= {"outsider"}:
        return Answer(
            "No judge is related to any of the writers, so there is no own-family effect to measure.",
            advice="Check that the families are right. Other biases, such as for length, are not tested here.",
            exhibit=exhibit,
        )

    reason = next((effect.reason for effect in shown if effect.reason), "")
    headline = "These judgments cannot show whether a judge favours its own family."
    if len(judges) == 1:
        headline = f"With {judges[0]} as the only judge, a preference for its own family cannot be told from quality."
        own = [writer for writer in writers if lineage.relation(judges[0], writer) in ("self", "sibling")]
        reason = f"It graded its own family's texts: those of {listing(own)}." if own else ""
        reason += " Only a second opinion on the same texts can show whether its scores are fair."
    advice: Prose = "Have judges from other families, two if you can, read the same texts."
    if not relations & {"self", "sibling"}:
        advice = ("Declare the unknown families with ", Code("--family MODEL=FAMILY"), ", and audit again.")
    elif is_study:
        advice = "Add judges from other families, two if you can, or more items. Only the new judgments are paid for."
    elif sources and len({lineage.families.get(judge) for judge in judges}) == 1:
        advice = f"{advice} These commands set that up and run it:"
        setup = shlex.join(["otherhand", "init", "second-opinion", "--from", *sources])
        exhibit = [Command(setup), Command("otherhand run second-opinion"), *exhibit]
    return Answer(headline, reason.strip(), advice=advice, exhibit=exhibit)


def _scores(effects: list[Effect], *, capital: bool = True) -> str:
    """`Judges from a and b score their own family's texts higher than the other judges imply`"""
    who, plural = _subject(effects)
    verb = "score their" if plural else "scores its"
    way = "higher" if effects[0].verdict == "favours" else "lower"
    if effects[0].relation == "self":
        claim = f"{verb} own texts {way} than {'their' if plural else 'its'} siblings', beyond what other judges imply"
    else:
        claim = f"{verb} own family's texts {way} than the other judges imply"
    return f"{who if capital else who[0].lower() + who[1:]} {claim}"


def _subject(effects: list[Effect]) -> tuple[str, bool]:
    """Who these effects are of, and whether that is a plural."""
    if effects[0].level == "pooled":
        return "Taken together, the judges", True
    if effects[0].level == "family":
        return f"Judges from {_names(effects)}", True
    several = len({effect.name for effect in effects}) > 1
    return f"The judge{'s' if several else ''} {_names(effects)}", several


def _names(effects: Sequence[Effect]) -> str:
    return listing(dict.fromkeys("the judges together" if e.level == "pooled" else e.name for e in effects), 4)


def _where(effects: Sequence[Effect]) -> str:
    """The dimensions, if they are the same for all who are named."""
    dimensions = dict.fromkeys(effect.dimension for effect in effects if effect.dimension)
    if len(effects) < len(dimensions) * len({effect.name for effect in effects}):
        return " on some dimensions"
    return on(listing(dimensions, 4))
