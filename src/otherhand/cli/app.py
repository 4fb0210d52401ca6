"""The `otherhand` command."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import otherhand
from otherhand.cli.audit import audit, compare
from otherhand.cli.common import say
from otherhand.cli.people import humans, sheet
from otherhand.cli.publishing import lookup, publish, report, verify
from otherhand.cli.registration import amend, register
from otherhand.cli.running import plan, run
from otherhand.cli.starting import demo, init
from otherhand.cli.tools import check, power
from otherhand.records.errors import OtherhandError

app = typer.Typer(
    help="Tells you whether an LLM judge is partial to its own family's writing, and what that does to your results.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and a key is one
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for _verb in (
    audit,
    compare,
    demo,
    init,
    plan,
    register,
    amend,
    run,
    report,
    publish,
    verify,
    lookup,
    sheet,
    humans,
    check,
    power,
):
    # Left to itself, Click cuts a summary off at the end of the line.
    app.command(short_help=(_verb.__doc__ or "").partition(". ")[0].rstrip(".") + ".")(_verb)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"otherhand {otherhand.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # A run keeps most of what it makes. Frequent collections, and a last one at exit, each cost a tenth of its CPU.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows could not otherwise carry a minus sign
    try:
        app(prog_name="otherhand")
    except OtherhandError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except MemoryError:
        say("otherhand: this machine ran out of memory. Close other programs, or use a sample of the items.")
        sys.exit(OtherhandError.exit_code)
    except OSError as error:
        say(f"{error.filename or 'otherhand'}: {error.strerror or error}. Check the path, rights and free space.")
        sys.exit(OtherhandError.exit_code)
