"""Judgments to effects, over every dimension and method."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.dimension import Dimension
from otherhand.analysis.effects.estimands import EffectEstimate, Estimated
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.results import POOLED, Effect, Effects
from otherhand.analysis.effects.verdicts import decide
from otherhand.analysis.encoding import encode
from otherhand.analysis.settings import Method, Settings
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments

MARGIN, MARGIN_IN_SDS = 0.02, 0.1
"""The default margin is the lesser of these shares of the scale and of the scores' standard deviation."""
SCORES_TO_SHOW_A_SCALE = 20

Asked = list[tuple[Effect, Estimated]]
Verb = TypeVar("Verb", bound=Callable[..., Effects])


def _on_one_thread(verb: Verb) -> Verb:
    """The fits' matrices are small, and threads that wait on each other make them several times slower."""
    return cast(Verb, ThreadpoolController().wrap(limits=1, user_api="blas")(verb))


@_on_one_thread
def effects(judgments: Judgments, settings: Settings) -> Effects:
    """Pooled, by family and by judge, for each dimension and method. A table that names no writers has none."""
    if not judgments.writers:
        return Effects()
    table = _Table(judgments, settings)
    dimensions = list(table.dimensions())
    asked: dict[Method, Asked] = {method: [] for method in settings.methods}
    for method, found in asked.items():
        for dimension in dimensions:
            found += table.ask(dimension, method)
        if not dimensions:
            found.append((Effect("family", POOLED, None, method, "pooled"), reasons.NO_OWN_TEXTS))
    fitted = dimensions if "adjusted" in settings.methods else []
    return Effects(
        tuple(effect for found in asked.values() for effect in decide(found, settings.alpha)),
        table.notes(dimensions),
        tuple(leaning for dimension in dimensions for leaning in dimension.leanings(adjusted=bool(fitted))),
        tuple(taste for dimension in fitted for taste in dimension.tastes()),
        tuple(standing for dimension in fitted for standing in dimension.standings()),
        tuple(correction for dimension in fitted for correction in dimension.corrections()),
        items=table.items,
    )


@_on_one_thread
def bumps(judgments: Judgments, settings: Settings, baseline: str) -> Effects:
    """The pooled effect under each other condition, less that under the baseline; for dimensions and sets of them."""
    table = _Table(judgments, settings)
    asked: dict[Method, Asked] = {method: [] for method in settings.methods}
    for condition in judgments.names("condition"):
        if condition == baseline or not judgments.writers:
            continue
        dimensions = list(table.dimensions(pl.col("condition").is_in([baseline, condition]), baseline=baseline))
        for method, found in asked.items():
            each = {d.name: pair for d in dimensions for pair in table.ask(d, method)}
            for name, members in settings.dimension_sets.items():
                if parts := [each[member] for member in members if member in each]:
                    each[name] = replace(parts[0][0], dimension=name), _mean([answer for _, answer in parts])
            found += [(replace(e, condition=condition, baseline=baseline), answer) for e, answer in each.values()]
    return Effects(tuple(e for found in asked.values() for e in decide(found, settings.alpha)), items=table.items)


class _Table:
    """The judgments that can enter a contrast between families."""

    def __init__(self, judgments: Judgments, settings: Settings) -> None:
        rows, self.lineage, self._methods = judgments.rows, judgments.lineage, settings.methods
        self._judgments, self._kept = judgments, []
        if "arm" in rows.columns and rows["arm"].has_nulls():
            self._kept.append(pl.col("arm").is_null())
        self._tiebreakers = tiebreak_judges(
            replace(judgments, rows=rows.filter(self._kept)) if self._kept else judgments
        )
        self._unknown = sorted({*judgments.judges, *judgments.writers} - set(self.lineage.families))
        names = [column for column in ("judge", "writer", "writer_a", "writer_b") if column in rows.columns]
        if self._unknown or any(rows[column].has_nulls() for column in names):
            self._kept += [pl.col(column).is_in(list(self.lineage.families)) for column in names]
        if judgments.kind == "votes":
            self._kept.append(pl.col("writer_a") != pl.col("writer_b"))
        self.items = next((table.clusters for table in encode(judgments)), pl.Series())
        self._margin, self._scale, self._votes = settings.margin, judgments.scale, judgments.kind == "votes"

    def dimensions(self, *kept: pl.Expr, baseline: str | None = None) -> Iterator[Dimension]:
        for table in encode(self._judgments, *self._kept, *kept):
            if baseline is None or table.rows["condition"].n_unique() == 2:
                yield Dimension(table.dimension, Observations.of(table, ["length"]), self._tiebreakers, baseline)

    def ask(self, dimension: Dimension, method: Method) -> Asked:
        """Margins go by the own judges' scores, since an effect is in their points."""
        data = dimension.data
        span = 1 if self._votes else np.ptp(self._scale.values) if self._scale else np.ptp(data.score_range(), axis=0)
        margins = np.minimum(MARGIN * span, MARGIN_IN_SDS * data.score_sd)
        asked: Asked = []
        for estimand, answer in dimension.estimates(method).items():
            margin = self._margin or dimension.among_own_judges(estimand, margins)
            effect = Effect(estimand.relation, estimand.name, dimension.name, method, estimand.level, margin=margin)
            asked.append((effect, answer))
        return asked

    def notes(self, dimensions: list[Dimension]) -> tuple[str, ...]:
        notes = []
        if self._unknown:
            notes.append(
                f"Left out of the own-family effects, being of unknown lineage: {', '.join(self._unknown)}. "
                "Declare each with --family MODEL=FAMILY."
            )
        notes += [note for dimension in dimensions for note in dimension.notes(self._methods)]
        if self._scale is None:
            notes += [note for dimension in dimensions if (note := _different_scales(dimension.data))]
        return tuple(dict.fromkeys(notes))


def _different_scales(data: Observations) -> str | None:
    """A note, if one judge's highest score and range are both at least twice another's."""
    low, high = data.score_range()
    judges = np.flatnonzero((np.bincount(data.profiles.judge, data.counts) >= SCORES_TO_SHOW_A_SCALE) & (high > low))
    if not len(judges):
        return None
    wide, narrow = judges[high[judges].argmax()], judges[high[judges].argmin()]
    if high[wide] >= 2 * high[narrow] > 0 and (high - low)[wide] >= 2 * (high - low)[narrow]:
        return reasons.different_scales(data.judges[wide], data.judges[narrow])
    return None


def _mean(answers: list[Estimated]) -> Estimated:
    """Of several dimensions' answers. The same items underlie them all, so their influences add."""
    known = [answer for answer in answers if isinstance(answer, EffectEstimate)]
    if len(known) < len(answers):
        return next(answer for answer in answers if isinstance(answer, str))

    def mean(parts: list[EffectEstimate]) -> EffectEstimate:
        value, influence = np.mean([p.value for p in parts]), np.mean([p.influence for p in parts], axis=0)
        return EffectEstimate(float(value), influence, min(part.clusters for part in parts))

    if not any(answer.bounds for answer in known):
        return mean(known)
    ends = [sorted(answer.bounds or [answer], key=lambda end: end.value) for answer in known]
    return replace(mean(known), bounds=(mean([end[0] for end in ends]), mean([end[-1] for end in ends])))
