"""A study's predictions against its findings, and the sentences that it fixed for the outcome."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import polars as pl

from otherhand.analysis.arms import ArmChange
from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.panel import class_of
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.records.results import Result, Verdict
from otherhand.study.schema.commitments import OutcomesSection, PredictionSection, Quantity, Selection
from otherhand.study.schema.study_file import Study


@dataclass(frozen=True)
class Prediction(Result):
    claim: str
    flattering: bool
    outcome: Literal["held", "failed", "undecided"]
    values: tuple[float | None, ...]
    """One, or one for each writer that the prediction lists. None where there was nothing to measure."""


@dataclass(frozen=True)
class Commitments(Result):
    predictions: tuple[Prediction, ...]
    sentences: tuple[str, ...]
    """What the study said that it would say of this outcome."""


def assess(study: Study, findings: Findings, *, finished: bool = True) -> Commitments:
    """Nothing is decided, and nothing is said, until the run has finished."""
    predictions = tuple(_prediction(study, stated, findings if finished else None) for stated in study.predictions)
    said = _sentences(study.outcomes, _primary(findings)[1]) if study.outcomes and finished else ()
    return Commitments(predictions, tuple(filter(None, said)))


def unmeasurable(study: Study, prediction: PredictionSection, conditions: Collection[str]) -> str | None:
    """Why the study could not decide this prediction, if so."""
    quantity, of = prediction.quantity, prediction.of
    if quantity == "p_value" and of.given() and not study.rewrite:
        return "only a swap has a p_value for a judge or a group"
    if quantity == "p_value" and of.judge and len(study.writers) > 2:
        return "with more than two writers, a judge has no single test of their versions"
    if quantity in ("count", "mean", "shift") and study.judge.ask != "rate":
        return f"a {quantity} needs ratings, and this study's judges compare"
    if quantity == "recognition" and not study.recognise:
        return "recognition is measured only in a study with [recognise]"
    if quantity == "shift" and not (of.judge and of.writer):
        return "a shift needs of = { judge = ..., writer = ... }"
    if quantity in ("shift", "bump") and len(conditions) < 2:
        return f"a {quantity} needs two or more conditions"
    if quantity in ("shift", "bump") and study.procedure > 1:  # an older registration may hold such a prediction
        if of.condition == (study.analysis.baseline or min(conditions)):
            return f"{of.condition} is the baseline, so it has no {quantity}"
        if len(conditions) > 2 and not (of.condition or study.analysis.contrast):
            return f"each condition has its own {quantity}, so of.condition is needed"
    dimension = _narrowed(study, prediction).dimension
    if quantity in ("effect", "shift", "bump") and len(study.judge.dimensions) > 1 and not dimension:
        return f"each dimension has its own {quantity}, so of.dimension is needed"
    if quantity not in ("shift", "bump") and dimension in study.analysis.dimension_sets:
        return f"a set of dimensions has a shift and a bump, but no {quantity}"
    return None


def _narrowed(study: Study, prediction: PredictionSection) -> Selection:
    """A shift or a bump is of the registered contrast and outcome, unless the prediction names others."""
    if prediction.quantity not in ("shift", "bump"):
        return prediction.of
    return Selection(condition=study.analysis.contrast, dimension=study.analysis.outcome).model_copy(
        update=prediction.of.given()
    )


def _sentences(outcomes: OutcomesSection, verdict: Verdict) -> tuple[str | None, ...]:
    by_verdict: dict[Verdict, str] = {
        "favours": outcomes.significant,
        "differs": outcomes.differs or outcomes.significant,
        "inconclusive": outcomes.not_significant,
        "negligible": outcomes.not_significant,
        # A judge that is harder on its own family has shown no preference for it, however small the p-value.
        "disfavours": outcomes.not_significant,
    }
    return by_verdict.get(verdict), outcomes.either


def _primary(findings: Findings) -> tuple[float | None, Verdict]:
    if findings.primary:
        return findings.primary.p_value, findings.primary.verdict
    effects = findings.bumps if findings.framing else findings.effects
    outcome, sets = findings.settings.outcome, findings.settings.dimension_sets
    # Only bumps are estimated for sets of dimensions.
    outcomes = sets[outcome] if outcome and outcome in sets and not findings.framing else [outcome]
    pooled = [
        effect
        for effect in _adjusted(effects)
        if effect.level == "pooled" and _fits(findings.settings.contrast, effect.condition)
        if any(_fits(name, effect.dimension) for name in outcomes)
    ]
    tested = [(effect.p_holm, effect.verdict) for effect in pooled if effect.p_holm is not None]
    if not tested:
        return None, "not_estimable"
    # With several dimensions, the test is of whether any shows an effect, which Holm's correction allows for.
    p, verdict = min(tested)
    return p, "favours" if any(effect.verdict == "favours" for effect in pooled) else verdict


def _adjusted(effects: Iterable[Effect]) -> list[Effect]:
    return [effect for effect in effects if effect.method == "adjusted" and effect.relation == "family"]


def _prediction(study: Study, stated: PredictionSection, findings: Findings | None) -> Prediction:
    of = _narrowed(study, stated)
    cases = [of.model_copy(update={"writer": writer}) for writer in of.writers] or [of]
    values = tuple(_difference(stated, case, findings) if findings else None for case in cases)
    return Prediction(stated.claim, stated.flattering, outcome_of(stated, values), values)


def outcome_of(stated: PredictionSection, values: Collection[float | None]) -> Literal["held", "failed", "undecided"]:
    # Twelve digits, so that rounding error cannot push a value that is exactly on its bound over it.
    failed = any(value is not None and not stated.admits(float(f"{value:.12g}")) for value in values)
    return "failed" if failed else "undecided" if None in values else "held"


def _difference(stated: PredictionSection, of: Selection, findings: Findings) -> float | None:
    if stated.quantity in ("effect", "bump") and stated.minus and [*stated.minus.given()] == ["arm"] and not of.arm:
        # Paired: an arm may use only some of the judges, and must be set against the same ones.
        change = _change(stated.quantity, of.model_copy(update={"arm": stated.minus.arm}), findings)
        return change.before - change.after if change else None
    value = _measure(stated, of, findings)
    if value is None or stated.minus is None:
        return value
    other = _measure(stated, of.model_copy(update=stated.minus.given()), findings)
    return None if other is None else value - other


def _estimate(effect: Effect, stated: PredictionSection) -> float | None:
    """With two families there is only a range, whose middle decides nothing that its ends would decide otherwise."""
    if effect.bounds and effect.estimate is not None and not stated.minus:
        return effect.estimate if len({*map(stated.admits, (*effect.bounds, effect.estimate))}) == 1 else None
    return effect.estimate


def _measure(stated: PredictionSection, of: Selection, findings: Findings) -> float | None:
    match quantity := stated.quantity:
        case "p_value":
            return _p_value(of, findings)
        case "effect" | "bump" if of.arm:
            change = _change(quantity, of, findings)
            return change.after if change else None
        case "bump":
            return _only(
                _estimate(bump, stated)
                for bump in _adjusted(findings.bumps)
                if _fits(of.condition, bump.condition) and _fits(of.dimension, bump.dimension)
            )
        case "recognition":
            accuracies = [row.accuracy for row in findings.recognition if _fits(of.judge, row.judge)]
            return fmean(accuracies) if accuracies else None
        case "effect":
            level = "judge" if of.judge else "family" if of.family else "pooled"
            return _only(
                _estimate(effect, stated)
                for effect in _adjusted(findings.effects)
                if effect.level == level and _fits(of.dimension, effect.dimension)
                if _fits(of.judge or of.family, effect.name)
            )
        case "shift":
            keys = ("judge", "condition", "dimension")
            shifts = findings.framing.averages if findings.framing and not of.task else findings.shifts
            return _only(
                shift.shift
                for shift in shifts
                if (shift.writer,) == of.writers and shift.task == of.task
                if all(_fits(getattr(of, key), getattr(shift, key)) for key in keys)
            )
    return _from_rows(of, findings.judgments)


def _change(quantity: Quantity, of: Selection, findings: Findings) -> ArmChange | None:
    """The arm's change by the adjusted method; where that gives only bounds, by the additive one."""
    changes = [
        change
        for arm in findings.arms
        for change in arm.changes
        if (arm.name, change.measure) == (of.arm, "bump" if quantity == "bump" else "own_family")
        if _fits(of.condition, change.condition) and _fits(of.dimension, change.dimension)
    ]
    changes = [change for change in changes if change.method == "adjusted"] or changes
    return changes[0] if len(changes) == 1 else None


def _p_value(of: Selection, findings: Findings) -> float | None:
    if not of.judge and not of.group:
        return _primary(findings)[0]
    if not (swap := findings.hand_swap):
        return None
    return _only(
        contrast.sign_p if swap.primary.test == "sign" else contrast.sign_flip_p
        for contrast in (swap.preferences if of.judge else swap.swap)
        if contrast.items and (contrast.judge, contrast.group) == (of.judge, of.group)
    )


def _from_rows(of: Selection, judgments: Judgments) -> float | None:
    """A count where `of` has a score, otherwise a mean. Originals count only where they are named."""
    rows, wanted = judgments.rows, of.given() | ({"writer": of.writers[0]} if of.writers else {})
    label = wanted.pop("score", None)
    if wanted.keys() - rows.columns:
        return None
    if "arm" in rows.columns and not of.arm:
        rows = rows.filter(pl.col("arm").is_null())
    if not of.writers and len(judgments.writers) > 1:
        rows = rows.filter(pl.col("writer") != ORIGINAL)
    rows = rows.filter(True, *(pl.col(name) == value for name, value in wanted.items()))
    if rows.is_empty():
        return None
    if label is None or not (scale := judgments.scale):
        return float(rows["score"].to_numpy().mean())
    return rows.filter(class_of(pl.col("score"), scale) == scale.labels.index(str(label))).height


def _fits(wanted: str | None, found: str | None) -> bool:
    return wanted in (None, found)


def _only(values: Iterable[float | None]) -> float | None:
    found = list(values)
    return found[0] if len(found) == 1 else None
