"""From a model's id to its provider. Installed packages add providers under the entry-point group `GROUP`.

A study gives only a provider's name, so it can run no code that the user has not installed as a provider.
"""

import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from otherhand.providers.protocol import Provider
from otherhand.records.calls import Model
from otherhand.records.errors import InputError
from otherhand.records.plug_ins import loaded

GROUP = "otherhand.providers"
BUILT_IN = {
    name: EntryPoint(name, f"{GROUP}.{name.replace('-', '_')}:PROVIDER", GROUP)
    for name in ("anthropic", "openai", "google", "bedrock", "vertex", "azure", "compatible", "claude-code", "local")
}
_OPTIONAL_SETTINGS = ("base_url", "api_key_env", "effort", "temperature", "probabilities", "body", "headers")


def _installed() -> dict[str, EntryPoint]:
    """A plug-in cannot take the name of a built-in provider, and with it that maker's key."""
    return BUILT_IN | {point.name: point for point in entry_points(group=GROUP) if point.name not in BUILT_IN}


def provider_names() -> list[str]:
    return list(_installed())


def is_provider(name: str) -> bool:
    return name in BUILT_IN or name in _installed()


@cache
def provider_named(name: str) -> Provider:
    """Only this provider's module is imported."""
    return loaded(BUILT_IN.get(name) or _installed()[name], Provider)


def provider_of(model: Model) -> Provider:
    return provider_named(model.provider)


def check_settings(place: str, model: Model) -> None:
    """Refuse a setting that the provider could not send as it is set."""
    provider = provider_of(model)
    for setting in _OPTIONAL_SETTINGS:
        value = getattr(model, setting)
        if setting not in provider.settings and value is not None and value is not False:
            elsewhere = ", or use compatible/ for a server of your own" * (setting in ("base_url", "api_key_env"))
            raise InputError(place, f"{model.provider}/ models take no {setting}", f"Remove it{elsewhere}.")
    if model.provider not in ("compatible", "local"):
        # These end up in a URL's path or on a command line.
        for word in filter(None, (model.name, model.effort)):
            if not re.fullmatch(r"-1|\w[\w.:@/\[\]-]*", word) or ".." in word:
                raise InputError(place, f"{word!r} is not a valid name or effort", "Write it as the provider does.")
