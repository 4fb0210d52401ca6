"""The key under which a call's replies are journalled. Two calls share a reply only if their keys are equal.

The fields are listed, so that a new field of `Model` or `Request` changes no stored key. One that can change a reply
joins its list, and is left out of the key while it is unset. Any other change here needs a new journal format, whose
migration moves the stored replies to their new keys.
"""

import hashlib
import json
from typing import Any

from otherhand.providers.prices import default_max_tokens
from otherhand.records.calls import Call, Model

MODEL_FIELDS = ("id", "base_url", "effort", "temperature", "max_tokens", "probabilities", "body", "headers")
REQUEST_FIELDS = ("prompt", "system", "examples", "labels", "schema", "continuation")
LOCAL_REQUEST_FIELDS = (*REQUEST_FIELDS, "expected_tokens")
"""A local model is stopped by the expected length. For any other it is only an estimate."""


def model_identity(name: str, model: Model) -> str:
    """The settings that can change a reply, as JSON. The name is among them, so that two judges never share one."""
    given = vars(model) | {"max_tokens": model.max_tokens or default_max_tokens(model)}
    settings = {field: given[field] for field in MODEL_FIELDS if given.get(field) not in (None, {})}
    return _identity({"name": name, **settings})


def call_identity(model_identity: str, call: Call, local: bool) -> str:
    """A JSON list: the model's settings, the request, the slot and the attempt."""
    fields = LOCAL_REQUEST_FIELDS if local else REQUEST_FIELDS
    request = {field: value for field in fields if (value := getattr(call.request, field)) not in (None, ())}
    return f"[{model_identity}, {json.dumps([request, call.slot, call.attempt])[1:]}"


def digest(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def from_format_1(identity: str) -> dict[str, str]:
    """The digests of a format-1 call and of its model, each with what it is now. Format 1 took an address as typed."""
    settings, *rest = json.loads(identity)
    model = _identity(settings)
    return {digest(identity): digest(f"[{model}, {json.dumps(rest)[1:]}"), digest(json.dumps(settings)): digest(model)}


def _identity(settings: dict[str, Any]) -> str:
    """Neither a slash at the end of an address nor the order of a table's keys makes another model."""
    same = {key: json.loads(json.dumps(value, sort_keys=True)) for key, value in settings.items()}
    return json.dumps(same | ({"base_url": same["base_url"].rstrip("/")} if "base_url" in same else {}))
