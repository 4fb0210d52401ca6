"""Tables, frames and logs, merged into one judgment table."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from otherhand.errors import InputError
from otherhand.readers import limits
from otherhand.readers.columns import TEXT_ROLES
from otherhand.readers.duplicates import without_duplicates
from otherhand.readers.names import FAMILY_ROLES, MODEL_ROLES, lineage_of
from otherhand.readers.options import Options
from otherhand.readers.scores import read_ratings, read_votes, with_written_numbers
from otherhand.readers.sources import Gathered, gather
from otherhand.records.judgments import Judgments
from otherhand.records.scale import Scale
from otherhand.store.tables import BELOW

_REASONS = pl.Enum(["error", "missing_name", "declared_failure", "blank_score", "off_scale"])


def read_judgments(sources: Sequence[Any], options: Options) -> Judgments:
    """Each source is the path of a table, a log or a folder of logs, or a pandas or polars frame."""
    return judgments_of(gather(sources, options), options)


def judgments_of(gathered: Gathered, options: Options) -> Judgments:
    place, rows = gathered.place, gathered.cells
    for role in (role for role in (*MODEL_ROLES, "dimension", "condition") if role in rows.columns):
        remedy = f"Check that the right column was taken for it, and if not, add --column {role}=NAME."
        limits.check(place, rows[role].n_unique(), limits.NAMES, f"different values of {role}", remedy)
    lineage = lineage_of(place, rows, options.families, gathered.ids)
    stated = _stated_scale(place, rows, options.scale)
    scale = stated or gathered.scale
    rows = rows.drop("scale", *FAMILY_ROLES, *TEXT_ROLES, strict=False)
    names = [column for column in ("item", *MODEL_ROLES) if column in rows.columns]
    rows = _where(rows, pl.any_horizontal(pl.col(*names, "score", "word").is_not_null()))
    if rows.is_empty():
        raise InputError(place, "has no rows", "Check that the export finished.")
    rows = rows.select(c for c in rows.columns if c in (*names, "score", "word") or rows[c].count())
    if not {"length_a", "length_b"} <= set(rows.columns):
        rows = rows.drop("length_a", "length_b", strict=False)
    if "repeat" in rows.columns:
        rows = rows.with_columns(_repeat_numbers(rows["repeat"]))

    rows = rows if "writer_a" in names else with_written_numbers(rows)
    rows = rows.with_columns(declared=pl.col("score").is_in([float(n) for n in options.failed or ()]))
    rows, scale = (read_votes(place, rows), None) if "writer_a" in names else read_ratings(place, rows, scale)
    rows = rows.with_columns(reason=_reason(names, "error" in rows.columns)).drop("declared")
    unused = rows.filter(pl.col("reason").is_not_null())
    dropped = dict(unused["reason"].value_counts().sort("reason").rows())
    if unused.height == rows.height:
        raise _nothing_usable(place, unused, dropped, names)

    scored = _where(rows.drop("word", "error", strict=False), pl.col("reason").is_null()).drop("reason")
    used = scored if options.repeats else without_duplicates(place, scored, lineage)
    dropped |= {"duplicate": scored.height - used.height} if used.height < scored.height else {}
    failures = unused.drop_nulls(names).with_columns(error="reason").drop("score", "word", "reason")
    return Judgments(used, lineage, scale, failures, {**dropped, **gathered.left_out})


def _where(rows: pl.DataFrame, condition: pl.Expr) -> pl.DataFrame:
    """Without a copy, where every row passes."""
    passes = rows.select(condition).to_series()
    return rows if passes.all() else rows.filter(passes)


def _stated_scale(place: str, rows: pl.DataFrame, given: Scale | None) -> Scale | None:
    """The scale that a study wrote beside its scores. Someone else's `scale` column says something else."""
    stated = [text for text in rows.get_column("scale", default=pl.Series()).unique().drop_nulls() if BELOW in text]
    if len(stated) > 1:
        raise InputError(place, f"mixes the scales {' and '.join(sorted(stated)[:2])}", "Audit each scale apart.")
    try:
        scale = Scale.of(stated[0].split(BELOW)) if stated else None
    except ValueError as error:
        raise InputError(place, f"has the scale {stated[0]}, but {error}", "Correct its scale column.") from error
    if scale and given and scale not in (given, Scale.of(given.values)):
        raise InputError(place, f"is on the scale {stated[0]}, not {BELOW.join(given.labels)}", "Use the same scale.")
    return scale


def _repeat_numbers(repeats: pl.Series) -> pl.Series:
    """Repeats that are named, not numbered, are counted off in order."""
    names = repeats.unique().drop_nulls().cast(pl.String).sort()
    numbers = names.cast(pl.Float64, strict=False)
    numbers = names.rank().cast(pl.Float64) if numbers.has_nulls() else numbers
    return repeats.replace_strict(names.cast(pl.Categorical), numbers).fill_null(1)


def _reason(names: Sequence[str], has_errors: bool) -> pl.Expr:
    faults = {
        "error": pl.col("error").is_not_null() if has_errors else pl.lit(False),
        "missing_name": pl.any_horizontal(pl.col(names).is_null()),
        "declared_failure": pl.col("declared"),
        "blank_score": pl.col("score").is_null() & pl.col("word").is_null(),
        "off_scale": pl.col("score").is_null(),
    }
    return pl.coalesce(pl.when(fault).then(pl.lit(reason, _REASONS)) for reason, fault in faults.items())


def _nothing_usable(place: str, unused: pl.DataFrame, dropped: dict[str, int], names: Sequence[str]) -> InputError:
    counts = ", ".join(f"{reason.replace('_', ' ')}: {count:,}" for reason, count in dropped.items())
    if empty := [name for name in names if not unused[name].count()]:
        remedy = f"Its {empty[0]} column is empty: fill it in, or choose another with --column {empty[0]}=NAME."
    elif words := sorted(word[:30] for word in unused["word"].unique().drop_nulls())[:12]:
        wanted = "A winner is a, b or tie." if "writer_a" in names else "List the scale from low to high with --scale."
        remedy = f"It has {', '.join(words)}. {wanted}"
    else:
        remedy = "Check its score and error columns."
    return InputError(place, f"has no usable judgment ({counts})", remedy)
