"""An account's texts, replies and tallies as bytes, so that a finished study needs no stage to be run again.

Records are stored by their fields' names. A field that a later version adds takes its default, and one that it drops
is passed over.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from io import BufferedReader, BytesIO
from typing import Any, TypeVar, get_type_hints

import zstandard
from pydantic import TypeAdapter

from otherhand.records.texts import Reading, Text
from otherhand.study.account import Account

_Row = TypeVar("_Row", Text, Reading)

_KEPT_ELSEWHERE = ("title", "study", "settings", "judgments", "side_tables", "spend", "events", "registration")
_FIELDS = [field.name for field in fields(Account) if field.name not in (*_KEPT_ELSEWHERE, "readings")]
_ROWS_A_LINE = 2000
_TEXT = "$text"


def dump(account: Account) -> bytes:
    """Compressed JSON Lines: the texts, then the readings, each in columns, then the rest. A text is stored once."""
    numbers: dict[Text, int] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, Text):
            return {_TEXT: numbers.setdefault(value, len(numbers))}
        return {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else [*value]

    def lines(name: str, kind: type[_Row], records: tuple[_Row, ...]) -> Iterator[bytes]:
        for start in range(0, len(records), _ROWS_A_LINE):
            rows = records[start : start + _ROWS_A_LINE]
            columns = {field.name: [getattr(row, field.name) for row in rows] for field in fields(kind)}
            yield compress(json.dumps([name, columns], default=plain).encode() + b"\n")

    compress = zstandard.ZstdCompressor().compress
    readings = list(lines("readings", Reading, account.readings))
    rest = json.dumps(["account", {name: getattr(account, name) for name in _FIELDS}], default=plain)
    return b"".join([*lines("texts", Text, tuple(numbers)), *readings, compress(rest.encode())])


def load(content: bytes) -> dict[str, Any]:
    """The fields of `Account` that `dump` stored."""
    texts: list[Text] = []
    readings: list[Reading] = []
    stream: Any = zstandard.ZstdDecompressor().stream_reader(BytesIO(content), read_across_frames=True)
    decoder = json.JSONDecoder(object_hook=lambda table: texts[table[_TEXT]] if _is_text(table) else table)
    for line in BufferedReader(stream):
        name, stored = decoder.decode(line.decode())
        if name == "texts":
            texts.extend(_records(Text, stored))
        elif name == "readings":
            readings += _records(Reading, stored)
    types = get_type_hints(Account)
    rest = {name: TypeAdapter(types[name]).validate_python(stored[name]) for name in _FIELDS if name in stored}
    return rest | {"readings": tuple(readings)}


def _is_text(table: Mapping[str, Any]) -> bool:
    return _TEXT in table and len(table) == 1


def _records(kind: type[_Row], columns: Mapping[str, list[Any]]) -> Iterator[_Row]:
    size = len(next(iter(columns.values())))
    return map(kind, *(columns.get(field.name) or [field.default] * size for field in fields(kind)))
