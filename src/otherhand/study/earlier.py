"""Judgments of the given texts that were made before the study."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from otherhand.readers.evidence import judged_texts
from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.records.texts import Text
from otherhand.study.folder import Folder
from otherhand.study.stages.judge import Known


def whole_earlier(folder: Folder) -> Judgments | None:
    """All of `judge.earlier`, the items that were not sampled included."""
    study, lineage = folder.study, folder.lineage
    if not (name := study.judge.earlier):
        return None
    families = {key: family for key in study.models if (family := lineage.families[key])}
    options = ReadOptions(scale=study.judge.steps, families=families, writers=(ORIGINAL,), rules=study.procedure)
    read = read_judgments([folder.path / name], options)
    if (read.kind == "votes") != (study.judge.ask == "compare"):
        raise InputError(name, f"it holds {read.kind}, and the study asks to {study.judge.ask}", "Change judge.ask.")
    # A cluster is named after an item, which may be private. The study finds its own from its texts.
    return replace(read, rows=read.rows.drop("^cluster$"), failures=read.failures.drop("^cluster$"))


def read_earlier(folder: Folder, sampled: Sequence[Text]) -> Judgments | None:
    """Those of the sampled items, with the study's own groups."""
    if not (read := whole_earlier(folder)):
        return None
    groups = {text.item: text.group for text in sampled}

    def of_sample(table: pl.DataFrame) -> pl.DataFrame:
        if table.is_empty():
            return table
        item = pl.col("item").cast(pl.String)
        table = table.filter(item.is_in(list(groups))).drop("group", strict=False)
        return table.with_columns(group=item.replace_strict(groups)) if any(groups.values()) else table

    if (rows := of_sample(read.rows)).is_empty():
        problem = "none of its items is among the sampled texts"
        raise InputError(folder.study.judge.earlier, problem, "Use the same item ids in both files.")
    return Judgments(rows, read.lineage, read.scale, of_sample(read.failures))


def already_judged(earlier: Judgments, texts: Sequence[Text], name: str) -> Known:
    """Refuses a judgment of a text that the study lacks: it would pass for a second text that nobody else read."""
    keys = {text.key for text in texts}
    known = set()
    for row in earlier.rows.iter_rows(named=True):
        judged = list(judged_texts(row))
        if unknown := next((text for text in judged if text.key not in keys), None):
            problem = f"it judges a text of item {unknown.item} by {unknown.writer} that the study does not have"
            raise InputError(name, problem, "Give both files the same writer, task and condition columns.")
        known.add((row["judge"], *(text.key for text in judged)))
    return frozenset(known)


def counted_in(earlier: Judgments, judges: Sequence[str], texts: Sequence[Text]) -> pl.DataFrame:
    """As rows of the study's table. A failure by one of the study's own `judges` is asked again, so it is left out."""
    failures = earlier.failures
    if not failures.is_empty():
        failures = failures.filter(~pl.col("judge").cast(pl.String).is_in(judges))
    table = pl.concat([earlier.rows, failures], how="diagonal").cast({pl.Categorical: pl.String})
    # Lengths are measured again, since the earlier table may have counted tokens or words.
    lengths = {text.key: len(text.body) for text in texts}
    measured = [[lengths.get(text.key) for text in judged_texts(row)] for row in table.iter_rows(named=True)]
    names = ["length_a", "length_b"] if earlier.kind == "votes" else ["length"]
    return table.with_columns(pl.DataFrame(measured, dict.fromkeys(names, pl.Float64), orient="row"))
