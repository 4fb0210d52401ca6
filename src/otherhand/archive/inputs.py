"""The hashes that a registration gives for its inputs, and the copy of every version that the study folder keeps.

A plain hash lets a reader confirm a guess at a file. So an input that may be private is registered by the hash of a
receipt, which holds the file's name, its plain hash and a random salt. The receipt stays in the study folder. To prove
what was registered, the author shows the receipt and the file.
"""

import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from otherhand.archive.chain import Link, Record
from otherhand.archive.seals import Damaged, Digest, sha256
from otherhand.archive.settings import private_files
from otherhand.records.files import write_atomically
from otherhand.study.folder import Folder
from otherhand.study.schema.study_file import STUDY_FILE, Study

ARCHIVE = "registered"

Files = dict[str, str]
"""Plain hashes, by the files' own names."""

_SALT_BYTES = 32
_FORMAT_1_FOLDER = TypeAdapter(dict[str, Digest])


class _Receipt(BaseModel):
    salt: str
    files: dict[str, Digest]


def archived_name(digest: str) -> str:
    return f"{ARCHIVE}/{digest}"


def keep(directory: Path, contents: Iterable[bytes]) -> None:
    (directory / ARCHIVE).mkdir(exist_ok=True)
    for content in contents:
        write_atomically(directory / archived_name(sha256(content)), content)


def digests(contents: Mapping[str, bytes]) -> Files:
    return {name: sha256(content) for name, content in contents.items()}


def fetch(directory: Path, digest: str) -> bytes:
    path = directory / archived_name(digest)
    if not path.is_file() or sha256(content := path.read_bytes()) != digest:
        raise Damaged(archived_name(digest), "this copy of a registered file is missing or has changed")
    return content


def groups(study: Study, files: Files) -> dict[str, Files]:
    """The files under each name that a registration lists. In a folder of texts, a file's name is an item's id."""
    published = {Path(name).as_posix(): public for name, public in private_files(study).values()}
    grouped: dict[str, Files] = {}
    for name, digest in files.items():
        folder = next((own for own in published if Path(name).is_relative_to(own) and name != STUDY_FILE), None)
        listed = published.get(name) or (f"{published[folder]}/" if folder is not None else name)
        grouped.setdefault(listed, {})[name] = digest
    return grouped


def registered_groups(directory: Path, link: Link) -> dict[str, Files]:
    if link.record.format == 1:
        return groups(link.study, files_of(directory, link.record))
    return {name: _files_under(directory, link.record, name) for name in link.record.inputs}


def receipts(folder: Folder, previous: Record | None) -> dict[str, bytes]:
    """One for each private input, by its published name. An input that has not changed keeps its receipt."""
    private = {STUDY_FILE, *(public for _, public in private_files(folder.study).values())}
    made = {}
    for name, files in groups(folder.study, digests(folder.inputs)).items():
        if previous and name in previous.salted and _files_under(folder.path, previous, name) == files:
            made[name] = fetch(folder.path, previous.inputs[name])
        elif name.removesuffix("/") in private:
            made[name] = _Receipt(salt=secrets.token_hex(_SALT_BYTES), files=files).model_dump_json(indent=2).encode()
    return made


def files_of(directory: Path, record: Record) -> Files:
    return {file: digest for name in record.inputs for file, digest in _files_under(directory, record, name).items()}


def _files_under(directory: Path, record: Record, name: str) -> Files:
    digest = record.inputs[name]
    try:
        if name in record.salted:
            return _Receipt.model_validate_json(fetch(directory, digest)).files
        return _FORMAT_1_FOLDER.validate_json(fetch(directory, digest)) if name.endswith("/") else {name: digest}
    except ValidationError:
        raise Damaged(archived_name(digest), f"it is not the receipt for {name}") from None
