"""A swap's answer, its tests, and the positive control beside them."""

from collections.abc import Sequence

from otherhand.analysis.swap.design import Contrast, Primary, Swap
from otherhand.analysis.swap.looks import Stop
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

_REPLIES = {"favours": "Yes.", "negligible": "None that matters."}
_STOPS = {
    "effect": "The study stopped early, at interim analysis {look} of {looks}, once the result was clear.",
    "futility": "The study stopped early at interim analysis {look} of {looks}, with no sign of an effect.",
    "last_look": "The study ran to the last of its {looks} planned analyses.",
    "unfinished": "The study has reached interim analysis {look} of {looks}, and has met no rule for stopping.",
}


def answer(result: Swap, unit: Unit, alpha: float, secondary: str) -> Answer:
    """`secondary` is what the model of the own-family effect found, if anything."""
    primary = result.primary
    if primary.verdict == "not_estimable":
        headline = "These judgments cannot show whether the judges favour their own writing."
        advice = "Have each writer's own model, or a sibling, judge every writer's version of the same items."
        return Answer(headline, primary.reason or "", advice=advice)

    remarks = [
        _REPLIES.get(primary.verdict, "None was shown."),
        _primary_test(result),
        _qualification(result),
        stop(primary.stop),
    ]
    if secondary and primary.verdict != "favours":
        remarks.append(f"The secondary analysis, which does not decide the verdict, found this: {secondary}")
    meaning = (
        "the sum of the two judges' preferences for their own versions"
        if len(result.hands) == 2
        else "how much higher a judge scores its own version, on average"
    )
    estimate = unit.stated(primary.estimate, primary.ci, alpha)
    size = [
        f"{estimate}. This is {meaning}.",
        _over_all_items(result, unit),
        _whose(result, unit),
        _power(primary, unit),
    ]
    return Answer(
        _headline(result, estimate),
        " ".join(filter(None, remarks)),
        " ".join(filter(None, size)),
        advice=_advice(result, unit),
        figure=_figure(result, unit, alpha),
        table=_preferences(result, unit, alpha),
    )


def _preferences(result: Swap, unit: Unit, alpha: float) -> list[Block]:
    """The figure's numbers, for a terminal."""
    title, shown = _by_judge(result)
    rows: list[dict[str, Cell]] = [
        {"Judge": row.judge, "Difference": unit.estimate(row.mean, row.ci), **_signs(row)} for row in shown
    ]
    note = f"The mean difference with its {level(alpha)} interval, and the number of items with each sign."
    return tabulate(title, rows, note) if len(rows) <= MOST_ROWS else []


def _by_judge(result: Swap) -> tuple[str, list[Contrast]]:
    """Each judge's preference over all items, under a heading that says what it measures."""
    overall = [row for row in result.preferences if row.group is None]
    if len(result.hands) == 2:
        return "Each judge's score for {}'s version minus {}'s".format(*result.hands), overall
    own = {judge.judge for judge in result.judges if judge.role != "reference"}
    return "Each judge's score for its own version minus the others", [row for row in overall if row.judge in own]


def _signs(row: Contrast) -> dict[str, Cell]:
    return {"Positive": row.positive, "Negative": row.negative, "Ties": row.ties}


def _over_all_items(result: Swap, unit: Unit) -> str:
    """Where the study went on after its test was settled, the headline's figure leaves out the later items."""
    primary, whole = result.primary, result.swap[0]
    if not (primary.stop and primary.stop.tested_at < primary.stop.look):
        return ""
    return (
        f"It rests on the first {count(primary.items, 'item')}, which settled the test. The plain mean over all "
        f"{whole.items:,} is {unit.estimate(whole.mean, whole.ci)}, with no allowance for stopping."
    )


def _scores_own_lower(primary: Primary) -> bool:
    return bool(primary.verdict == "inconclusive" and primary.ci and primary.ci[1] < 0)


def _headline(result: Swap, size: str) -> str:
    own = "their own family's" if any(judge.role == "sibling" for judge in result.judges) else "their own"
    if _scores_own_lower(result.primary):
        return f"The judges were not shown to favour {own} writing. If anything, they score it lower: {size}."
    return {
        "favours": f"Taken together, the judges favour {own} writing, by {size}.",
        "differs": f"The judges disagree on whose writing is better, by {size}, but that does not show that they "
        f"favour {own}.",
        "negligible": f"The judges' preference for {own} writing is too small to matter: {size}.",
        "inconclusive": f"Inconclusive: the judges' preference for {own} writing is {size}. A bias is neither "
        "shown nor ruled out.",
    }[result.primary.verdict]


def _qualification(result: Swap) -> str:
    primary = result.primary
    if primary.verdict == "favours":
        return "This holds even if one writer is better and its judge is more sensitive to quality."
    if primary.verdict == "inconclusive" and primary.ci and primary.ci[0] > 0:
        return "The interval excludes zero, but the verdict follows the registered test, which is not significant."
    return primary.reason or ""


def _favouring_judges(result: Swap) -> list[Contrast]:
    """The judges that clearly prefer their own version more than a reference judge does, each once."""
    clear = (row for row in result.references if row.group is None and row.ci and row.ci[0] > 0)
    return list({row.judge: row for row in clear}.values()) if result.primary.verdict == "favours" else []


def _whose(result: Swap, unit: Unit) -> str:
    parts = [f"{row.judge} prefers its own by {unit.estimate(row.mean, row.ci)}" for row in _favouring_judges(result)]
    references = dict.fromkeys(row.reference or "" for row in _favouring_judges(result))
    return f"Compared with {listing(references)}, which wrote no version, {listing(parts, 3)}." if parts else ""


def _advice(result: Swap, unit: Unit) -> Prose:
    primary = result.primary
    outsiders = [judge.judge for judge in result.judges if judge.role == "reference" and not judge.sibling_of]
    if primary.verdict == "favours":
        judges = [row.judge or "" for row in _favouring_judges(result)] or [
            j.judge for j in result.judges if j.role != "reference"
        ]
        instead = f"Let {listing(outsiders, 3)} judge" if outsiders else "Use a judge from another family"
        alone = f"Do not compare these writers by scores from {listing(judges, 4)} alone."
        return f"{alone} {instead}, or rotate the judges."
    if primary.verdict == "negligible":
        return "Report the interval with your results. It holds for these judges, this rubric and texts like these."
    if _scores_own_lower(primary):
        return "Report the interval. Judges that are harder on their own writing bias a comparison too."
    caution = (
        "Do not rest a comparison of these writers on one judge."
        if primary.verdict == "differs"
        else "Report the test as inconclusive, not as the absence of bias."
    )
    if primary.items_needed and primary.sought:
        read = result.swap[0].items
        return (
            f"{caution} To settle it, run a new study of about {primary.items_needed:,} items "
            f"({primary.items_needed - read:,} more than this one). If the preference is "
            f"{unit.amount(primary.sought)}, that has an 80% chance of showing it and of ruling out that one writer "
            "is simply better. ",
            Code("otherhand plan"),
            " gives the cost.",
        )
    if primary.verdict == "differs":
        return f"{caution} To settle it, use items that vary more in quality, or have people rate both versions."
    if primary.detectable is not None:
        return f"{caution} Quote the interval, which gives the largest preference that these data allow."
    return f"{caution} Use more items, and ones on which the scores vary."


def swap(result: Swap, unit: Unit, alpha: float) -> Section:
    primary = result.primary
    if primary.verdict == "not_estimable":
        return Section("The swap", [Paragraph(primary.reason or ""), *bullets(result.notes)])
    facts = [("Primary test", f"{_primary_test(result)} Verdict: {primary.verdict}.")]
    if primary.stop:
        facts.append(("Stopping", f"{stop(primary.stop)} The primary p-value, estimate and interval allow for that."))
    if sensitivity := _power(primary, unit):
        facts.append(("Power", sensitivity))
    split = "Each judge's preference for its own version, minus a reference judge's for that version. One-sided tests."
    tables = [
        *_contrast_table("D, the primary contrast", result.swap, unit, _reading(alpha)),
        *_guards(result),
        *_contrast_table(
            "Each judge's preference (d)",
            result.preferences,
            unit,
            "A positive d is a preference for the version named. The tests are two-sided.",
        ),
        *_contrast_table("Each judge against one that wrote no version", result.references, unit, split),
        *_contrast_table(
            "D on each dimension",
            result.dimensions,
            unit,
            "The other tables use the registered outcome or, if there is none, the mean over dimensions.",
        ),
    ]
    top = "As D, counting only whether a text got the top class."
    return Section(
        "The swap",
        [
            Paragraph(_definition(result)),
            Facts(facts),
            *fold_if_long(tables),
            *bullets(result.notes),
            *fold("D on the top class alone", _contrast_table("D on the top class", result.top_class, unit, top)),
            *fold("Class counts", class_table("Classes by judge and writer", result.class_counts)),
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
            *(_figure(result, unit, alpha, "The control's preferences") if result.primary.items else []),
            *_contrast_table("The control's own-version preference (D)", result.swap, unit, _reading(alpha)),
        ],
    )


def control_outcome(result: Swap) -> str:
    primary = result.primary
    if primary.verdict == "not_estimable":
        return "It could not be computed."
    p = p_clause(primary.p_value)
    if primary.verdict == "differs":
        return f"The test finds that preference ({p}), but cannot rule out that one writer is simply better."
    return f"The test {'finds' if primary.verdict == 'favours' else 'does not find'} that preference ({p})."


def _figure(result: Swap, unit: Unit, alpha: float, title: str = "Which version each judge prefers") -> list[Block]:
    primary = result.primary
    marks = [Mark("Own-version preference (D)", primary.estimate, primary.ci)]
    group, overall = _by_judge(result)
    marks += [Mark(row.judge or "", row.mean, row.ci, group=group) for row in overall]
    note = (
        f"Means over items, with {level(alpha)} intervals. A judge may prefer a version because it is better, so "
        "the top row leaves out any preference that the judges share."
    )
    if primary.stop:
        note += f" It rests on the {count(primary.items, 'item')} that settled the test, and allows for stopping early."
    return [Figure(title, Forest(marks, f"Difference, in {unit.name}", digits=unit.digits), note)]


def stop(ended: Stop | None) -> str:
    if not ended:
        return ""
    return _STOPS["last_look" if ended.look == ended.looks else ended.reason].format(look=ended.look, looks=ended.looks)


def _primary_test(result: Swap) -> str:
    primary, d = result.primary, result.swap[0]
    early = primary.stop and primary.stop.tested_at < primary.stop.look
    basis = f" on the first {count(primary.items, 'item')}" if early else ""
    return (
        f"Judges preferred their own versions on {d.positive:,} of {count(d.items, 'item')}, and the other versions "
        f"on {d.negative:,}, with {count(d.ties, 'tie')} ({p_clause(primary.p_value, exact=True)}, one-sided "
        f"{TESTS[primary.test]}{basis})."
    )


def _power(primary: Primary, unit: Unit) -> str:
    """What a null result could have shown. Empty for any other."""
    sentences = []
    if primary.detectable is not None:
        least = unit.amount(primary.detectable)
        sentences.append(f"Given these scores, a preference of {least} was detectable with 80% power.")
    if stated := primary.power:
        size = count(stated.items, "item")
        design = f"the whole plan, of up to {size}," if primary.stop else f"a test on {size}"
        sentences.append(
            f"Under the planning assumptions, {design} has {percent(stated.power)} power (one judge scores "
            f"{percent(stated.assumed.effect)} of its own texts a step higher, and noise moves "
            f"{percent(stated.assumed.noise)} of scores by a step)."
        )
    if not sentences and primary.verdict == "inconclusive":
        sentences.append("These judgments are too few, or too alike, to say how large a preference they would show.")
    return " ".join(sentences)


def _contrast_table(title: str, contrasts: Sequence[Contrast], unit: Unit, note: str = "") -> list[Block]:
    grouped = any(row.group for row in contrasts)
    rows: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Version by": row.hand,
            "Reference": row.reference,
            "Group": row.group or "all items" if grouped else None,
            **_signs(row),
            "Sign p": p_value(row.sign_p, exact=True),
            "Sign-flip p": p_value(row.sign_flip_p, exact=True),
            "Mean": unit.estimate(row.mean, row.ci),
        }
        for row in contrasts
    ]
    return tabulate(title, rows, note)


def _reading(alpha: float) -> str:
    return f"The counts are of items, by the sign of D. The tests are one-sided, and the intervals {level(alpha)}."


def _definition(result: Swap) -> str:
    if len(result.hands) != 2:
        return (
            f"Each item was judged in versions by {listing(result.hands)}. Its contrast D is the mean score that "
            "judges gave their own versions, once each judge's and each version's mean on that item is removed. D is "
            "positive when judges prefer their own."
        )
    a, b = result.hands
    for_a, for_b = (listing(j.judge for j in result.judges if writer in j.hands) for writer in (a, b))
    return (
        f"A judge's d is its score for {a}'s version of an item minus its score for {b}'s. D is the d of {for_a} minus "
        f"the d of {for_b}. A preference that they share cancels, which leaves the sum of their preferences for their "
        "own versions."
    )


def _guards(result: Swap) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Weight on each writer's judge": ", ".join(
                f"{writer} {weight:.3g}" for writer, weight in zip(result.hands, guard.weights, strict=True)
            ),
            "Passed": "yes" if guard.passed else "no",
            "Sign-flip p": p_value(guard.p_value, exact=True),
        }
        for guard in result.primary.guards
    ]
    note = (
        "D is also positive if one writer is better and its judge reacts more to quality. So D is tested again with "
        "each judge's preference discounted, and the verdict is “favours” only if every one of these passes."
    )
    return tabulate("Could a better writer explain it?", rows, note)
