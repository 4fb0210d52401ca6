import pytest

from otherhand.providers.access import access
from otherhand.providers.prices import is_paid
from otherhand.providers.registry import check_settings
from otherhand.records.calls import Model
from otherhand.records.errors import InputError

HERE, ELSEWHERE = "http://127.0.0.1:8000/v1", "https://models.invalid/v1"


@pytest.mark.parametrize(
    ("variable", "url", "needs_a_say"),
    [
        ("MY_KEY", HERE, False),
        ("MY_KEY", ELSEWHERE, True),
        ("MY_KEY", "http://127.0.0.1.models.invalid/v1", True),
        ("OPENAI_API_KEY", HERE, True),
        ("AWS_SECRET_ACCESS_KEY", HERE, True),
        ("ANTHROPIC_AUTH_TOKEN", HERE, True),
        ("OPENAI_API_KEY", "https://api.openai.com/v1", False),
        ("OPENAI_API_KEY", "http://api.openai.com/v1", True),
        ("ANTHROPIC_API_KEY", "https://api.openai.com/v1", True),
    ],
)
def test_which_variables_a_study_file_may_send_unasked(monkeypatch, variable, url, needs_a_say):
    monkeypatch.setenv(variable, "secret")
    models = {"m": Model("compatible/m", url, variable)}
    if needs_a_say:
        with pytest.raises(InputError, match=f"--trust {variable}"):
            access("m", models, ["ANOTHER"])
    assert access("m", models, [variable] if needs_a_say else []).key == "secret"


def test_the_user_is_shown_every_address_that_a_variable_would_go_to():
    models = {name: Model("compatible/m", f"https://{name}.invalid", "MY_KEY") for name in ("known", "strange")}
    with pytest.raises(InputError, match=r"known\.invalid and https://strange\.invalid"):
        access("known", models, [])


def test_a_missing_key_is_named():
    with pytest.raises(InputError, match="GEMINI_API_KEY is not set"):
        access("m", {"m": Model("google/gemini-2.5-pro")}, [])


def test_a_compatible_server_gets_nothing_that_was_meant_for_openai(host, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: private\nX-Gateway: private")
    monkeypatch.setenv("MY_KEY", "mine")
    host.ask({"open": host.model()}, "x")
    host.ask({"keyed": host.model(api_key_env="MY_KEY")}, "x")
    assert [call.headers.get("authorization") for call in host.server.calls] == [None, "Bearer mine"]
    assert "private" not in str(host.server.calls)


@pytest.mark.parametrize(
    "model",
    [
        Model("openai/gpt-5", base_url=ELSEWHERE),
        Model("anthropic/claude-opus-5-5", api_key_env="OPENAI_API_KEY"),
        Model("anthropic/claude-opus-5-5", probabilities=True),
        Model("claude-code/opus", temperature=0),
        Model("claude-code/--help"),
        Model("google/../files"),
        Model("claude-code/opus", body={"seed": 1}),
    ],
)
def test_a_setting_that_cannot_be_sent_is_refused(model):
    with pytest.raises(InputError, match=r"models\.m"):
        check_settings("models.m", model)


@pytest.mark.parametrize("url", [None, "localhost:8000", "https://me:password@models.invalid"])
def test_a_server_needs_a_plain_address(url):
    with pytest.raises(InputError, match="base_url must be"):
        access("m", {"m": Model("compatible/m", url)}, [])


def test_a_model_on_this_machine_is_free_unless_only_its_maker_serves_it_or_it_gets_a_key(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", HERE)
    open_weights = ("m", "gpt-oss-20b", "gemma3", "gpt2", "olmo3", "Qwen3-8B-Claude-Opus-Distill")
    free = [Model("local/m"), Model("compatible/m", ELSEWHERE, price=(0, 0))]
    free += [Model(f"compatible/{name}", HERE) for name in open_weights]
    paid = [
        Model("openai/m"),
        Model("claude-code/m"),
        Model("compatible/m", ELSEWHERE),
        Model("compatible/m", HERE, "KEY"),
    ]
    paid += [
        Model(f"compatible/{name}", HERE)
        for name in ("gpt-5.4", "o3", "openrouter/x-ai/grok-4", "us.anthropic.claude-x")
    ]
    assert [model for model in free + paid if is_paid(model)] == paid
