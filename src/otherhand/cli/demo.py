"""`otherhand demo`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, emit, say
from otherhand.cli.progress import Bars


def demo(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put the study.")] = Path("demo-study"),
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Audit the judgments of an earlier run instead. Needs no model.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run a real study on three small local models, with no key. The first run downloads 4.4 GB."""
    from otherhand.api import demo as api
    from otherhand.study.folder import REPORT_FILE

    if recorded:
        results = api.recorded()
        same = shlex.join(["otherhand", "audit", str(api.RECORDED), "--pair", api.HANDS, "--test", "sign_flip"])
        remark = f"This was: {same}"
    else:
        with Bars() as bars:
            results = api.demo(directory, on_start=say, on_progress=bars)
        remark = f"The report is {directory / REPORT_FILE}"
    emit(results, as_json, results.screen)
    say(remark)
