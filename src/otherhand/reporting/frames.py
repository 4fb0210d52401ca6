"""A result's lists of records as data frames, one for each list. Their names and columns follow from the types."""

from collections.abc import Iterator, Mapping
from dataclasses import Field, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin

import polars as pl

from otherhand.records.results import Interval, exported, plain

Path = tuple[Field[Any], ...]

_LABELS = ("dimension", "group", "condition", "arm", "name", "judge", "view")
_TYPES = {float: pl.Float64, Interval: pl.Float64, int: pl.Int64, bool: pl.Boolean}


def tables(kind: Any, path: Path = ()) -> dict[str, Path]:
    """The way to each list of records within `kind`, by its dotted name, such as `rankings.standings`."""
    found = {}
    for field in exported(kind):
        if inner := _record_type(field.type):
            if _is_list(field.type):
                found[".".join(step.name for step in (*path, field))] = (*path, field)
            found |= tables(inner, (*path, field))
    return found


def frame(result: object, path: Path) -> pl.DataFrame:
    """A row for each record. An interval takes two columns, and a nested record is led by the names of its parents."""
    types = {name: kind for field in exported(_record_type(path[-1].type)) for name, kind in _types(field).items()}
    rows = list(_rows(result, path, {}))
    table = pl.DataFrame(rows, strict=False, infer_schema_length=None) if rows else pl.DataFrame(schema=[*types])
    return table.cast({name: types.get(name, pl.String) for name, kind in table.schema.items() if kind == pl.Null})


def _types(field: Field[Any]) -> dict[str, Any]:
    """The type of each of a field's columns, for where no row has a value."""
    if (inner := _record_type(field.type)) and not _is_list(field.type):
        return {f"{field.name}_{name}": kind for part in exported(inner) for name, kind in _types(part).items()}
    return dict.fromkeys(_cells(field, None), _TYPES.get(_choices(field.type)[0], pl.String))


def _rows(record: object, path: Path, labels: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if not path:
        kind: Any = type(record)
        cells = (_cells(field, getattr(record, field.name)) for field in exported(kind))
        yield {**labels, **{name: cell for columns in cells for name, cell in columns.items()}}
        return
    step, value = path[0], getattr(record, path[0].name)
    for inner in value or () if _is_list(step.type) else filter(None, [value]):
        named = {name: getattr(inner, name) for name in _LABELS if hasattr(inner, name) and path[1:]}
        yield from _rows(inner, path[1:], {**labels, **named})


def _cells(field: Field[Any], value: Any) -> dict[str, Any]:
    if Interval in _choices(field.type):
        return dict(zip((f"{field.name}_low", f"{field.name}_high"), plain(value) or (None, None), strict=True))
    if not (inner := _record_type(field.type)):
        return {field.name: plain(value)}
    if _is_list(field.type):
        return {}
    parts = (_cells(part, getattr(value, part.name, None)) for part in exported(inner))
    return {f"{field.name}_{name}": cell for columns in parts for name, cell in columns.items()}


def _choices(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if isinstance(hint, UnionType) else (hint,)


def _is_list(hint: Any) -> bool:
    return any(get_origin(choice) is tuple for choice in _choices(hint))


def _record_type(hint: Any) -> Any:
    """The dataclass that a field holds, alone or in a tuple. None if it holds anything else."""
    held = (get_args(choice)[0] if get_origin(choice) is tuple else choice for choice in _choices(hint))
    return next(filter(is_dataclass, held), None)
