"""Failures that may have been stored as a number."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Pile:
    score: float
    rows: int


def find_piles(scores: pl.Series) -> list[Pile]:
    """The lowest and highest scores, where a gap cuts them off from the rest.

    The gap is the next step, or the next tenth of the range if that is wider. It must hold far fewer rows than the
    pile, and hardly any of the rest, which a ceiling or a floor with scores crowding up to it does not.
    """
    piles = []
    for sign in (1, -1):
        end = _lowest(scores * sign)
        rest = scores.filter(scores * sign > end) * sign
        size = len(scores) - len(rest)
        steps = rest.head(100_000).unique().sort()
        if len(steps) < 3 or size > len(rest):
            continue
        gap = max(_lowest(steps.diff()), (steps[-1] - end) / 10)
        near = (rest <= end + gap * (1 + 1e-9)).sum()
        if near < size / 3 and near < len(rest) / 50:
            piles.append(Pile(end * sign + 0.0, size))
    return piles


def _lowest(numbers: pl.Series) -> float:
    return float(numbers.to_frame().min().item())
