"""Marginal maximum likelihood for the graded response model, by quadrature.

Siblings may share their errors, which a single latent quality would take for signal. So a text that several siblings
scored is counted as several *readings* of equal weight, in which the siblings take turns. Each reading has a true
likelihood whatever siblings share, so their sum is a valid composite likelihood. Equal readings are one pattern.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from otherhand.analysis.effects.graded import GradedModel, Table
from otherhand.analysis.encoding import distinct_runs, ranges, run_starts
from otherhand.analysis.inference import Floats, Integers

QUOTA = 1000
"""A sample holds about this many texts with each cell, or all that there are."""
MOST_ENTRIES, ENTRIES_A_CELL = 100_000, 250
"""The quota is lowered to keep a sample within the greater of these, which bounds the cost of the fit."""


@dataclass(frozen=True)
class Readings:
    """An *entry* is one cell of one pattern, in the order that `patterns` stores them."""

    patterns: csr_array
    """Patterns by cells. Their order depends on their cells alone, so no result depends on the order of the rows."""
    items: csr_array
    """Items by patterns: the weight of each pattern in each item."""
    row: Integers
    entry: Integers
    """Side by side: each place where a row stands in a reading."""

    @classmethod
    def of(cls, item: Integers, text: Integers, family: Integers, cell: Integers, items: int, cells: int) -> Self:
        """From rows that are sorted by text and then by family."""
        groups = run_starts(text, family)
        siblings = np.diff(groups, append=len(text))
        first_group = run_starts(text[groups])
        turns = np.maximum.reduceat(siblings, first_group)
        source = np.repeat(np.arange(len(turns)), turns)
        sizes = np.diff(first_group, append=len(groups))[source]
        row = np.arange(len(text))
        if len(groups) < len(text):
            group = ranges(first_group[source], sizes)
            row = groups[group] + np.repeat(ranges(0 * turns, turns), sizes) % siblings[group]
        patterns, pattern = distinct_runs(cell[row], np.cumsum(sizes) - sizes, cells)
        owner = item[groups[first_group]][source]
        by_item = csr_array((1 / turns[source], (owner, pattern)), (items, patterns.shape[0]))
        return cls(patterns, by_item, row, ranges(patterns.indptr[pattern], sizes))

    def of_rows(self, values: Floats) -> Floats:
        """Each row's mean of these values of the entries."""
        return np.asarray(np.bincount(self.row, values[self.entry]) / self._appearances)

    @cached_property
    def _appearances(self) -> Integers:
        return np.bincount(self.row)

    def sample(self) -> "Sample":
        """Enough patterns to come close to the estimates, with rare cells kept whole."""
        weights = self.items.sum(axis=0)
        counts = weights @ self.patterns
        bounds = self.patterns.indptr
        rarest = np.minimum.reduceat(counts[self.patterns.indices], bounds[:-1])
        for quota in QUOTA / 2 ** np.arange(7):
            chance = np.minimum(np.ceil(weights) * quota / rarest, 1)
            if chance @ np.diff(bounds) <= max(MOST_ENTRIES, ENTRIES_A_CELL * len(counts)):
                break
        kept = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
        sizes = np.diff(bounds)[kept]
        rows = np.bincount(self.entry, 1 / self._appearances[self.row])[ranges(bounds[kept], sizes)] / np.repeat(
            chance[kept], sizes
        )
        items = (self.items[:, kept] / chance[kept]).tocsr()
        return Sample(self.patterns[kept], weights[kept] / chance[kept], rows, items)


@dataclass(frozen=True)
class Sample:
    """Some patterns, weighted to stand for all."""

    patterns: csr_array
    weights: Floats
    rows: Floats
    """How many rows each entry stands for."""
    items: csr_array


STEPS = 200
REFRESH = 20
STEADYING = 0.25
CLOSE = 0.01
"""The squared distance from the maximum, in standard errors, at which the search ends."""
NEGLIGIBLE = 1e-6
"""A node with less of a text's posterior than this adds nothing to the information."""


class NotConverged(Exception):
    """The likelihood has no clear maximum."""


@dataclass(frozen=True)
class Point:
    """The model at one value of its parameters."""

    theta: Floats
    nodes: Floats
    table: Table
    posterior: Floats
    """The sample's patterns by nodes."""
    counts: Floats
    """The expected count of each cell at each node."""
    objective: float
    gradient: Floats


@dataclass(frozen=True)
class Fit:
    model: GradedModel
    sample: Sample
    point: Point
    inverse: Floats
    """Of the observed information, prior included."""
    live: tuple[Integers, ...]
    """The pairs of pattern and node that have any posterior weight."""
    node_scores: csr_array
    """For each of those pairs, the gradient of the log-likelihood, were the node the text's quality."""


def maximise(model: GradedModel, sample: Sample) -> Fit:
    """Quasi-Newton steps from the scores' outer product, ended only where the exact information confirms a maximum."""
    point = evaluate(model, sample, model.start(), None)
    for step in range(STEPS):
        if step in (0, 2) or step % REFRESH == 0:
            scores = pattern_scores(model, sample.patterns, point)
            # The outer product alone is too flat for a parameter that few texts bear on.
            steadied = STEADYING * model.information(point.table, point.counts) + model.penalty(point.theta)[2]
            inverse = np.linalg.inv(cross_product(scores, sample.weights) + steadied).astype(float)
        if point.gradient @ inverse @ point.gradient < CLOSE:
            fit, peak = _observed(model, sample, point)
            inverse = fit.inverse
            if peak and point.gradient @ inverse @ point.gradient < 5 * CLOSE:
                return fit
        moved = _climb(model, sample, point, inverse @ point.gradient)
        inverse = _bfgs(inverse, moved.theta - point.theta, point.gradient - moved.gradient)
        low, high, spacing = model.grid(moved.theta, sample.patterns)
        nodes = moved.nodes
        covered = nodes[0] <= low + 0.5 and nodes[-1] >= high - 0.5 and nodes[1] - nodes[0] <= spacing
        point = moved if covered else evaluate(model, sample, moved.theta, None)
    raise NotConverged


def posterior(patterns: csr_array, table: Table) -> tuple[Floats, Floats]:
    """Each pattern's weights on the nodes, and its log-likelihood up to a constant."""
    weights = patterns @ table.log
    peak = weights.max(axis=1, keepdims=True)
    weights -= peak
    np.exp(np.maximum(weights, -60, out=weights), out=weights)
    total = weights.sum(axis=1, keepdims=True)
    weights /= total
    return weights, (peak + np.log(total))[:, 0]


def pattern_of(patterns: csr_array) -> Integers:
    """The pattern that each entry belongs to."""
    return np.repeat(np.arange(patterns.shape[0]), np.diff(patterns.indptr))


def expectations(patterns: csr_array, weights: Floats, functions: Floats) -> Floats:
    """For each entry, the posterior mean of each of its cell's functions (functions by cells by nodes)."""
    pattern, cell = pattern_of(patterns), patterns.indices
    if len(cell) < 8 * functions.shape[1]:
        return np.asarray(np.einsum("en,fen->ef", weights[pattern], functions[:, cell]))
    # Where cells recur, one product for each cell is several times quicker.
    by_cell = np.ascontiguousarray(functions.transpose(1, 2, 0))
    order = np.argsort(cell.astype(np.min_scalar_type(len(by_cell))), kind="stable")
    means = np.empty((len(cell), len(functions)))
    for values, entries in zip(by_cell, np.split(order, np.cumsum(np.bincount(cell))), strict=False):
        means[entries] = weights[pattern[entries]] @ values
    return means


def chained(model: GradedModel, patterns: csr_array, derivatives: Floats) -> csr_array:
    """Patterns by forms, from each entry's derivatives by its three forms."""
    columns = patterns.indices[:, None] + model.cells * np.arange(3, dtype=np.int32)
    return csr_array((derivatives.ravel(), columns.ravel(), 3 * patterns.indptr), (patterns.shape[0], 3 * model.cells))


def pattern_scores(model: GradedModel, patterns: csr_array, point: Point) -> csr_array:
    """The gradient of each pattern's log-likelihood."""
    return chained(model, patterns, expectations(patterns, point.posterior, point.table.derivatives)) @ model.forms


def cross_product(rows: csr_array, weights: Floats) -> Floats:
    if rows.nnz < 0.1 * rows.shape[0] * rows.shape[1]:
        return np.asarray((rows.T @ (rows * weights[:, None])).toarray())
    total = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(weights), 8192):
        part = slice(start, start + 8192)
        dense = rows[part].toarray() * np.sqrt(weights[part, None])
        total += dense.T @ dense
    return total


def evaluate(model: GradedModel, sample: Sample, theta: Floats, nodes: Floats | None) -> Point:
    """With no nodes given, on a grid that suits `theta`."""
    if nodes is None:
        low, high, spacing = model.grid(theta, sample.patterns)
        nodes = np.linspace(low, high, int(min(1.15 * (high - low) / spacing, 1000)) + 2)
    table = model.table(theta, nodes)
    weights, likelihoods = posterior(sample.patterns, table)
    counts = sample.patterns.T @ (weights * sample.weights[:, None])
    penalty, pull, _ = model.penalty(theta)
    gradient = np.einsum("fcn,cn->fc", table.derivatives, counts).ravel() @ model.forms - pull
    return Point(theta, nodes, table, weights, counts, float(likelihoods @ sample.weights) - penalty, gradient)


def _climb(model: GradedModel, sample: Sample, point: Point, direction: Floats) -> Point:
    length = min(1, 2 / np.abs(direction).max())
    for _ in range(25):
        moved = evaluate(model, sample, point.theta + length * direction, point.nodes)
        if moved.objective >= point.objective + 0.1 * length * (direction @ point.gradient):
            return moved
        length /= 2
    raise NotConverged


def _bfgs(inverse: Floats, step: Floats, change: Floats) -> Floats:
    curvature = step @ change
    if curvature <= 0:
        return inverse
    turned = inverse @ change
    half = np.outer(step, (step * (1 + change @ turned / curvature) / 2 - turned) / curvature)
    return np.asarray(inverse + half + half.T)


def _observed(model: GradedModel, sample: Sample, point: Point) -> tuple[Fit, bool]:
    """Louis's identity: the information were quality known, less the posterior variance of the score.

    Also says whether the likelihood curves down in every direction.
    """
    pattern, node = live = np.nonzero(point.posterior > NEGLIGIBLE)
    pairs = sample.patterns[pattern]
    derivatives = point.table.derivatives.transpose(1, 2, 0)[pairs.indices, node[pattern_of(pairs)]]
    scores = chained(model, pairs, derivatives) @ model.forms
    weights = point.posterior[live]
    means = csr_array((weights, (pattern, np.arange(len(pattern))))) @ scores
    missing = cross_product(scores, weights * sample.weights[pattern]) - cross_product(means, sample.weights)
    complete = model.information(point.table, point.counts)
    information = complete - missing + model.penalty(point.theta)[2]
    # At a saddle, the search goes on with each direction's curvature taken as positive.
    sizes, directions = np.linalg.eigh(information)
    return Fit(model, sample, point, (directions / np.abs(sizes)) @ directions.T, live, scores), bool(sizes[0] > 0)
