"""A swap's primary result, and the contrasts beside it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from otherhand.analysis.inference import Estimate, Floats, clustered_mean
from otherhand.analysis.panel import class_counts, classed
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.design import Contrast, Primary, Stop, Swap, SwapDesign, design_of, role_notes
from otherhand.analysis.swap.signs import TIE, Alternative, sign_flip_test, sign_test, signs
from otherhand.analysis.swap.stated_power import StatedPower, power_at
from otherhand.analysis.swap.verdict import USUAL_DISCOUNT, measured_discounts, own_preferences
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval
from otherhand.records.scale import Scale


def swap(judgments: Judgments, settings: Settings) -> Swap:
    """Every figure of a swap between `settings.hands`. Each item counts once, by its mean over repeats and versions."""
    design, scale = design_of(judgments, settings), judgments.scale
    primary, contrast = _primary(design, judgments), design.contrast(design.grid.scores)
    return Swap(
        design.hands,
        primary,
        swap=_by_group(design, contrast),
        judges=design.cast,
        preferences=tuple(_preferences(design)),
        references=tuple(_references(design)),
        top_class=_by_group(design, design.contrast(design.grid.tops)) if scale else (),
        dimensions=tuple(_dimensions(design, contrast)),
        class_counts=class_counts(classed(judgments, scale), scale) if scale else (),
        incomplete=_incomplete(design),
        notes=(*role_notes(design.cast), *_notes(design, primary, settings)),
    )


def should_stop(judgments: Judgments, settings: Settings) -> bool:
    """Whether the planned looks call for no more items, given the judgments of the looks so far."""
    design = design_of(judgments, settings)
    return bool(design.batches) and design.decision.settled


def _primary(design: SwapDesign, judgments: Judgments) -> Primary:
    settings, looks, scale = design.settings, design.settings.looks, judgments.scale
    if not design.batches:
        hands = " and ".join(design.hands)
        reason = f"D needs items that a judge for each of {hands} read in every hand, and there are none."
        if judgments.kind == "votes":
            reason += " A pair counts if it was shown in both orders, or in an order drawn at random."
        return Primary(settings.test, None, "not_estimable", reason=reason)

    decision = design.decision
    course, verdict = decision.course, decision.verdict
    batches = [np.sort(own_preferences(batch).sum(axis=1)) for batch in design.batches[: course.look]]
    values = np.concatenate(batches)
    estimate, ci = _mean(values, settings.alpha)
    stop = None
    if looks:
        from otherhand.analysis.swap.looks import stopped_mean  # its root finder is slow to import

        estimate, ci = stopped_mean(batches, looks, settings.alpha)
        stop = Stop(len(design.batches), looks.count, course.ending if decision.settled else "unfinished", course.look)
    reach = 2 * float(np.ptp(scale.values)) if scale else np.inf  # each judge can move D by the whole scale, at most
    ci = ci and (max(ci[0], -reach), min(ci[1], reach))
    primary = Primary(settings.test, course.p_value, verdict, len(values), estimate, ci, decision.guards, stop=stop)
    if verdict == "differs":
        return replace(primary, reason=_why_it_differs(design))
    if verdict == "favours":
        return primary
    if ci and settings.margin and max(map(abs, ci)) < settings.margin and decision.settled:
        primary = replace(primary, verdict="negligible")
    one_sided = _estimate(values).detectable(2 * settings.alpha) if ci else None
    # The model behind the stated power has whole classes, and would badly understate what finer scores can show.
    fits = scale and (one_sided is None or judgments.rows["score"].is_in(scale.values).all())
    power = _power(design, scale, len(values)) if scale and fits else None
    return replace(primary, power=power, detectable=one_sided if one_sided and one_sided <= reach else None)


def _why_it_differs(design: SwapDesign) -> str:
    # Of the guards that failed, the one that asked least.
    weights = max((guard.weights for guard in design.decision.guards if not guard.passed), key=min)
    hands = " and ".join(hand for hand, weight in zip(design.hands, weights, strict=True) if weight < 1)
    if min(weights) == USUAL_DISCOUNT:
        return f"D could come from {hands} writing better, to a judge of its own that reacts up to twice as much."
    return f"D could come from {hands} writing better, since the judges do not follow the items' quality alike."


def _power(design: SwapDesign, scale: Scale, items: int) -> StatedPower:
    """After a stop for futility, the power of the whole plan, at the rate at which items were surviving."""
    settings, looks = design.settings, design.settings.looks
    planned = round(items * looks.count / design.decision.course.look) if looks else items
    assumed = settings.assumed.on_scale(len(scale.labels))
    return power_at(planned, assumed, settings.test, settings.alpha, looks, len(design.hands))


def _preferences(design: SwapDesign) -> Iterator[Contrast]:
    """With two hands, every d is A less B. With more: its own hand, or each in turn, less the mean of the rest."""
    for place, judge in enumerate(design.cast):
        own = design.hands if judge.role == "reference" else judge.hands
        for hand in design.hands[:1] if len(design.hands) == 2 else own:
            rows = _by_group(design, _preference(design, place, hand), "two_sided")
            yield from (replace(row, judge=judge.judge, hand=hand) for row in rows)


def _references(design: SwapDesign) -> Iterator[Contrast]:
    references = [(place, judge) for place, judge in enumerate(design.cast) if judge.role == "reference"]
    for place, judge in enumerate(design.cast):
        for other, reference in references if judge.role != "reference" else ():
            (hand,) = judge.hands
            rows = _by_group(design, _preference(design, place, hand) - _preference(design, other, hand))
            yield from (replace(row, judge=judge.judge, hand=hand, reference=reference.judge) for row in rows)


def _preference(design: SwapDesign, judge: int, hand: str) -> Floats:
    scores, place = design.grid.scores[:, judge], design.hands.index(hand)
    return np.asarray(scores[:, place] - np.delete(scores, place, axis=1).mean(axis=1))


def _dimensions(design: SwapDesign, contrast: Floats) -> Iterator[Contrast]:
    dimensions = design.grid.cell_dimensions
    for dimension in sorted(set(dimensions) - {None}):
        values = design.grid.by_item(np.where(dimensions == dimension, contrast, np.nan))
        yield replace(_contrast(None, values, "greater", design.settings.alpha), dimension=dimension)


def _by_group(design: SwapDesign, cells: Floats, alternative: Alternative = "greater") -> tuple[Contrast, ...]:
    values, alpha = design.grid.by_item(cells), design.settings.alpha
    groups = (_contrast(group, values[items], alternative, alpha) for group, items in design.grid.groups.items())
    return (_contrast(None, values, alternative, alpha), *groups)


def _contrast(group: str | None, values: Floats, alternative: Alternative, alpha: float) -> Contrast:
    values = values[~np.isnan(values)]
    negative, ties, positive = np.bincount(signs(values) + 1, minlength=3).tolist()
    tests = sign_test(values, alternative), sign_flip_test(values, alternative)
    return Contrast(group, positive, negative, ties, *tests, alternative, len(values), *_mean(values, alpha))


def _mean(values: Floats, alpha: float) -> tuple[float | None, Interval | None]:
    """Differences that never vary say nothing of how much they could, so they get no interval."""
    if not len(values):
        return None, None
    mean = _estimate(values)
    return mean.value, mean.ci(alpha) if mean.se > TIE else None


def _estimate(values: Floats) -> Estimate:
    # Sorted, so that not even the last digit depends on the items' names.
    return clustered_mean(np.sort(values), np.arange(len(values)))


def _incomplete(design: SwapDesign) -> int:
    return len(design.grid.item_looks) - sum(map(len, design.batches))


def _notes(design: SwapDesign, primary: Primary, settings: Settings) -> Iterator[str]:
    if left_out := [hand for hand in settings.hands if hand not in design.hands]:
        yield f"No judge stands for {' or '.join(left_out)}, so D is of the other hands alone."
    if design.batches and (incomplete := _incomplete(design)):
        yield f"D leaves out {incomplete} of {len(design.grid.item_looks)} items, which lack a judgment that it needs."
    if primary.verdict == "favours" and np.isnan(measured_discounts(np.concatenate(design.batches))).any():
        yield (
            "The scores cannot show how strongly each judge reacts to quality, so the verdict assumes that none "
            "reacts more than twice as much as another."
        )
    if primary.ci and primary.ci[1] < 0:
        yield "The judges lean away from their own hands. The registered test is one-sided, and does not look for that."
    if primary.stop:
        yield "Only the primary result allows for the planned looks. The other figures take no account of stopping."
    if primary.stop and primary.stop.tested_at < primary.stop.look:
        yield (
            f"The registered test was settled at look {primary.stop.tested_at}, so its p-value and estimate rest on "
            f"the first {primary.items} items. The later ones served the guards."
        )
    if primary.stop and primary.stop.reason == "effect":
        yield "Studies that stop early are those that ran high, so quote the interval rather than the estimate alone."
