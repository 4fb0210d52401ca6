"""What was written in a score's place: a number, a failure, or a failure stored as a number."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.readers.names import NOTHING
from otherhand.readers.options import ReadOptions
from otherhand.records.csv_tables import WINNERS
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.scale import Scale

_NUMBER = re.compile(r"[-+]?[0-9]{1,15}([.,][0-9]+)?")
_LABEL = re.compile(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?")
_PLAIN_SCALES = (
    ("fail", "pass"),
    ("failed", "passed"),
    ("false", "true"),
    ("no", "yes"),
    ("incorrect", "correct"),
)
_WINNERS = WINNERS | {
    **{f"{side}{letter}": WINNERS[letter] for side in ("model_", "writer_", "model ") for letter in "ab"},
    **dict.fromkeys(("draw", "equal", "tie (bothbad)", "both_bad"), 0.5),
}


def with_written_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    """Numbers that came as words, with a decimal comma or a space before them, are scores too."""
    numbers = {raw: float(word.replace(",", ".")) for raw, word in _words(rows).items() if _NUMBER.fullmatch(word)}
    return rows.with_columns(score=pl.coalesce("score", _looked_up(numbers))) if numbers else rows


def read_ratings(place: str, rows: pl.DataFrame, scale: Scale | None) -> tuple[pl.DataFrame, Scale | None]:
    """Settle `score`. Where it is left null, `word` holds what was off the scale, or is null for a blank."""
    words = _words(rows)
    classes = {raw: word for raw, word in words.items() if not _NUMBER.fullmatch(word) and word not in NOTHING}
    if scale is None and rows["word"].is_in(list(classes)).sum() > rows["score"].count():
        scale = _plain_scale(place, classes)
    word = pl.when(pl.col("word").is_in(list(classes))).then("word")
    if scale is None:
        return rows.with_columns(word=word), None
    score = _on_scale(scale, words)
    off_scale = pl.when(score.is_null()).then("score").cast(pl.String).cast(pl.Categorical)
    return rows.with_columns(score=score, word=pl.coalesce(word, off_scale)), scale


def _on_scale(scale: Scale, words: dict[str, str]) -> pl.Expr:
    """A number between a numeric scale's steps is on it, as means and probability-weighted scores are."""
    score = pl.col("score")
    values = dict(zip(map(_folded, scale.labels), scale.values, strict=True))
    steps = {float(label): value for label, value in values.items() if _LABEL.fullmatch(label)}
    if tuple(steps) == scale.values:
        return pl.when(score.is_between(scale.values[0], scale.values[-1])).then(score)
    by_word = _looked_up({raw: values[word] for raw, word in words.items() if word in values})
    return pl.coalesce(by_word, score.replace_strict(steps, default=None, return_dtype=pl.Float64))


def read_votes(place: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The winner may be given by its place or by its name."""
    words = _words(rows)
    by_place = _looked_up({raw: _WINNERS[word] for raw, word in words.items() if word in _WINNERS})
    # Each writer has been given one spelling, which need not be the one in the winner's cell.
    writers = {_folded(name): name for side in ("writer_a", "writer_b") for name in rows[side].unique().drop_nulls()}
    named = _looked_up({raw: writers[word] for raw, word in words.items() if word in writers}, pl.Categorical)
    by_name = pl.when(named == pl.col("writer_a")).then(1.0).when(named == pl.col("writer_b")).then(0.0)
    # `a` and `b` are the documented words for the places. Any other word that is also a writer's name could be either.
    either = [raw for raw in writers.values() if raw in words and words[raw] in _WINNERS and raw not in ("a", "b")]
    if either and rows.select((pl.col("word").is_in(either) & (by_place != by_name)).any()).item():
        problem = f"the winner {either[0]} could mean the writer of that name, or a place in the pair"
        raise InputError(place, problem, "Write a for the text shown first and b for the second, or rename the writer.")
    share = pl.when(pl.col("score").is_between(0, 1)).then("score")
    written = pl.col("word").is_in([raw for raw, word in words.items() if word not in NOTHING])
    return rows.with_columns(score=pl.coalesce(share, by_place, by_name), word=pl.when(written).then("word"))


def _folded(word: str) -> str:
    word = unicodedata.normalize("NFKC", word).casefold().replace("−", "-")
    return word.removesuffix(".") or word


def _words(rows: pl.DataFrame) -> dict[str, str]:
    return {raw: _folded(raw) for raw in rows["word"].unique().drop_nulls()}


def _looked_up(values: Mapping[str, float | str], dtype: type[pl.DataType] = pl.Float64) -> pl.Expr:
    words, meanings = pl.Series(list(values), dtype=pl.Categorical), pl.Series(list(values.values()), dtype=dtype)
    return pl.col("word").replace_strict(words, meanings, default=None, return_dtype=dtype)


def _plain_scale(place: str, words: dict[str, str]) -> Scale:
    """Only pass and fail have an order that goes without saying. A third class might lie between them."""
    found = set(words.values())
    for labels in _PLAIN_SCALES:
        if found <= {*labels, "error"}:
            return Scale.of(labels)
    listed = ", ".join(sorted(word[:30] for word in words)[:12])
    raise InputError(place, f"has scores that are not numbers ({listed})", "List them from low to high with --scale.")


_FEWEST_OTHERS = 20


@dataclass(frozen=True)
class Pile:
    score: float
    rows: int

    def __str__(self) -> str:
        return f"The score is exactly {self.score:.15g} in {self.rows:,} of the rows, cut off from the others by a gap"

    @property
    def question(self) -> str:
        return (
            f"Are they failed judgments or real scores? Add --failed {self.score:.15g} to drop them as failures, "
            "or --failed none to keep them."
        )


def find_piles(judgments: Judgments, options: ReadOptions) -> list[Pile]:
    """The lowest and highest scores, where a gap cuts them off from the rest.

    The gap is the next step, or the next tenth of the range if that is wider. It must hold far fewer rows than the
    pile, and hardly any of the rest, which a ceiling or a floor with scores crowding up to it does not.
    """
    # A study or a tool that states its own scale also marks its own failures.
    if options.failed is not None or judgments.kind == "votes" or (judgments.scale and not options.scale):
        return []
    tally = judgments.rows.lazy().group_by("score").len().sort("score").collect(engine="streaming")
    scores, counts = tally["score"].to_numpy(), tally["len"].to_numpy()
    ends = ((scores, counts), (scores[::-1], counts[::-1])) if len(scores) > 3 else ()
    return [Pile(float(steps[0]), int(rows[0])) for steps, rows in ends if _cut_off(np.abs(steps - steps[0]), rows)]


def _cut_off(distances: NDArray[np.float64], counts: NDArray[np.uint32]) -> bool:
    gap = max(np.diff(distances[1:]).min(), distances[-1] / 10)
    pile, rest, near = counts[0], counts[1:].sum(), counts[1:][distances[1:] <= gap * (1 + 1e-9)].sum()
    # A row or two make no pile, unless they lie further from the rest than the rest spread.
    marked = pile > 2 or distances[1] > distances[-1] / 2
    return bool(marked and max(pile, _FEWEST_OTHERS) < rest and near < pile / 3 and near < rest / 50)
