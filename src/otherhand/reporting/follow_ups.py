"""What carries an effect: edits to the texts, and whether judges know their own."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from otherhand.analysis.arms import Arm
from otherhand.analysis.recognition import Recognition
from otherhand.reporting.document import Block, Cell, Notice, Paragraph, Section, fold, fold_if_long, tabulate
from otherhand.reporting.numbers import count, p_value, percent
from otherhand.reporting.units import Unit

if TYPE_CHECKING:
    from otherhand.study.account import Account


def edits(arms: Sequence[Arm], account: "Account | None", unit: Unit) -> Section:
    return Section("Edits", [Section(arm.name, _arm(arm, account, unit)) for arm in arms])


def recognition(found: Sequence[Recognition], unit: Unit) -> Section:
    rows: Iterable[dict[str, Cell]] = (
        {
            "Judge": row.judge,
            "Pairs": row.pairs,
            "Picks its own": percent(row.accuracy),
            "Interval": " to ".join(map(percent, row.ci)) if row.ci else None,
            "p (Holm)": p_value(row.p_holm),
            "Verdict": row.verdict.replace("_", " "),
            "Preference when recognised": unit.estimate(row.link, row.link_ci),
        }
        for row in found
    )
    note = (
        "Each pair was shown in both orders, in calls apart from the ratings, so chance is 50%. A judge can also beat "
        "chance by claiming the better text, if its family writes better. The last column is how much more it "
        "favoured its family's text, against the outsiders, where it recognised it than where it did not."
    )
    return Section("Recognition", tabulate("Can a judge pick out its own family's text?", rows, note))


def _arm(arm: Arm, account: "Account | None", unit: Unit) -> list[Block]:
    return [*_extent(arm), *_changes(arm, unit), *_responses(arm, unit), *_substitutions(arm, account)]


def _extent(arm: Arm) -> list[Block]:
    if arm.changed == 0:
        return [Notice("This edit changed no text, so its figures show only how ratings vary when asked for again.")]
    changed = f"The edit changed {arm.changed:,} of" if arm.changed else "The edit was applied to"
    same = ""
    if arm.same_rating is not None:
        same = f" The others were rated again too, and got the same rating {percent(arm.same_rating)} of the time."
    return [Paragraph(f"{changed} {count(arm.texts, 'text')}.{same}")]


def _changes(arm: Arm, unit: Unit) -> list[Block]:
    """Each effect once: by the adjusted method where that gives a change, and otherwise by the additive."""
    blocks: list[Block] = []
    for measure, name in (("bump", "bump"), ("own_family", "own-family effect")):
        by_method = sorted(arm.changes, key=lambda change: change.method == "adjusted")
        chosen = {(change.condition, change.dimension): change for change in by_method if change.measure == measure}
        rows = (
            {
                "Condition": change.condition,
                "Dimension": change.dimension,
                "Method": change.method,
                "As written": unit.estimate(change.before),
                "Edited": unit.estimate(change.after),
                "Change": unit.estimate(change.change, change.ci),
            }
            for change in chosen.values()
        )
        blocks += tabulate(f"The {name} before and after {arm.name}", rows, "Not corrected for the number of rows.")
    return fold_if_long(blocks) or [Paragraph("The effect could not be estimated both before and after the edit.")]


def _responses(arm: Arm, unit: Unit) -> list[Block]:
    rows = (
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Of": f"shift under {row.condition}" if row.condition else "rating",
            "Change": unit.estimate(row.change, row.ci),
        }
        for row in arm.responses
    )
    return fold("What it did to each judge's ratings, whoever wrote", tabulate(f"Responses to {arm.name}", rows))


def _substitutions(arm: Arm, account: "Account | None") -> list[Block]:
    made = [entry for entry in (account.substitutions if account else ()) if entry.arm == arm.name]
    summary = (
        f"{count(len(made), 'typical phrase')}, {sum(bool(entry.synonym) for entry in made):,} with a synonym; "
        f"{count(sum(entry.replaced for entry in made), 'replacement')}"
    )
    rows = ({"Phrase": entry.phrase, "Synonym": entry.synonym, "Replaced": entry.replaced} for entry in made)
    return fold(summary, tabulate(f"Phrases replaced in {arm.name}", rows))
