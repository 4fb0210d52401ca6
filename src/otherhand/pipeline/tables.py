"""A study's readings as a judgment table."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from otherhand.lineage import Lineage
from otherhand.pipeline.lengths import relative_lengths
from otherhand.records.judgments import NUMBER_COLUMNS, VERSION_COLUMNS, Judgments
from otherhand.records.readings import Reading
from otherhand.records.scale import Scale


def readings_table(readings: Sequence[Reading], *, pairs: bool = False) -> pl.DataFrame:
    """One row a reading, with `score` and `error`, and only those optional columns that say something."""
    sides = {"_a": [r.text for r in readings], "_b": [r.second or r.text for r in readings]}
    sides = sides if pairs else {"": sides["_a"]}
    needed: dict[str, Sequence[object]] = {
        "item": [r.text.item for r in readings],
        **{f"writer{side}": [text.writer for text in texts] for side, texts in sides.items()},
        "judge": [r.judge for r in readings],
        "score": [r.score for r in readings],
        "error": [r.error for r in readings],
    }
    optional: dict[str, Sequence[object]] = {
        **{name: [getattr(r.text, name) for r in readings] for name in ("group", *VERSION_COLUMNS)},
        "edited": [None if r.text.edited is None else "yes" if r.text.edited else "no" for r in readings],
        "dimension": [r.dimension for r in readings],
        "repeat": [r.repeat for r in readings] if any(r.repeat > 1 for r in readings) else [],
        **{f"length{side}": [len(text.body) for text in texts] for side, texts in sides.items()},
    }
    columns = needed | {name: values for name, values in optional.items() if any(v is not None for v in values)}
    return pl.DataFrame(columns, schema={name: pl.Float64 if name in NUMBER_COLUMNS else pl.String for name in columns})


def judgments_of(tables: Sequence[pl.DataFrame], lineage: Lineage, scale: Scale | None = None) -> Judgments:
    """Sorted, so that neither the table nor any figure depends on the order in which replies came."""
    table = pl.concat(tables, how="diagonal_relaxed")
    if "repeat" in table.columns:
        table = table.with_columns(pl.col("repeat").fill_null(1))
    table = relative_lengths(table).sort(pl.exclude("score", "error"))
    failed = pl.col("score").is_null()
    failures = table.filter(failed).drop("score")
    dropped = Counter(failures["error"])
    return Judgments(table.filter(~failed).drop("error"), lineage, scale, failures, dict(sorted(dropped.items())))
