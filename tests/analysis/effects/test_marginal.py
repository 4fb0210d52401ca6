"""The likelihood, its derivatives and its grid, each against a slow and obvious twin."""

import numpy as np
import pytest
from scipy import integrate, stats

from benchmarks.cases import study
from otherhand.analysis.effects import marginal
from otherhand.analysis.effects.graded import GradedModel, Strata
from otherhand.analysis.effects.imputation import impute
from otherhand.analysis.effects.layout import arrange
from otherhand.analysis.effects.marginal import evaluate, maximise
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.questions import OwnCells
from otherhand.planning.simulator import simulate

STEP = 1e-5


def arranged(scenario):
    judgments = simulate(scenario, np.random.default_rng(3))
    cells = OwnCells(Observations.of(judgments.rows, judgments.lineage, judgments.rows["item"].unique()))
    return arrange(cells, np.zeros((cells.count, 0)), with_length=scenario.lengths)


def imputed(arrangement):
    fit = maximise(GradedModel(arrangement.layout), arrangement.readings.sample())
    rows = (arrangement.item, arrangement.cell, arrangement.score)
    return fit, impute(fit, arrangement.readings, arrangement.targets, *rows)


@pytest.mark.parametrize("options", [{"skewed": True, "lengths": True}, {"form": "votes"}])
def test_gradient_and_information_match_finite_differences(options):
    fit, _ = imputed(arranged(study("AABC", 3, items=40, **options)))
    point = fit.point
    direction = np.random.default_rng(0).normal(size=fit.model.size)
    up, down = (evaluate(fit.model, fit.sample, point.theta + s * direction, point.nodes) for s in (STEP, -STEP))
    assert (up.objective - down.objective) / (2 * STEP) == pytest.approx(point.gradient @ direction, abs=1e-3)
    assert fit.inverse @ (down.gradient - up.gradient) / (2 * STEP) == pytest.approx(direction, abs=0.01)


@pytest.mark.parametrize("noise", [0.5, 0.02])
def test_doubling_the_grid_moves_no_parameter(noise):
    fit, _ = imputed(arranged(study("ABC", 3, {"noise": noise}, {"noise": noise}, items=45)))
    nodes = fit.point.nodes
    finer = evaluate(fit.model, fit.sample, fit.point.theta, np.linspace(nodes[0] - 2, nodes[-1] + 2, 3 * len(nodes)))
    change = finer.gradient - fit.point.gradient
    assert np.sqrt(change @ fit.inverse @ change) < 0.01  # in standard errors


def test_slopes_are_recovered():
    # The simulator's slopes on the latent scale are spread / noise: 1.2 / 0.5, then 0.6 / 0.5.
    fit, _ = imputed(arranged(study("ABC", 3, {"spread": 1.2}, {"spread": 0.6}, items=3000)))
    assert fit.point.theta[fit.model.slopes] == pytest.approx([2.4, 1.2, 1.2], rel=0.08)


def test_a_step_from_a_sample_reaches_the_full_fit(monkeypatch):
    arrangement = arranged(study("ABCDE", 4, {"bias": 0.3}, items=2000, form="continuous"))
    monkeypatch.setattr(marginal, "QUOTA", 10**9)
    whole, full = imputed(arrangement)
    monkeypatch.setattr(marginal, "QUOTA", 100)
    part, stepped = imputed(arrangement)
    assert len(part.sample.weights) < 0.7 * len(whole.sample.weights)
    errors = np.linalg.norm(full.influence, axis=1)
    assert np.abs((stepped.means - full.means) / errors).max() < 0.25
    assert np.linalg.norm(stepped.influence, axis=1) == pytest.approx(errors, rel=0.1)


@pytest.mark.parametrize("skew", [-0.5, 0, 0.6])
def test_quality_has_a_density_with_the_stated_reach(skew):
    forms = np.array([[0.4], [skew], [1.3]])

    def density(quality):
        return np.exp(Strata(forms, np.array([quality])).log.item()) / np.sqrt(2 * np.pi)

    assert integrate.quad(density, -np.inf, Strata.reach(forms, -1).item())[0] == pytest.approx(stats.norm.cdf(-1))
