"""What an earlier version stored must open, resume and verify. If this fails, mend the code and not the fixture."""

import polars as pl
import pytest

from otherhand import publish, report, run, verify
from otherhand.archive.frozen import in_force
from otherhand.runner.journal import Journal
from otherhand.runner.ledger import OfflineRunner
from otherhand.study.conduct import conduct
from otherhand.study.folder import load
from tests.fixtures import cast
from tests.fixtures.stored import FINISHED, PAUSED, unpack
from tests.servers import serve

pytestmark = pytest.mark.filterwarnings("ignore:.*retire")  # the stored studies name the models of their day


@pytest.fixture
def server(monkeypatch):
    """Stands where the stored studies' providers were."""
    with serve(cast.reply) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-no-such-key")
        yield server


def rows(directory):
    table = pl.read_csv(directory / "judgments.csv", infer_schema=False)
    return table.select("item", "^writer(_.)?$", "judge", "^(score|winner)$", "error").sort(pl.all()).rows()


def paid_calls(study):
    with Journal(study) as journal:
        return sum(spend.calls for spend in journal.spend() if spend.stage != "preflight")


@pytest.mark.parametrize(("number", "name"), FINISHED)
def test_a_finished_study_opens_whole_with_no_call(number, name, tmp_path):
    stored = unpack(name, tmp_path, number)
    study, before = stored / "study", paid_calls(stored / "study")
    kept = {path: path.read_bytes() for path in [*study.glob("*.md"), *study.rglob("*.csv")]}
    for folder in ("study", "bundle"):
        assert verify(stored / folder).problems == ()
    # No key is set, so a run that lacked a reply would stop before it reached for a server.
    assert report(study).account.pending == run(study).account.pending == 0
    assert paid_calls(study) == before
    assert {path: path.read_bytes() for path in kept} == kept
    assert verify(study).problems == ()
    publish(study, stored / "again", show_looks=True, show_hashes=True)
    assert rows(stored / "again") == rows(stored / "bundle")
    for file in ("PREREGISTRATION.md", "texts.jsonl"):
        assert (stored / "again" / file).read_bytes() == (stored / "bundle" / file).read_bytes()
    replies = [(stored / bundle / "replies.jsonl").read_text().splitlines() for bundle in ("again", "bundle")]
    assert sorted(replies[0]) == sorted(replies[1])
    assert verify(stored / "again").problems == ()


@pytest.mark.parametrize(("number", "name"), [stored for stored in FINISHED if stored[1] != "panel"])
def test_the_stages_ask_a_stored_study_only_what_it_was_asked(number, name, tmp_path):
    """The panel is left out: it has replies that another parser reads otherwise, which changes the ties to break."""
    folder = in_force(load(unpack(name, tmp_path, number) / "study"))
    with Journal(folder.path) as journal:
        account = conduct(folder, OfflineRunner(journal, folder.callable_models))
    assert account.pending == 0
    assert account.judgments.rows.height + account.judgments.failures.height == len(rows(folder.path))


@pytest.mark.parametrize(("number", "name"), PAUSED)
def test_a_paused_study_ends_as_its_unbroken_twin_and_pays_for_nothing_twice(number, name, tmp_path, server):
    study, twin = (unpack(each, tmp_path / each, number) / "study" for each in (name, "repairs"))
    assert verify(study).problems == ()
    paid = paid_calls(study)
    run(study, yes=True)
    assert paid + len(server.calls) == paid_calls(twin)
    assert rows(study) == rows(twin)
    assert verify(study).problems == ()
