"""The options of the commands that read tables and logs."""

from typing import TYPE_CHECKING, Annotated

import typer

from otherhand.cli.common import assignments

if TYPE_CHECKING:
    from otherhand.readers.options import Keywords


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


def keywords(
    scale: ScaleSteps,
    family: Families,
    column: Columns,
    judge_columns: JudgeColumns,
    dimension_columns: DimensionColumns,
    judge: Judges,
    failed: Failed,
    repeats: Repeats,
    sheet: Sheet,
) -> "Keywords":
    return {
        "scale": scale,
        "family": assignments("--family", family),
        "column": assignments("--column", column),
        "judge_columns": judge_columns,
        "dimension_columns": dimension_columns,
        "judge": judge,
        "failed": failed,
        "repeats": repeats,
        "sheet": sheet,
    }
