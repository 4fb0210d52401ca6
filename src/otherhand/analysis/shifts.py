"""How far a condition moves each judge's ratings, and whether it moves them further for the judge's own family."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from otherhand.analysis.contrasts import (
    TEXT,
    Key,
    Stated,
    changes,
    interval,
    item_count,
    means,
    stated,
    text_scores,
    with_sides,
)
from otherhand.analysis.effects import Effect, Effects, bumps
from otherhand.analysis.inference import Estimate
from otherhand.analysis.panel import ceiling
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.signs import TIE
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result, unexported


@dataclass(frozen=True)
class Shift(Result):
    """The mean rating under a condition less that under the baseline, in rating points."""

    judge: str
    writer: str | None
    task: str | None
    dimension: str | None
    condition: str
    baseline: str
    shift: float
    ci: Interval | None
    items: int
    sd: float | None
    baseline_sd: float | None
    d: float | None
    """Cohen's d, over the root mean square of the two SDs. It grows as ratings bunch, and is None where both are 0."""


@dataclass(frozen=True)
class Excess(Result):
    """How much more of a shift `judge` sees in its own family's texts than `outsider` sees in the same texts."""

    judge: str
    outsider: str
    writer: str | None
    """None for the mean of both directions, each judge on its own family's texts. Only there does it cancel if
    one of the two sees more change in every text."""
    dimension: str | None
    condition: str
    excess: float
    ci: Interval | None


@dataclass(frozen=True)
class Outlook(Result):
    """One writer's shift as its own family's judges see it, and as outsiders alone do."""

    writer: str
    dimension: str | None
    condition: str
    own: Stated | None
    outsiders: Stated | None
    excess: Stated | None
    share: float | None
    """The excess over the shift that the family sees. None unless that shift is clearly not zero."""


@dataclass(frozen=True)
class Framing(Result):
    """Here `dimension` may also name a set of dimensions."""

    baseline: str
    averages: tuple[Shift, ...] = ()
    """Over all tasks."""
    excesses: tuple[Excess, ...] = ()
    outlooks: tuple[Outlook, ...] = ()
    ceiling_shares: tuple[tuple[str | None, float], ...] = ()
    """Each dimension, with the share of its ratings that are at the top of the scale."""
    notes: tuple[str, ...] = ()
    fit: Effects = unexported(default=Effects())
    """The bumps."""


def baseline_of(judgments: Judgments, settings: Settings) -> str | None:
    """None unless there are conditions to compare."""
    conditions = judgments.names("condition")
    if len(conditions) < 2:
        return None
    if settings.baseline is not None and settings.baseline not in conditions:
        remedy = f"Choose from {', '.join(conditions)}."
        raise InputError("baseline", f"no judgment has the condition {settings.baseline!r}", remedy)
    return settings.baseline or conditions[0]


def shifts(judgments: Judgments, settings: Settings) -> tuple[Shift, ...]:
    """For each judge, writer, task and dimension. Votes have none, since both texts of a pair share a condition."""
    baseline = baseline_of(judgments, settings)
    if baseline is None or judgments.kind == "votes":
        return ()
    return tuple(_shifts(text_scores(judgments, {}), baseline, settings.alpha))


def framing(judgments: Judgments, settings: Settings) -> Framing | None:
    baseline = baseline_of(judgments, settings)
    if baseline is None:
        return None
    fit = bumps(judgments, settings, baseline)
    if judgments.kind == "votes":
        return Framing(baseline, fit=fit)
    scores = text_scores(judgments, settings.dimension_sets)
    moved = changes(scores, "condition", baseline)
    sided = with_sides(moved, judgments.lineage)
    still = moved.group_by("condition").agg(idle=(pl.col("score").abs() < TIE).all()).filter("idle")["condition"]
    idle = sorted(set(still) - {baseline})
    return Framing(
        baseline,
        tuple(_shifts(scores.with_columns(task=pl.lit(None, pl.String)), baseline, settings.alpha)),
        tuple(_excesses(sided, settings.alpha)),
        tuple(_outlooks(sided, settings.alpha)),
        _ceiling_shares(judgments, settings),
        (*_unpaired(moved, judgments.names("condition"), baseline), *(_idle(name, baseline) for name in idle)),
        replace(fit, effects=tuple(_voided(bump) if bump.condition in idle else bump for bump in fit.effects)),
    )


def _idle(condition: str | None, baseline: str | None) -> str:
    return f"Every rating under {condition} equals that under {baseline}. Check that the texts really differ."


def _voided(bump: Effect) -> Effect:
    """A manipulation that changed nothing is a fault, not a null result."""
    blank = Effect(bump.relation, bump.name, bump.dimension, bump.method, bump.level)
    return replace(blank, condition=bump.condition, baseline=bump.baseline, reason=_idle(bump.condition, bump.baseline))


def _shifts(scores: pl.DataFrame, baseline: str, alpha: float) -> Iterator[Shift]:
    by = ["dimension", "task", "writer", "judge"]
    spreads = scores.group_by(*by, "condition").agg(pl.col("score").std().round(12))
    sds = {tuple(key): sd for *key, sd in spreads.iter_rows()}
    for condition in sorted(set(scores["condition"].unique().drop_nulls()) - {baseline}):
        both = scores.filter(pl.col("condition").is_in([baseline, condition]))
        for key, shift in means(both, by, less=pl.col("condition") == baseline).items():
            dimension, task, writer, judge = key
            sd, baseline_sd = sds[*key, condition], sds[*key, baseline]
            pooled = None if sd is None or baseline_sd is None else ((sd**2 + baseline_sd**2) / 2) ** 0.5
            yield Shift(
                *(judge, writer, task, dimension, condition, baseline),
                shift=shift.value,
                ci=interval(shift, alpha),
                items=item_count(shift),
                sd=sd,
                baseline_sd=baseline_sd,
                d=shift.value / pooled if pooled else None,
            )


def _excesses(sided: pl.DataFrame, alpha: float) -> Iterator[Excess]:
    outsiders = sided.filter(~pl.col("own")).select(*TEXT, "dimension", outsider="judge", theirs="score")
    pairs = sided.filter("own").join(outsiders, on=[*TEXT, "dimension"], nulls_equal=True)
    pairs = pairs.with_columns(pl.col("score") - pl.col("theirs"))
    judge, outsider = pl.col("judge"), pl.col("outsider")
    turned = judge > outsider
    one_way = pairs.with_columns(
        judge=pl.when(turned).then(outsider).otherwise(judge),
        outsider=pl.when(turned).then(judge).otherwise(outsider),
        score=pl.col("score") * pl.when(turned).then(-0.5).otherwise(0.5),
        turned=turned,
    )
    by = ["condition", "dimension", "judge", "outsider"]
    found: dict[Key, Estimate] = {(*key, None): both for key, both in means(one_way, by, pl.col("turned")).items()}
    for (condition, dimension, own, other, writer), excess in (found | means(pairs, [*by, "writer"])).items():
        yield Excess(own, other, writer, dimension, condition, excess.value, interval(excess, alpha))


def _outlooks(sided: pl.DataFrame, alpha: float) -> Iterator[Outlook]:
    by = ["condition", "dimension", "writer"]
    texts = sided.group_by(*TEXT, "dimension", "own").agg(pl.col("score").mean())
    seen = {key: stated(shift, alpha) for key, shift in means(texts, [*by, "own"]).items()}
    excesses = means(texts.filter(pl.len().over(*TEXT, "dimension") == 2), by, less=~pl.col("own"))
    for key in dict.fromkeys(key[:-1] for key in seen):
        condition, dimension, writer = key
        own, gap = seen.get((*key, True)), excesses.get(key)
        share = gap.value / own.estimate if gap and own and own.ci and own.ci[0] * own.ci[1] > 0 else None
        excess = stated(gap, alpha) if gap else None
        yield Outlook(writer, dimension, condition, own, seen.get((*key, False)), excess, share)


def _ceiling_shares(judgments: Judgments, settings: Settings) -> tuple[tuple[str | None, float], ...]:
    rows, names = judgments.rows, judgments.names("dimension")
    groups = {name: (name,) for name in names} | dict(settings.dimension_sets)
    parts = {name: rows.filter(pl.col("dimension").is_in(members)) for name, members in groups.items() if names}
    return tuple(
        (name, float((scores > ceiling(judgments.scale, scores.max())).mean()))
        for name, part in (parts.items() or [(None, rows)])
        if len(scores := part["score"].to_numpy())
    )


def _unpaired(moved: pl.DataFrame, conditions: list[str], baseline: str) -> Iterator[str]:
    for condition in sorted(set(conditions) - {baseline, *moved["condition"].unique()}):
        yield (
            f"No item was judged under both {condition} and {baseline}, so its shifts compare different items, "
            "and no excess is given."
        )
