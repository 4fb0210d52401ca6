"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import fastexcel
import polars as pl

from otherhand.readers import limits
from otherhand.readers.tables.table import HEAD_ROWS, RawTable, column_names, recognised, unreadable
from otherhand.records.errors import InputError

_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})""")


def open_workbook(path: Path, expected: Collection[str], sheet: str | None) -> RawTable:
    """Without `sheet`, the one whose header has the most `expected` names."""
    limits.check_size(path, limits.WHOLE_BYTES)
    try:
        _check_extent(path)
        book = fastexcel.read_excel(path)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(path, f"has no sheet named {sheet!r}", f"Its sheets are {', '.join(book.sheet_names)}.")
        grids = {
            name: book.load_sheet(name, header_row=None, dtypes="string").to_polars()
            for name in ([sheet] if sheet else book.sheet_names)
        }
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        UnicodeError,
        RuntimeError,
        fastexcel.FastExcelError,
    ) as error:
        raise unreadable(path, error) from error
    headers = {
        name: max((recognised(row, expected), -at) for at, row in enumerate(grid.head(HEAD_ROWS).rows()))
        for name, grid in grids.items()
        if not grid.is_empty()
    }
    if not headers:
        raise InputError(path, "is empty", "Export it again.")
    most = max(known for known, _ in headers.values())
    name, *rivals = (name for name, (known, _) in headers.items() if known == most)
    if rivals:
        raise InputError(path, f"has a table on each of {', '.join([name, *rivals])}", "Choose one with --sheet.")
    at = -headers[name][1]
    frame: pl.DataFrame = grids[name].slice(at + 1)
    frame.columns = column_names(path, grids[name].row(at))
    return RawTable(str(path), frame.lazy())


def _check_extent(path: Path) -> None:
    """One cell in a far corner would have the whole rectangle laid out in memory."""
    with zipfile.ZipFile(path) as archive:
        limits.check_archive(path, archive, limits.WHOLE_BYTES)
        cells = 0
        for member in archive.infolist():
            letters, height = {b""}, 0
            with archive.open(member) as part:
                for match in _CELL.finditer(part.read(member.file_size)):
                    letters.add(match[1])
                    height = max(height, int(match[2]))
            cells += height * max(sum((c - 64) * 26**i for i, c in enumerate(name.upper()[::-1])) for name in letters)
        limits.check(path, cells, limits.CELLS, "cells within the bounds of its sheets")
