"""Small judgment tables, written out by a rule for each score."""

from itertools import product

import polars as pl

from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage


def table(score, scale=None, **columns):
    """Every combination of the columns' values for which `score` gives one. A name's first letter is its family."""
    rows = [dict(zip(columns, values, strict=True)) for values in product(*columns.values())]
    rows = [row | {"score": float(value)} for row in rows if (value := score(**row)) is not None]
    names = {name for column in ("judge", "writer", "writer_a", "writer_b") for name in columns.get(column, ())}
    families = {name: None if name.startswith("human") else name[0] for name in names}
    return Judgments(pl.DataFrame(rows, infer_schema_length=None), Lineage(families), scale)


def peer_rank(shared):
    votes = pl.read_csv(shared / "peer-rank" / "pairwise.csv").select(
        "judge",
        item="question_id",
        writer_a="model_a",
        writer_b="model_b",
        score=pl.col("winner").replace_strict({"a": 1.0, "b": 0.0, "tie": 0.5}),
    )
    makers = {"gpt4": "openai", "gpt35": "openai", "claude": "anthropic", "bard": "google", "vicuna-13b": "meta"}
    return Judgments(votes, Lineage(makers | {"human": None}))
