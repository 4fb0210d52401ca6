"""What a user can say about their judgments that the files do not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypedDict, Unpack

from otherhand.records.errors import InputError
from otherhand.records.scale import Scale

_MOST_STEPS = 100


class Keywords(TypedDict, total=False):
    """The options as Python callers give them. A list may also be one string with commas."""

    scale: str | Sequence[str | float] | None
    family: Mapping[str, str] | None
    column: Mapping[str, str] | None
    judge_columns: str | Sequence[str] | None
    dimension_columns: str | Sequence[str] | None
    judge: str | Sequence[str] | None
    failed: str | float | Sequence[float] | None
    repeats: bool
    sheet: str | None


@dataclass(frozen=True)
class ReadOptions:
    scale: Scale | None = None
    families: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role -> the column that plays it. An empty name leaves the role unfilled."""
    judge_columns: tuple[str, ...] = ()
    dimension_columns: tuple[str, ...] = ()
    judges: tuple[str, ...] = ()
    """The judge of whatever names none: one for all sources, or one for each."""
    writer: str | None = None
    """The writer of a table of ratings that names none."""
    failed: tuple[float, ...] | None = None
    """Numbers that stand for a failed judgment. Empty says that there are none; None, that nobody has said."""
    repeats: bool = False
    """Rows that nothing tells apart are repeats, not duplicates."""
    sheet: str | None = None

    @classmethod
    def of(cls, **given: Unpack[Keywords]) -> Self:
        if unknown := given.keys() - Keywords.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if given.get("judge_columns") and given.get("dimension_columns"):
            raise InputError(
                "--judge-columns", "cannot go with --dimension-columns", "Give the one that fits the table."
            )
        return cls(
            scale=None if (steps := given.get("scale")) is None else _scale(listed(steps)),
            families=dict(given.get("family") or {}),
            columns=dict(given.get("column") or {}),
            judge_columns=listed(given.get("judge_columns")),
            dimension_columns=listed(given.get("dimension_columns")),
            judges=listed(given.get("judge")),
            failed=None if (failed := given.get("failed")) is None else _numbers(listed(failed)),
            repeats=given.get("repeats", False),
            sheet=given.get("sheet"),
        )

    def arguments(self) -> tuple[str, ...]:
        """As they would be typed, for a command that reads the same files again."""
        values = {
            "--scale": [",".join(self.scale.labels)] if self.scale else [],
            "--family": map("=".join, self.families.items()),
            "--column": map("=".join, self.columns.items()),
            "--judge-columns": [",".join(self.judge_columns)],
            "--dimension-columns": [",".join(self.dimension_columns)],
            "--judge": self.judges,
            "--failed": [] if self.failed is None else [",".join(f"{n:.15g}" for n in self.failed) or "none"],
            "--sheet": [self.sheet],
        }
        typed = (word for flag, each in values.items() for value in each if value for word in (flag, value))
        return (*typed, *["--repeats"] * self.repeats)


def listed(values: str | float | Sequence[str | float] | None) -> tuple[str, ...]:
    if isinstance(values, str | int | float):
        values = str(values).split(",")
    return tuple(str(value).strip() for value in values or ())


def _scale(steps: Sequence[str]) -> Scale:
    """Two whole numbers are the ends of a scale: nobody scores only 1 or 5."""
    try:
        scale = Scale.of(steps)
    except ValueError as error:
        raise InputError("--scale", str(error), "Write it like N,S,R or 1,2,3,4,5.") from error
    low, high = scale.values[0], scale.values[-1]
    ends = len(steps) == 2 and low.is_integer() and high.is_integer() and 1 < high - low <= _MOST_STEPS
    return Scale.of(range(int(low), int(high) + 1)) if ends else scale


def _numbers(words: Sequence[str]) -> tuple[float, ...]:
    try:
        return tuple(float(word) for word in words if word.lower() != "none")
    except ValueError as error:
        raise InputError(
            "--failed", f"{','.join(words)} is not a list of numbers", "Write it like 0,-1 or none."
        ) from error
