"""The covariates x of equation (2): properties of the texts, for which each judge has terms of its own."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from otherhand.analysis.arrays import centred, factorise, group_means
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.encoding import signed
from otherhand.analysis.inference import Floats, Integers

TRUTH = "truth"
STYLE = ("length", "markdown")
"""The traits that the verdict allows for. Any other might be the very means by which a judge knows its own."""
LEAST_VARIATION = 0.02
"""The share of a term's variance that must lie within writers, for a liking for it to be told from one for a writer."""
CURVES, MOST_BINS = 1500, 8
"""Bins are as fine as gives about this many curves, up to this many bins of one term."""
SWEEPS = 4

_FORMS: Mapping[str, Sequence[Callable[[Floats], Floats]]] = {
    "length": (np.log1p, np.positive),
    "markdown": (np.log1p, np.sign),
    TRUTH: (np.positive, lambda truth: (truth - np.nanmean(truth)) ** 2),
}


@dataclass(frozen=True)
class Covariate:
    """Each array is (terms, observations). A term has a mean of 0 for every judge, and a standard deviation of 1."""

    within: Floats
    """The trait, less its item's part. The writers' differences are here, so this is what moves an effect."""
    between: Floats
    """The item's part, if any. Left out, it would pass for quality wherever two judges like the trait."""

    @property
    def terms(self) -> Floats:
        return np.concatenate([self.within, self.between])


def covariate(data: Observations, name: str) -> Covariate | None:
    """None if the trait is unknown, or hardly varies among one writer's texts.

    A trait is centred within items, since a long answer to one question is a short answer to another. Truth is not.
    """
    values = data.traits.get(name)
    if values is None or np.isnan(signed(values)).all():
        return None
    stratum = factorise(*data.profiles.sides, data.profiles.condition)[0][data.profile]
    spare = max(len(stratum) - np.count_nonzero(np.bincount(stratum)), 1)
    two_values = np.isin(values[~np.isnan(values)], [np.nanmin(values), np.nanmax(values)]).all()
    within: list[Floats] = []
    between: list[Floats] = []
    for form in _FORMS.get(name, (np.positive,))[: 1 if two_values else None]:
        term = _filled(signed(form(values)), stratum)
        tiny, of_item = 1e-9 * np.abs(term).max(), np.zeros(len(term))
        if not data.votes:
            if name != TRUTH:
                of_item = data.in_company * two_way_effects(term - term.mean(), data.item, stratum)[0]
            term, of_item = (centred(part, data.judge) for part in (term - of_item, of_item))
        variation = (centred(term, stratum) ** 2).sum() / spare
        if term.std() > tiny and (name == TRUTH or variation > LEAST_VARIATION * term.var()):
            between += [of_item / of_item.std()] if not within and of_item.std() > tiny else []
            within.append(term / term.std())
        elif not within:
            return None
    return Covariate(np.array(within), np.reshape(between, (-1, len(stratum))))


def binned(data: Observations, covariates: Sequence[Covariate]) -> Integers:
    """(observations,): a code for the profile and, within it, a bin of each covariate.

    A bin's observations share a curve, which stands at their mean. Since bins lie within a profile, binning leaves no
    difference between writers unaccounted for.
    """
    within, between = [each.within[0] for each in covariates], [term for each in covariates for term in each.between]
    fair = min((CURVES / np.count_nonzero(data.counts)) ** (1 / max(len(within + between), 1)), MOST_BINS)
    counts = [max(math.ceil(fair), 3 if len(within) < 3 else 2)] * len(within) + [max(int(fair), 2)] * len(between)
    codes = data.profile
    for term, count in zip(within + between, counts, strict=True):
        deviations = centred(term, data.profile)
        standard = deviations / (np.sqrt(group_means(deviations**2, data.profile)) + 1e-6)
        codes = factorise(codes, np.digitize(standard.round(6), ndtri(np.arange(1, count) / count)))[0]
    return codes


def two_way_effects(values: Floats, first: Integers, second: Integers) -> tuple[Floats, Floats]:
    """Each value's two parts in the least-squares fit value = first + second, by alternating means.

    What either could explain goes to the second.
    """
    of_first = np.zeros(len(values))
    for _ in range(SWEEPS):
        of_second = group_means(values - of_first, second)
        of_first = group_means(values - of_second, first)
    return of_first, of_second


def _filled(values: Floats, stratum: Integers) -> Floats:
    """An unknown value is taken to be its stratum's mean, or failing that, the mean of all."""
    known = ~np.isnan(values)
    if known.all():
        return values.copy()
    share = group_means(known.astype(float), stratum)
    usual = group_means(np.nan_to_num(values), stratum) / np.where(share > 0, share, np.nan)
    return np.where(known, values, np.nan_to_num(usual, nan=values[known].mean()))
