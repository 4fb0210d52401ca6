"""`sheet` and `humans`: people's ratings, set beside the judges'."""

import math
import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import polars as pl

from otherhand.analysis.contrasts import with_nulls
from otherhand.analysis.findings import analyse
from otherhand.analysis.humans import FEWEST_LABELLED, prompts_to_label
from otherhand.analysis.remedies import leading_effect
from otherhand.api.audit import audit
from otherhand.api.outputs import Output, checked_outputs, write_reports
from otherhand.api.publishing import write_results
from otherhand.archive.frozen import in_force
from otherhand.archive.replay import replay
from otherhand.readers.logs.rubrics import without_reply_form
from otherhand.readers.options import Keywords, ReadOptions, flag_of
from otherhand.readers.sources import gather
from otherhand.records.csv_tables import write_csv
from otherhand.records.errors import InputError
from otherhand.records.files import refuse_study_file, write_atomically
from otherhand.reporting.humans import instructions_for
from otherhand.reporting.render.markdown import markdown
from otherhand.reporting.results import Results
from otherhand.study.folder import Folder, load
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.sheets import RATINGS_FILE, Material, Sheet, balanced, with_humans
from otherhand.study.stages.write import prompt_of

_USUAL_TEXTS = 120


def sheet(
    directory: str | os.PathLike[str],
    out: str | os.PathLike[str],
    texts: int | None = None,
    **reading: Unpack[Keywords],
) -> Sheet:
    """Write a sheet for people to fill in to `out`, and their instructions beside it. No model is called.

    `directory` is a study, or a table or log that holds the judged texts, read with the keywords of `audit`. By default
    the sheet has as many texts as the question needs, and at least 120, from at least 30 prompts.
    """
    path, options = Path(out), ReadOptions.of(**reading)
    instructions = path.with_name(f"{path.stem}-instructions.md")
    if texts is not None and texts < 1:
        raise InputError("--texts", f"a sheet cannot hold {texts} texts", "Give a number above zero.")
    if path.suffix.lower() != ".csv":
        raise InputError(path, "the sheet is a CSV file", "End its name with .csv.")
    if path.exists():
        raise InputError(path, "it exists, and may hold ratings", "Choose another name.")
    for output in (path, instructions):
        refuse_study_file(output)

    if folder := _study(directory, options):
        account, judge = replay(folder), folder.study.judge
        if not account.texts:
            raise InputError(directory, "there are no texts to rate yet", f"Start with `otherhand run {directory}`.")
        material, findings = Material.of_study(account), analyse(account.judgments, account.settings, in_detail=False)
        rubrics = [(None, folder.text(judge.rubric).strip()), *judge.dimensions.items()]
    else:
        findings = audit(directory, **reading).findings
        material, rubrics = Material.of_audit(findings.judgments, directory), _rubrics(directory, options)
    if not (subjects := list(material.subjects.values())):
        raise InputError(directory, "holds no pair of texts that was judged", "People rate the pairs that judges saw.")

    settings = findings.settings
    effect = leading_effect(findings.fit, findings.framing, settings, findings.primary)
    prompts = len({prompt_of(subject[0]) for subject in subjects})
    wanted = prompts_to_label(effect, prompts, settings.alpha) if effect else None
    needed = wanted and math.ceil(wanted * len(subjects) / prompts)
    usual = max(_USUAL_TEXTS, math.ceil(FEWEST_LABELLED * len(subjects) / prompts))
    chosen = balanced(subjects, texts or max(needed or 0, usual), material.seed)
    write_csv(material.blank_sheet(chosen), path, bom=True)
    write_atomically(instructions, markdown(instructions_for(path.name, material, rubrics)).encode())
    command = shlex.join(["otherhand", "humans", os.fspath(directory), str(path), *options.arguments()])
    items = len({subject[0].item for subject in chosen})
    shown = material.has_pairs, bool(folder) or any(subject[0].context for subject in chosen), bool(rubrics)
    return Sheet(path, instructions, len(chosen), items, needed, len(subjects), *shown, command)


def humans(
    directory: str | os.PathLike[str],
    *sheets: str | os.PathLike[str],
    html: Output = None,
    markdown: Output = None,
    export: Output = None,
    **reading: Unpack[Keywords],
) -> Results:
    """Read the filled-in sheets, one for each rater, and analyse the judgments again with people as the yardstick.

    A study keeps the ratings, in place of any read before, and its report is rebuilt. For a table or a log, nothing is
    written but the reports that `html`, `markdown` and `export` name.
    """
    paths, options = [Path(sheet) for sheet in sheets], ReadOptions.of(**reading)
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("the sheets", "there must be one for each rater", "Name each filled-in sheet once.")
    outputs = checked_outputs({"html": html, "markdown": markdown, "export": export}, [directory, *paths])
    if folder := _study(directory, options):
        account = replay(folder)
        if account.judgments.rows.is_empty():
            raise InputError(folder.path, "nothing has been judged yet", f"Start with `otherhand run {folder.path}`.")
        write_csv(Material.of_study(account).collect(paths), folder.path / RATINGS_FILE)
        results = write_results(folder, with_humans(account, folder.path))
    else:
        first = audit(directory, **reading)
        material = Material.of_audit(first.judgments, directory)
        rated = material.judgments_by_people(material.collect(paths).iter_rows(named=True))
        findings = analyse(first.judgments, first.settings, {"humans": rated} if rated else {})
        findings = replace(findings, notes=tuple(dict.fromkeys((*findings.notes, *first.notes))))
        results = Results(findings, None, first.sources, first.arguments)
    write_reports(results, outputs)
    return results


def _rubrics(source: str | os.PathLike[str], options: ReadOptions) -> list[tuple[str | None, str]]:
    """Each dimension's rubric, where the file gives one and the same for all of its texts."""
    columns = ["dimension", "rubric"]
    rows = with_nulls(gather([source], options, texts=True).frame, columns).select(columns).drop_nulls("rubric")
    shared = rows.unique(maintain_order=True).filter(pl.len().over("dimension") == 1)
    return [(dimension, without_reply_form(rubric)[0]) for dimension, rubric in shared.rows()]


def _study(source: str | os.PathLike[str], options: ReadOptions) -> Folder | None:
    """None for a table, a log, or a folder of logs."""
    if Path(source).name != STUDY_FILE and not (Path(source) / STUDY_FILE).exists():
        return None
    if given := [name for name, value in options.given.items() if value is not None]:
        raise InputError(flag_of(given[0]), "is for reading a table or a log, and this is a study", "Leave it out.")
    return in_force(load(source))
