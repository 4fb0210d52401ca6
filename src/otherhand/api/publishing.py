"""`report`, `publish`, `lookup` and `verify`: what is made from a study's stored results."""

import os
from pathlib import Path

import polars as pl

from otherhand.analysis.findings import analyse
from otherhand.archive import chain, verification
from otherhand.archive.bundle import SUMS_FILE, Published, refuse_to_overwrite, write_bundle
from otherhand.archive.findings_file import seal
from otherhand.archive.freezing import public_items, refuse_changes
from otherhand.archive.frozen import in_force
from otherhand.archive.redaction import Codes, Lookup, Privacy, lengths_withheld, redact, refuse_telling_looks
from otherhand.archive.replay import replay
from otherhand.archive.seals import file_sha256
from otherhand.records.csv_tables import judgment_table, write_csv
from otherhand.records.errors import InputError
from otherhand.records.files import locked
from otherhand.reporting.results import Results
from otherhand.study.account import Account
from otherhand.study.folder import JUDGMENTS_FILE, REPORT_FILE, Folder, load
from otherhand.study.sources import sample


def report(directory: str | os.PathLike[str]) -> Results:
    """Rebuild a study's `judgments.csv` and `report.html`. No model is called."""
    folder = in_force(load(directory))
    account = replay(folder)
    if account.pending and all(reading.pending for reading in account.readings):
        if account.registration and (changed := account.registration.unregistered):
            remedy = "Undo the change, or record it with `otherhand amend` and run the study again."
            raise InputError(folder.path, f"no judgment fits the study since {', '.join(changed)} changed", remedy)
        raise InputError(folder.path, "nothing has been judged yet", f"Start with `otherhand run {folder.path}`.")
    return write_results(folder, account)


def write_results(folder: Folder, account: Account) -> Results:
    write_csv(judgment_table(account.judgments), folder.path / JUDGMENTS_FILE)
    findings = analyse(account.judgments, account.settings, account.side_tables)
    results = Results(findings, account)
    results.write_html(folder.path / REPORT_FILE)
    seal(folder, account, findings)
    return results


def publish(directory: str | os.PathLike[str], out: str | os.PathLike[str], *, show_looks: bool = False) -> Published:
    """Write a finished study's bundle to the new folder `out`. Items are private unless `[publish]` says otherwise.

    `show_looks` publishes the look at which each item came in, even where that leaves few candidates for a private one.
    """
    folder, out = in_force(load(directory)), Path(out)
    refuse_to_overwrite(out)
    with locked(folder.path):
        refuse_changes(folder, links := chain.read(folder.path))
        account = replay(folder)
        if account.pending or not links:
            raise InputError(folder.path, "the study has not finished", f"Use `otherhand run {folder.path}` first.")
        privacy = Privacy(public_items(folder.study, sample(folder)), Codes(folder.path, create=True))
        if not show_looks:
            refuse_telling_looks(account.judgments, privacy)
        shown = redact(account, privacy)
        findings = analyse(shown.judgments, shown.settings, shown.side_tables)
        files = write_bundle(folder.path, out, shown, findings, Results(findings, shown).write_html)
    digest = file_sha256(out / SUMS_FILE)
    return Published(out, digest, tuple(files), len(privacy.public), shown.private_items, lengths_withheld(shown))


def lookup(directory: str | os.PathLike[str], item: str) -> Lookup:
    """One item's rows and the code that they were published under, for an author who asks. Nothing of any other."""
    folder = in_force(load(directory))
    texts = sample(folder)
    if all(text.item != item for text in texts):
        raise InputError(item, "no such item is in the study's sample", "Give its id as the texts file has it.")
    privacy, account = Privacy(public_items(folder.study, texts), Codes(folder.path)), replay(folder)
    rows = judgment_table(account.judgments).filter(pl.col("item") == item).to_dicts()
    return Lookup(item, privacy.name(item), tuple(rows), tuple(e for e in account.exclusions if e.item == item))


def verify(directory: str | os.PathLike[str]) -> verification.Verification:
    """Check a study folder or a bundle: its chain of hashes, its files, and every figure against the rows. Offline."""
    return verification.verify(Path(directory))
