"""The marginal likelihood, equation (5), by quadrature; and the search for its maximum.

Siblings may share their errors, which a single latent quality would take for signal. So a text that several siblings
scored is counted in several *turns* of equal weight, each with one judge of each family. Each turn has a true
likelihood whatever siblings share, so their sum is a valid composite likelihood.

Turns with the same factors are one *pattern*, and an *entry* is one factor of one pattern.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs
from scipy.sparse import csr_array

from otherhand.analysis.arrays import distinct_runs, ranges, run_starts
from otherhand.analysis.effects.model import Factors, GradedModel
from otherhand.analysis.inference import Floats, Integers

QUOTA = 1000
"""A sample holds about this many texts with each factor, or all that there are."""
MOST_ENTRIES, ENTRIES_A_PARAMETER = 50_000, 250
"""The quota is lowered to keep a sample within the greater of these, which bounds the cost of the search."""
STEPS = 200
RESTART = 20
"""The search's guess at the information is made afresh after this many steps."""
DAMPING = 0.25
CLOSE = 0.01
"""The squared distance from the maximum, in standard errors, at which the search ends."""
NEGLIGIBLE = 1e-6
"""A node with less of a text's posterior than this adds nothing to the information."""


class NotConverged(Exception):
    """The likelihood has no clear maximum."""


@dataclass(frozen=True)
class Sample:
    """Some patterns, weighted to stand for all."""

    patterns: csr_array
    """(patterns, factors)"""
    weights: Floats
    """(patterns,)"""
    rows: Floats
    """(entries,): how many rows each stands for."""
    clusters: csr_array
    """(clusters, patterns)"""


@dataclass(frozen=True)
class Turns:
    """Every turn of every text."""

    patterns: csr_array
    """(patterns, factors). Their order depends on their factors alone, so no result depends on the rows' order."""
    clusters: csr_array
    """(clusters, patterns): the weight of each pattern in each cluster."""
    entry: Integers
    """For each place where a row stands in a turn."""
    row: Integers | None
    """The row in each of those places. None where there are no siblings, so that each row has just its own."""

    @classmethod
    def of(cls, cluster: Integers, text: Integers, family: Integers, factor: Integers, shape: tuple[int, int]) -> Self:
        """From rows that are sorted by text and then by family. `shape` is (clusters, factors)."""
        starts, row = run_starts(text), None
        sizes, owner, weight = np.diff(starts, append=len(text)), cluster[starts], np.ones(len(starts))
        if ((family[1:] == family[:-1]) & (text[1:] == text[:-1])).any():
            groups = run_starts(text, family)
            siblings = np.diff(groups, append=len(text))
            first_group = run_starts(text[groups])
            turns = np.maximum.reduceat(siblings, first_group)
            source = np.repeat(np.arange(len(turns)), turns)
            sizes, owner, weight = np.diff(first_group, append=len(groups))[source], owner[source], 1 / turns[source]
            group = ranges(first_group[source], sizes)
            row = groups[group] + np.repeat(ranges(0 * turns, turns), sizes) % siblings[group]
        patterns, pattern = distinct_runs(factor if row is None else factor[row], np.cumsum(sizes) - sizes, shape[1])
        by_cluster = csr_array((weight, (owner, pattern)), (shape[0], patterns.shape[0]))
        return cls(patterns, by_cluster, ranges(patterns.indptr[pattern], sizes), row)

    def row_means(self, values: Floats) -> Floats:
        """(rows,): the mean over its turns of each row's entry's value."""
        if self.row is None:
            return values[self.entry]
        return np.asarray(np.bincount(self.row, values[self.entry]) / np.bincount(self.row))

    def sample(self, parameters: int) -> Sample:
        """Enough patterns to come close to the maximum, with rare factors kept whole."""
        weights = self.clusters.sum(axis=0)
        counts = weights @ self.patterns
        bounds = self.patterns.indptr
        rarest = np.minimum.reduceat(counts[self.patterns.indices], bounds[:-1])
        for quota in QUOTA / 2 ** np.arange(7):
            chance = np.minimum(np.ceil(weights) * quota / rarest, 1)
            if chance @ np.diff(bounds) <= max(MOST_ENTRIES, ENTRIES_A_PARAMETER * parameters):
                break
        kept = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
        sizes, chance = np.diff(bounds)[kept], chance[kept]
        shares = None if self.row is None else 1 / np.bincount(self.row)[self.row]
        rows = np.bincount(self.entry, shares)[ranges(bounds[kept], sizes)]
        clusters = (self.clusters[:, kept] / chance).tocsr()
        return Sample(self.patterns[kept], weights[kept] / chance, rows / np.repeat(chance, sizes), clusters)


@dataclass(frozen=True)
class Point:
    """The penalised likelihood at one value of the parameters."""

    theta: Floats
    nodes: Floats
    factors: Factors
    posterior: Floats
    """(patterns, nodes)"""
    counts: Floats
    """(factors, nodes): how often each is expected there."""
    objective: float
    gradient: Floats


class Inverse:
    """The inverse of a symmetric matrix, kept as its Cholesky factor and any BFGS updates. The matrix is overwritten.

    At a saddle there is no such factor, and the search goes on with each direction's curvature taken as positive.
    """

    def __init__(self, matrix: Floats) -> None:
        self._updates: list[tuple[Floats, Floats]] = []
        diagonal = matrix.diagonal().copy()
        self._factor, failed = dpotrf(matrix if matrix.flags.f_contiguous else matrix.T, clean=False, overwrite_a=True)
        self.is_definite = not failed
        if failed:
            np.fill_diagonal(self._factor, diagonal)
            sizes, directions = np.linalg.eigh(self._factor, "L")
            self._factor = dpotrf((directions * np.maximum(np.abs(sizes), 1e-8)) @ directions.T)[0]

    def times(self, columns: Floats) -> Floats:
        """With updates, for one vector only: they are applied by the two-loop recursion."""
        shares = []
        for step, change in reversed(self._updates):
            shares.append(step @ columns / (step @ change))
            columns = columns - shares[-1] * change
        found: Floats = dpotrs(self._factor, columns)[0]
        for (step, change), share in zip(self._updates, reversed(shares), strict=True):
            found += (share - change @ found / (step @ change)) * step
        return found

    def update(self, step: Floats, change: Floats) -> None:
        if step @ change > 0:
            self._updates.append((step, change))


@dataclass(frozen=True)
class Maximum:
    model: GradedModel
    sample: Sample
    point: Point
    inverse_information: Inverse
    """Of J in equation (9)."""
    support: tuple[Integers, ...]
    """The pairs of pattern and node that have any posterior weight."""
    node_scores: csr_array
    """(those pairs, parameters): the gradient of the log-likelihood, were the node the text's quality."""


def evaluate(model: GradedModel, sample: Sample, theta: Floats, nodes: Floats | None = None) -> Point:
    """Equation (5) less equation (6). With no nodes given, on a grid that suits `theta`."""
    if nodes is None:
        low, high, spacing = model.grid(theta, sample.patterns)
        nodes = np.linspace(low, high, int(min(1.15 * (high - low) / spacing, 1000)) + 2)
    factors = model.at(theta, nodes)
    weights, likelihoods = posterior(sample.patterns, factors)
    counts = sample.patterns.T @ (weights * sample.weights[:, None])
    penalty, penalty_gradient = model.penalty(theta)
    gradient = np.einsum("pfn,fn->pf", factors.derivatives, counts).ravel() @ model.predictors - penalty_gradient
    return Point(theta, nodes, factors, weights, counts, float(likelihoods @ sample.weights) - penalty, gradient)


def posterior(patterns: csr_array, factors: Factors) -> tuple[Floats, Floats]:
    """The posterior of quality, (patterns, nodes); and each pattern's log-likelihood, up to a constant."""
    weights = patterns @ factors.log
    peak = weights.max(axis=1, keepdims=True)
    weights -= peak
    np.exp(np.maximum(weights, -60, out=weights), out=weights)
    total = weights.sum(axis=1, keepdims=True)
    weights /= total
    return weights, (peak + np.log(total))[:, 0]


def maximise(model: GradedModel, sample: Sample) -> Maximum:
    """BFGS from the scores' outer product, ended only where the exact information confirms a maximum."""
    point = evaluate(model, sample, model.start())
    inverse: Inverse | None = None
    for step in range(STEPS):
        if inverse is None or step == 2 or step % RESTART == 0:
            inverse = None  # With thousands of parameters, two of these would double the memory.
            # The outer product alone is too flat for a parameter that few texts bear on.
            guess = cross_product(pattern_scores(model, sample.patterns, point), sample.weights)
            inverse = Inverse(_with_curvature(guess, model, point, DAMPING))
            del guess
        if point.gradient @ inverse.times(point.gradient) < CLOSE:
            inverse = found = None
            found = _with_information(model, sample, point)
            inverse = found.inverse_information
            if inverse.is_definite and point.gradient @ inverse.times(point.gradient) < 5 * CLOSE:
                return found
        moved = _line_search(model, sample, point, inverse.times(point.gradient))
        inverse.update(moved.theta - point.theta, point.gradient - moved.gradient)
        low, high, spacing = model.grid(moved.theta, sample.patterns)
        nodes = moved.nodes
        covered = nodes[0] <= low + 0.5 and nodes[-1] >= high - 0.5 and nodes[1] - nodes[0] <= spacing
        point = moved if covered else evaluate(model, sample, moved.theta)
    raise NotConverged


def _with_curvature(information: Floats, model: GradedModel, point: Point, share: float) -> Floats:
    """Adds, in place, the penalty's curvature and this share of the information were quality known."""
    added = (
        share * model.complete_information(point.factors, point.counts) + model.penalty_hessian(point.theta)
    ).tocoo()
    information[added.coords] += added.data
    return information


def _line_search(model: GradedModel, sample: Sample, point: Point, direction: Floats) -> Point:
    length = min(1, 2 / np.abs(direction).max())
    for _ in range(25):
        moved = evaluate(model, sample, point.theta + length * direction, point.nodes)
        if moved.objective >= point.objective + 0.1 * length * (direction @ point.gradient):
            return moved
        length /= 2
    raise NotConverged


def _with_information(model: GradedModel, sample: Sample, point: Point) -> Maximum:
    """Louis's identity: the information were quality known, less the posterior variance of the score."""
    pattern, node = support = np.nonzero(point.posterior > NEGLIGIBLE)
    pairs = sample.patterns[pattern]
    derivatives = point.factors.derivatives.transpose(1, 2, 0)[pairs.indices, node[pattern_of(pairs)]]
    scores = by_predictor(model, pairs, derivatives) @ model.predictors
    weights = point.posterior[support]
    means = csr_array((weights, (pattern, np.arange(len(pattern))))) @ scores
    information = cross_product(means, sample.weights)
    information -= cross_product(scores, weights * sample.weights[pattern])
    return Maximum(model, sample, point, Inverse(_with_curvature(information, model, point, 1)), support, scores)


def pattern_of(patterns: csr_array) -> Integers:
    """(entries,): the pattern that each belongs to."""
    return np.repeat(np.arange(patterns.shape[0]), np.diff(patterns.indptr))


def posterior_means(patterns: csr_array, weights: Floats, functions: Floats) -> Floats:
    """(entries, functions): the posterior means of its factor's functions, which are (functions, factors, nodes)."""
    pattern, factor = pattern_of(patterns), patterns.indices
    if len(factor) < 8 * functions.shape[1]:
        by_entry = weights[pattern]
        return np.column_stack([np.einsum("en,en->e", by_entry, function[factor]) for function in functions])
    # Where factors recur, one product for each factor is several times quicker.
    by_factor = np.ascontiguousarray(functions.transpose(1, 2, 0))
    order = np.argsort(factor.astype(np.min_scalar_type(len(by_factor))), kind="stable")
    means = np.empty((len(factor), len(functions)))
    for values, entries in zip(by_factor, np.split(order, np.cumsum(np.bincount(factor))), strict=False):
        means[entries] = weights[pattern[entries]] @ values
    return means


def by_predictor(model: GradedModel, patterns: csr_array, derivatives: Floats) -> csr_array:
    """(patterns, 3 * factors), from each entry's derivatives by its three predictors."""
    columns = patterns.indices[:, None] + model.factors * np.arange(3, dtype=np.int32)
    shape = patterns.shape[0], 3 * model.factors
    return csr_array((derivatives.ravel(), columns.ravel(), 3 * patterns.indptr), shape)


def pattern_scores(model: GradedModel, patterns: csr_array, point: Point) -> csr_array:
    """(patterns, parameters): the gradient of each pattern's log-likelihood."""
    derivatives = posterior_means(patterns, point.posterior, point.factors.derivatives)
    return by_predictor(model, patterns, derivatives) @ model.predictors


def cross_product(rows: csr_array, weights: Floats) -> Floats:
    """`rows.T @ diag(weights) @ rows`"""
    if rows.nnz < 0.1 * rows.shape[0] * rows.shape[1]:
        return np.asarray((rows.T @ (rows * weights[:, None])).toarray())
    total = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(weights), 8192):
        part = slice(start, start + 8192)
        dense = rows[part].toarray() * np.sqrt(weights[part, None])
        total += dense.T @ dense
    return total
