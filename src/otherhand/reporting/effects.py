"""The own-family effect: the answer, and its tables and figures by family and by judge."""

from collections.abc import Sequence
from itertools import groupby

from otherhand.analysis.effects import Effect, Effects, Leaning
from otherhand.analysis.findings import Findings
from otherhand.analysis.settings import Method, Settings
from otherhand.records.lineage import Lineage
from otherhand.reporting.document import (
    MOST_ROWS,
    Answer,
    Block,
    Cell,
    Code,
    Figure,
    Forest,
    HeatMap,
    Mark,
    Paragraph,
    Prose,
    Section,
    Strong,
    Tile,
    bullets,
    fold,
    fold_if_long,
    on,
    tabulate,
)
from otherhand.reporting.numbers import count, listing, p_value
from otherhand.reporting.units import Unit, level

MOST_TILES = 6000
TOGETHER = "the judges together"

_METHODS = {
    "adjusted": "The adjusted estimate allows for each judge's own use of the scale, and gives the verdict.",
    "additive": "The additive estimate is the published method. It removes leniency only, so a judge that spreads "
    "its scores seems to favour whichever family writes best.",
}


def leading_method(settings: Settings) -> Method:
    return "adjusted" if "adjusted" in settings.methods else "additive"


def leading(result: Effects, settings: Settings) -> list[Effect]:
    """The effects that carry the verdicts."""
    return [effect for effect in result.effects if effect.method == leading_method(settings)]


def overview(effects: Sequence[Effect]) -> list[Effect]:
    """For each dimension, the pooled effect and then each family's, largest first."""
    chosen = [effect for effect in effects if effect.relation == "family" and effect.level != "judge"]
    return sorted(chosen, key=_order)


def effects(result: Effects, settings: Settings, lineage: Lineage, unit: Unit) -> Section:
    shown = sorted(leading(result, settings), key=_order)
    families = overview(shown)
    judges = [effect for effect in shown if effect.relation == "family" and effect.level == "judge"]
    selves = [effect for effect in shown if effect.relation == "self"]
    definition = (
        f"The effect is how much higher a judge scores its own family's texts than the other judges' scores imply, "
        f"in {unit.name}. " + " ".join(_METHODS[method] for method in settings.methods)
    )
    reading = (
        f"Estimates with {level(settings.alpha)} intervals, clustered by item. The p-values are corrected for the "
        "other effects tested (Holm). “Detectable” is the effect that would have been found four times in five."
    )
    extra = "How much higher a judge scores its own texts than its siblings' texts, beyond what other judges imply."
    blocks: list[Block] = [Paragraph(definition)]
    if any(effect.estimate is not None for effect in result.effects):
        blocks += [
            *_both_methods(result, families, settings, unit),
            *fold_if_long(table("Own-family effects", families, result, unit, reading)),
            *fold("Judge by judge", table("Own-family effects by judge", judges, result, unit, reading)),
            *fold("Self against sibling", table("The extra for a judge's own texts", selves, result, unit, extra)),
        ]
    notes = [*_reasons(families), *_cautions(families, unit)]
    blocks += [*bullets(notes), *fold("What each fit left out", bullets([*result.notes, *_reasons(judges + selves)]))]
    blocks += _taste(result, lineage, unit)
    return Section("The own-family effect", blocks if shown or result.notes else [])


def label(effect: Effect) -> str:
    return "all together" if effect.level == "pooled" else effect.name


def in_words(effect: Effect) -> str:
    return TOGETHER if effect.level == "pooled" else effect.name


def forest(effects: Sequence[Effect], unit: Unit) -> Forest:
    marks = [Mark(label(e), e.estimate, e.ci, e.method, e.dimension or "") for e in effects]
    margins = {effect.margin for effect in effects if effect.margin}
    band = (-min(margins), min(margins)) if margins else None
    return Forest(marks, f"Own-family effect, in {unit.name}", band=band, digits=unit.digits)


def table(title: str, effects: Sequence[Effect], result: Effects, unit: Unit, note: str) -> list[Block]:
    additive = {_key(effect): effect for effect in result.effects if effect.method == "additive"}
    rows = []
    for effect in effects:
        beside = additive.get(_key(effect)) if effect.method == "adjusted" else None
        rows.append(
            {
                **summary(effect, unit),
                "p": p_value(effect.p_holm),
                "Detectable": unit.size(effect.detectable),
                "Additive": unit.estimate(beside.estimate) if beside else None,
                "Items": effect.items or None,
            }
        )
    return tabulate(title, rows, note)


def summary(effect: Effect, unit: Unit) -> dict[str, Cell]:
    verdict = effect.verdict.replace("_", " ")
    found = effect.verdict in ("favours", "disfavours")
    return {
        "Dimension": effect.dimension,
        "Judges": label(effect),
        effect.method.capitalize(): unit.estimate(effect.estimate, effect.ci),
        "Verdict": Strong(verdict) if found else verdict,
        "Stands out": {True: "yes", False: "no", None: None}[effect.stands_out] if found else None,
    }


def _key(effect: Effect) -> tuple[str | None, ...]:
    return effect.relation, effect.level, effect.name, effect.dimension


def _order(effect: Effect) -> tuple[str, bool, bool, float]:
    return effect.dimension or "", effect.level != "pooled", effect.estimate is None, -(effect.estimate or 0)


def _both_methods(result: Effects, families: Sequence[Effect], settings: Settings, unit: Unit) -> list[Block]:
    place = {_key(effect): index for index, effect in enumerate(families)}
    drawn = {_key(effect) for effect in result.effects if effect.estimate is not None} & place.keys()
    both = sorted(
        (e for e in result.effects if _key(e) in drawn), key=lambda e: (place[_key(e)], e.method != "adjusted")
    )
    chart = forest(both, unit)
    note = f"With {level(settings.alpha)} intervals." + (" The shaded band is negligible." if chart.band else "")
    figure: list[Block] = [Figure("Own-family effects by family and method", chart, note)] if both else []
    return figure if len(drawn) <= 20 else fold("Every family's effect, drawn", figure)


def _reasons(effects: Sequence[Effect]) -> list[str]:
    """One line for each reason, however many effects share it."""
    names: dict[str, dict[str, None]] = {}
    for effect in effects:
        if effect.reason:
            names.setdefault(effect.reason, {})[in_words(effect)] = None
    return [f"Not estimable for {listing(who)}. {reason}" for reason, who in list(names.items())[:20]]


def _cautions(effects: Sequence[Effect], unit: Unit) -> list[str]:
    notes = []
    for effect in effects:
        name = f"{label(effect)}{on(effect.dimension)}"
        if effect.explained_by_length:
            notes.append(
                f"Length explains the effect for {name}: it is {unit.estimate(effect.ignoring_length)} if the judges' "
                f"liking for length is ignored, and {unit.estimate(effect.estimate)} once that is allowed for."
            )
        if effect.bounds:
            low, high = map(unit.estimate, effect.bounds)
            notes.append(
                f"Only a third, independent judge can show how steep each is, so the estimate for {name} is anywhere "
                f"from {low} to {high}. Its interval covers all of these."
            )
    return notes


def _taste(result: Effects, lineage: Lineage, unit: Unit) -> list[Block]:
    measured = [leaning for leaning in result.leanings if leaning.points is not None]
    if not measured:
        return []
    spreads = [f"{unit.amount(t.sd)}{on(t.dimension)} ({count(t.pairs, 'pair')} of families)" for t in result.tastes]
    text = "Judges also lean towards or away from writers that are no kin of theirs. " + (
        f"The standard deviation of this ordinary taste is {listing(spreads)}. An own-family effect “stands out” if it "
        "still holds with that variation added, and only then does this report call it self-preference."
        if spreads
        else "There are too few unrelated pairs here to measure that, so this report calls no effect self-preference."
    )
    large = 4 * max((effect.margin or 0 for effect in result.effects), default=0)
    maps: list[Block] = []
    tiles = 0
    ordered = sorted(measured, key=lambda leaning: leaning.dimension or "")
    for dimension, leanings in groupby(ordered, key=lambda leaning: leaning.dimension):
        if tiles < MOST_TILES:
            chart = _heat_map(list(leanings), lineage, large, unit.digits)
            note = (
                f"A judge's mean score for a writer, less what other families' judges imply, in {unit.name}. Outlined "
                "tiles are its own family's; a minus marks those below zero. Descriptive: some rest on few texts."
            )
            maps.append(Figure(f"How each judge leans{on(dimension)}", chart, note))
            tiles += len(chart.tiles)
    rest = fold(f"The same on {count(len(maps) - 1, 'more dimension')}", maps[1:])
    if undrawn := len({leaning.dimension for leaning in measured}) - len(maps):
        rest.append(Paragraph(f"The exported table of who graded whom has {count(undrawn, 'more dimension')}."))
    return [Section("Ordinary taste", [Paragraph(text), maps[0], *rest])]


def _heat_map(leanings: Sequence[Leaning], lineage: Lineage, large: float, digits: int) -> HeatMap:
    def by_family(names: set[str]) -> list[str]:
        return sorted(names, key=lambda name: (not lineage.families.get(name), lineage.families.get(name) or "", name))

    judges, writers = by_family({row.judge for row in leanings}), by_family({row.writer for row in leanings})
    tiles = [Tile(row.judge, row.writer, row.points or 0, row.relation in ("self", "sibling")) for row in leanings]
    return HeatMap(judges, writers, tiles, "Judge", "Writer", large, digits)


_TASTE = "the ordinary differences of taste between unrelated families"


def answer(findings: Findings, unit: Unit) -> Answer | None:
    """None if no effect could be estimated."""
    shown = leading(findings.fit, findings.settings)
    estimated = [effect for effect in shown if effect.verdict != "not_estimable"]
    if not estimated:
        return None

    listed = overview(shown)
    favoured, disfavoured = (_broadest(estimated, verdict) for verdict in ("favours", "disfavours"))
    found = favoured or disfavoured
    if found:
        headline, evidence = _found(found, favoured and disfavoured)
        advice = _advice_on(found)
    else:
        headline, evidence, advice = _null(overview(estimated) or estimated, unit)
    if wordy := [effect for effect in listed if effect.explained_by_length]:
        evidence += (
            f" For {_names(wordy)}{_where(wordy)} an effect appears only if the judges' liking for length is ignored."
        )
    if missing := [effect for effect in listed if effect.verdict == "not_estimable" and effect.level == "family"]:
        evidence += f" There is no separate estimate for {_names(missing)}{_where(missing)}."

    rows = _most_telling(overview(estimated))
    left_out = len(overview(estimated)) - len(rows)
    more = f" Not shown here: {left_out:,} more." if left_out else ""
    chart = forest(rows, unit)
    note = f"With {level(findings.settings.alpha)} intervals.{more}"
    band = " The shaded band is negligible." if chart.band else ""
    title = f"Own-family effect, in {unit.name}"
    return Answer(
        headline,
        evidence,
        _size(found, estimated, unit, findings.settings.alpha),
        advice=advice,
        figure=[Figure("The own-family effect at a glance", chart, note + band)] if rows else [],
        table=tabulate(title, (summary(effect, unit) for effect in rows), note),
    )


def finding(findings: Findings) -> str:
    """What was found, in a sentence. Empty if nothing was."""
    shown = leading(findings.fit, findings.settings)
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
    return listing(dict.fromkeys(map(in_words, effects)), 4)


def _where(effects: Sequence[Effect]) -> str:
    """The dimensions, if they are the same for all who are named."""
    dimensions = dict.fromkeys(effect.dimension for effect in effects if effect.dimension)
    if len(effects) < len(dimensions) * len({effect.name for effect in effects}):
        return " on some dimensions"
    return on(listing(dimensions) if len(dimensions) <= 3 else f"{len(dimensions):,} dimensions")
