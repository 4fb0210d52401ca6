import os
import subprocess
import sys

import pytest

from otherhand.providers.registry import BUILT_IN, provider_named, provider_names
from otherhand.records.calls import Model, Request
from otherhand.records.errors import InputError
from otherhand.study.schema.models import ModelSection

PLUG_IN = """
from otherhand.providers import Ending, Provider, Raw, Reply

class Client:
    def __init__(self, model, access):
        self.key = access.key

    async def send(self, request):
        return Raw(f"{request.prompt} with {self.key}")

    async def close(self):
        pass

PROVIDER = Provider(
    connect=Client, read=lambda model, request, body: Reply(Ending.COMPLETE, body), key_variables=("PARROT_KEY",)
)
"""


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    (tmp_path / "parrot.py").write_text(PLUG_IN)
    (info := tmp_path / "parrot-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: parrot\nVersion: 1\n")
    points = "parrot = parrot:PROVIDER\nopenai = parrot:PROVIDER\nbroken = parrot:MISSING\nodd = parrot:Client"
    (info / "entry_points.txt").write_text(f"[otherhand.providers]\n{points}\n")
    monkeypatch.syspath_prepend(tmp_path)
    provider_named.cache_clear()
    yield
    provider_named.cache_clear()


def test_an_installed_provider_is_called_and_its_key_is_hidden(host, plug_ins, monkeypatch):
    monkeypatch.setenv("PARROT_KEY", "dummy-0123456789")
    assert host.ask(ModelSection(id="parrot/polly").model(), Request("Hello"))[0].text == "Hello with [key]"


def test_a_plug_in_cannot_replace_a_built_in_and_a_broken_one_harms_only_itself(host, plug_ins):
    assert provider_names() == [*BUILT_IN, "parrot", "broken", "odd"]
    assert host.ask(host.model("openai"), "x")[0].text == "echo x"
    for name, told in (("broken", "cannot be loaded"), ("odd", "is not an")):
        with pytest.raises(InputError, match=told):
            host.ask(Model(f"{name}/m"), "x")


@pytest.mark.parametrize("model_id", ["os:system/x", "otherhand.providers.openai/x", "registry/x"])
def test_a_study_cannot_name_code(model_id):
    with pytest.raises(ValueError, match="the provider being one of"):
        ModelSection(id=model_id)


def test_every_record_loads_without_an_sdk():
    program = """
import sys
from otherhand.providers.registry import BUILT_IN, provider_named
records = [provider_named(name) for name in BUILT_IN]
print({"openai", "anthropic", "google.genai", "botocore", "azure", "torch", "httpx2", "aiohttp"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, env=os.environ) == "set()\n"
