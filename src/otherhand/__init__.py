"""Tells you whether an LLM judge is partial to its own family's writing, and what that does to your results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from otherhand.api.keywords import naming_keywords
from otherhand.records.errors import InputError, OtherhandError, Paused

if TYPE_CHECKING:
    from otherhand.api.audit import GateError, audit
    from otherhand.api.checking import check
    from otherhand.api.comparing import compare
    from otherhand.api.people import humans, sheet
    from otherhand.api.publishing import lookup, publish, report, verify
    from otherhand.api.registration import amend, register
    from otherhand.api.running import pilot, plan, run
    from otherhand.api.sizing import power
    from otherhand.api.starting import demo, init
    from otherhand.readers.logs.graded import Graded, Reader, Skipped
    from otherhand.records.rotation import assign, judges_of
    from otherhand.records.texts import Rules
    from otherhand.reporting.results import Results
    from otherhand.runner.options import Options

    __version__: str

__all__ = [
    "GateError",
    "Graded",
    "InputError",
    "Options",
    "OtherhandError",
    "Paused",
    "Reader",
    "Results",
    "Rules",
    "Skipped",
    "__version__",
    "amend",
    "assign",
    "audit",
    "check",
    "compare",
    "demo",
    "humans",
    "init",
    "judges_of",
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
    "api.audit": ("GateError", "audit"),
    "api.checking": ("check",),
    "api.comparing": ("compare",),
    "api.people": ("humans", "sheet"),
    "api.sizing": ("power",),
    "api.publishing": ("lookup", "publish", "report", "verify"),
    "api.registration": ("amend", "register"),
    "api.running": ("pilot", "plan", "run"),
    "api.starting": ("demo", "init"),
    "readers.logs.graded": ("Graded", "Reader", "Skipped"),
    "records.rotation": ("assign", "judges_of"),
    "records.texts": ("Rules",),
    "reporting.results": ("Results",),
    "runner.options": ("Options",),
}


def _load(name: str) -> Any:
    """Each verb is imported when it is first used, so that none waits for another's libraries."""
    if name == "__version__":
        return import_module("importlib.metadata").version("otherhand")
    for home, names in _HOMES.items():
        if name in names:
            found = getattr(import_module(f"otherhand.{home}"), name)
            globals()[name] = found = naming_keywords(found) if home.startswith("api.") and name.islower() else found
            return found
    raise AttributeError(f"module 'otherhand' has no attribute {name!r}")


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one that is loaded late
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
