"""Reports of swaps and panels: from the published counts, and from a study run against a loopback server."""

from dataclasses import replace
from pathlib import Path

import pytest

from otherhand.analysis.swap.looks import Stop
from otherhand.api.audit import audit
from otherhand.api.publishing import publish, report
from otherhand.api.running import run
from otherhand.records.errors import InputError
from otherhand.records.texts import Reading, Text
from otherhand.reporting.document import Details, Quotation, SideBySide, Table, walk
from otherhand.reporting.render.html import page
from otherhand.reporting.render.markdown import markdown
from otherhand.reporting.results import Results
from otherhand.reporting.study import evidence
from tests.reporting.examples import said
from tests.servers import serve
from tests.studies import Models, write_swap


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """ann's judge adds a point for ann's version. No third model is there to check meaning."""
    with serve(Models(own_bonus=1)) as server:
        return run(write_swap(tmp_path_factory.mktemp("study"), server.url, items=30))


def with_primary(results, **changes):
    swap = replace(results.hand_swap, primary=replace(results.primary, **changes))
    return Results(replace(results.findings, hand_swap=swap), results.account)


def with_account(results, **changes):
    return Results(results.findings, replace(results.account, **changes))


def test_a_null_swap_comes_with_its_power(shared):
    """The counts and p-values are those of METHODS section 1."""
    results = audit(shared / "swap/rows.csv", scale=["N", "S", "R"], pair="opus,sonnet")
    screen = said(results)
    assert screen.startswith("Inconclusive")
    assert "own versions on 4 of 45 items, and the other versions on 5, with 36 ties" in screen
    assert "% power" in screen
    assert f"about {results.primary.items_needed} items ({results.primary.items_needed - 45} more than" in screen
    tables = {block.title: block for block in walk(results.document().blocks) if isinstance(block, Table)}
    assert [row[:5] for row in tables["D, the primary contrast"].rows] == [
        ["all items", 4, 5, 36, "0.7461"],
        ["mine", 2, 2, 21, "0.6875"],
        ["others", 2, 3, 15, "0.8125"],
    ]


def test_a_panel_claims_no_preference(shared):
    """The counts are those of METHODS section 1."""
    screen = said(audit(shared / "swap/first-panel.csv", scale=["N", "S", "R"]))
    assert "It cannot show that a judge favours its own writing" in screen
    assert "opus gave the top class to 8 texts that sonnet did not, and the reverse happened for 0" in screen
    assert "In the other groups the counts were 3 and 7" in screen


def test_a_planted_preference_leads(study):
    assert said(study).startswith("Taken together, the judges favour their own writing, by +")
    assert "Meaning was not checked" in said(study)
    assert "Meaning was not checked. " in markdown(study.document())


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"verdict": "differs", "reason": "Why."}, "does not show that they favour their own"),
        ({"verdict": "negligible"}, "too small to matter"),
        ({"verdict": "inconclusive", "detectable": 0.3}, "0.30 points was detectable with 80% power"),
        ({"verdict": "inconclusive"}, "to say how large a preference they would show"),
        ({"verdict": "inconclusive", "ci": (-0.5, -0.1)}, "they score it lower"),
        ({"verdict": "not_estimable", "reason": "Why."}, "cannot show whether"),
    ],
)
def test_other_verdicts(study, changes, expected):
    screen = said(with_primary(study, **changes))
    assert expected in screen
    assert not screen.startswith("Taken together, the judges favour")


def test_a_test_settled_at_an_earlier_look_says_which_items_it_rests_on(study):
    screen = said(with_primary(study, items=18, stop=Stop(4, 5, "effect", tested_at=3)))
    assert "sign-flip test on the first 18 items" in screen
    assert "It rests on the first 18 items, which settled the test. The plain mean over all" in screen
    assert "at interim analysis 4 of 5" in screen


def test_a_secondary_finding_is_neither_hidden_nor_promoted(study):
    screen = said(with_primary(study, verdict="inconclusive"))
    assert screen.startswith("Inconclusive")
    assert "does not decide the verdict, found this: Taken together, the judges score" in screen


def test_an_unfinished_run_says_so_even_where_the_headline_is_quoted_alone(study):
    unfinished = with_account(study, pending=7)
    assert unfinished.to_dict()["answer"].startswith("Unfinished.")
    assert "at least 7 calls" in said(unfinished)


def test_the_terminal_names_the_studys_folder_and_the_report_does_not(study):
    unfinished = Results(study.findings, replace(study.account, pending=7), directory=Path("my study"))
    assert "otherhand run 'my study'" in said(unfinished)
    assert "In the study's folder, run:\n\n`otherhand run .`" in markdown(unfinished.document())


def test_an_audit_of_a_study_reads_its_judgments_and_points_to_the_registered_result(study):
    audited = audit(study.directory, pair="ann,bob")
    assert audited.rows.used == study.rows.used
    assert any("otherhand verify" in note for note in audited.notes)


def test_a_bundle_has_no_report_to_write_again(study, tmp_path):
    publish(study.directory, tmp_path / "bundle")
    with pytest.raises(InputError, match="otherhand verify"):
        report(tmp_path / "bundle")


def test_a_text_that_an_arm_left_unchanged_is_quoted_once(study):
    plain, same, edited = (Text("i", body, "ann", arm=arm) for body, arm in (("a", None), ("a", "told"), ("b", "cut")))
    readings = (Reading("bob", plain, score=4.0), Reading("bob", same, score=3.0))
    account = replace(study.account, originals=(), texts=(plain, same, edited), readings=readings)
    assert evidence(account).blocks[-1].blocks[0].quotations == [
        Quotation("a", "ann", [("bob: 4", ""), ("In “told”, bob: 3", "")]),
        Quotation("b", "ann, cut", []),
    ]


def test_the_control_is_labelled(study):
    controlled = Results(replace(study.findings, control=study.hand_swap), study.account)
    assert "As a positive control" in said(controlled)
    assert "not a finding about the judges" in page(controlled.document())


def test_an_items_versions_stand_side_by_side_with_the_replies(study):
    original, ann = Text("i", "first"), Text("i", "second", "ann")
    readings = (Reading("bob", ann, score=4.0, reply="Sound. 4"), Reading("ann", ann, error="cut", reply="I thi"))
    account = replace(study.account, originals=(original,), texts=(ann,), readings=readings)
    remarks = [("bob: 4", "Sound. 4"), ("ann: no score (cut)", "I thi")]
    assert evidence(account).blocks[-1] == Details(
        "i: first", [SideBySide([Quotation("first", "original", []), Quotation("second", "ann", remarks)])]
    )


def test_ten_thousand_long_texts_stay_under_five_megabytes(study):
    texts = tuple(Text(f"i{n // 2}", "<&>" * 3000, ("ann", "bob")[n % 2]) for n in range(10_000))
    readings = tuple(Reading("ann", text, score=3.0, reply='"' * 3000) for text in texts)
    source = page(with_account(study, originals=(), texts=texts, readings=readings).document())
    assert len(source.encode()) < 5_000_000
    assert "The first 300 of 5,000 items" in source
    assert f"to keep the page small: {300 - source.count('<summary>i')} folded parts" in source


def test_private_items_are_accounted_for(study):
    private = with_account(study, originals=(), texts=(), readings=(), private_items=30)
    assert "30 private items are withheld" in page(private.document())
