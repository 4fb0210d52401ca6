"""The observations as factors of the graded response model's likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from otherhand.analysis.effects.estimands import OwnCells
from otherhand.analysis.effects.likelihood import Turns
from otherhand.analysis.effects.model import Specification
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.encoding import dummies, factorise, signed
from otherhand.analysis.inference import Floats, Integers

MOST_CATEGORIES = 11
TEXTS_A_CATEGORY = 8
PILE_UP = 0.05
LENGTH_BINS = 5


@dataclass(frozen=True)
class Design:
    """A model, and the rows to fit it to. Each text has one more row, first and scored 0, for its stratum."""

    cells: OwnCells
    spec: Specification
    turns: Turns
    judges: Integers
    """(judges fitted,): each one's place among all."""
    stratum_writers: Integers
    """(sides, strata)"""
    cluster: Integers
    """(rows,), as are `factor` and `score`."""
    factor: Integers
    score: Floats
    observed: Integers
    """The rows that are observations."""
    reference: csr_array
    """(factors, curves): the mixture of curves that gives each factor's expected score, with d and g at 0."""
    target: Integers
    """(factors,): the set of rows, each with a mean residual, that each factor's rows belong to."""
    contrasts: csr_array
    """(own cells + writers, targets): equation (8) for each own cell, and then each writer's standing."""


def design(cells: OwnCells, null_space: Floats, with_length: bool) -> Design:
    data, profiles, own = cells.data, cells.data.profiles, cells.of_side[0]
    stratum, stratum_profile = factorise(*profiles.sides, profiles.condition)
    writers = profiles.sides[:, stratum_profile]
    category, values, counts = _categories(data)
    judges = np.flatnonzero([len(categories) for categories in values])
    judge = np.searchsorted(judges, profiles.judge)

    curve, profile, length_terms = _curves(cells, stratum, with_length)
    habits = data.position_terms() if data.votes else data.by_judge(profiles.condition)
    lengths = [dummies(judge[profile], len(judges), term) for term in length_terms]
    covariates = hstack([cells.regressors[profile], habits[profile], *lengths], format="csr")
    factor, example = factorise(curve, category)

    # Each own curve has a twin without its shift, from which its scores are imputed.
    shifted = np.flatnonzero(own[profile] >= 0)
    twins = covariates[shifted] - dummies(own[profile[shifted]], covariates.shape[1])
    twin = np.arange(len(profile))
    twin[shifted] = len(profile) + np.arange(len(shifted))
    # A writer's standing is read from each judge's plain curve, whose covariates are all 0.
    plain = csr_array((len(judges), covariates.shape[1]))
    curve_judge = np.concatenate([judge[profile], judge[profile[shifted]], np.arange(len(judges))])
    # A bias may be larger for weak texts than for strong ones. A vote's symmetry leaves no room for that.
    tilted = np.pad(own[profile], (0, len(shifted) + len(judges)), constant_values=-1)
    spec = Specification(
        values=[values[j] for j in judges],
        counts=[counts[j] for j in judges],
        judge=curve_judge,
        covariates=vstack([covariates, twins, plain], format="csr"),
        slope_changes=dummies(tilted, cells.count)[:, : 0 if data.votes else None],
        curve=curve[example],
        category=category[example],
        centres=_centres(writers, profiles.condition[stratum_profile], len(data.writers)),
        precision=factorise(writers[0] * (not data.votes))[0],
        null_space=null_space,
    )

    shares = np.bincount(profiles.judge, data.counts)[judges] / len(data.score)
    panel = csr_array(np.pad(shares, (len(curve_judge) - len(judges), 0))[None])[0 * stratum_profile]
    reference = vstack([dummies(twin[spec.curve], len(curve_judge)), panel], format="csr")
    target, contrasts = _targets(cells, data.profile[example], writers[0])

    starts = data.starts
    cluster, text = (np.insert(column, starts, column[starts]) for column in (data.cluster, data.text))
    factor = np.insert(factor.astype(np.int32), starts, len(example) + stratum[data.profile[starts]])
    family = np.insert(data.families[0].astype(np.int16)[data.judge], starts, -1)
    turns = Turns.of(cluster, text, family, factor, (data.clusters, len(target)))
    rows = cluster, factor, np.insert(data.score, starts, 0), np.flatnonzero(family >= 0)
    return Design(cells, spec, turns, judges, writers, *rows, reference, target, contrasts)


def _curves(cells: OwnCells, stratum: Integers, with_length: bool) -> tuple[Integers, Integers, list[Floats]]:
    """Each observation's curve; and for each curve, a profile that has it, and its length terms."""
    data, profiles = cells.data, cells.data.profiles
    if with_length:
        length_bin, terms = _length_bins(data, stratum[data.profile])
        curve, example = factorise(data.profile, length_bin)
        return curve, data.profile[example], list(terms[:, length_bin[example]])
    # Profiles that differ only in a writer who is an outsider share a curve.
    shared = factorise(profiles.judge, *cells.of_side + 1, profiles.condition, profiles.position + 1)[0]
    curve, example = factorise(shared[data.profile])
    return curve, data.profile[example], []


def _targets(cells: OwnCells, profile: Integers, writer: Integers) -> tuple[Integers, csr_array]:
    """`Design.target` and `Design.contrasts`, from each category factor's profile and each stratum's writer.

    An own cell's mean residual is taken less its judge's on outsiders' texts. That is about zero where the model holds;
    where a bias is not a shift on the latent scale, it takes back what the bias did to the judge's thresholds.
    """
    own, writers = cells.of_side[0], len(cells.data.writers)
    reported = cells.count + writers
    control, example = factorise(cells.data.profiles.judge, cells.treated)
    control_of = np.full(reported, -1)
    control_of[own[own >= 0]] = reported + control[own >= 0]
    # A stratum's row has a score of 0, so its residual is minus its expected score.
    sign, targets = np.repeat([1, -1], [cells.count, writers]), reported + len(example)
    contrasts = dummies(np.arange(reported), targets, sign) - dummies(control_of, targets)
    return np.append(np.where(own >= 0, own, reported + control)[profile], cells.count + writer), contrasts


def _centres(writers: Integers, condition: Integers, count: int) -> csr_array:
    """A centre for each stratum; for votes, the difference between two writers' centres."""
    if len(writers) == 1:
        return diags_array(np.ones(len(condition)), format="csr")
    return signed([dummies(condition * count + side, count * (condition.max() + 1)) for side in writers])


def _categories(data: Observations) -> tuple[Integers, list[Floats], list[Floats]]:
    """Each score's category; and for each judge, the mean score and the count of each of its categories."""
    category = np.empty(len(data.score), dtype=np.int8)
    values, counts = [], []
    bounds = np.cumsum(np.bincount(data.judge, minlength=len(data.judges)))[:-1]
    for rows in np.split(np.argsort(data.judge, kind="stable"), bounds):
        scores = data.score[rows]
        levels, tally = np.unique(scores, return_counts=True)
        bins = factorise(_vote_bins(levels) if data.votes else _rating_bins(levels, tally))[0]
        category[rows] = bins[np.searchsorted(levels, scores)]
        counts.append(np.bincount(bins, tally).astype(float))
        values.append(np.bincount(bins, tally * levels) / counts[-1])
    return category, values, counts


def _rating_bins(levels: Floats, tally: Integers) -> Integers:
    """Bins halfway between equal width and equal count, so that a long tail is resolved as well as the bulk."""
    total = tally.sum()
    most = int(np.clip(total // TEXTS_A_CATEGORY, 5, MOST_CATEGORIES))
    if len(levels) <= most:
        return np.arange(len(levels))
    place = ((np.cumsum(tally) - tally / 2) / total + (levels - levels[0]) / np.ptp(levels)) / 2
    bins = 1 + (place * (most - 2)).astype(int)
    # A pile at an end of the scale is a floor or a ceiling, which is what the model must see.
    bins[[0, -1]] += np.array([-1, 1]) * (tally[[0, -1]] >= PILE_UP * total)
    return np.asarray(bins)


def _vote_bins(levels: Floats) -> Integers:
    """Five bins, symmetric about a draw."""
    return np.asarray(2 + np.sign(levels - 0.5) * (1 + (np.abs(levels - 0.5) > 0.4)), dtype=int)


def _length_bins(data: Observations, stratum: Integers) -> tuple[Integers, Floats]:
    """Each observation's bin; and for each bin, the mean of two standardised terms, the log length and the length.

    Bins lie within a stratum and stand at their own means, so binning leaves no writer's verbosity unaccounted for.
    """
    length = data.traits["length"]
    terms = np.array([signed(np.log1p(length)), signed(length)])
    known = ~np.isnan(terms[0])
    terms = (terms - terms[:, known].mean(axis=1, keepdims=True)) / terms[:, known].std(axis=1, keepdims=True)
    bins = np.full(len(stratum), LENGTH_BINS)
    for rows in np.split(np.argsort(stratum, kind="stable"), np.cumsum(np.bincount(stratum))[:-1]):
        measured = rows[known[rows]]
        if len(measured):
            edges = np.quantile(terms[0, measured], np.linspace(0, 1, LENGTH_BINS + 1)[1:-1])
            bins[measured] = np.searchsorted(edges, terms[0, measured])
            terms[:, rows[~known[rows]]] = terms[:, measured].mean(axis=1, keepdims=True)
    codes = factorise(stratum, bins)[0]
    return codes, np.array([np.bincount(codes, term) / np.bincount(codes) for term in np.nan_to_num(terms)])
