"""A swap's checked rewrites as a file, so that a later study need not pay for them again."""

from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from otherhand.records.calls import Ending
from otherhand.records.errors import InputError
from otherhand.records.files import write_atomically
from otherhand.records.texts import Defect, DefectKind, Rewriting, Text
from otherhand.study.folder import Folder
from otherhand.study.stages.drafting import Outcome

REWRITES_FILE = "checked-rewrites.jsonl"


class _Line(BaseModel):
    """One writer's rewrite of one item. Failures are kept, so that a later study excludes the same items."""

    item: str
    model: str
    original: str
    rewrite: str
    failed: tuple[DefectKind | Ending, ...]
    repaired: bool
    meaning_rejected: bool
    meaning_checked: bool


def save_rewrites(folder: Folder, originals: Sequence[Text], rewriting: Rewriting | None) -> None:
    """Write `REWRITES_FILE`, unless the study reads a file of that name."""
    if not (rewriting and rewriting.outcomes) or REWRITES_FILE in folder.inputs:
        return
    sources = {text.item: text.body for text in originals}
    bodies = {(text.item, text.writer): text.body for text in (*rewriting.texts, *rewriting.rejected)}
    failures = {(exclusion.item, exclusion.writer): exclusion.kinds for exclusion in rewriting.exclusions}
    lines = (
        _Line(
            item=made.item,
            model=folder.study.models[made.writer].id,
            original=sources[made.item],
            rewrite=bodies.get((made.item, made.writer), ""),
            failed=failures.get((made.item, made.writer), ()),
            repaired=made.repaired,
            meaning_rejected=made.meaning_rejected,
            meaning_checked=made.meaning_checked,
        )
        for made in rewriting.outcomes
    )
    write_atomically(folder.path / REWRITES_FILE, "".join(f"{line.model_dump_json()}\n" for line in lines).encode())


def earlier_rewrites(folder: Folder) -> dict[tuple[str, str], Outcome]:
    """What `rewrite.reuse` holds for this study's writers, by the writer's key and the original text."""
    study = folder.study
    if not (study.rewrite and (name := study.rewrite.reuse)):
        return {}
    found: dict[tuple[str, str], Outcome] = {}
    for number, source in enumerate(folder.text(name).split("\n"), 1):
        if not source.strip():
            continue
        try:
            line = _Line.model_validate_json(source)
        except ValidationError:
            remedy = f"Copy {REWRITES_FILE} from the earlier study's folder; `otherhand report` writes it there."
            raise InputError(f"{name}, line {number}", "this is not a checked rewrite", remedy) from None
        defects = tuple(Defect(kind, "it failed in the earlier study") for kind in line.failed)
        outcome = Outcome(line.rewrite, defects, 0, line.repaired, line.meaning_rejected, line.meaning_checked)
        writers = [key for key in study.writers if study.models[key].id == line.model]
        if writers[1:]:
            problem = f"{writers[0]} and {writers[1]} have the same id, so their rewrites cannot be told apart"
            raise InputError(name, problem, "Leave out rewrite.reuse.")
        found |= {(key, line.original): outcome for key in writers}
    return found
