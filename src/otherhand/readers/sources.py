"""Files, folders and frames, told apart by content and brought together as one table of cells."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from otherhand.readers import limits
from otherhand.readers.logs import graded as merging
from otherhand.readers.logs.graded import Graded
from otherhand.readers.logs.reading import read_log
from otherhand.readers.names import tidy
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.columns import TEXT_ROLES, expected_names, find_layout, read_cells
from otherhand.readers.tables.formats import frame_table, open_table
from otherhand.readers.tables.table import RawTable
from otherhand.records.errors import InputError
from otherhand.records.scale import Scale


@dataclass(frozen=True)
class Gathered:
    place: str
    cells: pl.DataFrame
    scale: Scale | None = None
    ids: Mapping[str, str] = field(default_factory=dict)
    """The models behind those names that are only labels."""
    left_out: Mapping[str, int] = field(default_factory=dict)


def gather(sources: Sequence[Any], options: ReadOptions, *, texts: bool = False) -> Gathered:
    """Each source is a path, or a pandas or polars frame."""
    if not sources:
        raise InputError("audit", "was given nothing to read", "Give a path or a data frame.")
    if len(options.judges) not in (0, 1, len(sources)):
        raise InputError("--judge", f"is given {len(options.judges)} times", "Give it once, or once for each file.")
    judges = options.judges * len(sources) if len(options.judges) == 1 else options.judges
    frames: list[pl.DataFrame] = []
    graded: list[Graded] = []
    for at, source in enumerate(sources):
        own = replace(options, judges=judges[at : at + 1])
        if not isinstance(source, str | os.PathLike):
            frames.append(_table_cells(frame_table(source), own, texts))
        elif (log := read_log(Path(source))) is not None:
            graded += _with_judge(source, log, own)
        else:
            frames.append(_table_cells(open_table(Path(source), expected_names(own), own.sheet), own, texts))

    # One promptfoo run can hold both kinds, and its ratings say more.
    kept = [g for g in graded if g.rival is None] or graded
    left_out = {"vote_among_ratings": len(graded) - len(kept)} if len(kept) < len(graded) else {}
    logged = merging.common_scale(kept)
    if kept:
        frames.append(merging.log_cells(kept, logged).drop(() if texts else TEXT_ROLES, strict=False))
    place = ", ".join(map(source_name, sources))
    if len({"writer_a" in frame.columns for frame in frames}) > 1:
        raise InputError(place, "mixes ratings with votes on pairs", "Audit each kind apart.")
    limits.check(place, sum(frame.height for frame in frames), limits.ROWS, "judgments")
    cells = tidy(pl.concat(frames, how="diagonal"))
    return Gathered(place, cells, options.scale or logged, merging.model_ids(kept), left_out)


def source_name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the data frame"


def _table_cells(table: RawTable, options: ReadOptions, texts: bool) -> pl.DataFrame:
    cells = read_cells(table, find_layout(table, options, texts=texts))
    given = {
        "judge": next(iter(options.judges), None),
        "writer": None if "writer_a" in cells.columns else next(iter(options.writers), None),
    }
    return cells.with_columns(
        pl.lit(name, pl.Categorical).alias(role) for role, name in given.items() if name and role not in cells.columns
    )


def _with_judge(source: object, log: list[Graded], options: ReadOptions) -> list[Graded]:
    if not options.judges and not all(g.judge for g in log):
        raise InputError(source, "does not name the model that graded it", "Name it with --judge MODEL.")
    return [g if g.judge else replace(g, judge=options.judges[0]) for g in log]
