"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl

from otherhand.readers import limits
from otherhand.readers.tables.table import HEAD_ROWS, RawTable, chosen, column_names, recognised, unreadable
from otherhand.records.errors import InputError

_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})""")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})""")


def open_workbook(path: Path, expected: Collection[str], sheet: str | None, rules: int) -> RawTable:
    """Without `sheet`, the one whose header has the most `expected` names."""
    limits.check_size(path, limits.WHOLE_BYTES)
    try:
        _check_extent(path)
        book = fastexcel.read_excel(path)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(path, f"has no sheet named {sheet!r}", f"Its sheets are {', '.join(book.sheet_names)}.")
        merged = _merged_cells(path) if rules > 1 else {}
        grids = {name: _grid(book, name, merged.get(name, [])) for name in ([sheet] if sheet else book.sheet_names)}
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        UnicodeError,
        RuntimeError,
        KeyError,
        ElementTree.ParseError,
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
    name = chosen(path, {name: known for name, (known, _) in headers.items()}, "sheets", rules)
    at = -headers[name][1]
    frame: pl.DataFrame = grids[name].slice(at + 1)
    frame.columns = column_names(path, grids[name].row(at))
    return RawTable(str(path), frame.lazy())


def _grid(book: fastexcel.ExcelReader, name: str, merged: list[tuple[int, int, int]]) -> pl.DataFrame:
    """A cell that is merged downwards stands in each of its rows. Excel stores it in the first only."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0 if merged else None, dtypes="string")
    grid: pl.DataFrame = sheet.to_polars()
    names = {column.absolute_index: column.name for column in sheet.selected_columns}
    rows = {column: np.arange(grid.height) for column, _, _ in merged if column in names}
    for column, first, last in (cell for cell in merged if cell[0] in rows):
        rows[column][first : last + 1] = first
    return grid.with_columns(grid[names[column]].gather(source) for column, source in rows.items())


def _merged_cells(path: Path) -> dict[str, list[tuple[int, int, int]]]:
    """For each sheet, the column and the first and last row of each merged cell, counting from 0."""
    with zipfile.ZipFile(path) as archive:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): str(PurePosixPath("/xl", link.get("Target", "")))[1:] for link in links}
        merged = {}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
            cells = _MERGED.findall(archive.read(parts[link]))
            merged[sheet.get("name", "")] = [(_column_number(c) - 1, int(a) - 1, int(b) - 1) for c, a, b in cells]
        return merged


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**at) for at, letter in enumerate(letters.upper()[::-1]))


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
            cells += height * max(map(_column_number, letters))
        limits.check(path, cells, limits.CELLS, "cells within the bounds of its sheets")
