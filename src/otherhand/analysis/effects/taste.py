"""How much unrelated pairs of judge and writer differ, from the scores of shifts that the model left out."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from otherhand.analysis.effects.marginal import Fit, chained, expectations, pattern_scores
from otherhand.analysis.encoding import dummies, ranges
from otherhand.analysis.inference import Floats

FEWEST_DF = 3
SEEN = 0.02
"""A contrast between pairs counts only with this share of the information that it would have if nothing were fitted."""


@dataclass(frozen=True)
class Spread:
    variance: float
    """Of a pair's taste, in the units given."""
    df: float
    response: Floats
    """Parameters by pairs: how far each estimate moves for one unit of that pair's taste."""


def taste_spread(fit: Fit, pairs: csr_array) -> Spread | None:
    """`pairs` gives the latent shift that a unit of each pair's taste would bring to each entry of the sample.

    One Newton step from no tastes estimates each contrast between pairs that the fit has not absorbed. The contrasts'
    variance beyond sampling error is found as by Paule and Mandel. None where there are too few.
    """
    sample = fit.sample
    tastes, crossed, alone = _derivatives(fit, pairs)
    response = fit.inverse @ crossed
    information = alone - crossed.T @ response

    sizes, contrasts = np.linalg.eigh(information)
    seen = sizes > SEEN * np.abs(np.diag(contrasts.T @ alone @ contrasts)) + 1e-6
    if seen.sum() < FEWEST_DF:
        return None
    contrasts = contrasts[:, seen] / sizes[seen]
    items = sample.items[np.flatnonzero(np.diff(sample.items.indptr))]
    through_fit = response @ contrasts
    parts = items @ (tastes @ contrasts - pattern_scores(fit.model, sample.patterns, fit.point) @ through_fit)
    squares = (parts.sum(axis=0) + fit.model.penalty(fit.point.theta)[1] @ through_fit) ** 2
    errors = len(parts) * parts.var(axis=0)

    variance = 0.0
    for _ in range(30):
        weights = 1 / (errors + variance)
        variance = max(0, variance + (squares @ weights - len(squares)) / (squares @ weights**2))
    return Spread(variance, float(weights.sum() ** 2 / (weights @ weights)), response)


def _derivatives(fit: Fit, pairs: csr_array) -> tuple[csr_array, Floats, Floats]:
    """Each pattern's scores for the tastes; and their observed information, with the parameters and with each other."""
    model, point, patterns, weights = fit.model, fit.point, fit.sample.patterns, fit.sample.weights
    pattern, node = fit.live
    sizes = np.diff(patterns.indptr)
    entry = ranges(patterns.indptr[pattern], sizes[pattern])
    by_shift = -point.table.derivatives[:2].sum(axis=0)[patterns.indices[entry], np.repeat(node, sizes[pattern])]
    at_nodes = csr_array((by_shift, entry, np.append(0, np.cumsum(sizes[pattern]))), (len(node), patterns.nnz)) @ pairs
    chances = point.posterior[fit.live]
    scores = csr_array((chances, (pattern, np.arange(len(node))))) @ at_nodes
    deviations = (at_nodes - scores[pattern]) * (chances * weights[pattern])[:, None]

    curvature = np.pad(point.table.classes.shift_information(), [(0, 0), (0, model.cells - model.classes), (0, 0)])
    known = expectations(patterns, point.posterior, curvature) * np.repeat(weights, sizes)[:, None]
    by_entry = chained(model, dummies(patterns.indices, model.cells), known)
    crossed = model.forms.T @ (by_entry.T @ pairs) - fit.node_scores.T @ deviations
    alone = pairs.T @ (pairs * -known[:, :2].sum(axis=1)[:, None]) - at_nodes.T @ deviations
    return scores, crossed.toarray(), alone.toarray()
