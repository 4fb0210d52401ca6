"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from otherhand.readers import limits
from otherhand.readers.tables.table import HEAD_ROWS, RawTable, as_utf8, column_names, opened, recognised, unreadable
from otherhand.records.errors import InputError

_HEAD_CHARACTERS = 1 << 17
_QUOTE = 'Put any field that holds a separator, a line break or a " in double quotes, and double each " inside it.'


def open_delimited(path: Path, expected: Collection[str], encoding: str | None = None) -> RawTable:
    content = as_utf8(path, encoding)
    separator, line_end, line, cells = _find_header(path, content, expected)
    names = column_names(path, cells)
    frame = pl.scan_csv(
        content,
        separator=separator,
        skip_lines=line,
        eol_char=line_end,
        infer_schema=False,
        new_columns=names,
        glob=False,
    )
    table = RawTable(str(path), frame, partial(_find_fault, path, content, separator, line, len(names)))
    if len(names) > limits.SPARSEST:  # Short rows are padded, and a cell takes at least a byte.
        with opened(content) as file:
            rows = sum(block.count(line_end.encode()) for block in iter(partial(file.read, 1 << 24), b""))
        limits.check_density(path, rows * len(names), path.stat().st_size)
    table.select([pl.all()], rows=1)  # If polars reads another header than we did, this says so.
    return table


def header(path: Path, encoding: str | None = None, expected: Collection[str] = ()) -> list[str]:
    """The header's cells as they stand, even if some are the same."""
    return _find_header(path, as_utf8(path, encoding), expected)[-1]


def _text(content: Path | bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(opened(content), encoding="utf-8-sig", newline="")


def _find_header(path: Path, content: Path | bytes, expected: Collection[str]) -> tuple[str, str, int, list[str]]:
    """The separator, line ending, line index and cells of the first row with the most `expected` names."""
    try:
        with _text(content) as file:
            lines = list(islice(iter(partial(file.readline, _HEAD_CHARACTERS), ""), HEAD_ROWS))
    except UnicodeDecodeError as error:
        raise unreadable(path, error) from error
    candidates = [(separator, *row) for separator in ",\t;" for row in _rows(lines, separator)]
    if not candidates:
        raise InputError(path, "has no header", "Start the file with a row of column names.")
    separator, line, cells = max(candidates, key=lambda c: (recognised(c[2], expected), -c[1], len(c[2])))
    return separator, "\r" if lines[line].endswith("\r") else "\n", line, cells


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the index of its first line."""
    reader, start = csv.reader(lines, delimiter=separator), 0
    with suppress(csv.Error):  # Under the wrong separator, anything may happen.
        for row in reader:
            if any(row):
                yield start, row
            start = reader.line_num


def _find_fault(path: Path, content: Path | bytes, separator: str, header_line: int, width: int) -> InputError | None:
    with _text(content) as file:
        quotes = 0

        def lines() -> Iterator[str]:
            nonlocal quotes
            for line in islice(file, header_line, None):
                quotes += line.count('"')
                yield line

        reader = csv.reader(lines(), delimiter=separator, strict=True)
        try:
            for row in reader:
                if quotes % 2 or len(row) > width:
                    problem = 'has a stray "' if quotes % 2 else f"has {len(row)} fields where the header has {width}"
                    return InputError(f"{path}, line {header_line + reader.line_num}", problem, _QUOTE)
        except csv.Error as error:
            return InputError(f"{path}, line {header_line + reader.line_num}", f"is malformed ({error})", _QUOTE)
        except UnicodeDecodeError as error:
            return unreadable(path, error)
    return None
