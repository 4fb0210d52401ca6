"""The registered design stays in force: what it fixed, and how a study folder differs from it."""

import difflib
import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from otherhand.archive import chain
from otherhand.archive import chain as archive
from otherhand.archive.chain import Record
from otherhand.providers.prices import default_max_tokens
from otherhand.study.folder import Folder
from otherhand.study.prompts import built_in_prompts
from otherhand.study.schema.study_file import STUDY_FILE, Study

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
        # Format 1 had some of its words in code, and so did not freeze them.
        released = {}
        with suppress(FileNotFoundError):
            released = built_in_prompts("format-1") if settings["procedure"] == 1 else {}
        folder = replace(folder, prompts={**folder.prompts, **released, **frozen})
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
        if model.get("headers"):
            model["headers"] = dict.fromkeys(model["headers"], "withheld")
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


_MOST_FILES = 5
_MOST_LINES = 30
_WIDEST = 140
_MOST_MATCHED = 2000


def changed_files(folder: Folder, record: Record) -> list[str]:
    """Inputs that were changed, added or removed. The name of a file in a folder of texts is private."""
    registered = chain.files_of(folder.path, record)
    current = chain.digests(folder.inputs)
    return [name for name in registered | current if registered.get(name) != current.get(name)]


def changed_inputs(folder: Folder, record: Record) -> list[str]:
    """As `changed_files`, but fit to publish: a folder of texts stands for the files in it."""
    public = {*chain.listed_inputs(folder), *record.inputs}
    return list(dict.fromkeys(n if n in public else "the folder of texts" for n in changed_files(folder, record)))


def changed_settings(study: Study, record: Record) -> list[str]:
    """Fit to publish. A setting that the tool has gained since counts as having had its default."""
    old = dict(leaves(Study.model_validate(record.settings).model_dump(mode="json")))
    new = dict(leaves(public_settings(study)))
    return [
        f"{dotted(steps)}: {shown(old.get(steps))} → {shown(new.get(steps))}"
        for steps in new | old
        if shown(old.get(steps)) != shown(new.get(steps))
    ]


def public_changes(study: Study, inputs: Mapping[str, str], record: Record) -> tuple[str, ...]:
    """What an amendment lists: settings with their values, then other inputs by name."""
    files = [
        f"{name}: {'new' if name not in record.inputs else 'changed' if name in inputs else 'no longer an input'}"
        for name in {**record.inputs, **inputs}
        if name != STUDY_FILE and record.inputs.get(name) != inputs.get(name)
    ]
    return (*changed_settings(study, record), *files) or (f"{STUDY_FILE}: its comments, layout or a server's details",)


def shown(value: object) -> str:
    return "unset" if value in (None, [], {}) else json.dumps(value, ensure_ascii=False)


def difference(folder: Folder, record: Record) -> str:
    """The changed lines, for the study's owner alone: they may quote any item."""
    registered, changed = chain.files_of(folder.path, record), changed_files(folder, record)
    lines = []
    for name in changed[:_MOST_FILES]:
        old = chain.fetch(folder.path, registered[name]) if name in registered else b""
        lines += [
            f"--- {name}, " + (f"kept as {chain.archived_name(registered[name])}" if name in registered else "new")
        ]
        lines += [f"+++ {name}, " + ("now" if name in folder.inputs else "no longer an input")]
        first = list(islice(_changed_lines(old, folder.inputs.get(name, b"")), _MOST_LINES + 1))
        lines += [*first[:_MOST_LINES], "(and more lines)"] if len(first) > _MOST_LINES else first
    if len(changed) > _MOST_FILES:
        lines.append(f"(and {len(changed) - _MOST_FILES:,} more files)")
    return "\n".join(lines)


def _changed_lines(old: bytes, new: bytes) -> Iterator[str]:
    before, after = (content.decode("utf-8-sig", "replace").splitlines() for content in (old, new))
    if before == after:
        yield "(only line ends or a byte order mark differ)"
    # Matching lines is quadratic at worst, and only the first changes are shown.
    start = _in_common(before, after)
    before, after = before[start : start + _MOST_MATCHED], after[start : start + _MOST_MATCHED]
    for kind, i, i_end, j, j_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal" and max(i, j) < _MOST_MATCHED:
            shared = _in_common(before[i], after[j]) if kind == "replace" else 0
            yield f"@@ line {start + j + 1}"
            for sign, lines in (("-", before[i:i_end]), ("+", after[j:j_end])):
                yield from (sign + _excerpt(line, 0 if at else shared) for at, line in enumerate(lines))


def _excerpt(line: str, around: int) -> str:
    """A line of a texts file is a whole text, and the change may be anywhere in it."""
    start = max(0, around - _WIDEST // 2) if len(line) > _WIDEST else 0
    return "…" * bool(start) + line[start : start + _WIDEST] + "…" * (len(line) > start + _WIDEST)


def _in_common(first: Sequence[str], second: Sequence[str]) -> int:
    """How many lines, or characters, both begin with."""
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))
