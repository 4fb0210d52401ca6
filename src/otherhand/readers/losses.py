"""Rows that cannot be used: why, and when so many are lost that the audit must stop."""

from collections.abc import Mapping, Sequence

import polars as pl

from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError, some
from otherhand.records.judgments import VERSION_COLUMNS
from otherhand.records.lineage import Lineage

_REASONS = pl.Enum(["error", "missing_name", "declared_failure", "blank_score", "off_scale"])
_IDENTITY = ("item", "writer", "writer_a", "writer_b", "judge", *VERSION_COLUMNS, "dimension", "repeat", "list")
_NAMED = 3
_FEWEST_LOST = 5


def reason(names: Sequence[str], has_errors: bool) -> pl.Expr:
    """Why a row cannot be used. Null if it can."""
    faults = {
        "error": pl.col("error").is_not_null() if has_errors else pl.lit(False),
        "missing_name": pl.any_horizontal(pl.col(names).is_null()),
        "declared_failure": pl.col("declared"),
        "blank_score": pl.col("score").is_null() & pl.col("word").is_null(),
        "off_scale": pl.col("score").is_null(),
    }
    return pl.coalesce(pl.when(fault).then(pl.lit(name, _REASONS)) for name, fault in faults.items())


def counted(unused: pl.DataFrame) -> dict[str, int]:
    return dict(unused["reason"].value_counts().sort("reason").rows())


def nothing_usable(place: str, unused: pl.DataFrame, names: Sequence[str]) -> InputError:
    counts = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counted(unused).items())
    if empty := [name for name in names if not unused[name].count()]:
        remedy = f"Its {empty[0]} column is empty: fill it in, or choose another with --column {empty[0]}=NAME."
    else:
        remedy = _unread(unused) or "Check its score and error columns."
    return InputError(place, f"has no usable judgment ({counts})", remedy)


def _unread(unused: pl.DataFrame) -> str:
    words = unused.filter(pl.col("reason") == "off_scale")["word"].unique().drop_nulls().cast(pl.String).sort()
    if words.is_empty():
        return ""
    if "writer_a" in unused.columns:
        return f"It has {some(words.to_list())}. A winner is a, b or tie; name other words with --winners."
    return f"It has {some(words.to_list())}. Correct them, or list the scale from worst to best with --scale."


def heavy_loss(
    rows: pl.DataFrame, roles: Mapping[str, tuple[str, ...]], options: ReadOptions
) -> tuple[str, str] | None:
    """The problem and its remedy, if a judge or a writer loses most of its rows. What is left would not represent it.

    A blank cell in a wide table is a text that was not judged, as is a blank rating by a person.
    """
    expected = ["blank_score"] if any(role.startswith("score for each") for role in roles) else []
    expected += ["error", "declared_failure", "blank_score"] if options.failed is not None else []
    lost = rows.filter(pl.col("reason").is_not_null()).filter(~pl.col("reason").is_in(expected))
    lost = lost.filter(
        (pl.col("reason") != "blank_score") | ~pl.col("judge").cast(pl.String).str.contains("(?i)^human")
    )
    if lost.height < _FEWEST_LOST:
        return None
    if 2 * (nameless := lost.filter(pl.col("reason") == "missing_name")).height > rows.height:
        return f"the table loses {nameless.height:,} of its {rows.height:,} rows", _remedy(nameless)
    for role, columns in (("judge", ["judge"]), ("writer", ["writer", "writer_a", "writer_b"])):
        columns = [column for column in columns if column in rows.columns]
        all_rows, lost_rows = (_rows_of(table, columns) for table in (rows, lost))
        worst = [name for name, n in lost_rows.items() if n >= _FEWEST_LOST and 2 * n > all_rows[name]]
        if worst := sorted(worst, key=lambda name: (-lost_rows[name], name)):
            name, also = worst[0], f" (and {some(worst[1:], 3)} most of theirs)" if worst[1:] else ""
            problem = f"the {role} {name} loses {lost_rows[name]:,} of its {all_rows[name]:,} rows{also}"
            return problem, _remedy(lost.filter(pl.any_horizontal(pl.col(columns) == name)))
    return None


def unscored_writers(rows: pl.DataFrame) -> list[str]:
    """A note, if a judge failed on all of a writer's texts. The writer is then missing from that judge's ranking."""
    if "writer" not in rows.columns or (rows["reason"] == "error").sum() < _FEWEST_LOST:
        return []
    pairs = rows.lazy().group_by("judge", "writer").agg(pl.len(), lost=(pl.col("reason") == "error").sum())
    pairs = pairs.filter(pl.col("lost") == pl.col("len"), pl.col("lost") >= _FEWEST_LOST).drop_nulls()
    named = [f"{judge} on {writer}" for judge, writer, _, _ in sorted(pairs.collect(engine="streaming").rows())]
    more = f" and {len(named) - _NAMED:,} more" if len(named) > _NAMED else ""
    return [f"A judge failed on every text by a writer: {', '.join(named[:_NAMED])}{more}."] if named else []


def _rows_of(rows: pl.DataFrame, columns: Sequence[str]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for name, count in (pair for column in columns for pair in rows[column].drop_nulls().value_counts().rows()):
        counts[name] = counts.get(name, 0) + count
    return counts


def _remedy(lost: pl.DataFrame) -> str:
    reasons = counted(lost)
    blank = next((name for name in _IDENTITY[:5] if name in lost.columns and lost[name].has_nulls()), "name")
    cause = {
        "error": "They are marked as failed.",
        "blank_score": "Their scores are blank.",
        "missing_name": f"They have no {blank}: fill it in on every row.",
        "off_scale": f"Their scores cannot be read. {_unread(lost)}",
    }[max(reasons, key=reasons.__getitem__)]
    return f"{cause} To go on without them, add --allow-losses."


def without_duplicates(place: str, rows: pl.DataFrame, lineage: Lineage, remedy: str) -> pl.DataFrame:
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
        problem = f"has duplicate rows whose scores conflict ({conflicts.height:,} in all): {named}"
        raise InputError(place, problem, remedy)
    copies = suspects.filter(~pl.struct(identity).is_first_distinct())["index"]
    return rows.filter(~pl.row_index().is_in(copies.implode()))
