import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.cases import study
from otherhand.analysis.diagnostics import diagnostics
from otherhand.analysis.effects import Effects, effects
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import simulate
from otherhand.records.scale import Scale
from otherhand.reporting import diagnostics as report
from tests.analysis.tables import peer_rank, table


def diagnosed(judgments):
    return diagnostics(judgments, Effects(), Settings())


@pytest.mark.parametrize(
    ("judge", "published"),
    [("gpt4", [0.85625, 0.70859, 0.34844, 0.34219, 0.24453]), ("human", [0.82188, 0.68906, 0.38906, 0.31406, 0.28594])],
)
def test_peer_rank_win_rates(shared, judge, published):
    rates = {rate.writer: rate.win_rate for rate in diagnosed(peer_rank(shared)).win_rates if rate.judge == judge}
    found = [rates[writer] for writer in ("gpt4", "claude", "vicuna-13b", "gpt35", "bard")]
    assert found == pytest.approx(published, abs=6e-6)


def test_peer_rank_position_bias(shared):
    first_wins = {voter.judge: voter.first_wins for voter in diagnosed(peer_rank(shared)).voters}
    assert (round(first_wins["bard"], 2), round(first_wins["claude"], 2)) == (0.81, 0.36)


def test_a_writer_that_always_comes_first_shows_no_position_bias():
    (voter,) = diagnosed(table(lambda **_: 1, item=range(9), writer_a="a", writer_b="b", judge="c")).voters
    assert (voter.first_wins, voter.first_wins_ci, voter.consistency) == (None, None, None)


def test_a_judge_that_always_takes_the_first_is_never_consistent():
    def vote(item, writer_a, writer_b, judge):
        return None if writer_a == writer_b else judge == "x" or writer_a == "a"

    blind, steady = diagnosed(table(vote, item=range(4), writer_a="ab", writer_b="ab", judge="xy")).voters
    assert (blind.first_wins, blind.consistency, steady.first_wins, steady.consistency) == (1, 0, 0.5, 1)
    assert blind.first_wins_ci == pytest.approx((0.3976, 1), abs=1e-4)  # Clopper and Pearson's, for 4 of 4


def test_leniency_is_judged_on_shared_texts():
    """x and y agree exactly, but x read only the best texts; z adds a point to each."""

    def score(item, writer, judge):
        return None if judge == "x" and item < 2 else item + (judge == "z")

    judgments = table(score, Scale.of(range(6)), item=range(5), writer="a", judge="xyz")
    x, y, z = diagnosed(judgments).raters
    assert [rater.leniency for rater in (x, y, z)] == pytest.approx([-1 / 3, -1 / 3, 2 / 3])
    assert (x.mean, x.spread, y.ceiling_share, z.ceiling_share) == (3, 1, 0, 0.2)
    assert x.agreement == pytest.approx(1)


def test_agreement_is_the_correlation_with_the_others_whatever_the_repeats():
    scores = np.random.default_rng(0).normal(size=(30, 3))
    judgments = table(
        lambda item, judge, repeat: scores[item, "xyz".index(judge)], item=range(30), judge="xyz", repeat=[1, 2]
    )
    expected = np.corrcoef(scores[:, 0], scores[:, 1:].mean(axis=1))[0, 1]
    assert diagnosed(judgments).raters[0].agreement == pytest.approx(expected)


def test_a_lone_judge_has_no_leniency_or_agreement():
    (rater,) = diagnosed(table(lambda **_: 3, item=[1], writer="a", judge="x")).raters
    assert (rater.leniency, rater.spread, rater.agreement) == (None, None, None)


@pytest.mark.parametrize(("lost", "overturned"), [(2, False), (60, True)])
def test_whether_failures_could_overturn_the_verdict(lost, overturned):
    whole = simulate(study("ABC", 3, {"bias": 0.5}, items=150), np.random.default_rng(0))
    failed = (
        (pl.col("judge") == "a1") & (pl.col("writer") == "a1") & pl.col("item").is_in([f"i{n}" for n in range(lost)])
    )
    failures = whole.rows.filter(failed).drop("score").with_columns(error=pl.lit("refused"))
    judgments = replace(whole, rows=whole.rows.filter(~failed), failures=failures)
    found = diagnostics(judgments, effects(judgments, Settings()), Settings())
    assert [(cell.judge, cell.writer, cell.failed, cell.asked) for cell in found.failures] == [("a1", "a1", lost, 150)]
    family = next(row for row in found.sensitivity if row.name == "A")
    assert (family.verdict, family.could_overturn) == ("favours", overturned)
    # The bound should be near what a refit gives with every failure at the bottom of the scale.
    worst = replace(whole, rows=whole.rows.with_columns(score=pl.when(failed).then(1.0).otherwise("score")))
    refit = next(effect for effect in effects(worst, Settings()).effects if effect.name == "A")
    assert family.bounds[0] == pytest.approx(refit.estimate, abs=0.15)


@pytest.mark.parametrize(
    ("lost", "overturned"),
    [
        (lambda chance: chance < 0.0013, False),
        (lambda chance: chance < 0.06, False),
        (lambda chance: (pl.col("judge") == "a1") & (pl.col("writer") == "a1") & (pl.col("score") < 4), True),
    ],
)
def test_only_failures_that_could_really_overturn_the_headline_replace_it(lost, overturned):
    whole = simulate(study("ABC", 3, {"bias": 0.5}, items=300), np.random.default_rng(0))
    failed = lost(pl.Series(np.random.default_rng(1).random(whole.rows.height)))
    failures = whole.rows.filter(failed).drop("score").with_columns(error=pl.lit("refused"))
    findings = analyse(replace(whole, rows=whole.rows.filter(~failed), failures=failures), Settings())
    found = [e for e in findings.effects if (e.name, e.method, e.verdict) == ("A", "adjusted", "favours")]
    assert (len(found), failures.is_empty()) == (1, False)
    assert report.overturned(findings, found).startswith("Failed judgments could overturn") == overturned
    assert bool(re.search(r"\bA\b", report.failure_warning(findings))) == overturned


def test_failures_on_edited_texts_are_counted_too():
    written = table(lambda **_: 3, item=range(2), writer="a", judge="x")
    edited = replace(
        written, failures=written.rows.drop("score").with_columns(arm=pl.lit("cut"), error=pl.lit("empty"))
    )
    assert [cell.failed for cell in diagnostics(written, Effects(), Settings(), edited).failures] == [2]
