"""`publish`"""

import os
from pathlib import Path

from otherhand.analysis.findings import analyse
from otherhand.errors import InputError
from otherhand.pipeline.replay import replay
from otherhand.pipeline.sources import sample
from otherhand.publishing.bundle import SUMS_FILE, Published, refuse_to_overwrite, write_bundle
from otherhand.publishing.codes import Codes
from otherhand.publishing.redaction import Privacy, lengths_withheld, redact, refuse_telling_looks
from otherhand.registration import chain
from otherhand.registration.commitments import public_items
from otherhand.registration.freezing import refuse_changes
from otherhand.registration.frozen import in_force
from otherhand.registration.seals import file_sha256
from otherhand.reporting.results import Results
from otherhand.store.lock import locked
from otherhand.study.folder import load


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
