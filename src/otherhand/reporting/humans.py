"""The judges beside people."""

import shlex
from pathlib import Path

from otherhand.analysis.findings import Findings
from otherhand.analysis.humans import Humans
from otherhand.reporting.document import Block, Command, Lead, Paragraph, Section, fold_if_long, on, tabulate
from otherhand.reporting.framing import stated
from otherhand.reporting.numbers import count, listing
from otherhand.reporting.units import Unit

_NEARER = {"own_family": "the own family", "outsiders": "the outsiders", "inconclusive": "inconclusive"}


def humans(found: Humans, unit: Unit) -> Section:
    rows = (
        {
            "Dimension": row.dimension,
            "Writer": row.writer,
            "Of": f"shift under {row.condition}" if row.condition else "rating",
            "People see": unit.estimate(row.people.estimate, sign=bool(row.condition)),
            "Own family, beyond that": stated(row.own, unit),
            "Outsiders, beyond that": stated(row.outsiders, unit),
        }
        for row in found.overstatements
    )
    note = "Above zero, judges see more than people do. For ratings, each judge's leniency is taken off first."
    more = tabulate("What judges see beyond the people", rows, note)
    return Section("Human ratings", [Paragraph(_headline(found)), *_nearness(found, unit), *fold_if_long(more)])


def screen(findings: Findings) -> list[Block]:
    if not (found := findings.humans):
        return [Lead("No judge has scored the texts that the people rated, so there is nothing to compare.")]
    return [Lead(_headline(found)), *_nearness(found, Unit.of(findings.judgments))]


def handed_out(directory: Path, sheet: Path, instructions: Path, texts: int, items: int) -> list[Block]:
    return [
        Paragraph(
            f"Wrote {count(texts, 'text')} from {count(items, 'item')} to {sheet}. Give each rater a copy, with "
            f"{instructions}. When the copies are filled in, name them all:"
        ),
        Command(shlex.join(["otherhand", "humans", str(directory), str(sheet)])),
    ]


def _headline(found: Humans) -> str:
    if not found.nearness:
        return "No text that people rated was read both by its own family and by an outsider, so neither is nearer."
    claims = [
        f"{who} nearer to the people{on(listing(filter(None, dimensions)))}."
        for side, who in (("outsiders", "The outsiders are"), ("own_family", "The writer's own family is"))
        if (dimensions := [row.dimension for row in found.nearness if row.nearer == side])
    ]
    return (
        " ".join(claims)
        or "Inconclusive: neither the own family nor the outsiders were shown to be nearer to the people."
    )


def _nearness(found: Humans, unit: Unit) -> list[Block]:
    rows = (
        {
            "Dimension": row.dimension,
            "Own family": unit.size(row.own),
            "Outsiders": unit.size(row.outsiders),
            "Difference": unit.estimate(row.difference, row.ci),
            "Nearer": _NEARER[row.nearer],
        }
        for row in found.nearness
    )
    note = (
        f"From {count(found.texts, 'text')} and {count(len(found.raters), 'rater')}, with each judge's leniency taken "
        "off. A noisy judge is far from the people too, whether or not it is biased."
    )
    return tabulate(f"Mean distance from the people's rating, in {unit.name}", rows, note)
