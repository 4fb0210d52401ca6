"""The graded response model, equations (2) to (4), and its priors, equation (6).

Given its quality, a text's likelihood is a product of *factors*: the probability of each score's category, and the
density of quality in the text's stratum. Many texts share each factor, so the model is a table with a row for each
factor and a column for each quadrature node.

A factor depends on the parameters through three linear *predictors*. A category's are its upper threshold, its lower
threshold and its slope; a stratum's are its centre, its skew and its precision. All derivatives are taken by these,
and carried to the parameters by one sparse matrix, `GradedModel.predictors`.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack
from scipy.special import ndtr, ndtri

from otherhand.analysis.arrays import dummies, ranges
from otherhand.analysis.inference import Floats, Integers

PRIOR_SD = {
    "slopes": 3.0,
    "thresholds": 20.0,
    "coefficients": 10.0,
    "slope_changes": 0.3,
    "centres": 5.0,
    "precisions": 0.5,
    "skew": 0.3,
}
"""The blocks of the parameter vector, in order."""
SLOPE_PRIOR_MEAN = 1.3
STEEPEST = 8.0
"""A judge with this slope is all but free of noise. Steeper ones are held back, which keeps the grid finite."""
MOST_SKEWED = 0.6
"""Likewise for the skew, at 1 of which the tail has no end."""
RIGID = 1e4
"""The precision of a constraint."""
FLOOR = 1e-10
"""Added to every probability, so that one wild score cannot have infinite weight."""
INFINITE = 1e3
"""Stands for the threshold outside an end category."""


@dataclass(frozen=True)
class Specification:
    """The regressors of a model. A *curve* is one judge's response to quality, at one value of its covariates."""

    values: list[Floats]
    """For each judge, (categories,): the mean score in each."""
    counts: list[Floats]
    """For each judge, (categories,): how often it gave each."""
    judge: Integers
    """(curves,)"""
    covariates: csr_array
    """(curves, coefficients): the regressors for d, and then for h."""
    slope_changes: csr_array
    """(curves, own cells): the regressors for g."""
    curve: Integers
    """(category factors,), as is `category`."""
    category: Integers
    centres: csr_array
    """(strata, centres). The strata's factors follow the categories'."""
    precision: Integers
    """(strata,): which precision each has."""
    held: Floats
    """(leading coefficients, directions): the combinations of them that the design cannot show. They are held at 0."""
    latent: bool
    """If not, every slope is 0, and the model is an ordered probit regression."""


class CategoryFactors:
    """Equation (3) at each node. `log` is (factors, nodes), and `derivatives` is (predictors, factors, nodes)."""

    def __init__(self, predictors: Floats, nodes: Floats) -> None:
        self._nodes = nodes
        self._limits = predictors[:2, :, None] - predictors[2, :, None] * nodes
        below = ndtr(self._limits)
        probability = below[0] - below[1] + FLOOR
        upper, lower = normal_density(self._limits) / probability
        self.log = np.log(probability)
        self.derivatives = np.array([upper, -lower, nodes * (lower - upper)])

    def information(self, counts: Floats) -> Floats:
        """(predictors, predictors, factors): minus the second derivatives, summed over the nodes with these counts."""
        blocks = np.einsum("afn,bfn->abf", self.derivatives * counts, self.derivatives)
        for limit, curvature in enumerate(self._limits * self.derivatives[:2] * counts):
            blocks[limit, limit] += curvature.sum(axis=1)
            blocks[[limit, 2], [2, limit]] -= curvature @ self._nodes
            blocks[2, 2] += curvature @ self._nodes**2
        return np.asarray(blocks)

    def shift_information(self) -> Floats:
        """(predictors, factors, nodes): minus the second derivative by each predictor and by a latent shift."""
        upper, lower = self._limits * self.derivatives[:2]
        by_shift = -self.derivatives[:2].sum(axis=0)
        return np.asarray(self.derivatives * by_shift + [-upper, -lower, self._nodes * (upper + lower)])


class QualityFactors:
    """Equation (4) at each node, less a constant, in the shapes of `CategoryFactors`.

    With u = precision * quality - centre, z = u + skew * (hypot(1, u) - 1) is standard normal. A positive skew
    stretches the lower tail, as when a writer now and then fails badly.
    """

    def __init__(self, predictors: Floats, nodes: Floats) -> None:
        self._nodes = nodes
        centre, self._skew, self._precision = predictors[:, :, None]
        u = self._precision * nodes - centre
        self._root = np.hypot(1, u)
        self._sine = u / self._root
        self._z = u + self._skew * (self._root - 1)
        self._dz_du = 1 + self._skew * self._sine
        by_u = self._skew / self._root**3 / self._dz_du - self._z * self._dz_du
        by_skew = self._sine / self._dz_du - self._z * (self._root - 1)
        self.log = np.log(self._precision) + np.log(self._dz_du) - self._z**2 / 2
        self.derivatives = np.array([-by_u, by_skew, nodes * by_u + 1 / self._precision])

    def information(self, counts: Floats) -> Floats:
        root, sine, z, dz, nodes = self._root, self._sine, self._z, self._dz_du, self._nodes
        d2z = self._skew / root**3
        uu = dz**2 + z * d2z + 3 * d2z * sine / root / dz + (d2z / dz) ** 2
        us = (root - 1) * dz + z * sine - 1 / (root**3 * dz) + d2z * sine / dz**2
        ss = (root - 1) ** 2 + (sine / dz) ** 2
        last = nodes**2 * uu + self._precision**-2
        blocks = np.array([[uu, -us, -nodes * uu], [-us, ss, nodes * us], [-nodes * uu, nodes * us, last]])
        return np.asarray((blocks * counts).sum(axis=3))

    @staticmethod
    def quantile(predictors: Floats, z: float) -> Floats:
        """(strata,): the quality at which equation (4) gives this z."""
        centre, skew, precision = predictors
        level = z + skew
        return np.asarray(((level - skew * np.sqrt(level**2 + 1 - skew**2)) / (1 - skew**2) + centre) / precision)


@dataclass(frozen=True)
class Factors:
    """All the factors at one value of the parameters, categories first."""

    log: Floats
    """(factors, nodes)"""
    derivatives: Floats
    """(predictors, factors, nodes)"""
    categories: CategoryFactors
    strata: QualityFactors


class GradedModel:
    """`steep` names a judge to be taken as free of noise."""

    def __init__(self, spec: Specification, steep: int | None = None) -> None:
        self.spec = spec
        judges, strata = len(spec.values), len(spec.precision)
        thresholds = np.array([len(values) - 1 for values in spec.values])
        sizes = [judges, thresholds.sum(), spec.covariates.shape[1], spec.slope_changes.shape[1]]
        sizes += [spec.centres.shape[1], spec.precision.max() + 1, 1]
        edges = np.append(0, np.cumsum(sizes))
        self.size = size = int(edges[-1])
        blocks = map(slice, edges[:-1], edges[1:])
        self.slopes, self.thresholds, self.coefficients, self.slope_changes, centres, precisions, skew = blocks
        self.category_factors, self.factors = len(spec.curve), len(spec.curve) + strata

        # Each curve's shift (d + h.x) and slope (a + g), as rows of weights on the parameters.
        shifts = _placed(spec.covariates, self.coefficients, size)
        slopes = dummies(spec.judge, size) + _placed(spec.slope_changes, self.slope_changes, size)
        slopes *= spec.latent
        first = judges + np.cumsum(thresholds) - thresholds
        judge = spec.judge[spec.curve]
        top, bottom = spec.category == thresholds[judge], spec.category == 0
        upper, shift = first[judge] + spec.category, shifts[spec.curve]
        rows = [dummies(np.where(top, -1, upper), size) - shift, _placed(spec.centres, centres, size)]
        rows += [dummies(np.where(bottom, -1, upper - 1), size) - shift, dummies(np.full(strata, skew.start), size)]
        rows += [slopes[spec.curve], dummies(precisions.start + spec.precision, size)]
        if not spec.latent:
            # No score bears on quality, so its density is fixed. Left free, it would fit the error of the quadrature.
            rows[1::2] = [csr_array((strata, size))] * 3
        self.predictors = vstack(rows, format="csr")
        """(3 * factors, parameters): every factor's first predictor, then every second, then every third."""
        self._offsets = np.pad([INFINITE * top, -INFINITE * bottom, 0 * top], [(0, 0), (0, strata)])
        self._offsets[2, self.category_factors :] = not spec.latent

        # For equation (7): a curve's expected score rises by one step at each of its judge's thresholds.
        curve = np.repeat(np.arange(len(spec.judge)), thresholds[spec.judge])
        threshold = ranges(first[spec.judge], thresholds[spec.judge])
        self._step_offsets, self._step_slopes = shifts[curve] - dummies(threshold, size), slopes[curve]
        rises = np.concatenate([np.diff(values) for values in spec.values])
        self._rises = dummies(curve, len(spec.judge), rises[threshold - judges]).T.tocsr()
        self._lowest = np.array([values[0] for values in spec.values])[spec.judge]

        self._prior_mean = np.zeros(size)
        self._prior_mean[self.slopes], self._prior_mean[precisions] = SLOPE_PRIOR_MEAN, 1
        self.prior_precision = np.repeat([sd**-2 for sd in PRIOR_SD.values()], sizes)
        self._limits, self._stiffness = np.full(size, np.inf), np.ones(size)
        self._limits[self.slopes], self._limits[skew], self._stiffness[skew] = STEEPEST, MOST_SKEWED, RIGID
        # Quality has no natural origin or unit, so the mean centre is held at 0 and the mean precision at 1.
        self._constraints = np.zeros((3 + spec.held.shape[1], size))
        for row, block in enumerate((centres, precisions)):
            self._constraints[row, block] = (block.stop - block.start) ** -0.5
        self._constraints[3:, self.coefficients][:, : len(spec.held)] = spec.held.T
        if steep is not None:
            self._prior_mean[steep], self._constraints[2, steep] = STEEPEST, 1

    def start(self) -> Floats:
        """The prior means, with the thresholds that would give each judge's observed shares."""
        theta = self._prior_mean.copy()
        shares = (np.cumsum(counts)[:-1] / counts.sum() for counts in self.spec.counts)
        slopes = theta[self.slopes]
        theta[self.thresholds] = np.concatenate(
            [ndtri(s) * math.hypot(1, a) for s, a in zip(shares, slopes, strict=True)]
        )
        return theta

    def penalty(self, theta: Floats) -> tuple[float, Floats]:
        """Equation (6), which is minus the log prior; and its gradient."""
        gap, excess = theta - self._prior_mean, theta - np.clip(theta, -self._limits, self._limits)
        gradient = self.prior_precision * gap + RIGID * (self._constraints @ gap) @ self._constraints
        wall = self._stiffness * np.abs(excess)
        return float(gradient @ gap / 2 + wall @ excess**2), gradient + 3 * wall * excess

    def penalty_hessian(self, theta: Floats) -> csr_array:
        constraints = csr_array(self._constraints)
        wall = self._stiffness * np.maximum(np.abs(theta) - self._limits, 0)
        return csr_array(RIGID * constraints.T @ constraints + diags_array(self.prior_precision + 6 * wall))

    def grid(self, theta: Floats, patterns: csr_array) -> tuple[float, float, float]:
        """The ends of a grid that covers every stratum, and a spacing that resolves the sharpest posterior."""
        predictors = (self.predictors @ theta).reshape(3, -1) + self._offsets
        # The trapezoid rule's error on a normal curve is about exp(-2 pi^2 sd^2 / spacing^2): here under 1e-4.
        precision = predictors[2] ** 2
        precision[self.category_factors :] *= (1 + abs(theta[-1])) ** 2
        low, high = (QualityFactors.quantile(predictors[:, self.category_factors :], z) for z in (-4.5, 4.5))
        return float(low.min()), float(high.max()), 1.4 / math.sqrt((patterns @ precision).max())

    def at(self, theta: Floats, nodes: Floats) -> Factors:
        predictors = np.hsplit((self.predictors @ theta).reshape(3, -1) + self._offsets, [self.category_factors])
        # Thresholds out of order give NaN, which the search steps back from.
        with np.errstate(invalid="ignore", divide="ignore"):
            categories, strata = CategoryFactors(predictors[0], nodes), QualityFactors(predictors[1], nodes)
        derivatives = np.concatenate([categories.derivatives, strata.derivatives], axis=1)
        return Factors(np.concatenate([categories.log, strata.log]), derivatives, categories, strata)

    def complete_information(self, factors: Factors, counts: Floats) -> csr_array:
        """(parameters, parameters): the information were each factor seen so often at each node."""
        split = self.category_factors
        parts = factors.categories.information(counts[:split]), factors.strata.information(counts[split:])
        blocks = np.concatenate(parts, axis=2)
        row, column, factor = np.indices(blocks.shape).reshape(3, -1)
        middle = csr_array((blocks.ravel(), (row * self.factors + factor, column * self.factors + factor)))
        return csr_array(self.predictors.T @ middle @ self.predictors)

    def expected_scores(self, theta: Floats, nodes: Floats) -> Floats:
        """(curves, nodes): equation (7)."""
        return np.asarray(self._lowest[:, None] + self._rises @ ndtr(self._steps(theta, nodes)))

    def expected_score_gradients(self, theta: Floats, nodes: Floats, mixtures: csr_array, mass: Floats) -> csr_array:
        """(mixtures, parameters): the gradient of each mixture of curves, summed over nodes with its row of `mass`."""
        rises = (mixtures @ self._rises).tocoo()
        density, sums = normal_density(self._steps(theta, nodes)), np.empty((2, rises.nnz))
        # A mixture over a whole panel has many steps, and one product of matrices serves all such mixtures.
        is_wide = np.bincount(rises.row, minlength=len(mass)) > len(density) / 8
        wide, place = is_wide[rises.row], np.cumsum(is_wide) - 1
        for total, weights in zip(sums, (mass, mass * nodes), strict=True):
            total[wide] = (weights[is_wide] @ density.T)[place[rises.row[wide]], rises.col[wide]]
            total[~wide] = np.einsum("en,en->e", density[rises.col[~wide]], weights[rises.row[~wide]])
        offsets, slopes = (csr_array((total * rises.data, rises.coords), rises.shape) for total in sums)
        return offsets @ self._step_offsets + slopes @ self._step_slopes

    def _steps(self, theta: Floats, nodes: Floats) -> Floats:
        return np.asarray((self._step_offsets @ theta)[:, None] + np.outer(self._step_slopes @ theta, nodes))


def normal_density(values: Floats) -> Floats:
    # Clipped because exp is slow where it underflows.
    return np.asarray(np.exp(-np.minimum(values * values, 200) / 2) / math.sqrt(2 * math.pi))


def _placed(block: csr_array, columns: slice, size: int) -> csr_array:
    return csr_array((block.data, block.indices + columns.start, block.indptr), shape=(block.shape[0], size))
