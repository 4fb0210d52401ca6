import numpy as np
import pytest

from benchmarks.swap_calibration import BIASED, UNBIASED, Judges, favours
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.verdict import decide, measured_discounts, play

CASES = ["A twice as steep, 11 steps", "A twice as steep, almost no noise", "B's slope zero", "B's slope opposite"]


@pytest.mark.parametrize("test", ["sign", "sign_flip"])
@pytest.mark.parametrize("case", [*CASES, "B at the ceiling", "Three hands, one slope zero"])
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
    assert measured_discounts(scores)[0] == pytest.approx(3 / 12, abs=0.02)


def test_judges_that_do_not_follow_the_items_get_the_usual_guards():
    decision = decide([np.tile([[2.0, 1], [1, 1]], (20, 1, 1))], "sign", 0.05)
    assert (decision.verdict, [guard.weights for guard in decision.guards]) == ("favours", [(1, 0.5), (0.5, 1)])


def test_going_on_for_the_verdict_leaves_the_registered_test_as_it_was():
    rng, further = np.random.default_rng(0), 0
    for _ in range(20):
        scores = BIASED["A raises 30% of its texts (true preference)"].draw(100, rng)
        (short, few), (long, more) = (
            play(scores, "sign_flip", 0.05, Looks(5, until=end)) for end in ("test", "verdict")
        )
        assert short.course.p_value == pytest.approx(long.course.p_value)
        further += more > few and (short.verdict, long.verdict) == ("differs", "favours")
    assert further
