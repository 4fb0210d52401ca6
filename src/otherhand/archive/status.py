"""Where a study stands with its registration, and where its hashes were posted. All of it is fit to publish."""

from pathlib import Path

from pydantic import BaseModel, Field

from otherhand.archive import chain, seals
from otherhand.archive.chain import Link
from otherhand.archive.frozen import changed_inputs, changed_settings
from otherhand.archive.seals import Damaged, Digest, Stored
from otherhand.records.files import write_atomically
from otherhand.study.account import RegisteredDocument, RegistrationStatus
from otherhand.study.folder import Folder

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
        return RegistrationStatus()
    inputs = changed_inputs(folder, links[-1].record)
    settings = changed_settings(folder.study, links[-1].record) if inputs else []
    return RegistrationStatus(entries(folder.path, links), (*inputs, *settings))


def entries(directory: Path, links: list[Link]) -> tuple[RegisteredDocument, ...]:
    posts = _posts(directory)
    hashes = {link.name: link.sha256 for link in links}
    for post in posts:
        if hashes.get(post.document) != post.sha256:
            raise Damaged(post.document, f"it is missing, or is not the file whose hash {POSTED} says was posted")
    return tuple(
        RegisteredDocument(
            link.name,
            link.sha256,
            link.record.written,
            link.record.judgments_existed,
            link.record.piloted,
            link.record.reason,
            link.record.changes,
            tuple(post.where for post in posts if post.document == link.name),
        )
        for link in links
    )


def record_post(directory: Path, link: Link, where: str) -> None:
    posts = _posts(directory)
    if not any((post.document, post.where) == (link.name, where) for post in posts):
        post = Post(document=link.name, sha256=link.sha256, where=where)
        write_atomically(directory / POSTED, seals.to_json(_Posts(posts=(*posts, post))))


def _posts(directory: Path) -> tuple[Post, ...]:
    return seals.from_json(_Posts, directory, POSTED).posts if (directory / POSTED).exists() else ()
