"""`report`: a study's results, from its journal."""

import os

from otherhand.analysis.findings import analyse
from otherhand.errors import InputError
from otherhand.pipeline.account import Account
from otherhand.pipeline.replay import replay
from otherhand.publishing.results import seal
from otherhand.registration.frozen import in_force
from otherhand.reporting.results import Results
from otherhand.store.tables import judgment_table, write_csv
from otherhand.study.folder import JUDGMENTS_FILE, REPORT_FILE, Folder, load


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
