"""How much input is read. Anything larger is refused before it is parsed."""

import zipfile
from pathlib import Path

from otherhand.errors import InputError

GIB = 1 << 30
STREAMED_BYTES = 16 * GIB
"""CSV, TSV, JSON Lines and Parquet, which are read a piece at a time."""
WHOLE_BYTES = GIB
"""Whatever is held in memory whole: a JSON document, a line of JSON Lines, an unpacked workbook or archive member."""
MEMBERS = 1_000_000
ROWS = 100_000_000
COLUMNS = 2_000
CELLS = 50_000_000
"""The rectangle that a worksheet's cells span, which is laid out in full however few of them hold anything."""

SPLIT = "Split it into smaller files."


def check_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise InputError(path, "is not a file" if path.exists() else "does not exist", "Check the path.")
    if not path.stat().st_size:
        raise InputError(path, "is empty", "Export it again.")
    check(path, path.stat().st_size, limit, "bytes")


def check(place: object, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(place, f"has {amount:,} {unit}, and the limit is {limit:,}", SPLIT)


def check_archive(path: Path, archive: zipfile.ZipFile, unpacked_limit: int) -> None:
    members = archive.infolist()
    check(path, len(members), MEMBERS, "members")
    check(path, sum(member.file_size for member in members), unpacked_limit, "bytes when unpacked")
    check(path, max((member.file_size for member in members), default=0), WHOLE_BYTES, "bytes in one member")
