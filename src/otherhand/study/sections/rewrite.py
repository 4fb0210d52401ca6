"""`[rewrite]`"""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from otherhand.records.rewrites import Rules, SpanKind
from otherhand.study.sections.base import InputFile, ModelKey, Section
from otherhand.study.sections.models import ModelSection


class RewriteSection(Section):
    """The hand swap: each writer rewords each item."""

    writers: tuple[ModelKey, ...] = Field(min_length=2)
    """The hands, in the order A, B."""
    unit: Literal["text", "sentence"] = "text"
    """What a writer is shown at a time. Where all are `local/` models, which may be too small to reword a whole
    text, the default is `sentence`."""
    lot_chars: int | None = Field(None, gt=0)
    """Send texts in lots of up to this many characters, not one a call."""
    retries: int = Field(1, ge=0, le=10)
    """How often a failed rewrite is asked for again, with its defects listed. By sentence, the default is 4."""
    repair: bool = True
    """Ask again for just the faulty paragraphs, keeping code, tables and quotes back. If false, the whole text."""
    check_meaning: bool = True
    """Have a model that is none of the writers compare each rewrite's meaning with the original's, if there is one."""
    checker: ModelKey | None = None
    """The model that does so. By default, the first under `[models]` that is none of the writers."""
    protect: tuple[SpanKind, ...] = Rules.protect
    """The kinds of span that a rewrite must keep."""
    min_length: float = Field(Rules.min_length, ge=0, le=1)
    """The shortest rewrite, as a share of the original's words."""
    max_length: float = Field(Rules.max_length, ge=1)
    """The longest."""
    max_copied: float = Field(Rules.max_copied, ge=0, le=1)
    """The share of the original's prose n-grams that may reappear."""
    ngram: int = Field(Rules.ngram, ge=2, le=20)
    """The words in one of those."""
    extra_paragraphs: bool = False
    """Accept more paragraphs than the original has, although one of them may be the writer's own remark."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
    system: InputFile | None = None
    """A system prompt."""

    @property
    def rules(self) -> Rules:
        return Rules(self.protect, self.min_length, self.max_length, self.max_copied, self.ngram)

    def suited_to(self, models: Mapping[str, ModelSection]) -> Self:
        """With the defaults that depend on the writers filled in."""
        given = self.model_fields_set
        is_small = self.repair and not self.lot_chars and all(models[key].is_local for key in self.writers)
        if self.unit == "text" and not (is_small and given.isdisjoint({"unit", "prompt"})):
            return self
        return self.model_copy(update={"unit": "sentence", "retries": self.retries if "retries" in given else 4})

    def meaning_checker(self, models: Mapping[str, ModelSection]) -> str | None:
        """A writer under a second key is still that writer, and would be marking its own work."""
        hands = {models[key].id for key in self.writers}
        outsiders = (key for key, model in models.items() if model.id not in hands)
        return (self.checker or next(outsiders, None)) if self.check_meaning else None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.checker in self.writers:
            raise ValueError("the checker would be marking its own rewrites; name a model that is none of the writers")
        if self.checker and not self.check_meaning:
            raise ValueError("a checker is named, but check_meaning is false")
        if self.unit == "sentence" and (self.lot_chars or not self.repair):
            raise ValueError('unit = "sentence" takes neither lot_chars nor repair = false')
        return self
