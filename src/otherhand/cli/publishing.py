"""`otherhand report`, `publish`, `lookup` and `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, Export, Markdown, emit


def report(directory: Directory, markdown: Markdown = None, export: Export = None, as_json: AsJson = False) -> None:
    """Write a study's report again from its stored results, with no calls."""
    from otherhand.api import publishing as api

    results = api.report(directory)
    if markdown:
        results.write_markdown(markdown)
    if export:
        results.export(export)
    emit(results, as_json)


def publish(
    directory: Directory,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder for the bundle.", show_default=False)],
    show_looks: Annotated[
        bool,
        typer.Option(
            "--show-looks", help="Show which private items were in each interim analysis or pilot, however few."
        ),
    ] = False,
    show_hashes: Annotated[
        bool,
        typer.Option(
            "--show-hashes",
            help="Publish a registration from 0.1 as it is. Its hashes can confirm a guess at an input.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a bundle that anyone can verify. Items are private unless the study says otherwise."""
    from otherhand.api.publishing import publish as write

    result = write(directory, out, show_looks=show_looks, show_hashes=show_hashes)
    emit(result, as_json)


def lookup(
    directory: Directory,
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The item's own id.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Show one item's rows and its code in the bundle, for an author who asks."""
    from otherhand.api.publishing import lookup as find

    result = find(directory, item)
    emit(result, as_json)


def verify(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A study folder or a bundle.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Check the hashes, and recompute the figures from the rows. Exits 1 if anything was changed."""
    from otherhand.api.publishing import verify as check

    result = check(directory)
    emit(result, as_json)
    raise typer.Exit(0 if result.passed else 1)
