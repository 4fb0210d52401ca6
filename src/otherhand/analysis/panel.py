"""A panel's classes: by judge, by majority, and where its judges part."""

from dataclasses import dataclass

from otherhand.analysis.classes import ClassCount, Disagreement
from otherhand.records.results import Result


@dataclass(frozen=True)
class Panel(Result):
    class_counts: tuple[ClassCount, ...]
    decisions: tuple[ClassCount, ...]
    """The majority's class, or the middle one where all differ. Its judge is called `panel`."""
    undecided: int
    """Texts on which an even number of judges split."""
    tiebreakers: tuple[str, ...]
    disagreements: tuple[Disagreement, ...]
