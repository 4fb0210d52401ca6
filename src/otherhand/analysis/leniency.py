"""How lenient each judge is, from the texts that judges share; and the linked sets that any such comparison has."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from otherhand.analysis.encoding import Encoded
from otherhand.analysis.inference import Floats, Integers, gram, totals


@dataclass(frozen=True)
class Leniency:
    """The least-squares fit of score = text baseline + judge baseline."""

    baselines: Floats
    """(judges,) They sum to zero within a linked set, and cannot be compared between sets."""
    linked: Integers
    """(judges,) Those joined by a chain of shared texts have the same number."""
    bread: Floats
    """(judges, judges) Turns sums of residuals by judge into errors in the baselines."""


def fit_leniency(score: Floats, text: Integers, judge: Integers, judges: int) -> Leniency:
    readers = np.maximum(np.bincount(text), 1)
    design = totals(text, judge, (1 / np.sqrt(readers))[text], (len(readers), judges))
    bread, linked = invert_links(gram(design, design))
    return Leniency(bread @ np.bincount(judge, centred(score, text), judges), linked, bread)


_FITTED: WeakKeyDictionary[Encoded, Leniency] = WeakKeyDictionary()


def leniency_of(table: Encoded) -> Leniency:
    """From all of a table's ratings. The ranking and the diagnostics share the fit."""
    if table not in _FITTED:
        _FITTED[table] = fit_leniency(table.score, table.text, table.judge, len(table.judges))
    return _FITTED[table]


def centred(values: Floats, group: Integers) -> Floats:
    """Each value less the mean of its group."""
    return np.asarray(values - (np.bincount(group, values) / np.maximum(np.bincount(group), 1))[group])


def linked_sets(links: Floats) -> Integers:
    """The connected components of a symmetric graph, each numbered by its lowest node."""
    linked, lowest = np.full(len(links), -1), np.arange(len(links))
    while (linked != lowest).any():  # scipy's csgraph takes longer to import than most audits take to run
        linked, lowest = lowest, np.minimum(lowest, np.where(links > 0, lowest, len(links)).min(axis=1))
        lowest = lowest[lowest]
    return linked


def set_means(linked: Integers) -> Floats:
    """The matrix that replaces each entry of a vector by the mean of its linked set."""
    together = linked[:, None] == linked
    return np.asarray(together / together.sum(axis=1))


def laplacian(links: Floats) -> Floats:
    return np.asarray(np.diag(links.sum(axis=1)) - links)


def invert_links(links: Floats) -> tuple[Floats, Integers]:
    """The pseudo-inverse of a weighted graph's Laplacian, and each node's connected component."""
    linked = linked_sets(links)
    means = set_means(linked)
    return np.linalg.inv(laplacian(links) + means) - means, linked
