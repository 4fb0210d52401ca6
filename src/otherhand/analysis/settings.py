"""The choices that shape an analysis. With the judgments, they determine every figure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.signs import Test
from otherhand.records.results import Result

Method = Literal["adjusted", "additive"]


@dataclass(frozen=True)
class Settings(Result):
    methods: tuple[Method, ...] = ("adjusted", "additive")
    alpha: float = 0.05
    margin: float | None = None
    """Effects within this many rating points of zero are negligible. None takes a share of the scale."""
    hands: tuple[str, ...] = ()
    """The writers of a swap, in the order A, B. Empty for any other design."""
    test: Test = "sign_flip"
    baseline: str | None = None
    outcome: str | None = None
    """The dimension, or set of them, that a study registers as its result."""
    contrast: str | None = None
    """The condition that it registers, to be compared with the baseline."""
    dimension_sets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    result_by: tuple[str, ...] = ()
    """The judges whose scores are the result in question. Empty for all of them."""
    recusal: bool = False
    seed: int = 0
    looks: Looks | None = None
    """The interim analyses. The judgments' `look` column says at which one, counting from 1, each item came in."""
    assumed: Assumed = field(default_factory=Assumed)
    """What a swap's stated power assumes."""

    @property
    def method(self) -> Method:
        """The one that gives the verdicts."""
        return "adjusted" if "adjusted" in self.methods else "additive"

    def members(self, dimension: str) -> tuple[str, ...]:
        """The dimensions in this set, or else this dimension alone."""
        return self.dimension_sets.get(dimension, (dimension,))
