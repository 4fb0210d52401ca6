"""findings.json: a study's figures, with all that is needed to work them out again from its rows."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from otherhand.analysis.findings import Findings, analyse
from otherhand.analysis.predictions import assess
from otherhand.analysis.settings import Settings
from otherhand.lineage import Lineage
from otherhand.pipeline.account import Account
from otherhand.records.scale import Scale
from otherhand.registration import seals
from otherhand.registration.chain import tool_version
from otherhand.registration.seals import Digest, Stored
from otherhand.store.files import write_atomically
from otherhand.store.tables import judgment_table, read_judgment_table, write_csv
from otherhand.study.folder import JUDGMENTS_FILE, REPORT_FILE, Folder
from otherhand.study.schema import Study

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
    return analyse(judgments, Settings.of(study), {Path(name).stem: table for name, table in read.items()})
