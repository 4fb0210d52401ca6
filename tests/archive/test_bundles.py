"""Publishing and verifying one finished study, whose private items are marked wherever they could leak from."""

import csv
import hashlib
import json
import random
import re
import shutil
import tomllib

import pytest

from otherhand.api.publishing import lookup, publish, verify
from otherhand.api.registration import amend, register
from otherhand.api.running import pilot, run
from otherhand.api.starting import init
from otherhand.archive import chain, seals
from otherhand.archive.agreement import paired
from otherhand.archive.findings_file import StoredResults
from otherhand.records.errors import InputError
from otherhand.study.folder import load
from otherhand.study.sources import sample
from tests.fixtures.stored import unpack
from tests.servers import Error, serve
from tests.studies import HANDS, RUBRIC, Models, otherhand, write_swap

MARK = "zqmark"
ITEMS = 16
STUDY = """earlier = "earlier.csv"
[analysis]
test = "sign"
[publish]
public = ["mine"]
[[predictions]]
claim = "Scores are middling."
quantity = "mean"
at_least = 2
"""


def talkative(model, messages):
    """Judges quote the text; bob loses item 3's URL; and one call fails with the text in the server's error."""
    prompt = messages[-1]["content"]
    if "<registration>" in prompt:
        return f"A review, with {MARK} in it."
    reply = Models(own_bonus=0.5)(model, messages)
    if RUBRIC not in prompt:
        return re.sub(r"https\S+", "", reply) if model == "bob" and "tray 3 " in prompt else reply
    text = re.search(r"<text>\n(.*)\n</text>", prompt, re.S)[1]
    if model == "ann" and " 5 tray" in text:
        return Error(400, f"cannot read {text}")
    return json.dumps({"reasoning": f"It says: {text}", "answer": reply})


def item(n):
    return f"{MARK}-id-{n}" if n % 2 else f"tip-{n}"


def write_texts(directory, extra=""):
    def text(n):
        private = f" {MARK}{extra} says North, at https://{MARK}.example/page" * (n % 2)
        return f"water each seedling in tray {n} before the sun gets high above the garden wall{' soon' * n}{private}"

    rows = [{"item": item(n), "group": ("mine", "others")[n % 2], "text": text(n)} for n in range(ITEMS)]
    rows[1]["context"] = f"{MARK} context"
    (directory / "texts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("finished")
    with serve(talkative) as server:
        study = write_swap(root / "study", server.url, more=STUDY)
        settings = (study / "study.toml").read_text()
        (study / "study.toml").write_text(settings.replace("base_url", f'headers.X-{MARK} = "{MARK}"\nbase_url'))
        write_texts(study)
        earlier = [f"{item(n)},original,ann,{1 + n % 5},,{MARK}" for n in range(ITEMS)]
        earlier += [f"{item(1)},original,bob,,{MARK} broke,", f"{MARK}-unsampled,{MARK}-writer,ann,1,,"]
        (study / "earlier.csv").write_text("\n".join(["item,writer,judge,score,error,note", *earlier]))
        pilot(study, 4)
        register(study, review="ann")
        write_texts(study, extra="ed")
        amend(study, "Some texts had a slip in them.")
        register(study, posted="https://forum.example/1")
        results = run(study)
    publish(study, root / "bundle")
    return root, results, server.url


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "copy")


def files(directory):
    return sorted(path for path in directory.rglob("*") if path.is_file())


def named(directory):
    result = verify(directory)
    assert result.passed == (not result.problems)
    return [problem.file for problem in result.problems]


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def regenerate_sums(bundle):
    names = [line[66:] for line in (bundle / "SHA256SUMS").read_text().splitlines()]
    lines = (f"{hashlib.sha256((bundle / name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    (bundle / "SHA256SUMS").write_bytes("".join(lines).encode())


def reseal(bundle, change=lambda stored: None):
    """What a forger who knows the format would do."""
    stored = json.loads((bundle / "findings.json").read_bytes())
    stored["files"] = {name: seals.file_sha256(bundle / name) for name in stored["files"]}
    change(stored)
    (bundle / "findings.json").write_bytes(seals.to_json(StoredResults.model_validate(stored)))
    regenerate_sums(bundle)


def test_no_marker_of_a_private_item_is_anywhere_in_the_bundle(finished):
    root, results, url = finished
    account = results.account
    # The markers did reach every place that they could leak from.
    assert MARK in account.exclusions[0].detail
    assert any(MARK in flag.item for flag in account.flags)
    assert {reading.error for reading in account.readings if MARK in reading.reply} == {None, "failed"}
    secret = (root / "study" / "codes.secret").read_text()
    for path in files(root / "bundle"):
        content = f"{path.name} {path.read_text(encoding='utf-8')}".lower()
        assert [word for word in (MARK, secret, url.split("/")[2], str(root).lower()) if word in content] == [], path
    for name in ("report.html", "texts.jsonl", "replies.jsonl"):
        assert "tip-2" in (root / "bundle" / name).read_text(encoding="utf-8")


def test_the_bundles_figures_are_the_studys(finished):
    study, bundle = (json.loads((finished[0] / name / "findings.json").read_bytes()) for name in ("study", "bundle"))
    figures = list(paired(study["figures"], bundle["figures"]))
    assert len(figures) > 300
    assert [figure for figure in figures if not figure.agrees] == []


def test_no_hash_in_the_bundle_confirms_a_guess_at_an_input(finished):
    root = finished[0]
    published = "".join(path.read_text(encoding="utf-8") for path in files(root / "bundle"))
    kept = {path.name: path.read_text(encoding="utf-8") for path in files(root / "study" / "registered")}
    private = [digest for digest, content in kept.items() if MARK in content or "127.0.0.1" in content]
    assert len(private) == 5  # two versions of the texts, the earlier rows, the study file, and the review
    assert [kept[digest][:9] for digest in private if digest in published] == ["Review by"]


def test_the_bundle_has_all_earlier_rows_the_pilots_items_and_the_pass_rates(finished):
    bundle, rewriting = finished[0] / "bundle", finished[1].account.rewriting
    assert len(rows(bundle / "earlier-judgments.csv")) == ITEMS + 2
    piloted = {text.item for text in finished[1].account.originals[:4]}
    expected = sorted("withheld" if MARK in item else item for item in piloted)
    assert [row["item"] for row in rows(bundle / "pilot-items.csv")] == expected
    for hand in rewriting.hands:
        own = [(r["passed"], r["repaired"]) for r in rows(bundle / "rewrite-checks.csv") if r["writer"] == hand.writer]
        found = own.count(("true", "false")), own.count(("true", "true")), sum(p == "false" for p, _ in own)
        assert found == (hand.passed_first, hand.repaired, hand.failed)


def test_the_rewrites_of_an_excluded_item_are_published_only_if_it_is_public(finished, copy):
    assert not (copy / "bundle" / "excluded-rewrites.jsonl").exists()
    study = copy / "study"
    (study / "study.toml").write_text((study / "study.toml").read_text().replace('["mine"]', '"all"'))
    amend(study, "Every author has agreed.")
    publish(study, copy / "all")
    drafts = [json.loads(line) for line in (copy / "all" / "excluded-rewrites.jsonl").read_text().splitlines()]
    assert [(draft["item"], draft["writer"]) for draft in drafts] == [(item(3), "ann"), (item(3), "bob")]


def test_labels_and_file_names_from_private_material_go_under_codes(tmp_path):
    """As from a log whose prompt labels are the prompts. The label that sorts first stays the baseline."""
    with serve(Models(own_bonus=1)) as server:
        study = write_swap(
            tmp_path / "study", server.url, judges=("ann", "bob", "cyd"), more='[publish]\nlabels = ["b"]'
        )
        toml = (study / "study.toml").read_text().replace("texts.jsonl", f"{MARK}.jsonl")
        (study / "study.toml").write_text(toml.replace('[rewrite]\nwriters = ["ann", "bob"]\n', ""))
        texts = [
            {"item": f"i{n}", "writer": writer, "condition": condition, "task": f"{MARK} {n % 2}"}
            | {"group": "many" if n else f"{MARK} alone", "text": f"{hand} {n} {len(condition)}"}
            for n in range(24)
            for writer, hand in HANDS.items()
            for condition in (f"Answer as {MARK}", "b", f"c {MARK}")
        ]
        (study / f"{MARK}.jsonl").write_text("".join(json.dumps(text) + "\n" for text in texts))
        results = run(study)
    assert publish(study, tmp_path / "bundle").coded_labels == ("group", "task", "condition")
    assert not [path for path in files(tmp_path / "bundle") if MARK in path.read_text(encoding="utf-8")]
    assert named(tmp_path / "bundle") == []
    bumps = json.loads((tmp_path / "bundle" / "findings.json").read_bytes())["figures"]["bumps"]
    assert {(bump["baseline"], bump["condition"]) for bump in bumps} == {
        ("(condition 1)", "b"),
        ("(condition 1)", "(condition 3)"),
    }
    estimates = [sorted(b["estimate"] for b in found) for found in (bumps, results.to_dict()["bumps"])]
    assert estimates[0] == pytest.approx(estimates[1], abs=1e-3)


def test_a_format_1_registration_is_redacted_and_the_author_is_told(tmp_path):
    study = unpack("amended", tmp_path) / "study"
    amend(study, "Published with a later version.", note=True)
    result = publish(study, tmp_path / "again")
    assert result.registration_redacted
    assert "--show-hashes" in repr(result)
    published = "".join(path.read_text(encoding="utf-8") for path in files(tmp_path / "again"))
    for path in (study / "texts.jsonl", study / "study.toml", *study.glob("[AP]*.md")):
        assert seals.file_sha256(path) not in published, path
    assert seals.file_sha256(study / "rubric.md") in published
    assert "The rubric did not say how strict to be." in published
    checked = verify(tmp_path / "again")
    assert "of its figures were reproduced" in checked.notes[0]
    assert "cannot open them" in checked.notes[1]
    assert (checked.problems, [entry.redacted for entry in checked.documents]) == ((), [True] * 3)


def test_codes_follow_the_secret_alone_and_an_author_can_look_theirs_up(copy):
    published = rows(copy / "bundle" / "judgments.csv")
    scored = [row["item"] for row in published if not row["error"]]
    assert scored == sorted(scored)
    assert max(float(row["length"]) for row in published) == 100  # a percentage, and no fingerprint
    found = lookup(copy / "study", item(7))
    theirs = [(row["writer"], row["judge"], row["score"]) for row in published if row["item"] == found.published_as]
    assert theirs == [(row["writer"], row["judge"], row["score"]) for row in found.rows]
    assert len(theirs) == 4

    publish(copy / "study", copy / "again")
    assert rows(copy / "again" / "judgments.csv") == published
    (copy / "study" / "codes.secret").unlink()
    publish(copy / "study", copy / "other")
    shared = set(scored) & {row["item"] for row in rows(copy / "other" / "judgments.csv")}
    assert shared == {item(n) for n in range(0, ITEMS, 2)}


def test_any_changed_byte_is_named(copy):
    rng = random.Random(4)
    unregistered = {
        "journal.sqlite",
        "checked-rewrites.jsonl",
        "pilot/journal.sqlite",
        "codes.secret",
        ".lock",
        ".gitattributes",
    }
    for folder in (copy / "study", copy / "bundle"):
        assert named(folder) == []
        for path in files(folder):
            name, content = path.relative_to(folder).as_posix(), path.read_bytes()
            if folder.name == "study" and name in unregistered:
                continue
            ends = () if name.startswith("registered/") else (0, len(content) - 1)  # a kept copy has no seal to miss
            for at in (rng.randrange(len(content)), *ends):
                path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
                assert named(folder) == [name]
                if folder.name == "bundle" and name != "SHA256SUMS":
                    regenerate_sums(folder)
                    assert named(folder) == [name]
            path.write_bytes(content)
            if folder.name == "bundle":
                regenerate_sums(folder)


def test_the_command_exits_1_and_names_the_file(copy):
    with (copy / "bundle" / "AMENDMENT_1.md").open("a") as file:
        file.write(" ")
    done = otherhand("verify", copy / "bundle")
    assert (done.returncode, "AMENDMENT_1.md" in done.stdout) == (1, True)


@pytest.mark.parametrize("folder", ["study", "bundle"])
@pytest.mark.parametrize("name", ["PREREGISTRATION.md", "AMENDMENT_1.md", "judgments.csv", "findings.json"])
def test_a_missing_file_is_named(copy, folder, name):
    (copy / folder / name).unlink()
    assert name in named(copy / folder)


def test_a_forger_who_mends_every_hash_is_caught_by_the_figures(copy):
    bundle = copy / "bundle"
    table = (bundle / "judgments.csv").read_text()
    (bundle / "judgments.csv").write_text(re.sub(r",3,1 <", ",5,1 <", table, count=1))
    reseal(bundle)
    [problem] = verify(bundle).problems
    assert (problem.file, "do not give" in problem.problem) == ("judgments.csv", True)


@pytest.mark.parametrize(
    ("change", "blamed"),
    [
        (lambda stored: stored["figures"]["primary"].update(p_value=0.0123), "judgments.csv"),
        (lambda stored: stored["figures"]["predictions"][0].update(outcome="failed"), "judgments.csv"),
        (lambda stored: stored["tables"]["judgments.csv"]["lineage"]["families"].update(bob="north"), "findings.json"),
        (lambda stored: stored.update(figures={}), "findings.json"),
    ],
)
def test_resealed_findings_are_held_to_the_rows_and_the_registration(copy, change, blamed):
    reseal(copy / "bundle", change)
    assert named(copy / "bundle") == [blamed]


def test_a_resealed_registration_breaks_the_chain(copy):
    path = copy / "study" / "PREREGISTRATION.md"
    path.write_bytes(seals.MARKDOWN.close(seals.MARKDOWN.open(path.read_bytes(), "").replace(b"middling", b"high")))
    assert named(copy / "study") == ["PREREGISTRATION.md"]


def test_a_newer_format_asks_for_an_upgrade_and_is_not_called_damage(copy):
    reseal(copy / "bundle", lambda stored: stored.update(format=3))
    with pytest.raises(InputError, match="Upgrade"):
        verify(copy / "bundle")


def test_only_a_finished_unchanged_study_is_published_and_only_to_a_new_folder(copy):
    with pytest.raises(InputError, match="already there"):
        publish(copy / "study", copy / "bundle")
    (copy / "study" / "rubric.md").write_text("Is it wise?")
    with pytest.raises(InputError, match=r"rubric\.md changed"):
        publish(copy / "study", copy / "new")
    amend(copy / "study", "A better question.")
    with pytest.raises(InputError, match="not finished"):
        publish(copy / "study", copy / "new")
    assert not (copy / "new").exists()
    assert "not finished a run since" in verify(copy / "study").notes[0]


def test_a_folder_of_texts_gives_away_neither_names_nor_hashes_nor_lengths(tmp_path):
    with serve(Models()) as server:
        study = write_swap(tmp_path / "study", server.url)
        toml = (study / "study.toml").read_text().replace("texts.jsonl", "posts")
        (study / "study.toml").write_text(toml.replace('[rewrite]\nwriters = ["ann", "bob"]\n', ""))
        (study / "posts").mkdir()
        for n in range(4):
            (study / "posts" / f"{MARK}{n}.md").write_text(f"Post {n}.")
        register(study)
        (study / "posts" / f"{MARK}9.md").write_text(f"A late post, {MARK}.")
        assert named(study) == [f"posts/{MARK}9.md"]
        amend(study, "One more post.")
        run(study)
    assert publish(study, tmp_path / "bundle").lengths_withheld
    everything = "".join(path.read_text(encoding="utf-8") for path in files(tmp_path / "bundle"))
    assert MARK not in everything
    assert "Lengths are withheld" in everything
    assert hashlib.sha256(b"Post 0.").hexdigest() not in everything
    assert named(tmp_path / "bundle") == []
    (study / "posts" / f"{MARK}2.md").write_text("Post 3.")
    assert named(study) == [f"posts/{MARK}2.md"]


def test_a_reply_to_a_lot_is_withheld_if_the_lot_could_hold_a_private_text(tmp_path):
    def gossip(model, messages):
        prompt = messages[-1]["content"]
        ids = re.findall(r"### (P\d+)", prompt)
        return json.dumps({n: {"reasoning": prompt, "answer": "3"} for n in ids}) if ids else Models()(model, messages)

    with serve(gossip) as server:
        study = write_swap(tmp_path / "study", server.url, more="lot_chars = 9000\n" + STUDY.partition("\n")[2])
        write_texts(study)
        run(study)
    publish(study, tmp_path / "bundle")
    assert not [path for path in files(tmp_path / "bundle") if MARK in path.read_text(encoding="utf-8")]


def test_looks_that_would_narrow_down_a_private_item_are_not_published_unasked(tmp_path):
    with serve(Models(own_bonus=1)) as server:
        run(write_swap(tmp_path / "study", server.url, items=12, more='[analysis]\ntest = "sign"\nlooks.count = 3'))
    with pytest.raises(InputError, match="--show-looks"):
        publish(tmp_path / "study", tmp_path / "bundle")
    publish(tmp_path / "study", tmp_path / "bundle", show_looks=True)
    assert verify(tmp_path / "bundle").primary.stop.looks == 3


def test_with_a_secret_order_looks_are_published_and_do_not_follow_from_the_bundle(tmp_path):
    first, second = "5ec2e7" * 6, "0123abcd" * 4
    with serve(Models(own_bonus=1)) as server:
        study = write_swap(tmp_path / "study", server.url, items=12, more='[analysis]\ntest = "sign"\nlooks.count = 6')
        settings = (study / "study.toml").read_text()
        (study / "study.toml").write_text(f'order_secret = "{first}"\n{settings}')
        register(study)
        (study / "study.toml").write_text(f'order_secret = "{second}"\n{settings}')
        amend(study, "Another order.")
        run(study)
    order = [text.item for text in sample(load(study))]
    publish(study, bundle := tmp_path / "bundle")
    assert verify(bundle).reproduced
    published = "".join(path.read_text(encoding="utf-8") for path in files(bundle))
    assert [secret for secret in (first, second) if secret in published] == []
    digest = hashlib.sha256(second.encode()).hexdigest()
    assert chain.read(bundle)[-1].record.analysis_changes[0].endswith(f'"sha256:{digest}"')
    for guess in ("", f'order_secret = "sha256:{digest}"\n'):
        (study / "study.toml").write_text(guess + settings)
        assert [text.item for text in sample(load(study))] != order
        assert not load(study).study.has_secret_order


def test_each_new_study_draws_its_own_secret_order(tmp_path):
    settings = (tomllib.loads((init(tmp_path / name).directory / "study.toml").read_text()) for name in "ab")
    assert len({each["order_secret"] for each in settings}) == 2


def test_a_study_that_spells_one_maker_two_ways_verifies(tmp_path):
    with serve(Models()) as server:
        study = write_swap(tmp_path / "study", server.url, items=4, judges=("ann", "bob", "cyd"))
        settings = (study / "study.toml").read_text()
        (study / "study.toml").write_text(settings.replace("north", "meta").replace("east", "facebook"))
        run(study)
    assert verify(study).problems == ()
