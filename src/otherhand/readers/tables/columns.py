"""Which column of a table plays which role. Where two readings would give different answers, the user is asked."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from otherhand.readers import limits
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables import ranked
from otherhand.readers.tables.clues import could_be_scores
from otherhand.readers.tables.roles import STUDY_ROLES, Roles, among, find_column, named, roles_of
from otherhand.readers.tables.score_columns import find_scores
from otherhand.readers.tables.table import RawTable, key
from otherhand.readers.tables.wide import listed_scores
from otherhand.records.errors import InputError, some
from otherhand.records.judgments import BUILT_IN_TRAITS, TRAIT, VERSION_COLUMNS
from otherhand.records.lineage import family_of

_OUTCOMES = ("winner_model_a winner_a a_wins", "winner_model_b winner_b b_wins", "winner_tie tie")
_PER_TEXT = ("text", "length", "truth", "human", "writer_family", "markdown")


def find_roles(table: RawTable, options: ReadOptions) -> Roles:
    chosen = {role: column and find_column(table, column) for role, column in options.columns.items()}
    roles = _shape(table, chosen, options)
    known = roles_of(roles.shape, options)
    if unknown := [role for role in chosen if role not in (*known, *STUDY_ROLES)]:
        raise InputError(
            "--column", f"{unknown[0]!r} is not a role in {table.place}", f"Use one of {', '.join(known)}."
        )
    roles.columns |= {role: column for role, column in chosen.items() if column}
    roles.columns |= _traits(table, roles.shape, options)
    roles.wide = listed_scores(table, roles, options)
    free = [column for column in table.columns if column not in roles.used]
    unfilled = [role for role in known if role not in (*chosen, *roles.filled)]
    found = {role: columns for role in unfilled if (columns := named(role, free, options))}
    _settle_item(found, chosen, table, options)
    if "context" in found:
        roles.several["context"] = tuple(found.pop("context"))
    later = {role: found.pop(role, []) for role in ("score", "human", "reply", "group", "text", "text_a", "text_b")}
    roles.columns |= {role: columns[0] for role, columns in found.items()}
    questions = [_either(role, columns) for role, columns in found.items() if len(columns) > 1]
    if not questions:
        questions += _by_values(table, roles, later)
    spare = [column for column in free if column not in roles.used and not any(column in c for c in found.values())]
    spare = [column for column in spare if not any(column in later[r] for r in ("group", "text", "text_a", "text_b"))]
    questions += find_scores(table, roles, spare, later["score"], later["human"], options)
    if questions and "item" in roles.filled:
        raise InputError(
            table.place,
            f"can be read in more than one way: {'; '.join(questions)}",
            "Choose with the option in brackets.",
        )
    if replies := [column for column in later["reply"] if column not in roles.used]:
        roles.columns["reply"] = replies[0]
    if any("writer" in names for names in roles.wide.values()):  # One cell cannot describe several writers' texts.
        roles.columns = {role: column for role, column in roles.columns.items() if role not in _PER_TEXT}
    _require(table, roles, options)
    return roles


def _either(role: str, columns: Sequence[str]) -> str:
    return f"the {role} could be {' or '.join(columns)} (--column {role}=NAME)"


def _shape(table: RawTable, chosen: Mapping[str, str], options: ReadOptions) -> Roles:
    if options.rules > 1 and (lists := ranked.find_lists(table, chosen, options)):
        return lists
    sides = [chosen.get(role) or named(role, table.columns, options) for role in ("writer_a", "writer_b")]
    has_writer = "writer" in chosen or named("writer", table.columns, options)
    # `model_1` alone, or beside a writer column, is no side of a pair.
    if not (chosen.get("writer_a") or among(table.columns, "writer_a model_a") or (all(sides) and not has_writer)):
        return Roles("ratings")
    outcomes = [columns[0] if (columns := among(table.columns, names)) else "" for names in _OUTCOMES]
    if all(outcomes[:2]) and not (chosen.get("winner") or among(table.columns, "winner")):
        return Roles("votes", several={"outcomes": tuple(filter(None, outcomes))})
    return Roles("votes")


def _traits(table: RawTable, shape: str, options: ReadOptions) -> dict[str, str]:
    """The columns that `--trait` names, and those that a study writes beside its scores."""
    columns = {}
    if options.rules > 1 and "judge_family" in table.columns and {"item", "error"} <= set(table.columns):
        columns = {column: column for column in table.columns if column in STUDY_ROLES or column.startswith(TRAIT)}
    for name in options.traits:
        for side in ("_a", "_b") if shape == "votes" else ("",):
            if name not in BUILT_IN_TRAITS:
                columns[f"{TRAIT}{name}{side}"] = find_column(table, name + side)
            elif among(table.columns, name + side):
                columns[name + side] = find_column(table, name + side)
    return columns


def _settle_item(found: dict[str, list[str]], chosen: Mapping[str, str], table: RawTable, options: ReadOptions) -> None:
    """A text stands for its item only where nothing else does, and a question chosen as the context still can."""
    items = [column for column in found.get("item", ()) if column not in found.get("text", ())] or found.get("item")
    if not items and "item" not in chosen and chosen.get("context"):
        items = named("item", [chosen["context"]], options)
    if items:
        found["item"] = items


def _by_values(table: RawTable, roles: Roles, found: Mapping[str, list[str]]) -> Iterator[str]:
    """Roles whose other names often mean something else, so that the values must fit too. Yields any questions."""
    if "item" not in roles.columns:
        return
    for role in ("group", "text", "text_a", "text_b"):
        fitting = found[role]
        if fitting and key(fitting[0]) != key(role):
            fitting = _groups(table, roles, fitting) if role == "group" else _texts(table, roles, fitting)
        if len(fitting) > 1:
            yield _either(role, fitting)
        elif fitting:
            roles.columns[role] = fitting[0]


def _groups(table: RawTable, roles: Roles, columns: Sequence[str]) -> list[str]:
    """A group divides the items: there are several groups, fewer than there are items, and each item is in one."""
    cells = {"item": table.cell(roles.columns["item"]), **{str(at): table.cell(c) for at, c in enumerate(columns)}}
    names = table.select(cell.cast(pl.Categorical).alias(name) for name, cell in cells.items())
    fitting = []
    for at, column in enumerate(columns):
        pairs = names.lazy().select("item", group=str(at)).unique().drop_nulls().collect(engine="streaming")
        group = pl.col("group").cast(pl.String).str.normalize("NFKC").str.to_lowercase().str.strip_chars(" \t.")
        pairs = pairs.with_columns(group).filter(pl.col("group") != "").unique()
        groups, items = pairs["group"].n_unique(), pairs["item"].n_unique()
        if pairs.height > items:
            roles.notes.append(f"The column {column} was not used as the group, because it differs within an item.")
        elif 1 < groups <= min(limits.NAMES, items / 2):
            fitting.append(column)
    return fitting


def _texts(table: RawTable, roles: Roles, columns: Sequence[str]) -> list[str]:
    """A judged text is the same for every judge, unlike a judge's reply, and differs by writer, unlike a reference."""
    rows = table.first_items(roles.columns["item"])
    item = roles.columns["item"]
    writers = [roles.columns[role] for role in ("writer", "writer_a", "writer_b") if role in roles.columns]
    versions = [roles.columns[role] for role in (*VERSION_COLUMNS, "repeat") if role in roles.columns]

    def varies(column: str, within: Sequence[str]) -> bool:
        cells = rows.select(rows[name] for name in dict.fromkeys((*within, column))).drop_nulls()
        counts = cells.group_by(within).len("rows")["rows"], cells.unique().group_by(within).len("texts")["texts"]
        return bool((counts[1] > 1).sum() > (counts[0] > 1).sum() / 2)

    fitting = [column for column in columns if not varies(column, [item, *writers, *versions])]
    roles.notes += [
        f"The column {column} was not used as the text, because it differs between judges of one text."
        for column in columns
        if not fitting
    ]
    return [column for column in fitting if varies(column, [item])] or fitting


def _require(table: RawTable, roles: Roles, options: ReadOptions) -> None:
    is_panel = key(roles.columns.get("group", "")) == "group" or options.columns.get("group")
    needed = {
        "item": True,
        "writer_a": roles.shape == "votes",
        "writer_b": roles.shape == "votes",
        "winner": roles.shape == "votes" and not (roles.wide or {"outcomes", "share_a"} & roles.filled),
        "score": roles.shape == "ratings" and not roles.wide,
        "judge": not options.judges,
        "writer": roles.shape == "ratings" and not (options.writers or is_panel),
    }
    missing = [role for role, is_needed in needed.items() if is_needed and role not in roles.filled]
    if not missing:
        return
    spare = [column for column in table.columns if column not in roles.used]
    remedies = []
    for role in missing[:3]:
        fitting = _could_play(role, table, spare, options)
        hint = f"The {role} could be {some(fitting, 4)}: add" if fitting else "Add"
        for_all = f", or --{role} MODEL if all rows have the same {role}" if role in ("judge", "writer") else ""
        remedies.append(f"{hint} --column {role}=NAME{for_all}.")
    problem = f"has no {' or '.join(missing)} column"
    if len(missing) > 2:
        problem, remedies = f"{problem} (it has {some(table.columns)})", ["Name each with --column ROLE=NAME."]
    if {"score", "writer"} <= set(missing):
        remedies.append("For votes on pairs, the roles are writer_a, writer_b and winner.")
    raise InputError(table.place, problem, " ".join(remedies))


def _could_play(role: str, table: RawTable, columns: Sequence[str], options: ReadOptions) -> list[str]:
    """The columns whose first values could be those of the role."""
    values = {column: table.head[column].drop_nulls().unique() for column in columns}
    values = {column: cells for column, cells in values.items() if len(cells)}
    if role == "item":
        enough = min(10, table.head.height / 10)
        return [c for c, cells in values.items() if len(cells) > enough and not cells.str.contains(r"^-?\d*\.\d").any()]
    short = [column for column, cells in values.items() if (cells.str.len_chars() <= 100).all()]
    if role in ("score", "winner"):
        return [c for c in short if could_be_scores(table, c, options) or 1 < len(values[c]) <= 7]
    names = [column for column in short if not could_be_scores(table, column, options)]
    models = [column for column in names if any(map(family_of, values[column].head(20)))]
    return models or [column for column in names if len(values[column]) <= max(2, table.head.height / 5)]
