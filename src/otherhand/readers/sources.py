"""Files, folders and frames, told apart by content and brought together as one table of cells."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from otherhand.readers import limits
from otherhand.readers.cells import Cells, text_columns
from otherhand.readers.names import tidy
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.formats import frame_table, may_be_log, open_table
from otherhand.readers.tables.long_form import read_cells
from otherhand.readers.tables.roles import expected_names
from otherhand.records.errors import InputError
from otherhand.records.judgments import TEXT_COLUMNS, TRAIT

if TYPE_CHECKING:
    from otherhand.readers.logs.merging import Log


@dataclass(frozen=True, kw_only=True)
class Gathered(Cells):
    """The cells of all the sources, with one spelling for each name."""

    place: str


def gather(sources: Sequence[Any], options: ReadOptions, *, texts: bool = False, keep: bool = False) -> Gathered:
    """Each source is a path, or a pandas or polars frame. See `read_judgments` for `texts` and `keep`."""
    if not sources:
        raise InputError("audit", "was given nothing to read", "Give a path or a data frame.")
    judges = _one_each("--judge", options.judges, sources)
    writers = _one_each("--writer", options.writers, sources)
    parts: list[Cells] = []
    logs = []
    for source, judge, writer in zip(sources, judges, writers, strict=True):
        own = replace(options, judges=judge, writers=writer)
        if not isinstance(source, str | os.PathLike):
            parts.append(read_cells(frame_table(source), own, texts=texts, keep=keep))
        elif (log := _log(Path(source), own)) is not None:
            logs.append(log)
        else:
            table = open_table(Path(source), expected_names(own), own.sheet, own.encoding, own.rules)
            # A larger file's texts are measured as they stream past, and not held.
            fits = Path(source).stat().st_size <= limits.WHOLE_BYTES
            parts.append(read_cells(table, own, texts=texts and fits, keep=keep))
    if logs:
        parts.append(_cells_of_logs(logs, options, texts))
    return _together(", ".join(map(source_name, sources)), parts, options)


def source_name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the data frame"


def _one_each(flag: str, names: tuple[str, ...], sources: Sequence[Any]) -> list[tuple[str, ...]]:
    if len(names) not in (0, 1, len(sources)):
        order = ", ".join(map(source_name, sources[:12])) + ", …" * (len(sources) > 12)
        remedy = f"Give it once, or once for each file in this order: {order}."
        raise InputError(flag, f"is given {len(names)} times, for {len(sources):,} files", remedy)
    return [names] * len(sources) if len(names) < 2 else [(name,) for name in names]


def _log(path: Path, options: ReadOptions) -> "Log | None":
    if not may_be_log(path, options):
        return None
    from otherhand.readers.logs.reading import read_log

    return read_log(path, options)


def _cells_of_logs(logs: Sequence["Log"], options: ReadOptions, texts: bool) -> Cells:
    from otherhand.readers.logs.merging import merged

    log = merged(logs, options)
    written = {role: pl.col(role).cast(pl.String) for role in TEXT_COLUMNS if role in log.frame.columns}
    measured = text_columns(written, keep=texts)
    if options.rules == 1:
        measured = {role: column for role, column in measured.items() if role.startswith("length")}
    return replace(log, frame=log.frame.with_columns(**measured).drop(() if texts else written))


def _together(place: str, parts: Sequence[Cells], options: ReadOptions) -> Gathered:
    if len({("writer_a" in part.frame.columns, part.lists) for part in parts}) > 1:
        raise InputError(place, "mixes ratings, votes on pairs or lists", "Audit each kind apart.")
    limits.check(place, sum(part.frame.height for part in parts), limits.ROWS, "judgments")
    frames, tables, start = [], [], 0
    for part in parts:
        frames.append(part.frame if part.given is None else part.frame.with_columns(pl.col("row") + start))
        if part.given is not None:
            tables.append(part.given)
            start += part.given.height
    frame = tidy(pl.concat(frames, how="diagonal_relaxed"))
    for name in options.traits:
        found = {f"{start}{name}{side}" for start in ("", TRAIT) for side in ("", "_a")} & set(frame.columns)
        if not any(frame[column].count() for column in found):
            raise InputError(
                "--trait", f"{place} has no values of {name!r}", "Give a table with that column filled in."
            )
    if "copied" in frame.columns:
        same = pl.struct(pl.exclude("row", "reply")).is_first_distinct()
        frame = frame.filter(pl.col("copied").is_null() | same).drop("copied")
    roles: dict[str, tuple[str, ...]] = {}
    for role, columns in (entry for part in parts for entry in part.roles.items()):
        roles[role] = tuple(dict.fromkeys((*roles.get(role, ()), *columns)))
    return Gathered(
        frame,
        scale=options.scale or parts[-1].scale,
        ids=parts[-1].ids,
        left_out=sum((Counter(part.left_out) for part in parts), Counter()),
        roles=roles,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        lists=parts[0].lists,
        given=pl.concat(tables, how="diagonal") if tables else None,
        place=place,
    )
