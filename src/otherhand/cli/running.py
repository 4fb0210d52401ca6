"""`otherhand plan` and `run`, with progress on standard error."""

import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self

import typer

from otherhand.cli.common import AsJson, Directory, assignments, emit, say
from otherhand.records.errors import InputError

if TYPE_CHECKING:
    from rich.progress import TaskID

    from otherhand.runner.options import Progress
    from otherhand.study.blinding import Flag


class Bars:
    """A run's `on_progress`. It draws nothing until it is called, so a question can be asked before."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            progress.TextColumn("{task.fields[spent]}"),
            console=Console(stderr=True),
            redirect_stdout=False,
            refresh_per_second=4,
        )
        self._live = self._bars.console.is_terminal
        self._tasks: dict[tuple[str, str], TaskID] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._tasks:
            self._bars.stop()

    def __call__(self, progress: "Progress") -> None:
        spent = f"${progress.spent:,.2f} in all" if progress.spent else ""
        key = progress.stage, progress.model
        if progress.note:
            self._bars.console.out(_label(*key, progress.note), highlight=False)
        if not self._live:
            if progress.done == progress.total:
                say(f"{_label(*key)}: {progress.done:,} calls done  {spent}".rstrip())
            return
        if key not in self._tasks:
            self._bars.start()
            self._tasks[key] = self._bars.add_task(_label(*key), spent=spent)
        self._bars.update(self._tasks[key], completed=progress.done, total=progress.total, spent=spent)


def _label(*parts: str) -> str:
    from otherhand.reporting.render.text import one_line

    return one_line(", ".join(parts))


def plan(
    directory: Directory,
    batch: Annotated[bool, typer.Option("--batch", help="Use the prices of the providers' batch APIs.")] = False,
    as_json: AsJson = False,
) -> None:
    """Forecast what a study will cost and what it can find."""
    from otherhand.api import running as api

    result = api.plan(directory, batch=batch)
    emit(result, as_json)


def run(
    directory: Directory,
    pilot: Annotated[
        int | None, typer.Option(metavar="N", help="Run a pilot on N items, which is kept out of the results.")
    ] = None,
    concurrency: Annotated[int, typer.Option(help="The most calls at once, over all models.")] = 32,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="KEY=N", help="The most calls at once to one model.")
    ] = None,
    batch: Annotated[bool, typer.Option("--batch", help="Use the providers' batch APIs, at half price.")] = False,
    cap: Annotated[float | None, typer.Option(metavar="USD", help="Pause before the study costs more.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Pay up to the forecast without being asked.")] = False,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE", help="Allow the key in this environment variable to go to a custom server."),
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=SERVED", help="Accept replies from the model SERVED in place of the model KEY."),
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds that one call may take in all.")] = 600,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Retry each call that failed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a study, or resume it. Writes judgments.csv and report.html in its folder."""
    from otherhand.api import running as api
    from otherhand.runner.options import Options
    from otherhand.study.folder import REPORT_FILE

    limits = {key: _whole(value) for key, value in assignments("--limit", limit).items()}
    served = assignments("--accept", accept)
    options = Options(concurrency, limits, batch, cap, trust or (), served, timeout, retry_failed)
    if pilot is not None:
        with Bars() as bars:
            trial = api.pilot(
                directory, pilot, options, yes=yes or _confirm, on_progress=bars, on_flags=_warn, on_warning=say
            )
        emit(trial, as_json)
        return
    with Bars() as bars:
        results = api.run(directory, options, yes=yes or _confirm, on_progress=bars, on_flags=_warn, on_warning=say)
    emit(results, as_json)
    say(f"The report is {directory / REPORT_FILE}")


def _whole(value: str) -> int:
    if not value.isdecimal():
        raise InputError("--limit", f"{value} is not a whole number", "Give a number of calls, as in opus=4.")
    return int(value)


def _confirm(cost: str) -> bool:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # under polars' handler, Ctrl-C would wait for Enter
    say(f"{cost} Go ahead? [y/N]")
    return sys.stdin.readline().strip().casefold() in ("y", "yes")


def _warn(flags: Sequence["Flag"]) -> None:
    examples = "; ".join(f"{flag.item} by {flag.writer} says {flag.name}" for flag in flags[:3])
    say(f"Texts that name their own writer or maker cannot be judged blind. There are {len(flags):,}: {examples}.")
