"""`[analysis]`"""

from typing import Literal

from pydantic import Field

from otherhand.study.sections.base import Section


class AnalysisSection(Section):
    """The registered tests."""

    test: Literal["sign_flip", "sign"] = "sign_flip"
    """A swap's primary test of D."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    margin: float | None = Field(None, gt=0)
    """Effects within this many rating points of zero are negligible."""
    baseline: str | None = None
    """The condition that shifts are measured from. By default, the one that sorts first."""
    dimension_sets: dict[str, tuple[str, ...]] = {}
    """Named sets of dimensions to report together, such as style and substance."""
