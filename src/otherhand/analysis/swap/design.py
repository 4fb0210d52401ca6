"""Which of a swap's judgments make up D, and what the registered test makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.grid import Grid, grid
from otherhand.analysis.swap.results import SwapJudge
from otherhand.analysis.swap.roles import roles
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments
from otherhand.stats.clustered import Floats
from otherhand.stats.swap_test import Decision, decide, own_preferences


@dataclass(frozen=True)
class Design:
    grid: Grid
    cast: tuple[SwapJudge, ...]
    hands: tuple[str, ...]
    settings: Settings

    def of_hands(self, scores: Floats) -> Floats:
        """[cell, hand's judge, hand]. Several judges of one hand count by their mean, and all must be there."""
        members = [[hand in judge.hands for judge in self.cast] for hand in self.hands]
        missing = np.full((len(scores), len(self.hands)), np.nan)
        return np.stack([scores[:, own].mean(axis=1) if any(own) else missing for own in members], axis=1)

    def contrast(self, scores: Floats) -> Floats:
        return np.asarray(own_preferences(self.of_hands(scores)).sum(axis=1))

    @cached_property
    def batches(self) -> list[Floats]:
        """The scores of the items with every judgment that D needs, look by look; no batch if there are none."""
        scores = self.grid.by_item(self.of_hands(self.grid.scores))
        whole = ~np.isnan(scores).any(axis=(1, 2))
        looks = self.grid.item_looks if self.settings.looks else np.ones(len(scores), dtype=np.int64)
        return [scores[whole & (looks == look)] for look in range(1, looks[whole].max(initial=0) + 1)]

    @cached_property
    def decision(self) -> Decision:
        return decide(self.batches, self.settings.test, self.settings.alpha, self.settings.looks)


def design_of(judgments: Judgments, settings: Settings) -> Design:
    """A hand with no judge at all is left out, if two others remain."""
    hands = settings.hands
    scores = grid(judgments, hands, _judges(judgments, hands))
    cast = roles(scores.judges, hands, judgments.lineage)
    judged = tuple(hand for hand in hands if any(hand in judge.hands for judge in cast))
    if 2 <= len(judged) < len(hands):
        return design_of(judgments, replace(settings, hands=judged))
    return Design(scores, cast, hands, settings)


def _judges(judgments: Judgments, hands: Sequence[str]) -> list[str]:
    """Those asked about the hands. One whose every call failed still counts, or another would take its place."""
    in_hands = pl.any_horizontal(pl.col("^writer(_a)?$").is_in(hands))
    tables = (table for table in (judgments.rows, judgments.failures) if {"writer", "writer_a"} & {*table.columns})
    asked = {judge for table in tables for judge in table.filter(in_hands)["judge"].unique().drop_nulls()}
    return sorted(asked - set(tiebreak_judges(judgments)))
