"""`otherhand sheet`"""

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
    from otherhand.api import sheet as api
    from otherhand.reporting.sections.humans import handed_out

    made = api.sheet(directory, out, texts)
    emit(made, as_json, lambda: handed_out(directory, made.path, made.instructions, made.texts, made.items))
