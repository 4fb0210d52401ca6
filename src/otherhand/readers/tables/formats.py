"""Any table, whatever it is kept in."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from otherhand.readers import limits
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.delimited import header, open_delimited
from otherhand.readers.tables.table import RawTable, column_names, key, unreadable
from otherhand.records.csv_tables import unescaped
from otherhand.records.errors import InputError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_PLAIN_TABLE = {"item", "judge"}
"""No evaluation tool writes a CSV file with both of these columns."""


def may_be_log(path: Path, options: ReadOptions) -> bool:
    """Whether the log readers need to see this file or folder. They take a while to import."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv") and not path.is_dir():
        return options.rules > 1 and not _PLAIN_TABLE.issubset(header(path, _PLAIN_TABLE, options.encoding))
    return suffix in (".eval", *JSON_SUFFIXES) or path.is_dir()


def open_table(
    path: Path, expected: Collection[str], sheet: str | None = None, encoding: str | None = None, rules: int = 2
) -> RawTable:
    """`expected` holds the column names by which the header is told from any title above it.

    Version 1 of the `rules` leaves out lists within cells, and does not fill merged cells.
    """
    suffix = path.suffix.lower()
    if suffix in _DELIMITED_SUFFIXES:
        return open_delimited(path, expected, encoding)
    if suffix in JSON_SUFFIXES:
        from otherhand.readers.tables import json_records

        return json_records.table_of(path, json_records.records(path, encoding), expected, sheet, rules)
    if suffix in (".xlsx", ".xlsm"):
        from otherhand.readers.tables.workbook import open_workbook

        return open_workbook(path, expected, sheet, rules)
    limits.check_size(path, limits.STREAMED_BYTES)
    if suffix in (".parquet", ".pq"):
        return _open_parquet(path, rules)
    raise InputError(
        path, "is not a kind of table that can be read", "Use .csv, .tsv, .json, .jsonl, .parquet or .xlsx."
    )


def _open_parquet(path: Path, rules: int) -> RawTable:
    frame = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
    try:
        limits.check(path, frame.select(pl.len()).collect().item(), limits.ROWS, "rows")
        return RawTable(str(path), _scalar_columns(frame) if rules > 1 else frame.select(~pl.selectors.nested()))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise unreadable(path, error) from error


def frame_table(frame: Any) -> RawTable:
    """A polars or pandas frame. A pandas index counts as columns if it is named."""
    place = "the data frame"
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return RawTable(place, _scalar_columns(frame.lazy()))
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(
            type(frame).__name__, "is not a source of judgments", "Give a path, or a pandas or polars frame."
        )
    if frame.columns.nlevels > 1:
        frame = frame.set_axis(_flat_names(frame.columns), axis=1)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = column_names(place, [str(name) for name in frame.columns])
    return RawTable(place, pl.LazyFrame({name: _from_pandas(frame.iloc[:, at]) for at, name in enumerate(names)}))


def _flat_names(columns: Any) -> list[str]:
    """One name for each column of a pandas pivot, less the levels that are the same for all of its scores."""
    names = [[str(part) for part in name if part != ""] for name in columns]
    full = [name for name in names if len(name) == columns.nlevels]
    kept = [at for at in range(columns.nlevels) if len({name[at] for name in full}) > 1] or [0]
    levels = tuple(columns.names[at] for at in kept)
    joint = {("judge", "writer"): " judges ", ("writer", "judge"): " judged by "}.get(levels, " | ")
    return [joint.join([name[at] for at in kept] if len(name) == columns.nlevels else name) for name in names]


def _from_pandas(column: Any) -> pl.Series:
    """By way of codes, since polars' own conversion needs pyarrow and refuses columns of mixed types."""
    try:
        codes, values = column.factorize()
    except TypeError:  # Lists and dictionaries cannot be hashed.
        codes, values = column.map(_as_json, na_action="ignore").factorize()
    return pl.Series([*map(str, values), None], dtype=pl.String).gather(codes)


def _as_json(cell: Any) -> str:
    return json.dumps(cell.tolist() if hasattr(cell, "tolist") else cell, default=str)


def _scalar_columns(frame: pl.LazyFrame) -> pl.LazyFrame:
    """A list of names, such as a ranking, becomes JSON text. Other nested columns are left out."""
    names = pl.selectors.by_dtype(pl.List(pl.String))
    as_json = names.as_expr().list.join('","').str.replace("^", '["') + '"]'
    return frame.with_columns(as_json.name.keep()).select(~pl.selectors.nested())


def read_rows(path: Path, required: Collection[str], optional: Collection[str] = ()) -> list[dict[str, str | None]]:
    """The rows of a small table that are not blank, as text, under the names given here. A blank cell is None."""
    # A study reads its files again on every run, and must find in them what it found when it was registered.
    table = open_table(path, [*required, *optional], rules=1)
    found = {name: column for name in (*required, *optional) for column in table.columns if key(column) == key(name)}
    if missing := [name for name in required if name not in found]:
        problem = f"has no {missing[0]} column (it has {', '.join(table.columns)})"
        raise InputError(path, problem, f"It needs the columns {', '.join(required)}.")
    frame = table.select(table.cell(column).alias(name) for name, column in found.items())
    frame = frame.select(pl.when(pl.all().str.contains(r"\S")).then(unescaped(pl.all())).name.keep())
    return frame.filter(pl.any_horizontal(pl.all().is_not_null())).to_dicts()
