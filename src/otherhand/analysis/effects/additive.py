"""The published method, equation (1): score = text baseline + judge baseline + own-family term.

It takes every judge to use the scale alike, leniency apart, so it is shown for comparison and never leads by default.
The adjusted method asks this regression which effects the design identifies.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from otherhand.analysis.arrays import distinct_runs, dummies, factorise, run_starts
from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.estimands import EffectEstimate, Estimand, Estimated, OwnCells, Term
from otherhand.analysis.inference import Floats

FEWEST_ITEMS = 5
TOLERANCE = 1e-9
FEW_TERMS = 16
"""Up to here, a dense array of profiles by terms is small, and far quicker than a product of sparse ones."""


class Additive:
    """Least squares with the texts' baselines absorbed.

    Observations of one profile have the same regressors, so they are read once, into cross-products of profiles. Any
    number of models can then be fitted at a cost that depends on the profiles and the clusters alone.
    """

    def __init__(self, cells: OwnCells) -> None:
        self.cells, data = cells, cells.data
        self._sizes = np.diff(data.starts, append=len(data.profile))
        self._compared = int(self._sizes[self._sizes > 1].sum())
        self.clusters = len(run_starts(data.cluster[data.starts[self._sizes > 1]]))
        """Those that have a text with two scores."""
        # Texts that have the same profiles share a panel. `_panels` is (panels, profiles).
        self._panels, panel = distinct_runs(data.profile, data.starts, len(data.counts))
        shape = data.clusters, self._panels.shape[0]
        self._cluster_panels = csr_array((np.ones(len(panel)), (data.cluster[data.starts], panel)), shape)
        self._share = 1 / np.diff(self._panels.indptr)
        self._texts = np.bincount(panel)

    def estimates(self, estimands: list[Estimand]) -> list[Estimated]:
        """One regression for each level: the families' terms are fitted together, and so are the judges'."""
        found: list[Estimated] = []
        for _, level in groupby(estimands, lambda estimand: (estimand.relation, estimand.level)):
            together = list(level)
            indicator = self.cells.indicator([estimand.terms for estimand in together])
            values, influences = self._fit(self._controls(together[0]), self.cells.regressors @ indicator)
            present = self.clusters_with(dummies(self.cells.of_side[0], self.cells.count) @ indicator)
            own = np.bincount(present.indices, minlength=len(together))
            for value, influence, count in zip(values, influences, own.tolist(), strict=True):
                if np.isnan(value):
                    found.append(reasons.CONFOUNDED)
                elif count < FEWEST_ITEMS:
                    found.append(reasons.few_items(count, FEWEST_ITEMS))
                else:
                    # The standard error is the usual one, over all clusters; only the degrees of freedom count own.
                    usual = self.clusters / (self.clusters - 1) * (count - 1) / count
                    found.append(EffectEstimate(float(value), influence * np.sqrt(usual), count))
        return found

    def clusters_with(self, profiles: csr_array) -> csr_array:
        """(clusters, sets): for each column's set of profiles, how many observations of them each cluster has."""
        return self._cluster_panels @ (self._panels @ profiles)

    def null_space(self, levels: Sequence[csr_array]) -> Floats:
        """(own cells, directions): the changes to their shifts that no data could show, beside these further terms."""
        return self._solve(hstack([self._baselines, *levels]), self.cells.regressors)[0]

    def identifies_sum(self, estimand: Estimand, terms: tuple[Term, ...], levels: Sequence[csr_array]) -> bool:
        """Whether one coefficient for all these terms is identified."""
        shared = self.cells.regressors @ self.cells.indicator([terms])
        return not self._solve(hstack([self._controls(estimand), *levels]), shared)[0].size

    @cached_property
    def _baselines(self) -> csr_array:
        """(profiles, regressors): each judge's level, with its response to position and, for a bump, to condition."""
        data = self.cells.data
        by_condition = data.by_judge(data.profiles.condition * (self.cells.by_condition and not data.votes))
        levels = dummies(data.profiles.judge, len(data.judges))
        return hstack([levels, data.position_terms(), by_condition], format="csr")

    def _controls(self, estimand: Estimand) -> csr_array:
        """The baselines, and what the estimand's terms are set against, so that a term's dummy is the difference."""
        cells = self.cells
        if cells.by_condition:
            shared, example = factorise(cells.judge, cells.is_self)
        elif estimand.relation == "self":
            shared, example = factorise(cells.data.families[0][cells.judge])
        else:
            return self._baselines
        return hstack([self._baselines, cells.regressors @ dummies(shared, len(example))], format="csr")

    @cached_property
    def _scores(self) -> csr_array:
        """(clusters, profiles): the sums of the scores, each less its text's mean."""
        data = self.cells.data
        centred = np.repeat(np.add.reduceat(data.score, data.starts) / -self._sizes, self._sizes)
        centred += data.score
        bounds = np.searchsorted(data.cluster, np.arange(data.clusters + 1, dtype=data.cluster.dtype))
        return csr_array((centred, data.profile, bounds.astype(data.profile.dtype)), (data.clusters, len(data.counts)))

    @cached_property
    def _totals(self) -> Floats:
        return np.asarray(np.ones(self._scores.shape[0]) @ self._scores)

    def _fit(self, controls: csr_array, terms: csr_array) -> tuple[Floats, Floats]:
        """The terms' coefficients, NaN where they are not identified; and their influences, (terms, clusters)."""
        null, design, inverse, rank = self._solve(controls, terms)
        of_terms = inverse[:, : terms.shape[1]]
        coefficients = inverse @ (design.T @ self._totals)
        fitted = design @ coefficients
        means = diags_array((self._panels @ fitted) * self._share)
        explained = self._panels @ (diags_array(fitted) @ design) - means @ (self._panels @ design)
        # Residuals sum to zero in each text, so the regressors that multiply them need no centring.
        if terms.shape[1] <= FEW_TERMS:
            influence = self._scores @ (design @ of_terms) - self._cluster_panels @ (explained @ of_terms)
        else:
            influence = (self._scores @ design - self._cluster_panels @ explained) @ of_terms
        influence *= np.sqrt(max(self._compared - 1, 1) / max(self._compared - rank - 1, 1))
        return np.where(np.abs(null).max(axis=1, initial=0) < 1e-6, coefficients[: terms.shape[1]], np.nan), influence.T

    def _solve(self, controls: csr_array, terms: csr_array) -> tuple[Floats, csr_array, Floats, int]:
        """The terms' null space; the design X, terms first; the pseudo-inverse of X'X within texts; and its rank."""
        design = hstack([terms, controls], format="csr")
        sums = self._panels @ design
        between = sums.T @ (diags_array(self._texts * self._share) @ sums)
        within = design.T @ (diags_array(self.cells.data.counts.astype(float)) @ design) - between
        values, vectors = np.linalg.eigh(within.toarray())
        seen = values > TOLERANCE * max(values.max(), 1)
        inverse = (vectors[:, seen] / values[seen]) @ vectors[:, seen].T
        directions, sizes, _ = np.linalg.svd(vectors[: terms.shape[1], ~seen], full_matrices=False)
        return directions[:, sizes > 1e-6], design, inverse, int(seen.sum())
