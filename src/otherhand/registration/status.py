"""Where a study stands with its registration, and where its hashes were posted. All of it is fit to publish."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from otherhand.records.results import Result
from otherhand.registration import chain, seals
from otherhand.registration.chain import Link
from otherhand.registration.changes import changed_inputs, changed_settings
from otherhand.registration.seals import Damaged, Digest, Stored
from otherhand.store.files import write_atomically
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


@dataclass(frozen=True)
class Entry(Result):
    """The registration, or one amendment."""

    file: str
    sha256: str
    written: str
    """By the author's own clock."""
    judgments_existed: bool
    """Whether any judge had replied by then."""
    piloted: bool
    """Whether a pilot had been judged by then, apart from the study."""
    reason: str | None
    changes: tuple[str, ...]
    posted: tuple[str, ...]


@dataclass(frozen=True)
class Status(Result):
    documents: tuple[Entry, ...] = ()
    """Oldest first. Empty for a study that is not registered."""
    unregistered: tuple[str, ...] = ()
    """The inputs and settings that differ from the newest document's."""

    @property
    def in_force(self) -> str | None:
        """The hash of the document that describes the study as it now is, if one does."""
        return self.documents[-1].sha256 if self.documents and not self.unregistered else None


def status(folder: Folder) -> Status:
    if not (links := chain.read(folder.path)):
        return Status()
    inputs = changed_inputs(folder, links[-1].record)
    settings = changed_settings(folder.study, links[-1].record) if inputs else []
    return Status(entries(folder.path, links), (*inputs, *settings))


def entries(directory: Path, links: list[Link]) -> tuple[Entry, ...]:
    posts = _posts(directory)
    hashes = {link.name: link.sha256 for link in links}
    for post in posts:
        if hashes.get(post.document) != post.sha256:
            raise Damaged(post.document, f"it is missing, or is not the file whose hash {POSTED} says was posted")
    return tuple(
        Entry(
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
