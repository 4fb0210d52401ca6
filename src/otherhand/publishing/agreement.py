"""Whether figures that were worked out again agree with those that were stored."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# Fits stop within a tolerance of their own, and linear algebra rounds differently from one processor to the next.
ABSOLUTE_TOLERANCE = 5e-5
RELATIVE_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Comparison:
    name: str
    stored: object
    found: object

    @property
    def agrees(self) -> bool:
        if isinstance(self.stored, float) and isinstance(self.found, int | float):
            return math.isclose(self.stored, self.found, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        return self.stored == self.found


def paired(stored: Any, found: Any, name: str = "") -> Iterator[Comparison]:
    """Each stored number, verdict and name, with its counterpart.

    Keys that only `found` has, and sentences, are passed over: a later version may add figures and reword its notes.
    """
    if isinstance(stored, dict) and isinstance(found, dict):
        for key in (key for key in stored if key not in _PROSE):
            yield from paired(stored[key], found.get(key), f"{name}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        for at, pair in enumerate(zip(stored, found, strict=True)):
            yield from paired(*pair, f"{name}[{at}]")
    elif isinstance(stored, list | dict) or isinstance(found, list | dict):
        yield Comparison(name, _size(stored), _size(found))
    elif stored is not None or found is not None:
        yield Comparison(name, stored, found)


_PROSE = ("notes", "reason")


def _size(value: object) -> object:
    return f"a {type(value).__name__} of {len(value)}" if isinstance(value, list | dict) else value
