"""Loading the readers and providers that packages register as entry points."""

from importlib.metadata import EntryPoint
from typing import TypeVar

from otherhand.records.errors import InputError

T = TypeVar("T")


def loaded(point: EntryPoint, kind: type[T]) -> T:
    remedy = f"Update or uninstall the package that registers {point.name} under {point.group}."
    try:
        found = point.load()
    except Exception as error:
        raise InputError(point.value, f"this {kind.__name__.lower()} cannot be loaded ({error!r})", remedy) from error
    if not isinstance(found, kind):
        raise InputError(point.value, f"this is not an otherhand {kind.__name__}", remedy)
    return found
