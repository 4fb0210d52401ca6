"""A study folder as the record of a registration or an amendment."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from otherhand.errors import InputError
from otherhand.records.texts import Text
from otherhand.registration import archive, chain
from otherhand.registration.chain import Link, Record
from otherhand.registration.changes import changed_inputs, difference, public_changes
from otherhand.registration.commitments import public_items
from otherhand.registration.frozen import dotted, public_settings, unsaid
from otherhand.registration.review import stored_reviews
from otherhand.store.journal import Journal
from otherhand.study.folder import Folder

_JUDGING = "judge"
_SHORTEST_ID = 4


def describe(folder: Folder, pilot: Path, previous: Link | None = None, reason: str | None = None) -> Record:
    """`folder` is as `in_force` gives it, and `pilot` is where a pilot's journal would be."""
    inputs = archive.digests(archive.listed_inputs(folder))
    return Record(
        previous=previous.sha256 if previous else None,
        reason=reason,
        changes=public_changes(folder.study, inputs, previous.record) if previous else (),
        judgments_existed=_has_judgments(folder.path) or bool(previous and previous.record.judgments_existed),
        piloted=_has_judgments(pilot),
        inputs=inputs,
        reviews={} if previous else archive.digests(stored_reviews(folder.path)),
        prompts=archive.digests(_prompts(folder)),
        settings=public_settings(folder.study),
        defaults=tuple(map(dotted, unsaid(folder))),
    )


def _has_judgments(directory: Path) -> bool:
    with Journal(directory) as journal:
        return journal.has_replies(_JUDGING)


def freeze(folder: Folder, number: int, markdown: str, record: Record) -> None:
    """The document is written last, so a crash leaves either no registration or a whole one."""
    for contents in (folder.inputs, archive.listed_inputs(folder), _prompts(folder), stored_reviews(folder.path)):
        archive.keep(folder.path, contents.values())
    chain.write(folder.path, number, markdown, record)


def _prompts(folder: Folder) -> dict[str, bytes]:
    return {name: source.encode() for name, source in folder.prompts.items()}


def refuse_changes(folder: Folder, links: Sequence[Link]) -> None:
    if links and (changed := changed_inputs(folder, links[-1].record)):
        command = shlex.join(["otherhand", "amend", str(folder.path), "--reason", "why it changed"])
        remedy = f"Undo the change, or record it with: {command}\n\n{difference(folder, links[-1].record)}"
        raise InputError(folder.path, f"{', '.join(changed)} changed after {links[-1].name} was written", remedy)


def fit_to_publish(option: str, words: str, folder: Folder, sample: Sequence[Text]) -> str:
    """Words that will be published and can never be edited must not name a private item."""
    if not (words := words.encode(errors="replace").decode().strip()):
        raise InputError(option, "this is empty", "Say in a few words what a reader should know.")
    for item in {text.item for text in sample} - public_items(folder.study, sample):
        # A number, or a very short id, is far more likely to be there by chance.
        distinctive = len(item) >= _SHORTEST_ID and not item.isdigit()
        if distinctive and item in words and re.search(rf"(?<!\w){re.escape(item)}(?!\w)", words):
            raise InputError(option, f"this will be published, and {item} is a private item's id", "Reword it.")
    return words
