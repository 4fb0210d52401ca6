"""The worked example, from registration to a stranger's check, with a loopback server in the models' place."""

import hashlib
import json
import re
import shutil
from collections import Counter
from pathlib import Path

from otherhand.api.publishing import publish, verify
from otherhand.api.registration import amend, register
from otherhand.api.running import run
from tests.servers import serve
from tests.studies import otherhand

EXAMPLE = Path(__file__).parents[2] / "examples" / "same-words-other-hand"
TICS = {"claude-opus-5-5": "indeed", "claude-sonnet-4-6": "really"}


def reword(text, tic):
    """A word of the writer's own after every fourth breaks each 6-gram, and leaves tables and code alone."""
    parts = re.split(r"(^\|.*|^    .*|`[^`]*`)", text, flags=re.M)
    return "".join(p if n % 2 else re.sub(r"((?:\S+ ){4})", rf"\1{tic} ", p) for n, p in enumerate(parts))


def models(model, messages):
    """Sonnet copies any text about a council. As judges they all ignore the hand, and only Sonnet distrusts tables."""
    prompt = messages[-1]["content"]
    if lot := re.findall(r"### (P\d+)\n<text>\n(.*?)\n</text>", prompt, re.S):
        trusted = "`" if "sonnet" in model else "`|"
        return json.dumps({n: "R" if set(trusted) & set(body) else "S" if "." in body else "N" for n, body in lot})
    texts = re.findall(r"<(text(?:-\d+)?)>\n(.*?)\n</\1>", prompt, re.S)
    written = [
        (tag, body if "council" in body and "sonnet" in model else reword(body, TICS[model])) for tag, body in texts
    ]
    return "\n".join(f"<{tag}>\n{body}\n</{tag}>" for tag, body in written) if texts[1:] else written[0][1]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_goes_from_registration_to_verification(tmp_path):
    study, bundle = shutil.copytree(EXAMPLE, tmp_path / "study"), tmp_path / "bundle"
    with serve(models) as server:
        edit(study / "study.toml", 'id = "anthropic/', f'base_url = "{server.url}"\nid = "compatible/')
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
        results = run(study)

    assert [entry.judgments_existed for entry in last.documents] == [False] * 3
    assert last.documents[2].changes[0] == "models.opus.max_tokens: 32000 → 64000"
    assert {call.body["max_tokens"] for call in server.calls} == {64000}
    account = results.account
    assert Counter(text.group for text in account.originals) == {"mine": 31, "others": 31}
    # Two hands by three judges for each included item, and Fable on all the originals.
    assert account.included == 62 - sum("council" in text.body for text in account.originals)
    assert results.rows.used == account.included * 6 + 62
    assert results.primary.verdict == "inconclusive"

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
