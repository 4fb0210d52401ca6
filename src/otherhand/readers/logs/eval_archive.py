"""Inspect's `.eval` files: zip archives with a JSON header and a JSON member for each sample."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from otherhand.readers import limits
from otherhand.readers.tables.json_records import parse
from otherhand.readers.tables.table import unreadable
from otherhand.records.errors import InputError

_ZSTANDARD = 93


def records(path: Path) -> Iterator[Any]:
    """The header, then each sample."""
    limits.check_size(path, limits.STREAMED_BYTES)
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            limits.check_archive(path, archive, limits.STREAMED_BYTES)
            members = {member.filename: member for member in archive.infolist()}  # A retried sample's last entry.
            # A run that was cut short has only the header that it started with.
            header = members.get("header.json") or members.get("_journal/start.json")
            if header is None:
                raise InputError(path, "is an archive, but not an Inspect log", "Check the path.")
            samples = [
                members[name] for name in sorted(members) if name.startswith("samples/") and name.endswith(".json")
            ]
            for member in (header, *samples):
                yield parse(f"{path}, {member.filename}", _unpacked(file, member))
    except (
        zipfile.BadZipFile,
        NotImplementedError,
        UnicodeError,
        OSError,
        struct.error,
        zlib.error,
        zstandard.ZstdError,
    ) as error:
        raise unreadable(path, error) from error


def _unpacked(file: BinaryIO, member: zipfile.ZipInfo) -> bytes:
    """Never more than the size that the archive declares. `zipfile` lacks Zstandard before Python 3.14."""
    file.seek(member.header_offset)
    file.seek(sum(struct.unpack("<26xHH", file.read(30))), 1)
    data = file.read(min(member.compress_size, limits.WHOLE_BYTES))
    if member.compress_type == _ZSTANDARD:
        data = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(member.file_size)
    elif member.compress_type == zipfile.ZIP_DEFLATED:
        data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, member.file_size + 1)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} is damaged")
    return data
