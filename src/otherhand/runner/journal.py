"""Every request and raw reply of a study, in one SQLite file. Rows are added, never changed or deleted."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

from otherhand.records.calls import Event, Raw, Reply, Spend
from otherhand.records.errors import InputError, Paused

FILE_NAME = "journal.sqlite"
FORMAT = 1

LIVE = "live"
GIVEN_UP = "given up"
"""The source of a row that holds the last error of a call, in place of a reply. Any other source is a batch's tag."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE requests (key TEXT PRIMARY KEY, stage TEXT NOT NULL, model TEXT NOT NULL, call TEXT NOT NULL);
CREATE TABLE replies (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, at TEXT NOT NULL, source TEXT NOT NULL, request_id TEXT,
    body TEXT NOT NULL
);
CREATE INDEX replies_by_key ON replies (key);
CREATE TABLE outcomes (
    reply INTEGER PRIMARY KEY, stage TEXT NOT NULL, model TEXT NOT NULL, ending TEXT NOT NULL, served_model TEXT,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cost REAL
);
CREATE TABLE batches (tag TEXT PRIMARY KEY, at TEXT NOT NULL, keys TEXT NOT NULL);
CREATE TABLE events (id INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class DiskFull(Paused):
    """No reply can be kept, so no call may be made."""


class Asked(NamedTuple):
    key: str
    stage: str
    model: str
    call: str
    """JSON: the model's settings, the request, the slot and the attempt."""


@dataclass(frozen=True, slots=True)
class JournalEntry:
    id: int
    key: str
    source: str
    raw: Raw
    has_outcome: bool


class Journal:
    """Opened for reading, a folder with no journal has an empty one, and no file is made."""

    def __init__(self, folder: Path, *, writable: bool = False) -> None:
        self.path, self._writable = folder / FILE_NAME, writable
        with self._explained():
            self._db = self._connect()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path if self._writable or self.path.exists() else "", check_same_thread=False)
        (version,) = db.execute("PRAGMA user_version").fetchone()
        is_new = version == 0 and not db.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not is_new and version != FORMAT:
            db.close()
            problem = f"is in format {version}, and this version of otherhand reads format {FORMAT}"
            raise InputError(self.path, problem, "Use the version that wrote it, or a later one.")
        if self._writable:
            # A commit then survives the death of the process without waiting for the disk.
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        elif is_new:
            db.close()
            db = sqlite3.connect(":memory:", check_same_thread=False)
        if is_new:
            db.executescript(_SCHEMA)
        return db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._writable:
            # At rest the journal is one file, which can be copied, or read where nothing may be written.
            with suppress(sqlite3.Error):
                self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        self._db.close()

    def add_reply(self, asked: Asked, raw: Raw, source: str) -> int:
        with self._explained(), self._db:
            self._db.execute("INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?)", asked)
            row = (asked.key, _now(), source, raw.request_id, raw.body)
            return self._db.execute("INSERT INTO replies VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def add_outcome(self, entry: int, stage: str, model: str, reply: Reply, cost: float | None) -> None:
        """What a reply was taken to be, and what it cost at the prices of the day."""
        tokens = (reply.usage.input_tokens, reply.usage.output_tokens)
        row = (entry, stage, model, reply.ending.value, reply.served_model, *tokens, cost)
        with self._explained(), self._db:
            self._db.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def add_batch(self, tag: str, requests: Sequence[Asked]) -> None:
        with self._explained(), self._db:
            self._db.executemany("INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?)", requests)
            keys = json.dumps([asked.key for asked in requests])
            self._db.execute("INSERT INTO batches VALUES (?, ?, ?)", (tag, _now(), keys))

    def log(self, kind: str, **detail: object) -> None:
        with self._explained(), self._db:
            self._db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", (_now(), kind, json.dumps(detail)))

    def entries(self, keys: Iterable[str]) -> Iterator[JournalEntry]:
        """The replies to these calls, oldest first within each."""
        query = f"""SELECT id, key, source, body, request_id, reply IS NOT NULL
                    FROM replies LEFT JOIN outcomes ON reply = id WHERE key {_AMONG} ORDER BY key, id"""
        for entry, key, source, body, request_id, has_outcome in self._rows(query, json.dumps(list(keys))):
            yield JournalEntry(entry, key, source, Raw(body, request_id), has_outcome)

    def requests(self, keys: Iterable[str]) -> list[Asked]:
        return [Asked(*row) for row in self._rows(f"SELECT * FROM requests WHERE key {_AMONG}", json.dumps(list(keys)))]

    def batches(self, but: Iterable[str]) -> list[tuple[str, str, list[str]]]:
        """The tag, time and keys of each batch, except those with these tags."""
        rows = self._rows(f"SELECT * FROM batches WHERE tag NOT {_AMONG}", json.dumps(list(but)))
        return [(tag, at, json.loads(keys)) for tag, at, keys in rows]

    def events(self, kind: str | None = None) -> list[Event]:
        rows = self._rows("SELECT at, kind, detail FROM events WHERE kind = coalesce(?, kind) ORDER BY id", kind)
        return [Event(at, name, json.loads(detail)) for at, name, detail in rows]

    def has_replies(self, stage: str) -> bool:
        """Whether any model has answered in this stage, usably or not."""
        query = "SELECT 1 FROM requests JOIN replies USING (key) WHERE stage = ? AND source != ? LIMIT 1"
        return bool(list(self._rows(query, stage, GIVEN_UP)))

    def spend(self) -> list[Spend]:
        """By stage and model."""
        rows = self._rows("""SELECT stage, model, ending, count(*), sum(input_tokens), sum(output_tokens),
                                    iif(count(cost) = count(*), sum(cost), NULL)
                             FROM outcomes GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""")
        spends = []
        for (stage, model), group in groupby(rows, lambda row: row[:2]):
            endings, calls, read, written, costs = zip(*(row[2:] for row in group), strict=True)
            counts = dict(zip(endings, calls, strict=True))
            cost = None if None in costs else sum(costs)
            spends.append(Spend(stage, model, sum(calls), sum(read), sum(written), cost, counts))
        return spends

    def known_cost(self) -> float:
        [(total,)] = self._rows("SELECT total(cost) FROM outcomes")
        return float(total)

    def _rows(self, query: str, *values: object) -> Iterator[Any]:
        with self._explained():
            yield from self._db.execute(query, values)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise DiskFull(
                    f"{self.path}: the disk is full or failing ({error}). Free some space and run again to resume."
                ) from None
            remedy = "Check that it is readable and writable, or restore it from a copy: it holds every reply."
            raise InputError(self.path, f"cannot be used ({error})", remedy) from None


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
