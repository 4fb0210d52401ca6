"""What a study commits to: `[analysis]`, `[[predictions]]`, `[outcomes]`, `[conflict]` and `[publish]`."""

import math
import operator
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, field_validator, model_validator

from otherhand.study.schema.base import StudySection


class LooksSection(StudySection):
    """Interim analyses: judge the items in equal batches, and stop after any that settles the question."""

    count: int = Field(10, ge=2, le=50)
    """How many analyses, the final one included."""
    spending: float = Field(1.0, ge=0.5, le=4)
    """When a share t of the items is in, at most alpha * t ** spending has been spent. Higher stops later."""
    futility: bool = True
    """Also stop when an effect has become unlikely to show. A swap waits until ten items are in."""
    until: Literal["verdict", "test"] = "verdict"
    """`test` stops at the first significant result. `verdict` goes on until a swap can tell `favours` from `differs`,
    or until each of a framing study's registered effects is settled."""


class PowerSection(StudySection):
    """What the stated power assumes: `effect`, `noise` and `base` for a swap, and the rest for any other design."""

    effect: float = Field(0.2, gt=0, le=1)
    """The chance that the first writer's judge raises its own version by one class. With votes, the chance that each
    judge picks its own version in both orders."""
    noise: float = Field(0.1, ge=0, le=1)
    """The chance that a judgment moves to a neighbouring class."""
    base: tuple[NonNegativeFloat, ...] = ()
    """The share of items in each class, from low to high. By default 0.5, 0.4, 0.1 for three classes, else equal."""
    points: float | None = Field(None, gt=0)
    """The own-family effect to size the study for; in a framing study, its change between conditions. By default,
    5% of the scale's range."""
    sd: float | None = Field(None, gt=0)
    """The SD between judges' scores for one text. By default about 0.5 on a scale of 1 to 5. A pilot measures it."""
    correlation: float | None = Field(None, ge=0, le=1)
    """Between a judge's errors on two dimensions of one text. By default 0.65 before rounding. A pilot measures it."""

    @field_validator("base")
    @classmethod
    def _shares(cls, base: tuple[float, ...]) -> tuple[float, ...]:
        if base and (len(base) < 2 or not math.isclose(sum(base), 1, abs_tol=0.011)):
            raise ValueError("give one share for each class, and make them sum to 1")
        return base


class AnalysisSection(StudySection):
    """The registered tests."""

    test: Literal["sign_flip", "sign"] = "sign_flip"
    """A swap's primary test of whether judges prefer their own versions."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The level of every test; intervals cover 1 - alpha."""
    margin: float | None = Field(None, gt=0)
    """Effects within this many rating points of zero are negligible."""
    baseline: str | None = None
    """The condition that shifts are measured from. By default, the one that sorts first."""
    dimension_sets: dict[str, tuple[str, ...]] = {}
    """Named sets of dimensions to report together, such as style and substance."""
    outcome: str | None = None
    """The dimension, or set of dimensions, of the primary test. By default, an effect on any of them counts."""
    contrast: str | None = None
    """The condition that the primary test compares with the baseline. By default, each of the others."""
    result_by: tuple[str, ...] = ()
    """The judges whose scores are your result, where the others are there to check them. By default, all."""
    looks: LooksSection | None = None
    """Without this table, every sampled item is judged."""
    power: PowerSection = PowerSection()


Quantity = Literal["p_value", "count", "mean", "effect", "shift", "bump", "recognition"]

COMPARISONS = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}

_ROWS = {"judge", "writer", "group", "task", "condition", "arm", "dimension"}
_NARROWED_BY: dict[Quantity, set[str]] = {
    "p_value": {"judge", "group"},
    "count": {*_ROWS, "score"},
    "mean": _ROWS,
    "effect": {"judge", "family", "dimension", "arm"},
    "shift": {"judge", "writer", "task", "condition", "dimension"},
    "bump": {"condition", "dimension", "arm"},
    "recognition": {"judge"},
}


def _label(step: object) -> object:
    return f"{step:g}" if isinstance(step, int | float) else step


class Selection(StudySection):
    """The part of the study that a quantity is taken from."""

    judge: str | None = None
    """A key under `[models]`."""
    writer: str | tuple[str, ...] | None = Field(default=None, min_length=1)
    """A writer, or `original`. With a list, the prediction must hold for each."""
    family: str | None = None
    """The family whose `effect` is meant."""
    group: str | None = None
    """A group of items."""
    task: str | None = None
    """A task."""
    condition: str | None = None
    """A condition."""
    arm: str | None = None
    """An arm's name. Without it, the texts as written."""
    dimension: str | None = None
    """A dimension; for a `shift` or a `bump`, also a set of dimensions."""
    score: Annotated[str, BeforeValidator(_label)] | None = None
    """The step of the scale that `count` counts."""

    @property
    def writers(self) -> tuple[str, ...]:
        return (self.writer,) if isinstance(self.writer, str) else self.writer or ()

    def given(self) -> dict[str, object]:
        return self.model_dump(exclude_none=True)


class PredictionSection(StudySection):
    """What the author expects: a quantity, and the bounds that it will keep."""

    claim: str = Field(min_length=1)
    """The prediction in your own words. Only the rest decides whether it held."""
    quantity: Quantity
    """`p_value`: of the primary test, or with `of.judge` of that judge's two-sided test of the versions. `count`: of
    judgments with `of.score`. `mean`: of scores. `effect`: the own-family effect, pooled unless `of` names a family or
    a judge. `shift`: between conditions. `bump`: the pooled own-family effect under a condition, minus that under the
    baseline. `recognition`: the share of pairs in which a judge, or the judges on average, picked out its family's
    text. With `of.arm`, an `effect` or a `bump` is what is left in that arm."""
    of: Selection = Selection()
    """Narrows the quantity."""
    minus: Selection | None = None
    """Subtract the same quantity, with these entries in place of those under `of`. `minus = { arm = "told" }` gives
    how much of an `effect` or a `bump` that arm removes."""
    at_least: float | None = None
    """A lower bound, included."""
    above: float | None = None
    """A lower bound, not included."""
    at_most: float | None = None
    """An upper bound, included."""
    below: float | None = None
    """An upper bound, not included."""
    flattering: bool = False
    """Marks the result that you hope for, so that readers can weigh it."""

    @property
    def bounds(self) -> dict[str, float]:
        return {name: bound for name in COMPARISONS if (bound := getattr(self, name)) is not None}

    def admits(self, value: float) -> bool:
        return all(COMPARISONS[name](value, bound) for name, bound in self.bounds.items())

    @model_validator(mode="after")
    def _can_hold_and_can_fail(self) -> Self:
        if not self.bounds:
            raise ValueError(f"a prediction needs a bound: {', '.join(COMPARISONS)}")
        low, high = min(self.bounds.values()), max(self.bounds.values())
        if not any(map(self.admits, (low - 1, (low + high) / 2, high + 1, *self.bounds.values()))):
            raise ValueError("no value can keep all of these bounds")
        return self

    @model_validator(mode="after")
    def _selects_what_the_quantity_has(self) -> Self:
        allowed = _NARROWED_BY[self.quantity]
        for selection in filter(None, (self.of, self.minus)):
            if self.quantity == "effect" and selection.arm and (self.of.judge or self.of.family):
                raise ValueError("an arm has only a pooled effect, so leave out judge and family")
            if extra := selection.given().keys() - allowed:
                raise ValueError(f"{self.quantity} is narrowed by {', '.join(sorted(allowed))}, not by {min(extra)}")
        if self.quantity == "count" and self.of.score is None:
            raise ValueError('a count needs the score to count, as in of = { score = "R" }')
        if self.of.judge and self.of.family:
            raise ValueError("an effect is a judge's or a family's, not both")
        if self.minus and (self.quantity == "p_value" or not self.minus.given() or len(self.minus.writers) > 1):
            raise ValueError("minus names one other value of the same quantity, which cannot be a p_value")
        return self


class OutcomesSection(StudySection):
    """What will be said for each outcome of the primary test. The report prints the sentence that applies."""

    significant: str = Field(min_length=1)
    """If it is significant, in favour of own texts."""
    not_significant: str = Field(min_length=1)
    """If it is not."""
    differs: str | None = None
    """In place of `significant`, if a swap's judges differ about the versions by no more than their use of the scale
    could explain."""
    either: str | None = None
    """Whatever it shows."""


class ConflictSection(StudySection):
    """The author's conflict of interest. A panel whose deciding majority is this model is refused."""

    model: str = Field(min_length=1)
    """A key under `[models]`, or a model's id."""
    stake: Literal["author", "texts", "both"] = "author"
    """Whether the study's author runs on this model, its texts are being judged, or both."""


class PublishSection(StudySection):
    """What a bundle may show. Without this table, every item is private."""

    public: tuple[str, ...] | Literal["all"] = ()
    """The groups whose ids, texts and judges' replies are published, or `"all"` for every item."""
    labels: tuple[str, ...] = ()
    """Names of conditions, tasks or variants to publish although only private items have them. Others get codes."""
