"""`[[predictions]]`, `[outcomes]`, `[conflict]` and `[publish]`"""

import operator
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from otherhand.study.sections.base import Section

Quantity = Literal["p_value", "count", "mean", "effect", "shift"]

COMPARISONS = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}

_ROWS = {"judge", "writer", "group", "task", "condition", "arm", "dimension"}
_NARROWED_BY: dict[Quantity, set[str]] = {
    "p_value": {"judge", "group"},
    "count": {*_ROWS, "score"},
    "mean": _ROWS,
    "effect": {"judge", "family", "dimension"},
    "shift": {"judge", "writer", "task", "condition", "dimension"},
}


def _label(step: object) -> object:
    return f"{step:g}" if isinstance(step, int | float) else step


class Selection(Section):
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
    """An edit's name. Without it, the texts as written."""
    dimension: str | None = None
    """A dimension."""
    score: Annotated[str, BeforeValidator(_label)] | None = None
    """The step of the scale that `count` counts."""

    @property
    def writers(self) -> tuple[str, ...]:
        return (self.writer,) if isinstance(self.writer, str) else self.writer or ()

    def given(self) -> dict[str, object]:
        return self.model_dump(exclude_none=True)


class PredictionSection(Section):
    """What the author expects: a quantity, and the bounds that it will keep."""

    claim: str = Field(min_length=1)
    """The prediction in your own words. Only the rest decides whether it held."""
    quantity: Quantity
    """`p_value`: of the primary test, or with `of.judge` of that judge's two-sided test of the hands. `count`: of
    judgments with `of.score`. `mean`: of scores. `effect`: the own-family effect, pooled unless `of` names a family or
    a judge. `shift`: between conditions."""
    of: Selection = Selection()
    """Narrows the quantity."""
    minus: Selection | None = None
    """Subtract the same quantity, with these entries in place of those under `of`."""
    at_least: float | None = None
    """A lower bound, included."""
    above: float | None = None
    """A lower bound, not included."""
    at_most: float | None = None
    """An upper bound, included."""
    below: float | None = None
    """An upper bound, not included."""
    flattering: bool = False
    """Marks the prediction that you would like to be true."""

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
            if extra := selection.given().keys() - allowed:
                raise ValueError(f"{self.quantity} is narrowed by {', '.join(sorted(allowed))}, not by {min(extra)}")
        if self.quantity == "count" and self.of.score is None:
            raise ValueError('a count needs the score to count, as in of = { score = "R" }')
        if self.of.judge and self.of.family:
            raise ValueError("an effect is a judge's or a family's, not both")
        if self.minus and (self.quantity == "p_value" or not self.minus.given() or len(self.minus.writers) > 1):
            raise ValueError("minus names one other count, mean, effect or shift")
        return self


class OutcomesSection(Section):
    """What will be said for each outcome of the primary test. The report prints the sentence that applies."""

    significant: str = Field(min_length=1)
    """If it is significant, in favour of own texts."""
    not_significant: str = Field(min_length=1)
    """If it is not."""
    differs: str | None = None
    """In place of `significant`, if a swap's judges differ about the hands by no more than their use of the scale
    could explain."""
    either: str | None = None
    """Whatever it shows."""


class ConflictSection(Section):
    """The author's conflict of interest. A panel whose deciding majority is this model is refused."""

    model: str = Field(min_length=1)
    """A key under `[models]`, or a model's id."""
    stake: Literal["author", "texts", "both"] = "author"
    """Whether the study's author runs on this model, its texts are being judged, or both."""


class PublishSection(Section):
    """What a bundle may show. Without this table, every item is private."""

    public: tuple[str, ...] | Literal["all"] = ()
    """The groups whose ids, texts and judges' replies are published, or `"all"` for every item."""

    def shows(self, group: str | None) -> bool:
        return self.public == "all" or group in self.public
