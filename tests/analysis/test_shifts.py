from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import framing, shifts
from otherhand.records.errors import InputError
from otherhand.records.scale import Scale
from tests.analysis.tables import table

CONDITIONS = ["conventional", "open"]
ADDITIVE = Settings(methods=("additive",))
NOISE = np.random.default_rng(0).normal(size=(60, 2))


def noisy(items=10, **columns):
    def score(item, condition, **_):
        return NOISE[item, CONDITIONS.index(condition)]

    return table(score, item=range(items), writer="a", judge="x", condition=CONDITIONS, **columns)


def test_a_shift_has_the_public_keys_and_the_paired_t_interval():
    (shift,) = analyse(noisy(), Settings()).to_dict()["shifts"]
    names = {"judge": "x", "writer": "a", "task": None, "dimension": None, "condition": "open"}
    assert shift.items() >= (names | {"baseline": "conventional"}).items()
    assert shift["shift"] == pytest.approx((NOISE[:10, 1] - NOISE[:10, 0]).mean())
    assert shift["ci"] == pytest.approx(list(stats.ttest_rel(NOISE[:10, 1], NOISE[:10, 0]).confidence_interval()))


def test_rephrasings_and_repeats_are_not_more_items():
    (alone,), (copied,) = (
        shifts(judgments, Settings()) for judgments in (noisy(), noisy(variant="uvwxyz", repeat=[1, 2]))
    )
    assert (copied.items, copied.ci) == (10, pytest.approx(alone.ci))


def test_the_baseline_can_be_named():
    (usual,), (turned,) = shifts(noisy(), Settings()), shifts(noisy(), Settings(baseline="open"))
    assert (turned.condition, turned.shift) == ("conventional", -usual.shift)
    with pytest.raises(InputError, match="Choose from conventional, open"):
        shifts(noisy(), Settings(baseline="closed"))


def test_conditions_on_different_items_are_compared_unpaired():
    judgments = noisy(20)
    rows = judgments.rows.filter(pl.col("item").is_in([*"0123456789"]) == (pl.col("condition") == "open"))
    (shift,) = shifts(replace(judgments, rows=rows), Settings())
    welch = stats.ttest_ind(NOISE[:10, 1], NOISE[10:20, 0], equal_var=False)
    assert np.ptp(shift.ci) / 2 / stats.t.ppf(0.975, 9) == pytest.approx(shift.shift / welch.statistic)
    assert "different items" in framing(replace(judgments, rows=rows), ADDITIVE).notes[0]


@pytest.mark.parametrize(("points", "sds", "d"), [(2.42, (0.62, 0.32), 4.91), (2.20, (0.72, 0.50), 3.54)])
def test_d_grows_when_ratings_bunch(points, sds, d):
    """Figures from "The Home-Team Judge", to its rounding."""
    scores = stats.zscore(NOISE, ddof=1) * sds + [0, points]
    judgments = table(
        lambda item, condition, **_: scores[item, CONDITIONS.index(condition)],
        item=range(60),
        writer="a",
        judge="x",
        condition=CONDITIONS,
    )
    (shift,) = shifts(judgments, Settings())
    assert (shift.shift, shift.baseline_sd, shift.sd, shift.d) == pytest.approx((points, *sds, d), abs=0.011)


def test_d_is_undefined_where_ratings_do_not_vary():
    judgments = table(
        lambda condition, **_: 0.1 + (condition == "open"), item=range(7), judge="x", condition=CONDITIONS
    )
    (shift,) = shifts(judgments, Settings())
    assert (shift.shift, shift.sd, shift.d) == (1, 0, None)


def home_team(bump, keen=0.0):
    """Two judges share the first writer's family, and every judge sees that writer change far more."""

    def score(item, writer, judge, condition):
        shift = {"a1": 1.4, "b1": 0.2}[writer] + bump * (writer[0] == judge[0]) + keen * (judge == "a1")
        return NOISE[item, 0] + len(judge) + shift * (condition == "open")

    judges = ["a1", "a22", "b1", "c1", "c22"]
    return table(score, item=range(30), writer=["a1", "b1"], judge=judges, condition=CONDITIONS)


def test_the_bump_is_not_the_gap_between_buckets_that_mix_writers_unevenly():
    findings = analyse(home_team(0.17), ADDITIVE)
    same, other = ([s.shift for s in findings.shifts if (s.judge[0] == s.writer[0]) == own] for own in (True, False))
    assert np.mean(same) - np.mean(other) == pytest.approx(0.17 + 1.2 * (2 / 3 - 3 / 7))
    assert findings.bumps[0].estimate == pytest.approx(0.17)


def test_a_judge_that_sees_more_in_every_text_cancels_from_the_excess_both_ways():
    found = {(e.judge, e.outsider, e.writer): e.excess for e in framing(home_team(0.3, keen=0.5), ADDITIVE).excesses}
    assert found["a1", "b1", "a1"] == pytest.approx(0.8)
    assert found["b1", "a1", "b1"] == pytest.approx(-0.2)
    assert found["a1", "b1", None] == pytest.approx(0.3)
    assert ("a1", "c1", None) not in found


def test_the_excess_is_most_of_a_small_shift_whichever_ratings_are_missing():
    judgments = home_team(0.3)
    missing = (pl.col("judge") == "c22") & (pl.col("condition") == "open") & (pl.col("item") < "2")
    large, small = framing(replace(judgments, rows=judgments.rows.filter(~missing)), ADDITIVE).outlooks
    assert (large.outsiders.estimate, large.share) == pytest.approx((1.4, 0.3 / 1.7))
    assert (small.outsiders.estimate, small.share) == pytest.approx((0.2, 0.3 / 0.5))


def test_each_dimension_and_set_has_its_share_at_the_ceiling():
    at_top = {"coherence": 73, "relevance": 91}
    judgments = table(
        lambda item, dimension, **_: 4 + (item < at_top[dimension]),
        Scale.of(range(1, 6)),
        item=range(100),
        writer="a",
        judge="x",
        condition=CONDITIONS,
        dimension=at_top,
    )
    found = framing(judgments, replace(ADDITIVE, dimension_sets={"substance": tuple(at_top)}))
    assert dict(found.ceiling_shares) == pytest.approx({"coherence": 0.73, "relevance": 0.91, "substance": 0.82})
    assert [shift.dimension for shift in found.averages] == ["coherence", "relevance", "substance"]
    assert "Check that the texts really differ" in found.notes[0]
    assert {(bump.verdict, bump.estimate) for bump in found.fit.effects} == {("not_estimable", None)}
