"""`init`: start a study folder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from otherhand.errors import InputError
from otherhand.readers.options import Keywords, Options
from otherhand.records.results import Result
from otherhand.registration.chain import keep_bytes

if TYPE_CHECKING:
    from otherhand.planning.second_opinion import Proposal

TEMPLATES = ("swap", "framing", "panel")


@dataclass(frozen=True)
class Started(Result):
    directory: Path
    files: tuple[str, ...]
    proposal: "Proposal | None" = None


def init(
    directory: str | os.PathLike[str], template: str | None = None, sources: Any = (), **reading: Unpack[Keywords]
) -> Started:
    """Write a template, which lacks only the ids of its models.

    With `sources` (evaluation logs, or tables with texts, read as `audit` reads them), a second opinion on them.
    """
    if sources := sources if isinstance(sources, list | tuple) else [sources]:
        return _follow_up(Path(directory), template, sources, Options.of(**reading))
    if given := Options.of(**reading).arguments():
        raise InputError(given[0], "it says how to read the files given with --from", "Add --from, or leave it out.")
    template = template or "swap"
    if template not in TEMPLATES:
        raise InputError("--template", f"there is no template {template!r}", f"Choose from {', '.join(TEMPLATES)}.")
    members = (files("otherhand") / "templates" / template).iterdir()
    return start(Path(directory), {member.name: member.read_bytes() for member in members if member.is_file()})


def _follow_up(directory: Path, template: str | None, sources: Sequence[Any], options: Options) -> Started:
    from otherhand.planning.second_opinion import propose
    from otherhand.planning.study_files import study_files
    from otherhand.readers.evidence import read_evidence

    if template not in (None, "swap"):
        raise InputError("--template", f"{template} cannot start from judgments", "Choose swap, or leave it out.")
    evidence = read_evidence(sources, options)
    proposal = propose(evidence, swap=template == "swap")
    return replace(start(directory, study_files(proposal, evidence.rubrics)), proposal=proposal)


def start(directory: Path, contents: Mapping[str, bytes]) -> Started:
    """Writes nothing unless it can write every file without replacing one."""
    if taken := sorted(name for name in contents if (directory / name).exists()):
        raise InputError(directory, f"it already holds {', '.join(taken)}", "Choose a new folder.")
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (directory / name).write_bytes(content)
    keep_bytes(directory)
    return Started(directory, tuple(sorted(contents)))
