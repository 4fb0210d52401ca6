"""What a user can say about their judgments that the files do not.

Each option is declared once, in `Keywords`. The command line and the config file take theirs from there.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, TypedDict, Unpack

from otherhand.records.errors import InputError
from otherhand.records.scale import Scale

_MOST_STEPS = 100
_Names = str | Sequence[str] | None


@dataclass(frozen=True)
class CliFlag:
    """A keyword as the command line shows it."""

    form: str
    """What its value looks like. For a switch, the flag that turns it off, if there is one."""
    help: str
    takes: Literal["value", "values", "pairs", "nothing"] = "value"


class Keywords(TypedDict, total=False):
    """The options as Python callers give them. A list may also be one string with commas."""

    scale: Annotated[
        str | Sequence[str | float] | None, CliFlag("N,S,R", "The scale from worst to best, or its two ends: 0,10.")
    ]
    lower_is_better: Annotated[
        bool | None,
        CliFlag("--higher-is-better", "Which end is best, for ranks, error counts and the like.", "nothing"),
    ]
    family: Annotated[
        Mapping[str, str] | None,
        CliFlag(
            "MODEL=FAMILY", "A model's family, or `human`. MODEL may be a pattern: 'house-*'. Repeatable.", "pairs"
        ),
    ]
    column: Annotated[
        Mapping[str, str] | None, CliFlag("ROLE=NAME", "The column that plays a role. Repeatable.", "pairs")
    ]
    trait: Annotated[
        _Names, CliFlag("COLUMN", "A property of each text that may carry the effect. Repeatable.", "values")
    ]
    judge_columns: Annotated[_Names, CliFlag("A,B", "A wide table's columns, one for each judge.")]
    writer_columns: Annotated[_Names, CliFlag("A,B", "A wide table's columns, one for each writer.")]
    dimension_columns: Annotated[_Names, CliFlag("A,B", "A wide table's columns, one for each dimension.")]
    score_columns: Annotated[
        str | None, CliFlag("PATTERN", "How a wide table's columns are named: '{judge}_x_{writer}'.")
    ]
    judge: Annotated[_Names, CliFlag("MODEL", "The judge of a file that names none. Once, or once a file.", "values")]
    writer: Annotated[_Names, CliFlag("MODEL", "The writer of a file that names none. Once, or once a file.", "values")]
    winners: Annotated[
        str | Sequence[str | float] | None, CliFlag("FIRST,SECOND,TIE", "What the winner column calls each outcome.")
    ]
    candidates: Annotated[_Names, CliFlag("A,B,C", "The writers from which each best answer was picked.")]
    failed: Annotated[
        str | float | Sequence[float] | None, CliFlag("0,-1|none", "Numbers that stand for a failed judgment.")
    ]
    allow_losses: Annotated[bool, CliFlag("", "Go on even if a judge or writer loses most of its rows.", "nothing")]
    repeats: Annotated[bool, CliFlag("", "Rows that nothing tells apart are repeats, not duplicates.", "nothing")]
    sheet: Annotated[str | None, CliFlag("NAME", "The sheet of a workbook, or the list in a JSON file.")]
    encoding: Annotated[str | None, CliFlag("NAME", "The encoding of CSV and JSON tables, if it is not UTF-8.")]


FLAGS: Mapping[str, CliFlag] = {name: kind.__metadata__[0] for name, kind in Keywords.__annotations__.items()}


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


@dataclass(frozen=True)
class ReadOptions:
    """The keywords, checked."""

    scale: Scale | None = None
    lower_is_better: bool | None = None
    """None if nobody has said."""
    families: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role -> the column that plays it. An empty name leaves the role unfilled."""
    traits: tuple[str, ...] = ()
    wide: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """At most one of `judge`, `writer` and `dimension` -> the columns of scores, one for each of those."""
    score_columns: str | None = None
    judges: tuple[str, ...] = ()
    """The judge of whatever names none: one for all sources, or one for each. So too `writers`."""
    writers: tuple[str, ...] = ()
    winners: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    failed: tuple[float, ...] | None = None
    """Numbers that stand for a failed judgment. Empty says that there are none; None, that nobody has said."""
    allow_losses: bool = False
    repeats: bool = False
    sheet: str | None = None
    encoding: str | None = None
    rules: int = 2
    """1 reads a table as the first release did, for the studies that were registered with it."""
    given: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, **given: Unpack[Keywords]) -> Self:
        _check_forms(given)
        across = {
            "judge": given.get("judge_columns"),
            "writer": given.get("writer_columns"),
            "dimension": given.get("dimension_columns"),
        }
        wide = {role: listed(columns) for role, columns in across.items() if columns}
        if len(shapes := [*wide, *["score"] * bool(given.get("score_columns"))]) > 1:
            problem = f"cannot go with --{shapes[1]}-columns"
            raise InputError(f"--{shapes[0]}-columns", problem, "Give the one that fits the table.")
        if len(listed(given.get("winners"))) == 1:
            raise InputError("--winners", "needs at least two values", "Write it like 1,2 or 1,2,0.")
        return cls(
            scale=None if (steps := given.get("scale")) is None else _scale(listed(steps)),
            lower_is_better=given.get("lower_is_better"),
            families=dict(given.get("family") or {}),
            columns=dict(given.get("column") or {}),
            traits=tuple(dict.fromkeys(listed(given.get("trait")))),
            wide=wide,
            score_columns=given.get("score_columns"),
            judges=listed(given.get("judge")),
            writers=listed(given.get("writer")),
            winners=listed(given.get("winners")),
            candidates=listed(given.get("candidates")),
            failed=None if (failed := given.get("failed")) is None else _numbers(listed(failed)),
            allow_losses=given.get("allow_losses", False),
            repeats=given.get("repeats", False),
            sheet=given.get("sheet"),
            encoding=_encoding(given.get("encoding")),
            given=given,
        )

    def arguments(self) -> tuple[str, ...]:
        """As they would be typed, for a command that reads the same files again."""
        given = {name: self.given[name] for name in FLAGS if self.given.get(name) is not None}
        return tuple(word for name, value in given.items() for word in _typed(name, value))


def _typed(keyword: str, value: Any) -> Iterator[str]:
    flag = FLAGS[keyword]
    if flag.takes == "nothing":
        yield from filter(None, [flag_of(keyword) if value else flag.form])
        return
    values = list(map("=".join, value.items()) if flag.takes == "pairs" else listed(value))
    if flag.takes == "value":
        values = [",".join(values) or ("none" if keyword == "failed" else "")]
    for each in filter(None, values):
        yield from (flag_of(keyword), each)


def _check_forms(given: Mapping[str, Any]) -> None:
    """A config file can hold a value of any type."""
    for name, value in given.items():
        if name not in FLAGS:
            raise TypeError(f"unexpected keyword argument {name!r}")
        flag = FLAGS[name]
        if flag.takes == "pairs":
            fits = isinstance(value, Mapping) and all(isinstance(each, str) for each in (*value, *value.values()))
        elif flag.takes == "nothing":
            fits = isinstance(value, bool)
        else:
            fits = isinstance(value, str) if flag.form in ("NAME", "PATTERN") else not isinstance(value, bool | Mapping)
        if value is not None and not fits:
            form = "true or false" if flag.takes == "nothing" else flag.form
            raise InputError(flag_of(name), f"cannot be {value!r}", f"Give it as {form}.")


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
    try:
        worst, best = map(float, steps)
    except ValueError:
        return scale
    if not (worst.is_integer() and best.is_integer() and 1 < abs(best - worst) <= _MOST_STEPS):
        return scale
    step = 1 if best > worst else -1
    return Scale.of(range(int(worst), int(best) + step, step))


def _numbers(words: Sequence[str]) -> tuple[float, ...]:
    try:
        return tuple(float(word) for word in words if word.lower() != "none")
    except ValueError as error:
        raise InputError(
            "--failed", f"{','.join(words)} is not a list of numbers", "Write it like 0,-1 or none."
        ) from error


def _encoding(name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError) as error:
        raise InputError("--encoding", f"{name!r} is not an encoding", "Try cp1252, utf-16 or shift_jis.") from error
    return name
