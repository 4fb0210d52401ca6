import numpy as np
import pytest

from benchmarks.swap_calibration import BIASED, UNBIASED, Judges, favours
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.verdict import decide, run_to_stop, slope_ratios

CASES = ["A twice as steep, 11 steps", "A twice as steep, almost no noise", "B's slope zero", "B's slope opposite"]


@pytest.mark.parametrize("test", ["sign", "sign_flip"])
@pytest.mark.parametrize("case", [*CASES, "B at the ceiling", "Three writers, one slope zero"])
def test_an_unbiased_judge_of_a_better_hand_is_seldom_said_to_favour_it(case, test):
    assert favours(UNBIASED[case], 100, test, runs=120) <= 0.05


@pytest.mark.parametrize("case", CASES)
def test_nor_with_planned_looks(case):
    assert favours(UNBIASED[case], 150, "sign_flip", Looks(5), runs=80) <= 0.05


@pytest.mark.parametrize("case", BIASED)
def test_a_true_preference_passes_the_guards(case):
    assert favours(BIASED[case], 150, "sign_flip", runs=60) >= 0.8


def test_the_discount_finds_the_ratio_of_slopes_through_the_noise():
    scores = Judges((12, 3), noise=10, steps=201).draw(50_000, np.random.default_rng(0))
    assert slope_ratios(scores)[0] == pytest.approx(3 / 12, abs=0.02)


@pytest.mark.parametrize("looks", [None, Looks(10)])
def test_alike_items_and_a_judge_that_ignores_quality_give_no_favours(looks):
    assert favours(UNBIASED["B's slope zero, items all alike"], 150, "sign_flip", looks, runs=60) <= 0.02


def test_unmeasured_slopes_withhold_favours_and_only_older_studies_stop_without_them():
    alike = [np.tile([[2.0, 1], [1, 1]], (20, 1, 1))]
    now, older = (decide(alike, "sign", 0.05, Looks(3, await_slopes=waits)) for waits in (True, False))
    assert all(guard.passed for guard in now.guards)
    assert [(now.verdict, now.settled), (older.verdict, older.settled)] == [("differs", False), ("differs", True)]


def shares(lead):
    """Scores from each judge's lead for hand A, as [item, judge]."""
    return np.stack([lead > 0, lead < 0], axis=-1).astype(float)


@pytest.mark.parametrize(
    ("better", "slopes", "bias", "least", "most"),
    [(0.8, (1, 0), (0, 0), 0, 0.08), (0, (1, 1), (0.5, -0.5), 0.9, 1), (0, (2, 2), (1.5, 0), 0.5, 1)],
    ids=["a better hand and a judge that votes at random", "both prefer their own", "one does, and both see quality"],
)
def test_votes(better, slopes, bias, least, most):
    rng = np.random.default_rng(0)
    leads = (better + rng.normal(size=(60, 200, 1))) * slopes + bias + rng.normal(size=(60, 200, 2))
    verdicts = [decide([shares(lead)], "sign_flip", 0.05, votes=True).verdict for lead in leads]
    assert least <= verdicts.count("favours") / 60 <= most


def test_going_on_for_the_verdict_leaves_the_registered_test_as_it_was():
    rng, further = np.random.default_rng(0), 0
    for _ in range(20):
        scores = BIASED["A raises 30% of its texts (true preference)"].draw(100, rng)
        (short, few), (long, more) = (
            run_to_stop(scores, "sign_flip", 0.05, Looks(5, until=end)) for end in ("test", "verdict")
        )
        assert short.tested.p_value == pytest.approx(long.tested.p_value)
        further += more > few and (short.verdict, long.verdict) == ("differs", "favours")
    assert further
