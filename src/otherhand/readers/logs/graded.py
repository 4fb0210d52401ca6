"""What the log readers give, and how several logs merge into one table."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl
from pydantic import BaseModel, ConfigDict

from otherhand.readers import limits
from otherhand.records.scale import Scale

_LONGEST_NAME = 60
_SENTENCE = re.compile(r"(?<=\D[.!?])(?= +[A-Z])")


class LogEntry(BaseModel):
    """The part of a log's record that we read."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


@dataclass(frozen=True, slots=True)
class Graded:
    """One judgment, with what it would take to ask another judge for the same."""

    item: str
    writer: str
    judge: str | None
    """None where the log does not say."""
    score: float | None
    """None for a failure. For a pair: 1 if `writer`, who was shown first, won, 0 if `rival` did, 0.5 for a tie."""
    text: str | None = None
    rival: str | None = None
    rival_text: str | None = None
    context: str | None = None
    rubric: str | None = None
    scale: Scale | None = None
    task: str | None = None
    """Item ids are unique only within a task."""
    variant: str = "1"
    condition: str | None = None
    dimension: str | None = None
    writer_id: str | None = None
    rival_id: str | None = None
    judge_id: str | None = None
    """The models' ids, where the log knows them by other names."""


def short_name(text: str) -> str:
    """A name for something known only by its text: the same in every file, and different for every text."""
    name = " ".join(text.split())
    if name == text and 0 < len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 13]} {hashlib.sha256(text.encode()).hexdigest()[:12]}"


def between(text: str, start: str, end: str) -> str | None:
    """From the first `start` to the last `end`, so that a text which quotes either is not cut short."""
    inside, found, _ = text.partition(start)[2].rpartition(end)
    return inside.strip() if found else None


def without_reply_form(prompt: str, mark: str) -> str:
    """A grading prompt less the sentences that show its tool's form of reply, which would contradict ours."""
    lines = ("".join(s for s in _SENTENCE.split(line) if mark not in s).strip(" ") for line in prompt.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def common_scale(graded: Sequence[Graded]) -> Scale | None:
    """The scale that holds all the others, if every score is on one."""
    scales = {g.scale for g in graded if g.score is not None}
    widest = max(scales, key=lambda scale: len(scale.labels) if scale else 0, default=None)
    return widest if widest and all(scale and set(scale.labels) <= set(widest.labels) for scale in scales) else None


def model_ids(graded: Sequence[Graded]) -> dict[str, str]:
    named = (pair for g in graded for pair in ((g.writer, g.writer_id), (g.rival, g.rival_id), (g.judge, g.judge_id)))
    return {name: model_id for name, model_id in named if name and model_id}


def log_cells(graded: Sequence[Graded], scale: Scale | None) -> pl.DataFrame:
    """In the form that `read_cells` gives. All must be ratings, or all votes."""
    graded = [g if abs(g.score or 0) < limits.LARGEST_NUMBER else replace(g, score=None) for g in _aligned(graded)]
    votes = graded[0].rival is not None
    sides = {"_a": ("writer", "text"), "_b": ("rival", "rival_text")} if votes else {"": ("writer", "text")}
    labels = dict(zip(scale.values, scale.labels, strict=True)) if scale else {}

    def column(field: str, dtype: pl.DataType) -> pl.Series:
        return pl.Series([getattr(g, field) for g in graded], dtype=dtype)

    optional = {field: column(field, pl.Categorical()) for field in ("variant", "condition", "dimension")}
    return pl.DataFrame(
        {
            **{field: column(field, pl.Categorical()) for field in ("item", "judge")},
            **{f"writer{side}": column(writer, pl.Categorical()) for side, (writer, _) in sides.items()},
            **{field: values for field, values in optional.items() if values.n_unique() > 1},
            **{f"text{side}": column(text, pl.String()) for side, (_, text) in sides.items()},
            **{field: column(field, pl.String()) for field in ("context", "rubric")},
            "score": pl.Series([None if g.score in labels else g.score for g in graded], dtype=pl.Float64),
            "word": pl.Series([None if g.score is None else labels.get(g.score) for g in graded], dtype=pl.Categorical),
            "error": pl.Series(["error" if g.score is None else None for g in graded], dtype=pl.Categorical),
        }
    ).with_columns(pl.col(f"text{side}").str.len_chars().cast(pl.Float64).alias(f"length{side}") for side in sides)


def _aligned(graded: Sequence[Graded]) -> list[Graded]:
    """Make names mean the same in every log.

    Two runs of one model wrote different texts, which become variants. Two scorers that put the same rubric to
    different judges are one dimension, whatever they were called.
    """
    many_tasks = len({g.task for g in graded}) > 1
    versions: dict[object, dict[str, int]] = defaultdict(dict)
    dimensions: dict[object, str | None] = {}
    aligned = []
    for g in graded:
        item = f"{g.task}/{g.item}" if many_tasks and g.task else g.item
        run = 1
        if g.text is not None and g.rival is None:
            texts = versions[item, g.writer, g.condition, g.variant]
            run = texts.setdefault(g.text, len(texts) + 1)
        dimension = dimensions.setdefault((item, g.rubric), g.dimension) if g.rubric else g.dimension
        aligned.append(
            replace(g, item=item, variant=g.variant if run == 1 else f"{g.variant}.{run}", dimension=dimension)
        )
    return aligned
