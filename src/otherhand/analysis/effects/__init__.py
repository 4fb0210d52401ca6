"""The own-family effect: whether judges score their own family's texts above what the other judges imply."""

from otherhand.analysis.effects.estimate import bumps, effects
from otherhand.analysis.effects.results import POOLED, Correction, Effect, Effects, Leaning, OutsidersMean, Taste

__all__ = ["POOLED", "Correction", "Effect", "Effects", "Leaning", "OutsidersMean", "Taste", "bumps", "effects"]
