"""What was frozen stays in force: a later version's defaults and built-in prompts do not reach a registered study."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from otherhand.providers.prices import default_max_tokens
from otherhand.registration import archive, chain
from otherhand.registration.chain import Record
from otherhand.study.folder import Folder
from otherhand.study.parsing import STUDY_FILE
from otherhand.study.schema import Study

WITHHELD_URL = "https://withheld.invalid"

Steps = tuple[str, ...]


def in_force(folder: Folder) -> Folder:
    """The folder as it runs: whatever its study file leaves unsaid is as the newest registered document has it."""
    links, lineage = chain.read(folder.path), folder.lineage
    settings = folder.study.model_dump(mode="json")
    for key, model in folder.models.items():
        # These follow from the model's id by rules that a later version may change, so they are frozen too.
        settings["models"][key] |= {
            "max_tokens": model.max_tokens or default_max_tokens(model),
            "family": folder.study.models[key].family or lineage.families[key],
        }
    if links:
        _restore_defaults(settings, unsaid(folder), links[-1].record)
        frozen = {
            name: archive.fetch(folder.path, digest).decode() for name, digest in links[-1].record.prompts.items()
        }
        folder = replace(folder, prompts={**folder.prompts, **frozen})
    return replace(folder, study=Study.model_validate(settings))


def _restore_defaults(settings: dict[str, Any], unsaid: list[Steps], record: Record) -> None:
    frozen, defaults = dict(leaves(record.settings)), set(record.defaults)
    # A key that now stands for another model must not keep the old one's family or cap.
    replaced = {key for key, model in settings["models"].items() if frozen.get(("models", key, "id")) != model["id"]}
    for steps in unsaid:
        if dotted(steps) in defaults and steps in frozen and not (steps[0] == "models" and steps[1] in replaced):
            table: Any = settings
            for step in steps[:-1]:
                table = table[int(step) - 1] if isinstance(table, list) else table[step]
            table[steps[-1]] = frozen[steps]


def unsaid(folder: Folder) -> list[Steps]:
    """The settings that the study file leaves to their defaults."""
    said = {steps for steps, _ in leaves(tomllib.loads(folder.text(STUDY_FILE)), empty=False)}
    tables = {steps[:end] for steps in said for end in range(len(steps))}
    return [
        steps
        for steps, _ in leaves(folder.study.model_dump(mode="json"))
        if steps not in tables and not any(steps[: end + 1] in said for end in range(len(steps)))
    ]


def public_settings(study: Study) -> dict[str, Any]:
    """Every setting, but for where a server is and how to log in to it. They still make a valid `Study`."""
    settings = study.model_dump(mode="json")
    for model in settings["models"].values():
        model |= {"base_url": model["base_url"] and WITHHELD_URL, "api_key_env": None}
    return settings


def leaves(value: Any, steps: Steps = (), *, empty: bool = True) -> Iterator[tuple[Steps, Any]]:
    """Each single setting with the way to it. Tables in a list are numbered from 1; any other list is one setting."""
    if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
        value = {str(number): entry for number, entry in enumerate(value, 1)}
    if isinstance(value, dict) and (value or not empty):
        for key, entry in value.items():
            yield from leaves(entry, (*steps, key), empty=empty)
    else:
        yield steps, value


def dotted(steps: Steps) -> str:
    return ".".join(f'"{step}"' if "." in step else step for step in steps)
