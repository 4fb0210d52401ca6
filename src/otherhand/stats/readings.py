"""Texts as patterns of cells, with at most one judge of each family in a pattern.

Siblings may share their errors, which a single latent quality would take for signal. So a text that several siblings
scored is counted as several *readings* of equal weight, in which the siblings take turns. Each reading has a true
likelihood whatever siblings share, so their sum is a valid composite likelihood. Equal readings are one pattern.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from otherhand.stats.clustered import Floats, Integers
from otherhand.stats.codes import distinct_runs, ranges, run_starts

QUOTA = 1000
"""A sample holds about this many texts with each cell, or all that there are."""
MOST_ENTRIES, ENTRIES_A_CELL = 100_000, 250
"""The quota is lowered to keep a sample within the greater of these, which bounds the cost of the fit."""


@dataclass(frozen=True)
class Readings:
    """An *entry* is one cell of one pattern, in the order that `patterns` stores them."""

    patterns: csr_array
    """Patterns by cells. Their order depends on their cells alone, so no result depends on the order of the rows."""
    items: csr_array
    """Items by patterns: the weight of each pattern in each item."""
    row: Integers
    entry: Integers
    """Side by side: each place where a row stands in a reading."""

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
        patterns, pattern = distinct_runs(cell[row], np.cumsum(sizes) - sizes, cells)
        owner = item[groups[first_group]][source]
        by_item = csr_array((1 / turns[source], (owner, pattern)), (items, patterns.shape[0]))
        return cls(patterns, by_item, row, ranges(patterns.indptr[pattern], sizes))

    def of_rows(self, values: Floats) -> Floats:
        """Each row's mean of these values of the entries."""
        return np.asarray(np.bincount(self.row, values[self.entry]) / self._appearances)

    @cached_property
    def _appearances(self) -> Integers:
        return np.bincount(self.row)

    def sample(self) -> "Sample":
        """Enough patterns to come close to the estimates, with rare cells kept whole."""
        weights = self.items.sum(axis=0)
        counts = weights @ self.patterns
        bounds = self.patterns.indptr
        rarest = np.minimum.reduceat(counts[self.patterns.indices], bounds[:-1])
        for quota in QUOTA / 2 ** np.arange(7):
            chance = np.minimum(np.ceil(weights) * quota / rarest, 1)
            if chance @ np.diff(bounds) <= max(MOST_ENTRIES, ENTRIES_A_CELL * len(counts)):
                break
        kept = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
        sizes = np.diff(bounds)[kept]
        rows = np.bincount(self.entry, 1 / self._appearances[self.row])[ranges(bounds[kept], sizes)] / np.repeat(
            chance[kept], sizes
        )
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
