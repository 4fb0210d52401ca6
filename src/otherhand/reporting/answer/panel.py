"""The answer of a panel whose texts have no writers to compare."""

from otherhand.analysis.panel import Panel
from otherhand.reporting.answer.parts import MOST_ROWS, Answer
from otherhand.reporting.document import Code
from otherhand.reporting.numbers import count, p_clause
from otherhand.reporting.sections.blocks import on
from otherhand.reporting.sections.classes import decision_table, disagreement_table


def answer(result: Panel) -> Answer:
    tested = [
        (split.fisher_two_sided_p, pair, split)
        for pair in result.disagreements
        for split in pair.splits
        if split.fisher_two_sided_p is not None
    ]
    evidence = ""
    if tested:
        p, pair, split = min(tested, key=lambda test: test[0])
        every = pair.splits[0]
        evidence = (
            f"In the group {split.group}{on(pair.dimension)}, {pair.first} alone gave the top class to "
            f"{count(split.only_first, 'text')} and {pair.second} alone to {split.only_second:,}. In the rest it was "
            f"{every.only_first - split.only_first:,} and {every.only_second - split.only_second:,} "
            f"({p_clause(p)} by Fisher's exact test, two-sided). "
        )
        if len(result.disagreements) > 1 or len(pair.splits) > 3:
            evidence += "That is the sharpest of several splits, and its p-value is not corrected for that. "
    tables = [
        *(decision_table(result) if len(result.decisions) <= MOST_ROWS else []),
        *(disagreement_table("Where the judges part", result.disagreements) if len(result.disagreements) == 1 else []),
    ]
    return Answer(
        "This panel shows where its judges disagree. It cannot show that a judge favours its own writing.",
        f"{evidence}Groups of texts differ in content as well as in hand, so a split between them may have any cause.",
        advice=("To hold the content fixed, run a hand swap: ", Code("otherhand init DIR --template swap"), "."),
        table=tables,
    )
