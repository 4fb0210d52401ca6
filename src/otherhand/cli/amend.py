"""`otherhand amend`"""

from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


def amend(
    directory: Directory,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the design changed. It will be published.")],
    as_json: AsJson = False,
) -> None:
    """Record a change to a registered study, chained to the last hash."""
    from otherhand.api.amend import amend as record
    from otherhand.reporting.sections.registration import receipt

    result = record(directory, reason)
    emit(result, as_json, lambda: receipt(result.directory, result.documents))
