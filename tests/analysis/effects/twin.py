"""The adjusted estimator for ratings, written as docs/methods/own-family-effect.md states it.

It shares no code with the package. Every derivative is numerical and the optimiser is SciPy's. It takes small tables
of whole-number scores, in which every judge read every text.
"""

from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

NODES = np.linspace(-7, 7, 57)


def jacobian(function, theta, step=1e-4):
    moves = step * np.eye(len(theta))
    return np.array([function(theta + move) - function(theta - move) for move in moves]).T / (2 * step)


class Twin:
    """`scores` is (items, writers, judges). `cell` is (writers, judges): the own cell, or -1. `family` is (judges,)."""

    def __init__(self, scores, cell, family):
        self.scores, self.cell, self.family = scores, cell, np.array(family)
        _, writers, judges = scores.shape
        self.values = [np.unique(scores[..., j]) for j in range(judges)]
        cells = cell.max() + 1
        sizes = [judges, cells, cells, writers, writers, 1, *(len(values) - 1 for values in self.values)]
        self.blocks = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]))]
        # Slopes, d, g, centres, precisions, the skew, and then each judge's thresholds.
        self.prior_mean = np.repeat([1.3, 0, 0, 0, 1, 0] + [0] * judges, sizes)
        self.prior_sd = np.repeat([3, 10, 0.3, 5, 0.5, 0.3] + [20] * judges, sizes)
        siblings = [np.flatnonzero(self.family == name) for name in set(family)]
        self.turns = [[kin[turn % len(kin)] for kin in siblings] for turn in range(max(map(len, siblings)))]

    def probabilities(self, theta, judge, as_outsider=False):
        """Equations (2) and (3): (writers, categories, nodes)."""
        a, d, g, *_ = (theta[block] for block in self.blocks)
        own = (self.cell[:, judge] >= 0) & (not as_outsider)
        latent = np.outer(a[judge] + own * g[self.cell[:, judge]], NODES) + (own * d[self.cell[:, judge]])[:, None]
        thresholds = np.concatenate([[-np.inf], theta[self.blocks[6 + judge]], [np.inf]])
        return np.diff(ndtr(thresholds[:, None] - latent[:, None, :]), axis=1).clip(0) + 1e-10

    def joints(self, theta):
        """For each turn, the integrand of equation (5): (items, writers, nodes)."""
        centre, precision, skew = (theta[block][:, None] for block in self.blocks[3:6])
        x = precision * NODES - centre
        z = x + skew * (np.hypot(1, x) - 1)
        density = np.abs(precision * (1 + skew * x / np.hypot(1, x))) * np.exp(-(z**2) / 2)  # equation (4)
        given = [
            self.probabilities(theta, j)[np.arange(len(self.cell)), np.searchsorted(values, self.scores[..., j])]
            for j, values in enumerate(self.values)
        ]
        return [density * np.prod([given[j] for j in turn], axis=0) for turn in self.turns]

    def log_likelihoods(self, theta):
        """Equation (5), for each item."""
        return np.mean([np.log(joint.sum(axis=2)).sum(axis=1) for joint in self.joints(theta)], axis=0)

    def objective(self, theta):
        """Equation (6) less equation (5). The limits on slope and skew are not reached in these tables."""
        gap = theta - self.prior_mean
        constraints = sum(gap[block].sum() ** 2 / len(gap[block]) for block in self.blocks[3:5])
        return ((gap / self.prior_sd) ** 2).sum() / 2 + 1e4 * constraints / 2 - self.log_likelihoods(theta).sum()

    def residuals(self, theta):
        """Each score less its imputation, by equation (7): (items, writers, judges)."""
        posteriors = [joint / joint.sum(axis=2, keepdims=True) for joint in self.joints(theta)]
        imputed = np.empty_like(self.scores)
        for j, values in enumerate(self.values):
            curve = np.einsum("k,wkn->wn", values, self.probabilities(theta, j, as_outsider=True))
            its = [posterior for posterior, turn in zip(posteriors, self.turns, strict=True) if j in turn]
            imputed[..., j] = (np.mean(its, axis=0) * curve).sum(axis=2)
        return self.scores - imputed

    def item_effects(self, theta):
        """Equation (8), from each item alone: (cells, items)."""
        residuals, effects = self.residuals(theta), []
        for cell in range(self.cell.max() + 1):
            writers, (judge, *_) = np.nonzero(self.cell == cell)
            outsiders = self.cell[:, judge] < 0
            effects.append(residuals[:, writers, judge].mean(axis=1) - residuals[:, outsiders, judge].mean(axis=1))
        return np.array(effects)

    def fit(self):
        start = self.prior_mean.astype(float)
        for block in self.blocks[6:]:
            start[block] = np.linspace(-2, 2, block.stop - block.start)
        self.theta = theta = minimize(self.objective, start, method="BFGS", options={"gtol": 1e-3}).x
        information = jacobian(lambda at: jacobian(self.objective, at), theta)
        self.sensitivity = jacobian(lambda at: self.item_effects(at).mean(axis=1), theta) @ np.linalg.inv(information)
        return self

    def effect(self, weights):
        """A contrast of the own cells, and its standard error by equations (9) and (10)."""
        by_item, sensitivity = weights @ self.item_effects(self.theta), weights @ self.sensitivity
        items, scores, parameters = len(by_item), self.scores.size, len(self.theta)
        influence = by_item / items + jacobian(self.log_likelihoods, self.theta) @ sensitivity
        sampling = ((influence - influence.mean()) ** 2).sum() * scores / (scores - parameters)
        return by_item.mean(), np.sqrt((sampling + ((sensitivity / self.prior_sd) ** 2).sum()) * items / (items - 1))
