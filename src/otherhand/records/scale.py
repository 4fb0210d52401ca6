"""The scores that a judge may give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Scale:
    """Labels from low to high. Numbers are worth themselves; classes are worth 0, 1, 2 and so on."""

    labels: tuple[str, ...]
    values: tuple[float, ...]

    @classmethod
    def of(cls, steps: Sequence[str | float]) -> Self:
        labels = tuple(step.strip() if isinstance(step, str) else f"{step:g}" for step in steps)
        if len(labels) < 2 or "" in labels or len({label.casefold() for label in labels}) < len(labels):
            raise ValueError("a scale needs two or more different steps, from low to high")
        try:
            numbers = tuple(float(label) for label in labels)
        except ValueError:
            numbers = ()
        if numbers and all(map(math.isfinite, numbers)) and list(numbers) == sorted(set(numbers)):
            return cls(labels, numbers)
        # Numbers in any other order, such as ranks from 5 up to 1, are classes too.
        return cls(labels, tuple(map(float, range(len(labels)))))

    def negated(self) -> Self:
        """The scale of scores that were negated because lower is better."""
        return type(self)(self.labels[::-1], tuple(0.0 - value for value in self.values[::-1]))
