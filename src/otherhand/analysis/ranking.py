"""Does the own-family effect change the result? The writers' ranking, three ways."""

from dataclasses import dataclass
from typing import Literal

from otherhand.records.results import Interval, Result

View = Literal["as_judged", "corrected", "outsiders"]


@dataclass(frozen=True)
class Estimate(Result):
    estimate: float
    ci: Interval | None
    """None with fewer than two items."""


@dataclass(frozen=True)
class Place(Estimate):
    """A writer's mean rating, or for votes its win rate with a tie as half."""

    rank: int
    """From 1 for the best. Equal scores share a rank."""


@dataclass(frozen=True)
class Standing(Result):
    """One writer in each view. A view that cannot place it is None."""

    writer: str
    items: int
    as_judged: Place
    corrected: Place | None
    outsiders: Place | None
    rely_on: tuple[str, ...]
    """Its judges that are known to be outsiders, or whose family's effect is negligible."""
    set_aside: tuple[str, ...]
    """Its other judges: its own family's, and those of unknown lineage."""


@dataclass(frozen=True)
class Gap(Result):
    """How far `ahead` leads `behind`. As judged, the gap is never negative."""

    ahead: str
    behind: str
    as_judged: Estimate
    corrected: Estimate | None
    outsiders: Estimate | None
    reversed_in: tuple[View, ...]
    """The views in which the two change places."""
    beyond_noise: bool
    """In one of those views the new order is itself significant, and so is the change in the gap."""


@dataclass(frozen=True)
class Ranking(Result):
    dimension: str | None
    unit: Literal["points", "win_rate"]
    standings: tuple[Standing, ...]
    """Best first, as judged."""
    gaps: tuple[Gap, ...]
    """Between neighbours as judged, and between any two writers whose order changes."""
    notes: tuple[str, ...]

    @property
    def reversals(self) -> tuple[Gap, ...]:
        return tuple(gap for gap in self.gaps if gap.reversed_in)
