"""The own-family effect."""

from otherhand.analysis.effects.results import POOLED, Correction, Effect, Effects, Leaning, Standing, Taste
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments

__all__ = ["POOLED", "Correction", "Effect", "Effects", "Leaning", "Standing", "Taste", "bumps", "effects"]


def effects(judgments: Judgments, settings: Settings) -> Effects:
    return Effects()


def bumps(judgments: Judgments, settings: Settings, baseline: str) -> Effects:
    return Effects()
