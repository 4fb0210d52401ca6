import sqlite3
from contextlib import closing

import pytest

from otherhand.records.calls import Call, Ending, Model, Raw, Reply, Request, Spend, Usage
from otherhand.records.errors import InputError
from otherhand.records.files import locked
from otherhand.runner.journal import FILE_NAME, GIVEN_UP, LIVE, Asked, Journal
from otherhand.runner.ledger import Ledger

ASKED = Asked("key", "judge", "m", "{}")


def test_reading_a_folder_with_no_journal_makes_none(tmp_path):
    with Journal(tmp_path) as journal:
        assert (journal.events(), journal.spend(), journal.has_replies("judge")) == ([], [], False)
    assert not list(tmp_path.iterdir())


def test_a_call_that_was_given_up_is_no_judgment(tmp_path):
    with Journal(tmp_path, writable=True) as journal, Journal(tmp_path) as reader:
        journal.add_reply(ASKED, Raw("HTTP 400"), GIVEN_UP)
        assert not reader.has_replies("judge")
        journal.add_reply(ASKED, Raw("R"), LIVE)
        assert (reader.has_replies("judge"), reader.has_replies("rewrite")) == (True, False)


def test_spend_is_unknown_if_any_part_of_it_is(tmp_path):
    with Journal(tmp_path, writable=True) as journal:
        for entry, (model, ending, cost) in enumerate(
            [("a", "cut", 1), ("a", "complete", 2), ("b", "cut", 1), ("b", "cut", None)]
        ):
            journal.add_outcome(entry, "judge", model, Reply(Ending(ending), usage=Usage(10, 1)), cost)
        assert journal.spend() == [
            Spend("judge", "a", 2, 20, 2, 3, {"complete": 1, "cut": 1}),
            Spend("judge", "b", 2, 20, 2, None, {"cut": 2}),
        ]
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]


def test_another_format_or_a_damaged_file_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="format 2"):
        Journal(tmp_path, writable=True)
    (tmp_path / FILE_NAME).write_text("not a database" * 100)
    with pytest.raises(InputError, match="restore it"):
        Journal(tmp_path)


def test_the_call_key_of_format_1_is_pinned(tmp_path):
    """If this changes, every journal's paid replies are asked for again. The key is sha256sum's of this text."""
    text = '[{"name": "m", "id": "openai/gpt-5", "max_tokens": 32000, "probabilities": false}, {"prompt": "x"}, "s", 0]'
    with Journal(tmp_path) as journal:
        ledger = Ledger(journal, {"m": Model("openai/gpt-5")}, writable=False)
        [job] = ledger.jobs("judge", [Call("m", Request("x"), "s")])
        assert (ledger.asked(job).call, job.key) == (text, "eecb1e55b7ee8d794a4692d7357918a3")


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(InputError, match="another run"), locked(tmp_path):
        pass
    with locked(tmp_path):
        pass
