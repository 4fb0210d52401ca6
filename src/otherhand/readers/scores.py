"""What was written in a score's place, read as a number."""

import re
from collections.abc import Mapping

import polars as pl

from otherhand.readers.names import NOTHING
from otherhand.readers.options import ReadOptions
from otherhand.readers.spellings import PLAIN_NUMBER, PLAIN_SCALES, folded, typed_score
from otherhand.records.errors import InputError, some
from otherhand.records.scale import Scale

_LABEL = re.compile(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?")


def with_written_numbers(
    place: str, rows: pl.DataFrame, scale: Scale | None, options: ReadOptions, notes: list[str]
) -> pl.DataFrame:
    """Numbers that came as words, such as `7,5`, `8 (good)`, `8/10` or `80%`, are scores too."""
    labels = set(map(folded, scale.labels)) if scale else set()
    words = folded_words(rows)
    is_read = {raw: PLAIN_NUMBER.fullmatch(w) or (options.rules > 1 and w not in labels) for raw, w in words.items()}
    typed = {raw: score for raw, word in words.items() if is_read[raw] and (score := typed_score(word))}
    if not typed:
        return rows
    number = looked_up({raw: score.number for raw, score in typed.items()})
    if tops := {raw: score.top for raw, score in typed.items() if score.top}:
        scores = rows.select(
            pl.selectors.matches("^dimension$"), score=pl.coalesce("score", number), top=looked_up(tops)
        )
        if common := _common_top(place, scores, scale):
            number = pl.coalesce((number * common / looked_up(tops)).round(9), number)
            notes.append(f"Fractions and percentages were read as scores out of {common:g}.")
    word = pl.when(~pl.col("word").is_in(list(typed))).then("word")
    return rows.with_columns(score=pl.coalesce("score", number), word=word)


def _common_top(place: str, scores: pl.DataFrame, scale: Scale | None) -> float | None:
    """What scores such as `4/5` and `80%` must be put out of, to match the others. None if they match as they are."""
    tops = set(scores["top"].unique().drop_nulls())
    if scale and scale == Scale.of(scale.values):
        return None if tops == {scale.values[-1]} else scale.values[-1]
    ends = scores.group_by("dimension" if "dimension" in scores.columns else pl.lit(0)).agg(
        tops=pl.col("top").drop_nulls().unique(), plain=pl.col("score").filter(pl.col("top").is_null()).max()
    )
    if all(
        len(own) < 2 and (not own or plain is None or own[0] / 2 < plain <= own[0]) for _, own, plain in ends.rows()
    ):
        return None
    plain = ends.select(pl.col("plain").max()).item()
    if plain and (common := next((top for top in (1, 10, 100) if top / 2 < plain <= top), None)):
        return common
    kinds = [f"out of {top:g}" for top in sorted(tops)] + ([] if plain is None else [f"plain numbers up to {plain:g}"])
    raise InputError(place, f"mixes scores {some(kinds, 4)}", "Give the scale to put them all on, as in --scale 0,10.")


def read_ratings(place: str, rows: pl.DataFrame, scale: Scale | None) -> tuple[pl.DataFrame, Scale | None]:
    """Settle `score`. Where it is left null, `word` holds what was off the scale, or is null for a blank."""
    words = folded_words(rows)
    classes = {raw: word for raw, word in words.items() if not PLAIN_NUMBER.fullmatch(word) and word not in NOTHING}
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
    values = dict(zip(map(folded, scale.labels), scale.values, strict=True))
    steps = {float(label): value for label, value in values.items() if _LABEL.fullmatch(label)}
    if tuple(steps) == scale.values:
        return pl.when(score.is_between(scale.values[0], scale.values[-1])).then(score)
    by_word = looked_up({raw: values[word] for raw, word in words.items() if word in values})
    return pl.coalesce(by_word, score.replace_strict(steps, default=None, return_dtype=pl.Float64))


def folded_words(rows: pl.DataFrame) -> dict[str, str]:
    """Each different entry of the column `word`, with its folded form."""
    return {raw: folded(raw.strip()) for raw in rows["word"].unique().drop_nulls()}


def looked_up(values: Mapping[str, float | str], dtype: type[pl.DataType] = pl.Float64) -> pl.Expr:
    """What each row's `word` stands for. Null if it is not among `values`."""
    words, meanings = pl.Series(list(values), dtype=pl.Categorical), pl.Series(list(values.values()), dtype=dtype)
    return pl.col("word").replace_strict(words, meanings, default=None, return_dtype=dtype)


def _plain_scale(place: str, words: dict[str, str]) -> Scale:
    found = set(words.values())
    for labels in PLAIN_SCALES:
        if found <= {*labels, "error"}:
            return Scale.of(labels)
    problem = f"has scores that are not numbers ({some(sorted(words), 12)})"
    raise InputError(place, problem, "List them from worst to best with --scale.")
