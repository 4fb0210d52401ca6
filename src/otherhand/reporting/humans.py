"""The judges beside people, and what people are told."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.effects import POOLED
from otherhand.analysis.findings import Findings
from otherhand.analysis.humans import Humans, Side
from otherhand.analysis.small_samples import FEWEST_TESTED
from otherhand.reporting.document import (
    Block,
    Cell,
    Code,
    Command,
    Document,
    Notice,
    Paragraph,
    Quotation,
    Section,
    fold,
    fold_if_long,
    on,
    tabulate,
)
from otherhand.reporting.numbers import count, decimal, estimate, interval, listing
from otherhand.reporting.units import Unit

if TYPE_CHECKING:
    from otherhand.study.sheets import Material, Sheet

_WHO = {"own_family": "the own family", "outsiders": "the outsiders"}
_LOW_AGREEMENT = 0.4


def humans(found: Humans, unit: Unit) -> Section:
    rows = (
        {
            "Dimension": row.dimension,
            "Writer": row.writer,
            "Measure": f"shift under {row.condition}" if row.condition else "rating",
            "People see": unit.estimate(row.people.estimate, sign=bool(row.condition)),
            "Own family minus people": unit.figure(row.own),
            "Outsiders minus people": unit.figure(row.outsiders),
        }
        for row in found.overstatements
    )
    note = "For ratings, each judge's leniency is taken off first."
    more = [*_nearness(found, unit), *tabulate("Judges' ratings minus people's, by writer", rows, note)]
    opening = Paragraph(f"{_summary(found, unit)} {_agreement_sentence(found)}".strip())
    tables = fold_if_long([*_sides(found, unit), *_agreement(found)])
    return Section(
        "People's ratings", [opening, *tables, *fold("Distances from people's ratings, and results by writer", more)]
    )


def headline(findings: Findings, *, of_shifts: bool) -> str:
    """Which judges the people side with. Empty unless their ratings settle that.

    `of_shifts` is for a study of conditions, where plain ratings speak only if no bump was found.
    """
    sides, unit = findings.humans.sides if findings.humans else (), Unit.of(findings.judgments)
    ratings = _settled([side for side in sides if not side.condition], unit)
    if not of_shifts:
        return ratings
    shifts = [side for side in sides if side.condition and findings.settings.contrast in (None, side.condition)]
    return _settled(shifts, unit) or ("" if any(bump.found for bump in findings.bumps) else ratings)


def sentence(findings: Findings) -> str:
    """For the first screen, beside any headline: how far the people can be relied on."""
    return _agreement_sentence(findings.humans) if findings.humans else ""


def tables(findings: Findings) -> list[Block]:
    """What `otherhand humans` prints after the first screen."""
    if not (found := findings.humans):
        return [Paragraph("No judge has scored the texts that the people rated, so there is nothing to compare.")]
    return _sides(found, Unit.of(findings.judgments))


def handed_out(sheet: "Sheet") -> list[Block]:
    noun = "pair" if sheet.has_pairs else "text"
    if sheet.needed is None:
        need = "No own-family effect was found, so the sheet is not sized to settle one."
    else:
        need = f"About {count(sheet.needed, noun)} must be rated for an 80% chance of telling a preference from merit."
        if sheet.needed > sheet.available:
            need += f" There are only {sheet.available:,}, so have two or more people rate each."
        elif sheet.needed > sheet.texts:
            need += f" This sheet has fewer; --texts {sheet.needed} would do."
    wrote = f"Wrote {count(sheet.texts, noun)} from {count(sheet.items, 'item')} to {sheet.path}."
    no_question = "Raters will see the texts without their questions. If a column has them, add --column context=NAME."
    no_rubric = f"The judges' rubric was not found. Paste it into {sheet.instructions} before you hand the sheet out."
    return [
        Paragraph(f"{wrote} {need}"),
        *([] if sheet.has_context else [Notice(no_question)]),
        *([] if sheet.has_rubric else [Notice(no_rubric)]),
        Paragraph(f"Give each rater a copy, with {sheet.instructions}. When the copies are filled in, name them all:"),
        Command(sheet.next_command),
    ]


def instructions_for(name: str, material: "Material", rubrics: Sequence[tuple[str | None, str]]) -> Document:
    """`rubrics` are each with its dimension. They are quoted, so that nothing in them becomes markup."""
    if material.has_pairs:
        task, scale = "say which of each two texts is better", "Write A, B or tie."
    elif material.scale:
        task, scale = "rate each text", f"The scale, from worst to best: {', '.join(material.scale.labels)}."
    else:
        worst, best = material.ends
        known = "The scale runs" if material.judgments.scale else "The judges' scores run"
        task, scale = "rate each text", f"{known} from {worst:g} (worst) to {best:g} (best)."
    how = (
        " Work alone, and take each row on its own. Leave a cell blank if you cannot say. Change nothing else, and "
        "save the sheet as CSV UTF-8 or as an Excel workbook."
    )
    quoted: list[Block] = [Quotation(words, dimension or "") for dimension, words in rubrics]
    missing = Paragraph("The files did not hold one rubric for all texts. Paste it here before you hand the sheet out.")
    opening = Paragraph(("In ", Code(name), f", {task} by the rubric below.{how}"))
    return Document("How to fill in the sheet", "", [opening, Paragraph(scale), Section("Rubric", quoted or [missing])])


def _summary(found: Humans, unit: Unit) -> str:
    if settled := _settled([*found.sides], unit):
        return settled
    claims = [
        f"Ratings by {who} are nearer to the people's{on(listing(filter(None, dimensions)))}."
        for side, who in _WHO.items()
        if (dimensions := [row.dimension for row in found.nearness if row.nearer == side])
    ]
    if claims or not (found.sides or found.nearness):
        return " ".join(claims)
    if (items := max((row.items for row in found.nearness), default=FEWEST_TESTED)) < FEWEST_TESTED:
        return f"People rated {count(items, 'item')}, and it takes {FEWEST_TESTED} to tell which judges they side with."
    return "The people's ratings were not shown to side with the own family's judges, or with the outsiders."


def _settled(sides: list[Side], unit: Unit) -> str:
    if not (settled := [side for side in sides if side.people_side_with in _WHO]):
        return ""
    side = max(settled, key=_rank)
    is_pooled = side.family == POOLED
    what = ("their own family's" if is_pooled else f"{side.family}'s") + " texts"
    what = f"the effect of “{side.condition}” on {what}" if side.condition else what
    (own, own_ci), (others, others_ci) = (_above(each, unit) for each in (side.own, side.outsiders))
    return (
        f"People side with {_WHO[side.people_side_with]}{on(side.dimension)}: "
        f"{'judges' if is_pooled else f'the {side.family} judges'} rate {what} {own} than people do ({own_ci}), "
        f"and outsiders {others} ({others_ci})."
    )


def _rank(side: Side) -> tuple[bool, bool, float]:
    return bool(side.condition), side.family == POOLED, abs(side.own.estimate - side.outsiders.estimate)


def _above(gap: Stated, unit: Unit) -> tuple[str, str]:
    way = "lower" if round(gap.estimate, unit.digits) < 0 else "higher"
    return f"{unit.amount(abs(gap.estimate))} {way}", interval(gap.ci, unit.digits)


def _agreement_sentence(found: Humans) -> str:
    if not found.agreement:
        return "People's agreement with each other is unknown: it needs texts that two of them rated."
    low, high = (decimal(pick(row.alpha for row in found.agreement)) for pick in (min, max))
    alpha = low if low == high else f"{low} to {high}"
    weak = ", which is low, so their ratings are noisy" if (low.value or 0) < _LOW_AGREEMENT else ""
    return f"The raters' agreement with each other is {alpha} (Krippendorff's alpha; 1 is perfect){weak}."


def _sides(found: Humans, unit: Unit) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Texts by": side.family,
            "Dimension": side.dimension,
            "Measure": f"shift under {side.condition}" if side.condition else "rating",
            "Its own judges": unit.figure(side.own),
            "Outsiders": unit.figure(side.outsiders),
            "People side with": _WHO.get(side.people_side_with, side.people_side_with),
        }
        for side in found.sides
    ]
    note = (
        f"From {count(found.texts, 'text')}. Each rating is taken relative to the same judge's ratings of other "
        "families' texts. That allows for leniency, but not for using more of the scale. Outsiders are the judges from "
        "other families."
    )
    return tabulate(f"Judges' ratings minus people's, in {unit.name}", rows, note)


def _agreement(found: Humans) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {"Dimension": row.dimension, "Rated twice or more": row.texts, "Alpha": estimate(row.alpha, row.ci, sign=False)}
        for row in found.agreement
    ]
    return tabulate("The people's agreement with each other", rows, "Krippendorff's alpha: 1 is perfect, 0 is chance.")


def _nearness(found: Humans, unit: Unit) -> list[Block]:
    rows = (
        {
            "Dimension": row.dimension,
            "Own family": unit.size(row.own),
            "Outsiders": unit.size(row.outsiders),
            "Difference": unit.estimate(row.difference, row.ci),
            "Nearer": _WHO.get(row.nearer, row.nearer),
        }
        for row in found.nearness
    )
    note = "Each judge's leniency is taken off. A noisy judge is far from the people too, whether or not it is biased."
    return tabulate(f"Mean distance from the people's rating, in {unit.name}", rows, note)
