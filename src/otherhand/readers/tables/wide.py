"""Tables with a column of scores for each judge, writer or dimension."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import prod
from statistics import fmean

import polars as pl

from otherhand.readers.names import meant
from otherhand.readers.options import ReadOptions
from otherhand.readers.tables.clues import SCORE_WORD, VERDICT_WORD, is_measure, is_score, top_score
from otherhand.readers.tables.failure_flags import is_flag
from otherhand.readers.tables.roles import Roles, find_column, words_in
from otherhand.readers.tables.table import RawTable
from otherhand.records.errors import InputError, some
from otherhand.records.lineage import family_of, resolve
from otherhand.records.model_names import is_model

_Wide = dict[str, dict[str, str]]
_JUDGE_WORD = re.compile("(?i)judge|grader")
_SUMMARY = re.compile(r"(?i)((judges?|panel|row)[\W_]*)?(mean|average|avg|median|total|sum|min|max|range|spread)")
_ORDERS = (("{judge}", "{writer}"), ("{writer}", "{judge}"))
_JUDGE_FIRST = r"[\W_](on|judges|judging|rates|grades|scores)[\W_]|\s*->\s*"
_WRITER_FIRST = r"[\W_]((judged|rated|graded|scored)[\W_])?by[\W_]"
_EITHER_FIRST = r"[ _]x[ _]|\s*[×|]\s*|__|[ _]vs[ _]"


def listed_scores(table: RawTable, roles: Roles, options: ReadOptions) -> _Wide:
    """The columns of scores that the options name."""
    if options.score_columns:
        return _by_pattern(table, options.score_columns, [c for c in table.columns if c not in roles.used])
    for across, columns in options.wide.items():
        return _wide(across, [find_column(table, column) for column in columns])
    return {}


def unnamed_scores(table: RawTable, roles: Roles, spare: Sequence[str], options: ReadOptions) -> list[str]:
    """With no column of scores, the table is wide or has an odd name for it."""
    tops = {column: top for column in spare if (top := top_score(table, column, options)) is not None}
    has_judge, has_writer = "judge" in roles.filled, "writer" in roles.filled or roles.shape == "votes"
    if not (has_judge or has_writer) and (questions := _judge_by_writer(table, roles, list(tops))) is not None:
        return questions
    across = "writer" if (has_judge or options.judges) and not (has_writer or options.writers) else "judge"
    if across not in roles.filled:
        questions = _model_columns(table, roles, across, spare, tops, options)
        if questions or roles.wide:
            return questions
    return [] if roles.shape == "votes" else _dimensions(roles, tops, options)


def _model_name(column: str) -> str:
    return VERDICT_WORD.sub("", SCORE_WORD.sub("", column))


def is_model_column(table: RawTable, roles: Roles, column: str, options: ReadOptions) -> bool:
    """Whether the name, less a word for the score, is that of a model or a person and nothing more."""
    name = _model_name(column)
    names = (table.head[roles.columns[role]] for role in ("writer", "writer_a", "judge") if role in roles.columns)
    if name in options.families or any(name in values for values in names):
        return True
    if is_measure(name) or _JUDGE_WORD.fullmatch(name):
        return False
    declared = any(meant(typed, [name]) for typed in options.families)
    return bool(declared or is_model(name) or _JUDGE_WORD.match(name) or re.fullmatch(r"(?i)humans?[\W_]*\w?\d*", name))


def _model_columns(
    table: RawTable, roles: Roles, across: str, spare: Sequence[str], tops: Mapping[str, float], options: ReadOptions
) -> list[str]:
    """A column for each judge or for each writer. Other numbers that could be one more are asked about."""
    models = [column for column in spare if is_model_column(table, roles, column, options)]
    spare = [column for column in spare if not any(is_flag(column, _model_name(model)) for model in models)]
    names = {column: _model_name(column) for column in spare}
    known = resolve({name: name for name in names.values()}, {}, options.rules).families
    related = [c for c in spare if names[c] in known or (_JUDGE_WORD.match(c) and not _JUDGE_WORD.fullmatch(names[c]))]
    if options.rules == 1:
        models = [column for column in spare if column in (*models, *related)]
    else:  # A column that is named after a writer may hold its answers.
        models = [c for c in models if c in names and (c in tops or not (table.head[c].str.len_chars() > 100).any())]
        models = [c for c in models if c in tops or not any(names[c] == names.get(other) for other in tops)]
        models = sorted(set(models) - _about_others(models), key=models.index)
    reach = max((tops.get(column, 0) for column in models), default=0) * (2 if options.rules > 1 else 1)
    others = [
        c
        for c, top in tops.items()
        if c in names and c not in models and (c in related or 0 < top <= reach or top == reach)
    ]
    if models and all(_SUMMARY.fullmatch(names[column]) for column in others):
        roles.wide = _wide(across, models, verdicts=options.rules > 1)
        return []
    if not models:
        elsewhere = any(any(map(family_of, table.head[c].drop_nulls().head(5))) for c in spare if c not in tops)
        others = [column for column in tops if column in related or not (is_score(column) or is_measure(column))]
        if len(others) < 2 or elsewhere or (across == "judge" and options.judges):
            return []
    return [f"the {across}s could be {some([*models, *others])} (--{across}-columns A,B)"]


def _about_others(columns: Sequence[str]) -> set[str]:
    """Those that add one word to the names of models of several families, as `gpt-4o_code` and `opus_code` do."""
    words = {column: tuple(words_in(_model_name(column))) for column in columns}
    bare = set(words.values())
    longer = [column for column in columns if words[column][:-1] in bare]
    families = {(words[column][-1], family_of(column)) for column in longer}
    times = Counter(word for word, _ in families)
    return {column for column in longer if times[words[column][-1]] > 1 or words[column][-1] == "reasoning"}


def _dimensions(roles: Roles, tops: Mapping[str, float], options: ReadOptions) -> list[str]:
    called_scores = [column for column in tops if SCORE_WORD.search(column) and not is_measure(column)]
    if len(tops) < 2 and not called_scores:
        return []
    if len(called_scores) == 1 and all(column in called_scores or is_measure(column) for column in tops):
        roles.columns["score"] = called_scores[0]
        return []
    # Some called scores and some not would be an overall score beside its parts, or scores beside other numbers.
    alike = len(called_scores) in (0, len(tops)) and max(tops.values()) <= min(100, 1.5 * min(tops.values()))
    if len(tops) > 1 and alike and (options.rules == 1 or all(map(is_score, tops))):
        roles.wide = _wide("dimension", list(tops))
        return []
    return [f"the scores could be in {some(list(tops))} (--column score=NAME, or --dimension-columns A,B)"]


def _wide(across: str, columns: Sequence[str], *, verdicts: bool = True) -> _Wide:
    """Each column's name less any word for the score; for a model, with `verdicts`, also less one such as `_vote`."""
    names = [_model_name(c) if verdicts and across != "dimension" else SCORE_WORD.sub("", c) for c in columns]
    names = names if len(set(names)) == len(names) else list(columns)
    return {column: {across: name} for column, name in zip(columns, names, strict=True)}


def _by_pattern(table: RawTable, pattern: str, columns: Sequence[str]) -> _Wide:
    parts = re.split(r"\{(judge|writer|dimension)\}", pattern)
    if len(parts) == 1 or len(set(parts[1::2])) < len(parts[1::2]):
        remedy = "Use each of {judge}, {writer} and {dimension} at most once, as in '{judge}_x_{writer}'."
        raise InputError("--score-columns", f"{pattern!r} is not a pattern for column names", remedy)

    def read_as(name: str) -> _Wide:
        form = re.compile("".join(f"(?P<{p}>{name})" if at % 2 else re.escape(p) for at, p in enumerate(parts)))
        return {column: found.groupdict() for column in columns if (found := form.fullmatch(column[:300]))}

    # Where a name holds the separator, as `gemini-2.5.depth` does, the right split leaves the fewest combinations.
    wide = min(
        map(read_as, (".+?", ".+")), key=lambda w: prod(len({n[role] for n in w.values()}) for role in parts[1::2])
    )
    if not wide:
        raise InputError(table.place, f"has no column named like {pattern!r}", f"It has {some(table.columns)}.")
    return wide


def _judge_by_writer(table: RawTable, roles: Roles, columns: Sequence[str]) -> list[str] | None:
    """Columns that each name a judge and a writer. None if the table has none."""
    for joint in (_WRITER_FIRST, _JUDGE_FIRST, _EITHER_FIRST):
        form = re.compile(f"(?P<left>.+?)(?P<joint>{joint})(?P<right>.+)", re.IGNORECASE)
        halves = {column: found for column in columns if (found := form.fullmatch(_model_name(column[:300])))}
        if len(halves) > 1 and any(family_of(found["left"]) for found in halves.values()):
            break
    else:
        return None
    judge, writer = ("right", "left") if joint == _WRITER_FIRST else ("left", "right")
    names = {name for found in halves.values() for name in (found["left"], found["right"])}
    plain = all(not is_measure(name) and (is_model(name) or not family_of(name)) for name in names)
    if plain and (joint != _EITHER_FIRST or _writer_is_second(table, halves)):
        roles.wide = {column: {"judge": found[judge], "writer": found[writer]} for column, found in halves.items()}
        column, example = next(((c, n) for c, n in roles.wide.items() if len(set(n.values())) > 1), (None, None))
        if example:
            roles.notes.append(f"The column {column} was read as {example['judge']} judging {example['writer']}.")
        return []
    column, found = next(iter(halves.items()))
    forms = [column.replace(found[0], found["joint"].join(order)) for order in _ORDERS]
    return [f"in {column}, the judge could come first or second (--score-columns '{forms[0]}' or '{forms[1]}')"]


def _writer_is_second(table: RawTable, halves: Mapping[str, re.Match[str]]) -> bool:
    """Two judges of one text agree from item to item, more than one judge does with itself on two texts."""
    scores = {column: table.head[column].cast(pl.Float64, strict=False) for column in list(halves)[:60]}
    correlations: dict[str, list[float]] = {"left": [], "right": []}
    for first, second in combinations(scores, 2):
        for shared in (half for half in correlations if halves[first][half] == halves[second][half]):
            correlations[shared].append(pl.select(pl.corr(scores[first], scores[second]).fill_nan(0)).item() or 0)
    margin = max(0.1, 1.5 / table.head.height**0.5)
    return all(correlations.values()) and fmean(correlations["right"]) > fmean(correlations["left"]) + margin
