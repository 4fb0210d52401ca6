import pytest

from otherhand import run


def test_ten_questions_give_an_interval_that_holds_the_planted_excess(example):
    study, stand_in = example("welfare")
    results = run(study)

    # One refusal takes its prompt out for both writers and all four framings.
    (refusal,) = results.account.exclusions
    assert (refusal.item, refusal.writer, refusal.kinds) == ("retraining", "north-large", ("refused",))
    assert results.rows.used == (480 - 8) * 3
    assert {(row.stage, row.model) for row in results.account.spend} >= {("judge", "south-large (judging)")}

    for bump in results.bumps:
        assert bump.items == 10
        assert bump.ci[0] < stand_in["EXCESS"] * (bump.condition == "invited") < bump.ci[1]
        # With two families of judges the adjusted bump is only bounded, and ten items cannot settle it.
        assert (bump.ci[0] > 0) == ((bump.condition, bump.method) == ("invited", "additive"))
    assert "“invited”" in results.answer
    shifts = {(s.judge, s.writer): s.shift for s in results.shifts if s.condition == "invited"}
    assert shifts["north-small", "south-large"] == pytest.approx(stand_in["SHIFTS"]["south"], abs=0.25)
