"""The graded response model: how probable each score is, given a text's latent quality.

A judge gives the class in which `slope * quality + covariates + noise` falls among its own cut points, with standard
normal noise. Quality has a centre and a spread for each stratum of texts, and one skew.

The model is a table with a row for each *cell* and a column for each quadrature node. A cell is either one class given
in one *context* (a judge with its covariates), or one stratum, whose row is the density of quality there. A text's
likelihood at a node is then the product of its cells. Each cell depends on the parameters through three linear forms
only: its upper cut, its lower cut and its slope; or, for a stratum, its centre, its skew and its precision.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr, ndtri

from otherhand.analysis.encoding import dummies, ranges
from otherhand.analysis.inference import Floats, Integers

FLOOR = 1e-10
"""Added to every probability, so that one wild score cannot have infinite weight."""


class Classes:
    """The log probability of a class, from its upper cut, its lower cut and its judge's slope."""

    def __init__(self, forms: Floats, nodes: Floats) -> None:
        self._nodes = nodes
        self._cuts = forms[:2, :, None] - forms[2, :, None] * nodes
        below = ndtr(self._cuts)
        probability = below[0] - below[1] + FLOOR
        upper, lower = normal_density(self._cuts) / probability
        self.log = np.log(probability)
        self.derivatives = np.array([upper, -lower, nodes * (lower - upper)])

    def information(self, counts: Floats) -> Floats:
        """Minus the second derivatives, summed over the nodes with these counts: forms by forms by cells."""
        blocks = np.einsum("acn,bcn->abc", self.derivatives * counts, self.derivatives)
        for cut, bend in enumerate(self._cuts * self.derivatives[:2] * counts):
            blocks[cut, cut] += bend.sum(axis=1)
            blocks[[cut, 2], [2, cut]] -= bend @ self._nodes
            blocks[2, 2] += bend @ self._nodes**2
        return np.asarray(blocks)

    def shift_information(self) -> Floats:
        """Minus the second derivative by each form and by a shift that lowers both cuts: forms by cells by nodes."""
        upper, lower = self._cuts * self.derivatives[:2]
        by_shift = -self.derivatives[:2].sum(axis=0)
        return np.asarray(self.derivatives * by_shift + [-upper, -lower, self._nodes * (upper + lower)])


class Strata:
    """The log density of quality, from its centre, its skew and its precision.

    With x = precision * quality - centre, `x + skew * (hypot(1, x) - 1)` is standard normal. A skew between 0 and 1
    stretches the lower tail, as when a writer now and then fails badly.
    """

    def __init__(self, forms: Floats, nodes: Floats) -> None:
        self._nodes = nodes
        centre, self._skew, self._precision = forms[:, :, None]
        x = self._precision * nodes - centre
        self._root = np.hypot(1, x)
        self._sine = x / self._root
        self._normal = x + self._skew * (self._root - 1)
        self._stretch = 1 + self._skew * self._sine
        by_x = self._skew / self._root**3 / self._stretch - self._normal * self._stretch
        by_skew = self._sine / self._stretch - self._normal * (self._root - 1)
        self.log = np.log(self._precision) + np.log(self._stretch) - self._normal**2 / 2
        self.derivatives = np.array([-by_x, by_skew, nodes * by_x + 1 / self._precision])

    def information(self, counts: Floats) -> Floats:
        """As for `Classes`."""
        root, sine, normal, stretch, nodes = self._root, self._sine, self._normal, self._stretch, self._nodes
        bend = self._skew / root**3
        xx = stretch**2 + normal * bend + 3 * bend * sine / root / stretch + (bend / stretch) ** 2
        xs = (root - 1) * stretch + normal * sine - 1 / (root**3 * stretch) + bend * sine / stretch**2
        ss = (root - 1) ** 2 + (sine / stretch) ** 2
        last = nodes**2 * xx + self._precision**-2
        blocks = np.array([[xx, -xs, -nodes * xx], [-xs, ss, nodes * xs], [-nodes * xx, nodes * xs, last]])
        return np.asarray((blocks * counts).sum(axis=3))

    @staticmethod
    def reach(forms: Floats, normal: float) -> Floats:
        """The quality in each stratum that lies so many standard deviations from the middle."""
        centre, skew, precision = forms
        level = normal + skew
        return np.asarray(((level - skew * np.sqrt(level**2 + 1 - skew**2)) / (1 - skew**2) + centre) / precision)


def normal_density(values: Floats) -> Floats:
    # Clipped because exp is slow where it underflows.
    return np.asarray(np.exp(-np.minimum(values * values, 200) / 2) / math.sqrt(2 * math.pi))


STEEPEST = 8.0
"""A judge with this slope is all but free of noise. Steeper ones are held back, which keeps the grid finite."""
MOST_SKEWED = 0.6
"""Likewise for the skew, at 1 of which the tail has no end."""
FIRST_SLOPE = 1.3
PRIOR_SD = {"slope": 3.0, "cut": 20.0, "coefficient": 10.0, "tilt": 0.3, "centre": 5.0, "precision": 0.5, "skew": 0.3}
RIGID = 1e4
"""The precision of a constraint."""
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
    tilts: csr_array
    """A row for each context: regressors that add to its slope."""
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
    classes: Classes
    strata: Strata


class GradedModel:
    """`steep` names a judge to be taken as free of noise."""

    def __init__(self, layout: Layout, steep: int | None = None) -> None:
        self.layout = layout
        judges, cuts = len(layout.values), np.array([len(values) - 1 for values in layout.values])
        sizes = [judges, cuts.sum(), layout.covariates.shape[1], layout.tilts.shape[1]]
        sizes += [layout.centres.shape[1], layout.spread.max() + 1, 1]
        edges = np.append(0, np.cumsum(sizes))
        self.size = int(edges[-1])
        blocks = map(slice, edges[:-1], edges[1:])
        self.slopes, self.cuts, self.coefficients, self.tilts, centres, precisions, skew = blocks
        first_cut = judges + np.cumsum(cuts) - cuts
        shifts = _placed(layout.covariates, self.coefficients, self.size)
        slopes = dummies(layout.judge, self.size) + _placed(layout.tilts, self.tilts, self.size)

        judge = layout.judge[layout.context]
        top, bottom = layout.grade == cuts[judge], layout.grade == 0
        cut, shift = first_cut[judge] + layout.grade, shifts[layout.context]
        strata = len(layout.spread)
        self.classes, self.cells = len(judge), len(judge) + strata
        self.forms = vstack(
            [
                dummies(np.where(top, -1, cut), self.size) - shift,
                _placed(layout.centres, centres, self.size),
                dummies(np.where(bottom, -1, cut - 1), self.size) - shift,
                dummies(np.full(strata, skew.start), self.size),
                slopes[layout.context],
                dummies(precisions.start + layout.spread, self.size),
            ],
            format="csr",
        )
        self._offsets = np.pad([BEYOND * top, -BEYOND * bottom, 0 * top], [(0, 0), (0, strata)])

        # A context's expected score climbs by one step at each of its judge's cuts.
        context = np.repeat(np.arange(len(layout.judge)), cuts[layout.judge])
        cut = ranges(first_cut[layout.judge], cuts[layout.judge])
        self._step_offsets = shifts[context] - dummies(cut, self.size)
        self._step_slopes = slopes[context]
        rises = np.concatenate([np.diff(values) for values in layout.values])
        self._rises = dummies(context, len(layout.judge), rises[cut - judges]).T.tocsr()
        self._lowest = np.array([values[0] for values in layout.values])[layout.judge]

        self._mean = np.zeros(self.size)
        self._mean[self.slopes], self._mean[precisions] = FIRST_SLOPE, 1
        self.prior = np.repeat([sd**-2 for sd in PRIOR_SD.values()], sizes)
        """The precision of each parameter's weak prior, which keeps every estimate finite."""
        self._limits, self._stiffness = np.full(self.size, np.inf), np.ones(self.size)
        self._limits[self.slopes], self._limits[skew], self._stiffness[skew] = STEEPEST, MOST_SKEWED, RIGID
        constraints = np.zeros((3 + layout.blind.shape[1], self.size))
        # Quality has no natural origin or unit, so the mean centre is held at 0 and the mean precision at 1.
        for row, block in enumerate((centres, precisions)):
            constraints[row, block] = (block.stop - block.start) ** -0.5
        constraints[3:, self.coefficients][:, : len(layout.blind)] = layout.blind.T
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
        excess = theta - np.clip(theta, -self._limits, self._limits)
        if not excess.any():
            return value, gradient, self._penalty
        wall = self._stiffness * np.abs(excess)
        return value + float(wall @ excess**2), gradient + 3 * wall * excess, self._penalty + np.diag(6 * wall)

    def grid(self, theta: Floats, texts: csr_array) -> tuple[float, float, float]:
        """The ends of a grid that covers every stratum, and a spacing that resolves the sharpest text."""
        forms = (self.forms @ theta).reshape(3, -1)
        # The trapezoid rule's error on a normal curve is about exp(-2 pi^2 sd^2 / spacing^2): here under 1e-4.
        sharpness = forms[2] ** 2
        sharpness[self.classes :] *= (1 + abs(theta[-1])) ** 2
        low, high = (Strata.reach(forms[:, self.classes :], normal) for normal in (-4.5, 4.5))
        return float(low.min()), float(high.max()), 1.4 / math.sqrt((texts @ sharpness).max())

    def table(self, theta: Floats, nodes: Floats) -> Table:
        forms = (self.forms @ theta).reshape(3, -1) + self._offsets
        # Cuts out of order give NaN, which the search steps back from.
        with np.errstate(invalid="ignore", divide="ignore"):
            classes, strata = Classes(forms[:, : self.classes], nodes), Strata(forms[:, self.classes :], nodes)
        derivatives = np.concatenate([classes.derivatives, strata.derivatives], axis=1)
        return Table(np.concatenate([classes.log, strata.log]), derivatives, classes, strata)

    def information(self, table: Table, counts: Floats) -> Floats:
        """Minus the second derivative of the log-likelihood, were each cell seen so often at each node."""
        parts = table.classes.information(counts[: self.classes]), table.strata.information(counts[self.classes :])
        blocks = np.concatenate(parts, axis=2)
        row, column, cell = np.indices(blocks.shape).reshape(3, -1)
        middle = csr_array((blocks.ravel(), (row * self.cells + cell, column * self.cells + cell)))
        return np.asarray((self.forms.T @ middle @ self.forms).toarray())

    def curves(self, theta: Floats, nodes: Floats) -> Floats:
        """Each context's expected score at each node."""
        return np.asarray(self._lowest[:, None] + self._rises @ ndtr(self._steps(theta, nodes)))

    def curve_gradients(self, theta: Floats, nodes: Floats, mixtures: csr_array, mass: Floats) -> csr_array:
        """The gradient of each mixture of contexts' curves, summed over the nodes with its row of `mass`."""
        rises = (mixtures @ self._rises).tocoo()
        parts = normal_density(self._steps(theta, nodes))[rises.col] * mass[rises.row] * rises.data[:, None]
        offsets, slopes = (csr_array((sums, rises.coords), rises.shape) for sums in (parts.sum(axis=1), parts @ nodes))
        return offsets @ self._step_offsets + slopes @ self._step_slopes

    def _steps(self, theta: Floats, nodes: Floats) -> Floats:
        return np.asarray((self._step_offsets @ theta)[:, None] + np.outer(self._step_slopes @ theta, nodes))


def _placed(block: csr_array, columns: slice, size: int) -> csr_array:
    return csr_array((block.data, block.indices + columns.start, block.indptr), shape=(block.shape[0], size))
