"""How lenient each judge is, from the texts that judges share."""

from dataclasses import dataclass

import numpy as np

from otherhand.stats.clustered import Floats, Integers
from otherhand.stats.linear import gram, totals


@dataclass(frozen=True)
class Leniency:
    """The least-squares fit of score = text baseline + judge baseline."""

    baselines: Floats
    """For each judge. They sum to zero within a circle, and cannot be compared between circles."""
    circles: Integers
    """Judges linked by a chain of shared texts have the same number here."""
    residuals: Floats
    bread: Floats
    """Turns sums of residuals by judge into errors in the baselines."""


def fit_leniency(scores: Floats, text: Integers, judge: Integers, judges: int) -> Leniency:
    readers = np.bincount(text)

    def within_text(values: Floats) -> Floats:
        return np.asarray(values - (np.bincount(text, values) / readers)[text])

    design = totals(text, judge, np.sqrt(1 / readers, dtype=float)[text], (len(readers), judges))
    bread, circles = invert_links(gram(design, design))
    baselines = bread @ np.bincount(judge, within_text(scores), judges)
    return Leniency(baselines, circles, within_text(scores - baselines[judge]), bread)


def invert_links(links: Floats) -> tuple[Floats, Integers]:
    """The pseudo-inverse of a weighted graph's Laplacian, and each node's connected component."""
    circles, lowest = np.full(len(links), -1), np.arange(len(links))
    while (circles != lowest).any():  # scipy's csgraph takes longer to import than most audits take to run
        circles, lowest = lowest, np.minimum(lowest, np.where(links > 0, lowest, len(links)).min(axis=1))
    together = circles[:, None] == circles
    null = together / together.sum(axis=1)
    return np.linalg.inv(np.diag(links.sum(axis=1)) - links + null) - null, circles
