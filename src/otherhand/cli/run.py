"""`otherhand run`"""

from typing import TYPE_CHECKING

from otherhand.cli.common import AsJson, Directory, emit
from otherhand.cli.progress import Bars

if TYPE_CHECKING:
    pass


def run(directory: Directory, as_json: AsJson = False) -> None:
    """Run a study, or resume it. Writes judgments.csv and report.html in its folder."""
    from otherhand.api import run as api

    with Bars() as bars:
        results = api.run(directory, on_progress=bars)
    emit(results, as_json, results.screen)
