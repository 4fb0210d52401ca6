"""One small table of ratings, and a way to read it. The expected results of most tests are read off `RATINGS`."""

import numpy as np
import polars as pl

from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions

MODELS = ["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro"]
KEYS = ["item", "writer", "judge"]


def _ratings(items=40):
    """Scores from 1 to 5 that share each text's quality."""
    draw = np.random.default_rng(4)
    scores = 3 + draw.normal(0, 1.1, (items, 3, 1)) + draw.normal(0, 0.6, (items, 3, 3))
    rows = [(f"q{i}", MODELS[w], MODELS[j], s) for (i, w, j), s in np.ndenumerate(scores.round().clip(1, 5))]
    return pl.DataFrame(rows, [*KEYS, "score"], orient="row")


RATINGS = _ratings()
OF_FIRST_JUDGE = pl.col("judge") == MODELS[0]


def read(*frames, texts=False, keep=False, **options):
    return read_judgments(frames, ReadOptions.of(**options), texts=texts, keep=keep)


def ratings_in(table):
    return sorted((table if isinstance(table, pl.DataFrame) else table.rows).select(*KEYS, "score").rows())


def votes_in(judgments):
    """Each vote as item, judge, the two writers by name, and the first of those's share."""
    rows = judgments.rows.select("item", "judge", "writer_a", "writer_b", "score").rows()
    return sorted((i, j, a, b, s) if a < b else (i, j, b, a, 1 - s) for i, j, a, b, s in rows)
