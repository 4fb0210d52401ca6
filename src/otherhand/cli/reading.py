"""The options of the commands that read tables and logs, built from `readers.options.Keywords`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from otherhand.cli.common import assignments
from otherhand.readers.options import FLAGS, Flag, Keywords, flag_of

_TYPES = {"value": str | None, "values": list[str] | None, "pairs": list[str] | None, "nothing": bool | None}


def options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the reading options in place of a command's parameter `reading_options`, which gets those that were given."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in FLAGS if (value := arguments.pop(name)) not in (None, [])}
        pairs = {name: assignments(flag_of(name), given[name]) for name in given if FLAGS[name].takes == "pairs"}
        command(**arguments, reading_options=given | pairs)

    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == "reading_options":
            parameters += [_parameter(name, flag) for name, flag in FLAGS.items()]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(keyword: str, flag: Flag) -> inspect.Parameter:
    if flag.takes == "nothing":
        option = typer.Option("/".join(filter(None, (flag_of(keyword), flag.form))), help=flag.help, show_default=False)
    else:
        option = typer.Option(flag_of(keyword), metavar=flag.form, help=flag.help, show_default=False)
    kind = _TYPES[flag.takes]
    annotation = Annotated[kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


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
