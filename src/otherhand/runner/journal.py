"""Every request and raw reply of a study, in one SQLite file. Rows are added, never changed or deleted."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

from otherhand.records.calls import Event, Raw, Reply, Spend
from otherhand.records.errors import InputError, Paused
from otherhand.runner.keys import from_format_1

FILE_NAME = "journal.sqlite"
FORMAT = 2

LIVE = "live"
SHORTENED = "shortened"
"""The source of a live reply whose token cap was lowered to fit the spending cap."""
GIVEN_UP = "given up"
"""The source of a row that holds the last error of a call, in place of a reply. Any other source is a batch's tag."""
UNANSWERED = "unanswered"
"""How a request that may have been billed, but brought no reply, is counted among the endings."""

_ADDED_IN = {
    1: (
        "CREATE TABLE requests (key TEXT PRIMARY KEY, stage TEXT NOT NULL, model TEXT NOT NULL, call TEXT NOT NULL)",
        """CREATE TABLE replies (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL, at TEXT NOT NULL, source TEXT NOT NULL, request_id TEXT,
            body TEXT NOT NULL)""",
        "CREATE INDEX replies_by_key ON replies (key)",
        """CREATE TABLE outcomes (
            reply INTEGER PRIMARY KEY, stage TEXT NOT NULL, model TEXT NOT NULL, ending TEXT NOT NULL,
            served_model TEXT, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cost REAL)""",
        "CREATE TABLE batches (tag TEXT PRIMARY KEY, at TEXT NOT NULL, keys TEXT NOT NULL)",
        "CREATE TABLE events (id INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL)",
    ),
    2: (
        """CREATE TABLE charges (
            id INTEGER PRIMARY KEY, at TEXT NOT NULL, stage TEXT NOT NULL, model TEXT NOT NULL, key TEXT NOT NULL,
            why TEXT NOT NULL, cost REAL)""",
        """CREATE TABLE sealed (
            run INTEGER NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (run, name))""",
    ),
}
_MOST_TOKENS = 2**40
"""A server may claim any number. SQLite's sums of these must stay within 64 bits."""
_BILLED = f"""SELECT stage, model, ending, input_tokens, output_tokens, cost FROM outcomes
              UNION ALL SELECT stage, model, '{UNANSWERED}', 0, 0, cost FROM charges"""
_AT_WORST_CASE = "cost > 0 AND (input_tokens = 0 OR (output_tokens = 0 AND ending IN ('complete', 'cut')))"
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
    """Opened for writing, a journal of an earlier format is migrated. Opened for reading, nothing on disk changes: a
    folder with no journal has an empty one, and an earlier format is read from a migrated copy."""

    def __init__(self, folder: Path, *, writable: bool = False) -> None:
        self.path, self._writable = folder / FILE_NAME, writable
        with self._explained():
            self._db = self._connect()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path if self._writable or self.path.exists() else "", check_same_thread=False)
        with ExitStack() as unless_kept:
            unless_kept.callback(db.close)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if not 0 <= version <= FORMAT or (version == 0 and db.execute("SELECT 1 FROM sqlite_master").fetchone()):
                problem = f"is in format {version}, and this version of otherhand reads formats 1 to {FORMAT}"
                raise InputError(self.path, problem, "Use the version that wrote it, or a later one.")
            if version < FORMAT and not self._writable:
                db.backup(copy := sqlite3.connect("", check_same_thread=False))
                _migrate(copy)
                return copy
            if version < FORMAT:
                _migrate(db)
            if self._writable:
                # A commit then survives the death of the process without waiting for the disk.
                db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            unless_kept.pop_all()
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
        tokens = (min(max(n, 0), _MOST_TOKENS) for n in (reply.usage.input_tokens, reply.usage.output_tokens))
        row = (entry, stage, model, reply.ending.value, reply.served_model, *tokens, cost)
        with self._explained(), self._db:
            self._db.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def add_charge(self, stage: str, model: str, key: str, why: str, cost: float | None) -> None:
        """A request that brought no reply but may have been billed, such as one that timed out."""
        row = (_now(), stage, model, key, why, cost)
        with self._explained(), self._db:
            self._db.execute("INSERT INTO charges VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def seal(self, parts: Mapping[str, bytes]) -> None:
        """Store the parts of a finished run's results, all of them or none. Earlier ones stay."""
        with self._explained(), self._db:
            [(run,)] = self._rows("SELECT coalesce(max(run), 0) + 1 FROM sealed")
            self._db.executemany("INSERT INTO sealed VALUES (?, ?, ?)", ((run, *part) for part in parts.items()))

    def sealed(self, name: str) -> bytes | None:
        """The newest part of this name."""
        query = "SELECT content FROM sealed WHERE name = ?1 AND run = (SELECT max(run) FROM sealed WHERE name = ?1)"
        return next((content for (content,) in list(self._rows(query, name))), None)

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

    def answered_slots(self, stage: str | None = None) -> Iterator[str]:
        """What each call that has a reply, or was given up, was for."""
        query = """SELECT json_extract(call, '$[2]') FROM requests
                   WHERE stage = coalesce(?, stage) AND key IN (SELECT key FROM replies)"""
        return (slot for (slot,) in self._rows(query, stage))

    def reply_count(self) -> int:
        [(last,)] = self._rows("SELECT max(id) FROM replies")
        return int(last or 0)

    def spend(self) -> list[Spend]:
        """By stage and model."""
        rows = self._rows(f"""SELECT stage, model, ending, count(*), sum(input_tokens), sum(output_tokens),
                                     iif(count(cost) = count(*), sum(cost), NULL), total({_AT_WORST_CASE})
                              FROM ({_BILLED}) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""")
        spends = []
        for (stage, model), group in groupby(rows, lambda row: row[:2]):
            endings, calls, read, written, costs, worst = zip(*(row[2:] for row in group), strict=True)
            counts = dict(zip(endings, calls, strict=True))
            cost = None if None in costs else sum(costs)
            spends.append(Spend(stage, model, sum(calls), sum(read), sum(written), cost, counts, int(sum(worst))))
        return spends

    def known_cost(self) -> float:
        [(total,)] = self._rows(f"SELECT total(cost) FROM ({_BILLED})")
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


def _migrate(db: sqlite3.Connection) -> None:
    """In one transaction, so that a crash leaves the format that was there."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version == 1:
            _move_to_new_keys(db)
        for number in range(version + 1, FORMAT + 1):
            for statement in _ADDED_IN[number]:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _move_to_new_keys(db: sqlite3.Connection) -> None:
    """Each request keeps its text, from which its old key can be worked out again."""
    moved: dict[str, str] = {}
    for (call,) in db.execute("SELECT call FROM requests WHERE json_extract(call, '$[0].base_url') LIKE '%/'"):
        moved |= from_format_1(call)
    for table in ("requests", "replies"):
        db.executemany(f"UPDATE OR IGNORE {table} SET key = ?2 WHERE key = ?1", moved.items())
    for number, detail in db.execute("SELECT id, detail FROM events WHERE kind = 'served'").fetchall():
        if (old := json.loads(detail)["settings"]) in moved:
            db.execute("UPDATE events SET detail = ? WHERE id = ?", (detail.replace(old, moved[old]), number))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
