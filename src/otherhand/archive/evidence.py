"""An account's texts, replies and tallies as a ZIP of JSON files, so that a finished study runs no stage again.

Records are stored by their fields' names. A field that a later version adds takes its default, and one that it drops
is passed over.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from io import BytesIO
from typing import Any, TypeVar, get_type_hints
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import TypeAdapter

from otherhand.records.texts import Reading, Text
from otherhand.study.account import Account

_Row = TypeVar("_Row", Text, Reading)

_KEPT_ELSEWHERE = ("title", "study", "settings", "judgments", "side_tables", "spend", "events", "registration")
_FIELDS = [field.name for field in fields(Account) if field.name not in (*_KEPT_ELSEWHERE, "readings")]
_ROWS_A_FILE = 2000
_TEXT = "$text"
"""A text is stored once, and stands elsewhere as `{"$text": its number}`."""


def dump(account: Account) -> bytes:
    numbers: dict[Text, int] = {}
    archive = ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1)

    def plain(value: Any) -> Any:
        if isinstance(value, Text):
            return {_TEXT: numbers.setdefault(value, len(numbers))}
        return {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else [*value]

    def write(folder: str, records: Sequence[_Row]) -> dict[str, Sequence[_Row]]:
        files = {f"{folder}/{at}.json": records[at : at + _ROWS_A_FILE] for at in range(0, len(records), _ROWS_A_FILE)}
        for name, rows in files.items():
            columns = {field.name: [getattr(row, field.name) for row in rows] for field in fields(rows[0])}
            archive.writestr(name, json.dumps(columns, default=plain))
        return files

    with archive:
        archive.writestr("account.json", json.dumps({name: getattr(account, name) for name in _FIELDS}, default=plain))
        # An item's readings stand together, so that those of a few items are in a few files.
        order = {item: n for n, item in enumerate(dict.fromkeys(text.item for text in numbers))}
        readings = write("readings", sorted(account.readings, key=lambda reading: order.get(reading.text.item, -1)))
        items = {name: [*dict.fromkeys(reading.text.item for reading in rows)] for name, rows in readings.items()}
        archive.writestr("index.json", json.dumps({"texts": [*write("texts", [*numbers])], "readings": items}))
    return buffer.getvalue()


class SealedReadings(Sequence[Reading]):
    """What `dump` stored. It is the sequence of the readings, which are most of it, and are read as they are needed."""

    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(BytesIO(content))
        self._index = json.loads(self._archive.read("index.json"))
        self._texts: list[Text] = []
        for name in self._index["texts"]:
            self._texts.extend(self._records(Text, name))

    def account_fields(self) -> dict[str, Any]:
        stored, types = self._read("account.json"), get_type_hints(Account)
        rest = {name: TypeAdapter(types[name]).validate_python(stored[name]) for name in _FIELDS if name in stored}
        return rest | {"readings": self}

    def of_items(self, items: Collection[str]) -> Iterator[Reading]:
        names = (name for name, held in self._index["readings"].items() if any(item in items for item in held))
        return (reading for name in names for reading in self._records(Reading, name) if reading.text.item in items)

    def __iter__(self) -> Iterator[Reading]:
        return (reading for name in self._index["readings"] for reading in self._records(Reading, name))

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, at: Any) -> Any:
        return self._all[at]

    @cached_property
    def _all(self) -> tuple[Reading, ...]:
        return tuple(iter(self))

    def _read(self, name: str) -> Any:
        def resolved(table: dict[str, Any]) -> Any:
            return self._texts[table[_TEXT]] if _TEXT in table and len(table) == 1 else table

        return json.loads(self._archive.read(name), object_hook=resolved)

    def _records(self, kind: type[_Row], name: str) -> Iterator[_Row]:
        columns = self._read(name)
        size = len(next(iter(columns.values())))
        return map(kind, *(columns.get(field.name) or [field.default] * size for field in fields(kind)))
