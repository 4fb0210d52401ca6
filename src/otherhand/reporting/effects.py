"""The own-family effect as a section: by family, by judge, and beside preferences among unrelated writers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from otherhand.analysis.effects import Effect, Effects, Leaning
from otherhand.analysis.settings import Settings
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval
from otherhand.reporting.document import (
    Block,
    Cell,
    Figure,
    Forest,
    HeatMap,
    Mark,
    Paragraph,
    Section,
    Strong,
    Tile,
    bullets,
    fold,
    fold_if_long,
    on,
    tabulate,
    whose,
)
from otherhand.reporting.numbers import Number, count, interval, listing, p_value, spaced
from otherhand.reporting.units import Unit, level

MOST_TILES, MOST_PAIRS = 6000, 24
FEWEST_TEXTS_A_PAIR = 20
BAND = " Effects inside the shaded band are too small to matter."
UNCORRECTED = "The interval excludes 0, but the effect is not significant after correction for multiple tests."

YARDSTICKS = {
    None: "than the other judges' scores imply",
    "outsiders": "than the other judges' scores imply",
    "people": "than people's ratings imply",
    "truth": "than other texts that are equally correct",
    "truth_alone": "than other texts that are equally correct",
}
_METHODS = {
    "adjusted": "The verdicts come from the adjusted estimate, which allows for how each judge uses the scale.",
    "additive": "The additive estimate is the usual regression. It allows only for leniency, so a judge that uses "
    "more of the scale seems to favour whichever family writes best.",
}


def leading(result: Effects, settings: Settings) -> list[Effect]:
    """The effects that carry the verdicts."""
    return [effect for effect in result.effects if effect.method == settings.method]


def in_order(effects: Sequence[Effect], first: str | None) -> list[Effect]:
    """By dimension, starting with `first`; and in each, the pooled effect and then the largest."""
    return sorted(
        effects,
        key=lambda e: (e.dimension != first, e.dimension or "", e.level != "pooled", not e.ci, -(e.estimate or 0)),
    )


def without_repeats(effects: Sequence[Effect]) -> list[Effect]:
    """Without any pooled effect that is just one family's or one judge's, so that a sentence names whose it is."""
    named = {(e.relation, e.dimension, e.estimate, e.ci) for e in effects if e.level != "pooled"}
    return [e for e in effects if e.level != "pooled" or (e.relation, e.dimension, e.estimate, e.ci) not in named]


def effects(result: Effects, settings: Settings, lineage: Lineage, unit: Unit, first: str | None = None) -> Section:
    """`first` is the dimension to show first."""
    shown = in_order(leading(result, settings), first)
    families = [effect for effect in shown if effect.leads]
    judges = [effect for effect in shown if effect.relation == "family" and effect.level == "judge"]
    selves = without_repeats([effect for effect in shown if effect.relation == "self"])
    than = YARDSTICKS[next((effect.yardstick for effect in shown if effect.yardstick), None)]
    definition = f"The effect is how much {unit.ways[0]} a judge scores its own family's texts {than}, in {unit.name}. "
    reading = (
        f"Estimates with {level(settings.alpha)} intervals, clustered by item. The p-values are corrected for the "
        "other effects tested (Holm). “Detectable” is the effect that would be found with 80% power, and “Items "
        "needed” is the total that would give a verdict if the estimate is right."
    )
    extra = "How much higher a judge scores its own texts than equally good texts by other models of its family."
    blocks: list[Block] = [Paragraph(definition + " ".join(_METHODS[method] for method in settings.methods))]
    if any(effect.estimate is not None for effect in result.effects):
        blocks += [
            *fold_if_long(table("Own-family effects", families, result.effects, unit, reading)),
            *fold("Judge by judge", table("Own-family effects by judge", judges, result.effects, unit, reading)),
            *fold(
                "The judge's own texts against the rest of its family's",
                table("Self over siblings", selves, result.effects, unit, extra),
            ),
        ]
    blocks += bullets(_reasons(families))
    blocks += fold("What could not be estimated", bullets([*result.notes, *_reasons(judges + selves)]))
    blocks += _unrelated_pairs(result, lineage, unit, first)
    return Section("The own-family effect", blocks if shown or result.notes else [])


def label(effect: Effect) -> str:
    return whose(effect) + ", self over siblings" * (effect.relation == "self")


def range_of(effect: Effect, unit: Unit) -> Interval | None:
    """The bounds, unless they round to one figure."""
    return effect.bounds if len({unit.estimate(end) for end in effect.bounds or ()}) > 1 else None


def figure_of(effect: Effect, unit: Unit) -> Number:
    """The estimate with its interval. Where there are bounds, they stand for the estimate."""
    if not range_of(effect, unit):
        return unit.estimate(effect.estimate, effect.ci)
    bounds, ci = (interval(ends, unit.digits) for ends in (effect.bounds, effect.ci))
    return Number(f"{bounds} ({ci})", effect.estimate, effect.ci)


def forest(effects: Sequence[Effect], unit: Unit) -> Forest:
    marks = [Mark(label(e), e.estimate, e.ci, e.method, e.dimension or "") for e in effects]
    margins = {effect.margin for effect in effects if effect.margin}
    band = (-min(margins), min(margins)) if margins else None
    return Forest(marks, f"Own-family effect, in {unit.name}", band=band, digits=unit.digits)


def table(title: str, effects: Sequence[Effect], others: Sequence[Effect], unit: Unit, note: str) -> list[Block]:
    """Each effect, with its additive counterpart among `others` beside it."""
    additive = {_key(effect): effect.estimate for effect in others if effect.method == "additive"}
    rows = (
        {
            **summary(effect, unit),
            "p": p_value(effect.p_holm),
            "Detectable": unit.size(effect.detectable),
            "Without labels": unit.estimate(effect.by_outsiders),
            "Additive": unit.estimate(additive.get(_key(effect))) if effect.method == "adjusted" else None,
            "Items": effect.items or None,
            "Items needed": effect.items_needed,
        }
        for effect in effects
    )
    return tabulate(title, rows, note + footnotes(effects))


def summary(effect: Effect, unit: Unit, heading: str = "") -> dict[str, Cell]:
    verdict = spaced(effect.verdict) + "†" * effect.shared_by_outsiders + "*" * lost_to_correction(effect)
    return {
        "Dimension": effect.dimension,
        "Group": effect.group,
        "Truth": None if effect.truth is None else f"{effect.truth:g}",
        "Judges": label(effect),
        heading or effect.method.capitalize(): figure_of(effect, unit),
        "Verdict": Strong(verdict) if effect.found else verdict,
        "Stands out": {True: "yes", False: "no", None: None}[effect.stands_out] if effect.found else None,
    }


def footnotes(effects: Sequence[Effect]) -> str:
    """What a table of these effects needs explained. Each sentence starts with a space."""
    notes = {
        " Judges of only two families give a range, which may round to one figure; its interval is in brackets.": any(
            effect.bounds for effect in effects
        ),
        f" * {UNCORRECTED}": any(map(lost_to_correction, effects)),
        " † Other families' judges differ from the human raters on these texts in the same way.": any(
            effect.shared_by_outsiders for effect in effects
        ),
    }
    return "".join(note for note, needed in notes.items() if needed)


def lost_to_correction(effect: Effect) -> bool:
    excludes_zero = effect.ci is not None and effect.ci[0] * effect.ci[1] > 0
    return effect.verdict == "inconclusive" and excludes_zero and not effect.shared_by_outsiders


def _key(effect: Effect) -> tuple[object, ...]:
    return effect.relation, effect.level, effect.name, effect.dimension, effect.group, effect.truth


def _reasons(effects: Sequence[Effect]) -> list[str]:
    """One line for each reason, however many effects share it."""
    names: dict[str, dict[str, None]] = {}
    for effect in effects:
        if effect.reason:
            names.setdefault(effect.reason, {})[whose(effect)] = None
    return [f"Not estimable for {listing(who)}. {reason}" for reason, who in list(names.items())[:20]]


def _unrelated_pairs(result: Effects, lineage: Lineage, unit: Unit, first: str | None) -> list[Block]:
    measured = [leaning for leaning in result.leanings if leaning.points is not None]
    if not measured:
        return []
    spreads = [f"{unit.amount(t.sd)}{on(t.dimension)} ({count(t.pairs, 'pair')} of families)" for t in result.tastes]
    text = "Judges may also score some writers higher or lower who are unrelated to them. " + (
        f"The standard deviation of these preferences is {listing(spreads)}. An own-family effect “stands out” if it "
        "stays significant when that variation is added to its error, after correction for multiple tests."
        if spreads
        else "There are too few unrelated pairs here to test whether an own-family effect stands out from them."
    )
    large = 4 * max((effect.margin or 0 for effect in result.effects), default=0)
    figures: list[list[Block]] = []
    tiles = 0
    ordered = sorted(measured, key=lambda leaning: (leaning.dimension != first, leaning.dimension or ""))
    for dimension, group in groupby(ordered, key=lambda leaning: leaning.dimension):
        if tiles < MOST_TILES:
            leanings = list(group)
            chart = _heat_map(leanings, lineage, large, unit.digits)
            note = (
                f"A judge's mean score for a writer, minus what other families' judges imply, in {unit.name}. Outlined "
                "tiles are its own family's. These are not tested, and some rest on few texts."
            )
            figures.append(
                [
                    *_pairs(leanings, lineage, unit),
                    Figure(f"Each judge's preference for each writer{on(dimension)}", chart, note),
                ]
            )
            tiles += len(chart.tiles)
    others = [figure for dimension in figures[1:] for figure in dimension]
    rest = fold(f"The same on {count(len(figures) - 1, 'more dimension')}", others)
    if undrawn := len({leaning.dimension for leaning in measured}) - len(figures):
        rest.append(Paragraph(f"The exported table of who graded whom has {count(undrawn, 'more dimension')}."))
    return [Section("How unusual is it?", [Paragraph(text), *figures[0], *rest])]


def _pairs(leanings: Sequence[Leaning], lineage: Lineage, unit: Unit) -> list[Block]:
    """Every pair of families in order of its preference, so that the own pairs are seen among the unrelated ones."""
    members = defaultdict(list)
    for row in leanings:
        members[tuple(lineage.families.get(name) or name for name in (row.judge, row.writer))].append(row)
    means = {
        pair: sum((row.points or 0) * row.texts for row in rows) / texts
        for pair, rows in members.items()
        if (texts := sum(row.texts for row in rows)) >= FEWEST_TEXTS_A_PAIR
    }
    own = {pair for pair in means if members[pair][0].relation != "outsider"}
    if not own or len(means) - len(own) < 3:
        return []
    ranked = sorted(means, key=lambda pair: -means[pair])
    unrelated = sorted((pair for pair in ranked if pair not in own), key=lambda pair: -abs(means[pair]))
    drawn = {*[pair for pair in ranked if pair in own][: MOST_PAIRS // 2], *unrelated[: MOST_PAIRS // 2]}
    marks = [
        Mark(" judging ".join(pair), means[pair], series="own family" if pair in own else "unrelated")
        for pair in ranked
        if pair in drawn
    ]
    note = (
        f"The mean preference of a family of judges for a family of writers, over {FEWEST_TEXTS_A_PAIR} texts or more."
    )
    if len(unrelated) > MOST_PAIRS // 2:
        nearest = unit.amount(abs(means[unrelated[MOST_PAIRS // 2]]))
        note += f" The other {len(unrelated) - MOST_PAIRS // 2:,} unrelated pairs are within {nearest} of 0."
    chart = Forest(marks, f"Preference, in {unit.name}", digits=unit.digits)
    return [Figure(f"Preferences for own and for unrelated families{on(leanings[0].dimension)}", chart, note)]


def _heat_map(leanings: Sequence[Leaning], lineage: Lineage, large: float, digits: int) -> HeatMap:
    def by_family(names: set[str]) -> list[str]:
        return sorted(names, key=lambda name: (not lineage.families.get(name), lineage.families.get(name) or "", name))

    judges, writers = by_family({row.judge for row in leanings}), by_family({row.writer for row in leanings})
    tiles = [Tile(row.judge, row.writer, row.points or 0, row.relation in ("self", "sibling")) for row in leanings]
    return HeatMap(judges, writers, tiles, "Judge", "Writer", large, digits)
