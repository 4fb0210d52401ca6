"""A study's account with no call: its sealed results if it has finished, and otherwise its journal replayed."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from otherhand.archive import chain, inputs
from otherhand.archive.changes import changed_files
from otherhand.archive.evidence import SealedReadings
from otherhand.archive.findings_file import read_tables
from otherhand.archive.sealed import SealedRun, last_run
from otherhand.archive.settings import private_files, quoted_files
from otherhand.archive.status import status
from otherhand.records.results import unexported
from otherhand.records.texts import Reading
from otherhand.runner.journal import Journal
from otherhand.runner.ledger import OfflineRunner
from otherhand.study.account import Account
from otherhand.study.conduct import conduct
from otherhand.study.folder import Folder
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.sheets import with_humans

_NO_BEARING_ON_ROWS = ("title", "question", "files", "predictions", "outcomes", "conflict", "publish")
_SCORING = ("scale", "fine", "ask", "answer_field", "dimensions", "tiebreaker")


@dataclass(frozen=True)
class SealedAccount(Account):
    tables: Mapping[str, bytes] = unexported(default_factory=dict)
    """The rows as they were sealed, by file."""

    def readings_of(self, items: Collection[str]) -> Iterator[Reading]:
        return (
            self.readings.of_items(items) if isinstance(self.readings, SealedReadings) else super().readings_of(items)
        )


@dataclass(frozen=True)
class History:
    """What a study's last finished run settled."""

    folder: Folder
    run: SealedRun | None

    @cached_property
    def account(self) -> Account | None:
        """None unless the study has finished, and nothing that bears on its rows has changed since."""
        if not self.run or not _gives_the_same_rows(self.folder, self.run):
            return None
        study, (judgments, side_tables) = self.folder.study, read_tables(self.run.results, self.run.tables)
        account = SealedAccount(
            title=study.title,
            study=study,
            settings=settings_of(study),
            judgments=judgments,
            side_tables=side_tables,
            tables=self.run.tables,
            **SealedReadings(self.run.evidence).account_fields(),
        )
        return with_history(account, self.folder)

    def revise(self, reading: Reading) -> Reading:
        """After an amendment, a reply that had a score keeps it, however today's parser reads it."""
        then = self._scored.get(_said(reading))
        return replace(reading, score=then.score, fine=then.fine, error=None) if then else reading

    @cached_property
    def _scored(self) -> dict[tuple[object, ...], Reading]:
        then, now = self.run.link.study.judge if self.run else None, self.folder.study.judge
        if not self.run or any(getattr(then, name) != getattr(now, name) for name in _SCORING):
            return {}
        return {_said(r): r for r in SealedReadings(self.run.evidence) if r.reply and r.score is not None}


def _said(reading: Reading) -> tuple[object, ...]:
    return reading.judge, reading.text, reading.second, reading.dimension, reading.repeat, reading.reply


def history(folder: Folder) -> History:
    """Raises if the journal is missing, empty or older than the results."""
    return History(folder, last_run(folder.path, chain.read(folder.path)))


def replay(folder: Folder) -> Account:
    past = history(folder)
    if past.account:
        return past.account
    with Journal(folder.path) as journal:
        account = conduct(folder, OfflineRunner(journal, folder.callable_models), revise=past.revise)
    return with_history(account, folder)


def with_history(account: Account, folder: Folder) -> Account:
    """Adds what was spent, what happened on the way, what was registered, and any ratings by people."""
    account = with_humans(account, folder.path)
    with Journal(folder.path) as journal:
        return replace(
            account, spend=tuple(journal.spend()), events=tuple(journal.events()), registration=status(folder)
        )


def _gives_the_same_rows(folder: Folder, run: SealedRun) -> bool:
    if not (changed := changed_files(folder, run.link.record)):
        return True
    study, registered = folder.study, inputs.files_of(folder.path, run.link.record)
    read = {*quoted_files(study), *(name for name, _ in private_files(study).values())}
    further = {Path(name).as_posix() for name in (*study.files, *run.link.study.files) if name not in read}
    sources = inputs.fetch(folder.path, registered[STUDY_FILE]), folder.inputs[STUDY_FILE]
    then, now = (_bearing_on_rows(tomllib.loads(source.decode("utf-8-sig"))) for source in sources)
    return then == now and set(changed) <= {STUDY_FILE, *further}


def _bearing_on_rows(settings: dict[str, Any]) -> str:
    """If a study may stop early, the analysis decides where. Order counts: the first outsider is the checker."""
    for name in (*_NO_BEARING_ON_ROWS, *["analysis"] * ("looks" not in settings.get("analysis", {}))):
        settings.pop(name, None)
    for model in settings["models"].values():
        model.pop("price", None)
        model.pop("api_key_env", None)
        model["base_url"] = model.pop("base_url", "").rstrip("/")
    return repr(settings)
