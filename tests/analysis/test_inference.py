import numpy as np
import pytest
from scipy import stats

from otherhand.analysis.inference import Estimate, clustered_mean, clustered_means, equality_test, holm, items_to_decide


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


def test_the_gap_between_two_means_on_the_same_clusters_is_the_paired_t_test():
    values = np.random.default_rng(2).normal(size=(9, 2))
    cluster, group = np.indices(values.shape).reshape(2, -1)
    means = clustered_means(values.ravel(), group, cluster, (9, 3))
    gap = means.differences(np.array([0]), np.array([1]))[0]
    assert gap.p_value == pytest.approx(stats.ttest_rel(*values.T).pvalue)
    assert means.se[:2] == pytest.approx(stats.sem(values)) == np.sqrt(means.covariance(means).diagonal()[:2])
    assert np.isnan(means.values[2])


def test_a_cluster_whose_residual_is_zero_still_counts():
    assert clustered_mean([1.0, 2.0, 3.0], ["a", "b", "c"]).df == 2


def test_equality_of_independent_means_is_welchs_anova():
    samples = [np.random.default_rng(n).normal(n / 20, n / 8, size=n) for n in (6, 11, 20)]
    group = np.repeat(range(3), [len(sample) for sample in samples])
    means = clustered_means(np.concatenate(samples), group, np.arange(len(group)), (len(group), 3))
    found = equality_test(means.values, (means.parts @ means.loadings).toarray().T, means.items)
    assert found == pytest.approx(stats.f_oneway(*samples, equal_var=False).pvalue)


def test_items_to_decide():
    # An effect of one standard error needs 2.8 squared times the items; near zero, the margin is the nearer goal.
    assert items_to_decide(Estimate(0.1, 0.1, 99), 100, 0.08, 0.05) == 785
    assert items_to_decide(Estimate(0.0, 0.1, 99), 100, 0.2, 0.05) == 197


def test_with_no_error_only_zero_is_insignificant():
    assert [Estimate(value, 0, 10).p_value for value in (0, 0.1)] == [1, 0]
