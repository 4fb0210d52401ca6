"""The small model of judges that a swap's power is stated under."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Self

import numpy as np

from otherhand.analysis.inference import Floats
from otherhand.records.results import Result


@dataclass(frozen=True)
class Assumed(Result):
    """Each item has a class. Noise moves a judgment to a neighbouring one; then judge A may raise its own version."""

    effect: float = 0.2
    """The chance that judge A raises its own version by one class, if there is room."""
    noise: float = 0.1
    """The chance that a judgment moves."""
    base: tuple[float, ...] = (0.5, 0.4, 0.1)
    """The share of items in each class, from low to high."""

    def on_scale(self, classes: int) -> Self:
        """With the usual shares, unless these are for that many classes. Votes, which have no scale, count as three."""
        classes = classes or 3
        if len(self.base) == classes:
            return self
        return replace(self, base=Assumed.base if classes == 3 else (1 / classes,) * classes)


@dataclass(frozen=True)
class Nuisance:
    """Differences between judges and writers that are no preference for one's own."""

    others_noise: float | None = None
    """The noise of the judges other than A."""
    better: float = 0.0
    """The chance that writer A's version is really a class higher, for every judge."""
    shifted: float = 0.0
    """The share of items that the other judges place a class higher in every version; if negative, lower."""


@dataclass(frozen=True, eq=False)
class ClassModel:
    shares: Floats
    """Of each kind of item."""
    chances: Floats
    """[kind, judge, writer, class]. Given the kind, the judgments are independent."""

    @classmethod
    def of(cls, assumed: Assumed, hands: int = 2, nuisance: Nuisance | None = None) -> Self:
        nuisance, classes = nuisance or Nuisance(), len(assumed.base)
        others_noise = assumed.noise if nuisance.others_noise is None else nuisance.others_noise
        noise = np.array([_noisy(classes, assumed.noise), *[_noisy(classes, others_noise)] * (hands - 1)])
        is_a, shifted = np.arange(hands) == 0, abs(nuisance.shifted)
        kinds = product(
            enumerate(assumed.base),
            ((0, 1 - nuisance.better), (1, nuisance.better)),
            ((0, 1 - shifted), (int(np.sign(nuisance.shifted)), shifted)),
        )
        shares, chances = [], []
        for (true, of_class), (lift, of_lift), (shift, of_shift) in kinds:
            if share := of_class * of_lift * of_shift:
                seen = (np.minimum(true + lift * is_a, classes - 1) + shift * ~is_a[:, None]).clip(0, classes - 1)
                cells = noise[np.arange(hands)[:, None], seen]
                raised = assumed.effect * cells[0, 0, :-1]
                cells[0, 0, :-1] -= raised
                cells[0, 0, 1:] += raised
                shares.append(share)
                chances.append(cells)
        return cls(np.array(shares) / sum(shares), np.array(chances))

    def contrasts(self) -> tuple[Floats, Floats]:
        """The values that D can take, and the chance of each. With more writers, a whole multiple of their contrast."""
        _, hands, _, classes = self.chances.shape
        # An own cell counts `hands - 1` times for the contrast, and every other cell once against it.
        own, spaced = np.eye(hands, dtype=bool), np.eye((classes - 1) * (hands - 1) + 1)[:: hands - 1]
        kinds = [reduce(np.convolve, [*cells[own] @ spaced, *cells[~own][:, ::-1]]) for cells in self.chances]
        reach = hands * (hands - 1) * (classes - 1)
        return np.arange(-reach, reach + 1.0), self.shares @ kinds

    def draw(self, items: int, rng: np.random.Generator) -> Floats:
        """Scores, as [item, judge, hand]."""
        below = self.chances.cumsum(axis=-1)[rng.choice(len(self.shares), items, p=self.shares), ..., :-1]
        return np.asarray((rng.random((*below.shape[:-1], 1)) > below).sum(axis=-1), dtype=float)


def _noisy(classes: int, chance: float) -> Floats:
    """From the row's class to the column's, with this chance of a move to a neighbour."""
    neighbours = np.eye(classes, k=1) + np.eye(classes, k=-1)
    return np.asarray((1 - chance) * np.eye(classes) + chance * neighbours / neighbours.sum(axis=1, keepdims=True))
