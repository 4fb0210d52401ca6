"""The registration and its amendments as a bundle holds them.

Format 1 gave the plain hash and the name of every input, and a plain hash confirms a guess at a private text or at a
server's address. A registration cannot be changed, so the bundle then holds a redacted copy of each document. The
originals' own hashes are left out as well: with the copies, they would confirm the same guesses.
"""

import re
from pathlib import Path

from otherhand.archive import chain
from otherhand.archive.chain import Link
from otherhand.archive.codes import Privacy
from otherhand.archive.seals import FORMAT
from otherhand.archive.settings import WITHHELD, private_files, public_settings, quoted_files
from otherhand.archive.status import POSTED, entries, entry, pilot_items
from otherhand.study.provenance import RegistrationStatus

_NOTICE = (
    "> **This is a redacted copy, made when the study was published.** The original gives plain hashes of inputs that "
    "are private. This copy's hash is not the one that was posted, so it cannot show when the design was written. The "
    "author can show the original to a reviewer."
)


def public_chain(
    directory: Path, links: list[Link], privacy: Privacy, *, as_written: bool
) -> tuple[dict[str, bytes], RegistrationStatus]:
    """The documents and `posted.json` by name, and how the bundle's report lists them."""
    piloted = pilot_items(directory)
    if as_written or not _gives_something_away(links):
        posts = {POSTED: (directory / POSTED).read_bytes()} if (directory / POSTED).exists() else {}
        return {link.name: link.content for link in links} | posts, RegistrationStatus(
            entries(directory, links), pilot_items=piloted
        )
    copies: list[Link] = []
    for number, link in enumerate(links):
        copies.append(_redacted(number, link, links, copies[-1].sha256 if copies else None, privacy))
    return {link.name: link.content for link in copies}, RegistrationStatus(
        tuple(map(entry, copies)), pilot_items=piloted
    )


def _gives_something_away(links: list[Link]) -> bool:
    """Not if the bundle shows every text that was ever hashed, and no server's address was."""
    last = links[-1].study
    if links[0].record.format > 1:
        return False
    if not last.publish or last.publish.public != "all":
        return True
    return any(
        link.study.sample.items
        or link.study.sample.groups
        or link.study.judge.earlier
        or any(model.base_url for model in link.study.models.values())
        or any(change.startswith(tuple(_private_names(links))) for change in link.record.changes)
        for link in links
    )


def _private_names(links: list[Link]) -> dict[str, str]:
    names = (pair for link in links for pair in private_files(link.study).values())
    return {spelling: public for own, public in names for spelling in (own, Path(own).as_posix())}


def _redacted(number: int, link: Link, links: list[Link], previous: str | None, privacy: Privacy) -> Link:
    record, study, names = link.record, link.study, _private_names(links)
    public = {Path(name).as_posix() for name in (*quoted_files(study), *study.files)}
    hashes = {digest: WITHHELD for name, digest in record.inputs.items() if name not in public}
    hashes |= {record.previous: previous} if record.previous and previous else {}

    def cleaned(text: str) -> str:
        text = re.sub("[0-9a-f]{64}", lambda found: hashes.get(found[0], found[0]), text)
        for own, published in names.items():
            spelt = "".join(rf"\\?{re.escape(character)}" for character in own)
            text = re.sub(rf'(^|\| |["`]|judgments in ){spelt}(?=/? \||/?:|"| were)', rf"\g<1>{published}", text)
        return text

    copy = record.model_copy(
        update={
            "format": FORMAT,
            "redacted": True,
            "written": record.written[:10],
            "previous": previous,
            "changes": tuple(map(cleaned, record.changes)),
            "inputs": {name: digest for name, digest in record.inputs.items() if name in public},
            "salted": (),
            "settings": public_settings(study),
        }
    )
    title, _, body = _without_labels(cleaned(link.markdown), privacy).partition("\n\n")
    return chain.linked(number, f"{title}\n\n{_NOTICE}\n\n{body}", copy)


def _without_labels(markdown: str, privacy: Privacy) -> str:
    """Format 1 names the baseline in one sentence, and groups in the tables of the sample and of power."""

    def published(column: str, label: str) -> str:
        return label if re.sub(r"\\(.)", r"\1", label) in privacy.labels[column] else WITHHELD

    def groups(table: re.Match[str]) -> str:
        return table[1] + re.sub(
            r"(?m)^\| (.*) (\| \S+ \|)$", lambda row: f"| {published('group', row[1])} {row[2]}", table[2]
        )

    markdown = re.sub(r"(?<=texts shift from ).*(?= than others see)", lambda m: published("condition", m[0]), markdown)
    markdown = re.sub(r"(?m)(?<=^\| ).*(?= alone \| \d)", lambda m: published("group", m[0]), markdown)
    return re.sub(r"(\| Group \| Items \|\n.*\n)((?:\|.*\n)*)", groups, markdown)
