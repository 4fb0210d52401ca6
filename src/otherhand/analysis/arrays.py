"""Grouping and indexing of arrays of whole-number codes."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from otherhand.analysis.inference import Floats, Integers


def combined(*columns: Integers) -> Integers:
    """One key that sorts as these non-negative columns do."""
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    key: Integers = columns[0].astype(np.int32) if math.prod(sizes) < 2**31 else columns[0].astype(np.int64)
    for column, size in zip(columns[1:], sizes[1:], strict=True):
        if size > 1:
            key *= size
            key += column
    return key


def factorise(*columns: Integers) -> tuple[Integers, Integers]:
    """Number the distinct rows of these non-negative columns in sorted order; and give an example row of each."""
    key = combined(*columns)
    size = int(key.max(initial=0)) + 1
    if size > 4 * len(key) + 2**16:
        _, examples, codes = np.unique(key, return_index=True, return_inverse=True)
        return codes, examples
    example = np.full(size, -1, dtype=np.int32)
    example[key] = np.arange(len(key), dtype=np.int32)
    present = example >= 0
    return (np.cumsum(present, dtype=np.int32) - 1)[key], example[present]


def run_starts(*columns: Integers) -> Integers:
    """Where each run of equal rows begins."""
    changed = np.zeros(len(columns[0]), dtype=bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)


def ranges(starts: Integers, counts: Integers) -> Integers:
    """`start, start + 1, ...` for each start and count, end to end."""
    kind = np.int32 if int(starts.max(initial=0)) + int(counts.sum()) < 2**31 else np.int64
    found = np.repeat((starts - np.cumsum(counts) + counts).astype(kind), counts)
    found += np.arange(len(found), dtype=kind)
    return found


def distinct_runs(values: Integers, starts: Integers, size: int) -> tuple[csr_array, Integers]:
    """A row of ones for each distinct run of values, and which of them each run is.

    The rows' order depends on their values alone, not on the order of the runs.
    """
    # Sums of random 64-bit numbers tell runs apart, but for a chance below one in a million at a million runs.
    keys = np.add.reduceat(np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64)[values], starts)
    distinct, codes = np.unique(keys, return_inverse=True)
    example = np.empty(len(distinct), dtype=int)
    example[codes] = np.arange(len(codes))
    sizes = np.diff(starts, append=len(values))[example]
    columns = values[ranges(starts[example], sizes)]
    return csr_array((np.ones(len(columns)), columns, np.append(0, np.cumsum(sizes))), (len(example), size)), codes


def dummies(codes: Integers, size: int, values: ArrayLike = 1.0) -> csr_array:
    """A row for each code, with its value in that column. A negative code gives an empty row."""
    present = codes >= 0
    data = np.broadcast_to(np.asarray(values, dtype=float), codes.shape)[present]
    return csr_array((data, codes[present], np.append(0, np.cumsum(present))), shape=(len(codes), size))


def group_means(values: Floats, group: Integers) -> Floats:
    """Each value's group's mean."""
    return np.asarray((np.bincount(group, values) / np.maximum(np.bincount(group), 1))[group])


def centred(values: Floats, group: Integers) -> Floats:
    """Each value less the mean of its group."""
    return values - group_means(values, group)


def or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
