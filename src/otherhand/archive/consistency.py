"""What stored verdicts and predictions must satisfy, whichever version of the method made them."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from otherhand.analysis.swap.verdict import USUAL_DISCOUNT
from otherhand.archive.agreement import EXACT_TOLERANCE, FigureCheck
from otherhand.study.predictions import Prediction, outcome_of
from otherhand.study.schema.study_file import Study


class _Guard(BaseModel):
    weights: tuple[float, ...]
    p_value: float
    passed: bool


class _Primary(BaseModel):
    verdict: str
    guards: list[_Guard] = []


class _Effect(BaseModel):
    verdict: str
    estimate: float | None = None
    p_holm: float | None = None


class _Conclusions(BaseModel):
    primary: _Primary | None = None
    effects: list[_Effect] = []
    bumps: list[_Effect] = []
    predictions: list[Prediction] = []
    sentences: list[str] = []


def contradictions(study: Study, stored: Mapping[str, Any], found: Mapping[str, Any]) -> Iterator[str]:
    """Where the stored conclusions contradict their own figures, the registration, or those `found` from the rows."""
    try:
        then, now = _Conclusions.model_validate(stored), _Conclusions.model_validate(found)
    except ValidationError:
        yield "its verdicts or predictions cannot be read"
        return
    yield from _of_the_swap(then.primary, now.primary)
    yield from _of_the_predictions(study, then.predictions, now.predictions)
    level = study.analysis.alpha * (1.1 if study.analysis.looks else 1)  # with looks, p-values are interpolated
    for effect in (*then.effects, *then.bumps):
        direction = {"favours": 1, "disfavours": -1}.get(effect.verdict)
        is_significant = effect.p_holm is not None and effect.p_holm <= level
        if direction and not (is_significant and direction * (effect.estimate or 0) >= 0):
            yield f"an effect has the verdict {effect.verdict}, which its own estimate and p-value do not give"
    if not set(then.sentences) <= set(study.outcomes.model_dump().values() if study.outcomes else ()):
        yield "it has a statement of the outcome that was not registered"


def _of_the_swap(then: _Primary | None, now: _Primary | None) -> Iterator[str]:
    """The test of D and its guards are exact. Versions differ only in what more they ask of `favours`."""
    if not (then and now):
        yield from ["it leaves out the primary test, or adds one"] * bool(then or now)
        return
    stored = {guard.weights: guard for guard in then.guards}
    for guard in now.guards:
        if (same := stored.get(guard.weights)) is None:
            yield from ["it leaves out a check against a better writer"] * (min(guard.weights) == USUAL_DISCOUNT)
        elif same.passed != guard.passed or not _is_equal(same.p_value, guard.p_value):
            found = f"the rows give {guard.p_value:.4g}"
            yield f"a check against a better writer is stored with p = {same.p_value:.4g}, and {found}"
    is_significant = now.verdict in ("favours", "differs")
    if is_significant != (then.verdict in ("favours", "differs")):
        result = "significant" if is_significant else "not significant"
        yield f"the primary verdict is stored as {then.verdict}, but the test is {result}"
    elif then.verdict == "favours" and not all(guard.passed for guard in then.guards):
        yield "the primary verdict is stored as favours, but a check against a better writer failed"


def _of_the_predictions(study: Study, then: list[Prediction], now: list[Prediction]) -> Iterator[str]:
    if [(p.claim, len(p.values)) for p in then] != [(p.claim, len(p.values)) for p in now]:
        yield "its predictions are not those that were registered"
        return
    for number, (stated, stored, found) in enumerate(zip(study.predictions, then, now, strict=True), 1):
        is_exact = stated.quantity in ("count", "mean") or (stated.quantity == "p_value" and study.rewrite)
        if is_exact and not all(map(_is_equal, stored.values, found.values)):
            yield f"prediction {number} is stored with {[*stored.values]}, and the rows give {[*found.values]}"
        elif stored.outcome != (outcome := outcome_of(stated, stored.values)):
            yield f"prediction {number} is stored as {stored.outcome}, but its own value gives {outcome}"


def _is_equal(stored: float | None, found: float | None) -> bool:
    return FigureCheck("", stored, found, EXACT_TOLERANCE).agrees
