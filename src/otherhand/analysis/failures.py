"""Judgments that gave no score: where they fell, and what they could hide."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from otherhand.analysis.coded import Coded
from otherhand.analysis.effects import Effect, Effects
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result, Verdict
from otherhand.stats.clustered import Floats


@dataclass(frozen=True)
class Failures(Result):
    """The judgments of one writer's texts for which one judge gave no score."""

    judge: str
    writer: str | None
    failed: int
    asked: int


@dataclass(frozen=True)
class Sensitivity(Result):
    """Where an effect could lie had every failed judgment fallen at the worst end of the scale."""

    name: str
    dimension: str | None
    verdict: Verdict
    bounds: Interval
    could_overturn: bool


def failures(judgments: Judgments) -> tuple[Failures, ...]:
    """The cells that have any, worst first. A failed vote counts against both of its writers."""
    if "judge" not in judgments.failures.columns or judgments.failures.is_empty():
        return ()
    failed = _tally(judgments.failures).rename({"len": "failed"})
    cells = failed.join(_tally(judgments.rows), on=["judge", "writer"], how="left", nulls_equal=True)
    cells = cells.select("judge", "writer", "failed", asked=pl.col("failed") + pl.col("len").fill_null(0))
    return tuple(Failures(*row) for row in cells.sort(-pl.col("failed").cast(pl.Int64), "judge", "writer").rows())


def sensitivity(table: Coded, judgments: Judgments, effects: Effects) -> Iterator[Sensitivity]:
    """Worst cases for the effects that give the verdicts, with no refit.

    A family's effect is close to a contrast of four means: its own judges' and the others' scores, for its own
    texts and the others'. Each mean is moved as far as its failures could move it, in the direction that hurts.
    """
    lost = judgments.failures
    if "dimension" in lost.columns:
        lost = lost.filter(pl.col("dimension").eq_missing(table.dimension))
    here = [e for e in effects.effects if (e.dimension, e.relation) == (table.dimension, "family")]
    method = "adjusted" if any(effect.method == "adjusted" for effect in here) else "additive"
    if not here or "judge" not in lost.columns or lost.is_empty():
        return
    moves = _moves(table, lost, judgments)
    for effect in here:
        if effect.method == method and effect.level != "judge" and effect.estimate is not None and effect.ci:
            mine = [move for family, move in moves.items() if effect.level == "pooled" or family == effect.name]
            if not mine:
                continue
            down, up, _ = np.average(mine, axis=0, weights=[move[2] for move in mine]).tolist()
            bounds = (effect.estimate - down, effect.estimate + up)
            overturned = down + up > 0 and _overturned(effect, effect.ci, down, up)
            yield Sensitivity(effect.name, effect.dimension, effect.verdict, bounds, overturned)


def _moves(table: Coded, lost: pl.DataFrame, judgments: Judgments) -> dict[str, Floats]:
    """For each family: how far down and up its effect could move, and its number of own judgments."""
    ends = judgments.scale.values if judgments.scale else (table.score.min(), table.score.max())
    low, high = (ends[0], ends[-1]) if table.rival is None else (0.0, 1.0)
    missing = np.zeros_like(table.sums)
    judges, writers = ({name: code for code, name in enumerate(names)} for names in (table.judges, table.writers))
    for judge, writer, count in _tally(lost).rows():
        if judge in judges and writer in writers:
            missing[judges[judge], writers[writer]] = count
    families = judgments.lineage.families
    moves = {}
    for family in {families.get(name) or name for name in table.judges}:
        theirs, its = (np.array([(families.get(n) or n) == family for n in names]) for names in (judges, writers))
        own = table.readings[np.ix_(theirs, its)].sum()
        move = np.array([0.0, 0.0, own])
        # A vote that one side wins the other loses, so votes on the family's own texts are the whole contrast.
        for texts, way in ((its, 1), (~its, -1)) if table.rival is None else ((its, 1),):
            for readers, sign in ((theirs, way), (~theirs, -way)):
                scored, total, absent = (a[np.ix_(readers, texts)].sum() for a in (table.readings, table.sums, missing))
                if scored:
                    mean = total / scored
                    move[:2] += absent / (scored + absent) * np.array([mean - low, high - mean])[::sign]
        if own:
            moves[family] = move
    return dict(sorted(moves.items()))


def _overturned(effect: Effect, ci: Interval, down: float, up: float) -> bool:
    low, high = ci
    if effect.verdict == "favours":
        return low - down <= 0
    if effect.verdict == "disfavours":
        return high + up >= 0
    if effect.verdict == "negligible":
        return max(down - low, high + up) >= (effect.margin or 0)
    return low + up > 0 or high - down < 0


def _tally(rows: pl.DataFrame) -> pl.DataFrame:
    """`judge, writer, len`"""
    sides = [pl.col(name) for name in ("writer", "writer_a", "writer_b") if name in rows.columns]
    writers = sides or [pl.lit(None, pl.Categorical)]
    counts = pl.concat(rows.select("judge", writer=writer).group_by("judge", "writer").len() for writer in writers)
    return counts.group_by(pl.col("judge", "writer").cast(pl.String)).agg(pl.col("len").sum())
