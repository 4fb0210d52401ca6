"""The verdict rule of a hand swap.

Scores are indexed [item, judge, hand], and judge k stands for hand k. D grows whenever the judges disagree
over the hands, which they also do if one hand is better and its judge reacts more to quality. So `favours` needs D to
hold with each judge's preference discounted in turn: by half, or by more where the scores show that the judge is more
than twice as steep as another. If the true ratio of slopes lies among those tried, one of these guards has no positive
mean unless there is a preference, so passing them all is no likelier than alpha.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from otherhand.analysis.inference import Floats
from otherhand.analysis.swap.looks import Course, Looks, follow
from otherhand.analysis.swap.signs import TIE, Test, sign_flip_test, sign_test
from otherhand.records.results import Result, Verdict

USUAL_DISCOUNT = 0.5
_CLEAR = 2.0  # standard errors by which a judge must follow the items, for a slope to be measured against it
_CAUTION = 1.645  # standard errors taken off a measured ratio of slopes


@dataclass(frozen=True)
class Guard(Result):
    """D again, with some judges' preferences discounted in case they merely react more to quality."""

    weights: tuple[float, ...]
    p_value: float
    passed: bool


@dataclass(frozen=True)
class Decision:
    course: Course
    verdict: Verdict
    guards: tuple[Guard, ...]
    """Tried only once D is significant."""
    settled: bool
    """Whether the plan calls for no more items."""


def own_preferences(scores: Floats) -> Floats:
    """Each judge's score for its own hand less its mean over the hands, in units that sum to the item's contrast.

    With two hands these are d_A and -d_B, and their sum is D. With more, the sum averages the diagonal of the item's
    judge-by-hand table, once its rows and columns are centred.
    """
    hands = scores.shape[-1]
    own = np.diagonal(scores, axis1=-2, axis2=-1) - scores.mean(axis=-1)
    return np.asarray(own * (2 if hands == 2 else 1 / hands))


def decide(batches: Sequence[Floats], test: Test, alpha: float, looks: Looks | None = None) -> Decision:
    """The registered test and the verdict, from one batch of scores for each look so far (or one batch in all)."""
    preferences = [own_preferences(batch) for batch in batches]
    course = course_of([batch.sum(axis=1) for batch in preferences], test, alpha, looks)
    if not course.significant(alpha):
        return Decision(course, "inconclusive", (), settled=course.ending != "unfinished")

    scores, guards, hopeless = np.concatenate(batches), [], False
    for weights in _guard_weights(np.concatenate(preferences).mean(axis=0), _discounts(scores)):
        contrasts = _guarded(preferences, weights)
        # Always by sign flips: where scores move in rare whole steps, a discount changes no sign, and the sign test
        # would pass a steeper judge nearly as often as it passes D.
        tried = course_of(contrasts, "sign_flip", alpha, looks and replace(looks, futility=False))
        guards.append(Guard(tuple(weights.tolist()), tried.p_value, tried.significant(alpha)))
        if looks and not guards[-1].passed:
            values = np.concatenate(contrasts)
            hopeless |= bool(values.sum() < looks.floor(len(batches)) * np.sqrt(values @ values))
    passed = all(guard.passed for guard in guards)
    settled = looks is None or looks.until == "test" or len(batches) == looks.count or passed or hopeless
    return Decision(course, "favours" if passed else "differs", tuple(guards), settled)


def play(scores: Floats, test: Test, alpha: float, looks: Looks | None = None) -> tuple[Decision, int]:
    """How a simulated study of these items would end, and how many of them it would have judged."""
    sizes = looks.sizes(len(scores)) if looks else [len(scores)]
    batches = np.split(scores, sizes[:-1])
    # Nothing is settled before the registered test is.
    look = course_of([own_preferences(batch).sum(axis=1) for batch in batches], test, alpha, looks).look if looks else 1
    while not (decision := decide(batches[:look], test, alpha, looks)).settled:
        look += 1
    return decision, sizes[look - 1]


def measured_discounts(scores: Floats) -> Floats:
    """For each judge, a lower bound on the flattest judge's slope as a share of its own; NaN where there is none.

    An item's versions share its quality and not their noise, so a judge's score in one hand is an instrument for
    quality in the others. There is no measure for a judge whose scores do not clearly follow the items.
    """
    items, hands, _ = scores.shape
    centred = scores - scores.mean(axis=0)
    totals = centred.sum(axis=2)
    products = totals[:, :, None] * totals[:, None, :] - centred @ centred.transpose(0, 2, 1)
    bounds = np.full(hands, np.nan)
    for judge in range(hands):
        own, others = products[:, judge, judge], np.delete(products[:, judge], judge, axis=1)
        if own.mean() > _CLEAR * own.std() / np.sqrt(items) + TIE:
            ratios = others.mean(axis=0) / own.mean()
            errors = (others - np.outer(own, ratios)).std(axis=0) / np.sqrt(items) / own.mean()
            bounds[judge] = (ratios - _CAUTION * errors).min()
    return bounds


def _discounts(scores: Floats) -> Floats:
    """The weight to which each judge's preference is cut, in sixteenths so that the guards' tests stay exact."""
    return np.fmin(np.floor(16 * measured_discounts(scores) + TIE) / 16, USUAL_DISCOUNT)


def _guard_weights(leanings: Floats, measured: Floats) -> list[Floats]:
    """Discount those that lean most to their own hands, which is the worst case, and all but one in turn."""
    judges = np.arange(len(leanings))
    ranks = np.argsort(np.argsort(-leanings.round(9), kind="stable"))
    subsets = [judges != spared for spared in judges] + [ranks < count for count in judges[1:]]
    weights = [np.where(subset, cut, 1.0) for cut in (USUAL_DISCOUNT, measured) for subset in subsets]
    return list(np.unique(weights, axis=0)[::-1])


def _guarded(preferences: Sequence[Floats], weights: Floats) -> list[Floats]:
    """The weighted contrasts, and one more against them: the discount on a typical preference.

    At the limit of the slopes a guard is often a little up and seldom far down. A few items may hold none of the downs,
    and without this one the test then errs about 7% of the time at an alpha of 5%.
    """
    sizes = np.abs(np.concatenate(preferences))
    against = -USUAL_DISCOUNT * np.quantile(sizes[sizes > TIE], 0.5, method="lower")
    contrasts = [batch @ weights for batch in preferences]
    first = next(look for look, batch in enumerate(contrasts) if len(batch))
    contrasts[first] = np.append(contrasts[first], against)
    return contrasts


def course_of(batches: Sequence[Floats], test: Test, alpha: float, looks: Looks | None) -> Course:
    """The test of one batch of contrasts for each look. A fixed sample is a single look."""
    fixed = sign_test if test == "sign" else sign_flip_test
    return follow(batches, looks, test, alpha) if looks else Course("last_look", 1, fixed(batches[0]))
