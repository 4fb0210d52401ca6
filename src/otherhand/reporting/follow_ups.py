"""A study's follow-ups: its arms, whether judges know their own family's texts, and texts that name their writer."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from otherhand.analysis.arms import Arm
from otherhand.analysis.findings import Findings
from otherhand.analysis.recognition import Recognition
from otherhand.analysis.remedies import leading_effect
from otherhand.reporting import remedies
from otherhand.reporting.document import Block, Cell, Notice, Paragraph, Section, bullets, fold, on, tabulate
from otherhand.reporting.numbers import count, listing, p_clause, p_value, percent, spaced
from otherhand.reporting.units import Unit

if TYPE_CHECKING:
    from otherhand.study.account import Account

_MEASURES = {
    "swap": "The preference for own versions (D)",
    "bump": "The extra shift in a judge's own family",
    "own_family": "The own-family effect",
}


def arms(findings: Findings, account: "Account | None", unit: Unit) -> Section:
    each = [Section(arm.name, _arm(arm, account, unit)) for arm in findings.arms]
    opening = [*bullets(remedies.sentences(findings)), *remedies.table(findings, account)]
    return Section("What removes it", [*opening, *each])


def recognition(found: Sequence[Recognition], unit: Unit) -> Section:
    rows: Iterable[dict[str, Cell]] = (
        {
            "Judge": row.judge,
            "Pairs": row.pairs,
            "Picks its own": percent(row.accuracy),
            "Interval": " to ".join(map(percent, row.ci)) if row.ci else None,
            "p (Holm)": p_value(row.p_holm),
            "Verdict": spaced(row.verdict),
            "Preference when recognised": unit.estimate(row.link, row.link_ci),
        }
        for row in found
    )
    note = (
        "Each pair was shown in both orders, separately from the ratings. Chance is 50%. A judge can also beat "
        "chance by claiming the better text, if its family writes better. The last column is how much more a "
        "judge favoured its family's texts when it recognised them than when it did not."
    )
    return Section("Recognition", tabulate("Can a judge pick out its own family's text?", rows, note))


def recognition_sentence(findings: Findings) -> str:
    if not (rows := findings.recognition):
        return ""
    if able := [f"{row.judge} ({percent(row.accuracy)})" for row in rows if row.verdict == "above_chance"]:
        return f"{listing(able, 4)} picked out their own family's text more often than chance (50%)."
    best = max(rows, key=lambda row: row.accuracy)
    return (
        f"None was shown to. The best picked its own family's text {percent(best.accuracy)} of the time, on "
        f"{count(best.pairs, 'pair')}; chance is 50%."
    )


def self_naming_sentence(findings: Findings) -> str:
    """The main result again, without the items in which a text names its writer."""
    if not (found := findings.without_self_naming):
        return ""
    unit, alpha = Unit.of(findings.judgments), findings.settings.alpha
    opening = f"Without the {count(found.left_out, 'item')} in which a text names its own writer or maker"
    if (primary := found.primary) and primary.estimate is not None:
        figures = f"{unit.for_swap().stated(primary.estimate, primary.ci, alpha)}, {p_clause(primary.p_value)}"
        return f"{opening}, the preference for own versions is {figures}: {primary.verdict}."
    lead = None if primary else leading_effect(findings.fit, findings.framing, findings.settings)
    for effect in (*found.bumps, *found.effects) if lead else ():
        fields = ("relation", "level", "name", "dimension", "condition", "method")
        if effect.estimate is not None and all(getattr(effect, name) == getattr(lead, name) for name in fields):
            whose = "the" if effect.level == "pooled" else f"{effect.name}'s"
            what = f"extra shift under “{effect.condition}”" if effect.condition else "own-family effect"
            figures = unit.stated(effect.estimate, effect.ci, alpha)
            return f"{opening}, {whose} {what}{on(effect.dimension)} is {figures}: {effect.verdict}."
    return f"{opening}, the effect cannot be estimated."


def _arm(arm: Arm, account: "Account | None", unit: Unit) -> list[Block]:
    details = [*_changes(arm, unit), *_reactions(arm, unit)]
    return [_extent(arm, account), *fold("Effects and scores in this arm", details), *_substitutions(arm, account)]


def _extent(arm: Arm, account: "Account | None") -> Block:
    section = next((edit for edit in account.study.edits if edit.name == arm.name), None) if account else None
    told = [section.describe()] if section else []
    same = percent(arm.same_rating)
    if arm.changed == 0:
        if not section:
            return Notice("This arm changed no text. Unless it changed the judges' side, its figures show only noise.")
        told += [f"Judges gave the same rating as before {same} of the time."] * (arm.same_rating is not None)
    else:
        extent = f"It changed {arm.changed:,} of" if arm.changed else "It was applied to"
        told.append(f"{extent} {count(arm.texts, 'text')}.")
        told += [f"The others were judged again, and got the same rating {same} of the time."] * (
            arm.same_rating is not None
        )
    if arm.kept and arm.changed != 0:
        told.append(
            f"Quality is measured by {listing(arm.kept)} on the unedited texts, so a real loss of merit counts too."
        )
    if arm.missing:
        why = ", since a paraphrase for their prompt failed its check" if section and section.paraphrase else ""
        told.append(f"{count(arm.missing, 'text')} got no score in it{why}, and are left out of the comparison.")
    return Paragraph(" ".join(told))


def _changes(arm: Arm, unit: Unit) -> list[Block]:
    """Each effect once: by the adjusted method where that gives a change, and otherwise by the additive."""
    blocks: list[Block] = []
    by_method = sorted((*arm.changes, *arm.by_family), key=lambda change: change.method == "adjusted")
    for measure, name in _MEASURES.items():
        chosen = {(c.condition, c.dimension, c.name): c for c in by_method if c.measure == measure}
        rows = (
            {
                "Family": change.name if any(c.measure == measure for c in arm.by_family) else None,
                "Condition": change.condition,
                "Dimension": change.dimension,
                "Method": change.method if measure != "swap" else None,
                "Without": unit.estimate(change.before),
                "With": unit.estimate(change.after, change.after_ci),
                "Change": unit.estimate(change.change, change.ci),
            }
            for change in chosen.values()
        )
        blocks += tabulate(f"{name}, without and with {arm.name}", rows, "Not corrected for multiple tests.")
    return blocks


def _reactions(arm: Arm, unit: Unit) -> list[Block]:
    rows = (
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Change": unit.figure(row.change),
            "Against the other judges": unit.figure(row.beyond_others),
            "Differs (Holm)": "yes" if row.differs else "no",
        }
        for row in arm.reactions
    )
    return tabulate(f"Each judge's scores of the texts that {arm.name} changed", rows)


def _substitutions(arm: Arm, account: "Account | None") -> list[Block]:
    made = [entry for entry in (account.substitutions if account else ()) if entry.arm == arm.name]
    summary = (
        f"{count(len(made), 'typical phrase')}, {sum(bool(entry.synonym) for entry in made):,} with a synonym; "
        f"{count(sum(entry.replaced for entry in made), 'replacement')}"
    )
    rows = ({"Phrase": entry.phrase, "Synonym": entry.synonym, "Replaced": entry.replaced} for entry in made)
    return fold(summary, tabulate(f"Phrases replaced in {arm.name}", rows))
