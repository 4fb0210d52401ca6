"""From a model's id to its provider. Each SDK is imported only when one of its models is called."""

import re
from urllib.parse import urlsplit

from otherhand.providers.access import MAKERS, Access
from otherhand.providers.protocol import Local, Remote
from otherhand.records.calls import Model
from otherhand.records.errors import InputError

_UNSUPPORTED = {
    "anthropic": ("base_url", "api_key_env", "probabilities"),
    "claude-code": ("base_url", "api_key_env", "probabilities", "temperature"),
    "compatible": (),
    "google": ("base_url", "api_key_env"),
    "local": ("base_url", "api_key_env", "effort"),
    "openai": ("base_url", "api_key_env"),
}


def check_settings(place: str, model: Model) -> None:
    """Refuse a setting that the provider could not send as it is set."""
    if model.provider not in _UNSUPPORTED or not model.name:
        providers = ", ".join(f"{name}/" for name in _UNSUPPORTED)
        raise InputError(place, f"{model.id!r} is no model id", f"Write one of {providers} and then the model's name.")
    for setting in _UNSUPPORTED[model.provider]:
        if getattr(model, setting) is not None and getattr(model, setting) is not False:
            elsewhere = (
                ", or use compatible/ for a server of your own" if setting in ("base_url", "api_key_env") else ""
            )
            raise InputError(place, f"{model.provider}/ models take no {setting}", f"Remove it{elsewhere}.")
    if model.provider in MAKERS or model.provider == "claude-code":
        # These end up in a URL's path or on a command line.
        for word in filter(None, (model.name, model.effort)):
            if not re.fullmatch(r"-1|\w[\w.:@/\[\]-]*", word) or ".." in word:
                raise InputError(place, f"{word!r} is no model's name or effort", "Write it as the provider does.")
    if model.provider == "compatible" and not _is_plain_url(model.base_url or ""):
        raise InputError(
            place,
            "base_url must be the server's http or https address, with no password or query in it",
            'Write it like base_url = "http://127.0.0.1:8000/v1", and give any key through api_key_env.',
        )


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_address and url.isprintable() and not set(url) & set("@?#\\ ")


def connect_local(model: Model) -> Local:
    from otherhand.providers.local import LocalModel

    return LocalModel(model)


def connect(model: Model, access: Access, timeout: float) -> Remote:
    match model.provider:
        case "anthropic":
            from otherhand.providers.anthropic import Anthropic

            return Anthropic(model, access, timeout)
        case "claude-code":
            from otherhand.providers.claude_code import ClaudeCode

            return ClaudeCode(model, timeout)
        case "google":
            from otherhand.providers.google import Google

            return Google(model, access, timeout)
    from otherhand.providers.openai import Compatible, OpenAI

    return (OpenAI if model.provider == "openai" else Compatible)(model, access, timeout)
