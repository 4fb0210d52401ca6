"""Where each model's calls go, and which key goes with them."""

import ipaddress
import os
import re
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from otherhand.providers.protocol import Access
from otherhand.providers.registry import provider_named, provider_of
from otherhand.providers.secrets import Secrets
from otherhand.records.calls import Model
from otherhand.records.errors import InputError

_MAKERS = ("anthropic", "google", "openai")
_MAKERS_VARIABLE = re.compile(r"(ANTHROPIC|CLAUDE|OPENAI|GOOGLE|GEMINI|AWS|AZURE)_", re.IGNORECASE)


def address(model: Model) -> str:
    """Empty where the provider works it out, or has none. Only the environment can move a maker's address."""
    provider = provider_of(model)
    if "base_url" in provider.settings and model.base_url:
        return model.base_url
    return os.environ.get(provider.url_variable) or provider.url


def is_third_party(model: Model) -> bool:
    """Whether its server is a gateway or the user's own, which may cut prompts or ignore the token cap."""
    makers_address = provider_of(model).url
    return bool(model.base_url or (makers_address and address(model) != makers_address))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "0.0.0.0" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def access(name: str, models: Mapping[str, Model], trusted: Collection[str]) -> Access:
    """`trusted` names the variables that the user lets the study file send to the addresses it gives."""
    model, place = models[name], f"models.{name}"
    provider, url, variable = provider_of(model), address(model), model.api_key_env
    if (model.base_url or ("base_url" in provider.settings and not url)) and not _is_plain_url(url):
        raise InputError(
            place,
            "base_url must be the server's http or https address, with no password or query in it",
            'Write it like base_url = "http://127.0.0.1:8000/v1", and give any key through api_key_env.',
        )
    if url and not _is_address(url):
        raise InputError(place, f"{provider.url_variable} is not an http or https address", "Correct or unset it.")
    if variable and variable not in trusted and not _may_go_unasked(variable, url):
        # Trust is given to the variable, so the user must see every place that it would go.
        urls = dict.fromkeys(address(other) for other in models.values() if other.api_key_env == variable)
        problem = f"the study would send the value of {variable} to {' and '.join(urls)}"
        raise InputError(place, problem, f"If that is where it should go, run with --trust {variable}.")
    if provider.key_variables and not variable and not model.base_url:
        variable = next(filter(os.environ.get, provider.key_variables), provider.key_variables[-1])
    key = _key(place, variable) if variable else None
    return Access(url, key, variable, Secrets(key, urlsplit(url).password))


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _is_plain_url(url: str) -> bool:
    return _is_address(url) and not set(url) & set("@?#\\ ")


def _key(place: str, variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(place, f"{variable} is not set", "Put the key in that environment variable.")
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(place, f"{variable} holds spaces or other invalid characters", "Set it again.")
    return key


def _may_go_unasked(variable: str, url: str) -> bool:
    for maker in map(provider_named, _MAKERS):
        if variable in maker.key_variables:
            return urlsplit(url)[:2] == urlsplit(maker.url)[:2]
    return is_loopback(url) and not _MAKERS_VARIABLE.match(variable)
