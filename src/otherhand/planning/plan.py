"""What a study will cost and what it can find, side by side."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from otherhand.analysis.arms import as_written
from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.design import design_of
from otherhand.analysis.swap.looks import Looks
from otherhand.planning.costs import Forecast, estimate, last_pilot, rehearse
from otherhand.planning.detectable import MOST_SIMULATED, EffectPower, effect_power, not_estimable
from otherhand.planning.pilot import noise_of, pilot_warnings, without_fine_scores
from otherhand.planning.power import items_needed
from otherhand.planning.savings import SURVIVAL, PanelCost, Saving, panel_costs, savings
from otherhand.planning.swap_size import TARGET, Prospect, Scores, SimulatedSwap
from otherhand.providers.catalog import model_warnings
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.results import Result, Shown
from otherhand.records.texts import Text
from otherhand.study.account import Account
from otherhand.study.folder import Folder
from otherhand.study.registered_analysis import settings_of
from otherhand.study.sampling import LEAST_OVERLAP, overlap_size
from otherhand.study.schema.study_file import STUDY_FILE, Study
from otherhand.study.sources import called_models, exposed_order
from otherhand.study.stages import rewrite

_MOST_GROUPS = 4
_ENOUGH_TO_TELL = 40
"""Whatever a framing study can estimate at all, it can with this many items."""


@dataclass(frozen=True)
class SwapPower(Result):
    """The sizes allow for exclusions, and are None where no practical sample is enough."""

    test: str
    alpha: float
    looks: Looks | None
    scores: Scores
    assumed: Assumed
    curve: tuple[Prospect, ...]
    """By the items left after exclusions: as planned, and at the sizes below."""
    items_to_sample: int | None
    """For an 80% chance of the verdict `favours`."""
    items_for_significance: int | None
    """For 80% power in the registered test."""
    items_for_negligible: int | None
    """For an 80% chance of `negligible` if there is no preference. That verdict needs a `margin`."""
    from_pilot: bool
    """Whether a pilot measured the judges' noise."""


@dataclass(frozen=True)
class Plan(Shown, by="planning:plan_blocks"):
    title: str
    items: int
    expected_items: int
    """Left after exclusions."""
    pilot_items: int | None
    """The size of the pilot that the figures draw on."""
    remaining: Forecast
    detectable: float | None
    """What the primary test detects with 80% power: a swap's mean D, a framing study's change in the own-family effect
    between conditions, or else the pooled effect. It is in the study's unit, for the first registered outcome."""
    power: SwapPower | None
    """For a swap."""
    effects: EffectPower | None
    """For any other design whose texts name their writers."""
    savings: tuple[Saving, ...]
    panels: tuple[PanelCost, ...]
    """Rotation beside one judge and the whole panel. Like `savings`, it is empty once the study has begun."""
    warnings: tuple[str, ...]


def plan(folder: Folder, batch: bool = False) -> Plan:
    remaining, study = estimate(folder, batch=batch), folder.study
    account, piloted = remaining.rehearsed, remaining.piloted
    expected, detectable, power, effects = account.included, None, None, None
    warnings = [*model_warnings(called_models(folder)), *(pilot_warnings(piloted) if piloted else ())]
    if study.rewrite:
        survival = _survival(remaining, study.rewrite.repair)
        expected = round(account.sampled * survival)
        if problem := _no_contrast(account):
            warnings.append(f"The primary test cannot run. {problem}")
        elif expected:
            swap = SimulatedSwap.of(study)
            noises = noise_of(piloted, in_test=True) if piloted else {}
            if piloted and noises:
                if noises.keys() <= without_fine_scores(piloted):
                    swap = replace(swap, scores="classes")
                swap = swap.after_pilot(fmean(noises.values()), piloted.included)
            step = float(np.diff(steps.values).mean()) if (steps := study.judge.steps) else 1
            power = _swap_power(swap, expected, survival, step, from_pilot=bool(noises))
            detectable = swap.detectable(expected)
            detectable = detectable and detectable * step
            if 0.5**expected > study.analysis.alpha:
                warnings.append(f"With {expected} items, no result can be significant at {study.analysis.alpha:g}.")
    elif len(account.judgments.writers) > 1 or study.write:
        effects = _effect_power(study, account.judgments, piloted, account.sampled)
        detectable = next((outcome.effect for outcome in effects.outcomes if outcome.effect), None)
        warnings += _cannot_estimate(effects)
    is_new = not any(line.paid_calls for line in remaining.lines)
    if is_new and (warning := exposed_order(folder)):
        warnings.append(warning)
    return Plan(
        study.title,
        account.sampled,
        expected,
        piloted.begun if piloted else None,
        remaining,
        detectable,
        power,
        effects,
        tuple(savings(folder, remaining, batch)) if is_new else (),
        panel_costs(folder, remaining) if is_new else (),
        tuple(warnings),
    )


def untestable(folder: Folder) -> str | None:
    """Why the study's primary test could not run whatever the judges said, with the remedy. No model is called.

    A study of given texts may be there for its ranking or its class counts alone. It has a primary test only if it
    commits to one, under `[outcomes]` or in a prediction.
    """
    study = folder.study
    folder = replace(folder, study=study.model_copy(update={"edits": (), "recognise": None}))
    if study.rewrite:
        return _no_contrast(rehearse(folder, None, 2).account)
    if study.write or study.outcomes or any(prediction.quantity == "p_value" for prediction in study.predictions):
        account = rehearse(folder, None, _ENOUGH_TO_TELL if study.write and not study.judge.rotate else None).account
        return not_estimable(account.judgments, account.settings)
    return None


def refuse_untestable(folder: Folder) -> None:
    if problem := untestable(folder):
        raise InputError(STUDY_FILE, "the primary test cannot run, so nothing was registered", problem)


@dataclass(frozen=True)
class RegisteredPower:
    """The power that a swap's registration states."""

    scores: Scores
    assumed: Assumed
    cases: dict[str, Prospect]
    """The whole sample, what may be left of it, and its largest groups."""


def registered_power(sample: Sequence[Text], study: Study) -> RegisteredPower | None:
    if not study.rewrite:
        return None
    swap, items = SimulatedSwap.of(study), len(sample)
    cases = {"Every sampled item": swap.prospect(items), "If a quarter are excluded": swap.prospect(items - items // 4)}
    fixed = replace(swap, settings=replace(swap.settings, looks=None))
    groups = Counter(sorted(text.group for text in sample if text.group)).most_common(_MOST_GROUPS)
    cases |= {f"{name} alone": fixed.prospect(size) for name, size in groups if size < items}
    return RegisteredPower(swap.scores, swap.settings.assumed, cases)


def registered_effect_power(folder: Folder, items: int) -> EffectPower:
    """The power that the registration of any other design states, for its sampled `items`."""
    study = folder.study
    analysis = study.analysis.model_copy(update={"looks": None})
    bare = study.model_copy(update={"edits": (), "recognise": None, "analysis": analysis})
    design = rehearse(replace(folder, study=bare), None, None if study.judge.rotate else MOST_SIMULATED).account
    pilot = last_pilot(folder)
    return _effect_power(study, design.judgments, pilot.account if pilot else None, items, planned=items)


def _effect_power(
    study: Study, design: Judgments, piloted: Account | None, items: int, planned: int | None = None
) -> EffectPower:
    tried = piloted.judgments if piloted else None
    effects = effect_power(design, settings_of(study), study.analysis.power, tried, planned)
    overlap = study.judge.overlap if study.judge.rotate else 0
    return _under_rotation(effects, items, overlap) if overlap else effects


def _survival(remaining: Forecast, repair: bool) -> float:
    account, piloted = remaining.rehearsed, remaining.piloted
    survival = account.included / account.begun
    if not any(line.calls for line in remaining.lines if line.stage == rewrite.STAGE):
        return survival
    # Two items' worth of the usual rate keeps a tiny pilot from promising all or nothing.
    passed, tried = (piloted.included, piloted.begun) if piloted else (0, 0)
    return min(survival, (passed + 2 * SURVIVAL[repair]) / (tried + 2))


def _no_contrast(account: Account) -> str | None:
    if not account.included:  # the made-up rewrites failed, which says nothing about the judges
        return None
    design = design_of(as_written(account.judgments), account.settings)
    if design.batches:
        return None
    absent = [writer for writer in design.hands if not any(writer in judge.hands for judge in design.judges)]
    return f"Add {' and '.join(absent or design.hands)} to judge.judges: the test compares the writers' own judges."


def _swap_power(swap: SimulatedSwap, items: int, survival: float, step: float, *, from_pilot: bool) -> SwapPower:
    settings = swap.settings
    is_exact = swap.scores == "classes" and not settings.looks
    sizes = swap.items_for_favours(), items_needed(settings, TARGET) if is_exact else swap.items_for_significance()
    curve = tuple(swap.prospect(size) for size in sorted({items, *filter(None, sizes)}))
    negligible = swap.items_for_negligible(settings.margin / step) if settings.margin else None
    favours, significance, negligible = (size and math.ceil(size / survival) for size in (*sizes, negligible))
    return SwapPower(
        settings.test,
        settings.alpha,
        settings.looks,
        swap.scores,
        settings.assumed,
        curve,
        favours,
        significance,
        negligible,
        from_pilot,
    )


def _under_rotation(effects: EffectPower, items: int, overlap: float) -> EffectPower:
    """The effect rests on the items that every judge reads, which are a larger share of a small study than of a big."""
    shared = overlap_size(items, overlap)

    def sample(in_proportion: int | None) -> int | None:
        if in_proportion is None:
            return None
        needed = in_proportion * shared / items
        return math.ceil(needed if needed <= LEAST_OVERLAP else needed / overlap)

    outcomes = (
        replace(
            outcome,
            items_for_favours=sample(outcome.items_for_favours),
            items_for_negligible=sample(outcome.items_for_negligible),
        )
        for outcome in effects.outcomes
    )
    return replace(effects, outcomes=tuple(outcomes))


def _cannot_estimate(effects: EffectPower) -> Iterator[str]:
    for reason in dict.fromkeys(outcome.reason for outcome in effects.outcomes if outcome.reason):
        missing = [outcome for outcome in effects.outcomes if outcome.reason == reason]
        what = (
            "how the own-family effect changes between conditions" if missing[0].condition else "the own-family effect"
        )
        names = dict.fromkeys(outcome.dimension for outcome in missing if outcome.dimension)
        where = f" on {', '.join(names)}" if names and len(missing) < len(effects.outcomes) else ""
        yield f"This design cannot estimate {what}{where}. {reason}"
