"""Mean differences between scores and what a fitted model would have expected in their place."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from otherhand.analysis.effects.marginal import Fit, Readings, chained, expectations, posterior
from otherhand.analysis.encoding import dummies, ranges
from otherhand.analysis.inference import Floats, Integers

CHUNK = 2**19
"""Posterior weights held at once."""


@dataclass(frozen=True)
class Targets:
    """Sets of rows, over each of which the mean of score less expected score is wanted."""

    of_cell: Integers
    """The target that each cell's rows belong to."""
    reference: csr_array
    """Cells by contexts: the mixture of curves that gives each cell's expected score."""
    contrasts: Floats
    """The combinations of the targets' means to report, a row each."""


@dataclass(frozen=True)
class Imputed:
    """Each array but the last has a row for each contrast."""

    means: Floats
    influence: Floats
    """By item: the error of the mean itself, and the error that it takes from the fitted parameters."""
    doubt: Floats
    """By parameter: how far the mean would move with the priors. Near zero wherever the data settle it."""
    gain: Floats
    """Rating points for each unit of latent shift."""
    tilt_gain: Floats
    """And for each unit of slope."""
    surprise: Floats
    """For each row, its score less what the other judges of its text imply."""


def impute(fit: Fit, readings: Readings, targets: Targets, item: Integers, cell: Integers, score: Floats) -> Imputed:
    """Reads every row. Where the fit saw only a sample, one Newton step carries each mean to the full data."""
    model, point = fit.model, fit.point
    curves = targets.reference @ model.curves(point.theta, point.nodes)
    count, items = targets.contrasts.shape[1], readings.items.shape[0]
    target = targets.of_cell[cell]
    sizes = np.maximum(np.bincount(target, minlength=count), 1)
    contrasts = targets.contrasts / sizes

    through_quality, direct = _gradients(fit, targets, curves)
    directions = -contrasts @ (through_quality + direct) @ fit.inverse
    pulls, expected = _read_all(fit, readings.patterns, curves, model.forms @ directions.T)
    residuals = score - readings.of_rows(expected[0])
    totals = np.bincount(target, residuals, count)
    residuals -= (totals / sizes)[target]

    influence = readings.items @ pulls
    step = influence.sum(axis=0)
    influence += coo_array((residuals, (item, target)), (items, count)) @ contrasts.T - step / items
    # The usual allowance for fitted parameters, which make residuals smaller than errors.
    scores = sizes[np.unique(targets.of_cell[: model.classes])].sum()
    influence *= np.sqrt(scores / max(scores - model.size, 1))
    means = contrasts @ totals + step - directions @ model.penalty(point.theta)[1]
    by_cuts, by_slope = ((direct[:, part].sum(axis=1) / sizes)[: len(means)] for part in (model.cuts, model.slopes))
    surprise = score - readings.of_rows(expected[1])
    return Imputed(means, influence.T, directions * np.sqrt(model.prior), -by_cuts, by_slope, surprise)


def _gradients(fit: Fit, targets: Targets, curves: Floats) -> tuple[Floats, Floats]:
    """Of each target's total expected score: through the posterior of quality, and through the curves themselves."""
    model, sample, point = fit.model, fit.sample, fit.point
    count = targets.contrasts.shape[1]
    pattern, node = fit.live
    rows = csr_array((sample.rows, sample.patterns.indices, sample.patterns.indptr), sample.patterns.shape)
    expected = expectations(rows, point.posterior, curves[None])[:, 0]
    pairs = rows[pattern]
    sizes = np.diff(pairs.indptr)
    deviations = curves[pairs.indices, np.repeat(node, sizes)] - expected[ranges(rows.indptr[pattern], sizes)]
    weights = pairs.data * deviations * np.repeat(point.posterior[fit.live], sizes)
    spread = csr_array((weights, targets.of_cell[pairs.indices], pairs.indptr), (len(pattern), count))

    direct = model.curve_gradients(point.theta, point.nodes, targets.reference, rows.T @ point.posterior)
    return (spread.T @ fit.node_scores).toarray(), (dummies(targets.of_cell, count).T @ direct).toarray()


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
        expected.append(np.array([means[:, 3], means[:, 4] / means[:, 5]]))
    return np.concatenate(pulls), np.concatenate(expected, axis=1)
