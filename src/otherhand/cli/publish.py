"""`otherhand publish`"""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


def publish(
    directory: Directory,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder for the bundle.", show_default=False)],
    show_looks: Annotated[
        bool, typer.Option("--show-looks", help="Publish each item's look, even where a look has few private items.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a bundle that anyone can verify. Items are private unless the study says otherwise."""
    from otherhand.api.publish import publish as write
    from otherhand.reporting.screens.publication import publication

    result = write(directory, out, show_looks=show_looks)
    emit(result, as_json, lambda: publication(result))
