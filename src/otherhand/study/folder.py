"""A study folder, read once: the study, the files that it names, and its models' lineage."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from otherhand.records.calls import Model
from otherhand.records.errors import InputError
from otherhand.records.lineage import NO_FAMILY, Lineage, resolve
from otherhand.study.prompts import Prompt, built_in_prompts, compile_prompt
from otherhand.study.schema.study_file import STUDY_FILE, Study, parse

JUDGMENTS_FILE = "judgments.csv"
REPORT_FILE = "report.html"
PILOT_FOLDER = "pilot"
MAX_STUDY_BYTES = 1_000_000
MAX_INPUT_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Folder:
    path: Path
    study: Study
    inputs: Mapping[str, bytes]
    """The study file and every file that it names, by relative path with forward slashes."""
    prompts: Mapping[str, str] = field(default_factory=built_in_prompts)
    """The built-in templates, by name."""

    @property
    def models(self) -> dict[str, Model]:
        return {key: section.model() for key, section in self.study.models.items()}

    @property
    def callable_models(self) -> dict[str, Model]:
        """Every model that a call can name: those declared, and each judge with the settings that it judges with."""
        study, models = self.study, self.models
        for judge in study.judge.readers:
            own = study.judge.settings.get(judge)
            judging = replace(models[judge], **own.model_dump(exclude_none=True)) if own else models[judge]
            models[study.judge_key(judge)] = judging
            for arm in study.edits:
                if arm.effort:
                    models[study.judge_key(judge, arm)] = replace(judging, effort=arm.effort)
        return models

    @property
    def lineage(self) -> Lineage:
        return self.lineage_with((), {})

    def lineage_with(self, names: Iterable[str], families: Mapping[str, str | None]) -> Lineage:
        """The lineage of the study's models, and of other names such as the writers in its texts file."""
        models = self.study.models
        ids = {name: name for name in names} | {key: section.id for key, section in models.items()}
        declared = {name: family or NO_FAMILY for name, family in families.items() if name not in models}
        declared |= {key: section.family for key, section in models.items() if section.family}
        return resolve(ids, declared, self.study.procedure)

    def text(self, name: str) -> str:
        return _decode(self.inputs[Path(name).as_posix()], name)

    def prompt(self, name: str, override: str | None = None) -> Prompt:
        """The built-in template `name`, or the study's own file `override`, as a function of its variables."""
        return compile_prompt(self.text(override) if override else self.prompts[name], override or f"{name}.md")

    def examples(self, name: str) -> list[list[str]]:
        """The worked examples in a built-in template: one a paragraph, each as its lines."""
        return [example.split("\n") for example in self.prompt(name)().split("\n\n")]


def load(directory: str | os.PathLike[str]) -> Folder:
    path = Path(directory)
    if path.name == STUDY_FILE and path.is_file():
        path = path.parent
    if not (path / STUDY_FILE).is_file() and (path / "SHA256SUMS").is_file():
        remedy = f"Its report is {REPORT_FILE}, and `otherhand verify {path}` checks it."
        raise InputError(path, "this is a published bundle, not a study folder", remedy)
    if not (path / STUDY_FILE).is_file():
        raise InputError(path, f"there is no {STUDY_FILE} here", f"`otherhand init {path}` starts a study.")
    inputs = dict(_read(path, STUDY_FILE, MAX_STUDY_BYTES))
    study, named = parse(_decode(inputs[STUDY_FILE], STUDY_FILE))
    for name in named:
        inputs.update(_read(path, name, MAX_INPUT_BYTES, may_be_folder=bool(study.texts and name == study.texts.file)))
    if overwritten := [name for name in inputs if name.casefold() in (JUDGMENTS_FILE, REPORT_FILE, "findings.json")]:
        raise InputError(overwritten[0], "a run writes its own results under this name", "Rename your file.")
    folder = Folder(path, study, inputs)
    for rubric in filter(None, (study.judge.rubric, *(arm.rubric for arm in study.edits))):
        if not folder.text(rubric).strip():
            raise InputError(rubric, "the rubric is empty", "Say in it what the judges are to look for.")
    return folder


def _read(root: Path, name: str, limit: int, *, may_be_folder: bool = False) -> Iterator[tuple[str, bytes]]:
    path = root / name
    # Whatever is read here may be sent to a server that the same study file names.
    if Path(name).is_absolute() or ".." in Path(name).parts or not path.resolve().is_relative_to(root.resolve()):
        raise InputError(STUDY_FILE, f"{name} is outside the study folder", "Copy it in, and give its path from there.")
    if may_be_folder and path.is_dir():
        for member in sorted(path.rglob("*")):
            if member.is_file() and not member.name.startswith("."):
                yield from _read(root, member.relative_to(root).as_posix(), limit)
    elif not path.is_file():
        raise InputError(STUDY_FILE, f"there is no file {name} in {root}", "Add it, or correct its name.")
    elif path.stat().st_size > limit:
        raise InputError(path, f"the file is over the limit of {limit // 10**6:,} MB", "Is it the right file?")
    else:
        yield Path(name).as_posix(), path.read_bytes()


def _decode(content: bytes, name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(name, f"byte {error.start + 1} is not UTF-8", "Save the file as UTF-8.") from None
