"""`otherhand humans`"""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


def humans(
    directory: Directory,
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="One for each rater.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Read people's ratings back, and say which judges are nearer to them."""
    from otherhand.api import humans as api
    from otherhand.reporting.sections import humans as section

    results = api.humans(directory, *sheets)
    emit(results, as_json, lambda: section.screen(results.findings))
