"""What an edit changes: the same texts, judged again after it, beside those as written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from otherhand.analysis.contrasts import changes, interval, means, text_scores
from otherhand.analysis.effects import Effects, bumps, effects
from otherhand.analysis.inference import Estimate, Floats
from otherhand.analysis.panel import class_of
from otherhand.analysis.settings import Method, Settings
from otherhand.analysis.shifts import Framing
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result


@dataclass(frozen=True)
class Change(Result):
    """The pooled effect before and after an edit. The interval is paired: both rest on the same items."""

    measure: Literal["own_family", "bump"]
    dimension: str | None
    condition: str | None
    method: Method
    before: float
    after: float
    change: float
    ci: Interval | None


@dataclass(frozen=True)
class Response(Result):
    """How far the edit moved one judge's ratings, whoever wrote the text; or with `condition`, its shift."""

    judge: str
    dimension: str | None
    condition: str | None
    change: float
    ci: Interval | None


@dataclass(frozen=True)
class Arm(Result):
    name: str
    texts: int
    changed: int | None
    """None where the table does not say which texts the edit changed."""
    same_rating: float | None
    """How often a text that the edit left alone got the same rating again: the noise under any change."""
    changes: tuple[Change, ...]
    responses: tuple[Response, ...]


def as_written(judgments: Judgments) -> Judgments:
    """Without the edited copies, which would count each text more than once.

    A table in which every row names an arm has no texts as written to set them against, and is kept whole.
    """
    if "arm" not in judgments.rows.columns or not judgments.rows["arm"].has_nulls():
        return judgments
    return _only(judgments, None)


def arms(judgments: Judgments, fit: Effects, framing: Framing | None, settings: Settings) -> tuple[Arm, ...]:
    """`fit` and `framing` are of the texts as written."""
    written = as_written(judgments)
    if written is judgments:
        return ()
    found = []
    for name in judgments.names("arm"):
        edited = _only(judgments, name)
        # A judge that read only one of the two arms would pass for a change.
        before, after = _also_in(written, edited), _also_in(edited, written)
        whole = before.rows.height == written.rows.height
        was = fit if whole else effects(before, settings)
        moves = [*_changes("own_family", was, effects(after, settings), settings.alpha)]
        if framing:
            was = framing.fit if whole else bumps(before, settings, framing.baseline)
            moves += _changes("bump", was, bumps(after, settings, framing.baseline), settings.alpha)
        texts = edited.rows.unique([column for column in edited.text_columns if column != "writer_b"])
        changed = texts.filter(pl.col("edited") == "yes").height if "edited" in texts.columns else None
        same, responses = None, []
        if judgments.kind == "ratings":
            pair = replace(judgments, rows=judgments.rows.filter((pl.col("arm") == name).fill_null(True)))
            same, responses = _same_rating(pair), [*_responses(pair, framing, settings)]
        found.append(Arm(name, texts.height, changed, same, tuple(moves), tuple(responses)))
    return tuple(found)


def _also_in(judgments: Judgments, other: Judgments) -> Judgments:
    keys = [*judgments.text_columns, *(name for name in ("judge", "dimension") if name in judgments.rows.columns)]
    shared = judgments.rows.join(other.rows, on=keys, how="semi", nulls_equal=True, maintain_order="left")
    return replace(judgments, rows=shared)


def _only(judgments: Judgments, arm: str | None) -> Judgments:
    def part(table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(pl.col("arm").eq_missing(arm)).drop("arm") if "arm" in table.columns else table

    return replace(judgments, rows=part(judgments.rows), failures=part(judgments.failures))


def _changes(measure: Literal["own_family", "bump"], before: Effects, after: Effects, alpha: float) -> Iterator[Change]:
    """An effect that is known only within bounds, as with two families of judges, is left to the additive method."""
    names = [fit.items.cast(pl.String).to_numpy() for fit in (before, after)]
    item = np.unique(np.concatenate(names), return_inverse=True)[1]
    later = _pooled(after)
    for key, (items, value, influence) in _pooled(before).items():
        if key in later:
            new_items, new_value, new_influence = later[key]
            errors = np.bincount(item, np.concatenate([-influence, new_influence])).astype(float)
            change = Estimate.from_influence(new_value - value, errors, min(items, new_items))
            yield Change(measure, *key, value, new_value, change.value, interval(change, alpha))


def _pooled(fit: Effects) -> dict[tuple[str | None, str | None, Method], tuple[int, float, Floats]]:
    return {
        (effect.dimension, effect.condition, effect.method): (effect.items, effect.estimate, effect.influence)
        for effect in fit.effects
        if (effect.level, effect.relation, effect.bounds) == ("pooled", "family", None)
        and effect.items
        and effect.estimate is not None
        and effect.influence is not None
    }


def _responses(pair: Judgments, framing: Framing | None, settings: Settings) -> Iterator[Response]:
    moved = changes(text_scores(pair, settings.dimension_sets), "arm", None)
    parts = [moved.with_columns(condition=pl.lit(None, pl.String))]
    if framing:
        parts.append(changes(moved, "condition", framing.baseline))
    for part in parts:
        for (condition, dimension, judge), change in means(part, ["condition", "dimension", "judge"]).items():
            yield Response(judge, dimension, condition, change.value, interval(change, settings.alpha))


def _same_rating(pair: Judgments) -> float | None:
    rows = pair.rows
    if "edited" not in rows.columns:
        return None
    rating = class_of(pl.col("score"), pair.scale) if pair.scale else pl.col("score")
    keys = [*pair.text_columns, *(name for name in ("judge", "dimension", "repeat") if name in rows.columns)]
    unchanged = rows.filter(pl.col("arm").is_null() | (pl.col("edited") == "no")).select(*keys, score=rating)
    same = changes(unchanged, "arm", None)["score"].to_numpy() == 0
    return float(same.mean()) if len(same) else None
