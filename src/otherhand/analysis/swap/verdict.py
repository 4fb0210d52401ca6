"""The verdict rule of a swap.

Scores are indexed [item, judge, writer], and judge k stands for writer k. D grows whenever the judges disagree over the
versions, which they also do if one writer is better and its judge reacts more to quality. So `favours` needs D to
hold with each judge's preference discounted in turn: by half, or by more where the scores show that the judge is more
than twice as steep as another. If the true ratio of slopes lies among those tried, one of these guards has no positive
mean unless there is a preference, so passing them all is no likelier than alpha. Where the ratings cannot show a
judge's slope, nothing bounds the ratio, and the verdict is `differs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from otherhand.analysis.inference import TIE, Floats
from otherhand.analysis.swap.looks import Looks, SequentialResult, sequential_test
from otherhand.analysis.swap.signs import Test, sign_flip_test, sign_test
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
    tested: SequentialResult
    """The registered test of D."""
    verdict: Verdict
    guards: tuple[Guard, ...]
    """Tried only once D is significant."""
    settled: bool
    """Whether the plan calls for no more items."""


def own_preferences(scores: Floats) -> Floats:
    """[item, judge]: each judge's score for its own version less its mean over all, scaled to sum to the item's D.

    With two writers these are d_A and -d_B. With more, their sum is the mean of the diagonal of the item's
    judge-by-writer table, once its rows and columns are centred.
    """
    hands = scores.shape[-1]
    own = np.diagonal(scores, axis1=-2, axis2=-1) - scores.mean(axis=-1)
    return np.asarray(own * (2 if hands == 2 else 1 / hands))


def run_test(batches: Sequence[Floats], test: Test, alpha: float, looks: Looks | None) -> SequentialResult:
    """The one-sided test of one batch of contrasts for each look. A fixed sample is a single look."""
    fixed = sign_test if test == "sign" else sign_flip_test
    return (
        sequential_test(batches, looks, test, alpha) if looks else SequentialResult("last_look", 1, fixed(batches[0]))
    )


def decide(
    batches: Sequence[Floats], test: Test, alpha: float, looks: Looks | None = None, *, votes: bool = False
) -> Decision:
    """The registered test and the verdict, from one batch of scores for each look so far (or one batch in all)."""
    preferences = [own_preferences(batch) for batch in batches]
    tested = run_test([batch.sum(axis=1) for batch in preferences], test, alpha, looks)
    if not tested.significant(alpha):
        return Decision(tested, "inconclusive", (), settled=tested.ending != "unfinished")

    ratios, guards, futile = slope_ratios(np.concatenate(batches), votes=votes), [], False
    for weights in _guard_weights(np.concatenate(preferences).mean(axis=0), ratios):
        contrasts = _guarded(preferences, weights)
        # Always by sign flips: where scores move in rare whole steps, a discount changes no sign, and the sign test
        # would pass a steeper judge nearly as often as it passes D.
        tried = run_test(contrasts, "sign_flip", alpha, looks and replace(looks, futility=False))
        guards.append(Guard(tuple(weights.tolist()), tried.p_value, tried.significant(alpha)))
        if looks and not guards[-1].passed:
            values, floor = np.concatenate(contrasts), looks.floor(len(batches), sum(map(len, batches)))
            futile |= bool(values.sum() < floor * np.sqrt(values @ values))
    passed = all(guard.passed for guard in guards)
    favours = passed and not np.isnan(ratios).any()
    if looks is None or looks.until == "test" or len(batches) == looks.count:
        settled = True
    elif looks.await_slopes:
        settled = favours or futile
    else:  # by the guards that ratings get, whether or not they rest on measured slopes
        settled = decide(batches, test, alpha, looks).settled if votes else passed or futile
    return Decision(tested, "favours" if favours else "differs", tuple(guards), settled)


def run_to_stop(
    scores: Floats, test: Test, alpha: float, looks: Looks | None = None, *, votes: bool = False
) -> tuple[Decision, int]:
    """How a simulated study of these items would end, and how many of them it would have judged."""
    sizes = looks.sizes(len(scores)) if looks else [len(scores)]
    batches = np.split(scores, sizes[:-1])
    # Nothing is settled before the registered test is.
    look = run_test([own_preferences(batch).sum(axis=1) for batch in batches], test, alpha, looks).look if looks else 1
    while not (decision := decide(batches[:look], test, alpha, looks, votes=votes)).settled:
        look += 1
    return decision, sizes[look - 1]


def slope_ratios(scores: Floats, *, votes: bool = False) -> Floats:
    """For each judge, a lower confidence bound on the flattest other judge's slope over its own.

    An item's versions share its quality and not their noise, so a judge's rating of one version is an instrument for
    the quality of the others. The bound is NaN for a judge whose ratings do not clearly follow the items.

    Votes show nothing of an item's level, so there the other judges' votes are regressed on the judge's own. Its noise
    can only lower that ratio, which is taken to be at least zero: no judge prefers the worse text.
    """
    items, hands, _ = scores.shape
    centred = scores - scores.mean(axis=0)
    totals, same_hand = centred.sum(axis=2), centred @ centred.transpose(0, 2, 1)
    products = same_hand if votes else totals[:, :, None] * totals[:, None, :] - same_hand  # [item, judge, judge]
    bounds = np.full(hands, np.nan)
    for judge in range(hands):
        own, others = products[:, judge, judge], np.delete(products[:, judge], judge, axis=1)
        if own.mean() > _CLEAR * own.std() / np.sqrt(items) + TIE:
            ratios = others.mean(axis=0) / own.mean()
            errors = (others - np.outer(own, ratios)).std(axis=0) / np.sqrt(items) / own.mean()
            bounds[judge] = (ratios - _CAUTION * errors).min()
    return np.fmax(bounds, 0) if votes else bounds


def items_for_favours(preferences: Floats, ratios: Floats, alpha: float, power: float = 0.8) -> float:
    """The fixed sample at which the hardest guard passes with this power, by the normal approximation.

    `preferences` are own_preferences of items like those to come, and `ratios` their slope_ratios. It is infinite if a
    guard's mean is not positive.
    """
    guards = preferences @ np.transpose(_guard_weights(preferences.mean(axis=0), ratios))
    if (means := guards.mean(axis=0)).min() < TIE:
        return float("inf")
    return float((ndtri(1 - alpha) + ndtri(power)) ** 2 * (guards.var(axis=0, ddof=1) / means**2).max())


def _guard_weights(preferences: Floats, ratios: Floats) -> list[Floats]:
    """Each guard's weight on each judge, given the judges' mean preferences and the bounds on their slope ratios.

    It discounts those that prefer their own versions most, which is the worst case, and all but one judge in turn.
    """
    measured = np.fmin(np.floor(16 * ratios + TIE) / 16, USUAL_DISCOUNT)  # sixteenths keep the tests exact
    judges = np.arange(len(preferences))
    ranks = np.argsort(np.argsort(-preferences.round(9), kind="stable"))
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
