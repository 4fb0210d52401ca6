import re
import sqlite3
from contextlib import closing

import pytest

from otherhand.records.calls import Ending, Raw, Reply, Spend, Usage
from otherhand.records.errors import InputError
from otherhand.runner import journal as journal_module
from otherhand.runner.journal import FILE_NAME, GIVEN_UP, LIVE, Asked, Journal
from tests.fixtures.stored import unpack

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
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="format 3"):
        Journal(tmp_path, writable=True)
    (tmp_path / FILE_NAME).write_text("not a database" * 100)
    with pytest.raises(InputError, match="restore it"):
        Journal(tmp_path)


def test_a_request_with_no_reply_and_an_absurd_count_are_both_in_the_bill(tmp_path):
    with Journal(tmp_path, writable=True) as journal:
        journal.add_charge("judge", "a", "key", "timed out", 0.5)
        for entry in range(3):
            journal.add_outcome(entry, "judge", "a", Reply(Ending.COMPLETE, usage=Usage(1, 2**64 - 1)), 1)
        [spend] = journal.spend()
        assert (spend.cost, spend.endings, journal.known_cost()) == (3.5, {"complete": 3, "unanswered": 1}, 3.5)
        assert not journal.has_replies("judge")


def dump(folder):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


def test_the_migration_changes_keys_alone_and_only_when_writing(tmp_path):
    study = unpack("lots", tmp_path) / "study"
    before = dump(study)
    Journal(study).close()
    assert dump(study) == before
    Journal(study, writable=True).close()
    after = dump(study)

    def rows(lines):
        return sorted(re.sub(r"\b[0-9a-f]{32}\b", "KEY", line) for line in lines if line.startswith("INSERT"))

    assert (before[0], after[0]) == (1, 2)
    assert rows(before[1]) == rows(after[1])
    assert set(before[1]) - set(after[1])  # its addresses end in a slash


def test_a_migration_that_fails_half_way_leaves_format_1(tmp_path, monkeypatch):
    study = unpack("lots", tmp_path) / "study"
    before = dump(study)
    monkeypatch.setitem(journal_module._ADDED_IN, 2, (journal_module._ADDED_IN[2][0], "no such statement"))
    with pytest.raises(InputError):
        Journal(study, writable=True)
    assert dump(study) == before
