"""People's ratings: how far they agree, and whether they side with a writer's own family of judges or the outsiders."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from otherhand.analysis.agreement import krippendorff
from otherhand.analysis.contrasts import (
    SUBJECT,
    Key,
    Stated,
    changes,
    means,
    subjects,
    text_scores,
    with_sides,
)
from otherhand.analysis.effects import POOLED, Effect
from otherhand.analysis.inference import TIE, Estimate
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import baseline_of
from otherhand.analysis.small_samples import significant, with_interval
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result

FEWEST_LABELLED = 30
"""Prompts. With fewer, the people's ratings give too wide an interval to be of use."""
_GAP = ("condition", "dimension", "family", "own")


@dataclass(frozen=True)
class Nearness(Result):
    """How far one judge's rating typically lies from the people's mean, in points, once its leniency is taken off."""

    dimension: str | None
    items: int
    own: float
    outsiders: float
    difference: float
    """Own less outsiders, on the same texts."""
    ci: Interval | None
    nearer: Literal["own_family", "outsiders", "inconclusive"]
    """Corrected (Holm) over the dimensions."""


@dataclass(frozen=True)
class Overstatement(Result):
    """How much more judges see in one writer's texts than people do.

    With a `condition`, what they see is its shift. Without, it is the rating, with each judge's leniency taken off.
    """

    writer: str
    dimension: str | None
    condition: str | None
    people: Stated
    """What the people see."""
    own: Stated | None
    outsiders: Stated | None


@dataclass(frozen=True)
class Side(Result):
    """How much more judges see in one family's texts than people do: the family's own judges, and the outsiders.

    With a `condition`, what they see is its shift. Without, it is those texts' lead over the texts of families that
    are not the judge's own.
    """

    family: str
    """Or `all`, for the shifts of every family that also judged."""
    dimension: str | None
    condition: str | None
    own: Stated
    outsiders: Stated
    people_side_with: Literal["own_family", "outsiders", "neither", "inconclusive"]
    """The other side is significantly far from the people (Holm), and this one is less than half as far."""


@dataclass(frozen=True)
class RaterAgreement(Result):
    """Krippendorff's alpha among the people, for interval data: 1 is perfect agreement, and 0 is chance."""

    dimension: str | None
    texts: int
    """Those, or the pairs, with two or more ratings."""
    alpha: float
    ci: Interval | None


@dataclass(frozen=True)
class Humans(Result):
    raters: tuple[str, ...]
    texts: int
    agreement: tuple[RaterAgreement, ...]
    nearness: tuple[Nearness, ...] = ()
    overstatements: tuple[Overstatement, ...] = ()
    sides: tuple[Side, ...] = ()


def with_people(judgments: Judgments, sheets: Judgments | None) -> Judgments:
    """With the ratings from sheets among the rows, each with what the table knows of its text."""
    if not sheets or sheets.rows.is_empty():
        return judgments
    rows = judgments.rows.filter(pl.col("arm").is_null()) if "arm" in judgments.rows.columns else judgments.rows
    keys = [name for name in judgments.text_columns if name in sheets.rows.columns]
    of_the_text = [name for name in (*judgments.traits, "truth") if name != "familiarity"]
    traits = [column for name in of_the_text for column in judgments.per_text(name)]
    known = [name for name in (*traits, "group", "cluster", "look", "self_named") if name in rows.columns]
    theirs = sheets.rows.drop(known, strict=False).join(
        rows.select(*keys, *known).unique(keys, keep="first"), on=keys, nulls_equal=True, maintain_order="left"
    )
    lineage = replace(judgments.lineage, families={**judgments.lineage.families, **dict.fromkeys(sheets.judges)})
    return replace(judgments, rows=pl.concat([judgments.rows, theirs], how="diagonal"), lineage=lineage)


def prompts_to_label(effect: Effect, prompts: int, alpha: float) -> int | None:
    """Roughly how many of the judged `prompts` need a person's ratings, for 80% power at the effect's estimated size.

    One rater stands in for all the outsiders, which is taken to double the variance. None unless the effect was found.
    """
    if not (effect.found and effect.estimate and effect.se):
        return None
    detectable = Estimate(effect.estimate, effect.se, math.inf).detectable(alpha)
    return max(FEWEST_LABELLED, math.ceil(2 * prompts * (detectable / effect.estimate) ** 2))


def humans(judgments: Judgments, settings: Settings) -> Humans | None:
    """None unless people rated some of the same texts as models."""
    if not (people := judgments.people):
        return None
    is_person, score = pl.col("judge").is_in(people), pl.col("score")
    rated = subjects(judgments)
    agreement = tuple(_agreement(rated.filter(is_person), settings.alpha))
    text = [name for name in SUBJECT if name != "dimension"]
    shared = rated.filter(is_person).join(rated.filter(~is_person), on=SUBJECT, how="semi", nulls_equal=True)
    if shared.is_empty():
        return None
    if judgments.kind == "votes":
        return Humans(tuple(people), shared.n_unique(text), agreement)
    scores = text_scores(judgments, settings.dimension_sets)
    subject = [name for name in scores.columns if name not in ("judge", "score")]
    theirs = scores.filter(is_person).group_by(subject).agg(people=score.mean())
    errors = scores.filter(~is_person).join(theirs, on=subject, nulls_equal=True).with_columns(score - pl.col("people"))
    errors = with_sides(errors, judgments.lineage).with_columns(score - score.mean().over("judge", "dimension"))
    seen, errors = theirs.rename({"people": "score"}), errors.drop("people")
    parts = [
        (seen.with_columns(condition=pl.lit(None, pl.String)), errors.with_columns(condition=pl.lit(None, pl.String)))
    ]
    # Only the dimensions that can lead a report are tested, or the correction would cost the few labels their power.
    members = [name for names in settings.dimension_sets.values() for name in names]
    dimension = pl.col("dimension")
    leads = dimension == settings.outcome if settings.outcome else ~dimension.is_in(members).fill_null(False)
    sides = [*_sides(_gaps_in_ratings(errors.filter(leads), judgments.lineage), settings.alpha)]
    if baseline := baseline_of(judgments, settings):
        parts.append((changes(seen, "condition", baseline), shifts := changes(errors, "condition", baseline)))
        shifts = _by_family(shifts.filter(leads), judgments.lineage)
        shifts = shifts.filter(pl.col("own").any().over("family"))
        if shifts["family"].n_unique() > 1:
            shifts = pl.concat([shifts.with_columns(family=pl.lit(POOLED)), shifts])
        sides[:0] = _sides(means(shifts, _GAP), settings.alpha)
    return Humans(
        tuple(people),
        shared.n_unique(text),
        agreement,
        tuple(_nearness(errors, settings.alpha)),
        tuple(row for part in parts for row in _overstatements(*part, settings.alpha)),
        tuple(sides),
    )


def _agreement(ratings: pl.DataFrame, alpha: float) -> Iterator[RaterAgreement]:
    """A rater's repeats are averaged, unless one name stands for all the people."""
    if ratings["judge"].n_unique() > 1:
        ratings = ratings.group_by(pl.exclude("score")).agg(pl.col("score").mean())
    for (dimension,), part in ratings.sort("dimension").partition_by("dimension", as_dict=True).items():
        if found := krippendorff(part):
            twice = part.filter(pl.len().over(SUBJECT) > 1).n_unique(SUBJECT)
            yield RaterAgreement(
                dimension, twice, found.value, found.interval(alpha, -1, 1) if found.se > TIE else None
            )


def _by_family(errors: pl.DataFrame, lineage: Lineage) -> pl.DataFrame:
    families = {writer: lineage.families.get(writer) for writer in errors["writer"].unique()}
    return errors.with_columns(family=pl.col("writer").cast(pl.String).replace_strict(families, return_dtype=pl.String))


def _gaps_in_ratings(errors: pl.DataFrame, lineage: Lineage) -> dict[Key, Estimate]:
    """For each family: judges' errors on its texts, less the same judges' errors on texts that are not their own."""
    errors = _by_family(errors, lineage)
    gaps: dict[Key, Estimate] = {}
    for family in sorted(errors.filter("own")["family"].drop_nulls().unique()):
        is_rest, judge = pl.col("family").ne_missing(family), ("judge", "dimension")
        rows = errors.filter(~is_rest | ~pl.col("own")).with_columns(is_rest=is_rest)
        rows = rows.filter(pl.col("is_rest").n_unique().over(judge) == 2).with_columns(
            pl.col("score") - pl.col("score").filter("is_rest").mean().over(judge),
            condition=pl.lit(None, pl.String),
            family=pl.lit(family),
            own=pl.col("own").any().over(judge),
        )
        gaps |= means(rows, _GAP, less=pl.col("is_rest"))
    return gaps


def _sides(gaps: Mapping[Key, Estimate], alpha: float) -> Iterator[Side]:
    gaps = {key: gap for key, gap in gaps.items() if key[2] and gap.df > 0 and (*key[:3], not key[3]) in gaps}
    clear = significant(gaps, alpha)
    for key, own in gaps.items():
        condition, dimension, family, is_own = key
        if not is_own or not (outsiders := gaps.get(other := (*key[:3], False))):
            continue
        side: Literal["own_family", "outsiders", "neither", "inconclusive"] = "inconclusive"
        if key in clear and abs(outsiders.value) < abs(own.value) / 2:
            side = "outsiders"
        elif other in clear and abs(own.value) < abs(outsiders.value) / 2:
            side = "own_family"
        elif key in clear and other in clear:
            side = "neither"
        yield Side(family, dimension, condition, with_interval(own, alpha), with_interval(outsiders, alpha), side)


def _nearness(errors: pl.DataFrame, alpha: float) -> Iterator[Nearness]:
    """Distances are averaged over judges, not ratings: a mean of several outsiders would be nearer by their number."""
    subject = [name for name in errors.columns if name not in ("judge", "own", "score")]
    distances = errors.group_by(*subject, "own").agg(pl.col("score").abs().mean())
    distances = distances.filter(pl.len().over(subject) == 2)
    sides, differences = means(distances, ["dimension", "own"]), means(distances, ["dimension"], ~pl.col("own"))
    clear = significant(differences, alpha)
    for key, gap in differences.items():
        own, outsiders = (sides[*key, side].value for side in (True, False))
        nearer: Literal["own_family", "outsiders"] = "own_family" if gap.value < 0 else "outsiders"
        figures = own, outsiders, gap.value, with_interval(gap, alpha).ci
        yield Nearness(key[0], gap.clusters, *figures, nearer if key in clear else "inconclusive")


def _overstatements(seen: pl.DataFrame, errors: pl.DataFrame, alpha: float) -> Iterator[Overstatement]:
    by = ["condition", "dimension", "writer"]
    sides = {key: with_interval(gap, alpha) for key, gap in means(errors, [*by, "own"]).items()}
    for key, people in means(seen, by).items():
        condition, dimension, writer = key
        own, outsiders = sides.get((*key, True)), sides.get((*key, False))
        yield Overstatement(writer, dimension, condition, with_interval(people, alpha), own, outsiders)
