"""How a study folder differs from its registered design."""

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from otherhand.registration import archive
from otherhand.registration.chain import Record
from otherhand.registration.frozen import dotted, leaves, public_settings
from otherhand.study.folder import Folder
from otherhand.study.parsing import STUDY_FILE
from otherhand.study.schema import Study

_MOST_FILES = 5
_MOST_LINES = 30
_WIDEST = 140
_MOST_MATCHED = 2000


def changed_files(folder: Folder, record: Record) -> list[str]:
    """Inputs that were changed, added or removed. The name of a file in a folder of texts is private."""
    registered = archive.files_of(folder.path, record)
    current = archive.digests(folder.inputs)
    return [name for name in registered | current if registered.get(name) != current.get(name)]


def changed_inputs(folder: Folder, record: Record) -> list[str]:
    """As `changed_files`, but fit to publish: a folder of texts stands for the files in it."""
    public = {*archive.listed_inputs(folder), *record.inputs}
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
    registered, changed = archive.files_of(folder.path, record), changed_files(folder, record)
    lines = []
    for name in changed[:_MOST_FILES]:
        old = archive.fetch(folder.path, registered[name]) if name in registered else b""
        lines += [f"--- {name}, " + (f"kept as {archive.name_of(registered[name])}" if name in registered else "new")]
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
