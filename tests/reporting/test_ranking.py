from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import otherhand
from otherhand.reporting import ranking as report
from otherhand.reporting.document import Table, walk
from otherhand.reporting.units import Unit
from tests.analysis.ranking.races import close_race, ranked

POINTS = Unit("rating points", "points", 2)


@pytest.mark.parametrize(
    ("race", "opening"),
    [
        ({"bias": 1.4}, "Yes: it depends on which judges you believe. First place passes from a1 to b1 with"),
        (
            {"bias": -0.75, "items": 400, "lead": 0},
            "Yes: it depends on which judges you believe. First place passes from b1",
        ),
        ({"lead": 0.6}, "No. Each lead stays significant, or moves too little to matter"),
        ({"items": 70, "lead": 0}, "Both significant leads hold. It cannot be told for writers that are within noise"),
        ({"items": 8}, "That cannot be told from 8 items."),
    ],
)
def test_whether_the_result_changes(race, opening):
    rankings = [ranked(close_race(**race))]
    assert report.change(rankings, POINTS).startswith(opening)
    assert ("Report two rankings" in report.next_step(rankings)) == opening.startswith("Yes")


def test_the_first_screen_shows_the_dimension_that_changes_before_and_after():
    steady, changed = (
        replace(ranked(close_race(bias)), dimension=name) for bias, name in ((0, "tone"), (1.4, "depth"))
    )
    (table,) = report.before_and_after([steady, changed], POINTS)
    assert (table.title, table.header[:4]) == (
        "The ranking on depth",
        ["Writer", "As judged", "Effect removed", "Outsiders alone"],
    )
    assert [cell[-5:] for cell in table.rows[0][:4]] == ["a1", "(1st)", "(2nd)", "(2nd)"]
    assert "behind “As judged”, 67% are by an outsider" in table.note


def test_a_tie_that_hid_a_lead_is_not_called_unchanged():
    ranking = ranked(close_race(0.9, lead=0.4))
    assert ranking.gaps[0].as_judged.ci[0] < 0 < ranking.gaps[0].outsiders.ci[0]
    assert report.change([ranking], POINTS).startswith("Perhaps: a gap that is within noise as judged becomes")


def test_a_lead_that_only_other_families_see_is_not_put_down_to_a_preference():
    ranking = ranked(close_race(0.9, lead=0.4))
    gap = replace(ranking.gaps[0], corrected=ranking.gaps[0].as_judged)
    assert "more sharply" in report.change([replace(ranking, gaps=(gap,))], POINTS)


def test_a_ranking_that_lacks_a_writer_is_not_called_unchanged():
    ranking = replace(ranked(close_race(lead=0.6)), unscored=("d1",))
    assert report.change([ranking], POINTS).startswith("That cannot be told: d1 could not be ranked")


def test_a_no_covers_only_the_dimensions_that_were_tested():
    tone = replace(ranked(close_race(lead=0.6)), dimension="tone")
    reply = report.change([tone, replace(tone, dimension="depth", change="untested")], POINTS)
    assert reply.startswith("Not on tone.")
    assert reply.endswith("On depth it cannot be told.")


def test_a_no_quotes_every_second_view():
    reply = report.change([ranked(close_race(lead=0.6))], POINTS).partition("the lead of")[2]
    assert "with the own-family effect removed and" in reply
    assert reply.endswith("by other families' judges.")


def test_the_first_screen_says_what_a_sparse_leaderboard_cannot_show():
    # Ten like writers, of which w0 answered 12 items; and two others on items of their own.
    items = {"w0": range(12), **{f"w{n}": range(60) for n in range(1, 10)}, "x": range(60, 90), "y": range(60, 90)}
    rng = np.random.default_rng(0)
    rows = [(item, name, "gpt-4o", rng.normal()) for name, answered in items.items() for item in answered]
    frame = pl.DataFrame(rows, ["item", "writer", "judge", "score"], orient="row")
    (table,) = report.before_and_after(otherhand.audit(frame).rankings, POINTS)
    assert (table.header[0], table.header[-1]) == ("Writer", "Items")
    assert "adjusted because the writers answered different items" in table.note
    assert "10 writers could be first" in table.note
    assert "Not shown: 4 more writers, including 2 that cannot be compared with these." in table.note

    few = frame.filter(pl.col("writer").is_in(["w1", "w2", "x", "y"]))
    (table,) = report.before_and_after(otherhand.audit(few).rankings, POINTS)
    assert (table.header[0], "adjusted" in table.note) == ("Set", False)
    assert "cannot be compared" in table.note


def test_writers_with_no_second_view_are_not_counted_as_failures_or_as_evidence(shared):
    rankings = otherhand.audit(shared / "peer-rank/pairwise.csv").rankings
    assert "significant leads that could be checked, all are confirmed. A lead is" in report.change(rankings, POINTS)
    assert report.nearest_truth(rankings).endswith("That leaves out 1 writer that some of these rankings lack.")


def test_a_table_with_labels_is_not_told_to_wait_for_labels():
    judgments = close_race(1.4)
    unrelated = pl.Series("truth", np.random.default_rng(0).normal(size=judgments.rows.height))
    rows = judgments.rows.with_columns(unrelated).with_columns(pl.col("truth").first().over("item", "writer"))
    ranking = ranked(replace(judgments, rows=rows), fit=False)
    ranking = replace(ranking, against_truth=replace(ranking.against_truth, beyond_noise=False))
    assert report.next_step([ranking]).endswith("”, beside the one by the truth labels.")


def test_the_judges_to_keep_have_their_price_where_every_price_is_known():
    ranking = ranked(close_race(), fit=False)
    assert "$2.00 of the panel's $6.00" in report.judges_to_keep(ranking, POINTS, dict.fromkeys(["a1", "b1", "c1"], 2))
    assert "$" not in report.judges_to_keep(ranking, POINTS, {"a1": 2})


def test_votes_are_also_given_on_the_elo_scale_and_beside_the_truth():
    judgments = close_race(items=60, form="votes")
    truth = {f"truth_{side}": (pl.col(f"writer_{side}") != "c1").cast(pl.Float64) for side in "ab"}
    rankings = [ranked(replace(judgments, rows=judgments.rows.with_columns(**truth)))]
    tables = {b.title: b for b in walk(report.ranking(rankings, POINTS, 0.05).blocks) if isinstance(b, Table)}
    assert tables["Ranks"].header == ["Ranking", "Writer", "Score", "Elo", "Rank", "Best rank", "Worst rank", "Items"]
    assert [row[4] for row in tables["Ranks"].rows if row[0] == "As judged"] == [1, 2, 3]
    assert "Truth" in {row[0] for row in tables["Ranks"].rows}
    assert "is the nearest to the truth labels (correlation" in report.nearest_truth(rankings)


def test_a_leader_that_the_truth_rules_out_is_named_even_if_every_judge_agrees():
    judgments = close_race(items=60, form="votes")
    leader = ranked(judgments).standings[0].writer

    def said(best):
        truth = {f"truth_{side}": (pl.col(f"writer_{side}") == best).cast(pl.Float64) for side in "ab"}
        return report.nearest_truth([ranked(replace(judgments, rows=judgments.rows.with_columns(**truth)))])

    assert said("c1").endswith(f"By the truth labels, first place goes to c1, not {leader}.")
    assert "first place" not in said(leader)


def test_first_place_is_named_before_a_firmer_change_lower_down():
    ranking = ranked(close_race(1.4))
    top = replace(ranking.gaps[0], beyond_noise=False, lost_in=("corrected",))
    lower = replace(ranking.gaps[0], ahead="b1", behind="c1")
    rankings = [replace(ranking, gaps=(lower, top))]
    assert "The lead of a1 over b1" in report.change(rankings, POINTS)
    assert report.next_step(rankings).endswith("do not yet claim that a1 beats b1.")
    (table,) = report.before_and_after(rankings, POINTS)
    assert [row[-1] for row in table.rows] == ["1 to 2", "1 to 2", "3"]


def test_peer_ranks_unconfirmed_lead_and_position_voter_are_named(shared):
    rankings = otherhand.audit(shared / "peer-rank/pairwise.csv", family={"vicuna-13b": "meta"}).rankings
    assert report.change(rankings, POINTS).startswith("Perhaps. The lead of gpt4 over claude")
    assert report.next_step(rankings).endswith("the lead of gpt4 over claude is not confirmed.")
    assert any(
        note.startswith("On most pairs, the votes of bard, vicuna-13b follow the order") for note in rankings[0].notes
    )
    assert not {"bard", "vicuna-13b"} & set(rankings[0].fewest_judges.judges)


def test_a_row_number_as_the_item_is_questioned_and_is_no_rotation():
    votes = close_race(items=30, form="votes").rows.select("judge", "writer_a", "writer_b", "score")
    votes = votes.with_row_index("item").rename({"score": "winner"})
    votes = votes.with_columns(pl.col("winner").replace_strict({1: "a", 0: "b"}, default="tie"))
    results = otherhand.audit(votes, family={"a1": "A", "b1": "B", "c1": "C"})
    assert "Every item has just one row" in str(results)
    assert "rotat" not in str(results)
