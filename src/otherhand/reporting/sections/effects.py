"""The own-family effect: by family, by judge, and among all the judges' leanings."""

from collections.abc import Sequence
from itertools import groupby

from otherhand.analysis.effects import Effect, Effects, Leaning
from otherhand.analysis.settings import Method, Settings
from otherhand.lineage import Lineage
from otherhand.reporting.charts import Forest, HeatMap, Mark, Tile
from otherhand.reporting.document import Block, Cell, Figure, Paragraph, Section, Strong
from otherhand.reporting.numbers import count, listing, p_value
from otherhand.reporting.sections.blocks import bullets, fold, fold_if_long, on, tabulate
from otherhand.reporting.sections.units import Unit, level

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
