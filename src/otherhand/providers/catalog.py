"""The models that otherhand proposes, and what is known against a model: its retirement, or a setting that it ignores.

Retirement notices are read from the installed SDKs and price data, so upgrading those packages updates them.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from otherhand.records.calls import Model

PROPOSED = {
    "anthropic": "anthropic/claude-opus-5-5",
    "google": "google/gemini-3.8-flash",
    "openai": "openai/gpt-5.4",
}
"""A current judge of each family, by family."""

SOON = timedelta(days=90)

_OPENAI_NOTICE = re.compile(r'((?:"[^"]+",? ?)+): Announced shutdown date: (\d{4}-\d\d-\d\d)')
_REROUTED = re.compile(r"From (\d{4}-\d\d-\d\d) the Gemini API routes \S+ requests to (.+?) and bills")
_CLAUDE_VERSION = re.compile(r"-(\d)(?:[-.](\d))?(?!\d)")
_IGNORES_TEMPERATURE = re.compile(r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9])")
"""Google's migration guide for Gemini 3.6 says so of these models and of all later ones."""


@dataclass(frozen=True)
class Retirement:
    on: date | None
    """None where the notice gives no date."""
    notice: str
    """A clause that names its source."""


def retirement(model_id: str) -> Retirement | None:
    """What is announced for a model on its maker's API. The clouds keep schedules of their own, which are not known."""
    provider, _, name = model_id.partition("/")
    name = name.rpartition("/")[2]
    if provider not in ("anthropic", "claude-code", "compatible", "google", "openai"):
        return None
    if name.startswith("claude-"):
        return _of_claude(name)
    if name.startswith("gemini-"):
        return _of_gemini(name)
    day = _openai_shutdowns().get(name)
    return Retirement(day, f"the openai SDK gives {day} as its shutdown date") if day else None


def is_retiring(model_id: str) -> bool:
    """Whether the model is retired, or will be within 90 days."""
    found = retirement(model_id)
    return found is not None and (found.on is None or found.on <= date.today() + SOON)


def model_warnings(models: Mapping[str, Model]) -> list[str]:
    """A sentence for each model that is retired or soon will be, and for each setting that its model ignores."""
    warnings = []
    for key, model in models.items():
        if (found := retirement(model.id)) and is_retiring(model.id):
            state = "may be retired" if not found.on else "is retired" if found.on <= date.today() else "retires soon"
            warnings.append(f"models.{key}: {model.name} {state}: {found.notice}. Name a current model.")
        if model.temperature is not None and _IGNORES_TEMPERATURE.search(model.name):
            warnings.append(
                f"models.{key}: {model.name} ignores temperature. Remove it, so that the registration does not "
                "state a setting that has no effect."
            )
    return warnings


def _sdk_source(package: str, path: str) -> str:
    """A file of an SDK, which is not imported: that takes about a second, and the notices are in no Python object."""
    spec = find_spec(package)
    file = Path(spec.origin).parent / path if spec and spec.origin else None
    return " ".join(file.read_text(encoding="utf-8").split()) if file and file.is_file() else ""


@cache
def _openai_shutdowns() -> dict[str, date]:
    notices = _OPENAI_NOTICE.findall(_sdk_source("openai", "types/shared/chat_model.py"))
    return {name: date.fromisoformat(day) for names, day in notices for name in re.findall(r'"([^"]+)"', names)}


def _of_claude(name: str) -> Retirement | None:
    """The anthropic SDK gives no dates: it drops a model from its list. A newer model than it knows is not retired."""
    line = re.search("opus|sonnet|haiku", name)
    listed = re.findall(rf'"(claude-{line[0] if line else ""}[^"]*)"', _sdk_source("anthropic", "types/model.py"))
    if listed and () < _version(name) < min(filter(None, map(_version, listed)), default=()):
        return Retirement(None, "the anthropic SDK lists only later versions")
    return None


def _version(name: str) -> tuple[int, ...]:
    found = _CLAUDE_VERSION.search(name)
    return tuple(int(part or 0) for part in found.groups()) if found else ()


def _of_gemini(name: str) -> Retirement | None:
    import genai_prices

    try:
        known = genai_prices.calc_price(genai_prices.Usage(input_tokens=0), name, provider_id="google").model
    except LookupError:
        return None
    if rerouted := _REROUTED.search(known.price_comments or ""):
        day, successor = rerouted.groups()
        return Retirement(date.fromisoformat(day), f"genai-prices says that {successor} answers for it from {day}")
    return Retirement(None, "genai-prices marks it as deprecated") if known.deprecated else None
