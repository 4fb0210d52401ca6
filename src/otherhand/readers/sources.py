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
from otherhand.readers.tables.table import recognised
from otherhand.records.errors import InputError, some
from otherhand.records.judgments import TEXT_COLUMNS, TRAIT, VERSION_COLUMNS

if TYPE_CHECKING:
    from otherhand.readers.logs.merging import Log


@dataclass(frozen=True, kw_only=True)
class Gathered(Cells):
    """The cells of all the sources, with one spelling for each name."""

    place: str
    has_logs: bool
    dimensions: list[str]
    """Their names, even that of a log's only score, for which `frame` has no column."""


def gather(sources: Sequence[Any], options: ReadOptions, *, texts: bool = False, keep: bool = False) -> Gathered:
    """Each source is a path, or a pandas or polars frame. See `read_judgments` for `texts` and `keep`."""
    if not sources:
        raise InputError("audit", "was given nothing to read", "Give a path or a data frame.")
    judges = _one_each("--judge", options.judges, sources)
    writers = _one_each("--writer", options.writers, sources)
    logs, tables = [], []
    for source, judge, writer in zip(sources, judges, writers, strict=True):
        own = replace(options, judges=judge, writers=writer)
        if (log := _log(source, own)) is not None:
            logs.append(log)
        else:
            tables.append((source, own))
    parts = [_cells_of_table(*table, texts=texts, keep=keep, beside_logs=bool(logs)) for table in tables]
    parts += [_cells_of_logs(logs, options, texts)] if logs else []
    return _together(", ".join(map(source_name, sources)), parts, options)


def source_name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the data frame"


def _one_each(flag: str, names: tuple[str, ...], sources: Sequence[Any]) -> list[tuple[str, ...]]:
    if len(names) not in (0, 1, len(sources)):
        order = ", ".join(map(source_name, sources[:12])) + ", …" * (len(sources) > 12)
        remedy = f"Give it once, or once for each file in this order: {order}."
        raise InputError(flag, f"is given {len(names)} times, for {len(sources):,} files", remedy)
    return [names] * len(sources) if len(names) < 2 else [(name,) for name in names]


def _cells_of_table(source: Any, options: ReadOptions, *, texts: bool, keep: bool, beside_logs: bool) -> Cells:
    if isinstance(source, str | os.PathLike):
        table = open_table(Path(source), expected_names(options), options.sheet, options.encoding, options.rules)
        # A larger file's texts are measured as they stream past, and not held.
        texts = texts and Path(source).stat().st_size <= limits.WHOLE_BYTES
    else:
        table = frame_table(source)
    metrics = options.wide.get("dimension", ())
    if beside_logs and metrics and not recognised(table.columns, metrics):  # They were chosen among the logs' scores.
        options = replace(options, wide={})
    return read_cells(table, options, texts=texts, keep=keep)


def _log(source: Any, options: ReadOptions) -> "Log | None":
    if not (isinstance(source, str | os.PathLike) and may_be_log(Path(source), options)):
        return None
    from otherhand.readers.logs.reading import read_log

    return read_log(Path(source), options)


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
    parts, dimensions = _on_the_same_dimensions(place, parts)
    frames, tables, start = [], [], 0
    for part in parts:
        frames.append(part.frame if part.given is None else part.frame.with_columns(pl.col("row") + start))
        if part.given is not None:
            tables.append(part.given)
            start += part.given.height
    frame = tidy(pl.concat(frames, how="diagonal_relaxed"))
    if len(parts) > 1 and {"writer", "length"} <= set(frame.columns):
        frame = _with_the_same_texts(place, frame, parts)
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
        dimensions=dimensions,
        has_logs=not parts[-1].roles,
    )


def _on_the_same_dimensions(place: str, parts: Sequence[Cells]) -> tuple[list[Cells], list[str]]:
    """A source that names no dimension joins the others' only one. The name of a log's only score is not needed."""
    columns = [part.frame.get_column("dimension", default=pl.Series()).unique() for part in parts]
    names = sorted({name for column in columns for name in column.drop_nulls()})
    in_tables = any(part.roles and "dimension" in part.frame.columns for part in parts)
    if not in_tables and len(columns[-1]) < 2:
        return [replace(part, frame=part.frame.drop("dimension", strict=False)) for part in parts], names
    if len(names) > 1 and not all(column.count() for column in columns):
        problem = f"some of these have the dimensions {some(names)}, and others do not say which of them they score"
        raise InputError(place, problem, "Choose it with --dimension-columns, or give every table a dimension column.")
    only = pl.lit(names[0] if names else None, pl.Categorical)
    parts = [
        part if column.count() else replace(part, frame=part.frame.with_columns(dimension=only))
        for part, column in zip(parts, columns, strict=True)
    ]
    return parts, names


def _with_the_same_texts(place: str, frame: pl.DataFrame, parts: Sequence[Cells]) -> pl.DataFrame:
    """Refuses sources whose texts differ, and gives a study's rows the lengths that the other sources have.

    A study's table gives each length as a percentage of the item's longest. Anyone else's may count words or tokens.
    """
    source, length = pl.col("source"), pl.col("length")
    frame = frame.with_columns(
        source=pl.concat(pl.repeat(at, part.frame.height, eager=True) for at, part in enumerate(parts))
    )
    text = [column for column in ("item", "writer", *VERSION_COLUMNS) if column in frame.columns]
    studies = [at for at, part in enumerate(parts) if {"scale", "length"} <= part.roles.keys()]
    measured = [at for at, part in enumerate(parts) if "length" not in part.roles]
    _require_equal_lengths(place, frame.lazy().filter(source.is_in(studies + measured)), text, relative=bool(studies))
    elsewhere = pl.when(~source.is_in(studies)).then(length)
    if studies and frame.select(elsewhere.count()).item():
        frame = frame.with_columns(length=pl.coalesce(elsewhere, elsewhere.max().over(text)))
    return frame.drop("source")


def _require_equal_lengths(place: str, rows: pl.LazyFrame, text: Sequence[str], *, relative: bool) -> None:
    """Judgments of a new answer must not be set against those of an old one. Their lengths tell the two apart."""
    length, slack = pl.col("length"), 2  # Rounding, trimming and line ends change a length a little.
    shared = (
        rows.drop_nulls(["item", "writer", "length"])
        .group_by(*text, "source")
        .agg(low=length.min() * 0.99 - slack, high=length.max() * 1.01 + slack)
        .filter(pl.len().over(text) > 1)
    )
    if relative:
        low, high = (pl.col(end).max().over("item", "source").clip(1) for end in ("low", "high"))
        shared = shared.with_columns(low=pl.col("low") / high, high=pl.col("high") / low)
    differing = shared.group_by(text).agg(apart=pl.col("low").max() > pl.col("high").min()).filter("apart").collect()
    if differing.height:
        item, writer = min(differing.select("item", "writer").rows())
        problem = f"these hold different texts for the same item and writer, such as {writer}'s for item {item}"
        remedy = "Judges can be compared only on the same texts. Audit each run alone, or give each its own variant."
        raise InputError(place, problem, remedy)
