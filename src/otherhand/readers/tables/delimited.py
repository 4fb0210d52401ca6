"""CSV and TSV, as programs and spreadsheets save them."""

import csv
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from otherhand.readers import limits
from otherhand.readers.tables.table import HEAD_ROWS, RawTable, column_names, open_text, recognised
from otherhand.records.errors import InputError

_HEAD_CHARACTERS = 1 << 17
_QUOTE = 'Put any field that holds a separator, a line break or a " in double quotes, and double each " inside it.'


def open_delimited(path: Path, expected: Collection[str], encoding: str | None = None) -> RawTable:
    separator, line_end, line, cells = _find_header(path, expected, encoding)
    names = column_names(path, cells)
    content: Path | bytes = path.absolute()
    if encoding:  # Polars streams only UTF-8.
        with open_text(path, encoding) as file:
            content = file.read().encode()
    frame = pl.scan_csv(
        content,
        separator=separator,
        skip_lines=line,
        eol_char=line_end,
        infer_schema=False,
        new_columns=names,
        glob=False,
    )
    table = RawTable(str(path), frame, partial(_find_fault, path, encoding, separator, line, len(names)))
    if len(names) > limits.SPARSEST:  # Short rows are padded, and a cell takes at least a byte.
        with path.open("rb") as raw:
            rows = sum(block.count(line_end.encode()) for block in iter(partial(raw.read, 1 << 24), b""))
        limits.check_density(path, rows * len(names), path.stat().st_size)
    table.select([pl.all()], rows=1)  # If polars reads another header than we did, this says so.
    return table


def header(path: Path, expected: Collection[str], encoding: str | None) -> list[str]:
    """The header's names, even if some are the same. Empty for a faulty file, which `open_delimited` explains."""
    try:
        return [name.strip() for name in _find_header(path, expected, encoding)[-1] if name.strip()]
    except InputError:
        return []


def _find_header(path: Path, expected: Collection[str], encoding: str | None) -> tuple[str, str, int, list[str]]:
    """The separator, line ending, line index and cells of the first row with the most `expected` names."""
    limits.check_size(path, limits.WHOLE_BYTES if encoding else limits.STREAMED_BYTES)
    with open_text(path, encoding) as file:
        lines = list(islice(iter(partial(file.readline, _HEAD_CHARACTERS), ""), HEAD_ROWS))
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


def _find_fault(path: Path, encoding: str | None, separator: str, header_line: int, width: int) -> InputError | None:
    with open_text(path, encoding) as file:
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
    return None
