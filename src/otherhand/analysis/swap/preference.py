"""A swap's primary result, and the contrasts beside it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from otherhand.analysis.inference import TIE, Estimate, Floats, clustered_mean
from otherhand.analysis.panel import class_counts, classed
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.design import Contrast, Primary, Swap, SwapDesign, design_of, role_notes
from otherhand.analysis.swap.looks import Stop, stopped_mean
from otherhand.analysis.swap.signs import Alternative, sign_flip_test, sign_test, signs
from otherhand.analysis.swap.stated_power import MOST_ITEMS, StatedPower, power_at
from otherhand.analysis.swap.verdict import USUAL_DISCOUNT, items_for_favours, own_preferences, slope_ratios
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval
from otherhand.records.scale import Scale


def swap(judgments: Judgments, settings: Settings) -> Swap:
    """Every figure of a swap between `settings.hands`. Each item counts once, by its mean over repeats and versions."""
    design, scale = design_of(judgments, settings), judgments.scale
    primary = _primary(design, judgments)
    return Swap(
        design.hands,
        primary,
        swap=_by_group(design, design.contrast(design.blocks.scores)),
        judges=design.judges,
        preferences=tuple(_preferences(design)),
        references=tuple(_references(design)),
        top_class=_by_group(design, design.contrast(design.blocks.tops)) if scale else (),
        dimensions=tuple(
            _dimensions(design_of(judgments, replace(settings, outcome=None)) if settings.outcome else design)
        ),
        class_counts=class_counts(classed(judgments, scale), scale) if scale else (),
        incomplete=_incomplete(design),
        notes=(*role_notes(design.judges), *_notes(design, primary, settings)),
    )


def _primary(design: SwapDesign, judgments: Judgments) -> Primary:
    settings, looks, scale = design.settings, design.settings.looks, judgments.scale
    if not design.batches:
        writers = " and ".join(design.hands)
        reason = f"No item has all of its versions scored by a judge for each of {writers}, which the test needs."
        if design.votes:
            reason += " A pair counts if it was shown in both orders, or in an order drawn at random."
        return Primary(settings.test, None, "not_estimable", reason=reason)

    decision = design.decision
    tested, verdict = decision.tested, decision.verdict
    batches = [np.sort(own_preferences(batch).sum(axis=1)) for batch in design.batches[: tested.look]]
    values = np.concatenate(batches)
    estimate, ci = _mean(values, settings.alpha)
    stop = None
    if looks:
        estimate, ci = stopped_mean(batches, looks, settings.alpha)
        stop = Stop(len(design.batches), looks.count, tested.ending if decision.settled else "unfinished", tested.look)
    # Each judge can move D by the whole scale at most, and fine scores extend that by up to a step.
    reach = 2 * (float(np.ptp(scale.values)) + _step(scale) * ("fine" in judgments.rows)) if scale else np.inf
    ci = ci and (max(ci[0], -reach), min(ci[1], reach))
    primary = Primary(settings.test, tested.p_value, verdict, len(values), estimate, ci, decision.guards, stop=stop)
    if verdict == "differs":
        return _with_items_needed(replace(primary, reason=_why_it_differs(design)), design, scale)
    if verdict == "favours":
        return primary
    if ci and settings.margin and max(map(abs, ci)) < settings.margin and decision.settled:
        primary = replace(primary, verdict="negligible")
    elif ci:
        primary = _with_items_needed(primary, design, scale)
    one_sided = _estimate(values).detectable(2 * settings.alpha) if ci else None
    # The model behind the stated power has whole classes, and would badly understate what finer scores can show.
    whole = scale and "fine" not in judgments.rows and judgments.rows["score"].is_in(scale.values).all()
    power = _power(design, scale, len(values)) if scale and (whole or one_sided is None) else None
    return replace(primary, power=power, detectable=one_sided if one_sided and one_sided <= reach else None)


def _why_it_differs(design: SwapDesign) -> str:
    ratios = slope_ratios(np.concatenate(design.batches), votes=design.votes)
    if unmeasured := [hand for hand, ratio in zip(design.hands, ratios, strict=True) if np.isnan(ratio)]:
        judges = dict.fromkeys(judge.judge for judge in design.judges if set(judge.hands) & set(unmeasured))
        return (
            f"The scores of {' and '.join(judges)} do not clearly follow the items' quality, so one writer's versions "
            "may simply be better, with only one judge noticing."
        )
    # Of the guards that failed, the one that asked least.
    weights = max((guard.weights for guard in design.decision.guards if not guard.passed), key=min)
    writers = " and ".join(hand for hand, weight in zip(design.hands, weights, strict=True) if weight < 1)
    how = "up to twice as strongly" if min(weights) == USUAL_DISCOUNT else "much more strongly"
    return f"It could come from {writers} writing better, if its own judge reacts to quality {how}."


def _with_items_needed(primary: Primary, design: SwapDesign, scale: Scale | None) -> Primary:
    """Adds `items_needed` and `sought`, unless more items like these would not help, or these were enough."""
    settings, scores = design.settings, np.concatenate(design.batches)
    preferences, ratios = own_preferences(scores), slope_ratios(scores, votes=design.votes)
    sought = float(preferences.sum(axis=1).mean())
    if primary.verdict == "inconclusive":
        # Votes can show a preference only if every judge has it. For ratings, one judge's is the hardest case.
        holders = np.ones(len(design.hands)) if design.votes else np.eye(len(design.hands))[0]
        bonus = own_preferences(np.diag(holders) * settings.assumed.effect * (_step(scale) if scale else 1))
        sought = max(sought, settings.margin or (float(bonus.sum()) if scale or design.votes else 0))
        preferences = preferences - preferences.mean(axis=0) + sought * holders / holders.sum()
    elif np.isnan(ratios).any():
        return primary
    needed = items_for_favours(preferences, ratios, settings.alpha)
    is_useful = len(scores) < needed < MOST_ITEMS
    return replace(primary, items_needed=math.ceil(needed), sought=sought) if is_useful else primary


def _step(scale: Scale) -> float:
    return float(np.diff(scale.values).mean())


def _power(design: SwapDesign, scale: Scale, items: int) -> StatedPower:
    """After a stop for futility, the power of the whole plan, at the rate at which items were surviving."""
    settings, looks = design.settings, design.settings.looks
    planned = round(items * looks.count / design.decision.tested.look) if looks else items
    assumed = settings.assumed.on_scale(len(scale.labels))
    return power_at(planned, assumed, settings.test, settings.alpha, looks, len(design.hands))


def _preferences(design: SwapDesign) -> Iterator[Contrast]:
    """With two writers, every d is A less B. With more: its own version, or each in turn, less the mean of the rest."""
    for place, judge in enumerate(design.judges):
        own = design.hands if judge.role == "reference" else judge.hands
        for hand in design.hands[:1] if len(design.hands) == 2 else own:
            rows = _by_group(design, _preference(design, place, hand), "two_sided")
            yield from (replace(row, judge=judge.judge, hand=hand) for row in rows)


def _references(design: SwapDesign) -> Iterator[Contrast]:
    references = [(place, judge) for place, judge in enumerate(design.judges) if judge.role == "reference"]
    for place, judge in enumerate(design.judges):
        for other, reference in references if judge.role != "reference" else ():
            (hand,) = judge.hands
            rows = _by_group(design, _preference(design, place, hand) - _preference(design, other, hand))
            yield from (replace(row, judge=judge.judge, hand=hand, reference=reference.judge) for row in rows)


def _preference(design: SwapDesign, judge: int, hand: str) -> Floats:
    scores, place = design.blocks.scores[:, judge], design.hands.index(hand)
    return np.asarray(scores[:, place] - np.delete(scores, place, axis=1).mean(axis=1))


def _dimensions(design: SwapDesign) -> Iterator[Contrast]:
    dimensions, contrast = design.blocks.dimension, design.contrast(design.blocks.scores)
    for dimension in sorted(set(dimensions) - {None}):
        values = design.blocks.by_item(np.where(dimensions == dimension, contrast, np.nan))
        yield replace(_contrast(None, values, "greater", design.settings.alpha), dimension=dimension)


def _by_group(design: SwapDesign, blocks: Floats, alternative: Alternative = "greater") -> tuple[Contrast, ...]:
    values, alpha = design.blocks.by_item(blocks), design.settings.alpha
    groups = (_contrast(group, values[items], alternative, alpha) for group, items in design.blocks.groups.items())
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
    return len(design.blocks.looks) - sum(map(len, design.batches))


def _notes(design: SwapDesign, primary: Primary, settings: Settings) -> Iterator[str]:
    if left_out := [hand for hand in settings.hands if hand not in design.hands]:
        yield f"No judge represents {' or '.join(left_out)}, so D compares the other writers only."
    if design.batches and (incomplete := _incomplete(design)):
        yield f"The test leaves out {incomplete} of {len(design.blocks.looks)} items that lack a judgment."
    if primary.ci and primary.ci[1] < 0:
        yield "The judges score their own versions lower. The registered test is one-sided, so it cannot show that."
    if primary.stop:
        yield "Only the primary result allows for the interim analyses. The other figures do not."
    if primary.stop and primary.stop.tested_at < primary.stop.look:
        yield (
            f"The registered test ended at interim analysis {primary.stop.tested_at}, so its p-value and estimate use "
            f"the first {primary.items} items. The later items checked whether one writer is simply better."
        )
    if primary.stop and primary.stop.reason == "effect":
        yield "A study that stops early tends to overestimate the effect, so quote the interval with the estimate."
