"""`otherhand init` and `demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli import reading
from otherhand.cli.common import AsJson, Directory, emit, say
from otherhand.cli.running import Bars
from otherhand.readers.options import Keywords
from otherhand.records.errors import InputError


@reading.options
def init(
    directory: Directory,
    more: Annotated[list[Path] | None, typer.Argument(metavar="FILE", hidden=True)] = None,
    template: Annotated[str | None, typer.Option(help="The design: swap (the default), framing or panel.")] = None,
    sources: Annotated[
        list[Path] | None,
        typer.Option(
            "--from",
            metavar="FILE...",
            help="Evaluation logs, or a table with texts. Sets up a second opinion on them; with --template swap, a "
            "test in which two models reword them. The options below say how to read them.",
        ),
    ] = None,
    *,
    reading_options: Keywords,
    as_json: AsJson = False,
) -> None:
    """Start a study folder."""
    from otherhand.api import starting as api

    if more and not sources:
        raise InputError(more[0], "init takes one folder", "Put --from before any files to start from.")
    started = api.init(directory, template, [*(sources or ()), *(more or ())], **reading_options)
    emit(started, as_json)


def demo(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put the study.")] = Path("demo-study"),
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Audit the judgments of an earlier run instead. Needs no model.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run a real study on three small local models, with no key. The first run downloads 4.4 GB."""
    from otherhand.api import starting as api
    from otherhand.study.folder import REPORT_FILE

    if recorded:
        results = api.recorded()
        same = shlex.join(["otherhand", "audit", str(api.RECORDED), "--pair", api.HANDS, "--test", "sign_flip"])
        remark = f"This was: {same}"
    else:
        with Bars() as bars:
            results = api.demo(directory, on_start=say, on_progress=bars)
        remark = f"The report is {directory / REPORT_FILE}"
    emit(results, as_json)
    say(remark)
