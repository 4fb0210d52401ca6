"""What a table says about its texts and items beside the scores: truth, traits and clusters."""

from collections.abc import Mapping

import polars as pl

from otherhand.readers.cells import as_number
from otherhand.readers.names import NOTHING
from otherhand.readers.options import ReadOptions
from otherhand.readers.spellings import PLAIN_WORDS, folded, typed_score
from otherhand.readers.winners import vote_share
from otherhand.records.errors import InputError, some
from otherhand.records.judgments import FEWEST_CLUSTERS, TRAIT, VERSION_COLUMNS, clusters, is_number
from otherhand.records.scale import Scale

_Roles = Mapping[str, tuple[str, ...]]
_TRUTH = {**PLAIN_WORDS, "right": 1.0, "wrong": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0}


def with_properties(
    place: str, rows: pl.DataFrame, roles: _Roles, scale: Scale | None, options: ReadOptions, notes: list[str]
) -> pl.DataFrame:
    """Truth and traits as numbers and contexts as clusters. Adds to `notes` what the user could not foresee."""
    if "truth" in rows.columns and "writer_a" in rows.columns:
        rows = _with_right_winner(place, rows, roles, options)
    for role in (role for role in rows.columns if is_number(role) and rows.schema[role] == pl.String):
        if role in rows.columns and rows.schema[role] == pl.String:
            both = [role, f"{role[:-2]}_b"] if "writer_a" in rows.columns and role.endswith("_a") else [role]
            rows = _with_numbers(place, rows, [c for c in both if c in rows.columns], roles, scale, notes)
    for role in (role for role in ("truth", "truth_a", "truth_b") if role in rows.columns):
        rows = _with_truth_throughout(place, rows, role, roles)
    if "asked" in rows.columns:
        rows = _with_clusters(place, rows, roles, options, notes).drop("asked")
    return rows


def _with_right_winner(place: str, rows: pl.DataFrame, roles: _Roles, options: ReadOptions) -> pl.DataFrame:
    share, unread = vote_share(place, rows.with_columns(word=pl.col("truth").cast(pl.Categorical)), options)
    if unread:
        problem = f"its truth column, {roles['truth'][0]}, has {some(unread, 4)}"
        raise InputError(place, problem, "Give the right winner there as a, b or tie, or add --column truth=.")
    return rows.with_columns(truth_a=share, truth_b=1 - share).drop("truth")


def _with_numbers(
    place: str, rows: pl.DataFrame, columns: list[str], roles: _Roles, scale: Scale | None, notes: list[str]
) -> pl.DataFrame:
    """Numbers stay; yes and no, the scale's classes and a trait's two labels become numbers."""
    number = as_number(pl.col(columns))
    cells = pl.concat(rows.select(pl.when(number.is_null()).then(pl.col(columns))).get_columns())
    words = {raw: word for raw in cells.unique().drop_nulls() if (word := folded(raw.strip())) not in NOTHING}
    name, is_trait = roles[columns[0]][0], not columns[0].startswith("truth")
    classes = dict(zip(map(folded, scale.labels), scale.values, strict=True)) if scale and not is_trait else {}
    meanings = classes if set(words.values()) <= classes.keys() else _TRUTH
    known = {word: typed.number for word in words.values() if (typed := typed_score(word))} | meanings
    if unread := sorted(set(words.values()) - known.keys()):
        labels = sorted(set(words.values()))
        if not is_trait or len(labels) != 2 or rows.select(number).to_series().count():
            remedy = "A trait is a number, or one of two labels."
            if not is_trait:
                remedy = (
                    "The truth is a number, true or false, or a class of --scale. To leave it out, add --column truth=."
                )
            raise InputError(place, f"its column {name} has {some(unread, 4)}", remedy)
        known = {labels[0]: 0.0, labels[1]: 1.0}
        notes.append(f"The trait {columns[0].removeprefix(TRAIT)} is 1 for {labels[1]} and 0 for {labels[0]}.")
    by_word = {raw: known[word] for raw, word in words.items()}
    written = pl.col(columns).replace_strict(by_word, default=None, return_dtype=pl.Float64)
    return rows.with_columns(number.fill_null(written) if by_word else number)


def _with_truth_throughout(place: str, rows: pl.DataFrame, role: str, roles: _Roles) -> pl.DataFrame:
    """A text's truth on all of its rows, although only one file or one judge's rows may give it."""
    text = [c for c in ("item", "writer", "writer_a", "writer_b", *VERSION_COLUMNS, "dimension") if c in rows.columns]
    # A writer that is sampled again for each repeat has a new text each time.
    for keys in (text, [*text, "repeat"])[: 1 + ("repeat" in rows.columns)]:
        labels = rows.lazy().select(*keys, role).drop_nulls(role).unique().collect(engine="streaming")
        if (conflicts := labels.filter(pl.struct(keys).is_duplicated())).is_empty():
            if not rows[role].has_nulls():
                return rows
            return rows.drop(role).join(labels, keys, "left", nulls_equal=True, maintain_order="left")
    problem = (
        f"gives one text of item {conflicts['item'].sort()[0]} two values of {(roles.get(role) or roles['truth'])[0]}"
    )
    raise InputError(place, problem, "A text has one truth for all judges. To leave it out, add --column truth=.")


def _with_clusters(
    place: str, rows: pl.DataFrame, roles: _Roles, options: ReadOptions, notes: list[str]
) -> pl.DataFrame:
    columns = roles.get("context", ())
    if "cluster" in rows.columns or options.columns.get("context") == "":
        return rows
    is_stated = "context" in options.columns
    merged = clusters(rows.select("item", context="asked"), 2 if columns else FEWEST_CLUSTERS)
    if not merged:
        return rows
    count, name = len(set(merged.values())), " and ".join(columns) or "question"
    if count < FEWEST_CLUSTERS and not is_stated:
        problem = f"its {len(merged):,} items have only {count} different values of {name}"
        remedy = (
            f"If these are {count} questions, each asked many times, add --column context={columns[0]}. "
            "If they are instructions that different questions share, add --column context=."
        )
        raise InputError(place, problem, remedy)
    notes.append(f"Items with the same {name} count as one, so intervals treat {len(merged):,} items as {count:,}.")
    old, new = (pl.Series(list(names), dtype=pl.Categorical) for names in (merged, merged.values()))
    return rows.with_columns(cluster=pl.col("item").replace_strict(old, new, default=None))
