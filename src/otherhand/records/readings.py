"""One judgment with its evidence."""

from dataclasses import dataclass

from otherhand.records.calls import Ending
from otherhand.records.texts import Text


@dataclass(frozen=True)
class Reading:
    """What a judge made of a text, or of a pair. It has a score or an error, never both."""

    judge: str
    text: Text
    second: Text | None = None
    """The other text of a pair, shown after `text`. The score is then 1 if `text` won, 0 if it lost, 0.5 for a tie."""
    dimension: str | None = None
    repeat: int = 1
    score: float | None = None
    error: str | None = None
    """How the reply ended, or `unreadable`, `off_scale` or `two_answers`. Never quotes the text."""
    reply: str = ""
    """The judge's words about this text."""

    @property
    def pending(self) -> bool:
        return self.error == Ending.UNSENT
