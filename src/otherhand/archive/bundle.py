"""The files of a bundle."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from otherhand.analysis.findings import Findings
from otherhand.archive import chain, seals
from otherhand.archive.findings_file import RESULTS_FILE, write_results_file
from otherhand.archive.status import POSTED
from otherhand.records.csv_tables import judgment_table, write_csv
from otherhand.records.errors import InputError
from otherhand.records.results import Shown
from otherhand.records.texts import Reading
from otherhand.study.account import Account
from otherhand.study.folder import JUDGMENTS_FILE, REPORT_FILE

SUMS_FILE = "SHA256SUMS"


@dataclass(frozen=True)
class Published(Shown, by="registration:publication"):
    directory: Path
    sha256: str
    """Of SHA256SUMS, which covers every other file."""
    files: tuple[str, ...]
    public_items: int
    private_items: int
    lengths_withheld: bool
    """If so, the bundle's figures do not allow for length, and may differ from the study's own."""


def refuse_to_overwrite(out: Path) -> None:
    """Files left from an earlier bundle could show items that have since been made private."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(out, "something is already there", "Name a new or empty folder for the bundle.")


def write_bundle(
    directory: Path, out: Path, account: Account, findings: Findings, write_report: Callable[[Path], object]
) -> list[str]:
    """`account` is redacted. The bundle is made apart and then moved, so that a failure leaves no part of one."""
    with TemporaryDirectory() as scratch:
        draft = Path(scratch)
        for name in [*chain.names_in(directory), *[POSTED] * (directory / POSTED).exists()]:
            shutil.copyfile(directory / name, draft / name)
        chain.keep_bytes(draft)
        write_report(draft / REPORT_FILE)
        write_csv(judgment_table(account.judgments), draft / JUDGMENTS_FILE)
        write_csv(_exclusions(account), draft / "exclusions.csv")
        _write_lines(draft / "texts.jsonl", (text.to_dict() for text in (*account.originals, *account.texts)))
        _write_lines(draft / "replies.jsonl", (_reply(reading) for reading in account.readings if reading.reply))
        files = write_results_file(draft, account, findings, [path.name for path in draft.iterdir()]).files
        (draft / SUMS_FILE).write_bytes(sums(draft, files))
        out.mkdir(parents=True, exist_ok=True)
        for path in draft.iterdir():
            shutil.move(path, out)
    return sorted([*files, RESULTS_FILE, SUMS_FILE])


def sums(directory: Path, files: Mapping[str, str]) -> bytes:
    """As `shasum -a 256` writes them."""
    digests = {**files, RESULTS_FILE: seals.file_sha256(directory / RESULTS_FILE)}
    return "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()


def _exclusions(account: Account) -> pl.DataFrame:
    rows = [(e.item, e.group, e.writer, " ".join(e.kinds), e.detail) for e in account.exclusions]
    return pl.DataFrame(rows, dict.fromkeys(("item", "group", "writer", "kinds", "detail"), pl.String), orient="row")


def _reply(reading: Reading) -> dict[str, object]:
    text = {key: value for key, value in reading.text.to_dict().items() if key not in ("body", "context")}
    against = reading.second.writer if reading.second else None
    about = {"against": against, "judge": reading.judge, "dimension": reading.dimension, "repeat": reading.repeat}
    return text | about | {"reply": reading.reply}


def _write_lines(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            # `text` is the name by which a study reads a texts file.
            told = {"text" if key == "body" else key: value for key, value in record.items() if value is not None}
            file.write(json.dumps(told) + "\n")
