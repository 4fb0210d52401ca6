"""Tests of whether the judges can serve as a measure of quality, as one tests an instrument for weakness."""

import numpy as np
from scipy.special import fdtrc

from otherhand.analysis.arrays import centred, factorise
from otherhand.analysis.effects.covariates import TRUTH, two_way_effects
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.encoding import signed
from otherhand.analysis.inference import Floats, Integers, Linear, Mask, clustered_means

STRONG = 10**0.5
"""The t statistic from which agreement counts as shown: the usual F of 10."""
USEFUL = 0.3
"""A judge is not called blind unless its agreement is shown to be under this correlation."""
SEPARATES = 0.001


def blind_judges(data: Observations) -> Mask:
    """(judges,): those shown not to tell an item's texts apart. For ratings; a blind voter simply gets a slope of 0.

    Such a judge scores the item. It agrees with the others about which items are hard, which passes for a slope, and
    then sees no difference between writers, which passes for their being equal. It is known by two signs together:
    once item and writer are taken out, it does not agree with the other families; and it gives all writers alike.
    """
    judges, judge = len(data.judges), data.judge
    prompt, of_prompt = factorise(judge, data.item, data.profiles.task[data.profile])
    writer, of_writer = factorise(judge, data.profiles.writer[data.profile])
    residuals = data.score - sum(two_way_effects(data.score, prompt, data.profile))
    compared = np.bincount(prompt)[prompt] > 1
    others = _other_families_mean(data, residuals, compared)
    products, own_squares, other_squares = (
        _means(data, values, judge, judges) for values in (residuals * others, residuals**2 + 0 * others, others**2)
    )
    norm = np.sqrt(own_squares.values * other_squares.values)
    unshown = products.values <= STRONG * products.se + 1e-9
    small = products.values + 1.645 * products.se <= USEFUL * norm + 1e-9

    # The F test of each judge's writers, within items.
    within = np.bincount(judge, centred(data.score, prompt) ** 2, judges)
    left = np.bincount(judge, (data.score - sum(two_way_effects(data.score, prompt, writer))) ** 2, judges)
    writers = np.bincount(judge[of_writer], minlength=judges) - 1
    spare = np.bincount(judge, minlength=judges) - np.bincount(judge[of_prompt], minlength=judges) - writers
    ratio = np.maximum(within - left, 0) / np.maximum(writers, 1) / ((left + 1e-9) / np.maximum(spare, 1))
    alike = fdtrc(np.maximum(writers, 1), np.maximum(spare, 1), ratio) > SEPARATES
    return np.asarray(unshown & small & alike & (writers > 0) & (spare >= 10))


def agree_beyond_truth(data: Observations) -> bool:
    """Whether families agree about texts of one writer and equal truth. If not, there is no quality left to model."""
    truth = signed(data.traits[TRUTH])
    level = np.searchsorted(np.unique(np.quantile(truth, np.linspace(0, 1, 11), method="nearest")), truth)
    alike = factorise(data.profile, level)[0]
    score, truth = (centred(values, alike) for values in (data.score, truth))
    slopes = np.bincount(data.judge, score * truth) / (np.bincount(data.judge, truth**2) + 1e-12)
    residuals = score - slopes[data.judge] * truth
    products = residuals * _other_families_mean(data, residuals, np.ones(len(score), dtype=bool))
    agreement = _means(data, products, np.zeros(len(score), dtype=int), 1)[0]
    return agreement.value > STRONG * agreement.se + 1e-9


def _other_families_mean(data: Observations, values: Floats, counted: Mask) -> Floats:
    """For each counted observation, the mean of the values that other families' judges have on its text; else NaN."""
    text = factorise(data.text)[0]
    family = factorise(text, data.families[0][data.judge])[0]
    total, count = (np.bincount(text, x)[text] - np.bincount(family, x)[family] for x in (values * counted, counted))
    return np.asarray(total / np.where(counted & (count > 0), count, np.nan))


def _means(data: Observations, values: Floats, group: Integers, groups: int) -> Linear:
    known = ~np.isnan(values)
    return clustered_means(values[known], group[known], data.cluster[known], (data.clusters, groups))
