"""How much unrelated pairs of judge and writer differ, from the scores of shifts that the model left out."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from otherhand.stats.clustered import Floats
from otherhand.stats.marginal import Fit, cross_product, expectations, pattern_scores

FEWEST_DF = 3
SEEN = 0.02
"""A contrast between pairs counts only with this share of the information that it would have if nothing were fitted."""


@dataclass(frozen=True)
class Spread:
    variance: float
    """Of a pair's taste, on the latent scale, whose unit is the judge's noise."""
    df: float
    response: Floats
    """Parameters by pairs: how far each estimate moves for one unit of that pair's taste."""


def taste_spread(fit: Fit, pairs: csr_array) -> Spread | None:
    """`pairs` gives the pairs whose taste bears on each entry of the sample.

    Each pair's score, less its regression on the fitted parameters' scores, gives one-step estimates of the contrasts
    that the fit has not absorbed. Their variance beyond sampling error is found as by Paule and Mandel. None where
    there are too few contrasts.
    """
    sample, patterns = fit.sample, fit.sample.patterns
    shift = -expectations(patterns, fit.point.posterior, fit.point.table.derivatives[:2]).sum(axis=1)
    tastes = csr_array((shift, np.arange(patterns.nnz), patterns.indptr)) @ pairs
    scores = hstack([pattern_scores(fit.model, patterns, fit.point), tastes], format="csr")
    size = fit.model.size
    products = cross_product(scores, sample.weights)
    penalty = fit.model.penalty(fit.point.theta)
    response = np.linalg.solve(products[:size, :size] + penalty[2], products[:size, size:])
    information = products[size:, size:] - products[size:, :size] @ response

    sizes, contrasts = np.linalg.eigh(information)
    seen = sizes > SEEN * np.diag(contrasts.T @ products[size:, size:] @ contrasts) + 1e-6
    if seen.sum() < FEWEST_DF:
        return None
    contrasts = contrasts[:, seen] / sizes[seen]
    items = sample.items[np.flatnonzero(np.diff(sample.items.indptr))]
    parts = items @ (scores @ np.vstack([-response @ contrasts, contrasts]))
    squares = (parts.sum(axis=0) + penalty[1] @ response @ contrasts) ** 2
    errors = len(parts) * parts.var(axis=0)

    variance = 0.0
    for _ in range(30):
        weights = 1 / (errors + variance)
        variance = max(0, variance + (squares @ weights - len(squares)) / (squares @ weights**2))
    return Spread(variance, float(weights.sum() ** 2 / (weights @ weights)), response.astype(float))
