"""What was registered stays in force: a later version's defaults and prompts do not reach a registered study."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from otherhand.archive import chain, inputs
from otherhand.archive.chain import Record
from otherhand.archive.seals import Damaged
from otherhand.archive.settings import Steps, dotted, leaves, put
from otherhand.providers.prices import default_max_tokens
from otherhand.records.errors import InputError
from otherhand.study.folder import Folder, load
from otherhand.study.prompts import built_in_prompts
from otherhand.study.schema.study_file import STUDY_FILE, Study


def in_force(folder: Folder) -> Folder:
    """The folder as it runs: whatever its study file leaves unsaid is as the newest registered document has it."""
    links = chain.read(folder.path)
    return _frozen(folder, links[-1].record if links else None, folder.path)


@contextmanager
def as_it_was(directory: Path, record: Record) -> Iterator[Folder]:
    """The inputs that `record` registered, in a folder that lasts as long as the block."""
    with TemporaryDirectory() as scratch:
        for name, digest in inputs.files_of(directory, record).items():
            if not (path := Path(scratch, name).resolve()).is_relative_to(Path(scratch).resolve()):
                raise Damaged(name, "the registration lists this file, which is outside the study folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(inputs.fetch(directory, digest))
        yield _frozen(load(scratch), record, directory)


def _frozen(folder: Folder, record: Record | None, directory: Path) -> Folder:
    settings, families = folder.study.model_dump(mode="json"), folder.lineage.families
    for key, model in folder.models.items():
        # These follow from the model's id by rules that a later version may change, so they are frozen too.
        settings["models"][key] |= {
            "max_tokens": model.max_tokens or default_max_tokens(model),
            "family": folder.study.models[key].family or families.get(key),
        }
    if record:
        _restore_defaults(settings, unsaid(folder), record)
        frozen = {name: inputs.fetch(directory, digest).decode() for name, digest in record.prompts.items()}
        # Format 1 had some of its words in code, and so did not freeze them.
        released = built_in_prompts("format-1") if settings["procedure"] == 1 else {}
        folder = replace(folder, prompts={**folder.prompts, **released, **frozen})
    folder = replace(folder, study=Study.model_validate(settings))
    # Only now, since this version may no longer settle a family that the registration holds.
    if unknown := [key for key in folder.study.models if key not in folder.lineage.families]:
        remedy = 'Say who made it with family = "...", so that its relatives are known.'
        raise InputError(STUDY_FILE, f"models.{unknown[0]} has no family, and its id does not settle it", remedy)
    return folder


def _restore_defaults(settings: dict[str, Any], unsaid: list[Steps], record: Record) -> None:
    frozen, defaults = dict(leaves(record.settings)), set(record.defaults)
    # A key that now stands for another model must not keep the old one's family or cap.
    replaced = {key for key, model in settings["models"].items() if frozen.get(("models", key, "id")) != model["id"]}
    for steps in unsaid:
        if dotted(steps) in defaults and steps in frozen and not (steps[0] == "models" and steps[1] in replaced):
            put(settings, steps, frozen[steps])


def unsaid(folder: Folder) -> list[Steps]:
    """The settings that the study file leaves to their defaults."""
    said = {steps for steps, _ in leaves(tomllib.loads(folder.text(STUDY_FILE)), empty=False)}
    tables = {steps[:end] for steps in said for end in range(len(steps))}
    return [
        steps
        for steps, _ in leaves(folder.study.model_dump(mode="json"))
        if steps not in tables and not any(steps[: end + 1] in said for end in range(len(steps)))
    ]
