"""Win rates that allow for the writers having met different opponents.

The model is Bradley and Terry's: the expected share of a vote that goes to writer i, shown first, against j is
p[i, j] = logistic(strength[i] - strength[j] + position). A tie is half a win. A writer's score is its mean expected
share, over both orders, against every other writer or against a baseline. The fit reproduces each writer's total of
wins, so where every pair met equally often in both orders the score is the plain win rate.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from otherhand.analysis.graphs import invert_links, laplacian, linked_sets, reachable, set_means
from otherhand.analysis.inference import Floats, Integers, Linear, Mask, totals
from otherhand.analysis.ranking.scores import Rows, ScoreFit, Scores

ELO_MEAN, ELO_A_LOGIT = 1000, 400 / math.log(10)
RIDGE = 1e-7
"""Keeps the strength of a writer that never loses finite, and moves no other figure in its first five decimals."""
LONGEST_STEP, TOLERANCE, MOST_STEPS = 2.0, 1e-5, 200


@dataclass(frozen=True)
class Strengths:
    values: Floats
    """(writers,) In logits, summing to zero within each linked set."""
    position: float
    linked: Integers
    hessian: Floats
    """(writers + 1, writers + 1) Of the negative log-likelihood. The last parameter is the position."""

    @property
    def shares(self) -> Floats:
        """(writers, writers) The expected share for the row's writer, shown first, against the column's."""
        return np.asarray(expit(self.values[:, None] - self.values + self.position))


def fit_strengths(votes: Floats, wins: Floats, *, with_position: bool) -> Strengths:
    """Maximum likelihood by Newton's method. Both arrays are (first, second), and `wins` are the first's."""
    writers, linked = len(votes), linked_sets(votes + votes.T)
    # Only differences within a linked set are identified, so a penalty holds the set's mean at zero.
    penalty = np.diag(np.append(np.full(writers, RIDGE), RIDGE if with_position else 1))
    penalty[:-1, :-1] += set_means(linked)
    theta = np.zeros(writers + 1)
    for _ in range(MOST_STEPS):
        shares = Strengths(theta[:-1], theta[-1], linked, penalty).shares
        surplus, weights = wins - votes * shares, votes * shares * (1 - shares)
        gradient = np.append(surplus.sum(axis=1) - surplus.sum(axis=0), surplus.sum() * with_position)
        hessian = penalty.copy()
        hessian[:-1, :-1] += laplacian(weights + weights.T)
        if with_position:
            hessian[-1, :-1] = hessian[:-1, -1] = weights.sum(axis=1) - weights.sum(axis=0)
            hessian[-1, -1] += weights.sum()
        step = np.linalg.solve(hessian, gradient - penalty @ theta)
        theta += step / max(np.abs(step).max() / LONGEST_STEP, 1)
        if np.abs(step).max() < TOLERANCE:
            break
    return Strengths(theta[:-1], float(theta[-1]), linked, hessian)


@dataclass(frozen=True)
class Votes:
    """Arrays with an entry for each vote. No writer meets itself."""

    first: Integers
    second: Integers
    cluster: Integers
    shape: tuple[int, int]
    """(clusters, writers)"""
    weight: Floats | None = None
    baseline: int | None = None
    """The writer against which every other is scored, if not the whole field."""
    ordered: bool = True
    """Whether `first` is the text that was shown first."""
    alpha: float = 0.05

    def tally(self, rows: Rows, score: Floats) -> Floats:
        """(2, first, second) The votes, and the first's wins."""
        writers, pair = self.shape[1], self._pair(rows)
        weight = None if self.weight is None else self.weight[rows]
        wins = score[rows] if weight is None else weight * score[rows]
        tally = np.array([np.bincount(pair, weight, writers**2), np.bincount(pair, wins, writers**2)])
        return tally.reshape(2, writers, writers) * (1 - np.eye(writers))

    def scores(self, tally: Floats) -> Scores:
        strengths = self._strengths(tally)
        return Scores(_win_rates(strengths, self._field(strengths))[0], strengths.linked)

    def fit(self, rows: Rows, score: Floats) -> ScoreFit:
        """With a sandwich variance, which holds whether or not the model is true, and the delta method."""
        tally, (clusters, writers) = self.tally(rows, score), self.shape
        strengths = self._strengths(tally)
        rates, rate_slopes = _win_rates(strengths, self._field(strengths))
        elo, elo_slopes = _elo(tally, strengths)
        loadings = np.linalg.solve(strengths.hessian, np.vstack([rate_slopes, elo_slopes]).T)
        loadings[-1] *= self._with_position(tally[0])

        first, second, cluster = self.first[rows], self.second[rows], self.cluster[rows]
        weight = (first != second) * (1.0 if self.weight is None else self.weight[rows])
        residual = weight * (score[rows] - strengths.shares.ravel()[self._pair(rows)])
        by_writer = totals(np.tile(cluster, 2), np.append(first, second), np.append(residual, -residual), self.shape)
        by_writer = by_writer.tocsr()
        items = np.bincount(by_writer.indices, minlength=writers)
        position = sparse.csr_array(np.bincount(cluster, residual, clusters)[:, None])
        parts = sparse.hstack([by_writer, position], format="csr")

        def response(changes: sparse.coo_array) -> Floats:
            moved = changes if isinstance(rows, slice) else changes.tocsr()[rows].tocoo()
            size, shape = moved.data * weight[moved.row], (changes.shape[1], writers)
            gained, lost = (totals(moved.col, side[moved.row], size, shape).toarray() for side in (first, second))
            return np.asarray(np.column_stack([gained - lost, gained.sum(axis=1)]) @ loadings)

        # Clopper and Pearson's limit for a record with no loss, or with no win.
        perfect = np.abs(rates - 0.5) > 0.5 - 1e-4
        edge = perfect * (1 - (self.alpha / 2) ** (1 / np.maximum(items, 1)))
        errors = Linear(np.append(rates, elo), parts, loadings, np.tile(items, 2))
        return ScoreFit(rates, strengths.linked, errors, items, response, edge=edge)

    def _pair(self, rows: Rows) -> Integers:
        return self.first[rows].astype(np.intp) * self.shape[1] + self.second[rows]

    def _with_position(self, votes: Floats) -> bool:
        """Only a pair seen in both orders can tell position from strength."""
        return self.ordered and bool((votes * votes.T).any())

    def _strengths(self, tally: Floats) -> Strengths:
        votes = np.where(tally[0] > 1e-9, tally[0], 0)
        return fit_strengths(votes, np.clip(tally[1], 0, votes), with_position=self._with_position(votes))

    def _field(self, strengths: Strengths) -> Floats:
        """(writers, writers) The weight of each opponent in each writer's score. A row of zeros gives no score."""
        linked = strengths.linked
        met = (linked[:, None] == linked) & (np.bincount(linked)[linked] > 1)
        field = met & (~np.eye(len(met), dtype=bool) if self.baseline is None else np.arange(len(met)) == self.baseline)
        return np.asarray(field / np.maximum(field.sum(axis=1, keepdims=True), 1))


def _win_rates(strengths: Strengths, field: Floats) -> tuple[Floats, Floats]:
    """Each writer's expected share against these opponents, and its slopes in the parameters (writers, writers + 1)."""
    shares = strengths.shares
    slopes = shares * (1 - shares)
    rates = (field * (shares + 1 - shares.T)).sum(axis=1) / 2
    by_position = (field * (slopes - slopes.T)).sum(axis=1) / 2
    by_strength = laplacian(field * (slopes + slopes.T) / 2)
    return np.where(field.any(axis=1), rates, np.nan), np.column_stack([by_strength, by_position])


def _elo(tally: Floats, strengths: Strengths) -> tuple[Floats, Floats]:
    """Ratings on the Elo scale, and their slopes in the parameters.

    They are the strengths of the model with no position term, had each pair's votes been split evenly between the two
    orders. A gap of 400 then means odds of 10 to 1 with the order drawn at random, as on other leaderboards.
    """
    met, shares = tally[0] + tally[0].T, strengths.shares
    plain = fit_strengths(met, met * (shares + 1 - shares.T) / 2, with_position=False)
    slopes = invert_links(met * plain.shares * (1 - plain.shares))[0] @ _win_rates(strengths, met)[1]
    finite = _finite(tally, plain)
    centring = np.eye(len(met)) - set_means(np.where(finite, plain.linked, -1))
    elo = np.where(finite, ELO_MEAN + ELO_A_LOGIT * centring @ plain.values, np.nan)
    return elo, ELO_A_LOGIT * centring @ slopes


def _finite(tally: Floats, strengths: Strengths) -> Mask:
    """Writers joined to the middle one of their set by chains of wins in both directions. No other has a rating."""
    beat = (tally[1] + (tally[0] - tally[1]).T) > 1e-9
    finite = np.zeros(len(beat), dtype=bool)
    for label in np.flatnonzero(np.bincount(strengths.linked) > 1):
        members = np.flatnonzero(strengths.linked == label)
        middle = members[np.argsort(strengths.values[members])[len(members) // 2]]
        circle = reachable(beat, middle) & reachable(beat.T, middle)
        finite |= circle & (circle.sum() > 1)
    return finite
