"""The paragraph for a paper, on a stored framing study whose history is changed for each case."""

from dataclasses import replace

import pytest

from otherhand import Results, report
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.looks import Looks, Stop
from otherhand.reporting.methods import extent, methods
from tests.analysis.tables import table
from tests.fixtures.stored import unpack


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return report(unpack("framing", tmp_path_factory.mktemp("stored"), 2) / "study")


def paragraph(findings, account):
    return methods(findings, account).blocks[1].body


def test_it_gives_the_models_the_framings_and_the_primary_outcome(results):
    settings = replace(results.settings, outcome="depth", contrast="plain")
    told = paragraph(replace(results.findings, settings=settings), results.account)
    assert "ann (gpt-5, north family" in told
    assert told.count("gpt-5") == 1
    assert all(wording.strip() in told for wording in results.account.study.write.conditions.values())
    assert "The primary outcome was the extra shift on depth: the own-family effect under “plain” minus" in told


def test_it_discloses_a_pilot_and_each_late_change(results):
    status = results.account.registration
    changes = ('Changed analysis.outcome from "novelty" to "depth"', "Added arm blunt")
    late = replace(status.documents[0], judgments_existed=True, changes=changes)
    status = replace(status, documents=(status.documents[0], late), pilot_items=3)
    told = paragraph(results.findings, replace(results.account, registration=status))
    assert (
        "After judging began, it was amended (changed the primary outcome from “novelty” to “depth”; added arm" in told
    )
    assert "A pilot was run after the registration, on 3 sampled items" in told


def test_it_discloses_an_early_stop(results):
    framing = replace(results.framing, stop=Stop(2, 3, "effect", 2))
    findings = replace(results.findings, framing=framing, settings=replace(results.settings, looks=Looks(3)))
    told = paragraph(findings, replace(results.account, sampled=9, begun=6))
    assert "3 sequential analyses of up to 9 items" in told
    assert "stopped early, at analysis 2, after 6 items, because the test was significant; estimates tend" in told


def test_people_are_not_counted_among_the_judges_and_the_paragraph_is_exported(tmp_path):
    judgments = table(lambda item, **_: item % 3, item=range(5), writer="ab", judge=["a", "b_1", "human"])
    findings = analyse(judgments, Settings())
    assert extent(findings) == "20 ratings on 5 items by 2 judges, and 10 by people"
    Results(findings).export(tmp_path)
    assert (tmp_path / "methods.txt").read_text("utf-8").startswith("The judges were a (a) and b_1 (b). The writers")
    assert r"b\_1 (b)" in (tmp_path / "methods.tex").read_text("utf-8")


def test_an_audit_of_votes_says_whose_votes_were_ranked_and_how():
    def score(item, writer_a, writer_b, judge):
        lead = (item * 7 + ord(writer_a) * item) % 5 - (item * 7 + ord(writer_b) * item) % 5
        return None if writer_a == writer_b else float(lead + (item + ord(judge)) % 3 - 1 + (judge == writer_a) > 0)

    votes = table(score, item=range(30), writer_a="abc", writer_b="abc", judge="abc")
    told = methods(analyse(votes, Settings(result_by=("a",))), None).blocks[1].body
    assert "Each pair was shown to the same judge in both orders." in told
    assert "a tie counts as half a win" in told
    assert "“as judged” uses only the votes of a." in told
    assert "score" not in told
