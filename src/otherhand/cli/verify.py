"""`otherhand verify`"""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, emit


def verify(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A study folder or a bundle.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Check the hashes, and work out every figure again from the rows. Exits 1 if anything has changed."""
    from otherhand.api.verify import verify as check
    from otherhand.reporting.screens.verification import verification

    result = check(directory)
    emit(result, as_json, lambda: verification(result))
    raise typer.Exit(0 if result.passed else 1)
