"""The registry of log readers, and the choice among them by a file's content."""

import re
import shlex
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import chain
from pathlib import Path

from pydantic import ValidationError

from otherhand.readers import limits
from otherhand.readers.logs.graded import Graded, Reader, Record, Skipped, short_name
from otherhand.readers.logs.merging import Log, joined
from otherhand.readers.names import TOTALS
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables import delimited, json_records
from otherhand.readers.tables.formats import JSON_SUFFIXES, may_be_log
from otherhand.readers.tables.table import key
from otherhand.records.errors import InputError, some
from otherhand.records.plug_ins import loaded

ENTRY_POINTS = "otherhand.readers"
_OURS = (
    "inspect_ai:READER",
    "promptfoo:READER",
    "deepeval:READER",
    "ragas:READER",
    "mlflow:READER",
    "platforms:LANGSMITH",
    "platforms:LANGFUSE",
    "platforms:BRAINTRUST",
    "alpaca_eval:READER",
    "mt_bench:READER",
    "arena_hard:READER",
)
_WORDS = re.compile(r"[^\W\d]{2}")


class _WrongExport(InputError):
    """A tool's file that holds nothing to audit. In a folder, it may lie beside one that does."""


@cache
def readers() -> tuple[Reader, ...]:
    """Ours, then those of installed packages by name. The first that recognises a file reads it."""
    ours = [EntryPoint(name, f"{__package__}.{name}", ENTRY_POINTS) for name in _OURS]
    theirs = sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name)
    return tuple(loaded(point, Reader) for point in (*ours, *theirs))


def read_log(path: Path, options: ReadOptions) -> Log | None:
    """The judgments in a log, or in all the logs under a folder. None for a file that is no tool's log.

    `options` names at most one judge and one writer, which stand wherever the log names none.
    """
    files = [path]
    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if file.is_file() and may_be_log(file, options)]
    logs: list[Log] = []
    refusals = []
    for file in files:
        try:
            logs += filter(None, [_read(file, options)])
        except _WrongExport as refusal:
            refusals.append(refusal)
    if refusals and not logs:
        raise refusals[0]
    if path.is_dir() and not logs:
        table = path / "judgments.csv"
        remedy = f"For this study's judgments, give {table}." if table.is_file() else "Name the files to read."
        raise InputError(path, "is a folder with no evaluation log in it", remedy)
    passed_over = Log(notes=[f"Not read: {refusal.place}, which {refusal.problem}." for refusal in refusals[:5]])
    return joined([*logs, passed_over]) if logs else None


def _read(path: Path, options: ReadOptions) -> Log | None:
    reader, records = _opened(path, options)
    if reader is None:
        return None
    try:
        found = list(reader.read(records))
    except InputError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "a record"
        raise InputError(path, f"is not as {reader.name} writes it ({where}: {fault['msg']})", reader.export) from error
    except KeyError as error:
        raise InputError(path, f"is not as {reader.name} writes it (it lacks {error})", reader.export) from error
    except ValueError as error:
        raise _WrongExport(path, f"comes from {reader.name}, but {error}", reader.export) from error
    skipped = Counter(each.reason for each in found if isinstance(each, Skipped))
    graded = [each for each in found if isinstance(each, Graded)]
    if not graded:
        counts = ", ".join(f"{reason.replace('_', ' ')}: {number:,}" for reason, number in skipped.items())
        problem = f"comes from {reader.name}, but holds no score given by a model ({counts or 'nothing was scored'})"
        raise _WrongExport(path, problem, reader.export)
    log = Log(graded if reader.has_ids else _told_apart(graded), skipped)
    return _named(path, reader, _chosen(path, log, options), options)


def _told_apart(graded: list[Graded]) -> list[Graded]:
    """One question that a writer was asked about different passages or references is an item for each."""
    contexts = defaultdict(set)
    for g in graded:
        contexts[g.item, g.writer, g.judge].add(g.context)
    shared = {item for (item, _, _), different in contexts.items() if len(different) > 1}
    return [
        replace(g, item=short_name(" ".join(g.context.split()))) if g.item in shared and g.context else g
        for g in graded
    ]


def _opened(path: Path, options: ReadOptions) -> tuple[Reader | None, Iterator[Record]]:
    suffix = path.suffix.lower()
    if suffix == ".eval":
        from otherhand.readers.logs import eval_archive, inspect_ai

        return inspect_ai.READER, eval_archive.records(path)
    if suffix in JSON_SUFFIXES:
        records = json_records.records(path, options.encoding)
        first = next(records, {})
        records = chain([first], records)
    else:
        columns = [name for reader in readers() for name in reader.columns]
        names = delimited.header(path, columns, options.encoding)
        first = dict.fromkeys(names)
        # A header that repeats a name has no rows by name, but may still tell a reader which export this is.
        records = chain([first] if len(first) < len(names) else [], _rows(path, columns, options.encoding))
    # Whoever says which columns play which role has a table, though a tool wrote it.
    is_table = any(options.columns.values()) or options.score_columns or options.wide.keys() - {"dimension"}
    if is_table and not _is_nested(first):
        return None, records
    return next((reader for reader in readers() if reader.recognises(first)), None), records


def _is_nested(record: Record) -> bool:
    return any(isinstance(value, dict | list) for value in record.values())


def _rows(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Record]:
    limits.check_size(path, limits.WHOLE_BYTES)
    table = delimited.open_delimited(path, columns, encoding)
    rows = table.select(table.cell(name).alias(str(at)) for at, name in enumerate(table.columns)).iter_rows()
    names = [unicodedata.normalize("NFKC", name) for name in table.columns]
    for row in rows:
        cells = [cell and (cell.strip() or None) for cell in row]
        first, *others = [cell for cell in cells if cell] or [""]
        # A spreadsheet may have gained a remark on a row of its own, or a row of totals.
        if others and not (re.match(TOTALS, first) and not any(map(_WORDS.search, others))):
            yield dict(zip(names, cells, strict=True))


def _chosen(path: Path, log: Log, options: ReadOptions) -> Log:
    """The scores that the user named; else those known to be a model's; else the only one."""
    names = dict.fromkeys(str(graded.dimension) for graded in log.graded)
    if asked := options.wide.get("dimension"):
        wanted = {name for name in names if key(name) in map(key, asked)}
    else:
        wanted = {str(graded.dimension) for graded in log.graded if graded.by_model}
    others = [name for name in names if name not in wanted]
    if not others or (len(names) == 1 and not asked):
        return log
    if not wanted and not asked:
        option = shlex.join(["--dimension-columns", ",".join(others[:4])])
        problem = f"has the scores {some(others)}, and does not say which of them a model gave"
        raise InputError(path, problem, f"Name those that it gave, as in {option}.")
    kept = [graded for graded in log.graded if str(graded.dimension) in wanted]
    reason = "not_chosen" if asked else "not_model_graded"
    note = (
        f"Not known to be a model's scores, so left out: {some(others)}. Name those to read with --dimension-columns."
    )
    notes = [] if asked else [note]
    return Log(kept, log.skipped + Counter({reason: len(log.graded) - len(kept)}), notes, others)


def _named(path: Path, reader: Reader, log: Log, options: ReadOptions) -> Log:
    judge, writer = next(iter(options.judges), None), next(iter(options.writers), None)
    lacks = {} if judge or all(g.judge for g in log.graded) else {"--judge MODEL": "graded it"}
    lacks |= {} if writer or all(g.writer for g in log.graded) else {"--writer MODEL": "wrote its answers"}
    if lacks:
        missing = ", or the one that ".join(lacks.values())
        problem = f"comes from {reader.name}, and does not name the model that {missing}"
        raise InputError(path, problem, f"Add {' and '.join(lacks)}, once for all files or once for each.")
    graded = (
        g if g.judge and g.writer else replace(g, judge=g.judge or judge, writer=g.writer or writer) for g in log.graded
    )
    given = {"judge": judge, "writer": writer}
    unused = [
        f"--{role} {name} was not used for logs that name their own {role}."
        for role, name in given.items()
        if name and log.graded and not any(getattr(g, role) in (None, name) for g in log.graded)
    ]
    return replace(log, graded=list(graded), notes=[*log.notes, *unused])
