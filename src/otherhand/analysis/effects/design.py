"""The observations as factors of the graded response model's likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import block_diag, csr_array, hstack, vstack

from otherhand.analysis.arrays import dummies, factorise
from otherhand.analysis.effects.covariates import Covariate, binned
from otherhand.analysis.effects.estimands import OwnCells
from otherhand.analysis.effects.likelihood import Turns
from otherhand.analysis.effects.model import Specification
from otherhand.analysis.effects.observations import Observations, by_judge
from otherhand.analysis.encoding import OUTSIDER, signed
from otherhand.analysis.inference import Floats, Integers

MOST_CATEGORIES = 11
TEXTS_A_CATEGORY = 8
PILE_UP = 0.05

Anchor = Literal["judges", "people", "writers", "nothing"]
"""What measures quality, beyond the covariates. With `judges`, all of them do, and with `people`, only people say how
good each writer is. The other two have no latent quality: `writers` has a term for each writer, which judges share."""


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
    """(own cells + writers, targets): equation (8) for each own cell, then each writer's standing, in a plain fit."""


@dataclass(frozen=True)
class Curves:
    """A design's curves, in three runs.

    First are those that were observed. Next is a twin of each own curve, without d and g, from which its scores are
    imputed. Last, if standings are wanted, is the panel: every judge reading an outsider in each setting.
    """

    of_observation: Integers
    """(observations,)"""
    judge: Integers
    """(curves,), as is `profile`, which holds a profile with the curve's regressors or, in the panel, its setting."""
    profile: Integers
    source: Integers
    """(observed curves and twins,): the observed curve that each is, or is the twin of."""
    twin: Integers
    """(observed curves,): each one's twin, or for an outsider's, itself."""

    def extended(self, regressors: csr_array) -> csr_array:
        """From the observed curves' regressors, those of all. Twins repeat theirs, and the panel's are 0."""
        panel = csr_array((len(self.judge) - len(self.source), regressors.shape[1]))
        return vstack([regressors[self.source], panel], format="csr")


def design(cells: OwnCells, null_space: Floats, covariates: Sequence[Covariate], anchor: Anchor) -> Design:
    """`null_space` has the combinations of the own cells' shifts that the design cannot show."""
    data, profiles = cells.data, cells.data.profiles
    stratum, stratum_profile = factorise(*profiles.sides, profiles.condition, *profiles.levels)
    writers = profiles.sides[:, stratum_profile]
    category, values, counts = _categories(data)
    judges = np.flatnonzero([len(categories) for categories in values])
    with_standings = anchor == "judges" and not covariates and not data.votes
    curves = _curves(cells, covariates, anchor, judges if with_standings else judges[:0])
    factor, example = factorise(curves.of_observation, category)
    regressors, held = _regressors(cells, curves, covariates, anchor)
    latent = anchor in ("judges", "people")
    # A bias may be larger for weak texts than for strong ones. A vote's symmetry leaves no room for that.
    slope_changes = regressors[:, : cells.count if latent and not data.votes else 0]
    spec = Specification(
        values=[values[j] for j in judges],
        counts=[counts[j] for j in judges],
        judge=np.searchsorted(judges, curves.judge),
        covariates=regressors,
        slope_changes=slope_changes,
        curve=curves.of_observation[example],
        category=category[example],
        centres=_centres(writers, profiles.condition[stratum_profile]),
        precision=factorise(writers[0] * (not data.votes))[0],
        held=block_diag([null_space, held]).toarray(),
        latent=latent,
    )
    reference = [dummies(curves.twin[spec.curve], len(curves.judge)), _panels(data, curves, stratum_profile)]
    target, contrasts = _targets(cells, data.profile[example], writers[0])

    starts = data.starts
    cluster, text = (np.insert(column, starts, column[starts]) for column in (data.cluster, data.text))
    factor = np.insert(factor.astype(np.int32), starts, len(example) + stratum[data.profile[starts]])
    family = np.insert(data.families[0].astype(np.int16)[data.judge], starts, -1)
    turns = Turns.of(cluster, text, family, factor, (data.clusters, len(target)))
    rows = cluster, factor, np.insert(data.score, starts, 0), np.flatnonzero(family >= 0)
    wanted = contrasts if with_standings else contrasts[: cells.count]
    return Design(cells, spec, turns, judges, writers, *rows, vstack(reference, format="csr"), target, wanted)


def _curves(cells: OwnCells, covariates: Sequence[Covariate], anchor: Anchor, panel: Integers) -> Curves:
    data, profiles = cells.data, cells.data.profiles
    if covariates or anchor in ("people", "writers"):
        codes = binned(data, covariates)
    else:
        # Profiles that differ only in a writer who is an outsider share a curve.
        columns = profiles.judge, *cells.of_side + 1, profiles.condition, *profiles.levels, profiles.position + 1
        codes = factorise(*columns)[0][data.profile]
    curve, example = factorise(codes)
    profile, twin = data.profile[example], np.arange(len(example))
    own = np.flatnonzero(data.own[profile])
    source = np.append(twin, own)
    twin[own] = len(profile) + np.arange(len(own))
    settings = factorise(*_settings(data))[1]
    judge = np.append(profiles.judge[profile[source]], np.tile(panel, len(settings)))
    return Curves(curve, judge, np.append(profile[source], np.repeat(settings, len(panel))), source, twin)


def _settings(data: Observations) -> Integers:
    """(3, profiles): the condition, group and task, in each of which a judge has a level. In a vote, levels cancel."""
    return np.array([data.profiles.condition * (not data.votes), *data.profiles.levels])


def _regressors(
    cells: OwnCells, curves: Curves, covariates: Sequence[Covariate], anchor: Anchor
) -> tuple[csr_array, Floats]:
    """`Specification.covariates`; and the combinations of the anchor's terms, which follow d, that are held at 0."""
    data, judges, observed = cells.data, len(cells.data.judges), len(curves.twin)
    profile = curves.profile[:observed]
    removed = np.full(len(curves.judge), -1)
    removed[observed : len(curves.source)] = cells.of_side[0, profile[curves.source[observed:]]]
    shifts = curves.extended(cells.regressors[profile]) - dummies(removed, cells.count)

    by_writer, held = _writer_terms(data, anchor)
    terms = [curves.extended(by_writer[profile]), curves.extended(data.position_terms()[profile])]
    terms += [by_judge(curves.judge, judges, level) for level in _settings(data)[:, curves.profile]]
    for term in (term for each in covariates for term in each.terms):
        means = np.bincount(curves.of_observation, term) / np.bincount(curves.of_observation)
        terms.append(curves.extended(dummies(curves.judge[:observed], judges, means)))
    others = hstack(terms, format="csr")
    used = np.union1d(others[:observed].indices, np.arange(len(held)))
    return hstack([shifts, others[:, used]], format="csr"), held


def _panels(data: Observations, curves: Curves, profile: Integers) -> csr_array:
    """(these profiles, curves): the panel's curves in each one's setting, weighted by how much their judges read."""
    setting, example = factorise(*_settings(data))
    shares = np.bincount(data.profiles.judge, data.counts) / len(data.score)
    of_curve = np.where(np.arange(len(curves.judge)) < len(curves.source), -1, setting[curves.profile])
    return dummies(of_curve, len(example), shares[curves.judge]).T.tocsr()[setting[profile]]


def _writer_terms(data: Observations, anchor: Anchor) -> tuple[csr_array, Floats]:
    """(profiles, terms): the anchor's regressors. And (terms, directions): the combinations of them held at 0."""
    profiles = data.profiles
    if anchor == "writers":
        return signed([dummies(side, len(data.writers)) for side in profiles.sides]), np.zeros((0, 0))
    if anchor != "people":
        return csr_array((len(profiles.judge), 0)), np.zeros((0, 0))
    # Each model has a preference for each other family, so only people bear on the centres. They average 0.
    unrelated = (data.kinship[profiles.judge, profiles.sides] == OUTSIDER) & ~data.is_person[profiles.judge]
    judge = np.broadcast_to(profiles.judge, unrelated.shape)[unrelated]
    pair = np.full(unrelated.shape, -1)
    pair[unrelated], example = factorise(judge, data.families[1][profiles.sides][unrelated])
    texts = np.bincount(pair[unrelated], np.broadcast_to(data.counts, unrelated.shape)[unrelated])
    held = dummies(judge[example], len(data.judges), texts).toarray()
    return signed([dummies(side, len(example)) for side in pair]), held / np.maximum(np.linalg.norm(held, axis=0), 1)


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


def _centres(writers: Integers, condition: Integers) -> csr_array:
    """A centre for each writer and condition; for votes, the difference between two writers' centres."""
    centre, example = factorise(writers.ravel(), np.tile(condition, len(writers)))
    return signed([dummies(side, len(example)) for side in centre.reshape(writers.shape)])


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
