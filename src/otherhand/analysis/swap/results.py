"""What the analysis of a hand swap gives back."""

from dataclasses import dataclass
from typing import Literal

from otherhand.analysis.classes import ClassCount
from otherhand.records.results import Interval, Result, Verdict
from otherhand.stats.looks import Stopping
from otherhand.stats.power import StatedPower
from otherhand.stats.signs import Alternative, Test
from otherhand.stats.swap_test import Guard

Role = Literal["self", "sibling", "reference"]


@dataclass(frozen=True)
class Contrast(Result):
    """One difference for each item, summed up. After planned looks these figures take no account of stopping."""

    group: str | None
    positive: int
    negative: int
    ties: int
    sign_p: float
    sign_flip_p: float
    alternative: Alternative
    items: int
    mean: float | None
    ci: Interval | None
    """None where the differences do not vary."""
    dimension: str | None = None
    judge: str | None = None
    """Set where the difference is one judge's d."""
    hand: str | None = None
    """The hand that a positive d prefers: over the other hand, or over the mean of the others."""
    reference: str | None = None
    """Set where this reference judge's d has been taken off the judge's."""


@dataclass(frozen=True)
class Stop(Result):
    """Where a study with planned looks ended."""

    look: int
    looks: int
    reason: Stopping
    tested_at: int
    """The look that settled the registered test. Any later items served the guards."""


@dataclass(frozen=True)
class Primary(Result):
    """The registered one-sided test of D. With planned looks, its p-value, estimate and interval allow for them."""

    test: Test
    p_value: float | None
    verdict: Verdict
    items: int = 0
    estimate: float | None = None
    """The mean of D, in rating points."""
    ci: Interval | None = None
    guards: tuple[Guard, ...] = ()
    """Their weights are in the order of the hands."""
    reason: str | None = None
    """A sentence on why the verdict is `differs` or `not_estimable`."""
    power: StatedPower | None = None
    """At the items left, for a null result on a scale. Scores between its steps get `detectable` alone."""
    detectable: float | None = None
    """The mean D that this many items would show four times in five, given how much D varied."""
    stop: Stop | None = None


@dataclass(frozen=True)
class SwapJudge(Result):
    judge: str
    role: Role
    """`self` and `sibling` judges stand for their hand. A reference judge wrote none of the hands."""
    hands: tuple[str, ...]
    """The hands that it stands for in D. A reference judge stands for any that has no judge of its own."""
    sibling_of: tuple[str, ...]


@dataclass(frozen=True)
class Swap(Result):
    """Each list of contrasts runs over all items first (`group` is None), then group by group."""

    hands: tuple[str, ...]
    primary: Primary
    swap: tuple[Contrast, ...] = ()
    """D. With more than two hands: the mean of the own cells, once the item's judge and text means are removed."""
    judges: tuple[SwapJudge, ...] = ()
    preferences: tuple[Contrast, ...] = ()
    """Each judge's d, two-sided."""
    references: tuple[Contrast, ...] = ()
    """Each hand's judge's d for that hand, less a reference judge's: the split of D."""
    top_class: tuple[Contrast, ...] = ()
    """D on whether a text got the top class."""
    dimensions: tuple[Contrast, ...] = ()
    """D on each dimension. Everything else is on their mean."""
    class_counts: tuple[ClassCount, ...] = ()
    incomplete: int = 0
    """Items that were judged, but lack a judgment that D needs."""
    notes: tuple[str, ...] = ()
