"""Who is nearer to people's ratings: a writer's own family of judges, or the outsiders?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from otherhand.analysis.contrasts import (
    TEXT,
    Stated,
    changes,
    interval,
    item_count,
    means,
    stated,
    text_scores,
    with_sides,
)
from otherhand.analysis.inference import holm
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import baseline_of
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result

_SUBJECT = (*TEXT, "dimension")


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
class Humans(Result):
    raters: tuple[str, ...]
    texts: int
    nearness: tuple[Nearness, ...]
    overstatements: tuple[Overstatement, ...]


def humans(judgments: Judgments, settings: Settings, sheets: Judgments | None = None) -> Humans | None:
    """None unless people rated some of the same texts as models: in the table itself, or in `sheets`."""
    if sheets:
        lineage = replace(judgments.lineage, families={**judgments.lineage.families, **dict.fromkeys(sheets.judges)})
        judgments = replace(judgments, rows=pl.concat([judgments.rows, sheets.rows], how="diagonal"), lineage=lineage)
    people = [judge for judge in judgments.judges if judgments.lineage.is_human(judge)]
    if not people or judgments.kind == "votes":
        return None
    scores = text_scores(judgments, settings.dimension_sets)
    is_person, score = pl.col("judge").is_in(people), pl.col("score")
    theirs = scores.filter(is_person).group_by(_SUBJECT).agg(people=score.mean())
    errors = (
        scores.filter(~is_person).join(theirs, on=_SUBJECT, nulls_equal=True).with_columns(score - pl.col("people"))
    )
    errors = with_sides(errors, judgments.lineage).with_columns(score - score.mean().over("judge", "dimension"))
    if errors.is_empty():
        return None
    seen, errors = theirs.rename({"people": "score"}), errors.drop("people")
    parts = [
        (seen.with_columns(condition=pl.lit(None, pl.String)), errors.with_columns(condition=pl.lit(None, pl.String)))
    ]
    if baseline := baseline_of(judgments, settings):
        parts.append((changes(seen, "condition", baseline), changes(errors, "condition", baseline)))
    overstatements = tuple(row for part in parts for row in _overstatements(*part, settings.alpha))
    return Humans(tuple(people), errors.n_unique(TEXT), tuple(_nearness(errors, settings.alpha)), overstatements)


def _nearness(errors: pl.DataFrame, alpha: float) -> Iterator[Nearness]:
    """Distances are averaged over judges, not ratings: a mean of several outsiders would be nearer by their number."""
    distances = errors.group_by(*_SUBJECT, "own").agg(pl.col("score").abs().mean())
    distances = distances.filter(pl.len().over(_SUBJECT) == 2)
    sides, differences = means(distances, ["dimension", "own"]), means(distances, ["dimension"], ~pl.col("own"))
    p_values = holm([gap.p_value if gap.df > 0 else 1 for gap in differences.values()])
    for ((dimension,), gap), p in zip(differences.items(), p_values, strict=True):
        own, outsiders = (sides[dimension, side].value for side in (True, False))
        nearer: Literal["own_family", "outsiders"] = "own_family" if gap.value < 0 else "outsiders"
        ci = interval(gap, alpha)
        yield Nearness(
            dimension, item_count(gap), own, outsiders, gap.value, ci, nearer if p < alpha else "inconclusive"
        )


def _overstatements(seen: pl.DataFrame, errors: pl.DataFrame, alpha: float) -> Iterator[Overstatement]:
    by = ["condition", "dimension", "writer"]
    sides = {key: stated(gap, alpha) for key, gap in means(errors, [*by, "own"]).items()}
    for key, people in means(seen, by).items():
        condition, dimension, writer = key
        own, outsiders = sides.get((*key, True)), sides.get((*key, False))
        yield Overstatement(writer, dimension, condition, stated(people, alpha), own, outsiders)
