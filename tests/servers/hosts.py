"""Any provider pointed at a loopback server, and the real runner pointed at that."""

import json
import os
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest

from otherhand.records.calls import Call, Model, Request
from otherhand.runner.options import Options
from otherhand.runner.runner import Runner
from tests.servers import Server, claude_format, serve

KEY = "sk-marker/4f9a1c7e2b+Qx70"
IDS = {
    "anthropic": "anthropic/claude-opus-5-5",
    "azure": "azure/gpt-5.4",
    "bedrock": "bedrock/us.meta.llama3-3-70b-instruct-v1:0",
    "bedrock claude": "bedrock/us.anthropic.claude-opus-5-5",
    "claude-code": "claude-code/claude-opus-5-5",
    "compatible": "compatible/llama-3.3-70b",
    "google": "google/gemini-3.5-flash",
    "openai": "openai/gpt-5.4",
    "openai responses": "openai/gpt-5.5-pro",
    "vertex": "vertex/gemini-3.5-flash",
    "vertex claude": "vertex/claude-opus-5-5",
}
"""A model for each way of reaching one."""
NAMES = {way: model_id.partition("/")[2].removeprefix("us.anthropic.") for way, model_id in IDS.items()}


def point_at(server, folder, monkeypatch):
    """Gives every SDK a dummy credential and a loopback address, and hides any real ones."""
    claude_format.install(folder, server)
    login = {"type": "authorized_user", "token": KEY, "expiry": "2100-01-01T00:00:00Z"}
    (folder / "login.json").write_text(
        json.dumps(login | dict.fromkeys(("client_id", "client_secret", "refresh_token"), "dummy"))
    )
    for variable in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GCE_", "CLOUD"))]:
        monkeypatch.delenv(variable)
    keys = ("ANTHROPIC_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY")
    environment = dict.fromkeys(keys, KEY) | {
        "ANTHROPIC_BASE_URL": server.root,
        "AWS_CONFIG_FILE": folder / "none",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": server.root,
        "AWS_REGION": "us-east-1",
        "AWS_SHARED_CREDENTIALS_FILE": folder / "none",
        "AZURE_OPENAI_ENDPOINT": server.root,
        "CLOUDSDK_CONFIG": folder,
        "GOOGLE_APPLICATION_CREDENTIALS": folder / "login.json",
        "GOOGLE_CLOUD_PROJECT": "dummy",
        "GOOGLE_GEMINI_BASE_URL": f"{server.root}/google",
        "GOOGLE_VERTEX_BASE_URL": f"{server.root}/vertex",
        "HOME": folder,
        "OPENAI_BASE_URL": server.url,
        "PATH": folder,
    }
    for variable, value in environment.items():
        monkeypatch.setenv(variable, str(value))


def keep_to_loopback(monkeypatch):
    """Stops any look-up or connection for another host before it is made. Returns the list of such attempts."""
    strays = []

    def guarded(function, host_of):
        def checked(*arguments, **options):
            if (host := host_of(*arguments)) not in ("127.0.0.1", b"127.0.0.1", "localhost"):
                strays.append(host)
                raise OSError("tests reach only loopback")
            return function(*arguments, **options)

        return checked

    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda host, *_: host))
    monkeypatch.setattr(socket.socket, "connect", guarded(socket.socket.connect, lambda _, address: address[0]))
    return strays


@dataclass
class Host:
    """A study folder and a server."""

    folder: Path
    server: Server

    def model(self, provider="compatible", **settings):
        address = {"base_url": self.server.url} if provider == "compatible" else {}
        return Model(**{"id": IDS[provider]} | address | settings)

    def script(self, *actions):
        """Answer the next calls with these in turn, and all later ones with the last."""
        left = list(actions)
        self.server.respond = lambda model, messages: left.pop(0) if len(left) > 1 else left[0]

    def ask(self, models, *requests, probes=(), **options):
        """Every request of every model. A string is a prompt, and one model may stand for `{"m": model}`."""
        models = models if isinstance(models, dict) else {"m": models}
        requests = [Request(request) if isinstance(request, str) else request for request in requests]
        with Runner(
            self.folder, models, Options(**options), probes=lambda: [Call("m", p, "") for p in probes]
        ) as runner:
            return runner.ask("judge", [Call(name, request, "slot") for name in models for request in requests])


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Its server echoes each prompt until it is given a script. There is next to no wait between tries."""
    monkeypatch.setattr("otherhand.runner.lane.FIRST_WAITS", (0.001, 0.001))
    (tmp_path / "study").mkdir()
    strays = keep_to_loopback(monkeypatch)
    with serve(lambda model, messages: f"echo {messages[-1]['content']}") as server:
        point_at(server, tmp_path / "programs", monkeypatch)
        server.is_strict = True
        yield Host(tmp_path / "study", server)
    assert (server.mismatches, strays) == ([], [])
