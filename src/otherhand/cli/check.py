"""`otherhand check`"""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, emit
from otherhand.errors import InputError
from otherhand.records.rewrites import Rules


def check(
    original: Annotated[Path, typer.Argument(metavar="ORIGINAL", help="A Markdown or plain text file.")],
    rewrite: Annotated[Path, typer.Argument(metavar="REWRITE", help="Its rewrite.")],
    protect: Annotated[str, typer.Option(metavar="KIND,...", help="The kinds of span that must be kept.")] = ", ".join(
        Rules.protect
    ),
    min_length: Annotated[float, typer.Option(help="As a share of the original's words.")] = Rules.min_length,
    max_length: Annotated[float, typer.Option(help="As a share of the original's words.")] = Rules.max_length,
    max_copied: Annotated[float, typer.Option(help="The share of prose 6-grams that may reappear.")] = Rules.max_copied,
    as_json: AsJson = False,
) -> None:
    """Check that a rewrite keeps its original's numbers, links, code and quotations, in other words."""
    from otherhand.api.check import check as compare
    from otherhand.fidelity.check import MAX_CHARS
    from otherhand.reporting.screens.check import check_blocks

    kinds = tuple(protect.replace(",", " ").split())
    rules = Rules(kinds, min_length, max_length, max_copied)  # type: ignore[arg-type]  # `Rules` checks them
    result = compare(_read(original, MAX_CHARS), _read(rewrite, MAX_CHARS), rules)
    emit(result, as_json, lambda: check_blocks(result))
    raise typer.Exit(0 if result.passed else 1)


def _read(path: Path, limit: int) -> str:
    """No more than it takes to see that the text is too long."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(limit + 1)
    except UnicodeDecodeError:
        raise InputError(path, "this is not UTF-8 text", "Save the file as UTF-8.") from None
