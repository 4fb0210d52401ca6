"""The worked example, from registration to a stranger's check, with a loopback server in the models' place."""

import hashlib
import json
from collections import Counter

from otherhand import amend, publish, register, run, verify
from tests.studies import otherhand


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_goes_from_registration_to_verification(example, tmp_path):
    study, bundle = example("same-words-other-hand")[0], tmp_path / "bundle"
    first = register(study)
    assert first.sha256 == hashlib.sha256((study / "PREREGISTRATION.md").read_bytes()).hexdigest()
    assert verify(study).passed

    # The published study's two amendments: a clearer instruction, then a higher cap for every model.
    (study / "writer.md").write_text("Reword all of the sentences, not alternate ones.")
    edit(study / "study.toml", "[rewrite]\n", '[rewrite]\nsystem = "writer.md"\n')
    amend(study, "One writer could read the instruction two ways.")
    edit(study / "study.toml", "32000", "64000")
    last = amend(study, "Thinking counts against the cap.")
    register(study, posted="https://forum.example/comments/2")
    results = run(study, yes=True)

    assert [entry.judgments_existed for entry in last.documents] == [False] * 3
    assert last.documents[2].changes[0] == "Changed models.opus.max_tokens from 32000 to 64000"
    account = results.account
    assert Counter(text.group for text in account.originals) == {"mine": 31, "others": 31}
    # Two hands by three judges for each included item, with and without the caveat, and Fable on all the originals.
    assert account.included == 62 - sum("council" in text.body for text in account.originals)
    assert results.rows.used == account.included * 12 + 62
    assert results.primary.verdict == "inconclusive"
    reactions = {reaction.judge: reaction.change.estimate for reaction in results.arms[0].reactions}
    assert reactions == {"opus": 0, "sonnet": -1, "fable": 0}
    assert "sonnet reacts to “caveat”" in " ".join(repr(results).split())

    publish(study, bundle)
    checked = otherhand("verify", bundle, "--json")
    assert checked.returncode == 0, checked.stdout
    report = json.loads(checked.stdout)
    assert [entry["sha256"] for entry in report["documents"]] == [entry.sha256 for entry in last.documents]
    # Counted in texts.jsonl: of the author's posts, 6 have a table and 2 a code span.
    found = [(prediction["outcome"], prediction["values"]) for prediction in report["predictions"]]
    assert found == [("held", [1]), ("held", [0]), ("held", [6, 6]), ("held", [8]), ("held", [1])]
    page = (bundle / "report.html").read_text()
    for told in ("No preference for own wording was found", "Conflict of interest", "forum.example", "mine-001"):
        assert told in page
    assert "post-0" not in page
    assert verify(study).passed
