import pytest

from otherhand.providers.access import access, is_paid
from otherhand.providers.connect import check_settings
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
        Model("compatible/m"),
        Model("compatible/m", "localhost:8000"),
        Model("compatible/m", "https://me:password@models.invalid"),
        Model("mistral/large"),
    ],
)
def test_a_setting_that_cannot_be_sent_is_refused(model):
    with pytest.raises(InputError, match=r"models\.m"):
        check_settings("models.m", model)


def test_only_models_elsewhere_are_paid(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", HERE)
    free = [
        Model("local/m"),
        Model("compatible/m", HERE),
        Model("openai/m"),
        Model("compatible/m", ELSEWHERE, price=(0, 0)),
    ]
    paid = [Model("anthropic/m"), Model("claude-code/m"), Model("compatible/m", ELSEWHERE)]
    assert [is_paid(model) for model in free + paid] == [False] * 4 + [True] * 3
