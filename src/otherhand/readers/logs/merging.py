"""The judgments of several logs, as the cells of one table."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from otherhand.readers import limits
from otherhand.readers.cells import Cells
from otherhand.readers.logs.graded import Graded, NamedScore
from otherhand.readers.names import NOTHING
from otherhand.readers.options import ReadOptions
from otherhand.readers.spellings import folded
from otherhand.readers.tables.table import key
from otherhand.records.errors import InputError, some
from otherhand.records.scale import Scale

_NO_CLASS = (*NOTHING, "error")
_FEWEST_IN_A_CLASS = 5
"""A word that a judge gave less often may be a slip."""


@dataclass
class Log:
    """What one file holds, or all the logs in a folder."""

    graded: list[Graded] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    not_chosen: list[str] = field(default_factory=list)
    """The names of the scores that were left out."""


def joined(logs: Sequence[Log]) -> Log:
    return Log(
        [graded for log in logs for graded in log.graded],
        sum((log.skipped for log in logs), Counter()),
        list(dict.fromkeys(note for log in logs for note in log.notes)),
        [name for log in logs for name in log.not_chosen],
    )


def merged(logs: Sequence[Log], options: ReadOptions) -> Cells:
    """All the logs as one table."""
    log = joined(logs)
    names = dict.fromkeys(graded.dimension for graded in log.graded if graded.dimension)
    if missing := [name for name in options.wide.get("dimension", ()) if key(name) not in map(key, names)]:
        choice = some(list(dict.fromkeys([*names, *log.not_chosen])))
        raise InputError("--dimension-columns", f"the logs have no score named {missing[0]}", f"Choose from {choice}.")
    # One promptfoo run can hold both kinds, and its ratings say more.
    kept = [g for g in log.graded if g.rival is None] or log.graded
    if options.scale is None:
        _require_known_order(kept)
    labels = set(map(folded, options.scale.labels)) if options.scale and options.rules > 1 else set()
    kept = [_settled(g, g.score, labels) if isinstance(g.score, NamedScore) else g for g in kept]
    left_out = log.skipped + Counter(vote_among_ratings=len(log.graded) - len(kept))
    named = (pair for g in kept for pair in ((g.writer, g.writer_id), (g.rival, g.rival_id), (g.judge, g.judge_id)))
    ids = {name: model_id for name, model_id in named if name and model_id}
    scale = _common_scale(kept)
    return Cells(_frame(kept, scale), scale, ids, dict(left_out), notes=(*log.notes, *_about_reruns(kept)))


def _settled(graded: Graded, score: NamedScore, labels: set[str]) -> Graded:
    number = None if math.isnan(score) else float(score)
    return replace(graded, score=score.word if folded(score.word) in labels else number)


def _require_known_order(graded: Sequence[Graded]) -> None:
    """Beside a third class such as `partial`, reading only `yes` and `no` would drop the middle of the scale."""
    words = Counter((g.dimension, g.score) for g in graded if isinstance(g.score, str))
    usual = {(g.dimension, g.score.word) for g in graded if isinstance(g.score, NamedScore)}
    others = [pair for pair, n in words.items() if n >= _FEWEST_IN_A_CLASS and folded(pair[1]) not in _NO_CLASS]
    for dimension in sorted({name for name, _ in others} & {name for name, _ in usual}, key=str):
        classes = sorted(word for name, word in (*usual, *others) if name == dimension)
        problem = f"has scores whose order is not known ({some(classes, 12)})"
        raise InputError(dimension or "The log", problem, "List them from worst to best with --scale.")


def _about_reruns(graded: Sequence[Graded]) -> list[str]:
    """A folder of runs may hold an old prompt's answers, or answers that were written afresh for each judge."""
    answers: dict[tuple[str | None, ...], dict[str, set[str | None]]] = defaultdict(lambda: defaultdict(set))
    for g in graded:
        if g.text is not None and g.rival is None:
            answers[g.writer, g.task, g.item, g.condition, g.variant][g.text].add(g.judge)
    rerun = {place: list(texts.values()) for place, texts in answers.items() if len(texts) > 1}
    if not rerun:
        return []
    note = f"There are several answers to one item by {some(sorted({str(writer) for writer, *_ in rerun}))}."
    if all(len(judges) == 1 < len(set().union(*texts)) for texts in rerun.values() for judges in texts):
        return [f"{note} Each had a single judge. To compare judges, save the answers and give every judge the same."]
    return [f"{note} They count alike, so leave out any run with a prompt or setting that you no longer use."]


def _common_scale(graded: Sequence[Graded]) -> Scale | None:
    """The scale that holds all the others, if every score is on one."""
    scales = {g.scale for g in graded if g.score is not None}
    widest = max(scales, key=lambda scale: len(scale.labels) if scale else 0, default=None)
    return widest if widest and all(scale and set(scale.labels) <= set(widest.labels) for scale in scales) else None


def _frame(graded: Sequence[Graded], scale: Scale | None) -> pl.DataFrame:
    """All must be ratings, or all votes."""
    votes = graded[0].rival is not None
    sides = {"_a": ("writer", "text"), "_b": ("rival", "rival_text")} if votes else {"": ("writer", "text")}
    labels: dict[object, str] = dict(zip(scale.values, scale.labels, strict=True)) if scale else {}
    scores = [labels.get(g.score, g.score) for g in graded]
    scores = [s if isinstance(s, str) or (s is not None and abs(s) < limits.LARGEST_NUMBER) else None for s in scores]

    def column(name: str, dtype: type[pl.DataType]) -> pl.Series:
        return pl.Series([getattr(g, name) for g in graded], dtype=dtype)

    items, variants, dimensions = (pl.Series(names, dtype=pl.Categorical) for names in _aligned(graded))
    optional = {"variant": variants, "condition": column("condition", pl.Categorical)}
    return pl.DataFrame(
        {
            "item": items,
            "judge": column("judge", pl.Categorical),
            **{f"writer{side}": column(writer, pl.Categorical) for side, (writer, _) in sides.items()},
            **{name: values for name, values in optional.items() if values.n_unique() > 1},
            "dimension": dimensions,
            **{f"text{side}": column(text, pl.String) for side, (_, text) in sides.items()},
            **{name: column(name, pl.String) for name in ("context", "rubric")},
            "score": pl.Series([None if isinstance(s, str) else s for s in scores], dtype=pl.Float64),
            "word": pl.Series([s if isinstance(s, str) else None for s in scores], dtype=pl.Categorical),
            "error": pl.Series(["error" if s is None else None for s in scores], dtype=pl.Categorical),
        }
    )


def _aligned(graded: Sequence[Graded]) -> tuple[list[str], list[str], list[str | None]]:
    """Items, variants and dimensions that mean the same in every log.

    Two runs of one model wrote different texts, which become variants. Two scorers that put the same rubric to
    different judges are one dimension, whatever they were called.
    """
    many_tasks = len({g.task for g in graded}) > 1
    versions: dict[object, dict[str, int]] = defaultdict(dict)
    first_named: dict[object, str | None] = {}
    taken_by: dict[object, str | None] = {}
    items, variants, dimensions = [], [], []
    for g in graded:
        item = f"{g.task}/{g.item}" if many_tasks and g.task else str(g.item)
        run = 1
        if g.text is not None and g.rival is None:
            texts = versions[item, g.writer, g.condition, g.variant]
            run = texts.setdefault(g.text, len(texts) + 1)
        dimension = first_named.setdefault((item, g.rubric), g.dimension) if g.rubric else g.dimension
        if taken_by.setdefault((item, g.writer, g.variant, run, g.judge, dimension), g.dimension) != g.dimension:
            dimension = g.dimension
        items.append(item)
        variants.append(g.variant if run == 1 else f"{g.variant}.{run}")
        dimensions.append(dimension)
    return items, variants, dimensions
