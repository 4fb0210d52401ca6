"""How a study folder differs from its registered design: in words that may be published, and line by line."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from otherhand.archive import inputs
from otherhand.archive.chain import ANALYSIS_KEYS, Link, Record
from otherhand.archive.settings import Steps, dotted, leaves, public_settings, quoted_files, shown
from otherhand.study.folder import Folder
from otherhand.study.schema.study_file import STUDY_FILE, Study

_MOST_FILES = 5
_MOST_LINES = 30
_WIDEST = 140
_MOST_MATCHED = 2000
_MEMBERS = {
    "models": "model",
    "edits": "arm",
    "predictions": "prediction",
    "files": "hashed file",
    "judge.judges": "judge",
    "judge.dimensions": "dimension",
    "rewrite.writers": "writer",
    "write.writers": "writer",
    "write.conditions": "condition",
    "write.tasks": "task",
    "publish.public": "public group",
}
"""What one entry of each of these lists and tables is called."""


@dataclass(frozen=True)
class DesignChange:
    key: str
    words: str

    @property
    def bears_on_analysis(self) -> bool:
        return f"{self.key}.".startswith(ANALYSIS_KEYS)


def changed_files(folder: Folder, record: Record) -> list[str]:
    """Inputs that were changed, added or removed, by their own names. For the study's owner alone."""
    registered = inputs.files_of(folder.path, record)
    current = inputs.digests(folder.inputs)
    return [name for name in registered | current if registered.get(name) != current.get(name)]


def public_changes(folder: Folder, link: Link) -> list[DesignChange]:
    """Settings with their values, then other inputs by their published names."""
    if not changed_files(folder, link.record):
        return []
    old, new = inputs.registered_groups(folder.path, link), inputs.groups(folder.study, inputs.digests(folder.inputs))
    files = [
        DesignChange(name, f"Changed the file {name}" if name in old else f"Added the file {name}")
        for name in new
        if name != STUDY_FILE and old.get(name) != new[name]
    ]
    changes = [*_changes((), public_settings(link.study), public_settings(folder.study)), *files]
    return changes or [DesignChange(STUDY_FILE, f"Changed only the comments, layout or server details in {STUDY_FILE}")]


def _changes(steps: Steps, old: Any, new: Any) -> Iterator[DesignChange]:
    key = dotted(steps).replace('"“', "“").replace('”"', "”")  # a prediction's claim has its own quotation marks
    if repr(old) == repr(new):
        return
    if key in _MEMBERS and isinstance(old, list | dict) and isinstance(new, list | dict):
        before, after = _members(old), _members(new)
        yield from (DesignChange(key, f"Added {_MEMBERS[key]} {name}") for name in after if name not in before)
        yield from (DesignChange(key, f"Removed {_MEMBERS[key]} {name}") for name in before if name not in after)
        for name in (name for name in after if name in before):
            yield from _changes((*steps, name), before[name], after[name])
        if [name for name in before if name in after] != [name for name in after if name in before]:
            yield DesignChange(key, f"Changed the order of {key} to {', '.join(after)}")
    elif isinstance(old, dict) and isinstance(new, dict):
        for name in new | old:
            yield from _changes((*steps, name), old.get(name), new.get(name))
    elif isinstance(old, dict) or isinstance(new, dict):
        yield DesignChange(key, f"{'Added' if old is None else 'Removed' if new is None else 'Changed'} [{key}]")
    elif shown(old) == shown(None):
        yield DesignChange(key, f"Set {key} to {shown(new)}")
    else:
        yield DesignChange(key, f"Changed {key} from {shown(old)} to {shown(new)}")


def _members(entries: list[Any] | dict[str, Any]) -> dict[str, Any]:
    if isinstance(entries, dict):
        return entries
    return {
        entry.get("name") or f"“{entry['claim']}”" if isinstance(entry, dict) else entry: entry for entry in entries
    }


def public_diffs(folder: Folder, link: Link) -> dict[str, str]:
    """A unified diff of the settings, and of each rubric or prompt of the study's own, wherever there is one."""
    registered, was_quoted = inputs.files_of(folder.path, link.record), quoted_files(link.study)
    versions = {"settings": (_lines(link.study), _lines(folder.study))}
    for name in quoted_files(folder.study):
        old = inputs.fetch(folder.path, registered[Path(name).as_posix()]) if name in was_quoted else b""
        versions[name] = (old.decode("utf-8-sig").splitlines(), folder.text(name).splitlines())
    diffs = {
        name: list(difflib.unified_diff(*lines, n=0 if name == "settings" else 3, lineterm=""))[2:]
        for name, lines in versions.items()
    }
    diffs["settings"] = [line for line in diffs["settings"] if not line.startswith("@@")]
    return {name: "\n".join(lines) for name, lines in diffs.items() if lines}


def _lines(study: Study) -> list[str]:
    settings = public_settings(study)
    return [f"{dotted(steps)} = {shown(value)}" for steps, value in leaves(settings) if shown(value) != shown(None)]


def difference(folder: Folder, record: Record) -> str:
    """The changed lines, for the study's owner alone: they may quote any item."""
    registered, changed = inputs.files_of(folder.path, record), changed_files(folder, record)
    lines = []
    for name in changed[:_MOST_FILES]:
        old = inputs.fetch(folder.path, registered[name]) if name in registered else b""
        lines += [
            f"--- {name}, " + (f"kept as {inputs.archived_name(registered[name])}" if name in registered else "new")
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
