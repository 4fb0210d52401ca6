"""From a log to a report. The logs' grader was given a liking for its own family: see readers/logs/world.py."""

import json
import re

import pytest

from otherhand.api.running import run
from otherhand.api.starting import init
from otherhand.archive.replay import replay
from otherhand.records.errors import InputError
from otherhand.study.folder import load
from tests.readers.logs.test_logs import FIXTURES
from tests.readers.logs.world import respond
from tests.servers import serve
from tests.studies import otherhand


def run_on_loopback(folder):
    with serve(respond) as server:
        study = folder / "study.toml"
        study.write_text(
            re.sub(r'(?m)^id = "\w+/(.*)"', rf'id = "compatible/\1"\nbase_url = "{server.url}"', study.read_text())
        )
        return run(folder), server.calls


@pytest.mark.parametrize("log", ["inspect/facts", "promptfoo/rubric.json"])
def test_a_second_opinion_finds_the_graders_bias_and_pays_only_for_new_judgments(tmp_path, log):
    init(tmp_path, sources=FIXTURES / log)
    results, calls = run_on_loopback(tmp_path)
    verdicts = {e.name: e.verdict for e in results.effects if (e.method, e.level) == ("adjusted", "family")}
    assert verdicts["openai"] == "favours"
    assert verdicts["anthropic"] not in ("favours", "disfavours")
    assert [results.families[judge] for judge in results.rankings[0].judged_by] == ["openai"]
    assert results.rows.used == 30 * 2 * 3
    assert len(calls) == 30 * 2 * 2
    assert all("Gives many facts." in call.prompt and "gpt" not in call.prompt + call.model for call in calls)


def test_votes_in_one_order_are_asked_again_in_both(tmp_path):
    assert not init(tmp_path, sources=FIXTURES / "promptfoo/best.json").proposal.reused
    results, _ = run_on_loopback(tmp_path)
    assert results.rows.used == 4 * 2 * 3


@pytest.mark.parametrize(("log", "template"), [("inspect/facts/gpt-4o-mini.eval", None), ("inspect/facts", "swap")])
def test_a_swap_is_set_up_on_request_or_for_one_writer(tmp_path, log, template):
    init(tmp_path, template, FIXTURES / log)
    folder = load(tmp_path)
    ours, outsider = folder.study.rewrite.writers
    assert (folder.models[ours].id, folder.lineage.relation(ours, outsider)) == ("openai/gpt-4o", "outsider")
    account = replay(folder)
    assert (len(account.originals), account.side_tables["earlier"].rows.height) == (30, 30)


def test_tables_with_texts_through_the_command(tmp_path):
    for writer in ("gpt4", "tuned"):
        rows = (f"{n},{writer},Question {n},Answer {n},{n % 5 + 1}\n" for n in range(1000))
        (tmp_path / f"{writer}.csv").write_text("question_id,model,prompt,response,rating\n" + "".join(rows))
    tables = [tmp_path / "gpt4.csv", tmp_path / "tuned.csv"]
    with pytest.raises(InputError, match="--family tuned=FAMILY"):
        init(tmp_path / "study", sources=tables, judge="gpt-4o")
    done = otherhand(
        "init", tmp_path / "study", "--from", *tables, "--judge", "gpt-4o", "--family", "tuned=meta", "--json"
    )
    proposal = json.loads(done.stdout)["proposal"]
    assert (proposal["scale"], proposal["reused"], proposal["has_rubric"]) == (list("12345"), 2000, False)
    assert 50 < proposal["items"] == proposal["needed"] < proposal["available"] == 1000
    account = replay(folder := load(tmp_path / "study"))
    assert account.pending == proposal["items"] * 2 * 2
    assert folder.lineage.families["tuned"] == "meta"


def test_models_that_graded_only_themselves_need_a_swap(tmp_path):
    (tmp_path / "t.csv").write_text("item,writer,judge,score,text\n1,opus,opus,3,A\n1,gpt4,gpt4,2,B\n")
    assert init(tmp_path / "study", sources=tmp_path / "t.csv").proposal.design == "swap"


def test_a_table_without_texts_says_so_and_writes_nothing(tmp_path):
    (tmp_path / "t.csv").write_text("item,writer,judge,score\n1,opus,gpt4,3\n")
    with pytest.raises(InputError, match="does not hold the texts"):
        init(tmp_path / "study", sources=tmp_path / "t.csv")
    assert not (tmp_path / "study").exists()
