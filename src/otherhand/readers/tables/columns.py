"""Which column of a table plays which role, and its cells in long form under those roles.

A score that is a number is held in `score`, and any other in `word`. Everything else is categorical, so that what
is done to a name is done once, however many rows hold it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from otherhand.readers import limits
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.table import RawTable, key
from otherhand.records.csv_tables import unescaped
from otherhand.records.errors import InputError
from otherhand.records.lineage import resolve

# A column with the role's own name plays it. Failing that the usual names are tried, and those after `|` last.
_NAMES = {
    "item": "item_id question_id prompt_id sample_id example_id evaluation_id text_id doc_id | id uid text question "
    "prompt instruction input",
    "writer": "model hand author generator candidate writer_model response_model model_name model_id | system",
    "judge": "grader evaluator rater annotator reviewer judge_model grader_model | judge_name judge_id",
    "score": "rating class grade | label verdict pass passed correct",
    "writer_a": "model_a",
    "writer_b": "model_b",
    "winner": "| verdict preference choice",
    "variant": "turn",
    "dimension": "criterion aspect metric",
    "repeat": "epoch trial rep",
    "length": "response_length output_length response_chars",
    "judge_family": "grader_family",
    "writer_family": "model_family",
    "writer_a_family": "model_a_family",
    "writer_b_family": "model_b_family",
    "text": "response output answer completion",
    "text_a": "response_a output_a answer_a",
    "text_b": "response_b output_b answer_b",
    "context": "question prompt instruction input",
}
TEXT_ROLES = ("text", "text_a", "text_b", "context", "rubric")
"""Read only to set up a study."""
_SHARED = ("item", "judge", "task", "variant", "condition", "arm", "edited", "dimension", "group", "repeat", "look")
_RATINGS = (*_SHARED, "writer", "score", "scale", "length", "judge_family", "writer_family", "error")
_VOTES = (
    *_SHARED,
    *("writer_a", "writer_b", "winner", "share_a", "length_a", "length_b"),
    *("judge_family", "writer_a_family", "writer_b_family", "error"),
)
_SCORE_WORD = re.compile(r"^(scores?|ratings?|grades?)[\W_]+|[\W_]+(score|rating|grade)$", re.IGNORECASE)
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Roles:
    columns: Mapping[str, str]
    """Role -> column."""
    across: str | None = None
    """In a wide table, `judge` or `dimension`: the role whose names head the columns of scores."""
    wide: Mapping[str, str] = field(default_factory=dict)
    """Those names -> their columns."""


def expected_names(options: ReadOptions) -> list[str]:
    usual = " ".join(_NAMES.values()).replace("|", "").split()
    return [*_RATINGS, *_VOTES, *usual, *options.columns.values(), *sum(options.wide.values(), ())]


def find_layout(table: RawTable, options: ReadOptions, *, texts: bool = False) -> Roles:
    chosen = {role: column and find_column(table, column) for role, column in options.columns.items()}
    votes = "writer_a" in chosen or bool(_candidates("writer_a", table.columns))
    roles = (*(_VOTES if votes else _RATINGS), *(TEXT_ROLES if texts else ()))
    if unknown := [role for role in chosen if role not in roles]:
        raise InputError("--column", f"{unknown[0]!r} is no role in {table.place}", f"Use one of {', '.join(roles)}.")
    listed = [find_column(table, column) for column in sum(options.wide.values(), ())]
    free = [column for column in table.columns if column not in (*chosen.values(), *listed)]
    found = {role: _candidates(role, free) for role in roles} | {r: [c] if c else [] for r, c in chosen.items()}
    found["item"] = [column for column in found["item"] if column not in found.get("text", ())]
    columns = {role: candidates[0] for role, candidates in found.items() if candidates}
    questions = [
        f"the {role} could be {' or '.join(candidates)} (--column {role}=NAME)"
        for role, candidates in found.items()
        if len(candidates) > 1
    ]
    layout = Roles(columns)
    if listed:
        layout = _wide(columns, next(iter(options.wide)), listed)
    elif ("winner" if votes else "score") not in columns:
        spare = [column for column in free if not any(column in candidates for candidates in found.values())]
        layout, question = _find_scores(table, columns, spare, options)
        questions += question
    if questions:
        raise InputError(table.place, f"can be read in more than one way: {'; '.join(questions)}", "Say which.")
    _require(table, layout, options, votes)
    return layout


def find_column(table: RawTable, name: str) -> str:
    found = [name] if name in table.columns else [column for column in table.columns if key(column) == key(name)]
    if len(found) != 1:
        raise InputError(table.place, f"has no column named {name!r}", f"It has {_some(table.columns)}.")
    return found[0]


def _candidates(role: str, columns: Sequence[str]) -> list[str]:
    for names in (role, *_NAMES.get(role, "").split("|")):
        if found := [column for column in columns if key(column) in map(key, names.split())]:
            return found
    return []


def _wide(columns: Mapping[str, str], across: str, scores: Sequence[str]) -> Roles:
    names = [_SCORE_WORD.sub("", column) for column in scores]
    kept = {role: column for role, column in columns.items() if role not in (across, "score", "winner")}
    return Roles(kept, across, dict(zip(names if len(set(names)) == len(names) else scores, scores, strict=True)))


def _find_scores(
    table: RawTable, columns: dict[str, str], spare: list[str], options: ReadOptions
) -> tuple[Roles, list[str]]:
    """With no column of scores, the table is wide or has an odd name for it. Returns any question left open."""
    sample = table.select(map(table.cell, table.columns), _SAMPLE_ROWS)
    tops = {column: top for column in spare if (top := _top_score(sample[column], options)) is not None}
    if "judge" not in columns:
        names = {column: _SCORE_WORD.sub("", column) for column in spare}
        known = {*resolve({n: n for n in names.values()}, options.families).families, *options.families}
        known |= set(sample[columns["writer"]]) if "writer" in columns else set()
        judges = [column for column, name in names.items() if name in known or re.match("(?i)judge|grader", name)]
        highest = max((tops.get(column, 1) for column in judges), default=0)
        others = [column for column, top in tops.items() if column not in judges and (top <= highest or not judges)]
        if judges and not others:
            return _wide(columns, "judge", judges), []
        if others and not options.judges:
            return Roles(columns), [f"the judges could be {_some(judges + others)} (--judge-columns A,B)"]
    return _find_dimensions(columns, tops)


def _find_dimensions(columns: dict[str, str], tops: Mapping[str, float]) -> tuple[Roles, list[str]]:
    named = [column for column in tops if _SCORE_WORD.search(column)]
    if not tops or "writer_a" in columns:
        return Roles(columns), []
    if len(tops) == len(named) == 1:
        return Roles(columns | {"score": named[0]}), []
    # Some called scores and some not would be an overall score beside its parts, or scores beside other numbers.
    if len(tops) > 1 and len(named) in (0, len(tops)) and max(tops.values()) <= min(100, 1.5 * min(tops.values())):
        return _wide(columns, "dimension", list(tops)), []
    question = f"the scores could be in {_some(list(tops))} (--column score=NAME, or --dimension-columns A,B)"
    return Roles(columns), [question]


def _top_score(cells: pl.Series, options: ReadOptions) -> float | None:
    """The highest value in a column, if most of it could be scores."""
    words = cells.drop_nulls().str.strip_chars().str.to_lowercase()
    labels = [label.lower() for label in options.scale.labels] if options.scale else ["pass", "fail"]
    numbers = words.str.replace(",", ".").cast(pl.Float64, strict=False).drop_nans().drop_nulls()
    if 2 * len(numbers) > len(words):
        return float(numbers.sort()[-1])
    return 1.0 if 2 * words.is_in(labels).sum() > len(words) else None


def _require(table: RawTable, layout: Roles, options: ReadOptions, votes: bool) -> None:
    needed = ["item", "writer_a", "writer_b"] if votes else ["item"]
    needed += [] if layout.across else ["winner" if votes else "score"]
    needed += [] if options.judges or layout.across == "judge" else ["judge"]
    needed += [] if votes or options.writers or "group" in layout.columns else ["writer"]
    if missing := [role for role in needed if role not in layout.columns]:
        remedy = " ".join(f"--column {role}=NAME" for role in missing)
        remedy += ", or give the one judge with --judge MODEL" if "judge" in missing else ""
        problem = f"has no {' or '.join(missing)} column (it has {_some(table.columns)})"
        raise InputError(table.place, problem, f"Say which it is with {remedy}.")


def _some(names: Sequence[str]) -> str:
    return ", ".join(name[:60] for name in names[:25]) + (f" and {len(names) - 25} more" if len(names) > 25 else "")


_COUNTS = ("length", "length_a", "length_b", "look")


def read_cells(table: RawTable, layout: Roles) -> pl.DataFrame:
    fixed = {role: column for role, column in layout.columns.items() if role not in ("score", "winner", "share_a")}
    votes = "writer_a" in fixed
    scores = layout.wide or {"": layout.columns["winner" if votes else "score"]}
    parts = [_vote(table, column, layout) if votes else _rating(table, column) for column in scores.values()]
    frame = table.select(
        [
            *(_plain(table.cell(column), role).alias(role) for role, column in fixed.items()),
            *(number.alias(f"score {at}") for at, (number, _) in enumerate(parts)),
            *(word.cast(pl.Categorical).alias(f"word {at}") for at, (_, word) in enumerate(parts)),
        ]
    )
    limits.check(table.place, frame.height * len(scores), limits.ROWS, "judgments")
    return pl.concat(
        frame.select(
            *fixed,
            *([pl.lit(name, pl.Categorical).alias(layout.across)] if layout.across else []),
            score=f"score {at}",
            word=f"word {at}",
        )
        for at, name in enumerate(scores)
    )


def _plain(cell: pl.Expr, role: str) -> pl.Expr:
    if role in TEXT_ROLES:
        return unescaped(cell)
    if role in _COUNTS:
        count = _number(cell.str.replace_all("[, ]", ""))
        return pl.when(count >= 0).then(count)
    return cell.cast(pl.Categorical)


def _number(cell: pl.Expr) -> pl.Expr:
    number = cell.cast(pl.Float64, strict=False)
    return pl.when(number.abs() < limits.LARGEST_NUMBER).then(number)


def _rating(table: RawTable, column: str) -> tuple[pl.Expr, pl.Expr]:
    number = _number(table.cell(column))
    return number, pl.when(number.is_null()).then(table.cell(column))


def _vote(table: RawTable, column: str, layout: Roles) -> tuple[pl.Expr, pl.Expr]:
    share = layout.columns.get("share_a")
    return _number(table.cell(share)) if share else pl.lit(None, pl.Float64), table.cell(column)
