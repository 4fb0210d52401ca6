"""Mean differences between scores and what a fitted model would have expected in their place."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from otherhand.stats.clustered import Floats, Integers
from otherhand.stats.codes import dummies
from otherhand.stats.marginal import Fit, chained, expectations, pattern_of, posterior
from otherhand.stats.readings import Readings

CHUNK = 2**19
"""Posterior weights held at once."""


@dataclass(frozen=True)
class Targets:
    """Sets of rows, over each of which the mean of score less expected score is wanted."""

    of_cell: Integers
    """The target that each cell's rows belong to, or -1."""
    count: int
    reference: csr_array
    """Cells by contexts: the mixture of curves that gives each cell's expected score."""


@dataclass(frozen=True)
class Imputed:
    """Each array but the last has a row for each target."""

    means: Floats
    influence: Floats
    """By item: the error of the mean itself, and the error that it takes from the fitted parameters."""
    doubt: Floats
    """By parameter: how far the mean would move with the priors. Near zero wherever the data settle it."""
    gain: Floats
    """Rating points for each unit of latent shift."""
    surprise: Floats
    """For each row, its score less what the other judges of its text imply."""


def impute(fit: Fit, readings: Readings, targets: Targets, item: Integers, cell: Integers, score: Floats) -> Imputed:
    """Reads every row. Where the fit saw only a sample, one Newton step carries each mean to the full data."""
    model, point = fit.model, fit.point
    curves = targets.reference @ model.curves(point.theta, point.nodes)
    target = targets.of_cell[cell]
    wanted = np.flatnonzero(target >= 0)
    target = target[wanted]
    sizes = np.maximum(np.bincount(target, minlength=targets.count), 1)

    through_quality, direct = _gradients(fit, targets, curves)
    directions = -(through_quality + direct) @ fit.inverse / sizes[:, None]
    pulls, expected = _read_all(fit, readings.patterns, curves, model.forms @ directions.T)
    expected = readings.rows @ expected
    residuals = score[wanted] - expected[wanted, 0]
    means = np.bincount(target, residuals, targets.count) / sizes

    influence = (readings.items @ pulls).T
    step = influence.sum(axis=1)
    influence -= step[:, None] / influence.shape[1]
    np.add.at(influence, (target, item[wanted]), (residuals - means[target]) / sizes[target])
    means += step - directions @ model.penalty(point.theta)[1]
    gain = -direct[:, model.cuts].sum(axis=1) / sizes
    return Imputed(means, influence, directions * np.sqrt(model.prior), gain, score - expected[:, 1])


def _gradients(fit: Fit, targets: Targets, curves: Floats) -> tuple[Floats, Floats]:
    """Of each target's total expected score: through the posterior of quality, and through the curves themselves."""
    model, sample, point = fit.model, fit.sample, fit.point
    wanted = targets.of_cell[sample.patterns.indices] >= 0
    pattern, cell = pattern_of(sample.patterns)[wanted], sample.patterns.indices[wanted]
    mass = point.posterior[pattern] * sample.rows[wanted, None]
    deviations = curves[cell] - np.einsum("en,en->e", point.posterior[pattern], curves[cell])[:, None]
    pair = np.full(point.posterior.shape, -1)
    pair[fit.live] = np.arange(len(fit.live[0]))
    entry, _ = live = np.nonzero(pair[pattern] >= 0)
    where = (targets.of_cell[cell][entry], pair[pattern][live])
    covariance = csr_array(((mass * deviations)[live], where), (targets.count, len(fit.live[0]))) @ fit.node_scores

    used = np.unique(cell)
    mass = (dummies(cell, model.cells).T @ mass)[used]
    direct = model.curve_gradients(point.theta, point.nodes, targets.reference[used], mass)
    return covariance.toarray(), (dummies(targets.of_cell[used], targets.count).T @ direct).toarray()


def _read_all(fit: Fit, patterns: csr_array, curves: Floats, directions: Floats) -> tuple[Floats, Floats]:
    """Each pattern's score along the directions; and each entry's expected score, with and without its own cell."""
    table = fit.point.table
    without = np.exp(-np.maximum(table.log, -30))
    functions = np.concatenate([table.derivatives, [curves, curves * without, without]])
    pulls, expected = [], []
    size = CHUNK // len(fit.point.nodes)
    for start in range(0, patterns.shape[0], size):
        part = patterns[start : start + size]
        means = expectations(part, posterior(part, table)[0], functions)
        pulls.append(chained(fit.model, part, means[:, :3]) @ directions)
        expected.append(np.column_stack([means[:, 3], means[:, 4] / means[:, 5]]))
    return np.concatenate(pulls), np.concatenate(expected)
