"""How much input is read. Anything larger is refused before it is parsed."""

import zipfile
from pathlib import Path

from otherhand.records.errors import InputError

GIB = 1 << 30
STREAMED_BYTES = 16 * GIB
"""CSV, TSV, JSON Lines and Parquet, which are read a piece at a time."""
WHOLE_BYTES = GIB
"""Whatever is held in memory whole: a JSON document, a line of JSON Lines, an unpacked workbook or archive member."""
MEMBERS = 1_000_000
ROWS = 100_000_000
COLUMNS = 2_000
NAMES = 500
"""Different judges, writers, dimensions or conditions. The analysis sets each against each."""
SPARSEST = 50
"""The most cells that a table may span for each one that its file gives."""
LARGEST_NUMBER = 1e15
CELLS = 50_000_000
"""The rectangle that a worksheet's cells span, which is laid out in full however few of them hold anything."""


def check_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise InputError(path, "is not a file" if path.exists() else "does not exist", "Check the path.")
    if not path.stat().st_size:
        raise InputError(path, "is empty", "Export it again.")
    check(path, path.stat().st_size, limit, "bytes")


def check(place: object, amount: int, limit: int, unit: str, remedy: str = "Split it into smaller files.") -> None:
    if amount > limit:
        raise InputError(place, f"has {amount:,} {unit}, and the limit is {limit:,}", remedy)


def check_density(path: Path, spanned: int, given: int) -> None:
    if spanned > SPARSEST * given + 1_000_000:
        raise InputError(path, "has rows that leave out nearly all of its columns", "Give every row the same columns.")


def check_archive(path: Path, archive: zipfile.ZipFile, unpacked_limit: int) -> None:
    members = archive.infolist()
    check(path, len(members), MEMBERS, "members")
    check(path, sum(member.file_size for member in members), unpacked_limit, "bytes when unpacked")
    check(path, max((member.file_size for member in members), default=0), WHOLE_BYTES, "bytes in one member")
