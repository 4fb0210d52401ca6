"""How each judge behaves, and what never became a score."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from otherhand.analysis.effects import Effect
from otherhand.analysis.failures import Sensitivity
from otherhand.analysis.findings import NOT_JUDGMENTS, Findings
from otherhand.analysis.shifts import registered_bumps
from otherhand.records.texts import Rewriting
from otherhand.reporting.document import Block, Cell, Paragraph, Section, fold, fold_if_long, on, tabulate, whose
from otherhand.reporting.numbers import Number, count, decimal, interval, listing, percent, spaced, tallied
from otherhand.reporting.render.text import shorten
from otherhand.reporting.units import Unit

if TYPE_CHECKING:
    from otherhand.study.account import Account

_RELATIONS = {"self": "the same model", "sibling": "the same family", "outsider": "unrelated", "unknown": "unknown"}


def diagnostics(findings: Findings, unit: Unit) -> Section:
    result = findings.diagnostics
    raters: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Judgments": row.judgments,
            "Mean": unit.size(row.mean),
            "Leniency": unit.estimate(row.leniency),
            "SD": unit.size(row.spread),
            "At top score": percent(row.ceiling_share),
            "Agreement": decimal(row.agreement),
        }
        for row in result.raters
    ]
    of_raters = (
        "Leniency is how far a judge scores above the average judge on the same texts. Agreement is the correlation "
        "with the other judges' mean. A judge that mostly gives the top score has no room to show a preference."
    )
    voters: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Votes": row.judgments,
            "Ties": percent(row.tie_share),
            "First shown wins": _share(row.first_wins, row.first_wins_ci),
            "Same both ways": percent(row.consistency),
            "Agreement": decimal(row.agreement),
        }
        for row in result.voters
    ]
    of_voters = (
        "Without position bias, the text shown first would win half of the votes that are not ties. “Same both ways” "
        "is the share of pairs with the same result in both orders. Agreement is the correlation with the other "
        "judges' mean."
    )
    rates: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Writer": row.writer,
            "Win rate": percent(row.win_rate, 2),
            "Pairs": row.pairs,
        }
        for row in result.win_rates
    ]
    tables = [
        *tabulate("How each judge uses the scale", raters, of_raters),
        *tabulate("How each judge votes", voters, of_voters),
    ]
    of_rates = "A tie counts as half." + bool(findings.judgments.people) * (
        " People's votes on a pair count as one, for the side that most took. The ranking averages them, so its figure "
        "for people differs."
    )
    by_judge = fold("Win rates by judge and writer", tabulate("Win rates", rates, of_rates))
    graded = fold("Who graded whom, and how they are related", who_graded_whom(findings, unit))
    return Section("The judges", [*fold_if_long(tables), *by_judge, *graded])


def who_graded_whom(findings: Findings, unit: Unit) -> list[Block]:
    def named(name: str) -> str:
        family = findings.families.get(name)
        return f"{name} ({family})" if family else name

    rows: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": named(row.judge),
            "Writer": named(row.writer),
            "Relation": _RELATIONS[row.relation],
            "Texts": row.texts,
            "Preference": unit.estimate(row.points),
        }
        for row in findings.fit.leanings
    ]
    return tabulate(
        "Who graded whom",
        rows,
        "Preference is the judge's mean score minus what other families' judges imply. It does not use truth labels or "
        "people's ratings, so it can differ from the own-family effect."
        * any(row.points is not None for row in findings.fit.leanings),
    )


def _share(share: float | None, ci: tuple[float, float] | None) -> Number:
    if ci is None:
        return percent(share)
    return Number(f"{percent(share)} ({percent(ci[0])} to {percent(ci[1])})", share, ci)


def losses(findings: Findings, account: "Account | None", unit: Unit) -> Section:
    return Section("Exclusions and failures", [*(_items(account) if account else []), *_judgments(findings, unit)])


def _items(account: "Account") -> list[Block]:
    excluded = len({exclusion.item for exclusion in account.exclusions})
    text = f"Of {count(account.sampled, 'item')} sampled, {account.included:,} reached the judges"
    if excluded and account.study.write:
        text += f". On {excluded:,}, a prompt that one writer failed to answer was left out for every writer."
    else:
        text += f" and {excluded:,} did not: one failed rewrite excludes the whole item." if excluded else "."
    if account.begun < account.sampled:
        text += f" The last {account.sampled - account.begun:,} had not been begun when the study stopped."
    exclusions: list[dict[str, Cell]] = [
        {
            "Item": row.item,
            "Group": row.group,
            "Writer": row.writer,
            "Defects": ", ".join(spaced(kind) for kind in row.kinds),
            "Detail": shorten(row.detail, 300),
        }
        for row in account.exclusions
    ]
    flags: list[dict[str, Cell]] = [{"Item": f.item, "Writer": f.writer, "Names": f.name} for f in account.flags]
    return [
        Paragraph(text),
        *(rewrites(account.rewriting) if account.rewriting else []),
        *fold("Each excluded item, with its reason", tabulate("Excluded items", exclusions)),
        *fold("Texts that name their own writer or maker", tabulate("Texts that may reveal their writer", flags)),
    ]


def rewrites(rewriting: Rewriting) -> list[Block]:
    checker = rewriting.meaning_checker
    rows: list[dict[str, Cell]] = [
        {
            "Writer": writer.writer,
            "Passed first time": writer.passed_first,
            "Repaired": writer.repaired,
            "Failed": writer.failed,
            "Why": tallied(Counter(k for e in rewriting.exclusions if e.writer == writer.writer for k in e.kinds))
            or None,
            "Reworded": percent(writer.changed_share),
            "Meaning rejected": writer.meaning_rejected if checker else None,
            "Meaning unchecked": writer.meaning_unchecked,
        }
        for writer in rewriting.hands
    ]
    note = "“Reworded” is the share of words that the writer changed. " + (
        f"{checker} compared each rewrite's meaning with the original's; “rejected” counts items that ever failed."
        if checker
        else "Meaning was not checked."
    )
    return tabulate("Rewrites by writer", rows, note)


def unusable(findings: Findings) -> dict[str, int]:
    """How many judgments gave no score, by reason."""
    return {reason: number for reason, number in findings.rows.dropped.items() if reason not in NOT_JUDGMENTS}


def _judgments(findings: Findings, unit: Unit) -> list[Block]:
    rows, diagnostics = findings.rows, findings.diagnostics
    if rows.used == rows.read:
        return [Paragraph(f"No judgment failed or was dropped: all {rows.used:,} were used.")]
    dropped: list[dict[str, Cell]] = [
        {"Reason": reason, "Judgments": n, "Share": percent(n / rows.read, 1)}
        for reason, n in sorted(rows.dropped.items(), key=lambda entry: (-entry[1], entry[0]))
    ]
    failures: list[dict[str, Cell]] = [
        {
            "Arm": row.arm,
            "Judge": row.judge,
            "Writer": row.writer,
            "Condition": row.condition,
            "Failed": row.failed,
            "Asked": row.asked,
        }
        for row in diagnostics.failures
    ]
    sensitivity: list[dict[str, Cell]] = [
        {
            "Measure": _measure(row) if findings.framing else None,
            "Dimension": row.dimension,
            "Judges": whose(row),
            "Verdict": spaced(row.verdict),
            "Plausible range": interval(row.plausible, unit.digits),
            "Extreme range": interval(row.bounds, unit.digits),
            "Could be overturned": "yes" if row.could_overturn else "no",
        }
        for row in (*(findings.framing.sensitivity if findings.framing else ()), *diagnostics.sensitivity)
    ]
    worst = (
        "The extreme range puts every failed judgment at the worst end of the scale. The plausible range does so only "
        "where a judge failed more often on one side of the comparison, and moves the other failures by half a "
        "standard deviation. “Could be overturned” goes by the plausible range."
    )
    twice = "A failed vote is counted under both of its writers." if findings.judgments.kind == "votes" else ""
    tables = [
        *tabulate("Judgments not used", dropped),
        *tabulate("Failures by judge and writer", failures, twice),
        *tabulate("What the failures could hide", sensitivity, worst),
    ]
    used = f"Of {count(rows.read, 'judgment')}, {rows.used:,} could be used. A failure is never given a score."
    return [Paragraph(used), *fold_if_long(tables)]


def overturned(findings: Findings, effects: Sequence[Effect]) -> str:
    """The headline to give instead of these findings, if failed judgments could account for every one. Else empty."""
    rows = [fragile(findings, effect) for effect in effects]
    if not (rows and all(rows) and (row := rows[0])):
        return ""
    unit, effect = Unit.of(findings.judgments), effects[0]
    size = interval(effect.bounds, unit.digits) if effect.bounds else unit.estimate(effect.estimate)
    return (
        f"Failed judgments could overturn this result: the {_measure(row)}{f' for {whose(row)}' * (not row.condition)}"
        f"{on(row.dimension)} is {size} {unit.suffix} on the judgments that have a score, but could be "
        f"{interval(row.plausible, unit.digits)} with those that failed."
    )


def fragile(findings: Findings, effect: Effect) -> Sensitivity | None:
    """What failed judgments could do to this effect or bump, if they could overturn its verdict."""
    rows = (*findings.diagnostics.sensitivity, *(findings.framing.sensitivity if findings.framing else ()))
    key = effect.level, effect.name, effect.dimension, effect.condition
    return next((r for r in rows if r.could_overturn and (r.level, r.name, r.dimension, r.condition) == key), None)


def failure_warning(findings: Findings) -> str:
    """For the first screen. Empty unless failed judgments could overturn a verdict that it gives."""
    settings, unit = findings.settings, Unit.of(findings.judgments)
    bumps = filter(None, (fragile(findings, bump) for bump in registered_bumps(findings.bumps, settings)))
    named = [f"the {_measure(r)}{on(r.dimension)} (it could be {interval(r.plausible, unit.digits)})" for r in bumps]
    rows = [row for row in findings.diagnostics.sensitivity if row.could_overturn and row.level != "judge"]
    if rows and not (findings.bumps and (settings.outcome or settings.contrast)):
        dimensions = listing(dict.fromkeys(row.dimension for row in rows if row.dimension), 4)
        judges = listing(dict.fromkeys("the judges as a whole" if r.level == "pooled" else r.name for r in rows), 4)
        named.append(f"the own-family effect{on(dimensions)} of {judges}")
    if not named:
        return ""
    return (
        f"Failed judgments could overturn the verdict on {listing(named, 3)}. Judge those texts again: in a study, "
        "run it with --retry-failed."
    )


def _measure(row: Sensitivity) -> str:
    return f"extra shift under “{row.condition}”" if row.condition else "own-family effect"


def loss_warning(findings: Findings, share: float) -> str:
    """Empty unless more than this share of the judgments gave no score. Those in arms are no part of the result."""
    lost, used, judgments = Counter(unusable(findings)), findings.rows.used, findings.judgments
    if findings.arms:
        used -= judgments.rows["arm"].count()
        if {"arm", "error"} <= {*judgments.failures.columns}:
            lost -= Counter(judgments.failures.drop_nulls("arm")["error"])
    if (total := lost.total()) <= share * (used + total):
        return ""
    reason = lost.most_common(1)[0][0]
    why = "the provider returned an error, or no reply" if reason == "failed" else f"“{spaced(reason)}”"
    return (
        f"{total:,} of {count(used + total, 'judgment')}{' outside the arms' * bool(findings.arms)} "
        f"({percent(total / (used + total))}) could not be used. The commonest reason: {why}."
    )
