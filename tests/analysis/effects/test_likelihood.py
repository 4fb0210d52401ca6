"""The likelihood, its derivatives and its grid, each against a slow and obvious twin."""

import numpy as np
import pytest
from scipy import integrate, stats

import otherhand
from benchmarks import large_tables
from benchmarks.cases import study
from otherhand.analysis.effects import effects, likelihood, observations
from otherhand.analysis.effects.covariates import covariate
from otherhand.analysis.effects.design import design
from otherhand.analysis.effects.estimands import OwnCells
from otherhand.analysis.effects.imputation import fit
from otherhand.analysis.effects.likelihood import evaluate
from otherhand.analysis.effects.model import QualityFactors
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.encoding import encode
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import simulate

STEP = 1e-5


def fitted(scenario):
    (table,) = encode(simulate(scenario, np.random.default_rng(3)))
    cells = OwnCells(Observations.of(table))
    return fit(
        design(cells, np.zeros((cells.count, 0)), [covariate(cells.data, name) for name in table.traits], "judges")
    )


@pytest.mark.parametrize("options", [{"skewed": True, "lengths": True}, {"form": "votes"}])
def test_gradient_and_information_match_finite_differences(options):
    found = fitted(study("AABC", 3, items=40, **options)).maximum
    point = found.point
    direction = np.random.default_rng(0).normal(size=found.model.size)
    up, down = (evaluate(found.model, found.sample, point.theta + s * direction, point.nodes) for s in (STEP, -STEP))
    assert (up.objective - down.objective) / (2 * STEP) == pytest.approx(point.gradient @ direction, abs=1e-3)
    assert found.inverse_information.times(down.gradient - up.gradient) / (2 * STEP) == pytest.approx(
        direction, abs=0.01
    )


@pytest.mark.parametrize("noise", [0.5, 0.02])
def test_doubling_the_grid_moves_no_parameter(noise):
    found = fitted(study("ABC", 3, {"noise": noise}, {"noise": noise}, items=45)).maximum
    nodes = found.point.nodes
    finer = evaluate(
        found.model, found.sample, found.point.theta, np.linspace(nodes[0] - 2, nodes[-1] + 2, 3 * len(nodes))
    )
    change = finer.gradient - found.point.gradient
    assert np.sqrt(change @ found.inverse_information.times(change)) < 0.01  # in standard errors


def test_slopes_are_recovered():
    # The simulator's slopes on the latent scale are spread / noise: 1.2 / 0.5, then 0.6 / 0.5.
    found = fitted(study("ABC", 3, {"spread": 1.2}, {"spread": 0.6}, items=3000)).maximum
    assert found.point.theta[found.model.slopes] == pytest.approx([2.4, 1.2, 1.2], rel=0.08)


def test_a_step_from_a_sample_reaches_the_full_fit(monkeypatch):
    scenario = study("ABCDE", 4, {"bias": 0.3}, items=2000, form="continuous")
    monkeypatch.setattr(likelihood, "QUOTA", 10**9)
    full = fitted(scenario)
    monkeypatch.setattr(likelihood, "QUOTA", 100)
    stepped = fitted(scenario)
    assert len(stepped.maximum.sample.weights) < 0.7 * len(full.maximum.sample.weights)
    errors = np.linalg.norm(full.influence, axis=1)
    assert np.abs((stepped.values - full.values) / errors).max() < 0.25
    assert np.linalg.norm(stepped.influence, axis=1) == pytest.approx(errors, rel=0.1)


@pytest.mark.parametrize("skew", [-0.5, 0, 0.6])
def test_quality_has_a_density_with_the_stated_reach(skew):
    predictors = np.array([[0.4], [skew], [1.3]])

    def density(quality):
        return np.exp(QualityFactors(predictors, np.array([quality])).log.item()) / np.sqrt(2 * np.pi)

    assert integrate.quad(density, -np.inf, QualityFactors.quantile(predictors, -1).item())[0] == pytest.approx(
        stats.norm.cdf(-1)
    )


def test_pooling_like_writers_leaves_the_effects_of_votes_as_they_were(monkeypatch):
    judgments = otherhand.audit(large_tables.votes(6_000, writers=45), method="additive").findings.judgments

    def estimates(most_pools):
        monkeypatch.setattr(observations, "MOST_POOLS", most_pools)
        found = effects(judgments, Settings())
        return [(e.estimate, e.se) for e in found.effects if e.leads], {
            (row.judge, row.writer) for row in found.leanings
        }

    (pooled, read), (apart, also_read) = estimates(24), estimates(45)
    assert (pooled != apart, read == also_read) == (True, True)
    for (estimate, se), (expected, expected_se) in zip(pooled, apart, strict=True):
        assert (estimate, se) == (pytest.approx(expected, abs=0.3 * se), pytest.approx(expected_se, rel=0.1))
