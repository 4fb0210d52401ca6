"""Who is right, where an effect lies, what carries it and what it rests on: first-screen replies, and sections."""

from collections.abc import Sequence

from otherhand.analysis.effects import POOLED, Accuracy, Disagreement, Effect, Explained
from otherhand.analysis.findings import Findings
from otherhand.reporting.document import (
    Block,
    Figure,
    Forest,
    Mark,
    Paragraph,
    Quotation,
    Section,
    fold,
    fold_if_long,
    on,
    tabulate,
    whose,
)
from otherhand.reporting.effects import (
    UNCORRECTED,
    figure_of,
    label,
    leading,
    lost_to_correction,
    table,
    without_repeats,
)
from otherhand.reporting.numbers import decimal, estimate, interval, listing, p_clause, p_value
from otherhand.reporting.render.text import shorten
from otherhand.reporting.units import Unit, level

MOST_QUOTED, MOST_CHARACTERS, MOST_MARKS = 6, 1500, 24
_TRAITS = {"markdown": "Markdown", "familiarity": "familiarity to the judge", "all": "all traits together"}


def facts(findings: Findings) -> list[tuple[str, str]]:
    """Questions for the first screen, with an empty reply where there is nothing to say."""
    unit = Unit.of(findings.judgments)
    return [
        ("Does it vary by group?", _where(findings, unit)),
        ("What explains it?", _what_carries(findings, unit)),
        ("And on wrong answers?", _on_wrong_answers(findings, unit)),
    ]


def sections(findings: Findings, unit: Unit) -> list[Section]:
    parts = {
        "Who is right?": _truth(findings, unit),
        "The effect by group": _groups(findings, unit),
        "What explains the effect": _traits(findings, unit) + _examples(findings, unit),
        "Robustness": _support(findings, unit),
    }
    scope = "This is about the own-family effect over all conditions, not about how it changes between them."
    opening = [Paragraph(scope)] if findings.framing else []
    return [Section(title, [*opening, *blocks]) for title, blocks in parts.items() if blocks]


def _where(findings: Findings, unit: Unit) -> str:
    method = findings.settings.method
    tests = [test for test in findings.fit.group_tests if test.method == method]
    if not (differing := [test for test in tests if test.differs]):
        found = any(effect.found for effect in leading(findings.fit, findings.settings))
        return "No difference between the groups was shown." if tests and found else ""
    test = min(differing, key=lambda test: (test.level == "pooled", test.p_value))
    key = test.name, test.level, test.dimension, method
    groups = [e for e in findings.fit.by_group if e.ci and (e.name, e.level, e.dimension, e.method) == key]
    least, *_, most = sorted(groups, key=lambda effect: abs(effect.estimate or 0))
    return (
        f"It differs between groups ({p_clause(test.p_holm)}). For {whose(most)}{on(most.dimension)} it is "
        f"{figure_of(most, unit)} in “{most.group}”, and {figure_of(least, unit)} in “{least.group}”."
    )


def _what_carries(findings: Findings, unit: Unit) -> str:
    """Of the largest effect that is there before a trait is allowed for."""
    judged = [row for row in findings.fit.explained if row.carries]
    carrying = [row for row in judged if row.carries in ("all", "part")]
    if carrying:
        row = max(carrying, key=lambda row: (row.trait != POOLED, row.level != "pooled", abs(row.before - row.after)))
        share = "Nearly all" if row.carries == "all" else "Part"
        return (
            f"{share} of the effect for {whose(row)}{on(row.dimension)} goes with {_trait(row)}: "
            f"it is {unit.estimate(row.before)} before allowing for it, and {unit.estimate(row.after, row.ci)} after."
        )
    found = {(e.name, e.dimension) for e in leading(findings.fit, findings.settings) if e.leads and e.found}
    rows = [row for row in judged if (row.name, row.dimension) in found and row.trait != POOLED]
    unclear = dict.fromkeys(_trait(row) for row in rows if row.carries == "unclear")
    cleared = dict.fromkeys(_trait(row) for row in rows if _trait(row) not in unclear)
    replies = {"It does not appear to be {}.": cleared, "It is not clear whether {} plays a part.": unclear}
    return " ".join(
        reply.format(listing(traits).replace(" and ", " or ")) for reply, traits in replies.items() if traits
    )


def _on_wrong_answers(findings: Findings, unit: Unit) -> str:
    effects = [e for e in findings.fit.by_truth if e.method == findings.settings.method]
    if len(values := {effect.truth or 0 for effect in effects}) != 2:
        return ""
    wrong = without_repeats([effect for effect in effects if effect.ci and effect.truth == min(values)])
    if not wrong:
        return ""
    if found := [effect for effect in wrong if effect.found]:
        first = max(found, key=lambda e: (e.verdict == "favours", e.level != "pooled", abs(e.estimate or 0)))
        who = "The judges" if first.level == "pooled" else f"Judges from {first.name}"
        return (
            f"{who} score their own family's wrong answers{on(first.dimension)} "
            f"{unit.ways[first.verdict != 'favours']} than others' wrong answers: {figure_of(first, unit)} "
            f"{unit.suffix}."
        )
    first = min(wrong, key=lambda effect: (effect.dimension != findings.outcome, effect.level != "pooled"))
    reply = f"No preference was shown on those. For {whose(first)}{on(first.dimension)} it is"
    return f"{reply} {figure_of(first, unit)}." + f" {UNCORRECTED}" * lost_to_correction(first)


def _truth(findings: Findings, unit: Unit) -> list[Block]:
    rows, alpha = findings.fit.accuracy, findings.settings.alpha
    if not rows:
        return []
    against = "the truth column" if rows[0].against == "truth" else "the people's judgments"
    wrong = (
        "how often it votes for the worse text of a pair"
        if findings.judgments.kind == "votes"
        else "its mean score for wrong texts"
    )
    note = f"Measured against {against} with no adjustment, with {level(alpha)} intervals."
    if any(row.others_wrong is not None for row in rows):
        note += (
            f" “Own errors” and “Others' errors” are {wrong}, from its own family and from others. A gap "
            "between them does not show a preference, since some writers' errors may be harder for every judge to see."
        )
    best_first = sorted(rows, key=lambda row: (row.dimension or "", -(row.accuracy or row.correlation or 0)))
    among = "The own-family effect among texts with each value of truth, with its interval."
    return [
        *fold_if_long(tabulate("How accurate each judge is", (_accuracy(row, unit) for row in best_first), note)),
        *fold_if_long(_effects("Own-family effects by truth", findings.fit.by_truth, findings, unit, among)),
    ]


def _accuracy(row: Accuracy, unit: Unit) -> dict[str, str | int | None]:
    return {
        "Dimension": row.dimension,
        "Judge": row.judge,
        "Accuracy": estimate(row.accuracy, row.ci, 3, sign=False),
        "Correlation": decimal(row.correlation),
        "Own errors": unit.size(row.own_wrong),
        "Others' errors": unit.size(row.others_wrong),
        "Interval of the gap": interval(row.gap_ci, unit.digits),
        "Judgments": row.judgments,
    }


def _effects(title: str, effects: Sequence[Effect], findings: Findings, unit: Unit, note: str) -> list[Block]:
    shown = [effect for effect in effects if effect.ci and effect.method == findings.settings.method]
    return table(title, shown, effects, unit, note)


def _groups(findings: Findings, unit: Unit) -> list[Block]:
    fit, method = findings.fit, findings.settings.method
    note = "Each group is fitted by itself, and the p-values are corrected over all groups. Small groups are left out."
    if not (blocks := _effects("Own-family effects by group", fit.by_group, findings, unit, note)):
        return []
    tests = (
        {
            "Dimension": test.dimension,
            "Judges": whose(test),
            "Groups": test.groups,
            "p": p_value(test.p_holm),
            "Differs": "yes" if test.differs else "not shown",
        }
        for test in fit.group_tests
        if test.method == method
    )
    shown = [effect for effect in fit.by_group if effect.ci and effect.method == method]
    shown.sort(key=lambda effect: (effect.dimension or "", effect.level != "pooled", effect.name))
    marks = [Mark(str(e.group), e.estimate, e.ci, group=label(e) + on(e.dimension)) for e in shown]
    chart = Forest(marks, f"Own-family effect, in {unit.name}", digits=unit.digits)
    return [
        *[Paragraph(sentence) for sentence in [_where(findings, unit)] if sentence],
        *[Figure("The own-family effect in each group", chart)] * (len(marks) <= MOST_MARKS),
        *fold_if_long(blocks),
        *fold_if_long(tabulate("Does the effect differ between groups?", tests, "Welch's test, corrected (Holm).")),
    ]


def _traits(findings: Findings, unit: Unit) -> list[Block]:
    explained = findings.fit.explained
    if not explained:
        return []
    text = f"{_what_carries(findings, unit)} These are associations, not causes.".strip()
    carrying = dict.fromkeys(row.trait for row in explained if row.carries in ("all", "part") and row.trait != POOLED)
    if carrying:
        arms = listing(
            "an arm in which another model paraphrases the texts"
            if trait == "familiarity"
            else f"an arm whose rubric says to ignore {_TRAITS.get(trait, trait)}"
            for trait in carrying
        )
        text += f" To test that, run a study with {arms}."
    if unused := [name for name in findings.judgments.traits if name not in {row.trait for row in explained}]:
        text += f" Not checked, since they hardly vary among one writer's texts: {listing(unused)}."
    rows = (
        {
            "Dimension": row.dimension,
            "Judges": whose(row),
            "Trait": _trait(row),
            "Before": unit.estimate(row.before),
            "After": unit.estimate(row.after, row.ci),
            "Explains": row.carries,
        }
        for row in explained
    )
    note = (
        "The effect before and after allowing for each judge's liking for the trait. The verdicts already allow for "
        "length and Markdown. “Explains” is blank where there was no effect to begin with."
    )
    return [Paragraph(text), *fold_if_long(tabulate("The effect before and after each trait", rows, note))]


def _examples(findings: Findings, unit: Unit) -> list[Block]:
    found, sign = findings.fit.disagreements, -1 if findings.judgments.lower_is_better else 1
    rows = (
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Item": row.item,
            "Writer": row.writer,
            "Score": unit.size(sign * row.score),
            "Expected": unit.size(sign * row.expected),
        }
        for row in found
    )
    note = "“Expected” is what this judge would give another family's text that the other judges rated as highly."
    furthest = sorted(found, key=lambda row: -abs(row.score - row.expected))[:MOST_QUOTED]
    quotations: list[Block] = [quoted for row in furthest if (quoted := _quotation(row, sign))]
    listed = tabulate("Own-family texts on which a judge differs most from the others", rows, note)
    return [*fold_if_long(listed), *fold("Read those texts", quotations)]


def _quotation(found: Disagreement, sign: int) -> Quotation | None:
    """The text, with the own judge's score and reply first. None where the table has no texts."""
    rows = sorted(found.rows.to_dicts(), key=lambda row: row["judge"] != found.judge)
    side = "text" if "writer" in rows[0] else "text_a" if rows[0]["writer_a"] == found.writer else "text_b"
    if not (text := rows[0].get(side)):
        return None
    remarks = []
    for row in rows[:MOST_QUOTED]:
        score = 1 - row["score"] if row.get("writer_b") == found.writer else sign * row["score"]
        remarks.append((f"{row['judge']}: {score:g}", shorten(row.get("reply") or "", MOST_CHARACTERS)))
    return Quotation(shorten(text, MOST_CHARACTERS), f"{found.writer}, item {found.item}", remarks)


def _support(findings: Findings, unit: Unit) -> list[Block]:
    refits = (
        {
            "Dimension": row.dimension,
            "Judges": whose(row),
            "Without the judges from": row.without,
            "Effect": unit.estimate(row.estimate, row.ci),
            "Depends on them": "yes" if row.rests_on else None,
        }
        for row in sorted(findings.fit.refits, key=lambda row: (row.dimension or "", row.level != "pooled", row.name))
    )
    items = (
        {
            "Dimension": row.dimension,
            "Judges": whose(row),
            "Item": row.item,
            "Effect without it": unit.estimate(row.without),
        }
        for row in findings.fit.influential
    )
    note = (
        "An effect depends on a family of judges if, without them, less than half is left and the interval includes 0."
    )
    return [
        *fold_if_long(tabulate("Each effect with one family of judges left out", refits, note), 8),
        *fold_if_long(tabulate("The most influential items", items), 8),
    ]


def _trait(row: Explained) -> str:
    return _TRAITS.get(row.trait, row.trait)
