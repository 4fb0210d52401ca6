"""Judgments of the given texts that were made before the study."""

from collections.abc import Sequence

import polars as pl

from otherhand.errors import InputError
from otherhand.lineage import ORIGINAL
from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import Options
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.texts import Text
from otherhand.stages.judge import Known
from otherhand.study.folder import Folder


def read_earlier(folder: Folder, name: str, sampled: Sequence[Text]) -> Judgments:
    """Those of the sampled items, with the study's own groups."""
    study, lineage = folder.study, folder.lineage
    families = {key: family for key in study.models if (family := lineage.families[key])}
    read = read_judgments([folder.path / name], Options(scale=study.judge.steps, families=families))
    if (read.kind == "votes") != (study.judge.ask == "compare"):
        raise InputError(name, f"it holds {read.kind}, and the study asks to {study.judge.ask}", "Change judge.ask.")
    groups = {text.item: text.group for text in sampled}

    def of_sample(table: pl.DataFrame) -> pl.DataFrame:
        if table.is_empty():
            return table
        item = pl.col("item").cast(pl.String)
        table = table.filter(item.is_in(list(groups))).drop("group", strict=False)
        return table.with_columns(group=item.replace_strict(groups)) if any(groups.values()) else table

    if (rows := of_sample(read.rows)).is_empty():
        raise InputError(name, "none of its items is among the sampled texts", "Use the same item ids in both files.")
    return Judgments(rows, read.lineage, read.scale, of_sample(read.failures))


def already_judged(earlier: Judgments, texts: Sequence[Text], name: str) -> Known:
    """Refuses a judgment of a text that the study lacks: it would pass for a second text that nobody else read."""
    keys = {text.key for text in texts}
    known = set()
    for judge, *judged in zip(earlier.rows["judge"], *_texts(earlier.rows).values(), strict=True):
        if stranger := next((text for text in judged if text.key not in keys), None):
            problem = f"it judges a text of item {stranger.item} by {stranger.writer} that the study does not have"
            raise InputError(name, problem, "Give both files the same writer, task and condition columns.")
        known.add((judge, *(text.key for text in judged)))
    return frozenset(known)


def counted_in(earlier: Judgments, judges: Sequence[str], texts: Sequence[Text]) -> pl.DataFrame:
    """As rows of the study's table. A failure by one of the study's own `judges` is asked again, so it is left out."""
    failures = earlier.failures
    if not failures.is_empty():
        failures = failures.filter(~pl.col("judge").cast(pl.String).is_in(judges))
    table = pl.concat([earlier.rows, failures], how="diagonal").cast({pl.Categorical: pl.String})
    if earlier.kind == "ratings" and "writer" not in table.columns:
        table = table.with_columns(writer=pl.lit(ORIGINAL))
    # Lengths are measured again, since the earlier table may have counted tokens or words.
    lengths = {text.key: len(text.body) for text in texts}
    return table.with_columns(
        pl.Series(side.replace("writer", "length"), [lengths.get(text.key) for text in judged], pl.Float64)
        for side, judged in _texts(table).items()
    )


def _texts(table: pl.DataFrame) -> dict[str, list[Text]]:
    """What each row judged, without its body, by the column that names the writer."""
    rows = table.to_dicts()
    return {
        side: [
            Text(row["item"], "", row.get(side) or ORIGINAL, **{name: row.get(name) for name in VERSION_COLUMNS})
            for row in rows
        ]
        for side in (["writer_a", "writer_b"] if "writer_a" in table.columns else ["writer"])
    }
