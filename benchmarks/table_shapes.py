"""The CPU time to read each shape of table, at one size and at ten times that."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import print_table
from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions

MODELS = ["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro", "llama-3.3-70b", "qwen3-32b"]
SIZES = (100_000, 1_000_000)


def ratings(rows: int) -> pl.DataFrame:
    shape, draw = (rows // 25, 5, 5), np.random.default_rng(0)
    item, writer, judge = np.indices(shape).reshape(3, -1)
    scores = (3 + draw.normal(size=(*shape[:2], 1)) + draw.normal(0, 0.6, shape)).round().clip(1, 5).astype(int)
    names = pl.Series(MODELS)
    return pl.DataFrame({"item": item, "writer": names[writer], "judge": names[judge], "score": scores.ravel()})


def shapes(table: pl.DataFrame) -> dict[str, tuple[pl.DataFrame, dict]]:
    score, in_list = pl.col("score"), ("item", "judge")
    ranks = table.with_columns(score=score.rank("ordinal").over(in_list))
    lists = ranks.group_by(in_list).agg(order=pl.col("writer").sort_by("score"))
    described = table.with_columns(
        text=pl.format("**Answer** {} by {}", "item", "writer"),
        context=pl.format("Question {}?", pl.col("item") // 2),
        category=pl.col("item") % 4,
        truth=pl.col("item") % 2,
        status=pl.lit("ok"),
    )
    by_both = table.select("item", "score", name=pl.format("{}_x_{}", "judge", "writer")).pivot("name", values="score")
    return {
        "One row for each rating": (table, {}),
        "With text, context, group, truth and status": (described, {}),
        "Scores such as 4/5": (table.with_columns(score=pl.format("{}/5", score)), {}),
        "A column for each writer": (table.pivot("writer", values="score"), {}),
        "A column for each judge and writer": (by_both, {}),
        "A rank for each text": (ranks, {"lower_is_better": True}),
        "A ranking in each row": (lists.select(*in_list, ranking=pl.col("order").list.join(" > ")), {}),
        "The best of five": (lists.select(*in_list, best=pl.col("order").list.first()), {"candidates": MODELS}),
        "One of two lists in a JSON file": (table, {"sheet": "final"}),
    }


def seconds(table: pl.DataFrame, options: dict, folder: Path) -> float:
    if "sheet" in options:
        path = folder / "table.json"
        path.write_text(f'{{"pilot": {json.dumps(table.head().to_dicts())}, "final": {table.write_json()}}}')
    else:
        table.write_csv(path := folder / "table.csv")
    start = time.process_time()
    read_judgments([path], ReadOptions.of(**options), texts=True)
    return time.process_time() - start


def main() -> None:
    small, large = (shapes(ratings(size)) for size in SIZES)
    with tempfile.TemporaryDirectory() as folder:
        rows = ([name, *(f"{seconds(*each[name], Path(folder)):.2f}" for each in (small, large))] for name in small)
        print_table(["Shape", *(f"{size:,} scores, CPU s" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
