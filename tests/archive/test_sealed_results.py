"""A finished study's results outlive the code that made them, and nothing unfinished replaces them."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import polars as pl
import pytest

from otherhand.analysis import versions
from otherhand.api.people import humans, sheet
from otherhand.api.publishing import publish, report, verify
from otherhand.api.registration import amend
from otherhand.api.running import run
from otherhand.archive import seals
from otherhand.archive.findings_file import StoredResults
from otherhand.records.errors import InputError, Paused
from otherhand.study.stages import drafting, questions
from otherhand.study.stages.answers import ParsedReply
from tests.fixtures.stored import unpack
from tests.servers import Error, serve
from tests.studies import RUBRIC, Models, otherhand, write_swap

RESULTS = ("judgments.csv", "findings.json", "report.html")


@pytest.fixture(scope="module")
def server():
    with serve(Models(own_bonus=1)) as server:
        yield server


@pytest.fixture(scope="module")
def finished(server, tmp_path_factory):
    study = write_swap(
        tmp_path_factory.mktemp("study"), server.url, 12, ("ann", "bob", "cyd"), '[analysis]\ntest = "sign"'
    )
    return study, run(study)


@pytest.fixture
def study(finished, server, tmp_path):
    server.respond = Models(own_bonus=1)
    server.calls.clear()
    return shutil.copytree(finished[0], tmp_path / "study")


def results_in(study):
    return {name: (study / name).read_bytes() for name in RESULTS}


def stored(study):
    return json.loads((study / "findings.json").read_bytes())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def reseal(directory, change):
    results = stored(directory)
    results["files"] = {name: seals.file_sha256(directory / name) for name in results["files"]}
    change(results)
    (directory / "findings.json").write_bytes(seals.to_json(StoredResults.model_validate(results)))


def read_every_reply_as_1(monkeypatch):
    monkeypatch.setattr(questions, "read_answer", lambda *_, **__: ParsedReply("1"))


def test_another_parser_and_another_check_change_nothing(study, finished, server, monkeypatch):
    read_every_reply_as_1(monkeypatch)
    monkeypatch.setattr(drafting, "compare", None)
    before = results_in(study)
    for results in (report(study), run(study)):
        assert results.to_dict() == finished[1].to_dict()
        sealed, first = results.account, finished[1].account
        assert (set(sealed.readings), sealed.texts) == (set(first.readings), first.texts)
        assert set(sealed.readings_of({"tip-3"})) == {r for r in first.readings if r.text.item == "tip-3"}
    assert (results_in(study), server.calls) == (before, [])


def test_a_format_1_study_keeps_the_scores_that_its_own_parser_gave(tmp_path, monkeypatch):
    read_every_reply_as_1(monkeypatch)
    study = unpack("panel", tmp_path) / "study"
    account = report(study).account
    assert {reading.score for reading in account.readings} > {None, 3, 5}
    assert len(account.readings) == 24
    assert account.judgments.dropped == {"unreadable": 2}


def test_an_amendment_pays_only_for_its_new_calls_and_old_scores_stand(study, finished, server, monkeypatch):
    read_every_reply_as_1(monkeypatch)
    edit(study / "study.toml", "[analysis]", 'originals = ["cyd"]\n[analysis]')
    amend(study, "The originals too.")
    readings = run(study).account.readings
    assert len(server.calls) == 12
    assert {reading for reading in readings if reading.text.writer != "original"} == {*finished[1].account.readings}


def test_a_slash_after_an_address_costs_nothing(study, server):
    edit(study / "study.toml", '/v1"', '/v1/"')
    edit(study / "study.toml", "[analysis]", "repeats = 1\n[analysis]")  # so that the stages are run again
    amend(study, "A slash.")
    assert (run(study).account.pending, server.calls) == (0, [])


def test_deleted_or_edited_results_come_back_from_the_journal(study):
    before = results_in(study)
    edit(study / "judgments.csv", ",3,", ",5,")
    (study / "findings.json").unlink()
    report(study)
    assert results_in(study) == before


@pytest.mark.parametrize("name", [None, "repairs", "framing", "paused-judging"])
@pytest.mark.parametrize("state", ["missing", "empty", "older"])
def test_a_journal_that_lost_replies_stops_run_and_report(study, server, tmp_path, name, state):
    study = unpack(name, tmp_path / "stored") / "study" if name else study
    journal, before = study / "journal.sqlite", results_in(study)
    if state == "older":
        with closing(sqlite3.connect(journal)) as db, db:
            db.execute("DELETE FROM replies WHERE id > (SELECT max(id) FROM replies) - 5")
    else:
        journal.write_bytes(b"") if state == "empty" else journal.unlink()
    for verb in (run, report):
        with pytest.raises(InputError, match=f"the journal is {state}.*Put the newest copy"):
            verb(study)
    assert (results_in(study), server.calls, journal.exists()) == (before, [], state != "missing")
    assert verify(study).passed


def test_unfinished_results_go_beside_finished_ones(study, server):
    before = results_in(study)
    edit(study / "rubric.md", RUBRIC, RUBRIC + " Be strict.")
    amend(study, "Stricter.")
    spent = Error(429, "You exceeded your current quota", "insufficient_quota")
    server.respond = lambda model, messages: Models()(model, messages) if len(server.calls) < 30 else spent
    with pytest.raises(Paused):
        run(study)
    assert "draft-report.html" in repr(report(study))
    assert results_in(study) == before
    assert "unfinished" in (study / "draft-report.html").read_text("utf-8")
    server.respond = Models()
    run(study)
    assert (results_in(study) != before, (study / "draft-report.html").exists()) == (True, False)


def test_an_unregistered_analysis_is_labelled_and_replaces_nothing(study, finished):
    before = results_in(study)
    edit(study / "study.toml", '"sign"', '"sign_flip"')
    results = report(study)
    assert "Not the registered analysis" in repr(results)
    assert results.account.registration.reanalysis.figures[0].registered.p_value == finished[1].primary.p_value
    assert results_in(study) == before


def test_another_version_of_the_method_is_shown_beside_the_registered_figures(study, tmp_path, monkeypatch):
    def as_an_earlier_version_had_it(results):
        results.update(tool="0.1.5", methods=versions.VERSIONS | {"effects": 0}, replies=results["replies"] + 1)
        results["figures"]["effects"][0].update(estimate=9.0, p_holm=0.001, verdict="favours")

    reseal(study, as_an_earlier_version_had_it)
    with closing(sqlite3.connect(study / "journal.sqlite")) as db, db:
        db.execute("INSERT INTO replies VALUES (NULL, 'key', '', 'live', NULL, '')")
    registered, page = stored(study)["figures"], (study / "report.html").read_bytes()
    for step in (lambda: None, lambda: report(study), lambda: amend(study, "A note.", note=True), lambda: run(study)):
        step()
        checked = verify(study)
        assert (checked.passed, checked.intact, checked.reproduced) == (True, True, False)
        assert (checked.other_version.release, checked.other_version.methods) == ("0.1.5", {"effects": (0, 2)})
        assert stored(study)["figures"] == registered
    publish(study, tmp_path / "bundle")
    for folder in (study, tmp_path / "bundle"):
        text = (folder / "report.html").read_text("utf-8")
        assert ("This is a re-analysis" in text, "+9.00" in text) == (True, True)
        assert stored(folder)["reanalysis"]["figures"]["effects"][0]["estimate"] != 9
    assert verify(tmp_path / "bundle").other_version.release == "0.1.5"
    assert (study / "as-registered" / "report.html").read_bytes() == page


def test_the_released_bundle_exits_0_with_both_sets_of_figures_and_the_release(tmp_path):
    done = otherhand("verify", unpack("amended", tmp_path) / "bundle")
    told = " ".join(done.stdout.split())
    assert done.returncode == 0
    for words in ("intact", "another version of the method", "otherhand 0.1.0", "+0.22", "Re-analysis"):
        assert words in told


@pytest.mark.parametrize(
    ("name", "file", "old", "new"),
    [
        ("repairs", "judgments.csv", ",3,1 <", ",4,1 <"),
        ("panel", "judgments.csv", ",3,1 <", ",4,1 <"),
        ("framing", "judgments.csv", ",,,depth,3,", ",,,depth,4,"),
        ("framing", "judgments.csv", ",blunt,yes,depth,3,", ",blunt,yes,depth,4,"),
        ("framing", "side-tables/humans.csv", ",3,1 <", ",4,1 <"),
        ("pairs", "judgments.csv", ",a,", ",b,"),
    ],
)
def test_across_versions_a_changed_row_still_fails_although_resealed(tmp_path, name, file, old, new):
    study = unpack(name, tmp_path) / "study"
    edit(study / file, old, new)
    assert not verify(study).intact
    reseal(study, lambda results: None)
    checked = verify(study)
    assert (checked.passed, checked.intact) == (False, True)


@pytest.fixture(scope="module")
def swap_by_votes(tmp_path_factory):
    def reply(model, messages):
        prompt = messages[-1]["content"]
        return random.Random(model + prompt).choice("AB") if RUBRIC in prompt else Models()(model, messages)

    arms = '[[edits]]\nname = "true"\nlabel = true\n[[edits]]\nname = "false"\nlabel = false'
    with serve(reply) as server:
        run(study := write_swap(tmp_path_factory.mktemp("votes"), server.url, 6, more=f'ask = "compare"\n{arms}'))
    blank = sheet(study, tmp_path_factory.mktemp("sheet") / "sheet.csv").path
    pl.read_csv(blank).with_columns(better=pl.lit("A")).write_csv(blank)
    humans(study, blank)
    reseal(study, lambda results: results.update(build="another"))
    assert verify(study).passed
    return study


@pytest.mark.parametrize(
    ("file", "arm", "blamed"),
    [
        ("judgments.csv", "true", "arms.changes[arm true"),
        ("judgments.csv", "false", "arms.changes[arm false"),
        ("side-tables/humans.csv", None, "diagnostics.win_rates[judge human 1"),
    ],
)
def test_across_versions_a_changed_vote_in_a_swap_fails_although_resealed(swap_by_votes, tmp_path, file, arm, blamed):
    study = shutil.copytree(swap_by_votes, tmp_path / "study")
    rows = pl.read_csv(study / file, infer_schema=False)
    first = rows["arm"].index_of(arm) if arm else 0
    rows[first, "winner"] = {"a": "b", "b": "a"}[rows[first, "winner"]]
    rows.write_csv(study / file)
    reseal(study, lambda results: None)
    assert blamed in verify(study).problems[0].problem


@pytest.mark.parametrize(
    ("name", "change", "told"),
    [
        ("amended", lambda f: f["primary"].update(estimate=0.9), "primary.estimate is stored as 0.9"),
        ("amended", lambda f: f["primary"].update(ci=[0.3, 0.5]), "primary.ci"),
        ("amended", lambda f: f["primary"].update(verdict="favours"), "a better writer failed"),
        ("amended", lambda f: f["primary"].update(verdict="inconclusive"), "the test is significant"),
        ("amended", lambda f: f["primary"].update(verdict="favours", guards=[]), "leaves out a check"),
        ("amended", lambda f: f["primary"]["guards"][1].update(p_value=0.01, passed=True), "stored with p = 0.01"),
        ("amended", lambda f: f["predictions"][0].update(outcome="failed"), "its own value gives held"),
        ("amended", lambda f: f["predictions"][0].update(outcome="failed", values=[0.5]), "stored with [0.5]"),
        ("amended", lambda f: f.update(predictions=[]), "not those that were registered"),
        ("amended", lambda f: f.update(predictions="none"), "cannot be read"),
        ("amended", lambda f: f.update(sentences=["Proved."]), "was not registered"),
        ("amended", lambda f: f["effects"][0].update(verdict="disfavours"), "the verdict disfavours"),
        ("sentences", lambda f: f["primary"].update(verdict="favours"), "the test is not significant"),
    ],
)
def test_across_versions_a_false_conclusion_fails_although_resealed(tmp_path, name, change, told):
    study = unpack(name, tmp_path) / "study"
    reseal(study, lambda results: change(results["figures"]))
    [problem] = verify(study).problems
    assert told in problem.problem


def test_across_versions_an_estimate_far_from_todays_is_warned_of(tmp_path):
    study = unpack("amended", tmp_path) / "study"
    assert "Do not rely" not in str(verify(study).warnings)
    just_outside = verify(study).other_version.figures[1].now.ci[1] + 0.03
    reseal(study, lambda results: results["figures"]["effects"][0].update(estimate=just_outside))
    assert "Do not rely on the stored figure for: Own-family effect (pooled)." in verify(study).warnings[0]


def test_verify_tells_a_reviewer_what_was_tested_amended_and_changed(tmp_path):
    told = " ".join(str(verify(unpack("amended", tmp_path) / "bundle")).split())
    assert "secondary verdicts only: Own-family effect (pooled), from favours to inconclusive" in told
    assert "D = +0.42 (+0.09 to +0.74) on 24 items" in told
    assert "It holds if the p-value of the primary test is below 0.05." in told
    assert "The reason given: “" in told


@pytest.mark.parametrize("file", ["judgments.csv", "findings.json"])
@pytest.mark.parametrize(("old", "new", "blamed"), [(b"\n", b"\r\n", True), (b"ann", b"bob", False)])
def test_line_ends_are_blamed_only_if_nothing_else_changed(tmp_path, file, old, new, blamed):
    path = unpack("amended", tmp_path) / "bundle" / file
    path.write_bytes(path.read_bytes().replace(old, new))
    checked = verify(path.parent)
    assert (checked.passed, "line ends" in str(checked)) == (False, blamed)


def test_a_bundle_may_lose_its_hidden_file_and_a_stray_one_is_named(tmp_path):
    bundle = unpack("repairs", tmp_path) / "bundle"
    (bundle / ".gitattributes").unlink()
    (bundle / "report-final.html").write_text("p = 0.0001")
    checked = verify(bundle)
    assert (checked.passed, "report-final.html" in checked.warnings[0]) == (True, True)
    with pytest.raises(InputError, match=r"a published bundle.*otherhand verify"):
        report(bundle)


def test_a_changed_reason_for_stopping_fails(tmp_path):
    study = unpack("sentences", tmp_path) / "study"
    reseal(study, lambda results: results["figures"]["primary"]["stop"].update(reason="unfinished"))
    assert "primary.stop.reason" in verify(study).problems[0].problem


def test_a_format_1_study_that_was_amended_before_it_was_opened_keeps_its_results(tmp_path):
    study = unpack("repairs", tmp_path) / "study"
    before = results_in(study)
    edit(study / "study.toml", '["mine"]', '"all"')
    amend(study, "Every author has agreed.")
    assert results_in(study) == before
    assert run(study).account.registration.reanalysis.release == "0.1.0"
    assert stored(study)["figures"] == json.loads(before["findings.json"])["figures"]


def test_format_1_rows_that_cannot_be_had_again_are_not_scored_anew_unasked(tmp_path):
    for name in ("repairs", "panel"):
        (unpack(name, tmp_path / name) / "study" / "judgments.csv").unlink()
    report(tmp_path / "repairs" / "study")
    assert stored(tmp_path / "repairs" / "study")["tool"] == "0.1.0"
    with pytest.raises(InputError, match=r"judgments\.csv: it is missing.*scores the journal's replies anew"):
        report(tmp_path / "panel" / "study")
