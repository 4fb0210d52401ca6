"""A copy of every version of every registered file, under its hash. It stays in the study folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from otherhand.registration.chain import Record
from otherhand.registration.seals import Damaged, Digest, sha256
from otherhand.store.files import write_atomically
from otherhand.study.folder import Folder
from otherhand.study.parsing import STUDY_FILE, parse

ARCHIVE = "registered"

_LISTING = TypeAdapter(dict[str, Digest])


def name_of(digest: str) -> str:
    return f"{ARCHIVE}/{digest}"


def keep(directory: Path, contents: Iterable[bytes]) -> None:
    (directory / ARCHIVE).mkdir(exist_ok=True)
    for content in contents:
        write_atomically(directory / name_of(sha256(content)), content)


def digests(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(content) for name, content in contents.items()}


def fetch(directory: Path, digest: str) -> bytes:
    path = directory / name_of(digest)
    if not path.is_file() or sha256(content := path.read_bytes()) != digest:
        raise Damaged(name_of(digest), "this copy of a registered file is missing or has changed")
    return content


def listed_inputs(folder: Folder) -> dict[str, bytes]:
    """The inputs as a registration lists them. In a folder of texts, a file's name is an item's id and its hash
    identifies the text, so one list of them stands for them all."""
    named = {STUDY_FILE, *(Path(name).as_posix() for name in parse(folder.text(STUDY_FILE))[1])}
    listed = {name: content for name, content in folder.inputs.items() if name in named}
    members = {name: content for name, content in folder.inputs.items() if name not in named}
    if members and folder.study.texts:
        listed[f"{Path(folder.study.texts.file).as_posix()}/"] = _LISTING.dump_json(digests(members))
    return listed


def files_of(directory: Path, record: Record) -> dict[str, str]:
    """The hash of each registered file, with a folder of texts opened out."""
    files: dict[str, str] = {}
    for name, digest in record.inputs.items():
        try:
            files |= _LISTING.validate_json(fetch(directory, digest)) if name.endswith("/") else {name: digest}
        except ValidationError:
            raise Damaged(name_of(digest), f"it is not a list of the files in {name}") from None
    return files
