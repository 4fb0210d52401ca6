from dataclasses import dataclass, fields

import pytest

from otherhand.records.calls import Call, Model, Request
from otherhand.runner import keys


def identity(model, request=None):
    return keys.call_identity(keys.model_identity("m", model), Call("m", request or Request("x"), "s"), False)


def test_the_key_is_pinned():
    """If this changes, every journal's paid replies are asked for again. The key begins sha256sum's of this text."""
    text = '[{"name": "m", "id": "openai/gpt-5", "max_tokens": 32000, "probabilities": false}, {"prompt": "x"}, "s", 0]'
    assert identity(Model("openai/gpt-5")) == text
    assert keys.digest(text) == "eecb1e55b7ee8d794a4692d7357918a3"


def test_a_new_field_or_a_slash_changes_no_key():
    @dataclass(frozen=True)
    class Later(Model):
        region: str = "north"

    url = "http://127.0.0.1:9/v1"
    assert identity(Later("compatible/a", f"{url}/", price=(1, 2))) == identity(Model("compatible/a", url))


@pytest.mark.parametrize(
    ("record", "listed", "left_out"),
    [
        (Model, keys.MODEL_FIELDS, {"api_key_env", "price"}),
        (Request, keys.LOCAL_REQUEST_FIELDS, {"shared_prefix", "max_tokens"}),
    ],
)
def test_each_field_is_in_the_key_or_cannot_change_a_reply(record, listed, left_out):
    assert {field.name for field in fields(record)} <= {*listed, *left_out}
