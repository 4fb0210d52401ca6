"""The roles that a table's columns can play, and the names that they go by."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.table import RawTable, key
from otherhand.records.errors import InputError, some

# A column with the role's own name plays it. Failing that the usual names are tried, and those after `|` last.
_FIRST_NAMES = {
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
}
RANK_NAMES = "rank ranks ranking place placement"
PICK_NAMES = "winner best chosen selected picked preferred won is_best is_winner is_chosen is_selected"
_SIDE = "model_{n} writer_{n} generator_{n} system_{n} generator_{s} system_{s} {w}_model model_{w}"
_ADDED_NAMES = {
    "score": f"| {RANK_NAMES} {PICK_NAMES}",
    "writer_a": "| " + _SIDE.format(n=1, s="a", w="left"),
    "writer_b": "| " + _SIDE.format(n=2, s="b", w="right"),
    "winner": "| best best_model chosen preferred pick selected winning_model winner_model judgment outcome",
    "ranking": "ranked ranked_models ranked_list rank_order | rank ranks",
    "candidates": "models writers",
    "group": "category dataset subset",
    "truth": "true_score gold_score reference_score",
    "human": "human_score human_rating human_grade human_winner human_preference",
    "text": "response output answer completion",
    **{f"text_{s}": f"response_{s} output_{s} answer_{s} response_{n} output_{n} answer_{n}" for s, n in ("a1", "b2")},
    "context": "question prompt instruction input",
    "reply": "judge_reply judge_response judge_reasoning | reasoning rationale explanation judgment reason",
}

_SHARED = ("item", "judge", "task", "variant", "condition", "arm", "edited", "dimension", "group", "repeat", "look")
_FIRST_ROLES = {
    "ratings": (*_SHARED, "writer", "score", "scale", "length", "judge_family", "writer_family", "error"),
    "votes": (
        *_SHARED,
        *("writer_a", "writer_b", "winner", "share_a", "length_a", "length_b"),
        *("judge_family", "writer_a_family", "writer_b_family", "error"),
    ),
}
_ASKED = ("context", "rubric", "reply")
ROLES = {
    "ratings": (*_FIRST_ROLES["ratings"], "truth", "human", "text", *_ASKED),
    "votes": (*_FIRST_ROLES["votes"], "truth", "truth_a", "truth_b", "human", "text_a", "text_b", *_ASKED),
    "lists": (*_SHARED, "ranking", "winner", "candidates", "judge_family", "error", *_ASKED),
}
"""By what a row of the table holds."""
STUDY_ROLES = ("cluster", "fine", "self_named", "markdown", "markdown_a", "markdown_b", "familiarity")
"""Taken by name only from a study's own table, since other tables use these words for other things."""


@dataclass
class Roles:
    """What each column of a table is read as."""

    shape: str
    """A key of `ROLES`."""
    columns: dict[str, str] = field(default_factory=dict)
    """Role -> column. Traits are here too, under their names in the judgment table."""
    wide: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """In a wide table, each column of scores -> the judge, writer or dimension that its name gives, by role."""
    several: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The roles that several columns play together: `context`, a list's `places` or `candidates`, and `outcomes`."""
    notes: list[str] = field(default_factory=list)

    @property
    def filled(self) -> set[str]:
        return {*self.columns, *self.several, *(role for names in self.wide.values() for role in names)}

    @property
    def used(self) -> set[str]:
        return {*self.columns.values(), *self.wide, *(column for each in self.several.values() for column in each)}


def roles_of(shape: str, options: ReadOptions) -> tuple[str, ...]:
    return (ROLES if options.rules > 1 else _FIRST_ROLES)[shape]


def named(role: str, columns: Sequence[str], options: ReadOptions, *, every: bool = False) -> list[str]:
    """The columns whose names fit a role best, or with `every`, all that fit it at all."""
    tiers = [role, *_FIRST_NAMES.get(role, "").split("|")]
    tiers += _ADDED_NAMES.get(role, "").split("|") if options.rules > 1 else []
    found = (among(columns, names) for names in ([" ".join(tiers)] if every else tiers))
    return next(filter(None, found), [])


def role_meant(typed: str) -> str:
    """The role that `--column` means by its own name or by any of its others, such as `model_a`."""
    roles = list(dict.fromkeys(role for each in ROLES.values() for role in each))
    if own := [role for role in (*roles, *STUDY_ROLES) if key(role) == key(typed)]:
        return own[0]
    fitting = [role for role in roles if named(role, [typed], ReadOptions(), every=True)]
    if len(fitting) != 1:
        problem = f"{typed!r} could mean more than one role" if fitting else f"{typed!r} is not a role"
        raise InputError("--column", problem, f"Use one of {', '.join(fitting or roles)}.")
    return fitting[0]


def among(columns: Sequence[str], names: str) -> list[str]:
    keys = set(map(key, names.split()))
    return [column for column in columns if key(column) in keys]


def expected_names(options: ReadOptions) -> list[str]:
    """The names by which a header is told from a title above it."""
    usual = " ".join([*_FIRST_NAMES.values(), *_ADDED_NAMES.values()]).replace("|", "").split()
    given = [*options.columns.values(), *(column for columns in options.wide.values() for column in columns)]
    return [*(role for roles in ROLES.values() for role in roles), *usual, *given]


def find_column(table: RawTable, name: str) -> str:
    found = [name] if name in table.columns else [column for column in table.columns if key(column) == key(name)]
    if len(found) != 1:
        raise InputError(table.place, f"has no column named {name!r}", f"It has {some(table.columns, 25)}.")
    return found[0]


def words_in(column: str) -> list[str]:
    """`judgeFailed`, `Judge failed` and `judge_failed` have the same words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold())
