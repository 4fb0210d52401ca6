"""`sheet`: a blinded, balanced subset of a study's texts for people to rate."""

import os
from dataclasses import dataclass
from pathlib import Path

from otherhand.design.sheet import balanced
from otherhand.errors import InputError
from otherhand.pipeline.replay import replay
from otherhand.pipeline.sheets import blank_sheet, scale_of
from otherhand.records.results import Result
from otherhand.registration.frozen import in_force
from otherhand.store.files import write_atomically
from otherhand.store.tables import write_csv
from otherhand.study.folder import load


@dataclass(frozen=True)
class Sheet(Result):
    path: Path
    instructions: Path
    texts: int
    items: int


def sheet(directory: str | os.PathLike[str], out: str | os.PathLike[str], texts: int = 120) -> Sheet:
    """Write the sheet to `out`, and the raters' instructions beside it. No model is called."""
    folder, path = in_force(load(directory)), Path(out)
    study, instructions = folder.study, path.with_name(f"{path.stem}-instructions.md")
    labels = scale_of(study).labels
    if texts < 1:
        raise InputError("--texts", f"a sheet cannot hold {texts} texts", "Give a number above zero.")
    if path.suffix.lower() != ".csv":
        raise InputError(path, "the sheet is a CSV file", "End its name with .csv.")
    if path.exists():
        raise InputError(path, "it exists, and may hold ratings", "Choose another name.")
    chosen = balanced([text for text in replay(folder).texts if text.arm is None], texts, study.seed)
    if not chosen:
        raise InputError(folder.path, "there are no texts to rate yet", f"Start with `otherhand run {folder.path}`.")
    write_csv(blank_sheet(chosen, study), path, bom=True)
    rubric = folder.text(study.judge.rubric).strip()
    words = folder.prompt("sheet")(sheet=path.name, labels=labels, dimensions=study.judge.dimensions, rubric=rubric)
    write_atomically(instructions, f"{words}\n".encode())
    return Sheet(path, instructions, len(chosen), len({text.item for text in chosen}))
