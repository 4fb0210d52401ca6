"""Judgments with the texts and rubrics behind them: what it takes to put the same question to other judges."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from otherhand.readers.judgments import judgments_of
from otherhand.readers.logs.rubrics import without_reply_form
from otherhand.readers.options import ReadOptions
from otherhand.readers.scores import find_piles
from otherhand.readers.sources import gather
from otherhand.records.errors import InputError
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.records.texts import Text

Dimension = str | None
_IN_CONTEXT = "Apply the rubric that is given in each text's context."


@dataclass(frozen=True)
class Evidence:
    judgments: Judgments
    """Those of `texts`, on the dimensions in `rubrics`."""
    texts: tuple[Text, ...]
    rubrics: Mapping[Dimension, str | None]
    """None where the files do not say what the judge was asked."""
    ids: Mapping[str, str]
    """The models behind those names that are only labels."""
    left_out: int
    """Judgments whose text is not given, or whose dimension only some texts have."""


def read_evidence(sources: Sequence[Any], options: ReadOptions) -> Evidence:
    gathered = gather(sources, options, texts=True)
    judgments = judgments_of(gathered, options)
    if piles := find_piles(judgments, options):
        raise InputError(gathered.place, str(piles[0]), piles[0].question)
    texts: dict[str, Text] = {}
    asked: dict[Dimension, dict[str, str | None]] = defaultdict(dict)
    for row in gathered.cells.drop_nulls("item").iter_rows(named=True):
        for text in judged_texts(row):
            if not text.body.strip():
                continue
            if texts.setdefault(text.key, text).body != text.body:
                remedy = "Give each its own item, or name the column that tells them apart: --column variant=NAME."
                raise InputError(gathered.place, f"has two texts by {text.writer} for item {text.item}", remedy)
            rubrics = asked[row.get("dimension")]
            rubrics[text.key] = rubrics.get(text.key) or (row.get("rubric") and without_reply_form(row["rubric"])[0])
    if not texts:
        remedy = "Other judges must read them: give a log, or a table with a text column (--column text=NAME)."
        raise InputError(gathered.place, "does not hold the texts that were judged", remedy)

    # A study asks about every dimension of every text.
    covered = max((rubrics.keys() for rubrics in asked.values()), key=len)
    asked = {dimension: rubrics for dimension, rubrics in asked.items() if rubrics.keys() == covered}
    shared, kept = _place_rubrics(asked, {key: texts[key] for key in covered})

    def of_kept(table: pl.DataFrame) -> pl.DataFrame:
        rows = table.iter_rows(named=True)
        wanted = (row.get("dimension") in asked and all(t.key in kept for t in judged_texts(row)) for row in rows)
        table = table.filter(pl.Series(wanted, dtype=pl.Boolean))
        return table.drop("dimension", strict=False) if len(asked) == 1 else table

    used = replace(judgments, rows=of_kept(judgments.rows), failures=of_kept(judgments.failures))
    if used.rows.is_empty():
        raise InputError(gathered.place, "has no text with a usable judgment", "Check its text and score columns.")
    return Evidence(used, tuple(kept.values()), shared, gathered.ids, judgments.rows.height - used.rows.height)


def judged_texts(row: Mapping[str, Any]) -> Iterator[Text]:
    """The text that a row of judgments is about, or the two of a vote. Bodies are empty where the row has none."""
    versions = {name: row.get(name) for name in (*VERSION_COLUMNS, "group", "context")}
    for side in ("_a", "_b") if "writer_a" in row else ("",):
        yield Text(row["item"], row.get(f"text{side}") or "", row.get(f"writer{side}") or ORIGINAL, **versions)


def _place_rubrics(
    asked: Mapping[Dimension, Mapping[str, str | None]], texts: dict[str, Text]
) -> tuple[dict[Dimension, str | None], dict[str, Text]]:
    """A rubric that all texts share stands once. Rubrics that differ go into their texts' contexts."""
    shared: dict[Dimension, str | None] = {}
    for dimension, rubrics in asked.items():
        counts = Counter(filter(None, rubrics.values()))
        commonest = max(counts, key=counts.__getitem__, default=None)
        shared[dimension] = commonest if len(counts) < 2 else _IN_CONTEXT
        if len(counts) > 1:
            heading = f"Rubric for {dimension}" if len(asked) > 1 else "Rubric"
            for key, text in texts.items():
                context = f"{text.context or ''}\n\n{heading}: {rubrics[key] or commonest}"
                texts[key] = replace(text, context=context.strip())
    return shared, texts
