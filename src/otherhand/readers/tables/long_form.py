"""A table of any shape as one row for each judgment, with its columns named after their roles."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from otherhand.readers import limits
from otherhand.readers.cells import Cells, as_number, text_columns
from otherhand.readers.names import ALL_CLEAR
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables import ranked
from otherhand.readers.tables.columns import find_roles
from otherhand.readers.tables.failure_flags import failed_rows, is_flag
from otherhand.readers.tables.roles import Roles, role_meant
from otherhand.readers.tables.table import RawTable, key
from otherhand.records.csv_tables import unescaped
from otherhand.records.errors import InputError
from otherhand.records.judgments import TEXT_COLUMNS, TRAIT, is_number
from otherhand.records.lineage import HUMAN

_VERDICTS = ("score", "winner", "share_a", "human", "ranking", "candidates")


def read_cells(table: RawTable, options: ReadOptions, *, texts: bool = False, keep: bool = False) -> Cells:
    """With `texts`, the texts are kept as well as measured. With `keep`, so is the whole table."""
    options = replace(options, columns={role_meant(typed): column for typed, column in options.columns.items()})
    roles = find_roles(table, options)
    flags = _flags(table, roles, options)
    shared = _shared(table, roles, options, texts) | {f"flag {at}": _names(table.cell(c)) for at, c in enumerate(flags)}
    shared |= {"row": pl.row_index()} if keep else {}
    if roles.shape == "lists":
        cells = {f"list {at}": _names(table.cell(column)) for at, column in enumerate(ranked.list_columns(roles))}
        frame = table.select(cell.alias(name) for name, cell in (shared | cells).items())
        _refuse_counting_from_zero(table, frame["list 0"])
        frame = ranked.one_row_each(frame, list(cells), roles, options)
    else:
        frame = _one_row_a_score(table, roles, shared, flags)
    frame, honoured = _with_failures(table.place, frame, list(flags), options)
    given = {"judge": options.judges, "writer": options.writers if roles.shape == "ratings" else ()}
    for role, names in given.items():
        if names and role not in roles.filled:
            name = pl.lit(names[0], pl.Categorical)
            frame = frame.with_columns((pl.coalesce(role, name) if role in frame.columns else name).alias(role))
    return Cells(
        frame,
        roles=_played(roles, honoured),
        notes=tuple(roles.notes),
        lists=None if roles.shape != "lists" else "ranks" if ranked.is_ranking(roles) else "picks",
        given=table.select(unescaped(table.cell(column)).alias(column) for column in table.columns) if keep else None,
    )


def _played(roles: Roles, flags: list[str]) -> dict[str, tuple[str, ...]]:
    played = {role: (column,) for role, column in roles.columns.items()} | roles.several
    if flags:
        played["error"] = tuple(dict.fromkeys((*played.get("error", ()), *flags)))
    if roles.wide:
        played[f"score for each {' and '.join(next(iter(roles.wide.values())))}"] = tuple(roles.wide)
    return {{"outcomes": "winner", "places": "ranking"}.get(role, role): each for role, each in played.items()}


def _shared(table: RawTable, roles: Roles, options: ReadOptions, texts: bool) -> dict[str, pl.Expr]:
    """The columns that stand beside every score of a row."""
    cells = {role: table.cell(column) for role, column in roles.columns.items() if role not in _VERDICTS}
    if "context" in roles.several:
        parts = [table.cell(column) for column in roles.several["context"]]
        cells["context"] = pl.concat_str(parts, separator="\n\n", ignore_nulls=True)
    if "error" in options.columns and options.rules > 1:
        cells.pop("error", None)
    elif "error" in cells and options.rules > 1:
        cells["error"] = pl.when(~cells["error"].str.strip_chars().str.to_lowercase().is_in(ALL_CLEAR)).then(
            cells["error"]
        )
    written = {role: unescaped(cells.pop(role)) for role in TEXT_COLUMNS if role in cells}
    for role, cell in cells.items():
        if role == "repeat" or not is_number(role):
            cells[role] = _names(cell)
        elif role.startswith(("truth", "markdown", TRAIT)):  # These may be words, and are read later.
            cells[role] = _ungrouped(table, roles.columns[role]) if role.startswith(TRAIT) else cell
        else:
            number = as_number(_plain_digits(table, roles.columns[role], role, options))
            cells[role] = pl.when(number >= 0).then(number) if role.startswith(("length", "look")) else number
    return text_columns(written, keep=texts) | cells


def _plain_digits(table: RawTable, column: str, role: str, options: ReadOptions) -> pl.Expr:
    """A column of numbers without marks between the thousands, and with a decimal point."""
    if options.rules == 1:
        return table.cell(column).str.replace_all("[, ]", "")
    cell = _ungrouped(table, column, usual=",") if role.startswith("length") else table.cell(column)
    return cell.str.replace_all(r"[\s'’]", "").str.replace(",", ".", literal=True)


def _ungrouped(table: RawTable, column: str, usual: str = "") -> pl.Expr:
    """A column without the comma or point that only ever stands before groups of three digits.

    Except for the `usual` one, a mark counts only beside whole numbers such as `512`.
    """
    cell = table.cell(column)
    if not table.head[column].str.contains("[.,]").any():  # The common case needs no second pass over the file.
        return cell.str.replace_all(rf"[{usual}](\d{{3}})\b", "$1") if usual else cell
    cells = table.select([cell.drop_nulls().unique()]).to_series().str.strip_chars()
    has_whole = cells.str.contains(r"^-?\d{2,3}$").any()
    for mark in ".,":
        marked = cells.filter(cells.str.contains(mark, literal=True))
        groups = marked.str.contains(rf"^-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d+)?$").all()
        if len(marked) and groups and (mark == usual or has_whole):
            return cell.str.replace_all(mark, "", literal=True)
    return cell


def _flags(table: RawTable, roles: Roles, options: ReadOptions) -> dict[str, list[str]]:
    """Each column that may mark failures, with the columns of a wide table that it is about if not all."""
    if options.rules == 1:
        return {}
    if "error" in options.columns:
        return {roles.columns["error"]: []} if "error" in roles.columns else {}
    flags = {}
    for column in (column for column in table.columns if column not in roles.used):
        about = [scores for scores, names in roles.wide.items() if is_flag(column, " ".join(names.values()))]
        if about or is_flag(column):
            flags[column] = about
    return flags


def _one_row_a_score(
    table: RawTable, roles: Roles, shared: Mapping[str, pl.Expr], flags: Mapping[str, list[str]]
) -> pl.DataFrame:
    verdict = roles.columns.get("score") or roles.columns.get("winner") or ""
    parts = dict(roles.wide or {verdict: {}})
    people = roles.columns.get("human")
    parts |= {people: {"judge": HUMAN}} if people else {}
    cells = dict(shared)
    for at, column in enumerate(parts):
        number, word = _vote(table, roles, column) if roles.shape == "votes" else _rating(table, roles, column)
        cells |= {f"score {at}": number, f"word {at}": _names(word)}
    frame = table.select(cell.alias(name) for name, cell in cells.items())
    limits.check(table.place, frame.height * len(parts), limits.ROWS, "judgments")
    frames = []
    for at, (column, names) in enumerate(parts.items()):
        part = frame.select(*shared, score=f"score {at}", word=f"word {at}")
        part = part.with_columns(pl.lit(name, pl.Categorical).alias(role) for role, name in names.items())
        part = part.drop(f"flag {n}" for n, about in enumerate(flags.values()) if about and column not in about)
        frames.append(_of_people(part) if column == people else part)
    return pl.concat(frames, how="diagonal")


def _of_people(part: pl.DataFrame) -> pl.DataFrame:
    """People's ratings are copied beside each judge's. They are marked, so that each is counted once."""
    of_judges = pl.selectors.by_name("error", "repeat", "judge_family", "reply", require_all=False)
    part = part.drop(of_judges | pl.selectors.starts_with("flag "))
    return part.filter(pl.col("score").is_not_null() | pl.col("word").is_not_null()).with_columns(copied=True)


def _with_failures(
    place: str, frame: pl.DataFrame, flags: list[str], options: ReadOptions
) -> tuple[pl.DataFrame, list[str]]:
    """With `error` set wherever a flag marks a failure, and the flags that did."""
    honoured = []
    for at, column in enumerate(flags):
        marks, frame = frame[f"flag {at}"], frame.drop(f"flag {at}")
        failed = failed_rows(place, column, marks, frame.select("score", "word"), stated="error" in options.columns)
        if failed is not None:
            otherwise = pl.col("error") if "error" in frame.columns else None
            frame = frame.with_columns(error=pl.when(failed).then(pl.lit("error", pl.Categorical)).otherwise(otherwise))
            honoured.append(column)
    return frame, honoured


def _refuse_counting_from_zero(table: RawTable, verdicts: pl.Series) -> None:
    if verdicts.unique().cast(pl.String).str.contains(r"(^|[\[,;>= ])0(\.0)?($|[\],;>= ])").any():
        problem = "has a 0 where a candidate is expected, so the numbers could count from 0 or from 1"
        raise InputError(table.place, problem, "Give each candidate by its name, its letter or its number from 1.")


def _names(cell: pl.Expr) -> pl.Expr:
    return cell.cast(pl.Categorical)


def _rating(table: RawTable, roles: Roles, column: str) -> tuple[pl.Expr, pl.Expr]:
    cell = table.cell(column)
    if "writer" in roles.columns and _names_writers(table, column, roles.columns["writer"]):
        is_best = cell.str.strip_chars() == table.cell(roles.columns["writer"]).str.strip_chars()
        return is_best.cast(pl.Float64), pl.lit(None, pl.String)
    return as_number(cell), pl.when(as_number(cell).is_null()).then(cell)


def _names_writers(table: RawTable, column: str, writer: str) -> bool:
    """Whether each text's row names the writer that was picked."""
    names = set(table.head[column].drop_nulls())
    return bool(names) and names <= set(table.head[writer]) and not any(name[:1].isdigit() for name in names)


def _vote(table: RawTable, roles: Roles, column: str) -> tuple[pl.Expr, pl.Expr]:
    share = None if column == roles.columns.get("human") else roles.columns.get("share_a")
    number = as_number(table.cell(share)) if share else pl.lit(None, pl.Float64)
    if not column:  # A column for each outcome, or only the share.
        outcomes = zip(roles.several.get("outcomes", ()), ("a", "b", "tie"), strict=False)
        marks = {word: table.cell(c).str.to_lowercase().is_in(["1", "1.0", "true", "yes"]) for c, word in outcomes}
        words = [pl.when(marked).then(pl.lit(word)) for word, marked in marks.items()]
        return number, pl.concat_str(words or [None], separator=" and ", ignore_nulls=True).replace("", None)
    # The winner may be given as the name of its column, and `model_1` is the second of `model_0` and `model_1`.
    sides = {roles.columns[f"writer_{side}"]: side for side in "ab"}
    sides = {name: side for name, side in sides.items() if key(name) not in (f"model{side}", f"writer{side}")}
    return number, table.cell(column).replace(sides) if sides else table.cell(column)
