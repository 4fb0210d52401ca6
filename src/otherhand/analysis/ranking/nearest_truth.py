"""Which view of the ranking is nearest to the ranking by the truth."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from otherhand.analysis.inference import TIE, Estimate, Floats, Mask
from otherhand.analysis.ranking.intervals import Intervals
from otherhand.analysis.ranking.leads import View
from otherhand.records.results import Result


@dataclass(frozen=True)
class ViewAccuracy(Result):
    view: View
    correlation: float | None
    """Of its scores with the truth's, over the writers. None with two writers."""
    leads_kept: int
    """Of the truth's significant leads, those that it puts in the same order."""


@dataclass(frozen=True)
class AgainstTruth(Result):
    """The views are compared on the writers that all of them and the truth can place."""

    source: Literal["truth", "people"]
    writers: int
    leads: int
    """The significant leads by the truth."""
    views: tuple[ViewAccuracy, ...]
    nearest: View | None
    """That with the highest correlation, or with two writers the one that alone has their order. None in a tie."""
    beyond_noise: bool
    """The nearest is significantly nearer than the view as judged; or, if it is that view, than every other."""


def against_truth(
    views: Mapping[View, Intervals], truth: Intervals, source: Literal["truth", "people"]
) -> AgainstTruth | None:
    """None unless two writers can be compared in every view."""
    comparable = np.all([~np.isnan(view.gaps) for view in (truth, *views.values())], axis=0)
    placed: Mask = comparable[comparable.sum(axis=1).argmax()]
    if placed.sum() < 2:
        return None
    clear = truth.clear & np.outer(placed, placed)
    fits = {name: _Correlation(view, truth, placed) for name, view in views.items()}
    kept = {name: int((clear & (view.gaps > TIE)).sum()) for name, view in views.items()}
    each = tuple(ViewAccuracy(name, None if math.isnan(f.value) else f.value, kept[name]) for name, f in fits.items())
    merit = {n.view: n.leads_kept if n.correlation is None else n.correlation for n in each}
    nearest = max(merit, key=merit.__getitem__)
    tied = sum(merit[nearest] - value < TIE for value in merit.values()) == len(merit)
    rivals = [name for name in views if name != nearest and "as_judged" in (name, nearest)]
    firm = not tied and all(fits[nearest].exceeds(fits[name]) for name in rivals)
    return AgainstTruth(source, int(placed.sum()), int(clear.sum()), each, None if tied else nearest, firm)


class _Correlation:
    """Of a view's scores with the truth's, and its slopes in each, for the delta method."""

    def __init__(self, view: Intervals, truth: Intervals, placed: Mask) -> None:
        self.view, self.truth, self.items = view, truth, int(truth.fit.errors.items[: truth.writers][placed].min())
        x, y = (np.where(placed, v.fit.values - v.fit.values[placed].mean(), 0) for v in (view, truth))
        sizes = [size if size > TIE and placed.sum() > 2 else math.nan for size in map(np.linalg.norm, (x, y))]
        x, y = x / sizes[0], y / sizes[1]
        self.value = float(x @ y)
        self.by_view, self.by_truth = (y - self.value * x) / sizes[0], (x - self.value * y) / sizes[1]

    def exceeds(self, other: "_Correlation") -> bool:
        terms: list[tuple[Intervals, Floats]] = [
            (self.view, self.by_view),
            (other.view, -other.by_view),
            (self.truth, self.by_truth - other.by_truth),
        ]
        variance = sum(float(u @ one.shared(two) @ v) for one, u in terms for two, v in terms)
        difference = Estimate(self.value - other.value, math.sqrt(max(variance, 0)), self.items - 1)
        return bool(difference.ci(self.truth.alpha)[0] > 0)
