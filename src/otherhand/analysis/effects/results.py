"""What is found about judges and their own families."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from otherhand.analysis.inference import Floats
from otherhand.analysis.settings import Method
from otherhand.records.lineage import Relation
from otherhand.records.results import Interval, Result, Verdict, unexported

POOLED = "all"
Level = Literal["pooled", "family", "judge"]


@dataclass(frozen=True)
class Effect(Result):
    """How much higher own texts are scored than other judges imply: in rating points, or as a share of votes."""

    relation: Literal["family", "self"]
    """`family` is self and sibling cells together; `self` is the extra over siblings."""
    name: str
    """A family, a judge, or `all`."""
    dimension: str | None
    method: Method
    level: Level
    estimate: float | None = None
    ci: Interval | None = None
    p_value: float | None = None
    verdict: Verdict = "not_estimable"
    stands_out: bool | None = None
    """Whether the effect is beyond the tastes of unrelated pairs. None where that cannot be told."""
    se: float | None = None
    p_holm: float | None = None
    """Corrected for the other effects tested. The verdict rests on this."""
    items: int | None = None
    """Those on which an own text was judged."""
    margin: float | None = None
    """An interval within this of zero is negligible."""
    detectable: float | None = None
    """With `inconclusive`: the effect that would have been found with 80% power."""
    bounds: Interval | None = None
    """With judges of two families only: the estimates at the extreme slope ratios. `ci` spans both."""
    ignoring_length: float | None = None
    """Where lengths are known, `estimate` allows for each judge's liking for length, and this does not."""
    explained_by_length: bool | None = None
    """The effect is found only if length is ignored."""
    reason: str | None = None
    """With `not_estimable`: why, and what would help."""
    condition: str | None = None
    baseline: str | None = None
    """For a bump: the effect under `condition` less the effect under `baseline`."""
    influence: Floats | None = unexported(default=None)
    """Each item's part of the estimate's error, in the order of `Effects.items`."""


@dataclass(frozen=True)
class Correction:
    """What each of this judge's scores for these writers must lose for the adjusted effect to be removed.

    A vote loses it where the writer is `a`, and gains it where the writer is `b`.
    """

    dimension: str | None
    judge: str
    writers: tuple[str, ...]
    points: float
    influence: Floats
    """Each item's part of the error in `points`, in the order of `Effects.items`."""
    slack: float = 0
    """How far either way the slope ratio could move `points`, where the judges are of two families only."""


@dataclass(frozen=True)
class Leaning(Result):
    """A judge's mean score for a writer, less what the other families' judges imply. Descriptive."""

    dimension: str | None
    judge: str
    writer: str
    relation: Relation
    texts: int
    points: float | None
    """None where the adjusted model could not be fitted, could not tell own cells apart, or left this judge out."""


@dataclass(frozen=True)
class Taste(Result):
    """How far a family of judges ordinarily leans to or from a family of writers that is not its own."""

    dimension: str | None
    sd: float
    """In rating points, with sampling error taken out."""
    pairs: int
    df: float


@dataclass(frozen=True)
class OutsidersMean(Result):
    """The mean score that a writer would get if every judge read its texts as an outsider does."""

    dimension: str | None
    writer: str
    mean: float
    influence: Floats = unexported()
    """Each item's part of the error in `mean`, in the order of `Effects.items`."""


@dataclass(frozen=True)
class Effects(Result):
    effects: tuple[Effect, ...] = ()
    notes: tuple[str, ...] = ()
    """Who was left out of which fit, and why."""
    leanings: tuple[Leaning, ...] = ()
    tastes: tuple[Taste, ...] = ()
    standings: tuple[OutsidersMean, ...] = ()
    """For ratings by three families, wherever the adjusted model ties all writers to one scale."""
    corrections: tuple[Correction, ...] = unexported(default=())
    """None for an own cell whose effect is not estimable."""
    blind: Mapping[str | None, tuple[str, ...]] = field(default_factory=dict)
    """By dimension, the judges that cannot tell an item's texts apart, and so are no yardstick."""
    items: pl.Series = unexported(default_factory=pl.Series)

    @property
    def clusters(self) -> pl.Series:
        return self.items
