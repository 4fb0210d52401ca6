"""Mean ratings that allow for the writers having answered different items.

The model is: a text's mean rating = its writer's effect + its block's effect, fitted by least squares. A block is an
item under one task and condition. A writer's score is its effect plus the mean block effect, so where every writer has
a text in every block it is the plain mean, and a gap has the paired t interval.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from otherhand.analysis.arrays import centred
from otherhand.analysis.graphs import invert_links
from otherhand.analysis.inference import Floats, Integers, Linear, gram, totals
from otherhand.analysis.ranking.scores import Rows, ScoreFit, Scores, rows_where


class Ratings:
    def __init__(self, text: Integers, writer: Integers, block: Integers, cluster: Integers, shape: tuple[int, int]):
        """`text` is for each judgment, and the other codes for each text. `shape` is (clusters, writers)."""
        self.text, self.writer, self.block, self.cluster, self.shape = text, writer, block, cluster, shape

    def in_blocks(self, block: Integers) -> "Ratings":
        return Ratings(self.text, self.writer, block, self.cluster, self.shape)

    def tally(self, rows: Rows, score: Floats) -> Floats:
        """(2, texts) The number of ratings, and their sum."""
        text, texts = self.text[rows], len(self.writer)
        return np.array([np.bincount(text, minlength=texts), np.bincount(text, score[rows], texts)])

    def scores(self, tally: Floats) -> Scores:
        design, means = self._design(tally)
        return design.solve(means)

    def fit(self, rows: Rows, score: Floats) -> ScoreFit:
        tally = self.tally(rows, score)
        design, means = self._design(tally)
        scores, (clusters, writers) = design.solve(means), self.shape
        cluster, writer = self.cluster[design.texts], design.writer
        surplus = means - scores.values[writer]
        # Errors in the writers' effects come from within the blocks, and errors in their common level from between.
        within = totals(cluster, writer, centred(surplus, design.block), self.shape).tocsr()
        between = totals(cluster, design.set_of[writer], surplus, (clusters, design.set_of.max() + 1)).tocsr()
        items = np.bincount(within.indices, minlength=writers)
        errors = Linear(
            scores.values, sparse.hstack([within, between]), design.loadings, design.linking(cluster, items)
        )

        def response(changes: sparse.coo_array) -> Floats:
            used = np.zeros(len(self.text), dtype=bool)
            used[rows] = True
            kept = rows_where(used[changes.row])
            text = self.text[changes.row[kept]]
            sizes = changes.data[kept] / tally[0, text]
            return design.response(self.writer[text], self.block[text], changes.col[kept], sizes, changes.shape[1])

        return ScoreFit(scores.values, scores.linked, errors, items, response)

    @cached_property
    def is_balanced(self) -> bool:
        """Whether every writer has the same number of texts in each block."""
        counts = self._whole.counts
        if counts.nnz < np.count_nonzero(self._whole.sizes) * self.shape[1]:
            return False
        return bool(np.ptp(counts.data.reshape(-1, self.shape[1]), axis=1).max() == 0)

    @property
    def least_coverage(self) -> float:
        """The smallest share of its linked set's blocks in which a writer has a text."""
        counts, set_of = self._whole.counts, self._whole.set_of
        answered = np.bincount(counts.indices, minlength=self.shape[1])
        blocks = np.bincount(set_of[counts.indices[counts.indptr[:-1][self._whole.sizes > 0]]])
        return float((answered[answered > 0] / blocks[set_of[answered > 0]]).min())

    def _design(self, tally: Floats) -> tuple["_Design", Floats]:
        texts = rows_where(tally[0] > 0)
        design = self._whole if isinstance(texts, slice) else _Design(self, texts)
        return design, tally[1, texts] / tally[0, texts]

    @cached_property
    def _whole(self) -> "_Design":
        return _Design(self, slice(None))


class _Design:
    """The normal equations for some of the texts, with the blocks' effects absorbed."""

    def __init__(self, model: Ratings, texts: Rows) -> None:
        self.texts, self.writer, self.block, writers = texts, model.writer[texts], model.block[texts], model.shape[1]
        self.sizes = np.bincount(self.block, minlength=1)
        self.counts = totals(self.block, self.writer, np.ones(len(self.block)), (len(self.sizes), writers)).tocsr()
        scaled = sparse.diags_array(1 / np.sqrt(np.maximum(self.sizes, 1))) @ self.counts
        bread, self.linked = invert_links(gram(scaled, scaled))
        self.set_of = np.unique(self.linked, return_inverse=True)[1]
        self.written = np.bincount(self.writer, minlength=writers)
        self._members = members = np.arange(self.set_of.max() + 1)[:, None] == self.set_of
        level = members / np.maximum(members @ self.written, 1)[:, None]
        shares = (level * self.written).T @ members
        self.loadings: Floats = np.vstack([bread - bread @ shares, level])
        """(writers + sets, writers) From sums within blocks by writer, and plain sums by linked set, to scores."""

    def solve(self, means: Floats) -> Scores:
        within = np.bincount(self.writer, centred(means, self.block), len(self.written))
        plain = np.bincount(self.set_of, np.bincount(self.writer, means, len(self.written)))
        return Scores(np.where(self.written > 0, np.append(within, plain) @ self.loadings, np.nan), self.linked)

    def response(self, writer: Integers, block: Integers, column: Integers, change: Floats, columns: int) -> Floats:
        """(columns, writers) `solve` for each column of changes to texts' means. Arrays have an entry a change."""
        plain = totals(writer, column, change, (len(self.written), columns)).toarray()
        block_means = totals(block, column, change / self.sizes[block], (len(self.sizes), columns))
        within = plain - gram(self.counts, block_means)
        return np.asarray(np.vstack([within, self._members @ plain]).T @ self.loadings)

    def linking(self, cluster: Integers, items: Integers) -> Integers:
        """Of each writer's items, those that it shares with another writer. All of them, if it shares none."""
        shared = (np.diff(self.counts.indptr) > 1)[self.block]
        if shared.all():
            return items
        pairs = totals(cluster[shared], self.writer[shared], np.ones(shared.sum()), (cluster.max() + 1, len(items)))
        linking = np.bincount(pairs.tocsr().indices, minlength=len(items))
        return np.where(linking > 0, linking, items)
