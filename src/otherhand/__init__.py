"""Tells you whether an LLM judge is partial to its own family's writing, and what that does to your results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from otherhand.errors import InputError, OtherhandError, Paused

if TYPE_CHECKING:
    from otherhand.api.amend import amend
    from otherhand.api.audit import audit
    from otherhand.api.check import check
    from otherhand.api.demo import demo
    from otherhand.api.humans import humans
    from otherhand.api.init import init
    from otherhand.api.lookup import lookup
    from otherhand.api.plan import plan
    from otherhand.api.power import power
    from otherhand.api.publish import publish
    from otherhand.api.register import register
    from otherhand.api.report import report
    from otherhand.api.run import pilot, run
    from otherhand.api.sheet import sheet
    from otherhand.api.verify import verify
    from otherhand.records.rewrites import Rules
    from otherhand.runner.options import Options

__all__ = [
    "InputError",
    "Options",
    "OtherhandError",
    "Paused",
    "Rules",
    "amend",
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

_HOMES = {"Options": "runner.options", "Rules": "records.rewrites", "pilot": "api.run"}


def __getattr__(name: str) -> Any:
    """Each verb is imported when it is first used, so that none waits for another's libraries."""
    if name not in __all__:
        raise AttributeError(f"module 'otherhand' has no attribute {name!r}")
    return getattr(import_module(f"otherhand.{_HOMES.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
