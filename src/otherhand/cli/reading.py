"""The options of the commands that read tables and logs."""

from collections.abc import Sequence
from typing import Annotated

import typer

from otherhand.errors import InputError


def _option(flag: str, form: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, metavar=form, help=text, show_default=False)
    return option


ScaleSteps = Annotated[str | None, _option("--scale", "N,S,R", "The scale from low to high, or its two ends: 0,10.")]
Families = Annotated[list[str] | None, _option("--family", "MODEL=FAMILY", "A model's family. Repeatable.")]
Columns = Annotated[list[str] | None, _option("--column", "ROLE=NAME", "The column that plays a role. Repeatable.")]
JudgeColumns = Annotated[str | None, _option("--judge-columns", "A,B", "A wide table's columns, one for each judge.")]
DimensionColumns = Annotated[
    str | None, _option("--dimension-columns", "A,B", "A wide table's columns, one for each dimension.")
]
Judges = Annotated[
    list[str] | None, _option("--judge", "MODEL", "The judge of a file that names none. Once, or once for each file.")
]
Failed = Annotated[str | None, _option("--failed", "0,-1|none", "Numbers that stand for a failed judgment.")]
Repeats = Annotated[bool, typer.Option("--repeats", help="Rows that nothing tells apart are repeats, not duplicates.")]
Sheet = Annotated[str | None, _option("--sheet", "NAME", "The workbook's sheet.")]


def assignments(flag: str, given: Sequence[str] | None) -> dict[str, str]:
    """`NAME=VALUE` options."""
    if bad := [entry for entry in given or () if not entry.rpartition("=")[0].strip()]:
        raise InputError(flag, f"{bad[0]!r} is not in the form NAME=VALUE", "See --help.")
    return {name.strip(): value.strip() for name, _, value in (entry.rpartition("=") for entry in given or ())}
