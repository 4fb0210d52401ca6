"""Where each model's calls go, and which key goes with them."""

import ipaddress
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from otherhand.records.calls import Model
from otherhand.records.errors import InputError


@dataclass(frozen=True)
class Maker:
    url: str
    url_variable: str
    key_variables: tuple[str, ...]


MAKERS = {
    "anthropic": Maker("https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "openai": Maker("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "google": Maker(
        "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    ),
}
_MAKERS_VARIABLE = re.compile(r"(ANTHROPIC|CLAUDE|OPENAI|GOOGLE|GEMINI)_", re.IGNORECASE)
_SHORTEST_SECRET = 12


@dataclass(frozen=True)
class Access:
    url: str = ""
    key: str | None = field(default=None, repr=False)
    variable: str | None = None

    def hide(self, text: str) -> str:
        """`text` without the key. Servers quote it in their errors."""
        return text.replace(self.key, "[key]") if self.key else text

    def hide_in_reply(self, text: str) -> str:
        """As `hide`, but a placeholder such as `none` is also a word that a model may write, and stays."""
        return self.hide(text) if len(self.key or "") >= _SHORTEST_SECRET else text


def address(model: Model) -> str:
    """Empty for a model that is not reached over HTTP. Only the environment can move a maker's address."""
    if maker := MAKERS.get(model.provider):
        return os.environ.get(maker.url_variable) or maker.url
    return (model.base_url or "") if model.provider == "compatible" else ""


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "0.0.0.0" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_paid(model: Model) -> bool:
    """Whether a call may cost money: the model is neither on this machine nor priced at nothing."""
    return model.provider != "local" and model.price != (0, 0) and not is_loopback(address(model))


def access(name: str, models: Mapping[str, Model], trusted: Collection[str]) -> Access:
    """`trusted` names the variables that the user lets the study file send to the addresses it gives."""
    model, place = models[name], f"models.{name}"
    url, variable = address(model), model.api_key_env
    if maker := MAKERS.get(model.provider):
        variable = next(filter(os.environ.get, maker.key_variables), maker.key_variables[-1])
    elif not variable:
        return Access(url)
    elif variable not in trusted and not _may_go_unasked(variable, url):
        # Trust is given to the variable, so the user must see every place that it would go.
        urls = dict.fromkeys(address(other) for other in models.values() if other.api_key_env == variable)
        problem = f"the study would send the value of {variable} to {' and '.join(urls)}"
        raise InputError(place, problem, f"If that is where it should go, run with --trust {variable}.")
    return Access(url, _key(place, variable), variable)


def _key(place: str, variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(place, f"{variable} is not set", "Put the key in that environment variable.")
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(place, f"{variable} holds spaces or characters that no key has", "Set it again.")
    return key


def _may_go_unasked(variable: str, url: str) -> bool:
    for maker in MAKERS.values():
        if variable in maker.key_variables:
            return urlsplit(url)[:2] == urlsplit(maker.url)[:2]
    return is_loopback(url) and not _MAKERS_VARIABLE.match(variable)
