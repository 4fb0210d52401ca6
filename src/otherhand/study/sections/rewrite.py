"""`[rewrite]`"""

from pydantic import Field

from otherhand.study.sections.base import ModelKey, Section


class RewriteSection(Section):
    """The hand swap: each writer rewords each item."""

    writers: tuple[ModelKey, ...] = Field(min_length=2)
