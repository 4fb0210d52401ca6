"""Freezing a design: what it must satisfy, its review, and its record."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from otherhand.analysis.versions import VERSIONS
from otherhand.archive import chain, inputs
from otherhand.archive.chain import Link, Record
from otherhand.archive.changes import changed_files, difference, public_changes
from otherhand.archive.codes import public_items
from otherhand.archive.frozen import unsaid
from otherhand.archive.settings import dotted, public_settings
from otherhand.records.calls import Asker, Call, Ending, Request
from otherhand.records.errors import InputError, Paused
from otherhand.records.files import write_atomically
from otherhand.records.lineage import ORIGINAL, resolve
from otherhand.records.texts import Text
from otherhand.runner.journal import Journal
from otherhand.study.folder import Folder
from otherhand.study.predictions import unmeasurable
from otherhand.study.schema.study_file import STUDY_FILE, Study


def check_commitments(folder: Folder, sample: Sequence[Text]) -> None:
    """Refuse a conflicted panel, and any name that would leave a prediction undecided for a slip of the pen."""
    study = folder.study
    _refuse_conflicted_panel(study)
    names = _names(folder, sample)
    if study.publish and study.publish.public != "all":
        _known("publish.public", study.publish.public, names["group"])
    for number, prediction in enumerate(study.predictions, 1):
        place = f"predictions[{number}]"
        if problem := unmeasurable(study, prediction, names["condition"]):
            raise InputError(STUDY_FILE, f"{place}: {problem}", "Choose another quantity, or narrow it.")
        for selection in filter(None, (prediction.of, prediction.minus)):
            for key, value in selection.given().items():
                _known(f"{place}: {key}", selection.writers if key == "writer" else [str(value)], names[key])


def conflicted_judges(study: Study) -> list[str]:
    """The judges that run on the model at stake, under whatever key or spelling."""
    if not (conflict := study.conflict):
        return []
    # Declared families are left out: one model under two of them is still one model.
    ids = {conflict.model: conflict.model} | {key: model.id for key, model in study.models.items()}
    lineage = resolve(ids, {}, study.procedure)
    return [judge for judge in study.judge.readers if lineage.relation(judge, conflict.model) == "self"]


def _refuse_conflicted_panel(study: Study) -> None:
    if not study.conflict:
        return
    model = study.conflict.model
    if model not in study.models and "/" not in model:
        remedy = f"Name one of {', '.join(study.models)}, or give an id such as anthropic/claude-opus-5-5."
        raise InputError(STUDY_FILE, f"conflict.model: {model!r} is not under [models]", remedy)
    panel, conflicted = study.judge.readers, conflicted_judges(study)
    if not study.rewrite and 2 * len(conflicted) > len(panel):
        problem = (
            f"the deciding majority of the panel ({len(conflicted)} of {len(panel)}: {', '.join(conflicted)}) runs on "
            f"{model}, the model named under [conflict]"
        )
        raise InputError(STUDY_FILE, problem, "Let judges that run on other models decide.")


def _names(folder: Folder, sample: Sequence[Text]) -> dict[str, Collection[str]]:
    study, judge = folder.study, folder.study.judge

    def in_sample(column: str) -> set[str]:
        return {value for text in sample if (value := getattr(text, column)) is not None}

    writers = {*study.writers, *[ORIGINAL] * bool(judge.originals)} or in_sample("writer")
    return {
        "judge": judge.readers,
        "writer": writers,
        "family": {family for family in folder.lineage_with(writers, {}).families.values() if family},
        "group": in_sample("group"),
        "task": study.write.tasks if study.write else in_sample("task"),
        "condition": study.write.conditions if study.write else in_sample("condition"),
        "arm": [edit.name for edit in study.edits],
        "dimension": [*judge.dimensions, *study.analysis.dimension_sets],
        "score": judge.steps.labels if judge.steps else (),
    }


def _known(place: str, values: Collection[str], known: Collection[str]) -> None:
    for value in values:
        if value not in known:
            remedy = f"This study has: {', '.join(sorted(known)[:20]) or 'none'}."
            raise InputError(STUDY_FILE, f"{place}: there is no {value!r}", remedy)


STAGE = "review"


def stored_reviews(directory: Path) -> dict[str, bytes]:
    """Oldest first, so that those of earlier drafts are registered too."""
    paths = sorted(directory.glob("REVIEW_*.txt"), key=lambda path: (len(path.name), path.name))
    return {path.name: path.read_bytes() for path in paths}


def review(folder: Folder, draft: str, model: str, asker: Asker) -> str:
    """Have `model` read the draft, and store what it says. It is shown nothing that would not be published."""
    request = Request(folder.prompt(STAGE)(registration=draft), expected_tokens=800)
    stored = stored_reviews(folder.path)
    [reply] = asker.ask(STAGE, [Call(model, request, slot=STAGE)])
    if reply.ending is Ending.UNSENT:
        raise Paused(f"{model} has not reviewed the design yet, and nothing was registered. Run this again to resume.")
    if reply.ending is not Ending.COMPLETE:
        problem = f"it gave no review ({reply.detail or reply.ending}), and nothing was registered"
        raise InputError(f"models.{model}", problem, "Change its settings, or ask another model.")
    text = f"Review by {folder.study.models[model].id}\n\n{reply.text.strip()}\n"
    if (content := text.encode(errors="replace")) not in stored.values():
        name = next(name for n in range(1, len(stored) + 2) if (name := f"REVIEW_{n}.txt") not in stored)
        write_atomically(folder.path / name, content)
    return text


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
