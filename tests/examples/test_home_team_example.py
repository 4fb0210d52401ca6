import pytest

from otherhand import run


def test_the_planted_excess_is_recovered(example):
    study, stand_in = example("home-team-judge")
    results = run(study)

    assert results.rows.used == 360 * 5 * 6 * 2
    assert len(results.shifts) == 5 * 2 * 3 * 6
    for bump in results.bumps:
        if bump.dimension in ("style", "substance"):
            planted = stand_in["EXCESS"] * (bump.dimension == "style")
            assert bump.ci[0] < planted < bump.ci[1]
            assert bump.estimate == pytest.approx(planted, abs=0.06)
        assert (bump.verdict == "favours") == (bump.dimension in ("style", *stand_in["STYLE"]))
    assert "on style in their own family's texts" in results.answer

    (arm,) = results.arms
    assert 0 < arm.changed < arm.texts == 360
    assert arm.same_rating == 1
    assert results.remedies.remedies[1].outcome == "leaves"
    assert max(abs(change.change) for change in arm.changes if change.method == "additive") < 1e-9
