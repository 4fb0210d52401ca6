"""The graded response model: how probable each score is, given a text's latent quality.

A judge gives the class in which `slope * quality + covariates + noise` falls among its own cut points, with standard
normal noise. Quality is normal, with a centre and a spread for each stratum of texts.

The model is a table with a row for each *cell* and a column for each quadrature node. A cell is either one class given
in one *context* (a judge with its covariates), or one stratum, whose row is the density of quality there. A text's
likelihood at a node is then the product of its cells. Each cell depends on the parameters through three linear forms
only: its upper cut, its lower cut and its slope; or, for a stratum, its centre and its precision.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr, ndtri

from otherhand.stats.clustered import Floats, Integers
from otherhand.stats.codes import dummies, ranges

STEEPEST = 8.0
"""A judge with this slope is all but free of noise. Steeper ones are held back, which keeps the grid finite."""
FIRST_SLOPE = 1.3
PRIOR_SD = {"slope": 3.0, "cut": 20.0, "coefficient": 10.0, "centre": 5.0, "precision": 0.25}
RIGID = 1e4
"""The precision of a constraint."""
FLOOR = 1e-10
"""Added to every probability, so that one wild score cannot have infinite weight."""
BEYOND = 1e3
"""Stands for the infinite cut outside an end class."""


@dataclass(frozen=True)
class Layout:
    """Which cells there are."""

    values: list[Floats]
    """For each judge, what each of its classes is worth."""
    counts: list[Floats]
    """For each judge, how often it gave each class."""
    judge: Integers
    """Of each context."""
    covariates: csr_array
    """A row for each context."""
    context: Integers
    """Of each class cell."""
    grade: Integers
    """The class of each class cell."""
    centres: csr_array
    """A row of regressors for each stratum. The strata's cells follow the class cells."""
    spread: Integers
    """Which spread each stratum has."""
    blind: Floats
    """Columns: combinations of the first covariates' coefficients that the design cannot show. They are held at 0."""


@dataclass(frozen=True)
class Table:
    log: Floats
    """Cells by nodes."""
    derivatives: Floats
    """Of `log`, by each of the three forms."""
    bends: Floats
    """For the upper and the lower cut, the parts of minus the second derivative that are not products of the first."""


class GradedModel:
    """`steep` names a judge to be taken as free of noise."""

    def __init__(self, layout: Layout, steep: int | None = None) -> None:
        self.layout = layout
        judges, cuts = len(layout.values), np.array([len(values) - 1 for values in layout.values])
        sizes = [judges, cuts.sum(), layout.covariates.shape[1], layout.centres.shape[1], layout.spread.max() + 1]
        edges = np.append(0, np.cumsum(sizes))
        self.size = int(edges[-1])
        self.slopes, self.cuts, self.coefficients, centres, precisions = map(slice, edges[:-1], edges[1:])
        first_cut = judges + np.cumsum(cuts) - cuts
        shifts = _placed(layout.covariates, edges[2], self.size)

        judge = layout.judge[layout.context]
        top, bottom = layout.grade == cuts[judge], layout.grade == 0
        cut, shift = first_cut[judge] + layout.grade, shifts[layout.context]
        strata = len(layout.spread)
        self.classes, self.cells = len(judge), len(judge) + strata
        self.forms = vstack(
            [
                dummies(np.where(top, -1, cut), self.size) - shift,
                _placed(layout.centres, edges[3], self.size),
                dummies(np.where(bottom, -1, cut - 1), self.size) - shift,
                csr_array((strata, self.size)),
                dummies(np.append(judge, edges[4] + layout.spread), self.size),
            ],
            format="csr",
        )
        self._offsets = np.pad([BEYOND * top, -BEYOND * bottom, 0 * top], [(0, 0), (0, strata)])

        # A context's expected score climbs by one step at each of its judge's cuts.
        context = np.repeat(np.arange(len(layout.judge)), cuts[layout.judge])
        cut = ranges(first_cut[layout.judge], cuts[layout.judge])
        self._step_offsets = shifts[context] - dummies(cut, self.size)
        self._step_slopes = dummies(layout.judge[context], self.size)
        rises = np.concatenate([np.diff(values) for values in layout.values])
        self._rises = dummies(context, len(layout.judge), rises[cut - judges]).T.tocsr()
        self._lowest = np.array([values[0] for values in layout.values])[layout.judge]

        self._mean = np.zeros(self.size)
        self._mean[self.slopes], self._mean[precisions] = FIRST_SLOPE, 1
        self.prior = np.repeat([sd**-2 for sd in PRIOR_SD.values()], sizes)
        """The precision of each parameter's weak prior, which keeps every estimate finite."""
        constraints = np.zeros((3 + layout.blind.shape[1], self.size))
        constraints[0, centres], constraints[1, precisions] = sizes[3] ** -0.5, sizes[4] ** -0.5
        constraints[3:, edges[2] : edges[2] + len(layout.blind)] = layout.blind.T
        if steep is not None:
            self._mean[steep], constraints[2, steep] = STEEPEST, 1
        self._penalty = np.diag(self.prior) + RIGID * constraints.T @ constraints

    def start(self) -> Floats:
        theta = self._mean.copy()
        shares = (np.cumsum(counts)[:-1] / counts.sum() for counts in self.layout.counts)
        theta[self.cuts] = np.concatenate([ndtri(s) * math.hypot(1, a) for s, a in zip(shares, theta, strict=False)])
        return theta

    def penalty(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Minus the log prior, with its gradient and curvature."""
        gradient = self._penalty @ (theta - self._mean)
        value = float(gradient @ (theta - self._mean)) / 2
        excess = np.zeros(self.size)
        excess[self.slopes] = theta[self.slopes] - np.clip(theta[self.slopes], -STEEPEST, STEEPEST)
        if not excess.any():
            return value, gradient, self._penalty
        cubic = np.abs(excess)
        return value + (cubic**3).sum(), gradient + 3 * excess * cubic, self._penalty + np.diag(6 * cubic)

    def grid(self, theta: Floats, texts: csr_array) -> tuple[float, float, float]:
        """The ends of a grid that covers every stratum, and a spacing that resolves the sharpest text."""
        centre, _, slope = (self.forms @ theta).reshape(3, -1)
        centre, precision = centre[self.classes :], slope[self.classes :]
        # The trapezoid rule's error on a normal curve is about exp(-2 pi^2 sd^2 / spacing^2): here under 1e-4.
        spacing = 1.4 / math.sqrt((texts @ slope**2).max())
        return float(((centre - 5) / precision).min()), float(((centre + 5) / precision).max()), spacing

    def table(self, theta: Floats, nodes: Floats) -> Table:
        forms = (self.forms @ theta).reshape(3, -1) + self._offsets
        cuts = forms[:2, :, None] - forms[2, :, None] * nodes
        classes, strata = slice(self.classes), slice(self.classes, None)
        log, derivatives = np.empty(cuts.shape[1:]), np.zeros((3, *cuts.shape[1:]))

        below = ndtr(cuts[:, classes])
        probability = below[0] - below[1] + FLOOR
        derivatives[:2, classes] = _density(cuts[:, classes]) / probability
        derivatives[1] *= -1
        precision, deviation = forms[2, strata, None], -cuts[0, strata]
        derivatives[0, strata] = deviation
        derivatives[2] = -nodes * (derivatives[0] + derivatives[1])
        derivatives[2, strata] += 1 / precision
        # Cuts out of order give NaN, which the search steps back from.
        with np.errstate(invalid="ignore", divide="ignore"):
            log[classes] = np.log(probability)
            log[strata] = np.log(precision) - deviation**2 / 2
        return Table(log, derivatives, cuts * derivatives[:2])

    def information(self, theta: Floats, nodes: Floats, table: Table, counts: Floats) -> Floats:
        """Minus the second derivative of the log-likelihood, were each cell seen so often at each node."""
        classes, strata = slice(self.classes), slice(self.classes, None)
        blocks = np.zeros((3, 3, self.cells))
        first = table.derivatives[:, classes]
        blocks[:, :, classes] = np.einsum("acn,bcn->abc", first * counts[classes], first)
        bends = table.bends * counts
        bends[0, strata] = counts[strata]
        for cut, bend in enumerate(bends):
            blocks[cut, cut] += bend.sum(axis=1)
            blocks[[cut, 2], [2, cut]] -= bend @ nodes
            blocks[2, 2] += bend @ nodes**2
        blocks[2, 2, strata] += counts[strata].sum(axis=1) / (self.forms @ theta).reshape(3, -1)[2, strata] ** 2
        row, column, cell = np.indices(blocks.shape).reshape(3, -1)
        middle = csr_array((blocks.ravel(), (row * self.cells + cell, column * self.cells + cell)))
        return np.asarray((self.forms.T @ middle @ self.forms).toarray())

    def curves(self, theta: Floats, nodes: Floats) -> Floats:
        """Each context's expected score at each node."""
        return np.asarray(self._lowest[:, None] + self._rises @ ndtr(self._steps(theta, nodes)))

    def curve_gradients(self, theta: Floats, nodes: Floats, mixtures: csr_array, mass: Floats) -> csr_array:
        """The gradient of each mixture of contexts' curves, summed over the nodes with its row of `mass`."""
        rises = (mixtures @ self._rises).tocoo()
        parts = _density(self._steps(theta, nodes))[rises.col] * mass[rises.row] * rises.data[:, None]
        offsets, slopes = (csr_array((sums, rises.coords), rises.shape) for sums in (parts.sum(axis=1), parts @ nodes))
        return offsets @ self._step_offsets + slopes @ self._step_slopes

    def _steps(self, theta: Floats, nodes: Floats) -> Floats:
        return np.asarray((self._step_offsets @ theta)[:, None] + np.outer(self._step_slopes @ theta, nodes))


def _placed(block: csr_array, column: int, size: int) -> csr_array:
    return csr_array((block.data, block.indices + column, block.indptr), shape=(block.shape[0], size))


def _density(values: Floats) -> Floats:
    # Clipped because exp is slow where it underflows.
    return np.asarray(np.exp(-np.minimum(values * values, 200) / 2) / math.sqrt(2 * math.pi))
