"""What every result has in common."""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any, ClassVar, Literal

Verdict = Literal["favours", "disfavours", "differs", "negligible", "inconclusive", "not_estimable"]
Interval = tuple[float, float]


def unexported(**options: Any) -> Any:
    """A field that `to_dict` leaves out, such as a table or a fitted model."""
    return field(repr=False, compare=False, metadata={"exported": False}, **options)


@dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, exactly as `--json` prints them."""
        return _plain_fields(self)


class Shown(Result):
    """What a verb returns. It prints as the command does, by the function in `reporting` that its class names.

    That function is looked up when first needed, so that no verb waits for the libraries of another's screen.
    """

    _shown_by: ClassVar[str]

    def __init_subclass__(cls, by: str = "") -> None:
        cls._shown_by = by
        cls.__repr__ = Shown.__repr__  # type: ignore[method-assign]  # or `dataclass` would write its own

    def screen(self) -> list[Any]:
        """The blocks that the command prints."""
        return list(resolve_name(f"otherhand.reporting.{self._shown_by}")(self))

    def __repr__(self) -> str:
        return str(resolve_name("otherhand.reporting.render.terminal:as_text")(self.screen()))


@cache
def exported(kind: Any) -> tuple[Field[Any], ...]:
    """The fields of a dataclass that `to_dict` gives."""
    return tuple(each for each in fields(kind) if each.metadata.get("exported", True))


def _plain_fields(record: Any) -> dict[str, Any]:
    kind: Any = type(record)
    return {each.name: plain(getattr(record, each.name)) for each in exported(kind)}


def plain(value: Any) -> Any:
    """`value` as JSON can hold it. NaN and infinity, which it cannot, become None."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, Result):
        return value.to_dict()
    if is_dataclass(value):
        return _plain_fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return str(value) if isinstance(value, PurePath) else value
