"""`otherhand report`"""

from otherhand.cli.common import AsJson, Directory, emit


def report(directory: Directory, as_json: AsJson = False) -> None:
    """Rebuild a study's report from its journal, with no calls."""
    from otherhand.api import report as api

    results = api.report(directory)
    emit(results, as_json, results.screen)
