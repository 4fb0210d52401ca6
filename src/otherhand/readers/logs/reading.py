"""Which tool wrote a file, by its content."""

from itertools import chain
from pathlib import Path

from pydantic import ValidationError

from otherhand.readers.logs import alpaca_eval, arena_hard, inspect_ai, mt_bench, promptfoo
from otherhand.readers.logs import inspect_ai as eval_archive
from otherhand.readers.logs.graded import Graded
from otherhand.readers.tables import json_records
from otherhand.records.errors import InputError

_FORMATS = (inspect_ai, promptfoo, alpaca_eval, mt_bench, arena_hard)
_UNGRADED = (
    "holds no score given by a model: it is unscored, or was scored by matching or by code",
    "There is no judge to audit. Grade it with a model (in Inspect, model_graded_qa; in promptfoo, llm-rubric).",
)


def read_log(path: Path) -> list[Graded] | None:
    """The judgments in a log, or in all the logs under a folder. None for a file that is no tool's log."""
    if path.is_dir():
        logs = [log for file in sorted(path.rglob("*")) if file.is_file() and (log := _read(file)) is not None]
        if not logs:
            raise InputError(path, "is a folder with no evaluation log in it", "Name the files to read.")
        graded: list[Graded] | None = list(chain.from_iterable(logs))
    else:
        graded = _read(path)
    if graded == []:
        raise InputError(path, *_UNGRADED)
    return graded


def _read(path: Path) -> list[Graded] | None:
    if path.suffix.lower() not in (".eval", *json_records.SUFFIXES):
        return None
    records = eval_archive.records(path) if path.suffix.lower() == ".eval" else json_records.records(path)
    first = next(records, {})
    tool = inspect_ai if path.suffix.lower() == ".eval" else next((f for f in _FORMATS if f.recognises(first)), None)
    if tool is None:
        return None
    try:
        return list(tool.read(chain([first], records)))
    except ValidationError as error:
        fault = error.errors()[0]
        problem = f"is not as {tool.NAME} writes it ({'.'.join(map(str, fault['loc'])) or 'a record'}: {fault['msg']})"
        raise InputError(path, problem, "Export it again, or give its judgments as a table.") from error
