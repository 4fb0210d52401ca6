"""The two kinds of chart, as data."""

from collections.abc import Sequence
from dataclasses import dataclass

from otherhand.records.results import Interval


@dataclass(frozen=True)
class Mark:
    """One estimate on a forest plot. Marks with the same group and label share a row."""

    label: str
    estimate: float | None
    ci: Interval | None = None
    series: str = ""
    """Each series has its own shape and colour; there can be six."""
    group: str = ""
    """A heading over neighbouring rows."""


@dataclass(frozen=True)
class Forest:
    """Estimates with their intervals, in the order given."""

    marks: Sequence[Mark]
    axis: str
    reference: float | None = 0.0
    """Where to draw the line of no effect."""
    band: Interval | None = None
    """A range to shade, such as the negligible one."""
    digits: int = 2


@dataclass(frozen=True)
class Tile:
    row: str
    column: str
    value: float
    outlined: bool = False


@dataclass(frozen=True)
class HeatMap:
    """Signed values on a grid."""

    rows: Sequence[str]
    columns: Sequence[str]
    tiles: Sequence[Tile]
    row_title: str
    column_title: str
    large: float = 0
    """No smaller value gets the full colour, so that a grid of noise looks pale."""
    digits: int = 2


Chart = Forest | HeatMap
