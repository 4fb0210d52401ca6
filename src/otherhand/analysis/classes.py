"""How often each judge gave each class, and where two judges part over the top one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from otherhand.records.results import Result


@dataclass(frozen=True)
class ClassCount(Result):
    judge: str
    writer: str | None
    group: str | None
    """None for all items together."""
    counts: Mapping[str, int]
    """Texts by class, from low to high. A score between two steps counts with the nearer."""
    texts: int
    scope: Literal["included", "all"] = "all"
    """`included` keeps to the items that a swap judged in its hands."""
    earlier: bool = False
    """Whether these judgments were made before the study."""


@dataclass(frozen=True)
class Split(Result):
    """A group's texts that both judges read, and those to which only one gave the top class."""

    group: str | None
    texts: int
    only_first: int
    only_second: int
    fisher_p: float | None
    """Fisher's exact test of this group against the rest, one-sided in the direction that was seen."""
    fisher_two_sided_p: float | None
    """The one to quote, unless the direction was named in advance."""


@dataclass(frozen=True)
class Disagreement(Result):
    first: str
    second: str
    top_class: str
    splits: tuple[Split, ...]
