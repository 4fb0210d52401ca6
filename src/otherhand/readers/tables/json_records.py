"""JSON and JSON Lines."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import from_json, to_json

from otherhand.readers import limits
from otherhand.readers.tables.table import RawTable, chosen, column_names, open_text, recognised
from otherhand.records.errors import InputError, some

_BATCH = 20_000
_DEEPEST_LIST = 4


def parse(place: object, data: str | bytes) -> Any:
    """Takes NaN, as Python writes it, and refuses nesting more than 200 deep."""
    try:
        return from_json(data)
    except ValueError as error:
        raise InputError(place, f"is not valid JSON ({error})", "Correct it, or export it again.") from error


def records(path: Path, encoding: str | None = None) -> Iterator[dict[str, Any]]:
    """The objects on a file's lines or in its array; or, if it is one object, that alone."""
    for number, value in enumerate(_values(path, encoding), 1):
        if not isinstance(value, dict):
            raise InputError(f"{path}, record {number}", "is not a JSON object", "Give one object for each row.")
        yield value


def _values(path: Path, encoding: str | None) -> Iterator[Any]:
    limits.check_size(path, limits.STREAMED_BYTES)
    with open_text(path, encoding, newline=None) as file:
        lines = enumerate(iter(partial(file.readline, limits.WHOLE_BYTES), ""), 1)
        number, first = next(((number, line) for number, line in lines if line.strip()), (1, ""))
        if first.lstrip().startswith("{") and first.rstrip().endswith("}"):
            yield from (parse(f"{path}, line {n}", line) for n, line in chain([(number, first)], lines) if line.strip())
        else:
            limits.check_size(path, limits.WHOLE_BYTES)
            document = parse(path, first + file.read())
            yield from document if isinstance(document, list) else [document]


def table_of(
    path: Path, objects: Iterator[dict[str, Any]], expected: Collection[str], sheet: str | None, rules: int
) -> RawTable:
    """Columns are the keys of all the objects. Those of an object within one are named `outer.inner`."""
    head = list(islice(objects, 2))
    rows = iter(_unwrapped(path, head[0], expected, sheet, rules)) if len(head) == 1 else chain(head, objects)
    frames: list[pl.DataFrame] = []
    names: dict[str, None] = {}
    height = filled = 0
    while batch := [_flat(row, rules) for row in islice(rows, _BATCH)]:
        names |= dict.fromkeys(chain.from_iterable(batch))
        limits.check(path, len(names), limits.COLUMNS, "different keys")
        height, filled = height + len(batch), filled + sum(map(len, batch))
        limits.check_density(path, height * len(names), filled)
        frames.append(pl.from_dicts(batch, dict.fromkeys(names, pl.String)) if names else pl.DataFrame())
    if not names:
        raise InputError(path, "has no rows", "Give one JSON object for each row.")
    frame = pl.concat(frames, how="diagonal")
    frame.columns = column_names(path, frame.columns)
    return RawTable(str(path), frame.lazy())


def _unwrapped(
    path: Path, document: dict[str, Any], expected: Collection[str], sheet: str | None, rules: int
) -> Iterable[dict[str, Any]]:
    """The rows of a lone object: a list of objects within it, its columns (as pandas writes them), or itself."""
    lists = dict(_lists(document, _DEEPEST_LIST if rules > 1 else 0))
    if sheet is not None and lists and sheet not in lists:
        raise InputError(path, f"has no list named {sheet!r}", f"Its lists are {some(list(lists))}.")
    if lists and (sheet or "item" not in document):
        known = {name: recognised(list(_flat(rows[0], rules)), expected) for name, rows in lists.items()}
        return lists[sheet or chosen(path, known, "lists", rules)]
    if not document or not all(isinstance(column, dict | list) for column in document.values()):
        return [document]
    columns = {name: v if isinstance(v, dict) else dict(enumerate(v)) for name, v in document.items()}
    first = next(iter(columns.values()))
    if any(column.keys() != first.keys() for column in columns.values()):
        raise InputError(path, "is neither a table nor a log in a known format", "Give one JSON object for each row.")
    return ({name: column[index] for name, column in columns.items()} for index in first)


def _lists(document: dict[str, Any], depth: int, prefix: str = "") -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each list of objects, named `outer.inner`."""
    for name, value in document.items():
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            yield prefix + name, value
        elif isinstance(value, dict) and depth:
            yield from _lists(value, depth - 1, f"{prefix}{name}.")


def _flat(row: dict[str, Any], rules: int, prefix: str = "") -> dict[str, str | None]:
    cells: dict[str, str | None] = {}
    for name, value in row.items():
        if isinstance(value, dict) and not prefix:
            cells |= _flat(value, rules, f"{name}.")
        elif not isinstance(value, dict | list):
            cells[prefix + name] = None if value is None else str(value)
        elif rules > 1 and isinstance(value, list) and not any(isinstance(entry, dict) for entry in value):
            cells[prefix + name] = to_json(value).decode()
    return cells
