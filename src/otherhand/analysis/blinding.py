"""A study's main result again, without the items in which a text names its own writer."""

from dataclasses import dataclass, replace

import polars as pl

from otherhand.analysis.effects import Effect, bumps, effects
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import Framing
from otherhand.analysis.swap.design import Primary
from otherhand.analysis.swap.preference import swap
from otherhand.records.judgments import Judgments
from otherhand.records.results import Result


@dataclass(frozen=True)
class WithoutSelfNaming(Result):
    """Not a registered test: with interim analyses, its intervals do not allow for the stop."""

    left_out: int
    """Items."""
    primary: Primary | None
    effects: tuple[Effect, ...]
    bumps: tuple[Effect, ...]


def without_self_naming(judgments: Judgments, framing: Framing | None, settings: Settings) -> WithoutSelfNaming | None:
    """None unless the table's `self_named` column marks some items. `judgments` are of the texts as written."""
    if "self_named" not in judgments.rows.columns:
        return None
    is_named = (pl.col("self_named") == "yes").fill_null(False)
    if not (left_out := judgments.rows.filter(is_named)["item"].n_unique()):
        return None
    rest, settings = replace(judgments, rows=judgments.rows.filter(~is_named)), replace(settings, looks=None)
    if rest.rows.is_empty():
        return WithoutSelfNaming(left_out, None, (), ())
    return WithoutSelfNaming(
        left_out,
        swap(rest, settings).primary if settings.hands else None,
        effects(rest, settings).effects,
        bumps(rest, settings, framing.baseline).effects if framing else (),
    )
