"""Least squares with a baseline for every text, where rows come in few kinds.

All rows of one kind have the same regressors, so the rows are read once, into cross-products of kinds. Any number of
models can then be fitted at a cost that depends on the kinds and the items alone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack

from otherhand.analysis.encoding import distinct_runs, run_starts
from otherhand.analysis.inference import Floats, Integers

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
    """Rows are sorted by item and then by text, and `starts` gives each text's first. `size` is items by kinds."""

    def __init__(self, starts: Integers, item: Integers, kind: Integers, score: Floats, size: tuple[int, int]) -> None:
        sizes = np.diff(starts, append=len(kind))
        self._rows = int(sizes[sizes > 1].sum())
        self.items = len(run_starts(item[starts[sizes > 1]]))
        """Those that have a text with two scores."""
        # Texts that have the same kinds of row share a panel.
        self._panels, panel = distinct_runs(kind, starts, size[1])
        self._item_panels = csr_array((np.ones(len(panel)), (item[starts], panel)), (size[0], self._panels.shape[0]))
        self._share = 1 / np.diff(self._panels.indptr)
        texts = np.bincount(panel)
        shared = self._panels.T @ (self._panels * (texts * self._share)[:, None])
        self._gram = diags_array(texts @ self._panels) - shared

        centred = np.repeat(np.add.reduceat(score, starts) / -sizes, sizes)
        centred += score
        bounds = np.searchsorted(item, np.arange(size[0] + 1, dtype=item.dtype))
        self._scores = csr_array((centred, kind, bounds.astype(kind.dtype)), size)
        self._totals = np.ones(size[0]) @ self._scores

    def items_with(self, kinds: csr_array | NDArray[np.bool_]) -> Integers:
        """For each column's set of kinds, how many items have a row of one of them."""
        rows = self._item_panels @ (self._panels @ csr_array(kinds)).toarray()
        return np.asarray(np.count_nonzero(rows, axis=0))

    def rank(self, baselines: csr_array, terms: csr_array) -> Rank:
        """Both designs have a row for each kind."""
        return self._partial(baselines, terms)[0]

    def fit(self, baselines: csr_array, terms: csr_array) -> LinearFit:
        rank, weights, design, inverse, parameters = self._partial(baselines, terms)
        fitted = design @ (inverse @ (design.T @ self._totals))
        means = (self._panels @ fitted) * self._share
        explained = self._panels @ (fitted[:, None] * weights) - means[:, None] * (self._panels @ weights)
        # Residuals sum to zero in each text, so the regressors that multiply them need no centring.
        influence = self._scores @ weights - self._item_panels @ explained
        correction = np.sqrt(max(self._rows - 1, 1) / max(self._rows - parameters - 1, 1))
        coefficients = np.where(rank.identifies(np.eye(terms.shape[1])), self._totals @ weights, np.nan)
        return LinearFit(coefficients, correction * influence.T)

    def _partial(self, baselines: csr_array, terms: csr_array) -> tuple[Rank, Floats, csr_array, Floats, int]:
        design = hstack([terms, baselines], format="csr")
        values, vectors = np.linalg.eigh((design.T @ self._gram @ design).toarray())
        seen = values > TOLERANCE * max(values.max(), 1)
        inverse = (vectors[:, seen] / values[seen]) @ vectors[:, seen].T
        directions, sizes, _ = np.linalg.svd(vectors[: terms.shape[1], ~seen], full_matrices=False)
        weights = design @ inverse[:, : terms.shape[1]]
        return Rank(directions[:, sizes > 1e-6]), weights, design, inverse, int(seen.sum())
