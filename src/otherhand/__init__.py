"""Tells you whether an LLM judge is partial to its own family's writing, and what that does to your results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from otherhand.records.errors import InputError, OtherhandError, Paused

if TYPE_CHECKING:
    from otherhand.api.audit import audit
    from otherhand.api.people import humans, sheet
    from otherhand.api.publishing import lookup, publish, report, verify
    from otherhand.api.registration import amend, register
    from otherhand.api.running import pilot, plan, run
    from otherhand.api.starting import demo, init
    from otherhand.api.tools import check, power
    from otherhand.records.rotation import assign
    from otherhand.records.texts import Rules
    from otherhand.runner.options import Options

__all__ = [
    "InputError",
    "Options",
    "OtherhandError",
    "Paused",
    "Rules",
    "amend",
    "assign",
    "audit",
    "check",
    "demo",
    "humans",
    "init",
    "lookup",
    "pilot",
    "plan",
    "power",
    "publish",
    "register",
    "report",
    "run",
    "sheet",
    "verify",
]

_HOMES = {
    "api.audit": ("audit",),
    "api.people": ("humans", "sheet"),
    "api.publishing": ("lookup", "publish", "report", "verify"),
    "api.registration": ("amend", "register"),
    "api.running": ("pilot", "plan", "run"),
    "api.starting": ("demo", "init"),
    "api.tools": ("check", "power"),
    "records.rotation": ("assign",),
    "records.texts": ("Rules",),
    "runner.options": ("Options",),
}


def __getattr__(name: str) -> Any:
    """Each verb is imported when it is first used, so that none waits for another's libraries."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"otherhand.{home}"), name)
    raise AttributeError(f"module 'otherhand' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
