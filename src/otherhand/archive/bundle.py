"""The files of a bundle."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from otherhand.archive import chain, seals
from otherhand.archive.codes import Privacy
from otherhand.archive.findings_file import RESULTS_FILE, StoredResults, table_files
from otherhand.archive.outputs import write_files
from otherhand.archive.settings import WITHHELD
from otherhand.records.csv_tables import csv_bytes
from otherhand.records.errors import InputError
from otherhand.records.files import refuse_study_file
from otherhand.records.results import Shown
from otherhand.records.texts import Exclusion, Reading, Text
from otherhand.runner.journal import Journal
from otherhand.study.account import Account
from otherhand.study.sampling import SMALLEST_CROWD

SUMS_FILE = "SHA256SUMS"


@dataclass(frozen=True)
class Published(Shown, by="publishing:publication"):
    directory: Path
    sha256: str
    """Of SHA256SUMS, which covers every other file."""
    files: tuple[str, ...]
    public_items: int
    private_items: int
    lengths_withheld: bool
    """If so, the bundle's figures do not allow for length, and may differ from the study's own."""
    coded_labels: tuple[str, ...]
    """The columns in which a label went under a code, since only private items have it."""
    registration_redacted: bool
    """Whether the bundle has a redacted copy of a format-1 registration, whose hashes could give something away."""


@dataclass(frozen=True)
class Lookup(Shown, by="publishing:looked_up"):
    item: str
    published_as: str
    rows: tuple[Mapping[str, object], ...]
    exclusions: tuple[Exclusion, ...]


def refuse_to_overwrite(out: Path) -> None:
    """Files left from an earlier bundle could show items that have since been made private."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(out, "something is already there", "Name a new or empty folder for the bundle.")
    refuse_study_file(out)


def data_files(account: Account) -> dict[str, bytes]:
    """`account` is redacted."""
    files = table_files(account) | {
        chain.ATTRIBUTES: chain.KEEP_BYTES.encode(),
        "exclusions.csv": csv_bytes(_exclusions(account)),
        "texts.jsonl": _lines(text.to_dict() for text in (*account.originals, *account.texts)),
        "replies.jsonl": _lines(_reply(reading) for reading in account.readings if reading.reply),
    }
    if account.rewriting and account.rewriting.outcomes:
        files["rewrite-checks.csv"] = csv_bytes(pl.DataFrame(row.to_dict() for row in account.rewriting.outcomes))
    if account.rewriting and account.rewriting.rejected:
        files["excluded-rewrites.jsonl"] = _lines(text.to_dict() for text in account.rewriting.rejected)
    return files


def pilot_file(pilot: Path, sample: Sequence[Text], privacy: Privacy, *, show_all: bool) -> dict[str, bytes]:
    """The sampled items that a pilot used. A pilot takes the first items in the seeded order, so the codes of a few
    private ones would tell whose rows those are."""
    with Journal(pilot) as journal:
        used = {item for slot in journal.answered_slots() for item in _items_in(slot)}
    groups = {text.item: text.group for text in sample if text.item in used}
    crowds = Counter(group for item, group in groups.items() if item not in privacy.public)
    names = [
        privacy.name(item) if show_all or item in privacy.public or crowds[group] >= SMALLEST_CROWD else WITHHELD
        for item, group in groups.items()
    ]
    return {"pilot-items.csv": csv_bytes(pl.DataFrame({"item": sorted(names)}))} if names else {}


def _items_in(slot: str) -> Iterator[str]:
    """A slot is a text's key, which begins with its item, or a list that holds keys."""
    with suppress(ValueError):
        entries = json.JSONDecoder().raw_decode(slot)[0]
        if isinstance(entries, list) and entries:
            keys = [entry for entry in entries if isinstance(entry, str) and entry.startswith('["')]
            yield from (item for key in keys for item in _items_in(key)) if keys else entries[:1]


def write_bundle(out: Path, files: Mapping[str, bytes], results: StoredResults) -> bytes:
    """Gives SHA256SUMS. The bundle is made apart and then moved, so that a failure leaves no part of one."""
    with TemporaryDirectory() as scratch:
        write_files(draft := Path(scratch), {**files, RESULTS_FILE: seals.to_json(results)})
        (draft / SUMS_FILE).write_bytes(listed := sums(draft, results.files))
        out.mkdir(parents=True, exist_ok=True)
        for path in draft.iterdir():
            shutil.move(path, out)
    return listed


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


def _lines(records: Iterable[Mapping[str, object]]) -> bytes:
    # `text` is the name by which a study reads a texts file.
    told = ({"text" if key == "body" else key: v for key, v in record.items() if v is not None} for record in records)
    return "".join(json.dumps(record) + "\n" for record in told).encode()
