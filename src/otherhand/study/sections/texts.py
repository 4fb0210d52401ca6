"""`[texts]` and `[sample]`"""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from otherhand.study.sections.base import InputFile, Section


class TextsSection(Section):
    """The texts to rewrite, or to judge as given."""

    file: InputFile
    """JSON Lines or CSV with `item` and `text`, and optionally `writer`, `condition`, `group`, `task` and `context`;
    or a folder of Markdown files."""


class SampleSection(Section):
    """Which items to draw, by the study's seed. Without this table, all of them."""

    items: int | None = Field(None, gt=0)
    """How many to draw, whatever their group."""
    groups: dict[str, PositiveInt | Literal["all"]] = {}
    """How many to draw from each group. Groups that are not named are left out."""

    @model_validator(mode="after")
    def _draws_one_way(self) -> Self:
        if self.items and self.groups:
            raise ValueError("set items or groups, not both")
        return self
