"""Judgments to effects, over every dimension and method."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar, cast

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.accuracy import accuracy
from otherhand.analysis.effects.breakdown import with_breakdown
from otherhand.analysis.effects.dimension import Asked, Dimension
from otherhand.analysis.effects.estimands import EffectEstimate, Estimated, average
from otherhand.analysis.effects.observations import Observations, thinned
from otherhand.analysis.effects.results import POOLED, Effect, Effects
from otherhand.analysis.effects.verdicts import decide
from otherhand.analysis.effects.yardstick import blind_judges
from otherhand.analysis.encoding import Encoded, encode
from otherhand.analysis.settings import Method, Settings
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments

Verb = TypeVar("Verb", bound=Callable[..., Effects])


def _on_one_thread(verb: Verb) -> Verb:
    """The fits' matrices are small, and threads that wait on each other make them several times slower."""
    return cast(Verb, ThreadpoolController().wrap(limits=1, user_api="blas")(verb))


@_on_one_thread
def effects(judgments: Judgments, settings: Settings, *, in_detail: bool = False) -> Effects:
    """Pooled, by family and by judge, for each dimension and method. A table that names no writers has none.

    `in_detail` adds the effects by group, by truth, by trait and without each family, and the judges' accuracy.
    """
    scored = tuple(row for table in encode(judgments) if in_detail for row in accuracy(table, settings.alpha))
    if not judgments.writers:
        return Effects(accuracy=scored)
    dimensions = list(_dimensions(judgments, settings))
    found: list[Effect] = []
    for method in settings.methods:
        nothing: Asked = [(Effect("family", POOLED, None, method, "pooled"), reasons.NO_OWN_TEXTS)]
        found += decide([pair for each in dimensions for pair in each.ask(method)] or nothing, settings.alpha)
    unknown = sorted({*judgments.judges, *judgments.writers} - set(judgments.lineage.families))
    notes = [reasons.unknown_lineage(unknown)] if unknown else []
    fitted = dimensions if "adjusted" in settings.methods else []
    result = Effects(
        tuple(found),
        tuple(dict.fromkeys(notes + [note for dimension in dimensions for note in dimension.notes()])),
        tuple(leaning for dimension in dimensions for leaning in dimension.leanings()),
        tuple(taste for dimension in fitted for taste in dimension.tastes()),
        tuple(standing for dimension in fitted for standing in dimension.standings()),
        tuple(correction for dimension in fitted for correction in dimension.corrections()),
        {dimension.table.dimension: dimension.blind for dimension in dimensions if dimension.blind},
        accuracy=scored,
        clusters=_clusters(judgments),
    )
    return with_breakdown(result, dimensions) if in_detail else result


@_on_one_thread
def bumps(judgments: Judgments, settings: Settings, baseline: str) -> Effects:
    """The pooled effect under each other condition, less that under the baseline; for dimensions and sets of them.

    The families' own bumps are secondary, and are corrected apart, so that they cost the pooled tests no power.
    """
    asked: dict[Method, Asked] = {method: [] for method in settings.methods}
    whole = list(_dimensions(judgments, settings)) if judgments.writers else []
    for condition in judgments.names("condition"):
        dimensions = list(_under(condition, baseline, whole))
        for method, found in asked.items():
            each = {(e.level, e.name, e.dimension): (e, estimate) for d in dimensions for e, estimate in d.ask(method)}
            for whose in dict.fromkeys(key[:2] for key in each):
                for name, members in settings.dimension_sets.items():
                    if parts := [each[*whose, member] for member in members if (*whose, member) in each]:
                        each[*whose, name] = replace(parts[0][0], dimension=name), _mean([part[1] for part in parts])
            found += [(replace(e, condition=condition, baseline=baseline), estimate) for e, estimate in each.values()]

    def decided(level: str) -> tuple[Effect, ...]:
        tests = ([pair for pair in found if pair[0].level == level] for found in asked.values())
        return tuple(effect for pairs in tests for effect in decide(pairs, settings.alpha))

    return Effects(decided("pooled"), by_family=decided("family"), clusters=_clusters(judgments))


def _under(condition: str, baseline: str, dimensions: Sequence[Dimension]) -> Iterator[Dimension]:
    """Those that have both the condition and the baseline, with the other conditions left out."""
    for dimension in dimensions:
        conditions = dimension.table.rows["condition"]
        table = dimension.table.where(conditions.is_in([baseline, condition]).fill_null(False).to_numpy())
        if table.rows["condition"].n_unique() == 2:
            yield replace(dimension, table=table, baseline=baseline)


def _dimensions(judgments: Judgments, settings: Settings) -> Iterator[Dimension]:
    """The judgments that can enter a contrast between families: of texts as written, and of known lineage."""
    if "arm" in judgments.rows.columns and judgments.rows["arm"].has_nulls():
        tiebreakers = tiebreak_judges(replace(judgments, rows=judgments.rows.filter(pl.col("arm").is_null())))
    else:
        tiebreakers = tiebreak_judges(judgments)
    for table in encode(judgments):
        # The last entry is for a row that has no name.
        judges, writers = (np.append(table.of_known_family(names), False) for names in (table.judges, table.writers))
        kept = judges[table.judge] & writers[table.writer]
        if table.rival is not None:
            kept &= writers[table.rival] & (table.rival != table.writer)
        if "arm" in table.rows.columns and judgments.rows["arm"].has_nulls():
            kept &= table.rows["arm"].is_null().to_numpy()
        if kept.any():
            table = table.where(kept)
            blind = tuple(judge for judge in _blind(table, settings) if judge not in tiebreakers)
            yield Dimension(table, settings, judgments.scale, tuple(tiebreakers), blind)


def _blind(table: Encoded, settings: Settings) -> Iterator[str]:
    """A swap's texts are made to be alike, so there it is no fault to find them so."""
    if table.rival is None and not settings.hands and "adjusted" in settings.methods:
        data = Observations.of(thinned(table), traits=())
        yield from compress(data.judges, blind_judges(data))


def _clusters(judgments: Judgments) -> pl.Series:
    return next((table.clusters for table in encode(judgments)), pl.Series())


def _mean(estimates: Sequence[Estimated]) -> Estimated:
    """Of several dimensions' estimates, or the reason why one of them is missing."""
    known = [each for each in estimates if isinstance(each, EffectEstimate)]
    if len(known) < len(estimates):
        return next(each for each in estimates if isinstance(each, str))
    if not any(each.bounds for each in known):
        return average(known)
    ends = [sorted(each.bounds or [each], key=lambda end: end.value) for each in known]
    return replace(average(known), bounds=tuple(average([end[side] for end in ends]) for side in (0, -1)))
