"""The `otherhand` command."""

import sys
from importlib import import_module
from pathlib import Path

import typer

from otherhand.cli.common import say
from otherhand.errors import OtherhandError

app = typer.Typer(
    help="Does your LLM judge favour its own writing, by how much, and does that change your result?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and a key is one
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for _path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if (
        _command := getattr(import_module(f"otherhand.cli.{_path.stem}"), _path.stem, None)
        if _path.stem != "app"
        else None
    ):
        app.command(_path.stem)(_command)


def main() -> None:
    try:
        app(prog_name="otherhand")
    except OtherhandError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"{error.filename or 'otherhand'}: {error.strerror or error}. Check the path, rights and free space.")
        sys.exit(OtherhandError.exit_code)
