"""`otherhand init`"""

import shlex
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, Directory, emit


def init(
    directory: Directory,
    template: Annotated[str, typer.Option(help="The design: swap, framing or panel.")] = "swap",
    as_json: AsJson = False,
) -> None:
    """Start a study folder."""
    from otherhand.api import init as api
    from otherhand.report.document import Command, Paragraph

    started = api.init(directory, template)
    advice = f"Wrote {', '.join(started.files)} in {directory}. Name your models in study.toml, then:"
    commands = [Command(shlex.join(["otherhand", verb, str(directory)])) for verb in ("plan", "run")]
    emit(started, as_json, lambda: [Paragraph(advice), *commands])
