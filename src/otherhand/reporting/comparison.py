"""What `compare` prints."""

from otherhand.analysis.comparison import Comparison, EffectChange
from otherhand.reporting.document import Block, Cell, Lead, Paragraph, Strong, bullets, on, tabulate, whose
from otherhand.reporting.numbers import count, listing, spaced
from otherhand.reporting.units import Unit, level


def screen(comparison: Comparison) -> list[Block]:
    unit, alpha = Unit.of(comparison.before.judgments), comparison.before.settings.alpha
    shown = [each for each in comparison.changes if each.leads or _moved(each)]
    rows: list[dict[str, Cell]] = [
        {
            "Effect": _subject(each),
            "Before": unit.estimate(each.before),
            "After": unit.estimate(each.after),
            "Change": unit.estimate(each.change, each.ci),
            "Verdict": Strong(each.verdict) if _moved(each) else spaced(each.verdict),
        }
        for each in shown
    ]
    note = f"With {level(alpha)} intervals. The verdicts are corrected for multiple tests; the intervals are not."
    reasons: dict[str, list[str]] = {}
    for each in shown:
        if each.reason:
            reasons.setdefault(each.reason, []).append(_subject(each))
    items = f"There are {count(comparison.items[0], 'item')} before and {comparison.items[1]:,} after"
    pairing = (
        f"paired on the {comparison.shared_items:,} that share an id" if comparison.shared_items else "none shared"
    )
    return [
        Lead(_headline(shown, unit, alpha)),
        *tabulate(f"Changes, in {unit.name}", rows, note),
        *bullets([f"Not compared: {listing(names)}. {reason}" for reason, names in reasons.items()]),
        Paragraph(f"{items}, {pairing}. A change may come from anything that differs between the two."),
    ]


def _headline(changes: list[EffectChange], unit: Unit, alpha: float) -> str:
    if not (compared := [each for each in changes if each.ci]):
        return "No effect is estimated in the same way on both sides, so nothing can be compared."
    if moved := [each for each in compared if _moved(each)]:
        largest = max(moved, key=lambda each: (each.leads, abs(each.change or 0), each.level != "pooled"))
        values = f"from {unit.estimate(largest.before)} to {unit.estimate(largest.after)}"
        change = unit.stated(largest.change, largest.ci, alpha)
        return f"The {_noun(largest)} for {_whose(largest)} {largest.verdict} {values}, a change of {change}."
    if all(each.verdict == "negligible" for each in compared):
        return "No effect that could be compared changed by enough to matter."
    first = next(each for each in compared if each.verdict == "inconclusive")
    change = unit.stated(first.change, first.ci, alpha)
    return f"No change was shown, but one may have been missed: for {_whose(first)} it is {change}."


def _moved(change: EffectChange) -> bool:
    return change.verdict in ("rose", "fell")


def _noun(change: EffectChange) -> str:
    if change.kind == "swap":
        return "preference for their own versions"
    if change.kind == "bump":
        return f"extra own-family shift under {change.condition}"
    return "own-family effect" if change.relation == "family" else "preference for itself over its siblings"


def _whose(change: EffectChange) -> str:
    return (change.name if change.kind == "swap" else whose(change)) + on(change.dimension)


def _subject(change: EffectChange) -> str:
    plain = change.kind == "effect" and change.relation == "family"
    return _whose(change) if plain else f"{_whose(change)}: {_noun(change)}"
