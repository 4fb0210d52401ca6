"""`init` and `demo`: start a study folder."""

import os
import secrets
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from otherhand.api.audit import audit
from otherhand.api.running import run
from otherhand.archive.chain import keep_bytes
from otherhand.providers.local import is_downloaded, require_extra
from otherhand.readers.options import Keywords, ReadOptions
from otherhand.records.errors import InputError
from otherhand.records.results import Shown
from otherhand.reporting.document import Block, Command, Paragraph
from otherhand.reporting.results import Results
from otherhand.reporting.starting import proposal
from otherhand.runner.options import OnProgress
from otherhand.study.folder import load
from otherhand.study.schema.study_file import STUDY_FILE

if TYPE_CHECKING:
    from otherhand.planning.second_opinion import Proposal

TEMPLATES = ("swap", "framing", "panel")


@dataclass(frozen=True)
class Started(Shown):
    directory: Path
    files: tuple[str, ...]
    proposal: "Proposal | None" = None

    def screen(self) -> list[Block]:
        wrote = f"Wrote {', '.join(self.files)} in {self.directory}."
        commands = [Command(shlex.join(["otherhand", verb, str(self.directory)])) for verb in ("plan", "run")]
        if not self.proposal:
            return [Paragraph(f"{wrote} Name your models in study.toml, then:"), *commands]
        return [*proposal(self.proposal), Paragraph(f"{wrote} Check the judges in study.toml, then:"), *commands]


def init(
    directory: str | os.PathLike[str], template: str | None = None, sources: Any = (), **reading: Unpack[Keywords]
) -> Started:
    """Write a template, which lacks only the ids of its models.

    With `sources` (evaluation logs, or tables with texts, read as `audit` reads them), a second opinion on them.
    """
    if sources := sources if isinstance(sources, list | tuple) else [sources]:
        return _follow_up(Path(directory), template, sources, ReadOptions.of(**reading))
    if given := ReadOptions.of(**reading).arguments():
        raise InputError(given[0], "it says how to read the files given with --from", "Add --from, or leave it out.")
    template = template or "swap"
    if template not in TEMPLATES:
        raise InputError("--template", f"there is no template {template!r}", f"Choose from {', '.join(TEMPLATES)}.")
    members = (files("otherhand") / "templates" / template).iterdir()
    contents = {member.name: member.read_bytes() for member in members if member.is_file()}
    secret = f'order_secret = "{secrets.token_hex(16)}"  # never published: it hides which item came when'
    contents[STUDY_FILE] = contents[STUDY_FILE].replace(b"\nseed = 1", b"\nseed = 1\n" + secret.encode())
    return start(Path(directory), contents)


def _follow_up(directory: Path, template: str | None, sources: Sequence[Any], options: ReadOptions) -> Started:
    from otherhand.planning.second_opinion import propose, study_files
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


_TEMPLATES = Path(str(files("otherhand") / "templates"))
RECORDED = _TEMPLATES / "demo-judgments.csv"
HANDS = "smollm,granite"
_MEGABYTES = {"smollm": 727, "granite": 715, "olmo": 2980}


def demo(
    directory: str | os.PathLike[str] = "demo-study",
    *,
    on_start: Callable[[str], None] = print,
    on_progress: OnProgress = lambda _: None,
) -> Results:
    """Write the demo study unless it is there already, and run it. `on_start` is first told the download's size."""
    require_extra("otherhand demo")
    path, template = Path(directory), load(_TEMPLATES / "demo")
    if not (path / STUDY_FILE).exists():
        start(path, template.inputs)
    # Any other study might call a paid model, which nobody expects of a demo.
    if load(path).models != template.models:
        raise InputError(path, "it holds a study on other models", f"Name a new folder, or `otherhand run {path}`.")
    lacking = sum(size for key, size in _MEGABYTES.items() if not is_downloaded(template.models[key]))
    state = f"{lacking / 1000:.1f} GB of that will now be downloaded" if lacking else "All are downloaded already"
    total = sum(_MEGABYTES.values()) / 1000
    on_start(f"The demo needs no key. It runs three Hugging Face models, {total:.1f} GB in all. {state}.")
    return run(path, on_progress=on_progress)


def recorded() -> Results:
    """An audit of the judgments from one run of the demo. It needs no model, and no torch."""
    return audit(RECORDED, pair=HANDS, test="sign_flip")
