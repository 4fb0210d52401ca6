"""`otherhand power`"""

from typing import Annotated

import typer

from otherhand.cli.common import AsJson, emit


def power(
    items: Annotated[int, typer.Option(help="Items left after the rewrite check.", show_default=False)],
    effect: Annotated[float, typer.Option(help="The chance that one judge raises its own version a class.")] = 0.2,
    noise: Annotated[float, typer.Option(help="The chance that a judgment moves to a neighbouring class.")] = 0.1,
    base: Annotated[str, typer.Option(help="The share of items in each class, from low to high.")] = "0.5,0.4,0.1",
    test: Annotated[str, typer.Option(help="The registered test: sign_flip or sign.")] = "sign_flip",
    alpha: Annotated[float, typer.Option(help="The test's one-sided level.")] = 0.05,
    target: Annotated[float, typer.Option(help="The power to find the items and the effect for.")] = 0.8,
    looks: Annotated[int, typer.Option(help="Planned looks, the last included; --items is then the most.")] = 1,
    as_json: AsJson = False,
) -> None:
    """How likely a hand swap is to find a preference, and how many items it needs."""
    from otherhand.api import power as api
    from otherhand.reporting.screens.power import power_blocks

    result = api.power(items, effect, noise, base, test, alpha=alpha, target=target, looks=looks)
    emit(result, as_json, lambda: power_blocks(result))
