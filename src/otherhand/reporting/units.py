"""The unit of a table's effects, and the decimals that its scale deserves."""

import math
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from otherhand.analysis.contrasts import Stated
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval
from otherhand.reporting import numbers
from otherhand.reporting.numbers import Number


@dataclass(frozen=True)
class Unit:
    name: str
    """As in "the effect, in rating points"."""
    suffix: str
    """As in "+0.31 points"."""
    digits: int
    places: float = 0
    """For votes made from ranked lists: the places in a list that a whole unit is worth."""
    ways: tuple[str, str] = ("higher", "lower")
    """How the scores of a favoured text, and of a disfavoured one, are described."""

    @classmethod
    def of(cls, judgments: Judgments) -> Self:
        if judgments.kind == "votes":
            lists = judgments.lists
            return cls("win rate", "in win rate", 3, lists.size - 1 if lists and lists.kind == "ranks" else 0)
        points = cls("rating points", "points", max(0, 2 - math.floor(math.log10((span(judgments) or 2) / 1.5))))
        return replace(points, ways=("better", "worse")) if judgments.lower_is_better else points

    def for_swap(self) -> Self:
        """A vote counts for one version and against the other, so a swap's differences run from -1 to 1."""
        net = replace(self, name="net wins per vote", suffix="net wins per vote")
        return net if self.name == "win rate" else self

    def estimate(self, value: float | None, ci: Interval | None = None, *, sign: bool = True) -> Number:
        return numbers.estimate(value, ci, self.digits, sign=sign)

    def figure(self, value: Stated | None) -> Number | None:
        """`+0.31 (+0.22 to +0.40)`"""
        return self.estimate(value.estimate, value.ci) if value else None

    def size(self, value: float | None) -> Number:
        return numbers.decimal(value, self.digits)

    def amount(self, value: float) -> str:
        """`0.31 points`"""
        return f"{self.size(value)} {self.suffix}"

    def stated(self, value: float | None, ci: Interval | None, alpha: float) -> str:
        """`+0.31 points (95% interval +0.22 to +0.40)`"""
        within = f" ({level(alpha)} interval {numbers.interval(ci, self.digits)})" if ci else ""
        return f"{self.estimate(value)} {self.suffix}{within}"


def span(judgments: Judgments) -> float | None:
    """The length of the scale. Where none is declared, the range of the scores stands for it."""
    if scale := judgments.scale:
        return scale.values[-1] - scale.values[0]
    score = pl.col("score")
    return judgments.rows.select(score.max() - score.min()).item()  # type: ignore[no-any-return]


def level(alpha: float) -> str:
    """`95%`"""
    return f"{100 * (1 - alpha):g}%"
