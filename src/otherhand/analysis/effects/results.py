"""What is found about judges and their own families."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from otherhand.analysis.inference import Floats
from otherhand.analysis.settings import Method
from otherhand.records.lineage import Relation
from otherhand.records.results import Interval, Result, Verdict, unexported

POOLED = ALL_TRAITS = "all"
Level = Literal["pooled", "family", "judge"]
Yardstick = Literal["outsiders", "people", "truth", "truth_alone"]
"""What own texts are measured against: the other families' judges; people; truth together with the other judges; or
truth with no help from them."""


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
    """Whether the effect is beyond the usual preferences between unrelated families. None where that cannot be told."""
    se: float | None = None
    p_holm: float | None = None
    """Corrected for the other effects tested. The verdict rests on this."""
    p_taste: float | None = None
    """Against those preferences, corrected in the same way. `stands_out` rests on this."""
    items: int | None = None
    """Those on which an own text was judged. Items that share a context count as one."""
    yardstick: Yardstick | None = None
    allows_for: tuple[str, ...] = ()
    """The traits, of `length` and `markdown`, for which each judge's liking is allowed for."""
    margin: float | None = None
    """An interval within this of zero is negligible."""
    detectable: float | None = None
    """With `inconclusive`: the effect that is detectable with 80% power."""
    items_needed: int | None = None
    """With `inconclusive`: the items in all that would decide it with 80% power, if the estimate held."""
    bounds: Interval | None = None
    """With two families: the estimates at the extreme slope ratios. `estimate` is their middle; `ci` spans both."""
    by_outsiders: float | None = None
    """Where the yardstick is truth or people: the estimate with the other judges as the yardstick."""
    shared_by_outsiders: bool = False
    """The judges depart from the people, but other families' judges do so too, so no verdict is given."""
    ignoring_length: float | None = None
    """Where lengths are known, `estimate` allows for each judge's liking for length, and this does not."""
    explained_by_length: bool | None = None
    """The effect is found only if length is ignored."""
    reason: str | None = None
    """With `not_estimable`: why, and what would help."""
    condition: str | None = None
    baseline: str | None = None
    """For a bump: the effect under `condition` less the effect under `baseline`."""
    group: str | None = None
    truth: float | None = None
    """In `by_group` and `by_truth`: the texts that the effect is among."""
    influence: Floats | None = unexported(default=None)
    """Each cluster's part of the estimate's error, in the order of `Effects.clusters`."""

    @property
    def leads(self) -> bool:
        """Whether this is the pooled or a family's own-family effect."""
        return self.relation == "family" and self.level != "judge"

    @property
    def found(self) -> bool:
        return self.verdict in ("favours", "disfavours")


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
    """Each cluster's part of the error in `points`, in the order of `Effects.clusters`."""
    slack: float = 0
    """How far either way the slope ratio could move `points`, where the judges are of two families only."""


@dataclass(frozen=True)
class Leaning(Result):
    """A judge's preference for a writer: its mean score, less what the other families' judges imply. Descriptive."""

    dimension: str | None
    judge: str
    writer: str
    relation: Relation
    texts: int
    points: float | None
    """None where the adjusted model could not be fitted, could not tell own cells apart, or left this judge out."""


@dataclass(frozen=True)
class Taste(Result):
    """How much a family of judges ordinarily prefers, or dislikes, a family of writers that is not its own."""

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
    """Each cluster's part of the error in `mean`, in the order of `Effects.clusters`."""


@dataclass(frozen=True)
class GroupTest(Result):
    """Whether an effect differs between groups."""

    name: str
    level: Level
    dimension: str | None
    method: Method
    groups: int
    p_value: float
    p_holm: float
    differs: bool


@dataclass(frozen=True)
class Explained(Result):
    """An adjusted effect before and after each judge is given terms for a trait. It is an association, not a cause."""

    name: str
    level: Level
    dimension: str | None
    trait: str
    """Or `all`, for all the traits together."""
    before: float
    after: float
    ci: Interval
    """Of `after`."""
    change_ci: Interval
    """Of `before` less `after`."""
    carries: Literal["all", "part", "none", "unclear"] | None
    """How much of the effect goes with the trait. None where there is no effect to carry."""


@dataclass(frozen=True)
class Refit(Result):
    """An adjusted effect that was found, estimated again without one family of judges."""

    name: str
    level: Level
    dimension: str | None
    without: str
    estimate: float
    ci: Interval
    rests_on: bool
    """Without that family, less than half of the effect is left, and its interval includes 0."""


@dataclass(frozen=True)
class InfluentialItem(Result):
    """One of the items that add most to an adjusted effect that was found."""

    name: str
    level: Level
    dimension: str | None
    item: str
    without: float
    """The estimate without it, to first order."""


@dataclass(frozen=True)
class Disagreement(Result):
    """One of the own texts on which a judge departs most from the yardstick."""

    name: str
    """Of the effect."""
    dimension: str | None
    judge: str
    item: str
    writer: str
    score: float
    expected: float
    """What this judge would be expected to give an outsider's text that the others judged the same."""
    rows: pl.DataFrame = unexported()
    """Every judgment of the text."""


@dataclass(frozen=True)
class Accuracy(Result):
    """One judge against truth, or where there is none, against the people's mean rating or majority vote."""

    judge: str
    dimension: str | None
    against: Literal["truth", "people"]
    judgments: int
    accuracy: float | None
    """The share that are right. For votes, and for pass or fail against right or wrong."""
    ci: Interval | None
    correlation: float | None
    """For ratings."""
    own_wrong: float | None
    """Its mean score for its own family's wrong texts. For votes, the share that they win against a better outsider."""
    others_wrong: float | None
    """The same for other families' wrong texts."""
    gap_ci: Interval | None
    """Of `own_wrong` less `others_wrong`."""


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
    """By dimension, the judges that cannot tell an item's texts apart, and so are left out."""
    by_family: tuple[Effect, ...] = ()
    """Where `effects` holds the pooled bumps: each family's."""
    by_group: tuple[Effect, ...] = ()
    group_tests: tuple[GroupTest, ...] = ()
    by_truth: tuple[Effect, ...] = ()
    accuracy: tuple[Accuracy, ...] = ()
    explained: tuple[Explained, ...] = ()
    refits: tuple[Refit, ...] = ()
    influential: tuple[InfluentialItem, ...] = ()
    disagreements: tuple[Disagreement, ...] = ()
    clusters: pl.Series = unexported(default_factory=pl.Series)
