"""`otherhand sheet` and `humans`."""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


def sheet(
    directory: Directory,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The CSV file to write.", show_default=False)],
    texts: Annotated[int, typer.Option(help="How many texts, rounded up to keep writers and conditions even.")] = 120,
    as_json: AsJson = False,
) -> None:
    """Export a blinded, balanced subset of a study's texts for people to rate."""
    from otherhand.api import people as api

    made = api.sheet(directory, out, texts)
    emit(made, as_json)


def humans(
    directory: Directory,
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="One for each rater.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Read people's ratings back, and say which judges are nearer to them."""
    from otherhand.api import people as api
    from otherhand.reporting import humans as section

    results = api.humans(directory, *sheets)
    emit(results, as_json, lambda: section.screen(results.findings))
