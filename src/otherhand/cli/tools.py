"""`otherhand check` and `power`."""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli.common import AsJson, emit
from otherhand.records.errors import InputError
from otherhand.records.texts import Rules


def check(
    original: Annotated[Path, typer.Argument(metavar="ORIGINAL", help="A Markdown or plain text file.")],
    rewrite: Annotated[Path, typer.Argument(metavar="REWRITE", help="Its rewrite.")],
    protect: Annotated[str, typer.Option(metavar="KIND,...", help="What a rewrite must keep unchanged.")] = ", ".join(
        Rules.protect
    ),
    min_length: Annotated[float, typer.Option(help="The fewest words, relative to the original.")] = Rules.min_length,
    max_length: Annotated[float, typer.Option(help="The most words, relative to the original.")] = Rules.max_length,
    max_copied: Annotated[
        float, typer.Option(help="The share of six-word runs that may be copied.")
    ] = Rules.max_copied,
    protect_names: Annotated[bool, typer.Option(help="Fail a rewrite that drops or changes a proper name.")] = True,
    as_json: AsJson = False,
) -> None:
    """Check that a rewrite keeps its original's numbers, links, code and quotations, in other words."""
    from otherhand.api.checking import check as compare
    from otherhand.fidelity.check import MAX_CHARS

    kinds = tuple(protect.replace(",", " ").split())
    # `Rules` checks the kinds.
    rules = Rules(kinds, min_length, max_length, max_copied, protect_names=protect_names)  # type: ignore[arg-type]
    result = compare(_read(original, MAX_CHARS), _read(rewrite, MAX_CHARS), rules)
    emit(result, as_json)
    raise typer.Exit(0 if result.passed else 1)


def _read(path: Path, limit: int) -> str:
    """No more than it takes to see that the text is too long."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(limit + 1)
    except UnicodeDecodeError:
        raise InputError(path, "this is not UTF-8 text", "Save the file as UTF-8.") from None


def power(
    items: Annotated[int, typer.Option(help="Items left after the rewrite check.", show_default=False)],
    effect: Annotated[
        float, typer.Option(help="The chance that one judge scores its own version a step higher.")
    ] = 0.2,
    noise: Annotated[float, typer.Option(help="The chance that noise moves a score by one step.")] = 0.1,
    base: Annotated[str, typer.Option(help="The share of items at each score, from low to high.")] = "0.5,0.4,0.1",
    test: Annotated[str, typer.Option(help="The registered test: sign-flip or sign.")] = "sign_flip",
    alpha: Annotated[float, typer.Option(help="The test's one-sided level.")] = 0.05,
    target: Annotated[float, typer.Option(help="The power that you want.")] = 0.8,
    looks: Annotated[int, typer.Option(help="Planned analyses, interim and final. --items is then the maximum.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Calculate the power of a swap study, and the number of items that it needs."""
    from otherhand.api import sizing as api

    result = api.power(items, effect, noise, base, test, alpha=alpha, target=target, looks=looks)
    emit(result, as_json)
