"""Any provider pointed at a loopback server, and the real runner pointed at that."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from otherhand.records.calls import Call, Model, Request
from otherhand.runner.options import Options
from otherhand.runner.runner import Runner
from tests.servers import Server, claude_format, serve

KEY = "sk-marker-4f9a1c7e2b"
NAMES = {
    "anthropic": "claude-opus-5-5",
    "claude-code": "claude-opus-5-5",
    "compatible": "llama-3.3-70b",
    "google": "gemini-2.5-pro",
    "openai": "gpt-5",
}


def point_at(server, folder, monkeypatch):
    for variable in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.root)
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"{server.root}/google")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    claude_format.install(folder, server)
    monkeypatch.setenv("PATH", str(folder))


@dataclass
class Host:
    """A study folder and a server."""

    folder: Path
    server: Server

    def model(self, provider="compatible", **settings):
        address = {"base_url": self.server.url} if provider == "compatible" else {}
        return Model(**{"id": f"{provider}/{NAMES[provider]}"} | address | settings)

    def script(self, *actions):
        """Answer the next calls with these in turn, and all later ones with the last."""
        left = list(actions)
        self.server.respond = lambda model, messages: left.pop(0) if len(left) > 1 else left[0]

    def ask(self, models, *requests, **options):
        """Every request of every model. A string is a prompt, and one model may stand for `{"m": model}`."""
        models = models if isinstance(models, dict) else {"m": models}
        requests = [Request(request) if isinstance(request, str) else request for request in requests]
        with Runner(self.folder, models, Options(**options)) as runner:
            return runner.ask("judge", [Call(name, request, "slot") for name in models for request in requests])


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Its server echoes each prompt until it is given a script. There is next to no wait between tries."""
    monkeypatch.setattr("otherhand.runner.lane.FIRST_WAITS", (0.001, 0.001))
    (tmp_path / "study").mkdir()
    with serve(lambda model, messages: f"echo {messages[-1]['content']}") as server:
        point_at(server, tmp_path / "programs", monkeypatch)
        yield Host(tmp_path / "study", server)
