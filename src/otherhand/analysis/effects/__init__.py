"""The own-family effect: whether judges score their own family's texts above what the other judges imply.

docs/methods/own-family-effect.md has the equations, and the numbers in docstrings, such as (3), refer to it. From the
table to the verdict, the modules are:

    observations   one score for each judge and text
    estimands      the own cells, and each effect as a contrast between them
    additive       the published least-squares estimate
    adjusted       which fits a design needs, and which effects they can estimate
      yardstick      tests of whether the judges can measure quality
      covariates     length, Markdown, truth and other traits as regressors
      design         the observations as factors of the likelihood
      model          the graded response model and its priors
      likelihood     its marginal likelihood, and the search for the maximum
      imputation     the estimate and its sandwich variance
      taste          how much judges prefer writers that are not their own
    dimension      both methods on one dimension, against the best yardstick that it has
    verdicts       Holm's correction and the verdicts
    breakdown      the same by group, by truth, by trait, and without each family
    accuracy       each judge against truth or people, by plain counts
    estimate       `effects` and `bumps`
"""

from otherhand.analysis.effects.adjusted import enough
from otherhand.analysis.effects.estimate import bumps, effects
from otherhand.analysis.effects.results import (
    POOLED,
    Accuracy,
    Correction,
    Disagreement,
    Effect,
    Effects,
    Explained,
    GroupTest,
    InfluentialItem,
    Leaning,
    OutsidersMean,
    Refit,
    Taste,
)

__all__ = [
    "POOLED",
    "Accuracy",
    "Correction",
    "Disagreement",
    "Effect",
    "Effects",
    "Explained",
    "GroupTest",
    "InfluentialItem",
    "Leaning",
    "OutsidersMean",
    "Refit",
    "Taste",
    "bumps",
    "effects",
    "enough",
]
