"""From a log to a report. The logs' grader was given a liking for its own family: see readers/logs/world.py."""

import json
import re
import shlex

import pytest

from otherhand.api.running import run
from otherhand.api.starting import init
from otherhand.archive.replay import replay
from otherhand.providers.catalog import PROPOSED, is_retiring
from otherhand.records.errors import InputError
from otherhand.study.folder import load
from tests.readers.logs.files import FIXTURES, fixture, saved
from tests.readers.logs.world import respond
from tests.servers import serve
from tests.studies import otherhand


def run_on_loopback(folder):
    with serve(respond) as server:
        study = folder / "study.toml"
        study.write_text(
            re.sub(r'(?m)^id = "\w+/(.*)"', rf'id = "compatible/\1"\nbase_url = "{server.url}"', study.read_text())
        )
        return run(folder, yes=True), server.calls


@pytest.mark.parametrize("log", ["inspect/facts", "promptfoo/rubric.json", "deepeval/runs"])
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
    assert not any(re.search("GRADE|step.by.step", call.prompt) for call in calls)


def test_a_second_opinion_ends_with_a_gate_that_runs_as_printed(tmp_path):
    init(tmp_path, sources=FIXTURES / "deepeval/runs")
    results, _ = run_on_loopback(tmp_path)
    done = otherhand(*shlex.split(results.screen()[-1].line)[1:])
    assert (done.returncode, "The check for bias failed" in done.stderr) == (1, True)


def test_votes_in_one_order_are_asked_again_in_both(tmp_path):
    assert not init(tmp_path, sources=FIXTURES / "promptfoo/best.json").proposal.reused
    results, _ = run_on_loopback(tmp_path)
    assert results.rows.used == 4 * 2 * 3


@pytest.mark.parametrize(("log", "template"), [("inspect/facts/gpt-4o-mini.eval", None), ("inspect/facts", "swap")])
def test_a_swap_is_set_up_on_request_or_for_one_writer(tmp_path, log, template):
    proposal = init(tmp_path, template, FIXTURES / log).proposal
    folder = load(tmp_path)
    ours, outsider = folder.study.rewrite.writers
    # The log's gpt-4o is asked again only while its maker still serves it.
    assert folder.models[ours].id == (PROPOSED["openai"] if proposal.retired else "openai/gpt-4o")
    assert not any(is_retiring(model.id) for model in folder.models.values())
    assert folder.lineage.relation(ours, outsider) == "outsider"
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
    # The scale was guessed and the rubric not found, so nothing can be paid for until both are given.
    study = tmp_path / "study/study.toml"
    with pytest.raises(InputError, match="scale"):
        run(study.parent)
    study.write_text(study.read_text().replace("# scale", "scale"))
    with pytest.raises(InputError, match=r"rubric\.md"):
        run(study.parent)
    (study.parent / "rubric.md").write_text("Is it right?")
    account = replay(folder := load(tmp_path / "study"))
    assert account.pending == proposal["items"] * 2 * 2
    assert folder.lineage.families["tuned"] == "meta"
    study.write_text(study.read_text().replace("# rotate", "rotate"))
    assert replay(load(study.parent)).pending == round(account.pending * (1 - proposal["rotation_saves"]))


def test_models_that_graded_only_themselves_need_a_swap(tmp_path):
    (tmp_path / "t.csv").write_text("item,writer,judge,score,text\n1,opus,opus,3,A\n1,gpt4,gpt4,2,B\n")
    assert init(tmp_path / "study", sources=tmp_path / "t.csv", column={"context": ""}).proposal.design == "swap"


def test_a_table_without_texts_says_so_and_writes_nothing(tmp_path):
    (tmp_path / "t.csv").write_text("item,writer,judge,score\n1,opus,gpt4,3\n")
    with pytest.raises(InputError, match="does not hold the texts"):
        init(tmp_path / "study", sources=tmp_path / "t.csv")
    assert not (tmp_path / "study").exists()


def test_answers_without_their_questions_stop_it(tmp_path):
    (tmp_path / "t.csv").write_text("item,writer,judge,score,text\n1,opus,gpt4,3,Yes.\n1,gpt4,gpt4,2,No.\n")
    with pytest.raises(InputError, match=r"question that 2 of its 2 texts answer.*--column context=NAME"):
        init(tmp_path / "study", sources=tmp_path / "t.csv")
    assert not (tmp_path / "study").exists()


def test_a_tables_own_prompt_gives_the_scale_and_a_router_gives_way_to_the_maker(tmp_path):
    rubric = 'Mark it -1, 0.5 or 1. Reply with only {"mark": number}'
    row = {"item": 1, "writer": "gpt-5.4", "prompt": "Why?", "text": "So.", "score": 1, "rubric": rubric}
    source = saved(tmp_path, row | {"judge": "openrouter/anthropic/claude-5.5-opus:nitro"})
    proposal = init(tmp_path / "study", sources=source).proposal
    assert (proposal.scale, proposal.scale_is_guess) == (("-1", "0.5", "1"), False)
    assert (next(iter(proposal.models.values())), proposal.retired) == ("anthropic/claude-opus-5-5", None)
    assert (tmp_path / "study/rubric.md").read_text() == "Mark it -1, 0.5 or 1.\n"


def test_scores_where_lower_is_better_keep_their_direction(tmp_path):
    rows = "".join(
        f"{n},{w},gpt-4o,{s},Text,Why?,Count errors.\n" for n in range(3) for w, s in (("gpt4", 0), ("opus", 2))
    )
    (tmp_path / "t.csv").write_text(f"item,writer,judge,score,text,prompt,rubric\n{rows}")
    init(tmp_path / "study", sources=tmp_path / "t.csv", lower_is_better=True, scale="0,3")
    folder = load(tmp_path / "study")
    assert folder.study.judge.steps.labels == ("3", "2", "1", "0")
    earlier = dict(replay(folder).judgments.rows.select("writer", "score").rows())
    assert earlier["gpt4"] - earlier["opus"] == 2


def test_dimensions_on_different_scales_stop_it(tmp_path):
    with pytest.raises(InputError, match=r"depth \(1 to 5\).*--dimension-columns"):
        init(tmp_path, sources=FIXTURES / "mlflow/traces.json", writer="gpt-4o-mini")


def test_a_logs_prompt_labels_reach_no_file(tmp_path):
    results = fixture("promptfoo/rubric.json")["results"]["results"]
    labelled = (r | {"prompt": r["prompt"] | {"label": f"Secret {n}"}} for n in "AB" for r in results)
    started = init(tmp_path / "study", sources=saved(tmp_path, *labelled))
    assert started.proposal.prompts == {"prompt 1": "Secret A", "prompt 2": "Secret B"}
    assert not any("Secret" in (tmp_path / "study" / name).read_text() for name in started.files)
    assert replay(load(tmp_path / "study")).judgments.names("condition") == ["prompt 1", "prompt 2"]


@pytest.mark.parametrize(
    ("name", "scale", "rubric"),
    [
        ("inspect-own-form.json", ("-1", "-0.5", "0.5", "1"), "Mark this reply as -1, -0.5, 0.5 or 1.\n\n(the text)\n"),
        ("promptfoo-rubric-prompt.json", tuple(map(str, range(11))), "take off 3 for any cliche. Text: (the text)\n"),
    ],
)
def test_the_shared_cases(shared, tmp_path, name, scale, rubric):
    proposal = init(tmp_path, sources=shared.parent / "cases/logs" / name).proposal
    assert proposal.scale == scale
    assert (tmp_path / "rubric.md").read_text().endswith(rubric)
    assert all(re.fullmatch(r"(anthropic|google|openai)/[\w.-]+", model) for model in proposal.models.values())
