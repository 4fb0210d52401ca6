"""`otherhand report`"""

from otherhand.cli.common import AsJson, Directory, Export, Markdown, emit


def report(directory: Directory, markdown: Markdown = None, export: Export = None, as_json: AsJson = False) -> None:
    """Rebuild a study's report from its journal, with no calls."""
    from otherhand.api import report as api

    results = api.report(directory)
    if markdown:
        results.write_markdown(markdown)
    if export:
        results.export(export)
    emit(results, as_json, results.screen)
