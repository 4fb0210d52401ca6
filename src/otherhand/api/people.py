"""`sheet` and `humans`: people's ratings, set beside the judges'."""

import os
from dataclasses import dataclass
from pathlib import Path

from otherhand.api.publishing import write_results
from otherhand.archive.frozen import in_force
from otherhand.archive.replay import replay
from otherhand.records.csv_tables import write_csv
from otherhand.records.errors import InputError
from otherhand.records.files import write_atomically
from otherhand.records.results import Shown, unexported
from otherhand.reporting.document import Block
from otherhand.reporting.humans import handed_out
from otherhand.reporting.results import Results
from otherhand.study.folder import load
from otherhand.study.sheets import RATINGS_FILE, balanced, blank_sheet, collect, scale_of, with_humans


@dataclass(frozen=True)
class Sheet(Shown):
    path: Path
    instructions: Path
    texts: int
    items: int
    directory: Path = unexported()

    def screen(self) -> list[Block]:
        return list(handed_out(self.directory, self.path, self.instructions, self.texts, self.items))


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
    return Sheet(path, instructions, len(chosen), len({text.item for text in chosen}), Path(directory))


def humans(directory: str | os.PathLike[str], *sheets: str | os.PathLike[str]) -> Results:
    """Read the filled-in sheets, one for each rater, in place of any read before, and rebuild the report."""
    folder, paths = in_force(load(directory)), [Path(sheet) for sheet in sheets]
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("the sheets", "there must be one for each rater", "Name each filled-in sheet once.")
    account = replay(folder)
    if account.judgments.rows.is_empty():
        raise InputError(folder.path, "nothing has been judged yet", f"Start with `otherhand run {folder.path}`.")
    write_csv(collect(paths, account), folder.path / RATINGS_FILE)
    return write_results(folder, with_humans(account, folder.path))
