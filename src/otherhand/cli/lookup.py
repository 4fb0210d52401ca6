"""`otherhand lookup`"""

from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


def lookup(
    directory: Directory,
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The item's own id.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Show one item's rows and its code in the bundle, for an author who asks."""
    from otherhand.api.lookup import lookup as find
    from otherhand.reporting.screens.publication import looked_up

    result = find(directory, item)
    emit(result, as_json, lambda: looked_up(result))
