"""What an arm changes: the same texts judged again, set beside the first judgments of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np
import polars as pl

from otherhand.analysis.contrasts import Stated, changes, means, text_scores, with_sides
from otherhand.analysis.effects import POOLED, Effect, Effects, bumps, effects
from otherhand.analysis.inference import TIE, Estimate, clustered_mean, holm_of
from otherhand.analysis.panel import class_of
from otherhand.analysis.settings import Method, Settings
from otherhand.analysis.shifts import Framing
from otherhand.analysis.small_samples import FEWEST_TESTED, can_be_tested, significant, with_interval
from otherhand.analysis.swap.design import design_of
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.records.results import Interval, Result, unexported

Measure = Literal["own_family", "bump", "swap", "shift"]
"""`swap` is a swap's D. `shift` is a condition's effect on ratings, as judges of other families see it."""


@dataclass(frozen=True)
class ArmChange(Result):
    """An effect without the arm and with it. The interval of the change is paired: both rest on the same items."""

    measure: Measure
    dimension: str | None
    condition: str | None
    method: Method
    before: float
    after: float
    change: float
    ci: Interval | None
    after_ci: Interval | None = None
    name: str = POOLED
    """A family, `all`, or for an arm that only some families' judges took, those families."""
    p_value: float | None = None
    """Of the change, two-sided. None with too few items, or where every item changed alike."""
    items: int = 0


@dataclass(frozen=True)
class Response(Result):
    """How far the arm moved one judge's ratings, whoever wrote the text; or with `condition`, its shift."""

    judge: str
    dimension: str | None
    condition: str | None
    change: float
    ci: Interval | None


@dataclass(frozen=True)
class Reaction(Result):
    """How far an edit moved one judge's ratings of just the texts that it changed."""

    judge: str
    dimension: str | None
    change: Stated
    beyond_others: Stated | None
    """Less the other judges' mean change on the same texts."""
    differs: bool
    """Whether that is significant, corrected (Holm) over the judges and dimensions."""


@dataclass(frozen=True)
class Arm(Result):
    name: str
    texts: int
    changed: int | None
    """Zero for an arm on the judge's side. None where the table does not say which texts the arm changed."""
    same_rating: float | None
    """How often a text that the arm left alone got the same rating again."""
    changes: tuple[ArmChange, ...]
    """Of the pooled effects."""
    responses: tuple[Response, ...]
    judges: tuple[str, ...]
    kept: tuple[str, ...]
    """The judges outside the arm, whose first scores it is compared with."""
    missing: int
    """Texts that were judged as written, and not in this arm."""
    by_family: tuple[ArmChange, ...]
    reactions: tuple[Reaction, ...]
    shifts: tuple[ArmChange, ...]
    """Of each significant effect of a condition that the arm's judges saw in other families' texts."""
    after: Judgments = unexported()
    """What the effects with the arm rest on."""


def as_written(judgments: Judgments) -> Judgments:
    """Without the arms, which would count each text more than once.

    A table in which every row names an arm has no texts as written to set them against, and is kept whole.
    """
    if "arm" not in judgments.rows.columns or not judgments.rows["arm"].has_nulls():
        return judgments
    return _only(judgments, None)


def arms(judgments: Judgments, fit: Effects, framing: Framing | None, settings: Settings) -> tuple[Arm, ...]:
    """`fit` and `framing` are of the texts as written."""
    if (written := as_written(judgments)) is judgments:
        return ()
    if settings.hands and written.kind == "ratings":
        written = replace(written, rows=written.rows.filter(pl.col("writer") != ORIGINAL))
    return tuple(_arm(name, judgments, written, fit, framing, settings) for name in judgments.names("arm"))


def _arm(
    name: str, judgments: Judgments, written: Judgments, fit: Effects, framing: Framing | None, settings: Settings
) -> Arm:
    edited = _only(judgments, name)
    text = [column for column in edited.text_columns if column != "writer_b"]
    texts = edited.rows.unique(text)
    changed = texts.filter(pl.col("edited") == "yes").height if "edited" in texts.columns else None
    # Only judgments that were made both ways are compared. Judges outside the arm keep their first scores if it left
    # the texts alone, since they would give them again; or if its own judges are all of one family.
    after, families = _also_in(edited, written), {judgments.lineage.families.get(j) or j for j in edited.judges}
    kept = sorted({*written.judges} - {*edited.judges}) if changed == 0 or len(families) < 2 else []
    after = replace(after, rows=pl.concat([after.rows, written.rows.filter(pl.col("judge").is_in(kept))]))
    before = _also_in(written, after)
    whole = before.rows.height == written.rows.height
    moves = [*_swap_change(before, after, settings)] if settings.hands else []
    treated = families_of(edited.judges, judgments) if kept else []

    def compare(measure: Measure, *fits: Effects) -> Iterator[ArmChange]:
        old, new = (replace(each, effects=(*each.effects, *_of_treated(each, treated, settings))) for each in fits)
        return _changes(measure, old, new, settings.alpha)

    if fit.effects:
        moves += compare("own_family", fit if whole else effects(before, settings), effects(after, settings))
    if framing:
        # Sheets that people filled in are no part of the bump, so they must not enter it on one side only.
        apart = sorted({*written.people} - {shift.judge for shift in framing.averages})
        old, new = (replace(t, rows=t.rows.filter(~pl.col("judge").is_in(apart))) for t in (before, after))
        was = framing.fit if whole and not apart else bumps(old, settings, framing.baseline)
        moves += compare("bump", was, bumps(new, settings, framing.baseline))
    pair = replace(judgments, rows=judgments.rows.filter((pl.col("arm") == name).fill_null(True)))
    has_ratings = judgments.kind == "ratings"
    return Arm(
        name,
        texts.height,
        changed,
        same_rating=_same_rating(pair) if has_ratings else None,
        changes=tuple(move for move in moves if move.name == POOLED),
        responses=tuple(_responses(pair, framing, settings)) if has_ratings else (),
        judges=tuple(edited.judges),
        kept=tuple(kept),
        missing=written.rows.unique(text).join(texts, on=text, how="anti", nulls_equal=True).height,
        by_family=tuple(move for move in moves if move.name != POOLED),
        reactions=tuple(_reactions(pair, settings)) if has_ratings and changed else (),
        shifts=tuple(_shift_changes(before, after, edited.judges, framing, settings))
        if framing and has_ratings
        else (),
        after=after,
    )


def families_of(judges: Sequence[str], judgments: Judgments) -> list[str]:
    """These judges' families, of those that also wrote."""
    families = judgments.lineage.families
    return sorted(filter(None, {*map(families.get, judges)} & {*map(families.get, judgments.writers)}))


def _of_treated(fit: Effects, families: Sequence[str], settings: Settings) -> Iterator[Effect]:
    """The mean effect of the families whose judges took an arm, where `fit.effects` does not hold it already."""
    groups: dict[tuple[str | None, ...], list[Effect]] = {}
    for effect in (*fit.by_family, *(fit.effects if families[1:] else ())):
        if effect.leads and effect.name in families and effect.influence is not None and not effect.bounds:
            groups.setdefault((effect.dimension, effect.condition, effect.method), []).append(effect)
    for group in (group for group in groups.values() if len(group) == len(families)):
        influence, items = np.mean(np.array([e.influence for e in group]), axis=0), min(e.items or 0 for e in group)
        mean = Estimate.from_influence(fmean(e.estimate or 0 for e in group), influence, items)
        figures = replace(group[0], estimate=mean.value, ci=mean.interval(settings.alpha), se=mean.se, items=items)
        yield replace(figures, name=" and ".join(families), influence=influence) if group[1:] else group[0]


def _also_in(judgments: Judgments, other: Judgments) -> Judgments:
    keys = [*judgments.text_columns, *(name for name in ("judge", "dimension") if name in judgments.rows.columns)]
    shared = judgments.rows.join(other.rows, on=keys, how="semi", nulls_equal=True, maintain_order="left")
    return replace(judgments, rows=shared)


def _only(judgments: Judgments, arm: str | None) -> Judgments:
    def part(table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(pl.col("arm").eq_missing(arm)).drop("arm") if "arm" in table.columns else table

    return replace(judgments, rows=part(judgments.rows), failures=part(judgments.failures))


def _changes(measure: Measure, before: Effects, after: Effects, alpha: float) -> Iterator[ArmChange]:
    """An effect that is known only within bounds, as with two families of judges, is left to the additive method."""
    names = [fit.clusters.cast(pl.String).to_numpy() for fit in (before, after)]
    cluster = np.unique(np.concatenate(names), return_inverse=True)[1]
    later = {_key(effect): effect for effect in after.effects}
    for old in before.effects:
        new = later.get(_key(old))
        if not old.leads or not new or old.bounds or new.bounds:
            continue
        if old.estimate is None or new.estimate is None or old.influence is None or new.influence is None:
            continue
        errors = np.bincount(cluster, np.concatenate([-old.influence, new.influence])).astype(float)
        count = min(old.items or 0, new.items or 0, len(errors))
        change = Estimate.from_influence(new.estimate - old.estimate, errors, count)
        left = Stated(new.estimate, new.ci if (new.se or 0) > TIE else None)
        moved = _paired(measure, old.dimension, old.condition, left, change, alpha)
        yield replace(moved, method=old.method, name=old.name)


def _swap_change(before: Judgments, after: Judgments, settings: Settings) -> Iterator[ArmChange]:
    """Both tables have the same rows, and so the same items in the same order."""
    designs = [design_of(replace(table, failures=pl.DataFrame()), settings) for table in (before, after)]
    old, new = (design.item_contrasts for design in designs)
    if (whole := ~np.isnan(old + new)).any():
        items = np.flatnonzero(whole)
        left, change = clustered_mean(new[whole], items), clustered_mean((new - old)[whole], items)
        yield _paired("swap", settings.outcome, None, with_interval(left, settings.alpha), change, settings.alpha)


def _shift_changes(
    before: Judgments, after: Judgments, judges: Sequence[str], framing: Framing, settings: Settings
) -> Iterator[ArmChange]:
    def seen_by_outsiders(table: Judgments) -> pl.DataFrame:
        shifts = changes(text_scores(table, settings.dimension_sets), "condition", framing.baseline)
        return with_sides(shifts, table.lineage).filter(~pl.col("own"), pl.col("judge").is_in(judges))

    old, new, by = seen_by_outsiders(before), seen_by_outsiders(after), ["dimension", "condition"]
    real, left = significant(means(old, by), settings.alpha), means(new, by)
    both = pl.concat([old.with_columns(is_old=True), new.with_columns(is_old=False)])
    for key, change in means(both, by, less=pl.col("is_old")).items():
        if key in real:
            yield _paired("shift", key[0], key[1], with_interval(left[key], settings.alpha), change, settings.alpha)


def _paired(
    measure: Measure, dimension: str | None, condition: str | None, after: Stated, change: Estimate, alpha: float
) -> ArmChange:
    return ArmChange(
        *(measure, dimension, condition, "additive"),
        before=after.estimate - change.value,
        after=after.estimate,
        change=change.value,
        ci=with_interval(change, alpha).ci,
        after_ci=after.ci,
        p_value=change.p_value if can_be_tested(change) else None,
        items=change.clusters,
    )


def _key(effect: Effect) -> tuple[str | None, ...]:
    return effect.relation, effect.level, effect.name, effect.dimension, effect.condition, effect.method


def _responses(pair: Judgments, framing: Framing | None, settings: Settings) -> Iterator[Response]:
    moved = changes(text_scores(pair, settings.dimension_sets), "arm", None)
    parts = [moved.with_columns(condition=pl.lit(None, pl.String))]
    if framing:
        parts.append(changes(moved, "condition", framing.baseline))
    for part in parts:
        for (condition, dimension, judge), change in means(part, ["condition", "dimension", "judge"]).items():
            yield Response(judge, dimension, condition, change.value, with_interval(change, settings.alpha).ci)


def _reactions(pair: Judgments, settings: Settings) -> Iterator[Reaction]:
    rows = pair.rows.filter(pl.col("arm").is_null() | (pl.col("edited") == "yes"))
    moved = changes(text_scores(replace(pair, rows=rows), settings.dimension_sets), "arm", None)
    text, score = [name for name in moved.columns if name not in ("judge", "score")], pl.col("score")
    others = (score.sum().over(text) - score) / (pl.len().over(text) - 1)
    beyond = means(moved.filter(pl.len().over(text) > 1).with_columns(score - others), ["dimension", "judge"])
    # A judge that takes a whole point off every edited text varies not at all, and that is the finding.
    p_values = holm_of({key: gap for key, gap in beyond.items() if gap.clusters >= FEWEST_TESTED})
    for key, change in means(moved, ["dimension", "judge"]).items():
        gap = with_interval(beyond[key], settings.alpha) if key in beyond else None
        yield Reaction(
            key[1], key[0], with_interval(change, settings.alpha), gap, p_values.get(key, 1) < settings.alpha
        )


def _same_rating(pair: Judgments) -> float | None:
    rows = pair.rows
    if "edited" not in rows.columns:
        return None
    rating = class_of(pl.col("score"), pair.scale) if pair.scale else pl.col("score")
    keys = [*pair.text_columns, *(name for name in ("judge", "dimension", "repeat") if name in rows.columns)]
    unchanged = rows.filter(pl.col("arm").is_null() | (pl.col("edited") == "no")).select(*keys, score=rating)
    same = changes(unchanged, "arm", None)["score"].to_numpy() == 0
    return float(same.mean()) if len(same) else None
