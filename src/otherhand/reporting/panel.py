"""A panel's answer, with class counts and disagreements."""

from collections.abc import Sequence

from otherhand.analysis.panel import ClassCount, ClassDisagreement, Earlier, Panel
from otherhand.reporting.document import (
    MOST_ROWS,
    Answer,
    Block,
    Command,
    Paragraph,
    Section,
    fold_if_long,
    on,
    tabulate,
)
from otherhand.reporting.numbers import count, listing, p_clause, p_value


def panel(result: Panel) -> Section:
    rule = "The panel gives each text its judges' majority class, or the middle one where they all differ."
    if result.tiebreakers:
        rule += (
            f" {listing(result.tiebreakers)} read only the disputed texts. Those are no random sample, so a "
            "tie-breaker's counts cannot be compared with the other judges'."
        )
    tables = [
        *decision_table(result),
        *class_table("Classes given by each judge", result.class_counts),
        *disagreement_table("Where the judges disagree", result.disagreements),
    ]
    return Section("The panel", [Paragraph(rule), *fold_if_long(tables)])


def earlier(result: Earlier) -> Section:
    return Section(
        "Earlier judgments of the originals",
        [
            Paragraph("These were made before the study. They take no part in its tests."),
            *fold_if_long(class_table("Classes of the originals, then and now", result.class_counts)),
            *fold_if_long(disagreement_table("Where the judges disagree over the originals", result.disagreements)),
        ],
    )


def decision_table(result: Panel) -> list[Block]:
    left_out = f" Left out: {count(result.undecided, 'text')} with one judge only, or an even split."
    return class_table("Classes given by the panel", result.decisions, left_out if result.undecided else "")


def class_table(title: str, counts: Sequence[ClassCount], note: str = "") -> list[Block]:
    grouped = any(row.group for row in counts)
    then_and_now = any(row.earlier for row in counts)
    return tabulate(
        title,
        (
            {
                "Group": row.group or "all items" if grouped else None,
                "Dimension": row.dimension,
                "Judge": row.judge,
                "When": ("earlier" if row.earlier else "this study") if then_and_now else None,
                "Items": row.scope if then_and_now else None,
                "Writer": None if then_and_now else row.writer,
                "Texts": row.texts,
                **{f"“{label}”": texts for label, texts in row.counts.items()},
            }
            for row in counts
        ),
        f"The number of texts in each class, from low to high. A score between two goes to the nearer.{note}",
    )


def disagreement_table(title: str, disagreements: Sequence[ClassDisagreement]) -> list[Block]:
    if not disagreements:
        return []
    note = f"Texts to which only one of two judges gave the top class, “{disagreements[0].top_class}”."
    if any(split.fisher_p is not None for pair in disagreements for split in pair.splits):
        note += (
            " Fisher's exact test sets each group against the rest. Quote the two-sided p unless the direction was "
            "named in advance."
        )
    rows = (
        {
            "Dimension": pair.dimension,
            "First judge": pair.first,
            "Second judge": pair.second,
            "Group": split.group or "all items",
            "Texts": split.texts,
            "Only first": split.only_first,
            "Only second": split.only_second,
            "One-sided p": p_value(split.fisher_p, exact=True),
            "Two-sided p": p_value(split.fisher_two_sided_p, exact=True),
        }
        for pair in disagreements
        for split in pair.splits
    )
    return tabulate(title, rows, note)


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
            f"In the group “{split.group}”{on(pair.dimension)}, {pair.first} gave the top class to "
            f"{count(split.only_first, 'text')} that {pair.second} did not, and the reverse happened for "
            f"{split.only_second:,}. In the other groups the counts were {every.only_first - split.only_first:,} and "
            f"{every.only_second - split.only_second:,} "
            f"({p_clause(p)} by Fisher's exact test, two-sided). "
        )
        if len(result.disagreements) > 1 or len(pair.splits) > 3:
            evidence += "That is the strongest of several comparisons, and its p-value is not corrected for that. "
    tables = [
        *(decision_table(result) if len(result.decisions) <= MOST_ROWS else []),
        *(
            disagreement_table("Where the judges disagree", result.disagreements)
            if len(result.disagreements) == 1
            else []
        ),
    ]
    return Answer(
        "This panel shows where its judges disagree. It cannot show that a judge favours its own writing.",
        f"The data cannot say. {evidence}Groups of texts differ in content, so the writer need not be the cause.",
        advice="To hold the content fixed, have two models reword the same texts:",
        commands=[Command("otherhand init my-swap --template swap")],
        table=tables,
    )
