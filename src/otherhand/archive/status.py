"""Where a study stands with its registration, and where its hashes were posted. All of it is fit to publish."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from otherhand.archive import chain, seals
from otherhand.archive.chain import Link
from otherhand.archive.changes import public_changes
from otherhand.archive.seals import Damaged, Digest, Stored
from otherhand.records.files import write_atomically
from otherhand.runner.journal import Journal
from otherhand.study.folder import PILOT_FOLDER, Folder
from otherhand.study.provenance import RegisteredDocument, RegistrationStatus

POSTED = "posted.json"


class Post(BaseModel):
    """The author's word that a hash can be found somewhere. Nothing here checks it."""

    document: str
    sha256: Digest
    where: str
    recorded: str = Field(default_factory=chain.now)


class _Posts(Stored):
    posts: tuple[Post, ...]


def status(folder: Folder) -> RegistrationStatus:
    if not (links := chain.read(folder.path)):
        return RegistrationStatus(pilot_items=pilot_items(folder.path))
    changes = tuple(change.words for change in public_changes(folder, links[-1]))
    return RegistrationStatus(entries(folder.path, links), changes, pilot_items(folder.path))


def pilot_items(directory: Path) -> int:
    with Journal(directory / PILOT_FOLDER) as journal:
        return max((event.detail["items"] for event in journal.events("pilot")), default=0)


def entries(directory: Path, links: list[Link]) -> tuple[RegisteredDocument, ...]:
    posts = _posts(directory)
    hashes = {link.name: link.sha256 for link in links}
    for post in posts:
        if hashes.get(post.document) != post.sha256:
            raise Damaged(post.document, f"it is missing, or is not the file whose hash {POSTED} says was posted")
    return tuple(entry(link, [post.where for post in posts if post.document == link.name]) for link in links)


def entry(link: Link, posted: Sequence[str] = ()) -> RegisteredDocument:
    told = {"written", "judgments_existed", "piloted", "reason", "changes", "analysis_changes", "redacted"}
    return RegisteredDocument(link.name, link.sha256, posted=tuple(posted), **link.record.model_dump(include=told))


def record_post(directory: Path, link: Link, where: str) -> None:
    posts = _posts(directory)
    if not any((post.document, post.where) == (link.name, where) for post in posts):
        post = Post(document=link.name, sha256=link.sha256, where=where)
        write_atomically(directory / POSTED, seals.to_json(_Posts(posts=(*posts, post))))


def _posts(directory: Path) -> tuple[Post, ...]:
    return seals.from_json(_Posts, directory, POSTED).posts if (directory / POSTED).exists() else ()
