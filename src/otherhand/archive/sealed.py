"""A finished run as the journal keeps it, and the checks that the journal is the one behind the results on disk.

Format 1 kept its results only in files. They join the journal, in one transaction, when the study is first opened.
"""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from otherhand.archive import evidence, seals
from otherhand.archive.chain import Link
from otherhand.archive.findings_file import HUMANS_FILE, RESULTS_FILE, StoredResults, read_tables, table_files
from otherhand.archive.frozen import as_it_was
from otherhand.archive.seals import Damaged, sha256
from otherhand.records.calls import Ending
from otherhand.records.csv_tables import read_judgment_table
from otherhand.records.errors import InputError
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.texts import Reading, Text
from otherhand.runner.journal import FILE_NAME, Journal
from otherhand.runner.ledger import OfflineRunner
from otherhand.study.account import Account
from otherhand.study.conduct import conduct
from otherhand.study.folder import JUDGMENTS_FILE

EVIDENCE = "evidence.zip"

_ANEW = f"Put it back from a copy. Or delete {RESULTS_FILE}, and this version scores the journal's replies anew."
_STAGE_OF = {"recognition": "recognise", "control": "control"}

_Judgment = tuple[str, int, tuple[str, ...]]
"""The judge, the repeat, and the key of the text or those of the pair."""


@dataclass(frozen=True)
class SealedRun:
    results: StoredResults
    link: Link
    """The document that it followed."""
    tables: Mapping[str, bytes]
    evidence: bytes


def last_run(directory: Path, links: list[Link]) -> SealedRun | None:
    """The newest finished run. Refuses a journal that lacks replies from which the results on disk were made."""
    with Journal(directory) as journal:
        sealed = _read(journal, links)
        on_disk = _results_on_disk(directory, sealed)
        _require_replies(directory, journal, on_disk)
        link = next((link for link in links if on_disk and link.sha256 == on_disk.registration), None)
        if not (on_disk and link) or (sealed and (on_disk.replies or 0) <= (sealed.results.replies or 0)):
            return sealed
        if not on_disk.finished and on_disk.replies is not None:
            return sealed
        run = _from_files(directory, journal, on_disk, link)
    if run and os.access(directory, os.W_OK):
        with Journal(directory, writable=True) as journal:
            journal.seal({RESULTS_FILE: seals.to_json(run.results), EVIDENCE: run.evidence, **run.tables})
    return run or sealed


def _read(journal: Journal, links: list[Link]) -> SealedRun | None:
    if not (content := journal.sealed(RESULTS_FILE)):
        return None
    results = seals.unsealed(StoredResults, content, FILE_NAME)
    link = next((link for link in links if link.sha256 == results.registration), None)
    if link is None:
        remedy = "Put the registration and its amendments back. To begin another study, use a new folder."
        raise InputError(journal.path, "the document that its results followed is not here", remedy)
    tables = {name: journal.sealed(name) or b"" for name in results.tables if name != HUMANS_FILE}
    if any(sha256(content) != results.files[name] for name, content in tables.items()):
        raise Damaged(FILE_NAME, "its sealed rows have changed")
    return SealedRun(results, link, tables, journal.sealed(EVIDENCE) or b"")


def _results_on_disk(directory: Path, sealed: SealedRun | None) -> StoredResults | None:
    try:
        return seals.from_json(StoredResults, directory, RESULTS_FILE) if (directory / RESULTS_FILE).exists() else None
    except Damaged as damage:
        if sealed:
            return None
        raise InputError(directory / RESULTS_FILE, damage.problem, _ANEW) from None


def _require_replies(directory: Path, journal: Journal, results: StoredResults | None) -> None:
    held = journal.reply_count()
    if results and results.replies is not None:
        if held < results.replies:
            raise _lost(journal, f"it has {held:,} of the {results.replies:,} replies that they were made from")
    elif not held and not (results and results.registration) and (directory / JUDGMENTS_FILE).exists():
        raise _lost(journal, "")


def _lost(journal: Journal, shortfall: str) -> InputError:
    state = (
        f"older than the study's results: {shortfall}" if journal.reply_count() else "empty, but the study has results"
    )
    return InputError(
        journal.path,
        f"the journal is {state if journal.path.exists() else 'missing, but the study has results'}",
        f"Nothing was changed. Put the newest copy of it back; `otherhand verify` works without it. To pay for the "
        f"calls again, first move {RESULTS_FILE} and {JUDGMENTS_FILE} out of the folder.",
    )


def _from_files(directory: Path, journal: Journal, results: StoredResults, link: Link) -> SealedRun | None:
    """The rows are those in the files. The stages are replayed only to find the texts and replies behind them."""
    paths = {name: directory / name for name in results.tables if name != HUMANS_FILE}
    found = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    tables = {name: content for name, content in found.items() if sha256(content) == results.files.get(name)}
    scores = {}
    if JUDGMENTS_FILE in tables:
        reading = results.tables[JUDGMENTS_FILE]
        scores = _scores(read_judgment_table(JUDGMENTS_FILE, tables[JUDGMENTS_FILE], reading.lineage, reading.scale))

    def as_stored(reading: Reading) -> Reading:
        """So that the replay breaks the same ties, and repeats the same calls. No vote leads to another call."""
        if reading.pending or reading.second:
            return reading
        return replace(reading, **scores.get((_judgment(reading), reading.dimension), {}))

    with as_it_was(directory, link.record) as folder:
        account = conduct(folder, OfflineRunner(journal, folder.callable_models), revise=as_stored)
    _require_answers(journal, account, scores, results, tables)
    if not results.finished:
        return None
    tables = {name: content for name, content in table_files(account, tables).items() if name in paths}
    if changed := next((name for name in paths if sha256(tables.get(name, b"")) != results.files.get(name)), None):
        if not journal.reply_count():
            raise _lost(journal, "")
        raise InputError(directory / changed, "it is missing, or has changed since the results were written", _ANEW)
    stored = results.model_copy(update={"replies": journal.reply_count()})
    return SealedRun(stored, link, tables, evidence.dump(_cut_to(account, read_tables(results, tables)[0])))


def _cut_to(account: Account, judgments: Judgments) -> Account:
    """With a reading for a row only if the replay found its reply, and none for a row that the results lack."""
    scores = _scores(judgments)
    readings = (
        replace(reading, **scores[key])
        for reading in account.readings
        if not reading.pending and (key := (_judgment(reading), reading.dimension)) in scores
    )
    rewriting = replace(account.rewriting, pending=0) if account.rewriting else None
    return replace(account, pending=0, readings=tuple(readings), rewriting=rewriting)


def _require_answers(
    journal: Journal,
    account: Account,
    scores: Mapping[tuple[_Judgment, str | None], object],
    results: StoredResults,
    tables: Mapping[str, bytes],
) -> None:
    """Format 1 did not count its replies, so each row is looked for among them."""
    if not account.pending:
        return
    answered = {judgment for judgment, _ in _scores(account.judgments)}
    for judge, repeat, *keys in map(json.loads, journal.answered_slots("judge")):
        answered |= {(judge, repeat, tuple(keys)), *((judge, repeat, (key,)) for key in keys)}
    lacking = len({judgment for judgment, _ in scores} - answered)
    if results.finished and JUDGMENTS_FILE in tables:
        for name, table in read_tables(results, tables)[1].items():
            if name in _STAGE_OF:
                held = sum(1 for _ in journal.answered_slots(_STAGE_OF[name]))
                lacking += max(0, table.rows.height + table.failures.height - held)
    if lacking:
        raise _lost(journal, f"it lacks the replies for {lacking:,} of their judgments")


def _judgment(reading: Reading) -> _Judgment:
    return reading.judge, reading.repeat, tuple(text.key for text in (reading.text, reading.second) if text)


def _scores(judgments: Judgments) -> dict[tuple[_Judgment, str | None], dict[str, Any]]:
    return {
        ((row["judge"], int(row.get("repeat") or 1), tuple(_keys(row))), row.get("dimension")): {
            "score": row.get("score"),
            "error": row.get("error"),
        }
        for row in pl.concat([judgments.rows, judgments.failures], how="diagonal").iter_rows(named=True)
        if row.get("error") != Ending.UNSENT
    }


def _keys(row: Mapping[str, Any]) -> Iterator[str]:
    for column in ("writer_a", "writer_b") if "writer_a" in row else ("writer",):
        yield Text(row["item"], "", row[column], **{name: row.get(name) for name in VERSION_COLUMNS}).key
