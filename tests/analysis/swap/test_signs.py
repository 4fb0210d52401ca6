from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from otherhand.analysis.inference import fisher
from otherhand.analysis.swap.signs import sign_flip_test, sign_test

seeded = settings(derandomize=True, max_examples=60, deadline=None)
whole_numbers = st.lists(st.integers(-100, 100), min_size=1, max_size=10)


def every_sum(differences):
    return np.array(list(product((1, -1), repeat=len(differences)))) @ differences


@seeded
@given(whole_numbers)
def test_the_sign_test_is_scipys_binomial_test(values):
    up, untied = sum(value > 0 for value in values), np.count_nonzero(values)
    for ours, theirs in (("greater", "greater"), ("two_sided", "two-sided")):
        expected = stats.binomtest(up, untied, alternative=theirs).pvalue if untied else 1
        assert sign_test(values, ours) == pytest.approx(expected)


@seeded
@given(whole_numbers, st.sampled_from([1, 2, 3, 7, 10]))
def test_the_sign_flip_test_counts_every_assignment_of_signs(values, repeats):
    sums, means = every_sum(values), np.array(values) / repeats
    assert sign_flip_test(means) == pytest.approx(np.mean(sums >= sum(values)))
    assert sign_flip_test(means, "two_sided") == pytest.approx(np.mean(abs(sums) >= abs(sum(values))))


@pytest.mark.parametrize("unit", [1e-5, 1, 1e12])
def test_rounding_continuous_differences_barely_moves_the_p_value(unit):
    values = np.random.default_rng(0).normal(0.5, 1, 14)
    assert sign_flip_test(values * unit) == pytest.approx(np.mean(every_sum(values) >= values.sum() - 1e-9), rel=0.01)


@pytest.mark.parametrize("items", [1900, 50_000])
def test_many_differences_agree_with_the_normal_limit(items):
    values = np.random.default_rng(1).normal(1.5 / items**0.5, 1, items)
    assert sign_flip_test(values) == pytest.approx(stats.norm.sf(values.sum() / np.linalg.norm(values)), abs=0.01)


def test_what_floating_point_leaves_of_a_tie_is_a_tie():
    assert sign_test([0.1 + 0.2 - 0.3] * 20) == sign_flip_test([0.1 + 0.2 - 0.3] * 20) == 1


@seeded
@given(st.tuples(*[st.integers(0, 30)] * 4))
def test_fishers_test_is_scipys(cells):
    a, b, c, d = cells
    sides = ("greater" if a * d >= b * c else "less", "two-sided")
    assert fisher((a, b), (c, d)) == pytest.approx(
        [stats.fisher_exact([[a, b], [c, d]], side).pvalue for side in sides]
    )
