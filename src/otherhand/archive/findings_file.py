"""findings.json: a study's figures, the methods that made them, and what it takes to work them out from its rows."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints, model_validator

from otherhand.analysis.findings import Findings
from otherhand.analysis.versions import FIRST_VERSIONS, VERSIONS, fingerprint
from otherhand.archive.chain import tool_version
from otherhand.archive.seals import Digest, Stored, sha256
from otherhand.records.csv_tables import csv_bytes, judgment_table, read_judgment_table
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale
from otherhand.study.account import Account
from otherhand.study.folder import JUDGMENTS_FILE
from otherhand.study.predictions import assess
from otherhand.study.schema.study_file import Study

RESULTS_FILE = "findings.json"
_SIDE_TABLES = "side-tables"
HUMANS_FILE = f"{_SIDE_TABLES}/humans.csv"
"""Made from the raters' sheets, which may come at any time, and so no part of a run."""

# A bundle comes from a stranger, and must not be able to point outside itself.
FileName = Annotated[str, StringConstraints(pattern=rf"^({_SIDE_TABLES}/)?\.?\w[\w.-]*$")]


class TableReading(BaseModel):
    """What a table's rows do not say of themselves."""

    lineage: Lineage
    scale: Scale | None

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, reading: Any) -> Any:
        """It had one set of rules for models' names, and did not number it."""
        match reading:
            case {"lineage": dict(lineage)}:
                return reading | {"lineage": {"version": 1} | lineage}
        return reading


class Analysis(BaseModel):
    """Figures, and what made them. The defaults are format 1's."""

    tool: str
    methods: dict[str, int] = FIRST_VERSIONS
    build: str | None = None
    """The fingerprint of the analysis's source."""
    figures: dict[str, Any]

    @property
    def is_by_this_build(self) -> bool:
        return (self.methods, self.build) == (VERSIONS, fingerprint())


class StoredResults(Analysis, Stored):
    """Its own figures are the first that these rows gave under the registered analysis."""

    reanalysis: Analysis | None = None
    """The figures in the report, if a later build wrote it."""
    registration: Digest | None
    """The hash of the document that was in force. None if the study then differed from it."""
    finished: bool
    replies: int | None = None
    """How many the journal held. None in a bundle, and in format 1."""
    files: dict[FileName, Digest]
    tables: dict[FileName, TableReading]


def analysis_of(study: Study, findings: Findings, *, finished: bool) -> Analysis:
    figures = findings.to_dict() | assess(study, findings, finished=finished).to_dict()
    return Analysis(tool=tool_version(), methods=VERSIONS, build=fingerprint(), figures=figures)


def stored_results(
    account: Account, files: Mapping[str, bytes], now: Analysis, first: Analysis | None, replies: int | None = None
) -> StoredResults:
    """`first` is what another build made of the same rows, if one did."""
    return StoredResults(
        **{name: getattr(first or now, name) for name in Analysis.model_fields},
        reanalysis=now if first else None,
        registration=account.registration.in_force if account.registration else None,
        finished=not account.pending,
        replies=replies,
        files={name: sha256(files[name]) for name in sorted(files)},
        tables={name: TableReading(lineage=t.lineage, scale=t.scale) for name, t in _tables(account).items()},
    )


def table_files(account: Account, written: Mapping[str, bytes] | None = None) -> dict[str, bytes]:
    """Each table as CSV, by its file's name. Those that were `written` already keep their bytes."""
    return {name: (written or {}).get(name) or csv_bytes(judgment_table(t)) for name, t in _tables(account).items()}


def _tables(account: Account) -> dict[str, Judgments]:
    side = {f"{_SIDE_TABLES}/{name}.csv": table for name, table in account.side_tables.items()}
    return {JUDGMENTS_FILE: account.judgments, **side}


def read_tables(results: StoredResults, files: Mapping[str, bytes]) -> tuple[Judgments, dict[str, Judgments]]:
    """The study's own table, and those of its side tables that are among `files`."""
    read = {
        name: read_judgment_table(name, files[name], table.lineage, table.scale)
        for name, table in results.tables.items()
        if name in files
    }
    return read.pop(JUDGMENTS_FILE), {PurePosixPath(name).stem: table for name, table in read.items()}
