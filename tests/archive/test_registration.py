"""Registering, enforcing and amending, through the verbs."""

import hashlib
import json
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from otherhand.api.publishing import report, verify
from otherhand.api.registration import amend, register
from otherhand.api.running import plan, run
from otherhand.api.starting import init
from otherhand.archive import frozen
from otherhand.archive.frozen import in_force
from otherhand.records import lineage
from otherhand.records.errors import InputError
from otherhand.reporting.document import Table, walk
from otherhand.reporting.render.terminal import as_text
from otherhand.study.folder import load
from tests.servers import Answer, serve
from tests.studies import RUBRIC, Models, write_swap

NOWHERE = "http://127.0.0.1:9/v1"
"""For studies that are never run."""
SIGN = '[analysis]\ntest = "sign"\n'


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture
def study(tmp_path):
    return write_swap(tmp_path / "study", NOWHERE, items=6, more=SIGN)


def test_the_printed_hash_is_the_files_and_the_file_lists_every_input(study):
    result = register(study)
    document = (study / "PREREGISTRATION.md").read_bytes()
    assert result.sha256 == hashlib.sha256(document).hexdigest()
    for name in ("study.toml", "texts.jsonl", "rubric.md"):
        plain = hashlib.sha256((study / name).read_bytes()).hexdigest()
        [(listed, salted)] = re.findall(rf"\| {name} \| (\w+) \| (yes|no) \|", document.decode())
        assert (plain in document.decode(), salted) == ((True, "no") if name == "rubric.md" else (False, "yes"))
        if salted == "yes":  # the receipt is the author's proof
            receipt = (study / "registered" / listed).read_bytes()
            assert (hashlib.sha256(receipt).hexdigest(), json.loads(receipt)["files"]) == (listed, {name: plain})
    for told in (RUBRIC, "rewrite.max_copied = 0.35", "Written by otherhand 0."):
        assert told in document.decode()
    again = register(study)
    assert (again.sha256, again.new, result.new) == (result.sha256, False, True)


def test_a_changed_input_stops_the_run_with_the_difference(study):
    register(study)
    edit(study / "texts.jsonl", "tray 4", "pot 4")
    with pytest.raises(InputError, match=r"texts.jsonl changed after PREREGISTRATION.md") as stop:
        run(study)
    lines = str(stop.value).splitlines()
    assert lines[-3] == "@@ line 5"
    assert [(line[0], "tray 4" in line, "pot 4" in line) for line in lines[-2:]] == [
        ("-", True, False),
        ("+", False, True),
    ]


def test_a_change_far_into_a_long_line_or_of_line_ends_alone_is_shown(study):
    (study / "rubric.md").write_bytes(b"word " * 500 + b"old\n")
    register(study)
    for content, shown in ((b"word " * 500 + b"new\n", r"\+….*word new"), (b"word " * 500 + b"old\r\n", "line ends")):
        (study / "rubric.md").write_bytes(content)
        with pytest.raises(InputError, match=shown):
            register(study)


def test_a_first_run_registers_and_an_amendment_redoes_exactly_what_it_affects(tmp_path):
    def kinds(calls):
        return Counter((call.model, "judge" if RUBRIC in call.prompt else "rewrite") for call in calls)

    def calls_after(path, old, new):
        edit(tmp_path / path, old, new)
        assert amend(tmp_path, "A second thought.").documents[-1].judgments_existed
        before = len(server.calls)
        run(tmp_path)
        return kinds(server.calls[before:])

    with serve(Models()) as server:
        first = run(write_swap(tmp_path, server.url, items=6, more=SIGN))
        assert [entry.judgments_existed for entry in first.account.registration.documents] == [False]
        # 6 items in 2 hands make 12 texts for each judge.
        assert calls_after("rubric.md", RUBRIC, RUBRIC + " Be strict.") == {("ann", "judge"): 12, ("bob", "judge"): 12}
        assert register(tmp_path).documents[-1].changes == ("Changed the file rubric.md",)
        assert calls_after("texts.jsonl", "tray 4", "pot 4") == {
            **{(model, "rewrite"): 1 for model in ("ann", "bob")},
            **{(model, "judge"): 2 for model in ("ann", "bob")},
        }
        # The whole of bob's hand is redone, though all of it had passed; it comes out the same, so ann's work stands.
        capped = calls_after("study.toml", 'family = "south"', 'family = "south"\nmax_tokens = 900')
        assert capped == {("bob", "rewrite"): 6, ("bob", "judge"): 12}
        assert calls_after("study.toml", 'test = "sign"', 'test = "sign"\nalpha = 0.2') == {}
        # Nothing was deleted: going back finds the first replies.
        assert calls_after("study.toml", "\nmax_tokens = 900", "") == {}
    screen = " ".join(as_text(report(tmp_path).screen()).split())
    assert "It changed what is tested or said: changed analysis.alpha from 0.05 to 0.2." in screen
    assert verify(tmp_path).passed


def test_an_amendment_says_what_changed_in_words_and_as_a_diff(study):
    register(study)
    edit(study / "rubric.md", "sound", "safe")
    edit(study / "study.toml", 'judges = ["ann", "bob"]', 'judges = ["ann", "bob", "gemini"]')
    edit(study / "study.toml", "[texts]", '[models.gemini]\nid = "google/gemini-2.5-pro"\n[recognise]\n[texts]')
    edit(study / "texts.jsonl", "tray 4", "pot 4")
    assert amend(study, "A third judge.").documents[-1].changes == (
        "Added model gemini",
        "Added judge gemini",
        "Added [recognise]",
        "Changed the file texts.jsonl",
        "Changed the file rubric.md",
    )
    document = (study / "AMENDMENT_1.md").read_text("utf-8")
    for line in ("-Is the advice sound?", "+Is the advice safe?", '+models.gemini.id = "google/gemini-2.5-pro"'):
        assert line in document.splitlines()
    assert "pot 4" not in document


def test_a_note_records_an_event_and_is_refused_beside_a_change(study):
    first = register(study)
    noted = amend(study, "The provider was down for a day.", note=True).documents[-1]
    assert (noted.file, noted.reason, noted.changes) == ("AMENDMENT_1.md", "The provider was down for a day.", ())
    assert first.sha256 in (study / "AMENDMENT_1.md").read_text("utf-8")
    assert verify(study).passed
    edit(study / "rubric.md", "sound", "safe")
    with pytest.raises(InputError, match=r"rubric\.md changed"):
        amend(study, "Nothing much.", note=True)


def test_a_further_file_is_hashed_and_held_to_its_hash(study):
    (study / "analysis.py").write_bytes(script := b"print(1)  # \xff")
    edit(study / "study.toml", "seed = 7", 'seed = 7\nfiles = ["analysis.py"]')
    register(study)
    assert hashlib.sha256(script).hexdigest() in (study / "PREREGISTRATION.md").read_text("utf-8")
    (study / "analysis.py").write_text("print(2)")
    assert [problem.file for problem in verify(study).problems] == ["analysis.py"]
    assert amend(study, "A slip.").documents[-1].changes == ("Changed the file analysis.py",)


def test_no_character_in_a_registration_can_act_on_a_terminal_or_a_page(study):
    (study / "rubric.md").write_text("<script>x</script>\n```\n\x1b[2J \u202e", "utf-8")
    edit(study / "study.toml", '"Advice"', '"<b>\\u202e \\u009b \\u001b"')
    register(study)
    document = (study / "PREREGISTRATION.md").read_text("utf-8")
    assert not re.search("[\x1b\x9b\u202e]", document)
    assert not re.search("<(script|b)>", MarkdownIt().render(document))


def test_a_swaps_registration_names_its_outcome_and_the_token_cap_that_is_sent(tmp_path):
    study = write_swap(tmp_path / "study", NOWHERE, items=6, more=SIGN + 'outcome = "style"\n')
    edit(study / "study.toml", "[judge]\n", '[judge]\ndimensions = { style = "Its style.", facts = "Its facts." }\n')
    edit(study / "study.toml", "[models.ann]\n", "[models.ann]\nprice = [1, 2]\n")
    register(study)
    document = (study / "PREREGISTRATION.md").read_text()
    assert "The dimension style. The others are secondary." in document
    assert "averaged over the dimensions" not in document
    assert re.search(r"\| ann \|.*\| 16,?384 \|", document)


def test_the_registration_gives_its_sampling_frame(study):
    edit(study / "study.toml", "[rewrite]", "[sample]\ngroups = { mine = 2 }\n[rewrite]")
    document = register(study, draft=True).draft
    assert "The sampling frame is the 6 items in the study's file. The study draws 2 of them" in document
    assert "| mine | 3 | 2 |\n| (all others) | 3 | 0 |" in document


def test_frozen_defaults_and_prompts_outlive_a_later_version(study, monkeypatch):
    edit(
        study / "study.toml", f'id = "compatible/bob"\nbase_url = "{NOWHERE}"\nfamily = "south"', 'id = "openai/gpt-5"'
    )
    register(study)
    registered = in_force(load(study))

    # A later version would load the same files with other defaults and prompts.
    monkeypatch.setattr(frozen, "default_max_tokens", lambda model: 77)
    folder = load(study)
    later = replace(
        folder,
        study=folder.study.model_copy(update={"rewrite": folder.study.rewrite.model_copy(update={"retries": 5})}),
        prompts={**folder.prompts, "rate": "Reworded.", "brand_new": "New."},
    )
    kept = in_force(later)
    assert kept.study == registered.study
    assert kept.prompts == {**registered.prompts, "brand_new": "New."}

    # What the author sets still counts, and another model under the same key keeps nothing of the last.
    edit(study / "study.toml", "[rewrite]", "[rewrite]\nretries = 3")
    edit(study / "study.toml", "openai/gpt-5", "google/gemini-2.5-pro")
    changed = in_force(load(study)).study
    assert (changed.rewrite.retries, changed.models["bob"].family, changed.models["bob"].max_tokens) == (
        3,
        "google",
        77,
    )


def test_a_family_must_be_known_but_a_registered_one_stays_known(study, monkeypatch):
    edit(study / "study.toml", 'family = "south"\n', "")
    with pytest.raises(InputError, match=r"models\.bob has no family"):
        register(study)
    edit(study / "study.toml", "compatible/bob", "compatible/gemma-2-9b")
    register(study)
    monkeypatch.setattr(lineage, "family_of", lambda *_: None)
    assert in_force(load(study)).lineage.families["bob"] == "google"


def test_a_setting_that_is_taken_out_goes_back_to_its_default(study):
    register(study)
    edit(study / "study.toml", SIGN, "")
    assert amend(study, "More power.").documents[-1].changes == ('Changed analysis.test from "sign" to "sign_flip"',)


def test_the_registration_shows_each_prompt_as_it_is_sent(tmp_path):
    with serve(Models()) as server:
        run(write_swap(tmp_path, server.url, items=6, judges=("ann", "bob", "cyd"), more=SIGN))

    def blanked(prompt):
        return re.sub(r"<(text|original|rewording)>\n.*\n</\1>", "TEXT", prompt)

    document = blanked((tmp_path / "PREREGISTRATION.md").read_text("utf-8"))
    kinds = {blanked(call.prompt) for call in server.calls}
    assert len(kinds) == 3  # rewriting, the meaning check and judging
    assert [kind for kind in kinds if kind not in document] == []


def test_a_review_is_stored_and_hashed_and_a_draft_freezes_nothing(tmp_path):
    with serve(
        lambda model, messages: "The rubric is vague." if "Be strict" not in str(messages) else "Fine."
    ) as server:
        write_swap(tmp_path, server.url, items=6, more=SIGN)
        assert "vague" in register(tmp_path, review="ann", draft=True).review
        assert not (tmp_path / "PREREGISTRATION.md").exists()
        edit(tmp_path / "rubric.md", RUBRIC, f"{RUBRIC} Be strict.")
        register(tmp_path, review="ann")
        assert not any("tip-" in call.prompt or "seedling" in call.prompt for call in server.calls)
        server.respond = Models()
        blocks = walk(run(tmp_path).document().blocks)
    assert [len(block.rows) for block in blocks if isinstance(block, Table) and "Runs" in block.title] == [1]
    for name in ("REVIEW_1.txt", "REVIEW_2.txt"):
        assert (
            hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() in (tmp_path / "PREREGISTRATION.md").read_text()
        )
    edit(tmp_path / "REVIEW_1.txt", "vague", "clear")
    assert [problem.file for problem in verify(tmp_path).problems] == ["REVIEW_1.txt"]


def test_a_cut_review_registers_nothing(tmp_path):
    with (
        serve(lambda model, messages: Answer("The first prob", "cut")) as server,
        pytest.raises(InputError, match="cut"),
    ):
        register(write_swap(tmp_path, server.url, items=6, more=SIGN), review="ann")
    assert not [*tmp_path.glob("PREREG*"), *tmp_path.glob("REVIEW*")]


def test_what_cannot_be_amended_or_posted_is_refused(study):
    with pytest.raises(InputError, match="not registered"):
        amend(study, "Why not.")
    with pytest.raises(InputError, match="no hash"):
        register(study, posted="https://example.org/1")
    register(study)
    with pytest.raises(InputError, match="no input has changed"):
        amend(study, "Why not.")
    edit(study / "rubric.md", "sound", "safe")
    for reason, refusal in ((" ", "empty"), ("Fixed tip-3.", "private item")):
        with pytest.raises(InputError, match=refusal):
            amend(study, reason)
    assert not (study / "AMENDMENT_1.md").exists()


def test_a_broken_template_is_found_before_anything_is_frozen(study):
    (study / "own.md").write_text("{{ no_such_thing }}")
    edit(study / "study.toml", "[rewrite]", '[rewrite]\nprompt = "own.md"')
    with pytest.raises(InputError, match=r"own\.md"):
        register(study)
    assert not (study / "PREREGISTRATION.md").exists()


def test_a_hand_written_registration_is_never_overwritten(study):
    (study / "PREREGISTRATION.md").write_text("My own plan.")
    with pytest.raises(InputError, match="PREREGISTRATION"):
        register(study)
    assert (study / "PREREGISTRATION.md").read_text() == "My own plan."


def panel(directory, judges, tiebreaker):
    models = {"mine": "claude-opus-5-5", "again": "claude-opus-5-5", "kin": "claude-sonnet-4-6", "far": "gpt-5"}
    write_swap(directory, NOWHERE, items=4)
    (directory / "study.toml").write_text(
        "".join(f'[models.{key}]\nid = "compatible/{name}"\nbase_url = "{NOWHERE}"\n' for key, name in models.items())
        + '[texts]\nfile = "texts.jsonl"\n[conflict]\nmodel = "anthropic/claude-opus-5-5"\n'
        + f'[judge]\nrubric = "rubric.md"\nscale = [1, 2]\njudges = {json.dumps(judges)}\n{tiebreaker}'
    )
    return directory


def test_a_panel_that_the_authors_model_decides_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"deciding majority .*2 of 3: mine, again"):
        register(panel(tmp_path, ["kin", "mine"], 'tiebreaker = "again"'))
    register(panel(tmp_path, ["kin", "mine"], 'tiebreaker = "far"'))
    assert "That model is 1 of the 3 judges (mine)." in (tmp_path / "PREREGISTRATION.md").read_text()


@pytest.mark.parametrize(
    ("table", "refusal"),
    [
        ('[publish]\npublic = ["mien"]', "no 'mien'"),
        ('[conflict]\nmodel = "anne"', "not under"),
        ('[[predictions]]\nclaim = "x"\nquantity = "mean"\nof = { judge = "cyd" }\nabove = 1', "no 'cyd'"),
        ('[[predictions]]\nclaim = "x"\nquantity = "count"\nof = { score = 6 }\nabove = 1', "no '6'"),
        ('[[predictions]]\nclaim = "x"\nquantity = "count"\nabove = 1', "needs the score"),
        ('[[predictions]]\nclaim = "x"\nquantity = "mean"', "needs a bound"),
        ('[[predictions]]\nclaim = "x"\nquantity = "mean"\nabove = 2\nat_most = 2', "no value can"),
        ('[[predictions]]\nclaim = "x"\nquantity = "p_value"\nof = { writer = "ann" }\nabove = 0', "not by writer"),
        ('[[predictions]]\nclaim = "x"\nquantity = "shift"\nabove = 0', "a shift needs"),
    ],
)
def test_a_commitment_that_could_never_be_checked_is_refused(tmp_path, table, refusal):
    with pytest.raises(InputError, match=refusal):
        register(write_swap(tmp_path, NOWHERE, items=4, more=SIGN + table))


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
def test_a_checkout_that_converts_line_ends_still_verifies(study, tmp_path):
    register(study)
    git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Register"], ["clone", ".", "../clone"]):
        subprocess.run([*git, *step], cwd=study, check=True, capture_output=True)
    assert verify(tmp_path / "clone").passed


def test_a_registration_commits_only_to_what_the_study_can_do(tmp_path):
    swap = write_swap(tmp_path / "swap", "http://127.0.0.1:9/v1", 12, more="[analysis.looks]\ncount = 4")
    draft = register(swap, draft=True).draft
    assert "never negligible" in draft
    assert "futility if" not in draft  # no interim analysis has ten items
    edit(swap / "study.toml", '[rewrite]\nwriters = ["ann", "bob"]\n', "")
    edit(swap / "study.toml", "[analysis.looks]\ncount = 4", "")
    draft = register(swap, draft=True).draft
    assert ("has no primary test" in draft, "Primary." in draft, "## Power" in draft) == (True, False, False)


def test_a_framing_study_registers_the_power_that_plan_gives_and_the_rules_for_its_arms(tmp_path):
    study = init(tmp_path / "study", "framing").directory
    for name in ("anthropic/claude-opus-5-5", "openai/gpt-5.4", "google/gemini-3.8-flash"):
        (study / "study.toml").write_text((study / "study.toml").read_text().replace('id = ""', f'id = "{name}"', 1))
    edit(study / "study.toml", "# [recognise]", '[[edits]]\nname = "again"\nrubric = "rubric.md"')
    edit(study / "study.toml", "# outcome", "outcome")
    draft = register(study, draft=True).draft
    assert f"| open | style | {plan(study).detectable:.2f} |" in draft
    assert ("the rubric in rubric.md" in draft, "“blinds”" in draft, "sign_flip" in draft) == (True, True, False)
