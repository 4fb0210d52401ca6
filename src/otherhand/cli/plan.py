"""`otherhand plan`"""

from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


def plan(
    directory: Directory,
    batch: Annotated[bool, typer.Option("--batch", help="Price the makers' batch services.")] = False,
    as_json: AsJson = False,
) -> None:
    """Forecast what a study will cost and what it can find."""
    from otherhand.api import plan as api
    from otherhand.reporting.screens.plan import plan_blocks

    result = api.plan(directory, batch=batch)
    emit(result, as_json, lambda: plan_blocks(result))
