"""The tests that a registration commits to."""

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

_ADJUSTED = "the adjusted (ordinal) model, which allows for each judge's use of the scale"
_ALWAYS = "All are reported, whatever they show."


def planned_tests(study: Study, sample: Sequence[Text], named: Collection[str]) -> list[Block]:
    """`named` are the conditions whose names may be published."""
    settings = settings_of(study)
    usual = f"{percent(MARGIN)} of the scale (or {MARGIN_IN_SDS:g} standard deviations of the scores, if that is less)"
    margin = f"{settings.margin:g} rating points" if settings.margin else usual
    facts = _swap(settings, study) if settings.hands else _effect(settings, study, sample, named)
    facts += [
        (f"The set {name}.", f"The mean of {every(members)}.") for name, members in settings.dimension_sets.items()
    ]
    if settings.result_by:
        facts.append(
            ("The result in question.", f"The scores of {every(settings.result_by)}; other judges check them.")
        )
    facts.append(("Margin.", f"An own-family effect whose interval is within {margin} of zero is called negligible."))
    return [Facts(facts), *_looks(settings, len({text.item for text in sample}))]


def _effect(settings: Settings, study: Study, sample: Sequence[Text], named: Collection[str]) -> list[tuple[str, str]]:
    conditions = {text.condition for text in sample if text.condition}
    secondary = "The effect by family and by judge, the additive model, the writers' ranking, and diagnostics."
    if len(conditions) > 1:
        baseline = settings.baseline or min(conditions)
        baseline = baseline if baseline in named else "the condition whose name sorts first"
        contrast = settings.contrast or "each other condition"
        primary = (
            f"The pooled bump: how much more of the shift from {baseline} to {contrast} "
            "judges see in their own family's texts than other judges see in the same texts."
        )
        secondary = f"Each judge's shift for each writer and task. {secondary}"
    else:
        primary = "The pooled own-family effect: how much higher judges score their own family's texts than the other "
        primary += "judges' scores imply."
    outcome = []
    if settings.outcome:
        kind = "set of dimensions" if settings.outcome in settings.dimension_sets else "dimension"
        outcome = [("Outcome.", f"The {kind} {settings.outcome}. The others are secondary.")]
    elif len(study.judge.dimensions) > 1:
        outcome = [("Outcome.", "Every dimension. The test is significant if it is so on any of them.")]
    test = f"Two-sided at {settings.alpha:g}, by {_ADJUSTED}, with Holm's correction over the effects shown together."
    return [("Primary.", primary), *outcome, ("Test.", test), ("Secondary.", f"{secondary} {_ALWAYS}")]


def _swap(settings: Settings, study: Study) -> list[tuple[str, str]]:
    first, second, *more = settings.hands
    contrast = (
        "For each item, D is the mean score that judges give their own versions, once each judge's and each version's "
        "mean on that item is removed."
        if more
        else f"For each item, a judge's d is its score for {first}'s version minus its score for {second}'s. D is the "
        f"d of {first}'s judge minus the d of {second}'s judge."
    )
    contrast += " The scores are the fine ones." * study.judge.fine
    contrast += " They are averaged over the dimensions." * (len(study.judge.dimensions) > 1)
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
        "D by group and on the top class alone; each judge's d, two-sided; each writer's judge against any outside "
        f"judge; class counts; and the own-family effect by {_ADJUSTED}. {_ALWAYS}"
    )
    return [("Primary.", contrast), ("Test.", test), ("Verdict.", verdict), ("Secondary.", secondary)]


def _looks(settings: Settings, items: int) -> list[Block]:
    if not (looks := settings.looks):
        return [Paragraph("Every sampled item is run. There is no early stop.")]
    rows = [_look(looks, look, size, settings) for look, size in enumerate(looks.sizes(items), 1)]
    until = "the test is significant" if looks.until == "test" else "the verdict is settled"
    told = f"The data are analysed {looks.count} times (looks). The study stops at the first look at which {until}"
    return [Paragraph(told + ", or for futility" * looks.futility + "."), *tabulate("Planned looks", rows)]


def _look(looks: Looks, look: int, size: int, settings: Settings) -> dict[str, Cell]:
    floor = decimal(looks.floor(look)) if looks.futility and look < looks.count else None
    row: dict[str, Cell] = {"Look": look, "Items": size}
    row["Alpha spent, at most"] = decimal(looks.allowed(look, settings.alpha), 4)
    if settings.hands:
        return row | {"Stop for futility if z is below": floor}
    level = decimal(nominal_alpha(looks, look, settings.alpha), 4)
    return row | {"Level of this look's test": level, "Stop for futility if the size of z is below": floor}
