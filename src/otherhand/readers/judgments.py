"""Tables, frames and logs, merged into one judgment table."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from otherhand.readers import limits
from otherhand.readers.names import FAMILY_ROLES, MODEL_ROLES, lineage_of
from otherhand.readers.options import ReadOptions
from otherhand.readers.scores import read_ratings, read_votes, with_written_numbers
from otherhand.readers.sources import Gathered, gather
from otherhand.readers.tables.columns import TEXT_ROLES
from otherhand.records.csv_tables import BELOW
from otherhand.records.errors import InputError
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

_IDENTITY = ("item", "writer", "writer_a", "writer_b", "judge", *VERSION_COLUMNS, "dimension", "repeat")
_NAMED = 3


def without_duplicates(place: str, rows: pl.DataFrame, lineage: Lineage) -> pl.DataFrame:
    """Keep one of rows that agree. Rows that disagree stop the audit: a column that matters may have been missed.

    `human` stands for any number of people, so its rows are never duplicates.
    """
    identity = [column for column in _IDENTITY if column in rows.columns]
    people = [name for name in lineage.families if lineage.is_human(name)]
    # Sorting one number a row takes a fraction of the memory that grouping the rows would.
    digest = pl.lit(0, pl.UInt64)
    for column in identity:
        digest = digest.hash() ^ pl.col(column).to_physical().hash(1)
    digests = rows.lazy().select(digest).collect(engine="streaming").to_series().to_numpy(writable=True)
    digests.sort()
    repeated = digests[1:][digests[1:] == digests[:-1]]
    if not repeated.size:
        return rows
    suspects = rows.with_row_index().filter(digest.is_in(pl.Series(repeated).implode()), ~pl.col("judge").is_in(people))
    scores = suspects.group_by(identity, maintain_order=True).agg(pl.col("score").unique(maintain_order=True))
    conflicts = scores.filter(pl.col("score").list.len() > 1)
    if conflicts.height:
        named = "; ".join(
            ", ".join(f"{column} {row[column]}" for column in identity if row[column] is not None)
            for row in conflicts.head(_NAMED).iter_rows(named=True)
        )
        raise InputError(
            place,
            f"has duplicate rows whose scores conflict ({conflicts.height:,} in all): {named}",
            "If the judge was asked more than once, add --repeats. If another column tells the rows apart, give its "
            "role, as in --column condition=NAME. Otherwise remove the wrong rows.",
        )
    copies = suspects.filter(~pl.struct(identity).is_first_distinct())["index"]
    return rows.filter(~pl.row_index().is_in(copies.implode()))


_REASONS = pl.Enum(["error", "missing_name", "declared_failure", "blank_score", "off_scale"])


def read_judgments(sources: Sequence[Any], options: ReadOptions) -> Judgments:
    """Each source is the path of a table, a log or a folder of logs, or a pandas or polars frame."""
    return judgments_of(gather(sources, options), options)


def judgments_of(gathered: Gathered, options: ReadOptions) -> Judgments:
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
