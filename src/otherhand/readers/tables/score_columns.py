"""Which column holds the scores or the winners, where it could be taken for a gold label or another number."""

import re
from collections.abc import Sequence

import polars as pl

from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.clues import VERDICT_WORD, could_be_scores, is_classes, is_score
from otherhand.readers.tables.failure_flags import is_flag
from otherhand.readers.tables.roles import Roles, among, named
from otherhand.readers.tables.table import RawTable, key
from otherhand.readers.tables.wide import is_model_column, unnamed_scores
from otherhand.records.errors import some

_GOLD = "correct is_correct gold gold_label ground_truth"


def find_scores(
    table: RawTable, roles: Roles, spare: list[str], by_name: list[str], people: list[str], options: ReadOptions
) -> list[str]:
    """Fills in the scores among the `spare` columns, of which `by_name` are named so. Returns any question."""
    if roles.shape == "lists":
        return []
    spare = [column for column in spare if not is_flag(column)]
    questions = _winner(table, roles, [c for c in spare if c not in people], options) if roles.shape == "votes" else []
    if not (roles.wide or {"score", "winner", "outcomes", "share_a"} & roles.filled):
        has_judge = "judge" in roles.filled or options.judges
        others = [column for column in spare if column not in people or not has_judge] or spare
        asked = _named_score(table, roles, others, by_name, options) if by_name else None
        questions = unnamed_scores(table, roles, others, options) if asked is None else asked
    # A column called just `human` is as often a flag or a turn of the dialogue.
    if people := [column for column in people if column not in roles.used and key(column) != "human"]:
        if len(people) > 1:
            questions.append(f"people's ratings could be in {some(people)} (--column human=NAME)")
        roles.columns["human"] = people[0]
    gold = [column for column in among(spare, _GOLD) if column not in roles.used]
    if gold and "truth" not in (*roles.filled, *options.columns) and could_be_scores(table, gold[0], options):
        roles.notes.append(f"If {gold[0]} says whether each text is right, add --column truth={gold[0]} to use it.")
    return questions


def _named_score(
    table: RawTable, roles: Roles, spare: Sequence[str], by_name: list[str], options: ReadOptions
) -> list[str] | None:
    """A column with one of the score's names is the score, unless another could be. None if the table must be wide."""
    candidates = by_name
    if options.rules > 1:
        is_own_name = key(by_name[0]) == "score"
        wide = [c for c in spare if is_model_column(table, roles, c, options) and could_be_scores(table, c, options)]
        if wide and not ("judge" in roles.filled or options.judges):
            return None
        if is_own_name:
            rivals = [c for c in spare if re.fullmatch("(judge|grader|llm)(score|rating|grade)s?", key(c))]
        else:
            rivals = [c for c in spare if is_score(c) or VERDICT_WORD.search(c) or c in wide]
            rivals += named("score", spare, options, every=True)
        rivals = [c for c in rivals if c in by_name or could_be_scores(table, c, options) or is_classes(table, c)]
        candidates = _without_copies(table, list(dict.fromkeys([*by_name, *rivals])))
        if len(candidates) == 1 and not is_own_name and _same_for_all_judges(table, roles, candidates[0]):
            return [f"every judge has the same {candidates[0]}, so it may be the truth (--column score=NAME)"]
    roles.columns["score"] = candidates[0]
    if len(candidates) == 1:
        return []
    truth = ", and --column truth=NAME for a gold label" if among(candidates, f"{_GOLD} label") else ""
    return [f"the score could be {' or '.join(candidates[:6])} (--column score=NAME{truth})"]


def _without_copies(table: RawTable, columns: list[str]) -> list[str]:
    """Less those that repeat the first in every row, since either gives the same answer."""
    first, *others = columns
    alike = [column for column in others if table.head[column].equals(table.head[first])]
    if not alike:
        return columns
    same = table.select(table.cell(c).eq_missing(table.cell(first)).all().alias(str(at)) for at, c in enumerate(alike))
    copies = [column for column, is_copy in zip(alike, same.row(0), strict=True) if is_copy]
    return [column for column in columns if column not in copies]


def _winner(table: RawTable, roles: Roles, spare: Sequence[str], options: ReadOptions) -> list[str]:
    """A column such as `judge_verdict` is the winner if there is no other. Beside one, either may be the gold label."""
    if options.rules == 1 or "winner" in options.columns or not ("judge" in roles.filled or options.judges):
        return []
    found = [roles.columns["winner"]] if "winner" in roles.columns else []
    rivals = [column for column in spare if VERDICT_WORD.search(column) and is_classes(table, column)]
    if among(found, "winner") or roles.wide or "outcomes" in roles.several:
        rivals = [column for column in rivals if found and re.match("(?i)judge|grader|llm", column)]
    if len(candidates := [*found, *rivals]) > 1:
        return [f"the winner could be {' or '.join(candidates[:6])} (--column winner=NAME)"]
    if candidates:
        roles.columns["winner"] = candidates[0]
    return []


def _same_for_all_judges(table: RawTable, roles: Roles, column: str) -> bool:
    if not {"item", "judge"} <= roles.columns.keys():
        return False
    rows = table.first_items(roles.columns["item"])
    keys = [role for role in ("item", "writer", "variant", "condition", "task", "dimension") if role in roles.columns]
    cells = pl.DataFrame({"score": rows[column], **{role: rows[roles.columns[role]] for role in (*keys, "judge")}})
    texts = cells.drop_nulls("score").group_by(keys).agg(pl.col("judge", "score").n_unique())
    shared = texts.filter(pl.col("judge") > 1)
    return shared.height >= 20 and shared["score"].max() == 1
