from dataclasses import replace

import numpy as np
import pytest

from benchmarks.swap_calls import WORLDS, Design
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.verdict import own_preferences
from otherhand.planning.swap_size import FineModel, SimulatedSwap, VoteModel, noise_in

SETTINGS = Settings(hands=("a", "b"))


def test_the_fine_model_rounds_to_the_class_models_noise_and_effect():
    classes = FineModel.matching(Assumed(), 2, None).draw(100_000, np.random.default_rng(1)).round()
    assert np.bincount(classes[:, 1, 1].astype(int)) / 100_000 == pytest.approx(Assumed.base, abs=0.01)
    assert noise_in(classes[:, 1]) == pytest.approx(0.1, rel=0.1)
    assert own_preferences(classes).sum(axis=1).mean() == pytest.approx(0.2 * 0.9, rel=0.1)


def test_the_size_for_fine_scores_reaches_favours_among_the_benchmarks_judges():
    items = SimulatedSwap(SETTINGS, "fine").items_for_favours()
    reached, _ = Design(fine=True).simulate(next(iter(WORLDS.values())), items, np.random.default_rng(0), 300)
    assert reached == pytest.approx(0.8, abs=0.09)


def test_the_size_for_votes_is_that_for_each_judges_own_preference():
    # A judge's lead has a mean of 0.2 and a variance of 0.2 + 0.8 / 2 - 0.04. Both judges must pass, so each needs 89%
    # power: (1.645 + 1.25) ** 2 * 0.56 / 0.04 = 117 items, and a few more for the adverse item.
    assert SimulatedSwap(SETTINGS, "votes").items_for_favours() == pytest.approx(122, rel=0.15)


@pytest.mark.parametrize(("scores", "hands"), [("fine", "ab"), ("votes", "ab"), ("votes", "abc")])
def test_a_noisy_pilot_sets_the_models_noise(scores, hands):
    swap = SimulatedSwap(replace(SETTINGS, hands=tuple(hands), assumed=Assumed(effect=1e-9)), scores)
    noise = 1.5 * noise_in(swap.model.draw(20_000, np.random.default_rng(1))[:, 1])
    drawn = swap.after_pilot(noise, 10).model.draw(20_000, np.random.default_rng(1))
    assert noise_in(drawn[:, 1]) == pytest.approx(noise, rel=0.1)


def test_a_quiet_pilot_counts_by_its_size():
    assert SimulatedSwap(SETTINGS).after_pilot(0, 30).settings.assumed.noise == pytest.approx(0.1 * 10 / 40)


def test_shares_of_votes_sum_as_they_must():
    assert VoteModel(0.3, 3).draw(50, np.random.default_rng(0)).sum(axis=2) == pytest.approx(1.5)


def test_the_detectable_mean_and_the_size_for_negligible_follow_from_the_noise():
    # An end class moves with a variance of 0.09 and the middle one with 0.1, so D's is 4 * 0.094.
    swap, sd = SimulatedSwap(SETTINGS), 0.376**0.5
    assert swap.detectable(400) == pytest.approx(2.487 * sd / 20, rel=0.03)
    assert swap.items_for_negligible(0.1) == pytest.approx(((1.96 + 1.282) * sd / 0.1) ** 2, rel=0.06)


def test_a_huge_effect_needs_a_handful_of_items():
    assert 5 <= SimulatedSwap(replace(SETTINGS, assumed=Assumed(1, 0))).items_for_favours() <= 25
