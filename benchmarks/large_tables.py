"""The tables on which the audit is timed."""

import numpy as np
import polars as pl

from otherhand.planning.simulator import Judge, Scenario, Writer, simulate

MAKERS = ("gpt", "claude", "gemini", "llama", "qwen", "mistral", "deepseek", "grok")


def ratings(rows: int) -> pl.DataFrame:
    """Eight models, each of its own family, all rating each other on five classes."""
    judges = [
        Judge(f"model-{f}", f, 0.1 * n - 0.3, 0.6 + 0.07 * n, bias=0.3 * (n % 2)) for n, f in enumerate("ABCDEFGH")
    ]
    writers = [Writer(judge.name, judge.family, 0.7 - 0.2 * n) for n, judge in enumerate(judges)]
    table = simulate(Scenario(tuple(judges), tuple(writers), rows // len(judges) ** 2), np.random.default_rng(0)).rows
    families = {f"{c}_family": pl.col(c).cast(pl.String).str.tail(1).str.to_lowercase() for c in ("judge", "writer")}
    return table.with_columns(pl.col("score").cast(pl.Int8), **families)


def votes(rows: int, writers: int = 250, judges: int = 4) -> pl.DataFrame:
    """An arena. Each item is one pair of texts, on which every judge votes, in an order drawn at random."""
    rng, items = np.random.default_rng(0), rows // judges
    item, judge = np.repeat(np.arange(items), judges), np.tile(np.arange(judges), items)
    one = rng.integers(writers, size=items)
    pair = np.array([one, (one + rng.integers(1, writers, items)) % writers])
    quality = (rng.normal(0, 0.6, writers)[pair] + rng.normal(size=pair.shape))[:, item]
    seen = (0.7 + 0.15 * judge) * quality + 0.3 * (pair[:, item] % len(MAKERS) == judge)
    shown = np.where(rng.random(len(item)) < 0.5, [[0], [1]], [[1], [0]])
    lead = np.subtract(*np.take_along_axis(seen, shown, 0)) + 0.15 + rng.normal(0, 0.8, len(item))
    names, (first, second) = _names(writers), np.take_along_axis(pair[:, item], shown, 0)
    winner = pl.Series(["model_b", "tie", "model_a"])[np.digitize(lead, [-0.2, 0.2])]
    columns = {"model_a": names[first], "model_b": names[second], "winner": winner}
    return pl.DataFrame({"item": item, "judge": names[judge], **columns})


def crowd(rows: int, models: int = 500, texts: int = 5, readers: int = 5) -> pl.DataFrame:
    """Many models that all write and judge. Each item has a few texts and a few judges, drawn at random."""
    rng, items = np.random.default_rng(0), rows // (texts * readers)
    writer, judge = (rng.random((items, models)).argsort()[:, :size] for size in (texts, readers))
    quality = rng.normal(0, 0.6, models)[writer] + rng.normal(size=writer.shape)
    item, text, turn = np.indices((items, texts, readers)).reshape(3, -1)
    writer, judge = writer[item, text], judge[item, turn]
    raw = 3 + rng.normal(0, 0.4, models)[judge] + rng.uniform(0.5, 1.1, models)[judge] * quality[item, text]
    raw += 0.3 * (writer % len(MAKERS) == judge % len(MAKERS)) + rng.normal(0, 0.5, len(item))
    names, score = _names(models), np.clip(raw.round(), 1, 5).astype(int)
    return pl.DataFrame({"item": item, "writer": names[writer], "judge": names[judge], "score": score})


def _names(count: int) -> pl.Series:
    return pl.Series([f"{MAKERS[n % len(MAKERS)]}-{n // len(MAKERS) + 1}" for n in range(count)])
