"""The two sorts of cell in the graded response model, as functions of their three forms, at each node."""

import math

import numpy as np
from scipy.special import ndtr

from otherhand.stats.clustered import Floats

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
