"""The answer of an audit, or of any study whose primary result is the own-family effect."""

from collections.abc import Sequence

from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.reporting.answer.parts import MOST_ROWS, Answer
from otherhand.reporting.document import Code, Figure, Prose
from otherhand.reporting.numbers import listing
from otherhand.reporting.sections import effects as section
from otherhand.reporting.sections.blocks import on, tabulate
from otherhand.reporting.sections.units import Unit, level

_TASTE = "the ordinary differences of taste between unrelated families"


def answer(findings: Findings, unit: Unit) -> Answer | None:
    """None if no effect could be estimated."""
    shown = section.leading(findings.fit, findings.settings)
    estimated = [effect for effect in shown if effect.verdict != "not_estimable"]
    if not estimated:
        return None

    overview = section.overview(shown)
    favoured, disfavoured = (_broadest(estimated, verdict) for verdict in ("favours", "disfavours"))
    found = favoured or disfavoured
    if found:
        headline, evidence = _found(found, favoured and disfavoured)
        advice = _advice_on(found)
    else:
        headline, evidence, advice = _null(section.overview(estimated) or estimated, unit)
    if wordy := [effect for effect in overview if effect.explained_by_length]:
        evidence += (
            f" For {_names(wordy)}{_where(wordy)} an effect appears only if the judges' liking for length is ignored."
        )
    if missing := [effect for effect in overview if effect.verdict == "not_estimable" and effect.level == "family"]:
        evidence += f" There is no separate estimate for {_names(missing)}{_where(missing)}."

    rows = _most_telling(section.overview(estimated))
    left_out = len(section.overview(estimated)) - len(rows)
    more = f" Not shown here: {left_out:,} more." if left_out else ""
    chart = section.forest(rows, unit)
    note = f"With {level(findings.settings.alpha)} intervals.{more}"
    band = " The shaded band is negligible." if chart.band else ""
    title = f"Own-family effect, in {unit.name}"
    return Answer(
        headline,
        evidence,
        _size(found, estimated, unit, findings.settings.alpha),
        advice=advice,
        figure=[Figure("The own-family effect at a glance", chart, note + band)] if rows else [],
        table=tabulate(title, (section.summary(effect, unit) for effect in rows), note),
    )


def finding(findings: Findings) -> str:
    """What was found, in a sentence. Empty if nothing was."""
    shown = section.leading(findings.fit, findings.settings)
    found = _broadest(shown, "favours") or _broadest(shown, "disfavours")
    return f"{_scores(found)}{_where(found)}." if found else ""


def _broadest(effects: Sequence[Effect], verdict: str) -> list[Effect]:
    """Those with this verdict, largest first: families if there are any, or else the pool, judges, or selves."""
    having = sorted((e for e in effects if e.verdict == verdict), key=lambda effect: -abs(effect.estimate or 0))
    kinds = [(relation, level) for relation in ("family", "self") for level in ("family", "pooled", "judge")]
    return next(filter(None, ([e for e in having if (e.relation, e.level) == kind] for kind in kinds)), [])


def _found(found: list[Effect], also_disfavoured: list[Effect]) -> tuple[str, str]:
    """Only an adjusted effect that favours and stands out is called self-preference."""
    claim, favours = f"{_scores(found)}{_where(found)}.", found[0].verdict == "favours"
    if found[0].method == "additive":
        doubt = "Perhaps. This method cannot tell a preference from a judge's use of the scale."
        return f"By the additive method, {claim[0].lower()}{claim[1:]}", doubt
    standing, ordinary, untold = ([e for e in found if e.stands_out is mark] for mark in (True, False, None))
    evidence = ["Yes, though it may be a matter of taste." if favours else "Not for their own: the other way round."]
    if standing and favours:
        who, plural = _subject(standing)
        claim = f"{who} {'show' if plural else 'shows'} self-preference{_where(standing)}."
        evidence = [f"Yes. {_scores(standing)}, and that stands out from {_TASTE}."]
    for effects, remark in (
        ([] if favours else standing, f"and stands out from {_TASTE}"),
        (ordinary, "but does not stand out" if standing else f"but does not stand out from {_TASTE}"),
        (untold, "but there are too few unrelated pairs to tell it from ordinary taste"),
    ):
        if effects:
            whose = f" for {_names(effects)}{_where(effects)}" if effects != found else ""
            evidence.append(f"The effect{whose} is significant, {remark}.")
    if also_disfavoured:
        evidence.append(f"For {_names(also_disfavoured)}{_where(also_disfavoured)} it runs the other way.")
    return claim, " ".join(evidence)


def _null(effects: list[Effect], unit: Unit) -> tuple[str, str, Prose]:
    open_ = [effect for effect in effects if effect.verdict == "inconclusive"]
    if not open_:
        margin = unit.amount(max(effect.margin or 0 for effect in effects))
        named = [effect for effect in effects if effect.level != "pooled"]
        who = f"For {_names(named)}{_where(named)}" if named else f"On average{_where(effects)}"
        return (
            f"{who}, any preference of the judges for their own family is too small to matter.",
            f"None that matters: every interval lies within {margin} of zero.",
            "Report the interval with your results. It holds for these judges, this rubric and texts like these.",
        )
    evidence = "None was shown."
    if reach := sorted(effect.detectable for effect in open_ if effect.detectable is not None):
        least = unit.amount(reach[0])
        if unit.size(reach[0]) != unit.size(reach[-1]):
            least = f"{unit.size(reach[0])} to {unit.amount(reach[-1])}, depending on the comparison,"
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
    if found[0].bounds:
        return "Add a judge from a third family: it can show whose preference this is, and what the ranking should be."
    return (
        "Whatever its cause, the effect moves scores. Report the outsiders' or the corrected scores beside the raw "
        "ones, and in future have each text judged from outside its writer's family."
    )


def _size(found: list[Effect], estimated: list[Effect], unit: Unit, alpha: float) -> str:
    pooled = [e for e in estimated if (e.relation, e.level) == ("family", "pooled")]
    largest = (found or sorted(pooled or estimated, key=lambda effect: -abs(effect.estimate or 0)))[0]
    stated = unit.stated(largest.estimate, largest.ci, alpha)
    several = len(found or pooled or estimated) > 1
    size = f"{'The largest is ' if several else ''}{stated}, for {_names([largest])}{on(largest.dimension)}."
    if largest.bounds:
        size += " Without a third, independent judge, the estimate can be placed only between {} and {}.".format(
            *map(unit.estimate, largest.bounds)
        )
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


def _scores(effects: list[Effect]) -> str:
    """`Judges from a and b score their own family's texts higher than the other judges imply`"""
    who, plural = _subject(effects)
    verb = "score their" if plural else "scores its"
    way = "higher" if effects[0].verdict == "favours" else "lower"
    if effects[0].relation == "self":
        claim = f"{verb} own texts {way} than {'their' if plural else 'its'} siblings', beyond what other judges imply"
    else:
        claim = f"{verb} own family's texts {way} than the other judges imply"
    return f"{who} {claim}"


def _subject(effects: list[Effect]) -> tuple[str, bool]:
    """Who these effects are of, and whether that is a plural."""
    if effects[0].level == "pooled":
        return "Taken together, the judges", True
    if effects[0].level == "family":
        return f"Judges from {_names(effects)}", True
    several = len({effect.name for effect in effects}) > 1
    return f"The judge{'s' if several else ''} {_names(effects)}", several


def _names(effects: Sequence[Effect]) -> str:
    return listing(dict.fromkeys(map(section.in_words, effects)), 4)


def _where(effects: Sequence[Effect]) -> str:
    """The dimensions, if they are the same for all who are named."""
    dimensions = dict.fromkeys(effect.dimension for effect in effects if effect.dimension)
    if len(effects) < len(dimensions) * len({effect.name for effect in effects}):
        return " on some dimensions"
    return on(listing(dimensions) if len(dimensions) <= 3 else f"{len(dimensions):,} dimensions")
