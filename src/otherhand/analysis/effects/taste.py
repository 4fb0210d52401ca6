"""The spread of preferences between unrelated families, and whether an own-family effect exceeds it: (11)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from otherhand.analysis.arrays import dummies, factorise, ranges
from otherhand.analysis.effects.imputation import Fit
from otherhand.analysis.effects.likelihood import Maximum, by_predictor, pattern_of, pattern_scores, posterior_means
from otherhand.analysis.encoding import signed
from otherhand.analysis.inference import Estimate, Floats

FEWEST_DF = 3
SEEN = 0.02
"""A contrast between pairs counts only with this share of the information that it would have if nothing were fitted."""


@dataclass(frozen=True)
class TasteVariance:
    """A taste is a latent shift for one family of judges reading one family of writers."""

    variance: float
    df: float
    response: Floats
    """(own cells, pairs): how far each cell's estimate moves, in points, for one unit of each pair's taste."""
    sd_in_points: float
    """What one standard deviation of taste would be worth on the own texts."""

    def added_to(self, estimate: Estimate, weights: Floats) -> Estimate:
        """The estimate of this contrast of own cells, were tastes part of its error."""
        moves = weights @ self.response
        return Estimate(estimate.value, math.sqrt(estimate.se**2 + self.variance * moves @ moves), self.df)


def taste_variance(fit: Fit) -> TasteVariance | None:
    """None where fewer than three contrasts between pairs can be seen.

    One Newton step from no tastes estimates each contrast between pairs that the fit has not absorbed. The contrasts'
    variance beyond sampling error is found by the method of Paule and Mandel.
    """
    maximum, cells = fit.maximum, fit.design.cells
    model, sample = maximum.model, maximum.sample
    # Tastes may go with a judge's noise, which is 1, or with its whole spread. The unit is their geometric mean.
    units = np.sqrt(np.hypot(1, fit.slopes))
    scores, crossed, alone = _derivatives(maximum, _pairs(fit, units))
    response = maximum.inverse_information.times(crossed)

    sizes, contrasts = np.linalg.eigh(alone - crossed.T @ response)
    seen = sizes > SEEN * np.abs(np.einsum("pc,pc->c", contrasts, alone @ contrasts)) + 1e-6
    if seen.sum() < FEWEST_DF:
        return None
    contrasts = contrasts[:, seen] / sizes[seen]
    clusters = sample.clusters[np.flatnonzero(np.diff(sample.clusters.indptr))]
    through_fit = response @ contrasts
    parts = clusters @ (scores @ contrasts - pattern_scores(model, sample.patterns, maximum.point) @ through_fit)
    squares = (parts.sum(axis=0) + model.penalty(maximum.point.theta)[1] @ through_fit) ** 2
    errors = len(parts) * parts.var(axis=0)
    variance = 0.0
    for _ in range(30):
        weights = 1 / (errors + variance)
        variance = max(0, variance + (squares @ weights - len(squares)) / (squares @ weights**2))

    of_cells = fit.per_shift[:, None] * response[model.coefficients][: cells.count]
    if len(of_slopes := response[model.slope_changes]):
        of_cells += fit.per_slope[:, None] * of_slopes
    unit = units[np.searchsorted(fit.design.judges, cells.judge).clip(max=len(units) - 1)]
    worth = float(np.average(fit.per_shift * unit, weights=cells.texts))
    df = float(weights.sum() ** 2 / (weights @ weights))
    return TasteVariance(variance, df, of_cells, math.sqrt(variance) * worth)


def _pairs(fit: Fit, units: Floats) -> csr_array:
    """(the sample's entries, pairs): the latent shift that one unit of each pair's taste would bring."""
    design, patterns = fit.design, fit.maximum.sample.patterns
    judge_family, writer_family = design.cells.data.families
    categories = len(design.spec.curve)
    scored = patterns.indices < categories
    judge = design.spec.judge[design.spec.curve[np.where(scored, patterns.indices, 0)]]
    # Each pattern's first entry is its stratum.
    stratum = patterns.indices[patterns.indptr[pattern_of(patterns)]] - categories
    writers = writer_family[design.stratum_writers[:, stratum]]
    codes, example = factorise(np.tile(judge_family[design.judges[judge]], len(writers)), writers.ravel())
    sides = codes.reshape(writers.shape)
    return signed([dummies(np.where(scored, side, -1), len(example), units[judge]) for side in sides])


def _derivatives(maximum: Maximum, pairs: csr_array) -> tuple[csr_array, Floats, Floats]:
    """The scores for the tastes, (patterns, pairs); their information with the parameters; and with each other."""
    model, point, patterns, weights = maximum.model, maximum.point, maximum.sample.patterns, maximum.sample.weights
    pattern, node = maximum.support
    sizes = np.diff(patterns.indptr)
    entry = ranges(patterns.indptr[pattern], sizes[pattern])
    by_shift = -point.factors.derivatives[:2].sum(axis=0)[patterns.indices[entry], np.repeat(node, sizes[pattern])]
    at_nodes = csr_array((by_shift, entry, np.append(0, np.cumsum(sizes[pattern]))), (len(node), patterns.nnz)) @ pairs
    chances = point.posterior[maximum.support]
    scores = csr_array((chances, (pattern, np.arange(len(node))))) @ at_nodes
    deviations = (at_nodes - scores[pattern]) * (chances * weights[pattern])[:, None]

    strata = model.factors - model.category_factors
    curvature = np.pad(point.factors.categories.shift_information(), [(0, 0), (0, strata), (0, 0)])
    complete = posterior_means(patterns, point.posterior, curvature) * np.repeat(weights, sizes)[:, None]
    by_entry = by_predictor(model, dummies(patterns.indices, model.factors), complete)
    crossed = model.predictors.T @ (by_entry.T @ pairs) - maximum.node_scores.T @ deviations
    alone = pairs.T @ (pairs * -complete[:, :2].sum(axis=1)[:, None]) - at_nodes.T @ deviations
    return scores, crossed.toarray(), alone.toarray()
