import numpy as np
import pytest
from scipy import stats

from otherhand.analysis.inference import Estimate, clustered_mean, holm


def test_one_value_an_item_is_the_t_test():
    values = np.random.default_rng(1).normal(0.3, size=12)
    ours, reference = clustered_mean(values, range(12)), stats.ttest_1samp(values, 0)
    assert ours.p_value == pytest.approx(reference.pvalue)
    assert ours.ci() == pytest.approx(tuple(reference.confidence_interval()))


def test_copies_within_an_item_add_nothing():
    values, items = [1.0, 4.0, 2.0], ["a", "b", "c"]
    assert clustered_mean(values * 5, items * 5).ci() == pytest.approx(clustered_mean(values, items).ci())


def test_one_item_has_no_interval():
    assert np.isnan(clustered_mean([1, 2], ["a", "a"]).ci()).all()


def test_detectable_effect():
    # The normal quantiles at 0.975 and 0.8 sum to 2.80.
    assert Estimate(0, 0.1, 1e6).detectable() == pytest.approx(0.280, abs=1e-3)


def test_holm():
    # Worked by hand: sorted, the p-values are multiplied by 4, 3, 2 and 1, and never fall.
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
