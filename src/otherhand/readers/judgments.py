"""Tables, frames and logs, merged into one judgment table."""

from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

from otherhand.readers import limits, losses
from otherhand.readers.failure_codes import ask_about_stray_score, find_piles
from otherhand.readers.lists import as_votes, list_kind
from otherhand.readers.names import FAMILY_ROLES, MODEL_ROLES, lineage_of, without_totals
from otherhand.readers.options import ReadOptions
from otherhand.readers.properties import with_properties
from otherhand.readers.scores import read_ratings, with_written_numbers
from otherhand.readers.sources import Gathered, gather
from otherhand.readers.winners import read_votes
from otherhand.records.csv_tables import BELOW
from otherhand.records.errors import InputError
from otherhand.records.judgments import TEXT_COLUMNS, Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

_IS_USABLE = pl.col("reason").is_null()
_OF_READING = ("reason", "row", "row_a", "row_b", "list")
_AS_VOTES = {
    "ranks": "Each ranked list was read as votes, one for every two of its texts.",
    "picks": "Each pick was read as votes, one against every text that was not picked.",
}
_TELL_APART = (
    "If the judge scored the very same text again, add --repeats. If the text was written again, or another column "
    "tells the rows apart, name that column, as in --column variant=NAME. Otherwise remove the wrong rows."
)
_ANOTHER_RUN = (
    "The logs are not the run that the study judged, so their texts may differ. Audit the study's table alone, or "
    "start a new study from these logs with `otherhand init --from`."
)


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
    if options.rules > 1 and "item" in gathered.roles and "scale" not in gathered.roles:
        rows = without_totals(rows)
    names = [column for column in ("item", *MODEL_ROLES) if column in rows.columns]
    for role in (role for role in (*MODEL_ROLES, "dimension", "condition") if role in rows.columns):
        remedy = f"Check that the right column was taken for it, and if not, add --column {role}=NAME."
        limits.check(place, rows[role].n_unique(), limits.NAMES, f"different values of {role}", remedy)
    notes = list(gathered.notes)
    lineage = lineage_of(place, rows, options, gathered.ids, notes)
    stated = _stated_scale(place, rows, options.scale)
    # A study's own table accounts for its failures, and its scale has a direction.
    is_study = stated or all(gathered.roles.get(role) == (role,) for role in ("writer_a", "judge_family", "error"))
    is_checked = options.rules > 1 and not is_study

    rows = rows.drop("scale", "rubric", *FAMILY_ROLES, *(() if texts else TEXT_COLUMNS), strict=False)
    rows, scale = _with_scores(
        place, _filled(place, rows, names, gathered.roles), names, stated or gathered.scale, options, notes
    )
    loss = None
    if is_checked or (options.rules > 1 and gathered.has_logs):
        loss = losses.heavy_loss(rows, gathered.roles, options)
        notes += [f"{loss[0][0].upper()}{loss[0][1:]}."] if loss else losses.unscored_writers(rows)
    rows = with_properties(place, rows.drop("word", "error", strict=False), gathered.roles, scale, options, notes)
    if options.lower_is_better:
        rows = _negated(place, rows)
    used, unused, dropped = _divided(place, rows, names, lineage, options.repeats, bool(is_study and gathered.has_logs))
    lists = None
    if is_checked and "writer" in names and (kind := list_kind(place, used, gathered, scale, options)):
        votes, lists = as_votes(place, pl.concat([used, unused]), kind)
        used, unused, scale = votes.filter(_IS_USABLE), votes.filter(~_IS_USABLE), None
        dropped = {name: dropped[name] for name in dropped.keys() & {"missing_name", "duplicate"}}
        dropped |= losses.counted(unused)
        notes.append(_AS_VOTES[kind])

    is_negated = bool(options.lower_is_better and not lists)
    judgments = Judgments(
        used.drop(_OF_READING, strict=False),
        lineage,
        scale.negated() if scale and is_negated else scale,
        unused.with_columns(error="reason").drop("score", *_OF_READING, strict=False),
        {**dropped, **gathered.left_out},
        gathered.roles,
        tuple(notes),
        lists,
        is_negated,
        None if gathered.given is None else _given(gathered.given, used),
    )
    if loss and not options.allow_losses:  # Saying which numbers are failures may be all that it takes.
        piles = (f"{pile}. {pile.question}" for pile in find_piles(judgments, options))
        raise InputError(place, loss[0], " ".join([loss[1], *piles]))
    if is_checked:
        ask_about_stray_score(place, judgments, options)
    return judgments


def _divided(
    place: str, rows: pl.DataFrame, names: Sequence[str], lineage: Lineage, repeats: bool, study_and_logs: bool
) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, int]]:
    """The rows that are used, the failures that have all their names, and a count of every other row by reason."""
    scored, unused = _where(rows, _IS_USABLE), rows.filter(~_IS_USABLE)
    remedy = _ANOTHER_RUN if study_and_logs else _TELL_APART
    used = scored if repeats and not study_and_logs else losses.without_duplicates(place, scored, lineage, remedy)
    duplicates = {"duplicate": scored.height - used.height} if used.height < scored.height else {}
    return used, unused.drop_nulls(names), losses.counted(unused) | duplicates


def _filled(place: str, rows: pl.DataFrame, names: Sequence[str], roles: Collection[str]) -> pl.DataFrame:
    """Without blank rows, empty columns, or a trait that only one text of each pair has."""
    written = [name for name in names if name in roles or "item" not in roles]  # Others are in a header or an option.
    rows = _where(rows, pl.any_horizontal(pl.col(*written, "score", "word").is_not_null()))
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
    rows = rows.with_columns(reason=losses.reason(names, "error" in rows.columns)).drop("declared")
    if not rows["reason"].has_nulls():
        raise losses.nothing_usable(place, rows, names)
    return rows, scale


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
