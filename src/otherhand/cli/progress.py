"""Progress on standard error: bars in a terminal, and elsewhere a line as each model ends a stage."""

from typing import TYPE_CHECKING, Self

from otherhand.cli.common import say

if TYPE_CHECKING:
    from rich.progress import TaskID

    from otherhand.runner.options import Progress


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
