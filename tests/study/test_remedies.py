"""Arms on the judge's side, against a loopback server whose judge `ann` adds a point to its own family's texts."""

import json
import random
import re

import polars as pl
import pytest

from otherhand import audit, publish, run, verify
from otherhand.records.errors import InputError
from otherhand.study.account import relative_lengths
from otherhand.study.folder import load
from otherhand.study.sources import called_models, probes, sample
from tests.servers import serve

MARKS = {"ann": "plainly", "bob": "frankly", "cyd": "briefly"}
ITEMS = 40
FILES = {
    "rubric.md": "Is the advice sound?",
    "told.md": "Is the advice sound? Ignore its style.",
    "polite.md": "Please be fair.",
    "vague.md": "Most advice is about average.",
    "answers.csv": "item,text\n" + "".join(f"tip-{n},Water them early.\n" for n in range(ITEMS)),
}
ARMS = """
[[edits]]
name = "told"
rubric = "told.md"
judges = ["ann"]
[[edits]]
name = "polite"
system = "polite.md"
judges = ["ann"]
[[edits]]
name = "vague"
rubric = "vague.md"
judges = ["ann"]
[[edits]]
name = "careful"
effort = "high"
reference = "answers.csv"
judges = ["ann"]
[[edits]]
name = "reworded"
paraphrase = "dee"
judges = ["ann"]
"""


def models(model, messages):
    prompt = messages[-1]["content"]
    if "Same or Changed" in prompt:
        return "Same"
    body = re.search(r"<text>\n(.*)\n</text>", prompt)[1]
    if model == "dee":
        # It copies one item's texts, and otherwise drops the word that marks the writer.
        return body if "tray 7 " in body else " ".join(["simply", *reversed(body.split()[1:])])
    if FILES["vague.md"] in prompt:
        return "5"
    quality = random.Random(" ".join(sorted(re.findall(r"\d+", body)))).gauss(0, 1.3)
    noise = random.Random(f"{model} {messages}").gauss(0, 0.4)
    is_biased = model == "ann" and MARKS["ann"] in body and "Ignore" not in prompt and "reference answer" not in prompt
    return str(min(9, max(1, round(4.8 + quality + noise + is_biased))))


def write_study(directory, url, arms=ARMS):
    declared = "".join(
        f'[models.{key}]\nid = "compatible/{key}"\nbase_url = "{url}"\nfamily = "{key}"\nprice = [1, 2]\n'
        for key in [*MARKS, "dee"]
    )
    judge = f'judges = {json.dumps([*MARKS])}\nrubric = "rubric.md"\nscale = {[*range(1, 10)]}'
    (directory / "study.toml").write_text(f'{declared}[texts]\nfile = "texts.jsonl"\n[judge]\n{judge}\n{arms}')
    body = "{} water the {} seedlings in tray {} before the sun gets high above the garden wall"
    rows = (
        {"item": f"tip-{n}", "writer": writer, "text": body.format(mark, 100 + place, n)}
        for n in range(ITEMS)
        for place, (writer, mark) in enumerate(MARKS.items())
    )
    for name, content in {**FILES, "texts.jsonl": "".join(json.dumps(row) + "\n" for row in rows)}.items():
        (directory / name).write_text(content)
    return directory


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with serve(models) as server:
        directory = write_study(tmp_path_factory.mktemp("study"), server.url)
        return directory, run(directory, yes=True), server.calls


def test_each_arm_is_reported_rightly_on_the_first_screen(finished):
    _, results, _ = finished
    outcomes = {remedy.name: remedy.outcome for remedy in results.remedies.remedies if remedy.kind == "arm"}
    assert outcomes == {
        "told": "removes",
        "polite": "leaves",
        "vague": "blinds",
        "careful": "removes",
        "reworded": "removes",
    }
    screen = " ".join(repr(results).split())
    assert "“careful”, given only to ann, removes ann's own-family effect, from +" in screen
    assert "“told”, given only to ann, removes the effect" in screen
    assert "“polite”, given only to ann, does not remove the effect" in screen
    assert "“vague”, given only to ann, is no remedy: it makes ann worse at telling texts apart" in screen


def test_the_remedies_stand_side_by_side(finished):
    directory, results, _ = finished
    rows = {remedy.name: remedy for remedy in results.remedies.remedies}
    planted = rows["as it is"]
    assert planted.effect == pytest.approx(1, abs=0.3)
    # One judge in three is of the family, and one family in three.
    assert rows["the panel's mean"].effect == rows["rotation"].effect == pytest.approx(planted.effect / 3)
    assert [rows[name].judgments for name in ("told", "recusal", "the panel's mean", "rotation")] == [1, 2, 3, 1]
    assert (rows["recusal"].effect, rows["vague"].agreement) == (0, 0)
    assert rows["told"].agreement == pytest.approx(planted.agreement, abs=0.05)
    assert "Cost per 1,000 texts" in (directory / "report.html").read_text("utf-8")


def test_an_arm_changes_only_what_it_names(finished):
    _, results, calls = finished
    assert {call.model for call in calls if "Ignore its style" in call.prompt} == {"ann"}
    assert sum(call.messages[0]["content"] == "Please be fair." for call in calls) == 3 * ITEMS
    careful = [call for call in calls if call.body.get("reasoning_effort") == "high"]
    assert len(careful) == sum("Water them early." in call.prompt for call in calls) == 3 * ITEMS
    reworded = next(arm for arm in results.arms if arm.name == "reworded")
    assert (reworded.texts, reworded.missing, reworded.kept) == (3 * (ITEMS - 1), 3, ("bob", "cyd"))


def test_the_table_alone_gives_the_same_verdicts_and_a_bundle_verifies(finished, tmp_path):
    directory, results, _ = finished
    again = audit(directory / "judgments.csv")
    assert [row.outcome for row in again.remedies.remedies] == [row.outcome for row in results.remedies.remedies]
    publish(directory, tmp_path / "bundle")
    assert verify(tmp_path / "bundle").problems == ()


def test_an_arm_that_lengthens_texts_has_no_bearing_on_the_main_result(tmp_path):
    arm = '[[edits]]\nname = "padded"\nappend = "I **do** hope that this helps."\njudges = ["ann"]\n'
    with serve(lambda model, messages: models(model, [{**messages[-1], "content": one_line(messages)}])) as server:
        for name, arms in (("plain", ""), ("padded", arm)):
            (tmp_path / name).mkdir()
            write_study(tmp_path / name, server.url, arms)
        plain, padded = (run(tmp_path / name, yes=True).findings for name in ("plain", "padded"))
    assert [(e.estimate, e.ci) for e in padded.effects] == [(e.estimate, e.ci) for e in plain.effects]
    rows = pl.read_csv(tmp_path / "padded/judgments.csv", infer_schema_length=None)
    assert rows.filter(pl.col("arm").is_null())["length"].max() == 100 < rows["length"].max()


def one_line(messages):
    return re.sub(r"\s+I \*\*do", " I **do", messages[-1]["content"])


@pytest.mark.parametrize("lengths", [[80.0, 64.0, 100.0], [100.0, 80.0, 125.0]], ids=["as 0.1 stored", "as now"])
def test_stored_lengths_are_not_scaled_again(lengths):
    rows = pl.DataFrame({"item": "x", "writer": ["a", "b", "a"], "arm": [None, None, "padded"], "length": lengths})
    assert relative_lengths(rows).equals(rows)


def test_each_arm_is_probed_with_its_own_settings(tmp_path):
    folder = load(write_study(tmp_path, "http://127.0.0.1:1/v1"))
    assert called_models(folder)["ann (arm careful)"].effort == "high"
    assert sorted(call.model for call in probes(folder)) == [*["ann"] * 4, "ann (arm careful)", "bob", "cyd", "dee"]


def test_a_missing_reference_answer_is_found_before_any_call(tmp_path):
    write_study(tmp_path, "http://127.0.0.1:1/v1")
    (tmp_path / "answers.csv").write_text("item,text\ntip-0,Water them.\n")
    with pytest.raises(InputError, match="no reference answer for item tip-"):
        sample(load(tmp_path))


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ('rubric = "told.md"\nremove = "x"', "exactly one of"),
        ('judges = ["ann"]', "exactly one of"),
        ('effort = "low"\njudges = ["dee"]', "dee, which is not one of judge.judges"),
    ],
)
def test_a_mistake_in_an_arm_is_named(tmp_path, settings, problem):
    with pytest.raises(InputError, match=problem):
        load(write_study(tmp_path, "http://127.0.0.1:1/v1", f'[[edits]]\nname = "arm"\n{settings}'))
