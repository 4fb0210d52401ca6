"""`report`, `publish`, `lookup` and `verify`: what is made from a study's stored results."""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from otherhand.analysis.findings import Findings, analyse
from otherhand.archive import chain, outputs, verification
from otherhand.archive.bundle import (
    SUMS_FILE,
    Lookup,
    Published,
    data_files,
    pilot_file,
    refuse_to_overwrite,
    write_bundle,
)
from otherhand.archive.codes import LABELS, Codes, privacy_of
from otherhand.archive.findings_file import RESULTS_FILE, analysis_of, stored_results
from otherhand.archive.freezing import refuse_changes
from otherhand.archive.frozen import in_force
from otherhand.archive.public_chain import public_chain
from otherhand.archive.redaction import lengths_withheld, redact, redact_figures, redact_table, refuse_telling_looks
from otherhand.archive.replay import SealedAccount, replay
from otherhand.archive.sealed import last_run
from otherhand.archive.seals import sha256
from otherhand.records.csv_tables import csv_bytes, judgment_table
from otherhand.records.errors import InputError
from otherhand.records.files import locked
from otherhand.reporting.render import html
from otherhand.reporting.results import Results
from otherhand.study.account import Account
from otherhand.study.earlier import whole_earlier
from otherhand.study.folder import PILOT_FOLDER, REPORT_FILE, Folder, load
from otherhand.study.sources import sample
from otherhand.study.stages.reuse import REWRITES_FILE, save_rewrites


def report(directory: str | os.PathLike[str]) -> Results:
    """Write a study's `report.html` again: from its sealed rows if it has finished. No model is called."""
    folder = in_force(load(directory))
    account = replay(folder)
    if account.pending and all(reading.pending for reading in account.readings):
        if account.registration and (changed := account.registration.unregistered):
            remedy = "Undo the change, or record it with `otherhand amend` and run the study again."
            raise InputError(folder.path, f"no judgment fits the study as it now is ({'; '.join(changed)})", remedy)
        raise InputError(folder.path, "nothing has been judged yet", f"Start with `otherhand run {folder.path}`.")
    return write_results(folder, account)


def write_results(folder: Folder, account: Account) -> Results:
    findings = analyse(account.judgments, account.settings, account.side_tables)
    account = outputs.save(folder.path, account, findings, lambda shown: _page(findings, shown))
    is_saved = isinstance(account, SealedAccount) and (folder.path / REWRITES_FILE).exists()
    if not (is_saved or account.pending) and account.registration and account.registration.in_force:
        save_rewrites(folder, account.originals, account.rewriting)
    return Results(findings, account, directory=folder.path)


def _page(findings: Findings, account: Account) -> bytes:
    return html.page(Results(findings, account).document()).encode()


def publish(
    directory: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    show_looks: bool = False,
    show_hashes: bool = False,
) -> Published:
    """Write a finished study's bundle to the new folder `out`. Items are private unless `[publish]` says otherwise.

    `show_looks` says which private items were in each interim analysis or pilot, even where they are few.
    `show_hashes` publishes a format-1 registration as it is, although its hashes can confirm a guess at an input.
    """
    folder, out = in_force(load(directory)), Path(out)
    refuse_to_overwrite(out)
    with locked(folder.path):
        refuse_changes(folder, links := chain.read(folder.path))
        account, texts = replay(folder), sample(folder)
        if account.pending or not links:
            raise InputError(folder.path, "the study has not finished", f"Use `otherhand run {folder.path}` first.")
        privacy = privacy_of(folder.study, texts, account.judgments, Codes(folder.path, create=True))
        if not (show_looks or folder.study.has_secret_order):
            refuse_telling_looks(account.judgments, privacy)
        files, status = public_chain(folder.path, links, privacy, as_written=show_hashes)
        shown = replace(redact(account, privacy), registration=status)
        findings = analyse(shown.judgments, shown.settings, shown.side_tables)
        now = analysis_of(shown.study, findings, finished=True)
        first = outputs.first_analysis(last_run(folder.path, links), account, links)
        first = first and redact_figures(first, privacy)
        shown = outputs.labelled(shown, links, first, now)
        files |= data_files(shown) | pilot_file(folder.path / PILOT_FOLDER, texts, privacy, show_all=show_looks)
        if earlier := whole_earlier(folder):
            files["earlier-judgments.csv"] = csv_bytes(judgment_table(redact_table(earlier, privacy, account)))
        files[REPORT_FILE] = _page(findings, shown)
        sums = write_bundle(out, files, stored_results(shown, files, now, first))
    return Published(
        directory=out,
        sha256=sha256(sums),
        files=tuple(sorted([*files, RESULTS_FILE, SUMS_FILE])),
        public_items=len(privacy.public),
        private_items=shown.private_items,
        lengths_withheld=lengths_withheld(shown),
        coded_labels=tuple(name for name in LABELS if shown.judgments.names(name) != account.judgments.names(name)),
        registration_redacted=status.documents[0].redacted,
    )


def lookup(directory: str | os.PathLike[str], item: str) -> Lookup:
    """One item's rows and the code that they were published under, for an author who asks. Nothing of any other."""
    folder = in_force(load(directory))
    texts = sample(folder)
    if all(text.item != item for text in texts):
        raise InputError(item, "no such item is in the study's sample", "Give its id as the texts file has it.")
    codes, account = Codes(folder.path), replay(folder)
    rows = judgment_table(account.judgments).filter(pl.col("item") == item).to_dicts()
    name = privacy_of(folder.study, texts, account.judgments, codes).name(item)
    return Lookup(item, name, tuple(rows), tuple(e for e in account.exclusions if e.item == item))


def verify(directory: str | os.PathLike[str]) -> verification.Verification:
    """Check a study folder or a bundle: its chain of hashes, its files, and every figure against the rows. Offline."""
    return verification.verify(Path(directory))
