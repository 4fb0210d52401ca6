"""What the commands share. Like all of `cli/`, it imports nothing heavy until a command runs."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from otherhand.records.errors import InputError
from otherhand.records.results import Shown

if TYPE_CHECKING:
    from otherhand.reporting.document import Block

Directory = Annotated[Path, typer.Argument(metavar="DIR", help="The study folder.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
Markdown = Annotated[Path | None, typer.Option(metavar="OUT", help="Write the report as Markdown.")]
Export = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Write each figure as SVG and each table as CSV, Markdown and LaTeX. "
        "The LaTeX tables need the array, booktabs, graphicx and longtable packages.",
    ),
]


def emit(result: Shown, as_json: bool, screen: Callable[[], Sequence["Block"]] | None = None) -> None:
    """The result on standard output, which carries nothing else."""
    if as_json:
        typer.echo(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        from otherhand.reporting.render.terminal import show

        show((screen or result.screen)())


def say(message: str) -> None:
    """A remark or an error on standard error. It may hold users' or models' text."""
    from otherhand.reporting.render.text import visible

    typer.echo(visible(message), err=True)


def assignments(flag: str, given: Sequence[str] | None) -> dict[str, str]:
    """The values of an option that takes `NAME=VALUE` and can be repeated."""
    if bad := [entry for entry in given or () if not entry.rpartition("=")[0].strip()]:
        raise InputError(flag, f"{bad[0]!r} is not in the form NAME=VALUE", "See --help.")
    return {name.strip(): value.strip() for name, _, value in (entry.rpartition("=") for entry in given or ())}
