"""Many estimates from the same items, with the covariances that contrasts between them need."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from otherhand.stats.clustered import Floats, Integers


@dataclass(frozen=True)
class Linear:
    """Estimates whose errors are sums over items: item i adds `parts[i] @ loadings` to them.

    That product is never formed, because with many items and many estimates it is dense where `parts` is not.
    """

    values: Floats
    parts: sparse.sparray
    loadings: Floats
    items: Integers
    """How many each estimate rests on."""

    def covariance(self, other: Self) -> Floats:
        """Clustered by item, and raised by n / (n - 1), so that a gap on shared items has the paired t's error."""
        left, right = (e.loadings * np.sqrt(e.items / np.maximum(e.items - 1, 1)) for e in (self, other))
        return np.asarray(left.T @ gram(self.parts, other.parts) @ right)

    def with_error(self, parts: sparse.sparray, loadings: Floats) -> Self:
        """The same values, allowing for one more source of error."""
        return replace(self, parts=sparse.hstack([self.parts, parts]), loadings=np.vstack([self.loadings, loadings]))


def totals(row: Integers, column: Integers, values: Floats, shape: tuple[int, int]) -> sparse.sparray:
    """A matrix in which values that share a row and a column add up."""
    return sparse.coo_array((values, (row, column)), shape=shape)


def gram(left: sparse.sparray, right: sparse.sparray) -> Floats:
    """`left.T @ right`. Dense arithmetic is many times quicker, so it is used wherever it costs no more memory."""
    if all(part.shape[0] * part.shape[1] <= 4 * part.nnz + 10**6 for part in (left, right)):
        dense = left.toarray()
        return np.asarray(dense.T @ (dense if right is left else right.toarray()))
    return np.asarray((left.tocsr().T @ right.tocsr()).toarray())
