"""Errors meant for the user. Each carries the exit code that the CLI ends with."""

from collections.abc import Callable, Sequence


class OtherhandError(Exception):
    """Something that the user can put right; shown without a traceback."""

    exit_code = 2

    def reword(self, change: Callable[[str], str]) -> None:
        self.args = tuple(change(str(part)) for part in self.args)


class InputError(OtherhandError, ValueError):
    """Bad input, told as place, problem and remedy."""

    def __init__(self, place: object, problem: str, remedy: str) -> None:
        super().__init__(place, problem, remedy)
        self.place, self.problem, self.remedy = str(place), problem, remedy

    def reword(self, change: Callable[[str], str]) -> None:
        super().reword(change)
        self.place, self.problem, self.remedy = self.args

    def __str__(self) -> str:
        return f"{self.place}: {self.problem.rstrip('.')}. {self.remedy}"


class Paused(OtherhandError):
    """The run stopped with nothing lost, and running it again resumes it."""

    exit_code = 3


def some(names: Sequence[str], most: int = 8) -> str:
    """A short list for a message."""
    shown = ", ".join(name if len(name) <= 40 else f"{name[:39]}…" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
