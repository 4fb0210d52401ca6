"""`humans`: people's ratings, set beside the judges'."""

import os
from pathlib import Path

from otherhand.api.report import write_results
from otherhand.errors import InputError
from otherhand.pipeline.replay import replay
from otherhand.pipeline.sheets import RATINGS_FILE, collect, with_humans
from otherhand.registration.frozen import in_force
from otherhand.reporting.results import Results
from otherhand.store.tables import write_csv
from otherhand.study.folder import load


def humans(directory: str | os.PathLike[str], *sheets: str | os.PathLike[str]) -> Results:
    """Read the filled-in sheets, one for each rater, in place of any read before, and rebuild the report."""
    folder, paths = in_force(load(directory)), [Path(sheet) for sheet in sheets]
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("the sheets", "there must be one for each rater", "Name each filled-in sheet once.")
    account = replay(folder)
    if account.judgments.rows.is_empty():
        raise InputError(folder.path, "nothing has been judged yet", f"Start with `otherhand run {folder.path}`.")
    write_csv(collect(paths, account), folder.path / RATINGS_FILE)
    return write_results(folder, with_humans(account, folder.path))
