"""Tables with a whole list in each row: a ranking of several writers, or the best of them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from string import ascii_lowercase

import polars as pl

from otherhand.readers.names import NOTHING
from otherhand.readers.options import ReadOptions
from otherhand.readers.spellings import TIES, folded
from otherhand.readers.tables.roles import Roles, among, named
from otherhand.readers.tables.table import RawTable, key
from otherhand.records.errors import InputError
from otherhand.records.model_names import mentions_model

_Entries = list[tuple[str | None, float | None]]

_PLACES = (
    [f"rank{n} place{n} {n}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(n, 'th') }" for n in range(1, 21)],
    [f"{word} {word}_place" for word in ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")],
    ["winner winner_model winning_model chosen_model", "loser loser_model losing_model rejected_model"],
)
_CANDIDATE_COLUMNS = tuple(
    [f"model_{label} writer_{label} candidate_{label}" for label in labels]
    for labels in (ascii_lowercase, range(1, 27))
)
_BETWEEN = re.compile(r">+|[,;|→≻\n]")
_LABEL = re.compile(r"(?:(?:model|writer|candidate|response|answer|output)[ _]?)?([a-z]|[1-9]\d?)(?:\.0)?")


def find_lists(table: RawTable, chosen: Mapping[str, str], options: ReadOptions) -> Roles | None:
    """The columns that hold each row's list, if the table has that shape."""
    free = [column for column in table.columns if column not in chosen.values()]

    def column_of(role: str) -> str | None:
        lists = [column for column in named(role, free, options) if role == "winner" or _holds_lists(table, column)]
        return chosen[role] if role in chosen else next(iter(lists), None)

    if {"writer", "writer_a", "score"} & chosen.keys() or (named("writer", free, options) and "ranking" not in chosen):
        return None
    shown = _series(free, _CANDIDATE_COLUMNS)
    several = {"candidates": shown} if shown else {}
    columns = {"candidates": listed} if (listed := column_of("candidates")) else {}
    winner = column_of("winner")
    if (ranking := column_of("ranking")) and not (winner and len(shown) == 2):
        return Roles("lists", {**columns, "ranking": ranking}, several=several)
    if winner and (len(shown) > 2 or (not shown and (columns or options.candidates))):
        return Roles("lists", columns, several=several)
    if not shown and (places := _series(free, _PLACES)):
        return Roles("lists", several={"places": places})
    if winner and not shown and not named("writer_a", free, options) and not (options.writers or options.wide):
        problem = f"has the column {winner}, but does not say which writers were compared"
        remedy = (
            "For votes on pairs, add --column writer_a=NAME --column writer_b=NAME. "
            "For the best of three or more, add --candidates A,B,C or --column candidates=NAME."
        )
        raise InputError(table.place, problem, remedy)
    return None


def _series(columns: Sequence[str], namings: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The columns that are named in a series, such as `model_a`, `model_b`, `model_c`, if there are two or more."""
    for naming in namings:
        found = [*(among(columns, names) for names in naming), []]
        if (length := found.index([])) > 1:
            return tuple(each[0] for each in found[:length])
    return ()


def _holds_lists(table: RawTable, column: str) -> bool:
    """Lists of writers repeat a few short names, which prose does not."""
    cells = table.head[column].drop_nulls()
    names = {name for cell in cells for name in _names(cell.replace("=", ">"))}
    are_lists = 2 * sum(bool(_BETWEEN.search(cell) or "=" in cell) for cell in cells) > len(cells)
    return are_lists and (len(names) <= 10 + len(cells) / 2 or 2 * sum(map(mentions_model, names)) > len(names))


def list_columns(roles: Roles) -> list[str]:
    """The verdict's columns, then the candidates'."""
    verdict = roles.several.get("places") or [roles.columns.get("ranking") or roles.columns["winner"]]
    listed = [roles.columns["candidates"]] if "candidates" in roles.columns else roles.several.get("candidates", ())
    return [*verdict, *listed]


def is_ranking(roles: Roles) -> bool:
    return "places" in roles.several or "ranking" in roles.columns


def one_row_each(frame: pl.DataFrame, cells: Sequence[str], roles: Roles, options: ReadOptions) -> pl.DataFrame:
    """A row for each entry of a list, with a higher score for a better place. `cells` hold the `list_columns`."""
    lists = frame.select(cells).unique()
    entries = [_entries(row, roles, options) for row in lists.rows()]
    # "Sorry, I cannot" has the form of a list, but shares no name with the real ones.
    times = Counter(writer for each in entries for writer, _ in each if writer)
    is_linked = [any(times[writer or ""] > 1 for writer, _ in each) for each in entries]
    if "ranking" in roles.columns and 2 * sum(is_linked) > sum(len(each) > 1 for each in entries):
        entries = [each if linked else [(None, None)] for each, linked in zip(entries, is_linked, strict=True)]
    unread = pl.col("score").is_null() & pl.col(cells[0]).is_not_null()
    lists = lists.with_columns(
        writer=pl.Series([[writer for writer, _ in each] for each in entries], dtype=pl.List(pl.String)),
        score=pl.Series([[score for _, score in each] for each in entries], dtype=pl.List(pl.Float64)),
    ).explode("writer", "score")
    lists = lists.with_columns(pl.col("writer").cast(pl.Categorical), word=pl.when(unread).then(cells[0]))
    return frame.with_row_index("list").join(lists, cells, nulls_equal=True, maintain_order="left_right").drop(cells)


def _entries(row: Sequence[str | None], roles: Roles, options: ReadOptions) -> _Entries:
    """Each writer with its score. The scores are None if the verdict cannot be read."""
    if "places" in roles.several:
        return _ranked([[name.strip()] for name in row if name and name.strip()], [])
    verdict, *listed = (cell or "" for cell in row)
    shown = _names(listed[0]) if "candidates" in roles.columns else [name.strip() for name in listed]
    shown = shown or list(options.candidates)
    failed: _Entries = [(name, None) for name in shown if name] or [(None, None)]
    if "ranking" in roles.columns:
        if "<" in verdict or verdict.count("[") > 1:
            return failed
        places = [[_meant(name, shown) if shown else name for name in place.split("=")] for place in _names(verdict)]
        return _ranked([[name.strip() for name in place] for place in places], shown)
    best = _meant(verdict, shown)
    if not best and folded(verdict.strip()) not in TIES:
        return failed
    return [(name, float(best in (name, ""))) for name in shown if name] or failed


def _ranked(places: Sequence[Sequence[str]], shown: Sequence[str]) -> _Entries:
    entries: _Entries = [(name, -float(at)) for at, place in enumerate(places) for name in place]
    names = [name for name, _ in entries]
    if len(names) < 2 or len(set(names)) < len(names) or not all(names):
        return [(name, None) for name in shown if name] or [(None, None)]
    return entries


def _names(cell: str) -> list[str]:
    names = (name.strip().strip("\"'") for name in _BETWEEN.split(cell.strip().strip("[]")))
    return [name for name in names if name.lower() not in NOTHING]


def _meant(verdict: str, shown: Sequence[str]) -> str:
    """The candidate that a verdict names, or gives by its letter or its number from 1. Empty if none."""
    if same := [name for name in shown if name and key(name) == key(verdict)]:
        return verdict.strip() if verdict.strip() in same else same[0]
    if not (label := _LABEL.fullmatch(folded(verdict.strip()))):
        return ""
    at = int(label[1]) - 1 if label[1].isdigit() else ascii_lowercase.index(label[1])
    return shown[at] if at < len(shown) else ""
