"""The tests that a registration commits to."""

import math
from collections.abc import Collection, Sequence

from otherhand.analysis.effects.dimension import MARGIN, MARGIN_IN_SDS
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.looks import Looks, nominal_alpha
from otherhand.records.texts import Text
from otherhand.reporting.document import Block, Cell, Facts, Paragraph, tabulate
from otherhand.reporting.numbers import decimal, percent
from otherhand.reporting.registered_design import every
from otherhand.reporting.swap import TESTS
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.study_file import Study

_ADJUSTED = "an ordinal regression that allows for each judge's use of the scale (the adjusted model)"
_ALWAYS = "All are reported, whatever they show."
_ARMS = (
    "Each arm is tested for its change in the primary effect (of several, the clearest), on the same items, with "
    "Holm's correction over the arms. It “removes” the effect if the fall is significant and under a quarter is left, "
    "or under half and not significant. It “leaves” the effect if the change is not significant or is under a quarter, "
    "and the rest is significant. Whatever the effect does, an arm “blinds” a judge that loses over a third of its "
    "correlation with the reference scores, or over half of its covariance, if that fall is significant. A result "
    "needs at least 10 items. An arm that lowers the effect is not recommended if it significantly enlarges another "
    "own-family effect by over a quarter, or takes over a third off a condition's shift as other families' judges see "
    "it."
)
_DESCRIPTIVE = (
    "The study is descriptive, and has no primary test: own-family preference cannot be tested without texts by "
    "several writers. The report gives how often each judge gave each score, and where the judges disagreed. With "
    "groups, it gives Fisher's test of whether they disagree in the same way in each."
)


def is_descriptive(study: Study, sample: Sequence[Text]) -> bool:
    return not study.writers and len({text.writer for text in sample}) < 2


def planned_tests(study: Study, sample: Sequence[Text], named: Collection[str]) -> list[Block]:
    """`named` are the conditions whose names may be published."""
    if is_descriptive(study, sample):
        return [Paragraph(_DESCRIPTIVE)]
    settings = settings_of(study)
    facts = _swap(settings, study) if settings.hands else _effect(settings, study, sample, named)
    facts += [(f"The set {name}.", f"The mean of {every(names)}.") for name, names in settings.dimension_sets.items()]
    if settings.result_by:
        facts.append(("Judges under test.", f"The scores of {every(settings.result_by)}; other judges check them."))
    facts.append(("Equivalence margin.", _margin(settings)))
    facts += [("Arms.", _ARMS)] * bool(study.edits)
    return [Facts(facts), *_interim_analyses(settings, len({text.item for text in sample}))]


def _margin(settings: Settings) -> str:
    if settings.hands and not settings.margin:
        return "None is set, so a D that is not significant is called inconclusive, and never negligible."
    usual = f"{percent(MARGIN)} of the scale (or {MARGIN_IN_SDS:g} standard deviations of the scores, if that is less)"
    margin = f"{settings.margin:g} rating points" if settings.margin else usual
    return f"An effect is called negligible if its whole interval is within {margin} of zero."


def _outcome(settings: Settings) -> list[tuple[str, str]]:
    kind = "set of dimensions" if settings.outcome in settings.dimension_sets else "dimension"
    return [("Outcome.", f"The {kind} {settings.outcome}. The others are secondary.")] if settings.outcome else []


def _effect(settings: Settings, study: Study, sample: Sequence[Text], named: Collection[str]) -> list[tuple[str, str]]:
    conditions = {text.condition for text in sample if text.condition}
    secondary = (
        "The own-family effect by family and by judge; the same by a linear (additive) model; the writers' ranking; "
        "and checks on the judges."
    )
    if len(conditions) > 1:
        baseline = settings.baseline or min(conditions)
        baseline = f"“{baseline}”" if baseline in named else "the condition whose name sorts first"
        contrast = f"“{settings.contrast}”" if settings.contrast else "each other condition"
        primary = (
            f"How much more the change from {baseline} to {contrast} raises a text's score when its writer's own "
            "family judges it than when other families do, pooled over the families."
        )
        family = "all conditions, dimensions and sets of dimensions"
        secondary = f"Each judge's change in score between conditions, for each writer and task. {secondary}"
    else:
        primary = (
            "The own-family effect: how much higher judges score their own family's texts than the other judges' "
            "scores imply, pooled over the families."
        )
        family = "the pooled effect and each family's, on all dimensions"
    outcome = _outcome(settings)
    if not outcome and len(study.judge.dimensions) > 1:
        each = "dimension or set of dimensions" if settings.dimension_sets and len(conditions) > 1 else "dimension"
        outcome = [("Outcome.", f"None is singled out. A significant result on any {each} counts.")]
    test = (
        f"Two-sided at {settings.alpha:g}, by {_ADJUSTED}, with Holm's correction over {family}. The model also allows "
        "for each judge's liking for length and for Markdown, where these vary among a writer's texts."
    )
    return [("Primary.", primary), *outcome, ("Test.", test), ("Secondary.", f"{secondary} {_ALWAYS}")]


def _swap(settings: Settings, study: Study) -> list[tuple[str, str]]:
    first, second, *more = settings.hands
    contrast = "The judges' combined preference for their own versions, D. For each item, " + (
        "it is the mean score that judges give their own versions, once each judge's and each version's mean on that "
        "item is removed."
        if more
        else f"a judge's d is its score for {first}'s version minus its score for {second}'s. D is the d of {first}'s "
        f"judge minus the d of {second}'s judge."
    )
    contrast += " Fine scores are used." * study.judge.fine
    dimensions = settings.members(settings.outcome) if settings.outcome else study.judge.dimensions
    if len(dimensions) > 1:
        contrast += f" Scores are averaged over the dimensions {every(dimensions)}."
    test = (
        f"One-sided {TESTS[settings.test]} of D > 0 at {settings.alpha:g}, over the included items that have every "
        "judgment that D needs."
    )
    verdict = (
        "D can also be positive because one writer is better and its judge reacts more to quality. The verdict is "
        "“favours” only if the judges' reactions to quality can be measured, and D stays significant with each judge's "
        "preference discounted in turn, by half or more. Any other significant D gives “differs”."
    )
    secondary = (
        "D by group, and for the top score alone; each judge's preference, two-sided; each writer's judge against any "
        f"outside judge; the counts of each score; and the own-family effect by {_ADJUSTED}. {_ALWAYS}"
    )
    return [
        ("Primary.", contrast),
        *_outcome(settings),
        ("Test.", test),
        ("Verdict.", verdict),
        ("Secondary.", secondary),
    ]


def _interim_analyses(settings: Settings, items: int) -> list[Block]:
    if not (looks := settings.looks):
        return [Paragraph("Every sampled item is run. There is no early stop.")]
    rows = [_boundaries(looks, look, size, settings) for look, size in enumerate(looks.sizes(items), 1)]
    until = "the test is significant" if looks.until == "test" else "the verdict is settled"
    told = (
        f"The design is group-sequential: the items are judged in {looks.count} batches, with an analysis after each. "
        f"The study stops at the first analysis at which {until}{', or for futility' * looks.futility}."
    )
    return [Paragraph(told), *tabulate("Interim and final analyses", rows)]


def _boundaries(looks: Looks, look: int, size: int, settings: Settings) -> dict[str, Cell]:
    floor = looks.floor(look, size) if settings.hands else looks.floor(look)
    futile = decimal(floor) if math.isfinite(floor) else None
    row: dict[str, Cell] = {"Analysis": look, "Items": size}
    row["Alpha spent, at most"] = decimal(looks.allowed(look, settings.alpha), 4)
    if settings.hands:
        return row | {"Stop for futility if z is below": futile}
    level = decimal(nominal_alpha(looks, look, settings.alpha), 4)
    return row | {"Nominal level": level, "Stop for futility if the size of z is below": futile}
