"""Registering a design: its record, the copies of its inputs, and the refusal of later changes."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from otherhand.analysis.versions import VERSIONS
from otherhand.archive import chain, inputs
from otherhand.archive.chain import Link, Record
from otherhand.archive.changes import changed_files, difference, public_changes
from otherhand.archive.codes import public_items
from otherhand.archive.frozen import unsaid
from otherhand.archive.reviews import stored_reviews
from otherhand.archive.settings import dotted, public_settings
from otherhand.records.errors import InputError
from otherhand.records.texts import Text
from otherhand.runner.journal import Journal
from otherhand.study.folder import Folder

_JUDGING = "judge"
_SHORTEST_ID = 4
_MOST_NAMED = 5


def describe(
    folder: Folder, receipts: Mapping[str, bytes], pilot: Path, previous: Link | None = None, reason: str | None = None
) -> Record:
    """`folder` is as `in_force` gives it, and `pilot` is where a pilot's journal would be."""
    changes = public_changes(folder, previous) if previous else []
    plain = inputs.digests(folder.inputs)
    return Record(
        previous=previous.sha256 if previous else None,
        reason=reason,
        changes=tuple(change.words for change in changes),
        analysis_changes=tuple(change.words for change in changes if change.bears_on_analysis),
        judgments_existed=_has_judgments(folder.path) or bool(previous and previous.record.judgments_existed),
        piloted=_has_judgments(pilot),
        methods=previous.record.methods if previous else VERSIONS,
        inputs={name: plain.get(name, "") for name in inputs.groups(folder.study, plain)} | inputs.digests(receipts),
        salted=tuple(receipts),
        reviews={} if previous else inputs.digests(stored_reviews(folder.path)),
        prompts=inputs.digests(_prompts(folder)),
        settings=public_settings(folder.study),
        defaults=tuple(map(dotted, unsaid(folder))),
    )


def _has_judgments(directory: Path) -> bool:
    with Journal(directory) as journal:
        return journal.has_replies(_JUDGING)


def freeze(folder: Folder, receipts: Mapping[str, bytes], link: Link) -> None:
    """The document is written last, so a crash leaves either no registration or a whole one."""
    for contents in (folder.inputs, receipts, _prompts(folder), stored_reviews(folder.path)):
        inputs.keep(folder.path, contents.values())
    chain.write(folder.path, link)


def _prompts(folder: Folder) -> dict[str, bytes]:
    return {name: source.encode() for name, source in folder.prompts.items()}


def refuse_changes(folder: Folder, links: Sequence[Link]) -> None:
    if links and (changed := changed_files(folder, links[-1].record)):
        command = shlex.join(["otherhand", "amend", str(folder.path), "--reason", "why it changed"])
        remedy = f"Undo the change, or record it with: {command}\n\n{difference(folder, links[-1].record)}"
        names = ", ".join(changed[:_MOST_NAMED]) + " and more" * (len(changed) > _MOST_NAMED)
        raise InputError(folder.path, f"{names} changed after {links[-1].name} was written", remedy)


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
