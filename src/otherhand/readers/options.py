"""What a user can say about their judgments that the files do not."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from otherhand.records.scale import Scale


@dataclass(frozen=True)
class Options:
    scale: Scale | None = None
    families: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role -> the column that plays it. An empty name leaves the role unfilled."""
    judge_columns: tuple[str, ...] = ()
    dimension_columns: tuple[str, ...] = ()
    judges: tuple[str, ...] = ()
    """The judge of whatever names none: one for all sources, or one for each."""
    failed: tuple[float, ...] | None = None
    """Numbers that stand for a failed judgment. Empty says that there are none; None, that nobody has said."""
    repeats: bool = False
    """Rows that nothing tells apart are repeats, not duplicates."""
    sheet: str | None = None
