"""How each cloud's usual credentials are found. All are dummies, and the `host` fixture lets nothing leave loopback."""

import json
import sys
import time
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from otherhand.records.errors import InputError
from tests.servers import Answer
from tests.servers.server import ISSUED_TOKEN

TOKEN = "dummy-token-8c1d4e77a9"


def hides(host, provider, secret):
    host.script(Answer(f"I saw {secret}"))
    return host.ask(host.model(provider), "x")[0].text == "I saw [key]"


@pytest.mark.parametrize("provider", ["bedrock", "bedrock claude"])
def test_bedrock_signs_with_a_profiles_keys_for_its_region(host, monkeypatch, tmp_path, provider):
    profile = "[profile work]\nregion = eu-west-3\naws_access_key_id = DUMMY\naws_secret_access_key = dummy"
    profile += f"\naws_session_token = {TOKEN}"
    (tmp_path / "config").write_text(profile)
    for variable in ("AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION"):
        monkeypatch.delenv(variable)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert hides(host, provider, TOKEN)
    signature = host.server.calls[0].headers["authorization"]
    assert signature.startswith("AWS4-HMAC-SHA256 Credential=DUMMY/")
    assert "/eu-west-3/bedrock/aws4_request" in signature


@pytest.mark.parametrize("provider", ["vertex", "vertex claude"])
def test_vertex_logs_in_with_a_service_account_and_takes_its_project(host, monkeypatch, tmp_path, provider):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "ours", "client_email": "dummy@example.invalid"}
    account |= {"private_key": key.decode(), "token_uri": f"{host.server.root}/token"}
    (tmp_path / "account.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "europe-west4")
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT")
    assert hides(host, provider, ISSUED_TOKEN)
    [call] = host.server.calls
    assert "/projects/ours/locations/europe-west4/" in call.path
    assert (call.headers["authorization"], "x-goog-api-key" in call.headers) == (f"Bearer {ISSUED_TOKEN}", False)


def test_azure_takes_a_dated_api_and_nothing_meant_for_openai(host, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private")
    host.ask(host.model("azure"), "x")
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    host.ask(host.model("azure"), "y")
    assert [call.path for call in host.server.calls] == [
        "/openai/v1/chat/completions?api-version=v1",
        "/openai/deployments/gpt-5.4/chat/completions?api-version=2024-10-21",
    ]
    assert "private" not in str(host.server.calls)


def test_azure_without_a_key_logs_in_with_entra_id(host, monkeypatch):
    identity = pytest.importorskip("azure.identity")
    from azure.core.credentials import AccessToken
    from azure.core.exceptions import ClientAuthenticationError

    def get_token(*scopes, **options):
        if not tokens:
            raise ClientAuthenticationError("Run az login.")
        return AccessToken(tokens.pop(), int(time.time()) + 3600)

    tokens, made = [TOKEN], []
    monkeypatch.setattr(
        identity, "DefaultAzureCredential", lambda **o: made.append(o) or SimpleNamespace(get_token=get_token)
    )
    monkeypatch.delenv("AZURE_OPENAI_API_KEY")
    assert hides(host, "azure", TOKEN)
    assert host.server.calls[0].headers["authorization"] == f"Bearer {TOKEN}"
    assert made == [{"exclude_managed_identity_credential": True}]
    with pytest.raises(InputError, match="az login"):
        host.ask(host.model("azure"), "y")


@pytest.mark.parametrize(
    ("provider", "unset", "told"),
    [
        ("azure", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_ENDPOINT is not set"),
        ("bedrock", "AWS_REGION", "no region"),
        ("bedrock claude", "AWS_BEARER_TOKEN_BEDROCK", "no login"),
        ("vertex", "GOOGLE_APPLICATION_CREDENTIALS", "gcloud auth"),
        ("vertex claude", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT is not set"),
    ],
)
def test_a_missing_setting_is_named(host, monkeypatch, provider, unset, told):
    monkeypatch.delenv(unset)
    with pytest.raises(InputError, match=told):
        host.ask(host.model(provider), "x")


@pytest.mark.parametrize(("allowed", "asked"), [("", False), ("false", True)])
def test_an_ec2_role_is_looked_for_only_on_request(host, monkeypatch, allowed, asked):
    looked = []
    monkeypatch.setattr("botocore.credentials.InstanceMetadataProvider.load", lambda self: looked.append(self))
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", host.server.root)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", allowed)
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    with pytest.raises(InputError, match="no login"):
        host.ask(host.model("bedrock"), "x")
    assert bool(looked) == asked


def test_automatic_aws_defaults_do_not_ask_for_the_machines_region(host, monkeypatch):
    asked = []
    monkeypatch.setattr("botocore.utils.IMDSRegionProvider.provide", lambda self: asked.append(self))
    monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")
    assert (host.ask(host.model("bedrock"), "x")[0].text, asked) == ("echo x", [])


@pytest.mark.parametrize("is_named", [True, False])
def test_googles_search_for_a_login_is_not_started_if_it_would_find_no_file(host, monkeypatch, tmp_path, is_named):
    monkeypatch.setattr("google.auth.default", lambda **_: pytest.fail("it would go on to the metadata address"))
    login = tmp_path / ".config/gcloud/application_default_credentials.json"
    login.parent.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(login) if is_named else "")
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(login.parent) if is_named else "")
    if not is_named:
        login.touch()  # an empty CLOUDSDK_CONFIG makes the library look elsewhere
    with pytest.raises(InputError, match="no login"):
        host.ask(host.model("vertex"), "x")


def test_a_missing_extra_is_named(host, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.exceptions", None)
    with pytest.raises(InputError, match=r"pip install '\.\[bedrock\]'"):
        host.ask(host.model("bedrock"), "x")
