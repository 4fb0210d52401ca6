"""`otherhand register`"""

from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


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
    from otherhand.api.register import register as freeze
    from otherhand.reporting.sections.registration import receipt

    result = freeze(directory, review=review, draft=draft, posted=posted, trust=trust or ())
    emit(result, as_json, lambda: receipt(result.directory, result.documents, result.review or result.draft))
