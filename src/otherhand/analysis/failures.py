"""Judgments that gave no score: where they fell, and whether they could overturn a verdict."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from otherhand.analysis.contrasts import with_nulls
from otherhand.analysis.effects import Effect, Effects
from otherhand.analysis.encoding import Encoded, encode
from otherhand.analysis.inference import Floats, Mask
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result, Verdict

PLAUSIBLE_SDS = 0.5
"""How far from the others the failed judgments are taken to lie, where a judge fails evenly whoever wrote."""
UNEVEN_Z = 2
SELECTIVE_Z = 3
"""To doubt an `inconclusive` verdict. Each effect has four cells, so `UNEVEN_Z` is passed by chance one time in ten."""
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
    condition: str | None = None
    arm: str | None = None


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
    condition: str | None = None
    """For a bump."""


def failures(judgments: Judgments) -> tuple[Failures, ...]:
    """The cells that have any, worst first, and the arms' last. A failed vote counts against both of its writers."""
    if "judge" not in judgments.failures.columns or judgments.failures.is_empty():
        return ()
    keys = ["judge", "writer", "condition", "arm"]
    failed, scored = (_tally(with_nulls(rows, keys[2:]), *keys[2:]) for rows in (judgments.failures, judgments.rows))
    cells = failed.rename({"len": "failed"}).join(scored, on=keys, how="left", nulls_equal=True)
    cells = cells.with_columns(asked=pl.col("failed") + pl.col("len").fill_null(0)).drop("len")
    cells = cells.sort(pl.col("arm"), -pl.col("failed").cast(pl.Int64), *keys[:3])
    return tuple(Failures(**row) for row in cells.iter_rows(named=True))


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
    cells = _Cells(table, failed, judgments)
    moves = cells.by_family()
    for effect in here:
        if effect.method != settings.method or effect.estimate is None or not effect.ci:
            continue
        if effect.level == "judge":
            wanted = effect.found or effect.name in settings.result_by
            mine = [move] if wanted and (move := cells.move(np.equal(table.judges, effect.name))) else []
        else:
            mine = [move for name, move in moves.items() if effect.level == "pooled" or name == effect.name]
        if mine:
            yield _assessed(effect, effect.estimate, effect.ci, _pooled(mine))


def bump_sensitivity(judgments: Judgments, bumps: Iterable[Effect], settings: Settings) -> Iterator[Sensitivity]:
    """For each pooled bump. It falls if the effect under its condition falls, or if that under the baseline rises."""
    if not {"judge", "condition"} <= {*judgments.failures.columns} or judgments.failures.is_empty():
        return

    def move(table: Encoded, condition: str | None) -> Floats:
        here = pl.col("condition").eq_missing(condition)
        part = table.where(table.rows.select(here).to_series().to_numpy())
        failed = failed_cells(part, replace(judgments, failures=judgments.failures.filter(here)))
        moves = _Cells(part, failed, judgments).by_family() if failed.any() and part.rows.height else {}
        return _pooled([*moves.values()]) if moves else np.zeros((3, 2))

    for bump in bumps:
        if bump.method == settings.method and bump.estimate is not None and bump.ci:
            tables = (t for t in encode(judgments) if (t.dimension or "") in settings.members(bump.dimension or ""))
            moves = np.mean([move(t, bump.condition) + move(t, bump.baseline)[:, ::-1] for t in tables], axis=0)
            if moves.any():
                yield _assessed(bump, bump.estimate, bump.ci, moves)


def _pooled(moves: Sequence[tuple[Floats, float]]) -> Floats:
    return np.asarray(np.average([move for move, _ in moves], axis=0, weights=[count for _, count in moves]))


def _assessed(effect: Effect, estimate: float, ci: Interval, move: Floats) -> Sensitivity:
    (worst, plausible, uneven), (low, high) = move.tolist(), effect.bounds or (estimate, estimate)
    bounds, likely = ((low - down, high + up) for down, up in (worst, plausible))
    # Any failures at all could tip an interval that is near zero, so there they must be shown to be selective.
    overturned = _overturned(effect, ci, *(uneven if effect.verdict == "inconclusive" else plausible))
    subject = effect.name, effect.dimension, effect.verdict
    return Sensitivity(*subject, bounds, overturned, likely, effect.level, effect.condition)


class _Cells:
    """An effect is close to a contrast of four means: its judges' and the others', on its own texts and the others."""

    def __init__(self, table: Encoded, missing: Floats, judgments: Judgments) -> None:
        self.table, self.missing = table, missing
        ends = judgments.scale.values if judgments.scale else (table.score.min(), table.score.max())
        self.low, self.high = (ends[0], ends[-1]) if table.rival is None else (0.0, 1.0)
        self.plausible = PLAUSIBLE_SDS * float(table.score.std())

    def by_family(self) -> dict[str, tuple[Floats, float]]:
        table, families = self.table, self.table.families[0]
        named = {table.lineage.families.get(judge) or judge: families[code] for code, judge in enumerate(table.judges)}
        return {name: move for name, family in named.items() if (move := self.move(families == family))}

    def move(self, judges: Mask) -> tuple[Floats, float] | None:
        """How far these judges' effect could move; and how many judgments of their own family they gave.

        The move's rows are at worst, plausibly, and by selective failures alone. Its columns are down and up.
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
        error = math.sqrt(overall * (1 - overall) * (1 / asked + 1 / max(others, 1)))
        uneven, selective = (excess * (excess > z * error) for z in (UNEVEN_Z, SELECTIVE_Z))
        return np.array(
            [rate * room, uneven * room + (rate - uneven) * np.minimum(room, self.plausible), selective * room]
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


def _tally(rows: pl.DataFrame, *by: str) -> pl.DataFrame:
    """`judge, writer, *by, len`"""
    sides = [pl.col(name) for name in _SIDES if name in rows.columns]
    writers, keys = sides or [pl.lit(None, pl.Categorical)], ["judge", "writer", *by]
    counts = pl.concat(rows.select("judge", *by, writer=writer).group_by(keys).len() for writer in writers)
    return counts.group_by(pl.col(keys).cast(pl.String)).agg(pl.col("len").sum())
