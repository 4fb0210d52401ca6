"""What a table or a log gives before its scores are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from otherhand.records.scale import Scale


@dataclass(frozen=True)
class Cells:
    """Judgments in long form, with each column named after its role.

    A score that is a number is held in `score`, and any other in `word`. Names are categorical, so that what is done
    to a name is done once, however many rows hold it.
    """

    frame: pl.DataFrame
    scale: Scale | None = None
    ids: Mapping[str, str] = field(default_factory=dict)
    """The models behind those names that are only labels."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """What the source holds that is not in `frame`, by reason."""
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The user's columns that played each role."""
    notes: tuple[str, ...] = ()
    lists: Literal["ranks", "picks"] | None = None
    """Set where the table's shape shows that its rows are the entries of lists. A higher score is then better."""
    given: pl.DataFrame | None = None
    """On request, the user's own table. The column `row` of `frame` points into it."""
