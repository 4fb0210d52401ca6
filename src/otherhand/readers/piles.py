"""Failures that may have been stored as a number."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otherhand.readers.options import Options
from otherhand.records.judgments import Judgments

_FEWEST_OTHERS = 20


@dataclass(frozen=True)
class Pile:
    score: float
    rows: int

    def __str__(self) -> str:
        return f"The score is exactly {self.score:.15g} in {self.rows:,} of the rows, cut off from the others by a gap"

    @property
    def question(self) -> str:
        return (
            f"Are they failed judgments or real scores? Add --failed {self.score:.15g} to drop them as failures, "
            "or --failed none to keep them."
        )


def find_piles(judgments: Judgments, options: Options) -> list[Pile]:
    """The lowest and highest scores, where a gap cuts them off from the rest.

    The gap is the next step, or the next tenth of the range if that is wider. It must hold far fewer rows than the
    pile, and hardly any of the rest, which a ceiling or a floor with scores crowding up to it does not.
    """
    # A study or a tool that states its own scale also marks its own failures.
    if options.failed is not None or judgments.kind == "votes" or (judgments.scale and not options.scale):
        return []
    tally = judgments.rows.lazy().group_by("score").len().sort("score").collect(engine="streaming")
    scores, counts = tally["score"].to_numpy(), tally["len"].to_numpy()
    ends = ((scores, counts), (scores[::-1], counts[::-1])) if len(scores) > 3 else ()
    return [Pile(float(steps[0]), int(rows[0])) for steps, rows in ends if _cut_off(np.abs(steps - steps[0]), rows)]


def _cut_off(distances: NDArray[np.float64], counts: NDArray[np.uint32]) -> bool:
    gap = max(np.diff(distances[1:]).min(), distances[-1] / 10)
    pile, rest, near = counts[0], counts[1:].sum(), counts[1:][distances[1:] <= gap * (1 + 1e-9)].sum()
    # A row or two make no pile, unless they lie further from the rest than the rest spread.
    marked = pile > 2 or distances[1] > distances[-1] / 2
    return bool(marked and max(pile, _FEWEST_OTHERS) < rest and near < pile / 3 and near < rest / 50)
