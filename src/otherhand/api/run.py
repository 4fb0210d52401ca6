"""`run`: conduct a study, or resume it."""

import os

from otherhand.api.register import enforce
from otherhand.api.report import write_results
from otherhand.pipeline.conduct import OnFlags, conduct
from otherhand.pipeline.replay import with_history
from otherhand.pipeline.sources import called_models
from otherhand.report.results import Results
from otherhand.runner.options import OnProgress, Options
from otherhand.runner.runner import Runner
from otherhand.store.lock import locked
from otherhand.study.folder import load


def run(
    directory: str | os.PathLike[str],
    options: Options | None = None,
    *,
    yes: bool = False,
    on_progress: OnProgress = lambda _: None,
    on_flags: OnFlags = lambda _: None,
) -> Results:
    """Make the calls that the journal lacks, then write `judgments.csv` and `report.html`."""
    folder = load(directory)
    with locked(folder.path):
        folder = enforce(folder)
        with Runner(folder.path, called_models(folder), options, on_progress) as runner:
            account = conduct(folder, runner, on_flags=on_flags)
        return write_results(folder, with_history(account, folder))
