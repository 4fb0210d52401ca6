"""Tables, frames and logs, merged into one judgment table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from otherhand.readers import limits, losses
from otherhand.readers.lists import as_votes, list_kind
from otherhand.readers.names import FAMILY_ROLES, MODEL_ROLES, lineage_of
from otherhand.readers.options import ReadOptions
from otherhand.readers.properties import with_properties
from otherhand.readers.scores import ask_about_stray_score, find_piles, read_ratings, read_votes, with_written_numbers
from otherhand.readers.sources import Gathered, gather
from otherhand.records.csv_tables import BELOW
from otherhand.records.errors import InputError
from otherhand.records.judgments import TEXT_COLUMNS, Judgments
from otherhand.records.scale import Scale


def read_judgments(
    sources: Sequence[Any], options: ReadOptions, *, texts: bool = False, keep: bool = False
) -> Judgments:
    """Each source is the path of a table, a log or a folder of logs, or a pandas or polars frame.

    With `texts`, the rows keep the texts, their contexts and the judges' replies. With `keep`, the result also holds
    all of the user's own columns, in `given`.
    """
    return judgments_of(gather(sources, options, texts=texts, keep=keep), options, texts=texts)


def judgments_of(gathered: Gathered, options: ReadOptions, *, texts: bool = False) -> Judgments:
    place, rows = gathered.place, gathered.frame
    for role in (role for role in (*MODEL_ROLES, "dimension", "condition") if role in rows.columns):
        remedy = f"Check that the right column was taken for it, and if not, add --column {role}=NAME."
        limits.check(place, rows[role].n_unique(), limits.NAMES, f"different values of {role}", remedy)
    lineage, notes = lineage_of(place, rows, options, gathered.ids)
    stated = _stated_scale(place, rows, options.scale)
    names = [column for column in ("item", *MODEL_ROLES) if column in rows.columns]
    rows = _filled(
        place, rows.drop("scale", *FAMILY_ROLES, *(["rubric"] if texts else TEXT_COLUMNS), strict=False), names
    )
    rows, scale = _with_scores(place, rows, names, stated or gathered.scale, options, notes)
    unused = rows.filter(pl.col("reason").is_not_null())
    if unused.height == rows.height:
        raise losses.nothing_usable(place, unused, names)
    # A study's own table accounts for its failures, as a tool's log does, and its scale has a direction.
    is_study = stated or all(gathered.roles.get(role) == (role,) for role in ("writer_a", "judge_family", "error"))
    is_checked = options.rules > 1 and not is_study
    loss = losses.heavy_loss(rows, unused, gathered.roles, options) if is_checked and "item" in gathered.roles else None

    rows, remarks = with_properties(place, rows.drop("word", "error", strict=False), gathered.roles, scale, options)
    scored = _where(rows, pl.col("reason").is_null())
    used = scored if options.repeats else losses.without_duplicates(place, scored, lineage)
    unused = rows.filter(pl.col("reason").is_not_null())
    dropped = losses.counted(unused) | (
        {"duplicate": scored.height - used.height} if used.height < scored.height else {}
    )
    unused = unused.drop_nulls(names)
    kind = list_kind(place, used, gathered, scale, options) if is_checked and "writer_a" not in names else None
    if options.lower_is_better:
        used, unused, scale = _negated(place, used), _negated(place, unused), scale and scale.negated()
    lists = None
    if kind:
        votes, lists = as_votes(place, pl.concat([used, unused]), kind)
        used, unused, scale = votes.filter(pl.col("reason").is_null()), votes.drop_nulls("reason"), None
        dropped = {name: n for name, n in dropped.items() if name in ("missing_name", "duplicate")}
        dropped |= losses.counted(unused)
        each = "each two texts of a ranked list" if kind == "ranks" else "the pick against each other text"
        remarks.append(f"The table was read as votes: one for {each}.")

    of_reading = ("reason", "row", "row_a", "row_b", "list")
    judgments = Judgments(
        used.drop(of_reading, strict=False),
        lineage,
        scale,
        unused.with_columns(error="reason").drop("score", *of_reading, strict=False),
        {**dropped, **gathered.left_out},
        gathered.roles,
        (*gathered.notes, *notes, *remarks),
        lists,
        lower_is_better=bool(options.lower_is_better and not kind),
    )
    if loss:
        raise InputError(
            place, loss[0], " ".join([loss[1], *(f"{p}. {p.question}" for p in find_piles(judgments, options))])
        )
    if is_checked:
        ask_about_stray_score(place, judgments, options)
    return judgments if gathered.given is None else replace(judgments, given=_given(gathered.given, used))


def _filled(place: str, rows: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Without blank rows, empty columns, or a trait that only one text of each pair has."""
    rows = _where(rows, pl.any_horizontal(pl.col(*names, "score", "word").is_not_null()))
    if rows.is_empty():
        raise InputError(place, "has no rows", "Check that the export finished.")
    kept = [column for column in rows.columns if column in (*names, "score", "word") or rows[column].count()]
    lone = [
        c for c in kept if "writer_a" in names and c.endswith(("_a", "_b")) and {f"{c[:-1]}a", f"{c[:-1]}b"} - {*kept}
    ]
    rows = rows.select(column for column in kept if column not in lone)
    return rows.with_columns(_repeat_numbers(rows["repeat"])) if "repeat" in rows.columns else rows


def _with_scores(
    place: str, rows: pl.DataFrame, names: Sequence[str], scale: Scale | None, options: ReadOptions, notes: list[str]
) -> tuple[pl.DataFrame, Scale | None]:
    """With `score` settled, and in `reason` why a row cannot be used."""
    if "writer_a" in names:
        rows, scale = read_votes(place, rows, options, notes), None
    else:
        rows = with_written_numbers(place, rows, scale, options, notes)
        rows = rows.with_columns(declared=pl.col("score").is_in([float(n) for n in options.failed or ()]))
        rows, scale = read_ratings(place, rows, scale)
    return rows.with_columns(reason=losses.reason(names, "error" in rows.columns)).drop("declared"), scale


def _where(rows: pl.DataFrame, condition: pl.Expr) -> pl.DataFrame:
    """Without a copy, where every row passes."""
    passes = rows.select(condition).to_series()
    return rows if passes.all() else rows.filter(passes)


def _negated(place: str, rows: pl.DataFrame) -> pl.DataFrame:
    """A truth with more than two values is a reference score, and runs the same way as the scores."""
    if "writer_a" in rows.columns:
        raise InputError(place, "holds votes, which name their winner", "Leave out --lower-is-better.")
    is_score = "truth" in rows.columns and not rows["truth"].drop_nulls().is_in([0.0, 1.0]).all()
    return rows.with_columns((0.0 - pl.col(column)).alias(column) for column in ("score", "truth")[: 1 + is_score])


def _given(table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """The user's row behind each judgment. A vote made from two rows has both, where they differ."""
    if "row" in rows.columns:
        return table.select(pl.all().gather(rows["row"]))
    a, b = (table.select(pl.all().gather(rows[f"row_{side}"])) for side in "ab")
    both = (
        [one] if one.equals(two) else [one.alias(f"{one.name}_a"), two.alias(f"{one.name}_b")]
        for one, two in zip(a, b, strict=True)
    )
    return pl.DataFrame({column.name: column for columns in both for column in columns})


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
