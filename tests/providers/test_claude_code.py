"""Against the stand-in program only; nothing else is on the PATH."""

import shlex

import pytest

from otherhand.records.errors import InputError


def test_the_program_gets_the_studys_settings_and_nothing_of_the_users_project(host, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_EFFORT_LEVEL", "low")
    monkeypatch.setenv("CLAUDECODE", "1")
    host.ask(host.model("claude-code", effort="high", max_tokens=900), "see @notes.txt")
    call = host.server.calls[0].body
    for flags in ("--effort high", "--tools ''", "--max-turns 1", "--safe-mode", "--setting-sources="):
        assert flags in shlex.join(call["arguments"])
    assert (call["prompt"], call["files"]) == ("see @notes.txt", [])
    assert {
        name: value for name, value in call["environment"].items() if name.startswith(("CLAUDE", "ANTHROPIC_API"))
    } == {
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "900",
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    }


def test_a_missing_program_is_named(host, monkeypatch):
    monkeypatch.setenv("PATH", str(host.folder))
    with pytest.raises(InputError, match="no program called claude"):
        host.ask(host.model("claude-code"), "x")
