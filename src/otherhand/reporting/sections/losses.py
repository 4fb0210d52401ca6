"""What never became a score: excluded items, unusable rows and failed judgments."""

from typing import TYPE_CHECKING

from otherhand.analysis.findings import Findings
from otherhand.records.rewrites import Rewriting
from otherhand.reporting.document import Block, Cell, Paragraph, Section
from otherhand.reporting.numbers import count, interval, percent
from otherhand.reporting.render.text import shorten
from otherhand.reporting.sections.blocks import fold, fold_if_long, tabulate
from otherhand.reporting.sections.units import Unit

if TYPE_CHECKING:
    from otherhand.pipeline.account import Account


def losses(findings: Findings, account: "Account | None", unit: Unit) -> Section:
    return Section("Exclusions and failures", [*(_items(account) if account else []), *_judgments(findings, unit)])


def _items(account: "Account") -> list[Block]:
    excluded = len({exclusion.item for exclusion in account.exclusions})
    text = f"Of {count(account.sampled, 'item')} sampled, {account.included:,} reached the judges"
    if excluded and account.study.write:
        text += f". On {excluded:,}, a prompt that one writer failed to answer was left out for every writer."
    else:
        text += f" and {excluded:,} did not: an item that fails in one hand is excluded in all." if excluded else "."
    if account.begun < account.sampled:
        text += f" The last {account.sampled - account.begun:,} had not been begun when the study stopped."
    exclusions: list[dict[str, Cell]] = [
        {
            "Item": row.item,
            "Group": row.group,
            "Writer": row.writer,
            "Defects": ", ".join(kind.replace("_", " ") for kind in row.kinds),
            "Detail": shorten(row.detail, 300),
        }
        for row in account.exclusions
    ]
    flags: list[dict[str, Cell]] = [{"Item": f.item, "Writer": f.writer, "Names": f.name} for f in account.flags]
    return [
        Paragraph(text),
        *(_hands(account.rewriting) if account.rewriting else []),
        *fold("Each excluded item, with its reason", tabulate("Excluded items", exclusions)),
        *fold("Texts that name their own writer or maker", tabulate("Texts that may give their hand away", flags)),
    ]


def _hands(rewriting: Rewriting) -> list[Block]:
    checker = rewriting.meaning_checker
    rows: list[dict[str, Cell]] = [
        {
            "Writer": hand.writer,
            "Passed at once": hand.passed_first,
            "Repaired": hand.repaired,
            "Failed": hand.failed,
            "Changed hands": percent(hand.changed_share),
            "Meaning rejected": hand.meaning_rejected if checker else None,
            "Meaning unchecked": hand.meaning_unchecked,
        }
        for hand in rewriting.hands
    ]
    note = "“Changed hands” is the share of an included text's words that are the writer's and not the original's. " + (
        f"{checker} compared each rewrite's meaning with the original's; “rejected” counts items that it ever refused."
        if checker
        else "Meaning was not checked."
    )
    return tabulate("How each writer fared", rows, note)


def _judgments(findings: Findings, unit: Unit) -> list[Block]:
    rows, diagnostics = findings.rows, findings.diagnostics
    if rows.used == rows.read:
        return [Paragraph(f"No judgment failed or was dropped: {rows.used:,} read, {rows.used:,} used.")]
    dropped: list[dict[str, Cell]] = [
        {"Reason": reason, "Judgments": n, "Share": percent(n / rows.read, 1)}
        for reason, n in sorted(rows.dropped.items(), key=lambda entry: (-entry[1], entry[0]))
    ]
    failures: list[dict[str, Cell]] = [
        {"Judge": row.judge, "Writer": row.writer, "Failed": row.failed, "Asked": row.asked}
        for row in diagnostics.failures
    ]
    sensitivity: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judges": row.name,
            "Verdict": row.verdict.replace("_", " "),
            "Worst cases": interval(row.bounds, unit.digits),
            "Could be overturned": "yes" if row.could_overturn else "no",
        }
        for row in diagnostics.sensitivity
    ]
    worst = "Where each effect could lie had every failed judgment fallen at the least convenient end of the scale."
    tables = [
        *tabulate("Judgments not used", dropped),
        *tabulate("Failures by judge and writer", failures),
        *tabulate("What the failures could hide", sensitivity, worst),
    ]
    used = f"Of {count(rows.read, 'judgment')}, {rows.used:,} could be used. A failure is never given a score."
    return [Paragraph(used), *fold_if_long(tables)]
