"""`[judge]`"""

from typing import Literal

from pydantic import Field

from otherhand.study.sections.base import InputFile, ModelKey, Section


class JudgeSection(Section):
    """Who judges, and what they are asked."""

    judges: tuple[ModelKey, ...] = Field(min_length=1)
    rubric: InputFile
    scale: tuple[str | float, ...] = ()
    """The classes or numbers to rate with, from low to high."""
    ask: Literal["rate", "compare"] = "rate"
    """Rate each text, or compare each two writers' texts of an item, in both orders."""
    dimensions: dict[str, str] = {}
    """Names and descriptions. Each text gets a score on each, in one call."""
    repeats: int | dict[ModelKey, int] = 1
    """How often each text is judged: one number, or one for each judge."""
    lot_chars: int | None = Field(None, gt=0)
    """Judge texts in lots of up to this many characters, not one a call."""
    originals: tuple[ModelKey, ...] = ()
    """Judges that also read the originals of a swap."""
    tiebreaker: ModelKey | None = None
    """Reads only the texts on which the two judges disagree."""
    recusal: bool = False
    """No judge scores its own family's texts."""
    likelihood_control: bool = False
    """Also score each text by each local writer's log-likelihood: a scorer that is known to favour its own hand."""
    earlier: InputFile | None = None
    """A judgment table for the texts as given. A swap reports it beside its own; any other study counts it in, and
    does not ask for those judgments again."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
    system: InputFile | None = None
    """A system prompt."""
