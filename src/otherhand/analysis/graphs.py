"""Which judges or writers a chain of comparisons links, and least squares on such a graph."""

import numpy as np

from otherhand.analysis.inference import Floats, Integers, Mask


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


def reachable(edges: Mask, start: int) -> Mask:
    """The nodes at the end of some directed path from `start`, itself included."""
    reached = new = np.arange(len(edges)) == start
    while (new := edges[new].any(axis=0) & ~reached).any():
        reached = reached | new
    return np.asarray(reached)
