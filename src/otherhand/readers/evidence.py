"""Judgments with the texts and rubrics behind them: what it takes to put the same question to other judges."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from otherhand.readers.failure_codes import find_piles
from otherhand.readers.judgments import judgments_of
from otherhand.readers.logs.rubrics import StatedScale, stated_scale, without_reply_form
from otherhand.readers.options import ReadOptions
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
    """Without their reply forms. None where the files do not say what the judge was asked."""
    cut: tuple[str, ...]
    """The sentences of the grading prompts that were taken out or shortened."""
    scale: StatedScale | None
    """The one that every grading prompt states, if the scores fit it."""
    prompts: Mapping[str, str]
    """What a log called each of its prompts, by the neutral name that stands for it in `texts` and `judgments`."""
    ids: Mapping[str, str]
    """The models behind those names that are only labels."""
    left_out: int
    """Judgments whose text or rubric is not given, or whose dimension only some texts have."""


def read_evidence(sources: Sequence[Any], options: ReadOptions) -> Evidence:
    gathered = gather(sources, options, texts=True)
    judgments = judgments_of(gathered, options)
    if judgments.lower_is_better and not judgments.scale:
        raise InputError("--lower-is-better", "new judges need the scale too", "Add its ends, as in --scale 1,5.")
    if piles := find_piles(judgments, options):
        raise InputError(gathered.place, str(piles[0]), piles[0].question)
    # A log's label for a prompt is often the prompt itself, which is not the user's to publish unawares.
    labels = [] if "condition" in judgments.roles else judgments.names("condition")
    neutral = {label: f"prompt {number}" for number, label in enumerate(labels, 1)}
    texts, asked = _asked(gathered.place, _renamed(gathered.frame, neutral))

    # A study asks about every dimension of every text.
    covered = max((rubrics.keys() for rubrics in asked.values()), key=len)
    asked = {dimension: rubrics for dimension, rubrics in asked.items() if rubrics.keys() == covered}
    prompts = [dict.fromkeys(filter(None, rubrics.values())) for rubrics in asked.values()]
    # Where rubrics differ, there is no telling which a text without one was graded by.
    varied = [rubrics for rubrics, different in zip(asked.values(), prompts, strict=True) if len(different) > 1]
    texts = {key: texts[key] for key in covered if all(rubrics[key] for rubrics in varied)}
    _require_questions(gathered.place, texts, options)
    cleaned = {prompt: without_reply_form(prompt) for different in prompts for prompt in different}
    shared, kept = _place_rubrics(asked, {prompt: rubric for prompt, (rubric, _) in cleaned.items()}, texts)
    if None in shared and "dimension" in options.wide:  # Its name tells the chosen score from the logs' others.
        shared = {gathered.dimensions[0]: shared[None]}

    def of_kept(table: pl.DataFrame) -> pl.DataFrame:
        table = _renamed(table, neutral)
        rows = table.iter_rows(named=True)
        wanted = (row.get("dimension") in asked and all(t.key in kept for t in judged_texts(row)) for row in rows)
        table = table.filter(pl.Series(wanted, dtype=pl.Boolean))
        return table.drop("dimension", strict=False) if len(asked) == 1 else table

    used = replace(judgments, rows=of_kept(judgments.rows), failures=of_kept(judgments.failures))
    if used.rows.is_empty():
        raise InputError(gathered.place, "has no text with a usable judgment", "Check its text and score columns.")
    _require_one_scale(gathered.place, used, dict(zip(asked, prompts, strict=True)))
    return Evidence(
        used,
        tuple(kept.values()),
        shared,
        cut=tuple(dict.fromkeys(sentence for _, cut in cleaned.values() for sentence in cut)),
        scale=stated_scale(cleaned, used.rows["score"].unique().to_list()) if all(prompts) else None,
        prompts={name: label for label, name in neutral.items()},
        ids=gathered.ids,
        left_out=judgments.rows.height - used.rows.height,
    )


def judged_texts(row: Mapping[str, Any]) -> Iterator[Text]:
    """The text that a row of judgments is about, or the two of a vote. Bodies are empty where the row has none."""
    versions = {name: row.get(name) for name in (*VERSION_COLUMNS, "group", "context")}
    for side in ("_a", "_b") if "writer_a" in row else ("",):
        yield Text(row["item"], row.get(f"text{side}") or "", row.get(f"writer{side}") or ORIGINAL, **versions)


def _renamed(table: pl.DataFrame, conditions: Mapping[str, str]) -> pl.DataFrame:
    if not conditions or "condition" not in table.columns:
        return table
    return table.with_columns(pl.col("condition").cast(pl.String).replace(dict(conditions)))


def _asked(place: str, cells: pl.DataFrame) -> tuple[dict[str, Text], dict[Dimension, dict[str, str | None]]]:
    """The texts by their keys, and for each dimension the grading prompt of each text."""
    texts: dict[str, Text] = {}
    asked: dict[Dimension, dict[str, str | None]] = defaultdict(dict)
    for row in cells.drop_nulls("item").iter_rows(named=True):
        for text in judged_texts(row):
            if not text.body.strip():
                continue
            known = texts.setdefault(text.key, text)
            if known.body != text.body:
                remedy = "Give each its own item, or name the column that tells them apart: --column variant=NAME."
                raise InputError(place, f"has two texts by {text.writer} for item {text.item}", remedy)
            texts[text.key] = known if known.context else text
            rubrics = asked[row.get("dimension")]
            rubrics[text.key] = rubrics.get(text.key) or row.get("rubric")
    if not texts:
        remedy = "Other judges must read them: give a log, or a table with a text column (--column text=NAME)."
        raise InputError(place, "does not hold the texts that were judged", remedy)
    return texts, asked


def _require_questions(place: str, texts: Mapping[str, Text], options: ReadOptions) -> None:
    lacking = [text for text in texts.values() if not (text.context or "").strip()]
    if lacking and options.columns.get("context") != "":
        problem = (
            f"does not hold the question that {len(lacking):,} of its {len(texts):,} texts answer (item "
            f"{lacking[0].item}, for one), so new judges would grade answers without their questions"
        )
        remedy = "Name its column with --column context=NAME. If the texts answer no question, add --column context=."
        raise InputError(place, problem, remedy)


def _require_one_scale(place: str, judgments: Judgments, prompts: Mapping[Dimension, Collection[str]]) -> None:
    """A study rates all of its dimensions on one scale."""
    ends = {}
    for dimension, stated in prompts.items() if len(prompts) > 1 else ():
        scores = judgments.rows.filter(pl.col("dimension") == dimension)["score"].unique().to_list()
        if scores and (scale := stated_scale(stated, scores)):
            ends[f"{scale.steps[0]:g} to {scale.steps[-1]:g}"] = dimension
    if len(ends) > 1:
        problem = "has scores on different scales: " + " and ".join(f"{name} ({span})" for span, name in ends.items())
        raise InputError(place, problem, "Start a study for each, choosing its scores with --dimension-columns.")


def _place_rubrics(
    asked: Mapping[Dimension, Mapping[str, str | None]], rubric_of: Mapping[str, str], texts: dict[str, Text]
) -> tuple[dict[Dimension, str | None], dict[str, Text]]:
    """A rubric that all texts share stands once. Rubrics that differ go into their texts' contexts."""
    shared: dict[Dimension, str | None] = {}
    for dimension, prompts in asked.items():
        rubrics = {key: rubric_of[prompt] for key, prompt in prompts.items() if prompt}
        different = set(rubrics.values())
        shared[dimension] = next(iter(different), None) if len(different) < 2 else _IN_CONTEXT
        if len(different) > 1:
            heading = f"Rubric for {dimension}" if len(asked) > 1 else "Rubric"
            for key, text in texts.items():
                texts[key] = replace(text, context=f"{text.context or ''}\n\n{heading}: {rubrics[key]}".strip())
    return shared, texts
