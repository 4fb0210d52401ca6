import json
import subprocess
import sys

import pytest

from otherhand.api import starting as api
from otherhand.records.errors import InputError
from otherhand.study.folder import load
from tests.studies import write_swap


def test_the_size_is_told_before_a_study_of_three_families_runs(tmp_path, monkeypatch):
    events = []
    monkeypatch.setattr(api, "is_downloaded", lambda model: "OLMo" not in model.id)
    monkeypatch.setattr(api, "run", lambda path, on_progress: events.append(load(path)))
    for _ in range(2):
        api.demo(tmp_path / "demo", on_start=events.append)
    told, folder, *again = events
    assert "4.4 GB in all. 3.0 GB of that" in told
    assert len({folder.lineage.families[key] for key in folder.models}) == 3
    assert (folder.study.meaning_checker, folder.study.judge.likelihood_control, len(again)) == ("olmo", True, 2)


def test_the_demo_runs_no_other_study(tmp_path):
    with pytest.raises(InputError, match="other models"):
        api.demo(write_swap(tmp_path, "http://127.0.0.1:1/v1"))


def test_the_recorded_judgments_are_audited_without_torch():
    program = "import sys; sys.modules['torch'] = None; from otherhand.cli.app import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", program, "demo", "--recorded", "--json"], capture_output=True, check=True
    )
    findings = json.loads(result.stdout)
    assert findings["rows"]["used"] == findings["rows"]["read"] >= 72
    assert findings["primary"]["test"] == "sign_flip"
