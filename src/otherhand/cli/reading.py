"""The options of the commands that read tables and logs, built from `readers.options.Keywords`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from otherhand.cli.common import assignments
from otherhand.readers.options import FLAGS, CliFlag, flag_of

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


def _parameter(keyword: str, flag: CliFlag) -> inspect.Parameter:
    if flag.takes == "nothing":
        option = typer.Option("/".join(filter(None, (flag_of(keyword), flag.form))), help=flag.help, show_default=False)
    else:
        option = typer.Option(flag_of(keyword), metavar=flag.form, help=flag.help, show_default=False)
    kind = _TYPES[flag.takes]
    annotation = Annotated[kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
