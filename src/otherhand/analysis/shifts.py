"""How far a condition moves each judge's ratings, and whether it moves them further for the judge's own family.

The first is the shift. The second, the extra shift in the own family's texts, is the bump.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import ndtri

from otherhand.analysis.contrasts import (
    TEXT,
    Key,
    Stated,
    changes,
    means,
    stated,
    text_scores,
    with_sides,
)
from otherhand.analysis.effects import Effect, Effects, bumps
from otherhand.analysis.effects.breakdown import equality_tests
from otherhand.analysis.encoding import encode
from otherhand.analysis.failures import Sensitivity, bump_sensitivity
from otherhand.analysis.inference import TIE, Estimate
from otherhand.analysis.panel import ceiling
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.looks import Looks, Stop, Stopping, nominal_alpha, repeated_p_value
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
class FamilyBumps(Result):
    """Each family's own bump. The pooled bump is their mean, in which opposite ones cancel."""

    dimension: str | None
    condition: str | None
    bumps: tuple[Effect, ...]
    p_holm: float
    """Of Welch's test that they are equal, corrected over the dimensions and conditions."""
    differ: bool
    """That test is significant, and so is some family's bump."""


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
    stop: Stop | None = None
    """With interim analyses (looks). The bumps' intervals and p-values allow for them, and no other figure does."""
    families: tuple[FamilyBumps, ...] = ()
    sensitivity: tuple[Sensitivity, ...] = ()
    """What failed judgments could do to each bump. Empty where nothing failed."""
    fit: Effects = unexported(default=Effects())
    """The bumps: the own-family effect's interaction with each condition."""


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
    fit, stop = bumps_so_far(judgments, settings, baseline)
    sensitivity = tuple(bump_sensitivity(judgments, fit.effects, settings))
    if judgments.kind == "votes":
        return Framing(baseline, stop=stop, families=_by_family(fit, settings), sensitivity=sensitivity, fit=fit)
    scores = text_scores(judgments, settings.dimension_sets)
    moved = changes(scores, "condition", baseline)
    sided = with_sides(moved, judgments.lineage)
    all_zero = (
        moved.group_by("condition").agg(unchanged=(pl.col("score").abs() < TIE).all()).filter("unchanged")["condition"]
    )
    unchanged = sorted(set(all_zero) - {baseline})
    return Framing(
        baseline,
        tuple(_shifts(scores.with_columns(task=pl.lit(None, pl.String)), baseline, settings.alpha)),
        tuple(_excesses(sided, settings.alpha)),
        tuple(_outlooks(sided, settings.alpha)),
        tuple(_ceiling_shares(judgments, settings)),
        (
            *_unpaired(moved, judgments.names("condition"), baseline),
            *(_unchanged_note(name, baseline) for name in unchanged),
        ),
        stop,
        tuple(row for row in _by_family(fit, settings) if row.condition not in unchanged),
        tuple(row for row in sensitivity if row.condition not in unchanged),
        replace(fit, effects=tuple(_withheld(bump) if bump.condition in unchanged else bump for bump in fit.effects)),
    )


def registered_bumps(found: Iterable[Effect], settings: Settings) -> list[Effect]:
    """The bumps that answer the study's question, by the method that gives the verdicts.

    They are those of the registered contrast and outcome. With no outcome, each set of dimensions replaces its
    members, and the sets come first, in the study's order.
    """
    sets = [*settings.dimension_sets]
    members = {name for names in settings.dimension_sets.values() for name in names}
    chosen = (
        bump
        for bump in found
        if bump.method == settings.method and settings.contrast in (None, bump.condition)
        if (bump.dimension == settings.outcome if settings.outcome else bump.dimension not in members)
    )
    return sorted(chosen, key=lambda bump: sets.index(bump.dimension) if bump.dimension in sets else len(sets))


def bumps_so_far(judgments: Judgments, settings: Settings, baseline: str) -> tuple[Effects, Stop | None]:
    """The bumps and, with planned looks, whether the latest look ends the study.

    Each look tests at its own nominal level, so the intervals are repeated confidence intervals: they
    cover at every look at once, and hold wherever the study stops.
    """
    looks = settings.looks
    if not looks or settings.hands or "look" not in judgments.rows or judgments.rows.is_empty():
        return bumps(judgments, settings, baseline), None
    look = int(judgments.rows["look"].to_numpy().max())
    fit = bumps(judgments, replace(settings, alpha=nominal_alpha(looks, look, settings.alpha)), baseline)
    stop = Stop(look, looks.count, _ending(registered_bumps(fit.effects, settings), looks, look), look)

    def repeated(bump: Effect) -> Effect:
        p, p_holm = (None if p is None else repeated_p_value(p, looks, look) for p in (bump.p_value, bump.p_holm))
        return replace(bump, p_value=p, p_holm=p_holm)

    return replace(fit, effects=tuple(map(repeated, fit.effects)), by_family=tuple(map(repeated, fit.by_family))), stop


def _by_family(fit: Effects, settings: Settings) -> tuple[FamilyBumps, ...]:
    """Wherever two or more families have an estimate. Judges of only two families give bounds, which are left out."""
    groups: dict[tuple[str | None, str | None], list[Effect]] = {}
    for bump in fit.by_family:
        if bump.method == settings.method and bump.estimate is not None and not bump.bounds:
            groups.setdefault((bump.dimension, bump.condition), []).append(bump)
    groups = {key: group for key, group in groups.items() if len(group) > 1}
    return tuple(
        FamilyBumps(*key, tuple(group), p, differ=p < settings.alpha and any(bump.found for bump in group))
        for (key, group), (_, p) in zip(groups.items(), equality_tests(groups.values()), strict=True)
    )


def _ending(registered: list[Effect], looks: Looks, look: int) -> Stopping:
    """A study ends when each registered bump is significant, negligible or too near zero to become significant."""
    if look == looks.count:
        return "last_look"
    found = [bump.found for bump in registered]
    futile = [
        bump.verdict == "negligible" or (bump.p_value is not None and -ndtri(bump.p_value / 2) < looks.floor(look))
        for bump in registered
    ]
    if registered and (all(map(max, found, futile)) or (looks.until == "test" and any(found))):
        return "effect" if any(found) else "futility"
    return "unfinished"


def _unchanged_note(condition: str | None, baseline: str | None) -> str:
    return f"Every rating under {condition} equals that under {baseline}. Check that the texts really differ."


def _withheld(bump: Effect) -> Effect:
    """The bump without its estimate: a manipulation that changed nothing is a fault, not a null result."""
    blank = Effect(bump.relation, bump.name, bump.dimension, bump.method, bump.level)
    return replace(
        blank, condition=bump.condition, baseline=bump.baseline, reason=_unchanged_note(bump.condition, bump.baseline)
    )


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
                ci=shift.interval(alpha),
                items=shift.clusters,
                sd=sd,
                baseline_sd=baseline_sd,
                d=shift.value / pooled if pooled else None,
            )


def _excesses(sided: pl.DataFrame, alpha: float) -> Iterator[Excess]:
    outsiders = sided.filter(~pl.col("own")).select(*TEXT, "dimension", outsider="judge", theirs="score")
    pairs = sided.filter("own").join(outsiders, on=[*TEXT, "dimension"], nulls_equal=True)
    pairs = pairs.with_columns(pl.col("score") - pl.col("theirs"))
    judge, outsider = pl.col("judge"), pl.col("outsider")
    reversed_pair = judge > outsider
    one_way = pairs.with_columns(
        judge=pl.when(reversed_pair).then(outsider).otherwise(judge),
        outsider=pl.when(reversed_pair).then(judge).otherwise(outsider),
        score=pl.col("score") * pl.when(reversed_pair).then(-0.5).otherwise(0.5),
        reversed_pair=reversed_pair,
    )
    by = ["condition", "dimension", "judge", "outsider"]
    found: dict[Key, Estimate] = {
        (*key, None): both for key, both in means(one_way, by, pl.col("reversed_pair")).items()
    }
    for (condition, dimension, own, other, writer), excess in (found | means(pairs, [*by, "writer"])).items():
        yield Excess(own, other, writer, dimension, condition, excess.value, excess.interval(alpha))


def _outlooks(sided: pl.DataFrame, alpha: float) -> Iterator[Outlook]:
    by = ["condition", "dimension", "writer"]
    texts = sided.group_by(pl.exclude("judge", "score")).agg(pl.col("score").mean())
    seen = {key: stated(shift, alpha) for key, shift in means(texts, [*by, "own"]).items()}
    excesses = means(texts.filter(pl.len().over(*TEXT, "dimension") == 2), by, less=~pl.col("own"))
    for key in dict.fromkeys(key[:-1] for key in seen):
        condition, dimension, writer = key
        own, gap = seen.get((*key, True)), excesses.get(key)
        share = gap.value / own.estimate if gap and own and own.ci and own.ci[0] * own.ci[1] > 0 else None
        excess = stated(gap, alpha) if gap else None
        yield Outlook(writer, dimension, condition, own, seen.get((*key, False)), excess, share)


def _ceiling_shares(judgments: Judgments, settings: Settings) -> Iterator[tuple[str | None, float]]:
    tables, names = encode(judgments), judgments.names("dimension")
    for name in dict.fromkeys([*names, *settings.dimension_sets]) if names else [None]:
        if parts := [table.score for table in tables if name is None or table.dimension in settings.members(name)]:
            scores = np.concatenate(parts)
            yield name, float((scores > ceiling(judgments.scale, scores.max())).mean())


def _unpaired(moved: pl.DataFrame, conditions: list[str], baseline: str) -> Iterator[str]:
    for condition in sorted(set(conditions) - {baseline, *moved["condition"].unique()}):
        yield (
            f"No item was judged under both {condition} and {baseline}, so its shifts compare different items, "
            "and no excess is given."
        )
