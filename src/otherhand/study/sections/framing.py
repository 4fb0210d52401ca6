"""`[write]`, `[[edits]]` and `[recognise]`"""

from pydantic import Field

from otherhand.study.sections.base import ModelKey, Section


class WriteSection(Section):
    """Each writer answers each prompt under each condition."""

    writers: tuple[ModelKey, ...] = Field(min_length=1)


class EditSection(Section):
    """A mechanical change to every text, judged as an arm of its own."""

    name: str


class RecogniseSection(Section):
    """Whether judges can pick out their own family's texts."""
