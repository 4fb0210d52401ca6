"""How lenient each judge is, from the texts that judges share."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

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
    readers = np.bincount(text)[text]

    def within_text(values: Floats) -> Floats:
        return np.asarray(values - np.bincount(text, values)[text] / readers)

    design = totals(text, judge, 1 / np.sqrt(readers), (int(text.max()) + 1, judges))
    bread, circles = invert_links(gram(design, design))
    baselines = bread @ np.bincount(judge, within_text(scores), judges)
    return Leniency(baselines, circles, within_text(scores - baselines[judge]), bread)


def invert_links(links: Floats) -> tuple[Floats, Integers]:
    """The pseudo-inverse of a weighted graph's Laplacian, and each node's connected component."""
    _, circles = connected_components(sparse.csr_array(links), directed=False)
    together = circles[:, None] == circles
    null = together / together.sum(axis=1)
    return np.linalg.inv(np.diag(links.sum(axis=1)) - links + null) - null, circles
