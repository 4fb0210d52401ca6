"""A swap's answer, its tests, and the positive control beside them."""

from collections.abc import Sequence

from otherhand.analysis.swap.design import Contrast, Primary, Swap
from otherhand.reporting.document import (
    MOST_ROWS,
    Answer,
    Block,
    Cell,
    Code,
    Facts,
    Figure,
    Forest,
    Mark,
    Paragraph,
    Prose,
    Section,
    Strong,
    bullets,
    fold,
    fold_if_long,
    tabulate,
)
from otherhand.reporting.numbers import count, listing, p_clause, p_value, percent
from otherhand.reporting.panel import class_table
from otherhand.reporting.units import Unit, level

TESTS = {"sign": "exact sign test", "sign_flip": "exact sign-flip test"}

_STOPS = {
    "effect": "The study stopped at look {look} of {looks}, for a clear effect.",
    "futility": "The study stopped at look {look} of {looks}, because more items were unlikely to show an effect.",
    "last_look": "The study ran to the last of its {looks} planned looks.",
    "unfinished": "The study has reached look {look} of {looks}, and has not yet met a rule for stopping.",
}


def swap(result: Swap, unit: Unit, alpha: float) -> Section:
    primary = result.primary
    if primary.verdict == "not_estimable":
        return Section("The hand swap", [Paragraph(primary.reason or ""), *bullets(result.notes)])
    facts = [("Primary test", f"{tally(result)}; {tested(primary)}. Verdict: {primary.verdict}.")]
    if primary.stop:
        facts.append(
            ("Planned looks", f"{stop(primary)} The primary p-value, estimate and interval allow for the looks.")
        )
    if sensitivity := power(primary, unit):
        facts.append(("Power", sensitivity))
    split = "Each judge's preference for its own hand, less a reference judge's for the same hand. One-sided."
    tables = [
        *contrast_table("D, the primary contrast", result.swap, unit, _reading(alpha)),
        *_guards(result),
        *contrast_table("Each judge's d", result.preferences, unit, "Two-sided. A positive d prefers the hand named."),
        *contrast_table("D split by a reference judge", result.references, unit, split),
        *contrast_table("D on each dimension", result.dimensions, unit, "Every other figure is on their mean."),
    ]
    top = "As D, counting only whether a text got the top class."
    return Section(
        "The hand swap",
        [
            Paragraph(_definition(result)),
            Facts(facts),
            *fold_if_long(tables),
            *bullets(result.notes),
            *fold("D on the top class alone", contrast_table("D on the top class", result.top_class, unit, top)),
            *fold("Class counts", class_table("Classes by judge and hand", result.class_counts)),
        ],
    )


def control(result: Swap, alpha: float) -> Section:
    introduction = (
        Strong("This is a check on the method, not a finding about the judges."),
        " Each writer also scored every text by how likely it found the words. A language model is known to find its "
        "own wording likelier, so there should be a preference here. ",
        control_outcome(result),
    )
    unit = Unit("log-likelihood per token", "in log-likelihood", 3)
    return Section(
        "Positive control",
        [
            Paragraph(introduction),
            *(figure(result, unit, alpha, "The control's preferences") if result.primary.items else []),
            *contrast_table("D for the positive control", result.swap, unit, _reading(alpha)),
        ],
    )


def control_outcome(result: Swap) -> str:
    primary = result.primary
    if primary.verdict == "not_estimable":
        return "It could not be computed."
    p = p_clause(primary.p_value)
    if primary.verdict == "differs":
        return f"Its D is significant ({p}), though the stricter verdict is only that the scorers differ."
    return f"The test finds it ({p})." if primary.verdict == "favours" else f"The test does not find it ({p})."


def figure(result: Swap, unit: Unit, alpha: float, title: str = "The swap at a glance") -> list[Block]:
    primary = result.primary
    marks = [Mark("D, the own-hand contrast", primary.estimate, primary.ci)]
    overall = [row for row in result.preferences if row.group is None]
    if len(result.hands) == 2:
        group = "How far each judge prefers {} to {}".format(*result.hands)
    else:
        group = "How far each judge prefers its own hand to the rest"
        own = {judge.judge for judge in result.judges if judge.role != "reference"}
        overall = [row for row in overall if row.judge in own]
    marks += [Mark(row.judge or "", row.mean, row.ci, group=group) for row in overall]
    note = (
        f"Means over items, with {level(alpha)} intervals. A judge may prefer a hand because it is better; D is what "
        "is left when the judges' shared preference cancels."
    )
    return [Figure(title, Forest(marks, f"Difference, in {unit.name}", digits=unit.digits), note)]


def tested(primary: Primary) -> str:
    early = primary.stop and primary.stop.tested_at < primary.stop.look
    basis = f" on the first {count(primary.items, 'item')}" if early else ""
    return f"{p_clause(primary.p_value)} by the one-sided {TESTS[primary.test]}{basis}"


def stop(primary: Primary) -> str:
    ended = primary.stop
    return _STOPS[ended.reason].format(look=ended.look, looks=ended.looks) if ended else ""


def tally(result: Swap) -> str:
    d = result.swap[0]
    return (
        f"On {d.positive:,} of {count(d.items, 'item')} the scores leant towards the judges' own hands, on "
        f"{d.negative:,} away from them, and on {d.ties:,} neither way"
    )


def power(primary: Primary, unit: Unit) -> str:
    """What a null result could have shown. Empty for any other."""
    sentences = []
    if primary.detectable is not None:
        least = unit.amount(primary.detectable)
        sentences.append(f"Given how D varied, a mean of {least} would have been found four times in five.")
    if stated := primary.power:
        size = count(stated.items, "item")
        design = f"the whole plan, of up to {size}," if primary.stop else f"a test on {size}"
        sentences.append(
            f"If one judge raises {percent(stated.assumed.effect)} of its own texts by a class and "
            f"{percent(stated.assumed.noise)} of judgments stray by one, {design} has {percent(stated.power)} power."
        )
    if not sentences and primary.verdict == "inconclusive":
        sentences.append("These judgments are too few, or too alike, to say how large a preference they would show.")
    return " ".join(sentences)


def contrast_table(title: str, contrasts: Sequence[Contrast], unit: Unit, note: str = "") -> list[Block]:
    grouped = any(row.group for row in contrasts)
    rows: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Hand": row.hand,
            "Reference": row.reference,
            "Group": row.group or "all items" if grouped else None,
            "Up": row.positive,
            "Down": row.negative,
            "Ties": row.ties,
            "Sign p": p_value(row.sign_p),
            "Sign-flip p": p_value(row.sign_flip_p),
            "Mean": unit.estimate(row.mean, row.ci),
        }
        for row in contrasts
    ]
    return tabulate(title, rows, note)


def _reading(alpha: float) -> str:
    return f"Items on which D is above, below and at zero; one-sided tests; the mean with its {level(alpha)} interval."


def _definition(result: Swap) -> str:
    if len(result.hands) != 2:
        return (
            f"Each item was judged in {len(result.hands)} hands: {listing(result.hands)}. Its contrast D is the mean "
            "of the scores that judges gave their own hands, once each judge's and each text's mean on that item is "
            "removed. D is positive when judges lean to their own."
        )
    a, b = result.hands
    for_a, for_b = (listing(j.judge for j in result.judges if hand in j.hands) for hand in result.hands)
    return (
        f"A judge's d is its score for an item in {a}'s hand less its score for the same item in {b}'s. D is the d of "
        f"{for_a} less the d of {for_b}. A preference that they share cancels, which leaves the sum of their "
        "preferences for their own hands."
    )


def _guards(result: Swap) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Weight on each hand's judge": ", ".join(
                f"{hand} {weight:.3g}" for hand, weight in zip(result.hands, guard.weights, strict=True)
            ),
            "Passed": "yes" if guard.passed else "no",
            "Sign-flip p": p_value(guard.p_value),
        }
        for guard in result.primary.guards
    ]
    note = (
        "D is also positive if one hand is better and its judge reacts more to quality. So D is tested again with "
        "each judge's preference discounted, and the verdict is “favours” only if every one of these passes."
    )
    return tabulate("Guards against a steeper judge", rows, note)


_ADVICE: dict[str, Prose] = {
    "favours": "Do not let these judges compare their own texts with others'. Use a judge from outside their families, "
    "or report the outsiders' scores beside theirs.",
    "differs": "Which hand wins may depend on the judge, so do not rest a comparison on one of them. Judges from other "
    "families would show whether one hand is simply better.",
    "negligible": "Report the interval with your results. It holds for these judges, this rubric and texts like these.",
    "inconclusive": (
        "Report this as inconclusive, with its power, not as the absence of bias. To settle it, run a larger study: ",
        Code("otherhand plan"),
        " gives its power and cost beforehand.",
    ),
    "not_estimable": "Have each hand's own model, or a sibling, judge the same items in every hand.",
}


def answer(result: Swap, unit: Unit, alpha: float, secondary: str) -> Answer:
    """`secondary` is what the model of the own-family effect found, if anything."""
    primary = result.primary
    advice = _ADVICE[primary.verdict]
    if primary.verdict == "not_estimable":
        return Answer(
            "These judgments cannot show whether the judges favour their own writing.",
            primary.reason or "",
            advice=advice,
        )

    own = "their own family's" if any(judge.role == "sibling" for judge in result.judges) else "their own"
    headline, verdict = {
        "favours": (
            f"Taken together, the judges favour {own} writing.",
            "That allows for one judge reacting up to twice as much to quality as another.",
        ),
        "differs": (
            f"The judges differ over whose writing is better, but that does not show that they favour {own}.",
            primary.reason,
        ),
        "negligible": (f"Taken together, any preference of the judges for {own} writing is too small to matter.", ""),
        "inconclusive": (
            f"Inconclusive: no preference of the judges for {own} writing was shown, but one may have been missed.",
            "",
        ),
    }[primary.verdict]
    if primary.verdict == "inconclusive" and primary.ci and primary.ci[1] < 0:
        headline = f"No preference of the judges for {own} writing was shown: if anything, they lean away from it."
        advice = (
            "Report the interval. A lean away from one's own hand was not the test's question, and moves scores too."
        )
    remarks = [f"{tally(result)}; {tested(primary)}.", verdict, stop(primary)]
    if secondary and primary.verdict != "favours":
        remarks.append(f"The secondary analysis, which does not decide the verdict, found this: {secondary}")
    meaning = (
        "the two judges' preferences for their own hands, added together"
        if len(result.hands) == 2
        else "the lift that a judge gives its own hand"
    )
    size = f"D, {meaning}, averages {unit.stated(primary.estimate, primary.ci, alpha)}. {power(primary, unit)}"
    overall = [row for row in result.preferences if row.group is None]
    return Answer(
        headline,
        " ".join(filter(None, remarks)),
        size.strip(),
        advice=advice,
        figure=figure(result, unit, alpha),
        table=contrast_table("Each judge's preference for a hand", overall, unit) if len(overall) <= MOST_ROWS else [],
    )
