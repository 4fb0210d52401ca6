"""findings.json: a study's figures, with all that is needed to work them out again and compare them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from otherhand.analysis.findings import Findings, analyse
from otherhand.archive import seals
from otherhand.archive.chain import tool_version
from otherhand.archive.seals import Digest, Stored
from otherhand.records.csv_tables import judgment_table, read_judgment_table, write_csv
from otherhand.records.files import write_atomically
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale
from otherhand.study.account import Account
from otherhand.study.folder import JUDGMENTS_FILE, REPORT_FILE, Folder
from otherhand.study.predictions import assess
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.study_file import Study

# Fits stop within a tolerance of their own, and linear algebra rounds differently from one processor to the next.
ABSOLUTE_TOLERANCE = 5e-5
RELATIVE_TOLERANCE = 1e-4


@dataclass(frozen=True)
class FigureCheck:
    name: str
    stored: object
    found: object

    @property
    def agrees(self) -> bool:
        if isinstance(self.stored, float) and isinstance(self.found, int | float):
            return math.isclose(self.stored, self.found, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        return self.stored == self.found


def paired(stored: Any, found: Any, name: str = "") -> Iterator[FigureCheck]:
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
        yield FigureCheck(name, _size(stored), _size(found))
    elif stored is not None or found is not None:
        yield FigureCheck(name, stored, found)


_PROSE = ("notes", "reason")


def _size(value: object) -> object:
    return f"a {type(value).__name__} of {len(value)}" if isinstance(value, list | dict) else value


RESULTS_FILE = "findings.json"
_SIDE_TABLES = "side-tables"

# A bundle comes from a stranger, and must not be able to point outside itself.
FileName = Annotated[str, StringConstraints(pattern=rf"^({_SIDE_TABLES}/)?\.?\w[\w.-]*$")]


class TableReading(BaseModel):
    """What a table's rows do not say of themselves."""

    lineage: Lineage
    scale: Scale | None


class StoredResults(Stored):
    tool: str = Field(default_factory=tool_version)
    registration: Digest | None
    """The hash of the document that was in force. None if the study then differed from it."""
    finished: bool
    files: dict[FileName, Digest]
    tables: dict[FileName, TableReading]
    figures: dict[str, Any]


def seal(folder: Folder, account: Account, findings: Findings) -> None:
    """Record the `judgments.csv` and `report.html` that have just been written, so that `verify` can check them."""
    write_results_file(folder.path, account, findings, [JUDGMENTS_FILE, REPORT_FILE])


def write_results_file(directory: Path, account: Account, findings: Findings, files: Iterable[str]) -> StoredResults:
    side = {f"{_SIDE_TABLES}/{name}.csv": table for name, table in account.side_tables.items()}
    for name, table in side.items():
        (directory / _SIDE_TABLES).mkdir(exist_ok=True)
        write_csv(judgment_table(table), directory / name)
    results = StoredResults(
        registration=account.registration.in_force if account.registration else None,
        finished=not account.pending,
        files={name: seals.file_sha256(directory / name) for name in sorted({*files, *side})},
        tables={
            name: TableReading(lineage=table.lineage, scale=table.scale)
            for name, table in {JUDGMENTS_FILE: account.judgments, **side}.items()
        },
        figures=figures(account.study, findings, finished=not account.pending),
    )
    write_atomically(directory / RESULTS_FILE, seals.to_json(results))
    return results


def figures(study: Study, findings: Findings, *, finished: bool) -> dict[str, Any]:
    return findings.to_dict() | assess(study, findings, finished=finished).to_dict()


def findings_again(directory: Path, tables: Mapping[str, TableReading], study: Study) -> Findings:
    """From the rows alone. The tests are the registered study's, not any that the results name."""
    read = {name: read_judgment_table(directory / name, table.lineage, table.scale) for name, table in tables.items()}
    judgments = read.pop(JUDGMENTS_FILE)
    return analyse(judgments, settings_of(study), {Path(name).stem: table for name, table in read.items()})
