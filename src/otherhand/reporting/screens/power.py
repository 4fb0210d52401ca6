"""What `power` prints."""

from otherhand.planning.power import MOST_ITEMS, Power
from otherhand.reporting.document import Block, Facts, Lead, Paragraph, Table
from otherhand.reporting.numbers import count, decimal, percent
from otherhand.reporting.sections.swap import TESTS
from otherhand.stats.class_model import Assumed


def power_blocks(result: Power) -> list[Block]:
    target, test = percent(result.target), TESTS[result.test]
    size = count(result.items, "item")
    if result.looks:
        size = f"up to {size} in {result.looks.count} looks"
    method = f" (simulated, give or take {percent(result.simulation_error, 1)})" if result.simulation_error else ""
    about = "about " if result.simulation_error else ""
    needed = f"{about}{result.items_needed:,}" if result.items_needed else f"more than {MOST_ITEMS:,}"
    effect = f"{about}{decimal(result.detectable_effect)}" if result.detectable_effect else "none, even at 1"
    facts = [(f"Items for {target} power", needed), (f"Least effect found with {target} power", effect)]
    if result.expected_items:
        facts.append(("Items judged on average", decimal(result.expected_items, 0)))
    return [
        Lead(f"With {size}, the {test} has {percent(result.power)} power{method}."),
        Paragraph(assumptions(result.assumed)),
        Facts(facts),
        Table(
            f"Significant at {result.alpha:g} where no judge prefers its own hand",
            ["Case", "Studies", "Give or take"],
            [
                [row.case, percent(row.rate, 1), percent(row.simulation_error or None, 1)]
                for row in result.false_positives
            ],
            "Where a better hand meets judges with different baselines, they really do differ about the hands. "
            "The verdict favours has to pass further guards, and needs more items: see otherhand plan.",
        ),
    ]


def assumptions(assumed: Assumed) -> str:
    return (
        f"This assumes that one judge raises its own version by a class on {percent(assumed.effect)} of items, that "
        f"noise moves {percent(assumed.noise)} of judgments, and that the classes hold "
        f"{', '.join(map(percent, assumed.base))} of the items, from low to high."
    )
