"""Fisher's exact test."""

import numpy as np
from scipy.special import gammaln, softmax


def fisher(first_row: tuple[int, int], second_row: tuple[int, int]) -> tuple[float, float]:
    """The one-sided p-value in the direction seen, and the two-sided one over all tables no likelier than this."""
    (a, b), (c, d) = first_row, second_row
    moves = np.arange(-min(a, d), min(b, c) + 1)
    chances = softmax(-sum(gammaln(cell + 1) for cell in (a + moves, b - moves, c - moves, d + moves)))
    one_sided = chances[moves >= 0 if a * d >= b * c else moves <= 0].sum()
    two_sided = chances[chances <= chances[moves == 0] * (1 + 1e-7)].sum()
    return min(1.0, float(one_sided)), min(1.0, float(two_sided))
