import tomllib

import pytest
from pydantic import ValidationError

from otherhand.study.schema.models import ModelSection

SECRET = "sk-dummy0123456789abc"


def section(line):
    return ModelSection(id="compatible/m", base_url="http://127.0.0.1:1/v1", **tomllib.loads(line))


@pytest.mark.parametrize(
    "line",
    [
        'body = { provider = { only = ["groq"], max_price = { prompt = 1 } } }',
        "body = { chat_template_kwargs = { enable_thinking = false }, top_p = 0.9, seed = 1 }",
        'body = { thinking = { type = "enabled", budget_tokens = 2000 }, reasoning = { max_tokens = 99 } }',
        'body = { service_tier = "flex" }\nprice = [1, 2]',
        'headers = { X-Title = "our study", HTTP-Referer = "https://example.org", anthropic-beta = "a,b" }',
    ],
)
def test_extra_fields_and_headers_reach_the_model(line):
    given, model = tomllib.loads(line), section(line).model()
    assert (model.body, model.headers) == (given.get("body"), given.get("headers"))


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('body = { model = "other" }', "decided by id"),
        ("body = { temperature = 1 }", "decided by temperature"),
        ("body = { generationConfig = { maxOutputTokens = 9 } }", "decided by max_tokens"),
        ('body = { reasoning = { effort = "high" } }', "decided by effort"),
        ("body = { messages = [] }", "prompts"),
        ("body = { n = 5 }", "bound its cost"),
        ('body = { api_base = "https://models.invalid" }', "decided by base_url"),
        ('body = { service_tier = "priority" }', "give their price"),
        ("body = { when = 2027-01-01 }", "JSON"),
        ('body = { extra = { api_key = "plain" } }', "api_key_env"),
        (f'body = {{ user = ["{SECRET}"] }}', "api_key_env"),
        ('headers = { Authorization = "plain" }', "api_key_env"),
        (f'headers = {{ X-Note = "{SECRET}" }}', "api_key_env"),
        ('headers = { Host = "models.invalid" }', "where or how"),
        ('headers = { X-Target = "https://models.invalid" }', "where or how"),
        ('headers = { X-Title = "a\\r\\nb: c" }', "one line"),
    ],
)
def test_they_cannot_override_a_setting_or_hold_a_secret(line, told):
    with pytest.raises(ValidationError) as raised:
        section(line)
    message = raised.value.errors()[0]["msg"]
    assert (told in message, SECRET in message) == (True, False)


@pytest.mark.parametrize("variable", ["ACME_API_KEY", "ROUTER"])
@pytest.mark.parametrize("line", ['headers = {{ X-Note = "a {}" }}', 'body = {{ user = ["{}"] }}'])
def test_they_cannot_hold_a_key_from_the_environment_whatever_it_looks_like(monkeypatch, variable, line):
    key = "0f3a/dummy+77c1d9e2"
    source = f'api_key_env = "ROUTER"\n{line.format(key)}'
    section(source)
    monkeypatch.setenv(variable, key)
    with pytest.raises(ValidationError) as raised:
        section(source)
    message = raised.value.errors()[0]["msg"]
    assert (f"the value of {variable}" in message, key in message) == (True, False)
