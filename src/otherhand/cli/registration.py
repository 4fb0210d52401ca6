"""`otherhand register` and `amend`."""

from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit, say


def register(
    directory: Directory,
    review: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Have this model, a key under [models], read the design first.")
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Show the draft, or its review, and freeze nothing.")] = False,
    posted: Annotated[
        str | None, typer.Option(metavar="WHERE", help="Record where you posted the newest hash.")
    ] = None,
    trust: Annotated[
        list[str] | None, typer.Option(metavar="VAR", help="Let this variable's key go to the reviewer's server.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Freeze the design in PREREGISTRATION.md, and print the hash to post."""
    from otherhand.api.registration import register as freeze

    result = freeze(directory, review=review, draft=draft, posted=posted, trust=trust or (), on_warning=say)
    emit(result, as_json)


def amend(
    directory: Directory,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why the design changed, or what happened. It will be published.")
    ],
    note: Annotated[bool, typer.Option("--note", help="Record an unplanned event that changed no input.")] = False,
    as_json: AsJson = False,
) -> None:
    """Record a change to a registered study, or an unplanned event, and print the new hash."""
    from otherhand.api.registration import amend as record

    result = record(directory, reason, note=note)
    emit(result, as_json)
