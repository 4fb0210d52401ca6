"""The estimate, equation (8), and its sandwich variance, equations (9) and (10).

Each own score is set against the score that the model imputes for the same judge and text, with d and g at 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from otherhand.analysis.arrays import dummies, ranges
from otherhand.analysis.effects.design import Design
from otherhand.analysis.effects.estimands import EffectEstimate
from otherhand.analysis.effects.likelihood import Maximum, by_predictor, maximise, posterior, posterior_means
from otherhand.analysis.effects.model import GradedModel
from otherhand.analysis.inference import Floats

CHUNK = 2**19
"""Posterior weights held at once."""


@dataclass(frozen=True)
class Fit:
    """One fit of the model. The contrasts are the design's: the own cells, and then the writers' standings."""

    design: Design
    maximum: Maximum
    values: Floats
    """(contrasts,)"""
    influence: Floats
    """(contrasts, clusters): equation (9) without W, which `estimate` adds."""
    shares: csr_array
    """(own cells, clusters): the share of each cell's texts that is in each cluster."""
    prior_sensitivity: Floats
    """(contrasts, parameters): how far each value would move if a prior's mean moved by one of its SDs."""
    per_shift: Floats
    """(own cells,): rating points for each unit of d."""
    per_slope: Floats
    """(own cells,): and for each unit of g."""
    left_out_residuals: Floats
    """(observations,): each score less what the text's other judges imply."""

    @property
    def slopes(self) -> Floats:
        return self.maximum.point.theta[self.maximum.model.slopes]

    def estimate(self, weights: Floats, clusters: int) -> EffectEstimate:
        """For these weights on the own cells. The influence is scaled up to carry the priors' part of equation (10)."""
        used = np.flatnonzero(weights)
        influence, prior = weights[used] @ self.influence[used], weights[used] @ self.prior_sensitivity[used]
        # The cells' weights come from the sample too. Without this, a cell with one text would add no error.
        for side in (used[weights[used] > 0], used[weights[used] < 0]):
            if len(side) > 1:
                deviations = self.values[side] - np.average(self.values[side], weights=weights[side])
                influence += (weights[side] * deviations) @ self.shares[side]
        # What the priors settle is no less uncertain for being the same in every sample.
        influence *= math.sqrt(1 + float(prior @ prior) / (float(influence @ influence) or 1))
        return EffectEstimate(float(weights[used] @ self.values[used]), influence, clusters)


def fit(design: Design, steep: int | None = None) -> Fit:
    """Raises NotConverged. `steep` is a judge, by its place among those fitted, to be taken as free of noise.

    Where the search saw only a sample, one Newton step over every row carries each value to the full data.
    """
    model, turns = GradedModel(design.spec, steep), design.turns
    maximum = maximise(model, turns.sample(model.size))
    theta = maximum.point.theta
    curves = design.reference @ model.expected_scores(theta, maximum.point.nodes)
    target, targets, clusters = design.target[design.factor], design.contrasts.shape[1], turns.clusters.shape[0]
    sizes = np.maximum(np.bincount(target, minlength=targets), 1)
    contrasts = (design.contrasts / sizes).tocsr()

    through_posterior, through_curves = _gradients(maximum, design, curves)
    sensitivity = -maximum.inverse_information.times((contrasts @ (through_posterior + through_curves)).toarray().T).T
    through_parameters, imputed, left_out = _read_every_pattern(maximum, turns.patterns, curves, sensitivity)
    residuals = design.score - turns.row_means(imputed)
    totals = np.bincount(target, residuals, targets)
    residuals -= (totals / sizes)[target]

    influence = turns.clusters @ through_parameters
    del through_parameters
    newton_step = influence.sum(axis=0)
    influence += (coo_array((residuals, (design.cluster, target)), (clusters, targets)) @ contrasts.T).toarray()
    influence -= newton_step / clusters
    # The usual allowance for fitted parameters, which make residuals smaller than errors.
    influence *= np.sqrt(len(design.observed) / max(len(design.observed) - model.size, 1))
    values = contrasts @ totals + newton_step - sensitivity @ model.penalty(theta)[1]
    own = slice(design.cells.count)
    per_threshold, per_slope = (
        through_curves[own, block].sum(axis=1) / sizes[own] for block in (model.thresholds, model.slopes)
    )
    left_out = (design.score - turns.row_means(left_out))[design.observed]
    prior = sensitivity * np.sqrt(model.prior_precision)
    rows = np.flatnonzero(target < own.stop)
    shares = csr_array((1 / sizes[target[rows]], (target[rows], design.cluster[rows])), (own.stop, clusters))
    influence = np.ascontiguousarray(influence.T)
    return Fit(design, maximum, values, influence, shares, prior, -per_threshold, per_slope, left_out)


def _gradients(maximum: Maximum, design: Design, curves: Floats) -> tuple[csr_array, csr_array]:
    """(targets, parameters), twice: the gradient of each target's total imputed score, in its two parts."""
    model, sample, point = maximum.model, maximum.sample, maximum.point
    targets = design.contrasts.shape[1]
    pattern, node = maximum.support
    rows = csr_array((sample.rows, sample.patterns.indices, sample.patterns.indptr), sample.patterns.shape)
    imputed = posterior_means(rows, point.posterior, curves[None])[:, 0]
    # Through the posterior, it is the posterior covariance of the curve with the likelihood's score.
    pairs = rows[pattern]
    sizes = np.diff(pairs.indptr)
    deviations = curves[pairs.indices, np.repeat(node, sizes)] - imputed[ranges(rows.indptr[pattern], sizes)]
    weights = pairs.data * deviations * np.repeat(point.posterior[maximum.support], sizes)
    by_target = csr_array((weights, design.target[pairs.indices], pairs.indptr), (len(pattern), targets))

    direct = model.expected_score_gradients(point.theta, point.nodes, design.reference, rows.T @ point.posterior)
    return (by_target.T @ maximum.node_scores).tocsr(), (dummies(design.target, targets).T @ direct).tocsr()


def _read_every_pattern(
    maximum: Maximum, patterns: csr_array, curves: Floats, sensitivity: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each pattern's score times the sensitivity, (patterns, contrasts); and each entry's imputed score, twice.

    The first imputation is given all of the text's scores, and the second leaves out the entry's own.
    """
    model, factors = maximum.model, maximum.point.factors
    # The product of three matrices is taken in the order that keeps it small.
    directions = model.predictors @ sensitivity.T if 3 * model.factors < patterns.shape[0] else None
    without = np.exp(-np.maximum(factors.log, -30))
    functions = np.concatenate([factors.derivatives, [curves, curves * without, without]])
    projected, imputed, left_out = np.empty((patterns.shape[0], len(sensitivity))), [], []
    size = CHUNK // len(maximum.point.nodes)
    for start in range(0, patterns.shape[0], size):
        part = patterns[start : start + size]
        means = posterior_means(part, posterior(part, factors)[0], functions)
        scores = by_predictor(model, part, means[:, :3])
        projected[start : start + size] = (
            scores @ model.predictors @ sensitivity.T if directions is None else scores @ directions
        )
        imputed.append(means[:, 3].copy())
        left_out.append(means[:, 4] / means[:, 5])
    return projected, np.concatenate(imputed), np.concatenate(left_out)
