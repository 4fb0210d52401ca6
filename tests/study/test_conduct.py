"""A swap's arms, reuse and blinding, and a rotation, with scripted models."""

import json
import re
import shutil
from collections import Counter

import polars as pl
import pytest

from otherhand.analysis.findings import analyse
from otherhand.records.calls import Ending, Reply
from otherhand.records.errors import InputError
from otherhand.reporting.follow_ups import self_naming_sentence
from otherhand.study.conduct import conduct
from otherhand.study.folder import load
from otherhand.study.sampling import rotation
from otherhand.study.sources import called_models
from otherhand.study.stages.reuse import REWRITES_FILE, save_rewrites
from tests.studies import Models, Scripted, write_swap

URL, CAVEAT = "http://127.0.0.1:1/v1", "This is not redoable from outside."


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def with_caveats(model, messages):
    """Writers reword the caveat unless they are told that it went missing. Bob's judge takes off a point for it."""
    prompt = messages[-1]["content"]
    if CAVEAT not in prompt:
        return Models()(model, messages)
    reply = Models()(model, [{"content": prompt.replace(f" {CAVEAT}", "")}])
    if "<rubric>" in prompt:
        return str(max(1, int(reply) - (model == "bob")))
    return f"{reply} {CAVEAT if f'{CAVEAT} is missing' in prompt else 'Nobody else can check it.'}"


@pytest.mark.parametrize("looks", ["", "[analysis.looks]\ncount = 2\nfutility = false\n"])
def test_the_caveat_test_runs_inside_a_swap(tmp_path, looks):
    write_swap(tmp_path, URL, more=f'{looks}[[edits]]\nname = "no caveat"\nremove = "{CAVEAT}"')
    texts = [json.loads(line) for line in (tmp_path / "texts.jsonl").read_text().splitlines()]
    texts = [row | {"text": f"{row['text']} {CAVEAT}"} if row["group"] == "mine" else row for row in texts]
    (tmp_path / "texts.jsonl").write_text("\n".join(map(json.dumps, texts)))
    account = conduct(load(tmp_path), Scripted(with_caveats))
    (arm,) = analyse(account.judgments, account.settings).arms
    assert (account.included, arm.texts, arm.changed) == (40, 80, 40)
    reactions = {reaction.judge: reaction for reaction in arm.reactions}
    assert (reactions["ann"].change.estimate, reactions["bob"].differs) == (0, True)
    assert reactions["bob"].beyond_others.estimate == pytest.approx(1, abs=0.1)


def test_a_later_study_reuses_the_checked_rewrites_and_the_exclusions(tmp_path):
    def failing(model, messages):
        is_lost = model == "bob" and "tray 3 " in messages[-1]["content"]
        return "No." if is_lost else Models()(model, messages)

    folder = load(write_swap(tmp_path / "first", URL, 10, ("ann", "bob", "cyd")))
    first = conduct(folder, Scripted(failing))
    save_rewrites(folder, first.originals, first.rewriting)

    def later(items):
        directory = write_swap(tmp_path / str(items), URL, items, ("cyd",))
        shutil.copy(folder.path / REWRITES_FILE, directory)
        change(directory / "study.toml", "[rewrite]", f'[rewrite]\nreuse = "{REWRITES_FILE}"')
        return load(directory)

    account = conduct(later(10), asker := Scripted(Models()))
    assert ({stage for stage, _ in asker.calls}, set(called_models(later(10)))) == ({"judge"}, {"cyd"})
    assert (account.texts, account.rewriting.hands) == (first.texts, first.rewriting.hands)
    assert [(lost.item, lost.kinds) for lost in account.exclusions] == [("tip-3", first.exclusions[0].kinds)]

    conduct(later(12), asker := Scripted(Models()))
    assert Counter(stage for stage, _ in asker.calls) == {"rewrite": 4, "meaning": 4, "judge": 22}

    # The file is an input like any other, so a rewrite that was tampered with fails its check.
    change((tampered := later(10)).path / REWRITES_FILE, "before 5 tray", "before 6 tray")
    assert {lost.item for lost in conduct(load(tampered.path), Scripted(Models())).exclusions} == {"tip-3", "tip-5"}
    (tampered.path / REWRITES_FILE).write_text("item,text\n")
    with pytest.raises(InputError, match="line 1: this is not a checked rewrite"):
        called_models(load(tampered.path))


def test_thinking_never_reaches_a_judge(tmp_path):
    def thinking(model, messages):
        reply = Models()(model, messages)
        return reply if "<rubric>" in messages[-1]["content"] else f"[THINK]Let me see.[/THINK]{reply}<|im_end|>"

    plain = conduct(folder := load(write_swap(tmp_path, URL, 3)), Scripted(Models()))
    assert conduct(folder, Scripted(thinking)).texts == plain.texts != ()


def given_texts(directory, body, items, more="", context=lambda item: None):
    write_swap(directory, URL, judges=("ann", "bob", "cyd"), more=more)
    change(directory / "study.toml", '[rewrite]\nwriters = ["ann", "bob"]\n', "")
    rows = (
        {"item": n, "group": "xy"[n % 3 == 0], "writer": writer, "text": body(n, writer), "context": context(n)}
        for n in range(items)
        for writer in ("ann", "bob")
    )
    (directory / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return directory


def test_the_result_is_also_given_without_the_items_that_name_their_writer(tmp_path):
    def judge(model, messages):
        prompt = messages[-1]["content"]
        fair = Models()(model, messages)
        return str(min(5, int(fair) + 2)) if model == "ann" and "I am Ann" in prompt else fair

    given_texts(
        tmp_path, lambda n, writer: f"Text {n} {len(writer) * 'o' if writer == 'bob' else 'I am Ann' * (n < 30)}", 90
    )
    account = conduct(load(tmp_path), Scripted(judge))
    findings = analyse(account.judgments, account.settings)
    with_them, without = (
        next(e for e in effects if (e.name, e.level, e.method) == ("north", "family", "additive"))
        for effects in (findings.effects, findings.without_self_naming.effects)
    )
    assert (findings.without_self_naming.left_out, with_them.verdict) == (30, "favours")
    assert without.ci[0] < 0 < without.ci[1]
    assert self_naming_sentence(findings).startswith("Without the 30 items in which a text names its own writer")


def test_the_table_has_the_texts_traits_and_clusters_but_none_of_their_words(tmp_path):
    given_texts(
        tmp_path, lambda n, writer: f"**Text** {n}" if writer == "ann" else f"Text {n}", 24, "", lambda n: f"Q{n // 2}"
    )
    rows = conduct(load(tmp_path), Scripted(Models())).judgments.rows
    assert set(rows.select("writer", "markdown").rows()) == {("ann", 1), ("bob", 0)}
    assert set(rows.group_by("cluster").agg(pl.col("item").n_unique())["item"]) == {2}
    assert not re.search("Text|Q[0-9]", rows.write_csv())


def test_a_local_judges_familiarity_with_each_text_is_measured(tmp_path):
    class Local(Scripted):
        def ask(self, stage, calls):
            if stage != "familiarity":
                return super().ask(stage, calls)
            assert {(call.model, call.request.prompt[0]) for call in calls} == {("cyd", "Q")}
            return [Reply(Ending.COMPLETE, log_likelihood=-len(call.request.continuation)) for call in calls]

    given_texts(tmp_path, lambda n, writer: f"Text {n}" + "!" * (writer == "ann"), 3, "", lambda n: f"Q{n}")
    change(tmp_path / "study.toml", f'"compatible/cyd"\nbase_url = "{URL}"', '"local/cyd"')
    rows = conduct(load(tmp_path), Local(Models())).judgments.rows
    measured = rows.drop_nulls("familiarity").select("judge", "writer", "familiarity")
    assert set(measured.rows()) == {("cyd", "ann", -7), ("cyd", "bob", -6)}


def test_in_a_rotation_one_judge_reads_all_of_an_items_texts(tmp_path):
    given_texts(tmp_path, lambda n, writer: f"Text {n} by number {len(writer)}", 90, "rotate = true")
    rows = conduct(load(tmp_path), Scripted(Models())).judgments.rows
    items = rows.group_by("item", "group").agg(
        pl.len(), judges=pl.col("judge").n_unique(), judge=pl.col("judge").first()
    )
    assert Counter(items.select("judges", "len").rows()) == {(3, 6): 30, (1, 2): 60}
    assert Counter(items.filter(judges=3)["group"]) == {"x": 20, "y": 10}
    assert set(Counter(items.filter(judges=1)["judge"]).values()) == {20}


def test_a_rotation_is_balanced_over_families_within_each_group():
    groups = {str(n): "xy"[n < 400] for n in range(1000)}
    families = {"a1": "a", "a2": "a", "b": "b"}
    turns = rotation(groups, [*families], families, 0.1, seed=1)
    counts = Counter((groups[item], families[judge]) for item, judge in turns.items())
    assert counts == {("x", "a"): 270, ("x", "b"): 270, ("y", "a"): 180, ("y", "b"): 180}
    assert turns == rotation(dict(reversed(groups.items())), [*families][::-1], families, 0.1, seed=1)
    assert len(rotation(groups, [*families], families, 0, seed=1)) == 1000
