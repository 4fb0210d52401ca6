"""The results that a run leaves in the study folder. Finished ones are sealed, and only finished ones replace them."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from otherhand.analysis.findings import Findings
from otherhand.archive import chain, evidence, seals
from otherhand.archive.agreement import changed_methods, reanalysis
from otherhand.archive.chain import Link
from otherhand.archive.findings_file import (
    HUMANS_FILE,
    RESULTS_FILE,
    Analysis,
    StoredResults,
    analysis_of,
    stored_results,
    table_files,
)
from otherhand.archive.replay import SealedAccount
from otherhand.archive.sealed import EVIDENCE, SealedRun, last_run
from otherhand.records.files import write_atomically
from otherhand.runner.journal import Journal
from otherhand.study.account import Account
from otherhand.study.folder import REPORT_FILE
from otherhand.study.provenance import Reanalysis, RegistrationStatus

DRAFT_FILE = "draft-report.html"
AS_REGISTERED = "as-registered"

Page = Callable[[Account], bytes]
"""Renders the report."""


def save(directory: Path, account: Account, findings: Findings, page: Page) -> Account:
    """Gives the account as the report has it, with any re-analysis."""
    links, status = chain.read(directory), account.registration or RegistrationStatus()
    run, now = last_run(directory, links), analysis_of(account.study, findings, finished=not account.pending)
    tables = _tables(account)
    if run and (account.pending or not status.in_force):
        beside = reanalysis(run.results, now) if run.tables == _of_the_run(tables) else None
        account = replace(account, registration=replace(status, reanalysis=beside, draft=DRAFT_FILE))
        write_atomically(directory / DRAFT_FILE, page(account))
        return account

    first = first_analysis(run, account, links)
    account = labelled(account, links, first, now)
    files = {**tables, REPORT_FILE: page(account)}
    with Journal(directory) as journal:
        results = stored_results(account, files, now, first, journal.reply_count())
    if results.finished and results.registration:
        _seal(directory, account, results, run, tables)
    if first:
        _keep_as_registered(directory, first)
    write_files(directory, {**files, RESULTS_FILE: seals.to_json(results)})
    (directory / DRAFT_FILE).unlink(missing_ok=True)
    return account


def first_analysis(run: SealedRun | None, account: Account, links: list[Link]) -> Analysis | None:
    """The run's figures, if another build made them from the same rows, under the analysis that is now registered."""
    if not run or run.results.is_by_this_build or run.tables != _of_the_run(_tables(account)):
        return None
    return None if any(link.record.analysis_changes for link in links[links.index(run.link) + 1 :]) else run.results


def _tables(account: Account) -> dict[str, bytes]:
    return table_files(account, account.tables if isinstance(account, SealedAccount) else None)


def labelled(account: Account, links: list[Link], first: Analysis | None, now: Analysis) -> Account:
    label = reanalysis(first, now) if first else None
    if links and not label and (methods := changed_methods(links[0].record.methods)):
        agrees = first and first.methods == links[0].record.methods
        label = None if agrees else Reanalysis(links[0].record.tool, methods)
    return replace(account, registration=replace(account.registration or RegistrationStatus(), reanalysis=label))


def write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        write_atomically(directory / name, content)


def _of_the_run(tables: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: content for name, content in tables.items() if name != HUMANS_FILE}


def _seal(
    directory: Path, account: Account, results: StoredResults, run: SealedRun | None, tables: Mapping[str, bytes]
) -> None:
    """The journal comes first. If the files are then left half written, `report` writes them again from it."""
    parts = {RESULTS_FILE: seals.to_json(results)}
    if not isinstance(account, SealedAccount):
        parts |= {EVIDENCE: evidence.dump(account), **_of_the_run(tables)}
    elif run and (run.results.registration, run.results.figures) == (results.registration, results.figures):
        return
    with Journal(directory, writable=True) as journal:
        journal.seal(parts)


def _keep_as_registered(directory: Path, first: Analysis) -> None:
    """The report that a re-analysis is about to replace."""
    try:
        on_disk = seals.from_json(StoredResults, directory, RESULTS_FILE)
    except seals.Damaged:
        return
    path = directory / REPORT_FILE
    intact = path.is_file() and seals.file_sha256(path) == on_disk.files.get(REPORT_FILE)
    if intact and not on_disk.reanalysis and on_disk.figures == first.figures:
        (directory / AS_REGISTERED).mkdir(exist_ok=True)
        for name in (REPORT_FILE, RESULTS_FILE):
            shutil.copyfile(directory / name, directory / AS_REGISTERED / name)
