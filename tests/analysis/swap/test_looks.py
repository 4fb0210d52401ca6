from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from otherhand.analysis.swap.looks import Looks, nominal_alpha, repeated_p_value, sequential_test, stopped_mean
from otherhand.analysis.swap.signs import sign_flip_test


@pytest.mark.parametrize("test", ["sign_flip", "sign"])
@pytest.mark.parametrize("futility", [True, False])
def test_every_p_value_is_the_share_of_sign_assignments_that_do_as_well(test, futility):
    looks, alpha, sizes = Looks(3, futility=futility), 0.2, np.array([1, 2, 1, 0.5, 0, 1, 3, 1, 1, 0.5])
    studies = np.array(list(product((1, -1), repeat=len(sizes)))) * sizes
    results = [sequential_test(np.split(study, [4, 7]), looks, test, alpha) for study in studies]
    assert {tested.ending for tested in results} >= {"effect", "last_look"}
    for look in (1, 2):
        assert np.mean([c.ending == "effect" and c.look <= look for c in results]) <= looks.allowed(look, alpha)
    p_values = np.array([tested.p_value for tested in results])
    for p_value in set(p_values):
        assert np.mean(p_values <= p_value + 1e-12) == pytest.approx(p_value)


def test_later_data_cannot_redo_a_look():
    rng = np.random.default_rng(0)
    for _ in range(30):
        batches = [rng.normal(0.4, 1, 15) * 3**look for look in range(4)]
        whole = sequential_test(batches, Looks(4), "sign_flip", 0.05)
        early = sequential_test(batches[: whole.look], Looks(4), "sign_flip", 0.05)
        assert (early.ending, early.p_value) == (whole.ending, pytest.approx(whole.p_value))


def test_a_small_p_value_before_a_stop_is_not_significant():
    tested = sequential_test([np.ones(6)], Looks(10), "sign_flip", 0.05)
    assert (tested.ending, tested.p_value, tested.significant(0.05)) == ("unfinished", pytest.approx(1 / 64), False)


def test_looks_at_which_nothing_could_stop_cost_nothing():
    values = np.array([1, -1, 2, 1, 1, 1, 2, 0, 1.0])
    batches = [values[:1], values[:0], values[1:]]
    assert sequential_test(batches, Looks(3, futility=False), "sign_flip", 0.05).p_value == pytest.approx(
        sign_flip_test(values)
    )


def test_a_stop_at_the_first_look_has_the_plain_mean_and_t_interval():
    values = np.random.default_rng(0).normal(1, 1, 20)
    mean, ci = stopped_mean([values], Looks(5), 0.05)
    assert (mean, *ci) == pytest.approx((values.mean(), *stats.ttest_1samp(values, 0).confidence_interval()), abs=1e-5)


def test_after_stopping_the_interval_covers_and_the_estimate_is_as_often_high_as_low():
    rng, looks, truth, runs = np.random.default_rng(0), Looks(4), 0.25, 300
    found = []
    for _ in range(runs):
        batches = list(rng.normal(truth, 1, (4, 25)))
        mean, (low, high) = stopped_mean(
            batches[: sequential_test(batches, looks, "sign_flip", 0.05).look], looks, 0.05
        )
        found.append((mean > truth, low < truth < high))
    too_high, covered = np.mean(found, axis=0)
    assert too_high == pytest.approx(0.5, abs=0.075)  # 2.6 standard errors
    assert covered == pytest.approx(0.95, abs=0.033)


def test_nominal_levels_spend_alpha_over_the_looks_and_the_repeated_p_value_inverts_them():
    looks, walks = Looks(5), np.random.default_rng(0).normal(size=(200_000, 5)).cumsum(axis=1)
    levels = [nominal_alpha(looks, look, 0.05) for look in range(1, 6)]
    crossed = np.logical_or.accumulate(2 * ndtr(-abs(walks) / np.sqrt(np.arange(1, 6))) < levels, axis=1)
    assert crossed.mean(axis=0) == pytest.approx([0.01, 0.02, 0.03, 0.04, 0.05], abs=0.002)
    for alpha in (0.003, 0.05, 0.07):
        assert repeated_p_value(nominal_alpha(looks, 4, alpha), looks, 4) == pytest.approx(alpha, rel=0.01)


@pytest.mark.parametrize(("looks", "look"), [(Looks(10), 5), (Looks(10, futility_from=0), 3)])
def test_ties_stop_for_futility_only_once_there_are_enough_items(looks, look):
    ended = sequential_test([np.zeros(2)] * 10, looks, "sign_flip", 0.05)
    assert (ended.ending, ended.look) == ("futility", look)
