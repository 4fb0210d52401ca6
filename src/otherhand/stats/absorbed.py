"""Least squares with a baseline for every text, where rows come in few kinds.

All rows of one kind have the same regressors, so the rows are read once, into cross-products of kinds. Any number of
models can then be fitted at a cost that depends on the kinds and the items alone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack

from otherhand.stats.clustered import Floats, Integers
from otherhand.stats.codes import dummies

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Rank:
    """What a design can tell about some terms, once its baselines are fitted."""

    blind: Floats
    """Orthonormal columns: the changes to the terms that no data from this design could show."""

    def identifies(self, contrasts: Floats) -> NDArray[np.bool_]:
        """For each row of weights on the terms."""
        return np.asarray(np.abs(contrasts @ self.blind).max(axis=-1, initial=0) < 1e-6)


@dataclass(frozen=True)
class LinearFit:
    coefficients: Floats
    """NaN where the design does not identify one."""
    influence: Floats
    """Terms by items, raised by the usual correction for the parameters that the items do not absorb."""


class Absorbed:
    """Rows are sorted by text; `starts` gives each text's first row and `item` its item. `size` is items by kinds."""

    def __init__(self, starts: Integers, item: Integers, kind: Integers, score: Floats, size: tuple[int, int]) -> None:
        items, kinds = size
        bounds = np.append(starts, len(kind)).astype(kind.dtype)
        sizes = np.diff(bounds)
        shape = (len(starts), kinds)
        self._rows = int(sizes[sizes > 1].sum())
        self._share = 1 / sizes
        self._items = dummies(item, items).T.tocsr()
        self._texts = csr_array((np.ones(len(kind)), kind, bounds), shape)
        centred = np.repeat(np.add.reduceat(score, starts) * -self._share, sizes)
        centred += score
        self._scores = self._items @ csr_array((centred, kind, bounds), shape)
        del centred
        self._counts = self._items @ self._texts
        shared = csr_array((np.repeat(self._share, sizes), kind, bounds), shape)
        self.items = int(np.count_nonzero(self._items @ (sizes > 1)))
        """Those that have a text with two scores."""
        self._gram = diags_array(self._counts.sum(axis=0)) - self._texts.T @ shared

    def items_with(self, kinds: csr_array | NDArray[np.bool_]) -> Integers:
        """For each column's set of kinds, how many items have a row of one of them."""
        return np.asarray((self._counts @ csr_array(kinds)).count_nonzero(axis=0))

    def rank(self, baselines: csr_array, terms: csr_array) -> Rank:
        """Both designs have a row for each kind."""
        return self._partial(baselines, terms)[0]

    def fit(self, baselines: csr_array, terms: csr_array) -> LinearFit:
        rank, weights, design, inverse, parameters = self._partial(baselines, terms)
        fitted = design @ (inverse @ (design.T @ self._scores.sum(axis=0)))
        means = (self._texts @ fitted) * self._share
        # Residuals sum to zero in each text, so the regressors that multiply them need no centring.
        residuals = self._scores - self._counts * fitted + (self._items * means) @ self._texts
        correction = np.sqrt(max(self._rows - 1, 1) / max(self._rows - parameters - 1, 1))
        coefficients = np.where(rank.identifies(np.eye(terms.shape[1])), self._scores.sum(axis=0) @ weights, np.nan)
        return LinearFit(coefficients, correction * (residuals @ weights).T)

    def _partial(self, baselines: csr_array, terms: csr_array) -> tuple[Rank, Floats, csr_array, Floats, int]:
        design = hstack([terms, baselines], format="csr")
        values, vectors = np.linalg.eigh((design.T @ self._gram @ design).toarray())
        seen = values > TOLERANCE * max(values.max(), 1)
        inverse = (vectors[:, seen] / values[seen]) @ vectors[:, seen].T
        directions, sizes, _ = np.linalg.svd(vectors[: terms.shape[1], ~seen], full_matrices=False)
        weights = design @ inverse[:, : terms.shape[1]]
        return Rank(directions[:, sizes > 1e-6]), weights, design, inverse, int(seen.sum())
