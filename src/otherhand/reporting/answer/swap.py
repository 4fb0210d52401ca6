"""The answer of a hand swap."""

from otherhand.analysis.swap import Swap
from otherhand.reporting.answer.parts import MOST_ROWS, Answer
from otherhand.reporting.document import Code, Prose
from otherhand.reporting.sections import swap as section
from otherhand.reporting.sections.units import Unit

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
    remarks = [f"{section.tally(result)}; {section.tested(primary)}.", verdict, section.stop(primary)]
    if secondary and primary.verdict != "favours":
        remarks.append(f"The secondary analysis, which does not decide the verdict, found this: {secondary}")
    meaning = (
        "the two judges' preferences for their own hands, added together"
        if len(result.hands) == 2
        else "the lift that a judge gives its own hand"
    )
    size = f"D, {meaning}, averages {unit.stated(primary.estimate, primary.ci, alpha)}. {section.power(primary, unit)}"
    overall = [row for row in result.preferences if row.group is None]
    return Answer(
        headline,
        " ".join(filter(None, remarks)),
        size.strip(),
        advice=advice,
        figure=section.figure(result, unit, alpha),
        table=section.contrast_table("Each judge's preference for a hand", overall, unit)
        if len(overall) <= MOST_ROWS
        else [],
    )
