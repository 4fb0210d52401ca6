"""Judgments that gave no score: where they fell, and whether they could overturn a verdict."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from otherhand.analysis.contrasts import with_nulls
from otherhand.analysis.effects import Effect, Effects
from otherhand.analysis.encoding import Encoded
from otherhand.analysis.inference import Floats, Mask
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result, Verdict

PLAUSIBLE_SDS = 0.5
"""How far from the others the failed judgments are taken to lie, where a judge fails evenly whoever wrote."""
UNEVEN_Z = 2
MATERIAL_SES = 0.5
"""A verdict that a smaller move would overturn is borderline with or without the failures."""
_SIDES = ("writer", "writer_a", "writer_b")


@dataclass(frozen=True)
class Failures(Result):
    """The judgments of one writer's texts for which one judge gave no score."""

    judge: str
    writer: str | None
    failed: int
    asked: int


@dataclass(frozen=True)
class Sensitivity(Result):
    name: str
    dimension: str | None
    verdict: Verdict
    bounds: Interval
    """Where the effect could lie had every failed judgment fallen at the worst end of the scale."""
    could_overturn: bool
    """Whether the verdict is lost in the plausible worst case. For `inconclusive`, only uneven failures count."""
    plausible: Interval
    """Only the failures that fall unevenly on own and other texts are put at the scale's end here."""
    level: str = "family"


def failures(judgments: Judgments) -> tuple[Failures, ...]:
    """The cells that have any, worst first. A failed vote counts against both of its writers."""
    if "judge" not in judgments.failures.columns or judgments.failures.is_empty():
        return ()
    failed = _tally(judgments.failures).rename({"len": "failed"})
    cells = failed.join(_tally(judgments.rows), on=["judge", "writer"], how="left", nulls_equal=True)
    cells = cells.select("judge", "writer", "failed", asked=pl.col("failed") + pl.col("len").fill_null(0))
    return tuple(Failures(*row) for row in cells.sort(-pl.col("failed").cast(pl.Int64), "judge", "writer").rows())


def failed_cells(table: Encoded, judgments: Judgments) -> Floats:
    """(judges, writers): how many judgments failed on this table's dimension."""
    lost, counts = judgments.failures, np.zeros_like(table.sums)
    if "dimension" in lost.columns:
        lost = lost.filter(pl.col("dimension").eq_missing(table.dimension))
    judges, writers = ({name: code for code, name in enumerate(names)} for names in (table.judges, table.writers))
    for judge, writer, count in _tally(lost).rows() if "judge" in lost.columns else ():
        if judge in judges and writer in writers:
            counts[judges[judge], writers[writer]] = count
    return counts


def unscored_writers(judgments: Judgments, judges: Sequence[str]) -> dict[str | None, tuple[str, ...]]:
    """By dimension, the writers for whom every judgment by these judges failed. No judges means all of them."""
    if "judge" not in judgments.failures.columns or judgments.failures.is_empty():
        return {}

    def read(rows: pl.DataFrame) -> set[tuple[str | None, str]]:
        rows = with_nulls(rows.filter(pl.col("judge").is_in(judges)) if judges else rows, ["dimension"])
        sides = (rows.select("dimension", side).drop_nulls(side) for side in _SIDES if side in rows.columns)
        return {row for side in sides for row in side.unique().rows()}

    missing = read(judgments.failures) - read(judgments.rows)
    dimensions = sorted({dimension for dimension, _ in missing}, key=str)
    return {name: tuple(sorted(writer for dimension, writer in missing if dimension == name)) for name in dimensions}


def sensitivity(table: Encoded, judgments: Judgments, effects: Effects, settings: Settings) -> Iterator[Sensitivity]:
    """For the pooled effect, each family's, and each judge's that was found or is behind the result. No refits."""
    here = [e for e in effects.effects if (e.dimension, e.relation) == (table.dimension, "family")]
    if not here or not (failed := failed_cells(table, judgments)).any():
        return
    cells, families = _Cells(table, failed, judgments), table.families[0]
    named = {table.lineage.families.get(judge) or judge: families[code] for code, judge in enumerate(table.judges)}
    moves = {name: move for name, family in named.items() if (move := cells.move(families == family))}
    for effect in here:
        if effect.method != settings.method or effect.estimate is None or not effect.ci:
            continue
        if effect.level == "judge":
            wanted = effect.found or effect.name in settings.result_by
            mine = [move] if wanted and (move := cells.move(np.equal(table.judges, effect.name))) else []
        else:
            mine = [move for name, move in moves.items() if effect.level == "pooled" or name == effect.name]
        if mine:
            worst, plausible, uneven = np.average([m[0] for m in mine], axis=0, weights=[m[1] for m in mine]).tolist()
            bounds, likely = ((effect.estimate - down, effect.estimate + up) for down, up in (worst, plausible))
            # Any failures at all could tip an interval that is near zero, so there they must be shown to be selective.
            overturned = _overturned(effect, effect.ci, *(uneven if effect.verdict == "inconclusive" else plausible))
            yield Sensitivity(effect.name, effect.dimension, effect.verdict, bounds, overturned, likely, effect.level)


class _Cells:
    """An effect is close to a contrast of four means: its judges' and the others', on its own texts and the others."""

    def __init__(self, table: Encoded, missing: Floats, judgments: Judgments) -> None:
        self.table, self.missing = table, missing
        ends = judgments.scale.values if judgments.scale else (table.score.min(), table.score.max())
        self.low, self.high = (ends[0], ends[-1]) if table.rival is None else (0.0, 1.0)
        self.plausible = PLAUSIBLE_SDS * float(table.score.std())

    def move(self, judges: Mask) -> tuple[Floats, float] | None:
        """How far these judges' effect could move; and how many judgments of their own family they gave.

        The move's rows are at worst, plausibly, and by uneven failures alone. Its columns are down and up.
        """
        own = self.table.own[judges].any(axis=0)
        if not (count := float(self.table.readings[judges][:, own].sum())):
            return None
        move = np.zeros((3, 2))
        for readers, way in ((judges, 1), (~judges, -1)):
            sums = np.array([a[readers].sum(axis=0) for a in (self.table.readings, self.table.sums, self.missing)])
            mine, rest = sums @ own, sums @ ~own
            move += self._shift(mine, rest)[:, ::way]
            # A vote that one side wins the other loses, so votes on the family's own texts are the whole contrast.
            if self.table.rival is None:
                move += self._shift(rest, mine)[:, ::-way]
        return move, count

    def _shift(self, cell: Floats, beside: Floats) -> Floats:
        """How far its failures could move one mean. Both cells are (scored, sum, failed), for the same judges."""
        (scored, total, failed), asked, others = cell, cell[0] + cell[2], beside[0] + beside[2]
        if not scored:
            return np.zeros((3, 2))
        room = np.array([total / scored - self.low, self.high - total / scored])
        rate, overall = failed / asked, (failed + beside[2]) / (asked + others)
        excess = rate - beside[2] / max(others, 1)
        uneven = excess * (excess > UNEVEN_Z * math.sqrt(overall * (1 - overall) * (1 / asked + 1 / max(others, 1))))
        return np.array(
            [rate * room, uneven * room + (rate - uneven) * np.minimum(room, self.plausible), uneven * room]
        )


def _overturned(effect: Effect, ci: Interval, down: float, up: float) -> bool:
    (low, high), material = ci, MATERIAL_SES * (effect.se or 0)
    down, up = (move * (move > material) for move in (down, up))
    if effect.verdict == "favours":
        return down > 0 and low - down <= 0
    if effect.verdict == "disfavours":
        return up > 0 and high + up >= 0
    if effect.verdict == "negligible":
        return down + up > 0 and max(down - low, high + up) >= (effect.margin or 0)
    return (up > 0 and low + up > 0) or (down > 0 and high - down < 0)


def _tally(rows: pl.DataFrame) -> pl.DataFrame:
    """`judge, writer, len`"""
    sides = [pl.col(name) for name in _SIDES if name in rows.columns]
    writers = sides or [pl.lit(None, pl.Categorical)]
    counts = pl.concat(rows.select("judge", writer=writer).group_by("judge", "writer").len() for writer in writers)
    return counts.group_by(pl.col("judge", "writer").cast(pl.String)).agg(pl.col("len").sum())
