"""What each design must say for itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from otherhand.reporting.document import Block, Prose

MOST_ROWS = 8
"""Of a table or a figure on the first screen."""


@dataclass(frozen=True)
class Answer:
    """A part that is empty is left out."""

    headline: str
    """One sentence that is true if it is quoted alone."""
    evidence: str = ""
    size: str = ""
    change: str = ""
    """Whether the result changes, for a design whose result is not the writers' ranking."""
    advice: Prose = ""
    exhibit: Sequence[Block] = ()
    """Commands and short tables, for every medium."""
    figure: Sequence[Block] = ()
    table: Sequence[Block] = ()
    """The figure's numbers, for a terminal."""
