"""`otherhand sheet` and `humans`."""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli import reading
from otherhand.cli.common import AsJson, Export, Markdown, emit
from otherhand.readers.options import Keywords

Source = Annotated[
    Path,
    typer.Argument(metavar="DIR|FILE", help="A study, or a table or log that holds the texts.", show_default=False),
]


@reading.options
def sheet(
    source: Source,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The CSV file to write.", show_default=False)],
    reading_options: Keywords,
    texts: Annotated[
        int | None, typer.Option(help="How many texts. By default, as many as the question needs, and at least 120.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Export a blinded, balanced sample of the judged texts for people to rate."""
    from otherhand.api import people as api

    emit(api.sheet(source, out, texts, **reading_options), as_json)


@reading.options
def humans(
    source: Source,
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="One for each rater.", show_default=False)],
    reading_options: Keywords,
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the report as one HTML file.")] = None,
    markdown: Markdown = None,
    export: Export = None,
    as_json: AsJson = False,
) -> None:
    """Read the filled-in sheets, and say which judges the raters agree with."""
    from otherhand.api import people as api
    from otherhand.reporting import humans as section

    results = api.humans(source, *sheets, html=html, markdown=markdown, export=export, **reading_options)
    emit(results, as_json, lambda: [*results.screen(), *section.tables(results.findings)])
