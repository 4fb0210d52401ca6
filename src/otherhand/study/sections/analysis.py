"""`[analysis]`"""

import math
from typing import Literal

from pydantic import Field, NonNegativeFloat, field_validator

from otherhand.study.sections.base import Section


class LooksSection(Section):
    """Judge a swap's items in equal batches, and stop after any that settles the question."""

    count: int = Field(10, ge=2, le=50)
    """How many looks, the last one included."""
    spending: float = Field(1.0, ge=0.5, le=4)
    """When a share t of the items is in, at most alpha * t ** spending has been spent. Higher stops later."""
    futility: bool = True
    """Also stop when an effect has become unlikely to show."""
    until: Literal["verdict", "test"] = "verdict"
    """`test` stops as soon as D is significant. `verdict` goes on until `favours` can be told from `differs`."""


class PowerSection(Section):
    """What a swap's stated power assumes."""

    effect: float = Field(0.2, gt=0, le=1)
    """The chance that the first writer's judge raises its own version by one class."""
    noise: float = Field(0.1, ge=0, le=1)
    """The chance that a judgment moves to a neighbouring class."""
    base: tuple[NonNegativeFloat, ...] = ()
    """The share of items in each class, from low to high. By default 0.5, 0.4, 0.1 for three classes, else equal."""

    @field_validator("base")
    @classmethod
    def _shares(cls, base: tuple[float, ...]) -> tuple[float, ...]:
        if base and (len(base) < 2 or not math.isclose(sum(base), 1, abs_tol=0.011)):
            raise ValueError("give one share for each class, and make them sum to 1")
        return base


class AnalysisSection(Section):
    """The registered tests."""

    test: Literal["sign_flip", "sign"] = "sign_flip"
    """A swap's primary test of D."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The level of every test; intervals cover 1 - alpha."""
    margin: float | None = Field(None, gt=0)
    """Effects within this many rating points of zero are negligible."""
    baseline: str | None = None
    """The condition that shifts are measured from. By default, the one that sorts first."""
    dimension_sets: dict[str, tuple[str, ...]] = {}
    """Named sets of dimensions to report together, such as style and substance."""
    result_by: tuple[str, ...] = ()
    """The judges whose scores are your result, where the others are there to check them. By default, all."""
    looks: LooksSection | None = None
    """Without this table, every sampled item is judged."""
    power: PowerSection = PowerSection()
