import json

import numpy as np
import pytest
from scipy.special import ndtri
from typer.testing import CliRunner

from otherhand.analysis.swap.class_model import Assumed, ClassModel, Nuisance
from otherhand.analysis.swap.signs import sign_flip_test, sign_test
from otherhand.analysis.swap.stated_power import power_at
from otherhand.analysis.swap.verdict import own_preferences
from otherhand.api.sizing import power
from otherhand.cli.app import app
from otherhand.records.errors import InputError

SETTINGS = [(0.2, 0.1), (0.3, 0.1), (0.2, 0.2), (0.3, 0.2)]
# Worked out apart from this code, from the model that reproduces the published study's simulation.
REFERENCE = {
    62: [0.522, 0.822, 0.346, 0.612],
    45: [0.400, 0.684, 0.259, 0.474],
    31: [0.275, 0.509, 0.190, 0.346],
    25: [0.210, 0.404, 0.155, 0.280],
}


@pytest.mark.parametrize("items", REFERENCE)
def test_the_reference_figures(items):
    ours = [power(items, effect, noise, test="sign").power for effect, noise in SETTINGS]
    assert ours == pytest.approx(REFERENCE[items], abs=0.0006)


def test_the_reference_sample_sizes_and_false_positives():
    results = [power(62, *setting, test="sign") for setting in [(0.2, 0.1), (0.2, 0.2), (0.3, 0.1), (0.1, 0.1)]]
    assert [result.items_needed for result in results] == [119, 209, 59, 414]
    assert results[0].false_positives[0].rate == pytest.approx(0.032, abs=0.0006)


def test_the_detectable_effect_is_the_least_that_reaches_the_target():
    effect = power(45, test="sign").detectable_effect
    assert power(45, effect - 0.001, test="sign").power < 0.8 <= power(45, effect, test="sign").power


@pytest.mark.parametrize(("name", "test"), [("sign", sign_test), ("sign_flip", sign_flip_test)])
def test_a_simulation_of_the_model_as_it_is_told_agrees(name, test):
    rng, shape = np.random.default_rng(1), (3000, 45, 2, 2)
    true = rng.choice(3, (*shape[:2], 1, 1), p=[0.5, 0.4, 0.1])
    scores = np.where(rng.random(shape) < 0.1, np.where(true == 1, rng.choice([0, 2], shape), 1), true)
    scores[..., 0, 0] = np.minimum(scores[..., 0, 0] + (rng.random(shape[:2]) < 0.2), 2)
    found = np.mean([test(study) <= 0.05 for study in own_preferences(scores).sum(axis=-1)])
    assert power_at(45, Assumed(), name, 0.05).power == pytest.approx(found, abs=0.035)  # 2.5 standard errors


@pytest.mark.parametrize(("hands", "multiple"), [(2, 1), (3, 9)])
def test_drawn_scores_follow_the_distribution_of_the_contrast(hands, multiple):
    model = ClassModel.of(Assumed(), hands, Nuisance(0.3, 0.3, -0.3))
    values, chances = model.contrasts()
    drawn = multiple * own_preferences(model.draw(50_000, np.random.default_rng(0))).sum(axis=1)
    assert [np.isclose(drawn, value).mean() for value in values] == pytest.approx(chances, abs=0.008)


def test_the_normal_limit_meets_the_simulation():
    assumed = Assumed(0.03)
    simulated, limit = (power_at(items, assumed, "sign_flip", 0.05) for items in (3000, 6500))
    assert limit.simulation_error == 0
    # Power's normal quantile, plus the test's, grows as the root of the items.
    ratio = (ndtri(limit.power) + 1.645) / (ndtri(simulated.power) + 1.645)
    assert ratio == pytest.approx((6500 / 3000) ** 0.5, rel=0.1)


def test_no_effect_needs_no_number_of_items():
    assert power(45, 0, test="sign").items_needed is None


@pytest.mark.parametrize(
    "bad", [{"items": 0}, {"items": 4.5}, {"effect": float("nan")}, {"base": "0.5,0.6"}, {"test": "t"}, {"looks": 46}]
)
def test_bad_input_is_named(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}: "):
        power(**{"items": 45} | bad)


def test_the_command():
    line = ["power", "--items", "45", "--effect", "0.2", "--noise", "0.1", "--base", "0.5,0.4,0.1", "--test", "sign"]
    assert round(json.loads(CliRunner().invoke(app, [*line, "--json"]).stdout)["power"], 2) == 0.40
    assert "the exact sign test has 40% power" in CliRunner().invoke(app, line).stdout
