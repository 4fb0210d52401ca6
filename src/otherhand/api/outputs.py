"""The files that `audit` and `humans` are asked to write."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from otherhand.records.errors import InputError
from otherhand.records.files import refuse_study_file
from otherhand.reporting.results import Results

Output = str | os.PathLike[str] | None
REPORTS = {"html": Results.write_html, "markdown": Results.write_markdown, "export": Results.export}


def checked_outputs(asked: Mapping[str, Output], inputs: Iterable[str | os.PathLike[str]]) -> dict[str, Path]:
    """Those that were given, by option. Call it before any work is done: none may replace an input, or another."""
    outputs = {key: Path(path) for key, path in asked.items() if path}
    taken = {Path(name).resolve(): "one of the files being read" for name in inputs}
    for key, path in outputs.items():
        file = path / "report.md" if key == "export" else path
        if use := taken.get(file.resolve()):
            raise InputError(file, f"is {use}", "Write to another path.")
        refuse_study_file(file)
        taken[file.resolve()] = f"already the output of --{key}"
    return outputs


def write_reports(results: Results, outputs: Mapping[str, Path]) -> None:
    for key, path in outputs.items():
        REPORTS[key](results, path)
