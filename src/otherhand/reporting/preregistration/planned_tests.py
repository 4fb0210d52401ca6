"""The tests that a registration commits to, and their power."""

from collections.abc import Mapping, Sequence

from otherhand.analysis.effects.estimate import MARGIN, MARGIN_IN_SDS
from otherhand.analysis.settings import Settings
from otherhand.records.texts import Text
from otherhand.reporting.document import Block, Cell, Facts, Paragraph, Section
from otherhand.reporting.numbers import decimal, percent
from otherhand.reporting.screens.power import assumptions
from otherhand.reporting.sections.blocks import tabulate
from otherhand.reporting.sections.swap import TESTS
from otherhand.stats.looks import Looks
from otherhand.stats.power import StatedPower
from otherhand.study.schema import Study

_ADJUSTED = "the adjusted (ordinal) model, which allows for each judge's use of the scale"


def planned_tests(study: Study, sample: Sequence[Text]) -> list[Block]:
    settings = Settings.of(study)
    usual = f"{percent(MARGIN)} of the scale (or {MARGIN_IN_SDS:g} standard deviations of the scores, if that is less)"
    margin = f"{settings.margin:g} rating points" if settings.margin else usual
    negligible = f"An own-family effect whose interval lies no further from zero than {margin} is called negligible."
    if settings.hands:
        return [
            Facts([*_swap(settings), ("Margin.", negligible)]),
            *_looks(settings.looks, len(sample), settings.alpha),
        ]
    level = f"by {_ADJUSTED}; two-sided at {settings.alpha:g}, with Holm's correction over the effects shown together."
    level += " It is significant if it is so on any dimension." * (len(study.judge.dimensions) > 1)
    secondary = "The same effect by family and by judge, the additive model, the writers' ranking, and diagnostics"
    conditions = set(study.write.conditions if study.write else (t.condition for t in sample if t.condition))
    if len(conditions) > 1:
        baseline = settings.baseline or min(conditions)
        primary = (
            f"The pooled bump: how much more the own family's texts shift from {baseline} than others see, {level}"
        )
        secondary = f"Each judge's shift for each writer and task, and the own-family excess. {secondary}"
    else:
        primary = f"The pooled own-family effect, {level}"
    return [Facts([("Primary.", primary), ("Secondary.", f"{secondary}, {_ALWAYS}"), ("Margin.", negligible)])]


_ALWAYS = "reported whatever they show."


def _swap(settings: Settings) -> list[tuple[str, str]]:
    first, second, *more = settings.hands
    contrast = (
        "For each item, D is the mean of the judges' scores for their own hands, once that item's judge and text means "
        "are removed."
        if more
        else f"For each item and judge, d is the score of {first}'s version less the score of {second}'s. D is d of "
        f"{first}'s judge less d of {second}'s judge."
    )
    test = (
        f"{contrast} One-sided {TESTS[settings.test]} of D > 0 at {settings.alpha:g}, over the included items "
        "that have every judgment that D needs."
    )
    verdict = (
        "Unequal use of the scale can make D significant without a preference. The verdict is favours if D also holds "
        "with each judge's preference discounted in turn, by half or more, and otherwise differs."
    )
    secondary = (
        "D by group and on the top class alone; each judge's d, two-sided; each hand's judge against any reference "
        f"judge; class counts; and the own-family effect by {_ADJUSTED}. All are {_ALWAYS}"
    )
    return [("Primary.", test), ("Verdict.", verdict), ("Secondary.", secondary)]


def _looks(looks: Looks | None, items: int, alpha: float) -> list[Block]:
    if not looks:
        return [Paragraph("Every sampled item is run. There is no early stop.")]
    rows = [
        {
            "Look": look,
            "Items sampled": size,
            "Alpha spent, at most": decimal(looks.allowed(look, alpha), 4),
            "Stop for futility below z": decimal(looks.floor(look)) if looks.futility and look < looks.count else None,
        }
        for look, size in enumerate(looks.sizes(items), 1)
    ]
    until = "D is significant" if looks.until == "test" else "the verdict is settled"
    return tabulate("Planned looks", rows, f"The study stops for an effect at the first look at which {until}.")


def stated_power(powers: Mapping[str, StatedPower]) -> Section:
    if not powers:
        told = (
            "None is stated for this design. An inconclusive result is reported with the effect that it could detect."
        )
        return Section("Power", [Paragraph(told)])
    rows: list[dict[str, Cell]] = [
        {
            "Case": case,
            "Items": stated.items,
            "Power": percent(stated.power),
            "Simulation error": percent(stated.simulation_error or None, 1),
        }
        for case, stated in powers.items()
    ]
    assumed = assumptions(next(iter(powers.values())).assumed)
    null = "A null result will be given the power of the items that remain."
    return Section("Power", tabulate("Power of the primary test", rows, f"{assumed} {null}"))
