"""What an earlier version stored must open, resume and verify. If this fails, mend the code and not the fixture."""

import shutil
from pathlib import Path

import pytest

from otherhand.api.publishing import publish, report, verify
from otherhand.api.running import run
from otherhand.archive.seals import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return shutil.copytree(FIXTURES / f"format-{request.param}", tmp_path / "stored")


@pytest.mark.parametrize("name", ["study", "bundle"])
def test_it_verifies(stored, name):
    result = verify(stored / name)
    assert result.problems == ()
    assert len(result.documents) == 2
    assert result.figures > 300


def test_the_study_resumes_with_no_call_to_the_same_rows_and_codes(stored):
    study = stored / "study"
    before = {name: (study / name).read_bytes() for name in ("judgments.csv", "PREREGISTRATION.md", "AMENDMENT_1.md")}
    # Checked first and offline: the study's server is gone, and a run that lacked a reply would go looking for it.
    replayed = report(study).account
    assert replayed.pending == 0
    resumed = run(study).account
    assert (resumed.spend, resumed.events) == (replayed.spend, replayed.events)
    assert {name: (study / name).read_bytes() for name in before} == before
    assert verify(study).passed
    publish(study, stored / "again")
    assert (stored / "again" / "judgments.csv").read_bytes() == (stored / "bundle" / "judgments.csv").read_bytes()
