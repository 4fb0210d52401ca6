"""Where an effect lies, what carries it and what it rests on. Each is the same estimator, on other rows or terms."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from otherhand.analysis.arrays import factorise
from otherhand.analysis.effects.adjusted import Adjusted
from otherhand.analysis.effects.covariates import STYLE, TRUTH
from otherhand.analysis.effects.dimension import Asked, Dimension
from otherhand.analysis.effects.estimands import EffectEstimate, Estimand
from otherhand.analysis.effects.observations import LARGE, thinned
from otherhand.analysis.effects.results import (
    ALL_TRAITS,
    Disagreement,
    Effect,
    Effects,
    Explained,
    GroupTest,
    InfluentialItem,
    Refit,
)
from otherhand.analysis.effects.verdicts import decide
from otherhand.analysis.inference import Estimate, Floats, Integers, Mask, equality_test, holm

MOST_GROUPS, MOST_TRUTHS, MOST_REFITS = 20, 5, 8
"""Of groups and families, the largest are taken. Truth with more values is a score, and gets no table."""
ENOUGH_Z = 10
"""A refit of a large table keeps enough items for each effect that was found to be this many standard errors."""
MANY_PARAMETERS = 300
"""With more, a refit takes about a second, so only the families that could matter are left out."""
MOST_PARAMETERS = 2000
"""A model with more has hundreds of judges, and each refit would take as long as the rest of the audit."""
FEWEST_ITEMS_A_GROUP = 5
EXAMPLES = 5
MOST_OF_POOLED = 0.45
"""A family with less of the pooled effect than this cannot halve it by leaving."""
LITTLE = 0.25
"""A share of an effect. A trait that takes off less carries none of it, and one that leaves less carries all."""

Subset = tuple[dict[str, Any], Dimension]


def with_breakdown(result: Effects, dimensions: Sequence[Dimension]) -> Effects:
    if not dimensions:
        return result
    by_group = _within([subset for dimension in dimensions for subset in _groups(dimension)])
    result = replace(
        result,
        by_group=by_group,
        group_tests=_group_tests(by_group, dimensions[0].settings.alpha),
        by_truth=_within([subset for dimension in dimensions for subset in _truths(dimension)]),
    )
    for dimension in dimensions:
        here = [e for e in result.effects if (e.dimension, e.method) == (dimension.table.dimension, "adjusted")]
        if not here or not (adjusted := dimension.adjusted):
            continue
        leading = {estimand: e for estimand, e in zip(dimension.estimands, here, strict=True) if e.leads and e.ci}
        found = {estimand: effect for estimand, effect in leading.items() if effect.found}
        result = replace(
            result,
            explained=(*result.explained, *_explained(dimension, adjusted, list(leading))),
            refits=(*result.refits, *_refits(dimension, adjusted, list(found.values()))),
            influential=(*result.influential, *_influential(dimension, list(found.values()))),
            disagreements=(*result.disagreements, *_disagreements(dimension, adjusted, found)),
        )
    return result


def _part(dimension: Dimension, kept: Mask) -> Dimension:
    return replace(dimension, table=dimension.table.where(kept))


def _groups(dimension: Dimension) -> list[Subset]:
    table = dimension.table
    names, group = table.codes("group")
    if len(names) < 2:
        return []
    sizes = table.clusters_in(group)[: len(names)]
    largest = [g for g in np.argsort(-sizes, kind="stable")[:MOST_GROUPS] if sizes[g] >= FEWEST_ITEMS_A_GROUP]
    return [({"group": names[g]}, _part(dimension, group == g)) for g in sorted(largest) if len(largest) > 1]


def _truths(dimension: Dimension) -> list[Subset]:
    truth = dimension.table.numbers(TRUTH)
    if truth is None or len(truth) > 1 or not 1 < len(values := np.unique(truth[~np.isnan(truth)])) <= MOST_TRUTHS:
        return []
    return [({"truth": value}, _part(dimension, truth[0] == value)) for value in values.tolist()]


def _within(subsets: Sequence[Subset]) -> tuple[Effect, ...]:
    """The pooled and the families' effects in each subset, by each method, corrected over all the subsets."""
    decided: list[Effect] = []
    if subsets:
        settings = subsets[0][1].settings
        for method in settings.methods:
            asked: Asked = []
            for labels, dimension in subsets:
                asked += [
                    (replace(e, **labels), found) for e, found in dimension.ask(method, compared=False) if e.leads
                ]
            decided += decide(asked, settings.alpha)
    return tuple(decided)


def equality_tests(groups: Iterable[Sequence[Effect]]) -> list[tuple[float, float]]:
    """For each group, the p-value of Welch's test that its effects are equal: alone, and corrected over the groups."""
    columns = (zip(*((e.estimate, e.influence, e.items) for e in group), strict=True) for group in groups)
    p_values = [equality_test(*map(np.array, each)) for each in columns]
    return list(zip(p_values, holm(p_values).tolist(), strict=True))


def _group_tests(by_group: Sequence[Effect], alpha: float) -> tuple[GroupTest, ...]:
    """Effects that are known only within bounds are left to the additive method."""
    tests = []
    for method in dict.fromkeys(effect.method for effect in by_group):
        alike = defaultdict(list)
        for e in by_group:
            if e.method == method and e.ci and not e.bounds:
                alike[e.name, e.level, e.dimension].append(e)
        compared = {key: parts for key, parts in alike.items() if len(parts) > 1}
        for (key, parts), (p, p_holm) in zip(compared.items(), equality_tests(compared.values()), strict=True):
            tests.append(GroupTest(*key, method, len(parts), p, p_holm, p_holm < alpha))
    return tuple(tests)


def _explained(dimension: Dimension, adjusted: Adjusted, estimands: Sequence[Estimand]) -> Iterator[Explained]:
    """Each trait is added to, or taken from, the terms of the verdict's fit. Then all are set against none."""
    traits = [name for name in dimension.data.traits if name != TRUTH]
    usable, style = tuple(name for name in traits if adjusted.covariate(name)), adjusted.style
    pairs = {
        name: (tuple(other for other in style if other != name), style if name in STYLE else (*style, name))
        for name in usable
    }
    if len(usable) > 1:
        pairs[ALL_TRAITS] = ((), usable)
    alpha = dimension.settings.alpha
    for estimand in estimands:
        labels = estimand.name, estimand.level, dimension.table.dimension
        for name, fits in pairs.items():
            before, after = (adjusted.estimate(estimand, terms) for terms in fits)
            if isinstance(before, EffectEstimate) and isinstance(after, EffectEstimate):
                influence = before.influence - after.influence
                change = Estimate.from_influence(before.value - after.value, influence, after.clusters)
                carries = _carries(before, after, change, alpha)
                yield Explained(*labels, name, before.value, after.value, after.ci(alpha), change.ci(alpha), carries)


def _carries(
    before: EffectEstimate, after: EffectEstimate, change: Estimate, alpha: float
) -> Literal["all", "part", "none", "unclear"] | None:
    if before.p_value >= alpha:
        return None
    least, most = sorted(end / before.value for end in change.ci(alpha))
    if most < LITTLE:
        return "none"
    if least <= 0:
        return "unclear"
    return "all" if after.value / before.value < LITTLE else "part"


def _refits(dimension: Dimension, adjusted: Adjusted, found: Sequence[Effect]) -> Iterator[Refit]:
    """The effects that were found, without each family of judges in turn, where two or more families remain."""
    if not found or (parameters := adjusted.fits()[0].maximum.model.size) > MOST_PARAMETERS:
        return
    weakest = min(abs(effect.estimate or 0) / (effect.se or math.inf) for effect in found)
    whole = replace(dimension, table=thinned(dimension.table, (weakest / ENOUGH_Z) ** 2))
    table = whole.table
    family = table.families[0]
    sizes = np.bincount(family[table.judge], ~np.isin(table.judges, list(dimension.left_out["adjusted"]))[table.judge])
    if np.count_nonzero(sizes) < 3:
        return
    largest = np.argsort(-sizes, kind="stable")[: min(MOST_REFITS, np.count_nonzero(sizes))]
    is_slow = len(dimension.table.item) >= LARGE or parameters > MANY_PARAMETERS
    screened = is_slow and len(largest) > 3 and adjusted.yardstick == "outsiders"
    matter = _may_matter(adjusted, found) if screened else None
    for code in sorted(largest):
        judge = table.judges[int(np.argmax(family == code))]
        without = table.lineage.families[judge] or judge
        if matter is not None and without not in matter:
            continue
        others = [effect for effect in found if effect.name != without or effect.level == "pooled"]
        part = _part(whole, family[table.judge] != code)
        # Without its people, a table has another yardstick, and `by_outsiders` already gives that effect.
        if not others or not part.adjusted or (part.adjusted.yardstick == "people") != (adjusted.yardstick == "people"):
            continue
        estimates = {(e.name, e.level): each for e, each in part.ask("adjusted", compared=False) if e.leads}
        for effect in others:
            refit = estimates.get((effect.name, effect.level))
            if isinstance(refit, EffectEstimate) and effect.estimate:
                halved = max(end / effect.estimate for end in refit.span) < 0.5
                low, high = ci = refit.ci(dimension.settings.alpha)
                gone = halved and (low <= 0 if effect.estimate > 0 else high >= 0)
                yield Refit(effect.name, effect.level, effect.dimension, without, refit.value, ci, gone)


def _may_matter(adjusted: Adjusted, found: Sequence[Effect]) -> set[str]:
    """The families of judges whose removal could halve an effect, which are all that a slow model is refitted for.

    One moves another's effect by its preference for some family of writers, times its share of the yardstick. It moves
    the pooled effect by its own part of that.
    """
    data, (fit, *_) = adjusted.cells.data, adjusted.fits()
    profiles, (of_judge, of_writer) = data.profiles, data.families
    family, own, sums = (
        of_judge[profiles.judge],
        data.own,
        np.bincount(data.profile, fit.left_out_residuals, len(data.own)),
    )
    pair, example = factorise(family, of_writer[profiles.writer])
    preference = np.bincount(pair, sums * ~own) / np.maximum(np.bincount(pair, data.counts * ~own), 1)
    readings = np.bincount(family, data.counts)
    share = readings / (readings.sum() - readings.max())
    moves = np.abs(preference) * (share / np.maximum(1 - share, 1e-9))[family[example]]
    codes = set(family[example][moves > LITTLE * min(abs(effect.estimate or 0) for effect in found)].tolist())
    if any(effect.level == "pooled" for effect in found):
        parts = np.bincount(of_judge[adjusted.cells.judge], adjusted.cells.texts * fit.values[: adjusted.cells.count])
        codes |= set(np.flatnonzero(parts / parts.sum() > MOST_OF_POOLED).tolist())
    return {
        data.lineage.families[judge] or judge
        for judge, code in zip(data.judges, of_judge, strict=True)
        if code in codes
    }


def _largest(values: Floats) -> Integers:
    """The places of the largest few, in order."""
    few = np.flatnonzero(values >= np.partition(values, -min(EXAMPLES, len(values)))[-min(EXAMPLES, len(values))])
    return few[np.argsort(-values[few], kind="stable")[:EXAMPLES]]


def _influential(dimension: Dimension, found: Sequence[Effect]) -> Iterator[InfluentialItem]:
    for effect in found:
        if effect.influence is not None and effect.estimate:
            for cluster in _largest((effect.influence / effect.estimate).round(12)).tolist():
                without = effect.estimate - float(effect.influence[cluster])
                yield InfluentialItem(
                    effect.name, effect.level, effect.dimension, dimension.table.clusters[cluster], without
                )


def _disagreements(dimension: Dimension, adjusted: Adjusted, found: dict[Estimand, Effect]) -> Iterator[Disagreement]:
    """The own texts whose scores lie furthest from what the yardstick implies, in the direction of the effect."""
    families = {estimand: effect for estimand, effect in found.items() if effect.level == "family"} or found
    if not families:
        return
    table, data = dimension.table, adjusted.cells.data
    residuals = np.mean([fit.left_out_residuals for fit in adjusted.fits()], axis=0)
    for estimand, effect in families.items():
        own = np.flatnonzero(np.isin(adjusted.cells.of_side[0], [term.cell for term in estimand.terms])[data.profile])
        for index in own[_largest((residuals[own] * np.sign(effect.estimate or 1)).round(9))].tolist():
            row, score = data.row[index], float(data.score[index])
            judge, writer = data.judges[data.judge[index]], data.writers[data.writer[index]]
            same = table.where(table.item == table.item[row])
            rows = same.rows.filter(same.text == same.text[np.count_nonzero(table.item[:row] == table.item[row])])
            item, expected = table.items[int(table.item[row])], score - float(residuals[index])
            yield Disagreement(effect.name, effect.dimension, judge, item, writer, score, expected, rows)
