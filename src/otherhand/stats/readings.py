"""Texts as patterns of cells, with at most one judge of each family in a pattern.

Siblings may share their errors, which a single latent quality would take for signal. So a text that several siblings
scored is counted as several *readings* of equal weight, in which the siblings take turns. Each reading has a true
likelihood whatever siblings share, so their sum is a valid composite likelihood. Equal readings are one pattern.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from otherhand.stats.clustered import Floats, Integers
from otherhand.stats.codes import ranges, run_starts

QUOTA = 1000
"""A sample holds about this many texts with each cell, or all that there are."""


@dataclass(frozen=True)
class Readings:
    """An *entry* is one cell of one pattern, in the order that `patterns` stores them."""

    patterns: csr_array
    """Patterns by cells. Their order depends on their cells alone, so no result depends on the order of the rows."""
    items: csr_array
    """Items by patterns: the weight of each pattern in each item."""
    rows: csr_array
    """Rows by entries: where each row stands. A row's weights sum to 1."""

    @classmethod
    def of(cls, item: Integers, text: Integers, family: Integers, cell: Integers, items: int, cells: int) -> Self:
        """From rows that are sorted by text and then by family."""
        groups = run_starts(text, family)
        siblings = np.diff(groups, append=len(text))
        first_group = run_starts(text[groups])
        turns = np.maximum.reduceat(siblings, first_group)
        source = np.repeat(np.arange(len(turns)), turns)
        sizes = np.diff(first_group, append=len(groups))[source]
        row = np.arange(len(text))
        if len(groups) < len(text):
            group = ranges(first_group[source], sizes)
            row = groups[group] + np.repeat(ranges(0 * turns, turns), sizes) % siblings[group]
        starts, seen = np.cumsum(sizes) - sizes, cell[row]

        # Sums of random 64-bit numbers tell sets of cells apart, but for one chance in a million at ten million rows.
        keys = np.add.reduceat(np.random.default_rng(0).integers(2**64, size=cells, dtype=np.uint64)[seen], starts)
        _, example, pattern = np.unique(keys, return_index=True, return_inverse=True)
        bounds = np.append(0, np.cumsum(sizes[example]))
        columns = seen[ranges(starts[example], sizes[example])]
        share = 1 / np.bincount(row)
        return cls(
            csr_array((np.ones(len(columns)), columns, bounds), (len(example), cells)),
            csr_array((1 / turns[source], (item[groups[first_group]][source], pattern)), (items, len(example))),
            csr_array((share[row], (row, ranges(bounds[pattern], sizes))), (len(text), len(columns))),
        )

    def sample(self) -> "Sample":
        """Enough patterns to come close to the estimates, with rare cells kept whole."""
        weights = self.items.sum(axis=0)
        counts = weights @ self.patterns
        bounds = self.patterns.indptr
        rarest = np.minimum.reduceat(counts[self.patterns.indices], bounds[:-1])
        chance = np.minimum(np.ceil(weights) * QUOTA / rarest, 1)
        kept = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
        sizes = np.diff(bounds)[kept]
        rows = self.rows.sum(axis=0)[ranges(bounds[kept], sizes)] / np.repeat(chance[kept], sizes)
        items = (self.items[:, kept] / chance[kept]).tocsr()
        return Sample(self.patterns[kept], weights[kept] / chance[kept], rows, items)


@dataclass(frozen=True)
class Sample:
    """Some patterns, weighted to stand for all."""

    patterns: csr_array
    weights: Floats
    rows: Floats
    """How many rows each entry stands for."""
    items: csr_array
