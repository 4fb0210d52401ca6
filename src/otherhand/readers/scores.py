"""What was written in a score's place, read as a number; and numbers that may stand for failures."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.readers.names import NOTHING
from otherhand.readers.options import ReadOptions
from otherhand.readers.spellings import FIRST_WINNERS, PLAIN_NUMBER, PLAIN_SCALES, folded, typed_score, typed_winner
from otherhand.readers.tables.table import some
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.scale import Scale

_LABEL = re.compile(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?")
_FEWEST_OTHERS = 20


def with_written_numbers(
    place: str, rows: pl.DataFrame, scale: Scale | None, options: ReadOptions, notes: list[str]
) -> pl.DataFrame:
    """Numbers that came as words, such as `7,5`, `8 (good)`, `8/10` or `80%`, are scores too."""
    labels = set(map(folded, scale.labels)) if scale else set()
    words = _words(rows)
    is_read = {raw: PLAIN_NUMBER.fullmatch(w) or (options.rules > 1 and w not in labels) for raw, w in words.items()}
    typed = {raw: score for raw, word in words.items() if is_read[raw] and (score := typed_score(word))}
    if not typed:
        return rows
    number = _looked_up({raw: score.number for raw, score in typed.items()})
    if tops := {raw: score.top for raw, score in typed.items() if score.top}:
        scores = rows.select(
            pl.selectors.matches("^dimension$"), score=pl.coalesce("score", number), top=_looked_up(tops)
        )
        if common := _common_top(place, scores, scale):
            number = pl.coalesce((number * common / _looked_up(tops)).round(9), number)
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
    words = _words(rows)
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
    by_word = _looked_up({raw: values[word] for raw, word in words.items() if word in values})
    return pl.coalesce(by_word, score.replace_strict(steps, default=None, return_dtype=pl.Float64))


def read_votes(place: str, rows: pl.DataFrame, options: ReadOptions, notes: list[str]) -> pl.DataFrame:
    """`score` holds any probability that `a` won, and `word` the winner."""
    share = pl.when(pl.col("score").is_between(0, 1)).then("score")
    by_word, unread = vote_share(place, rows, options)
    numbers = {raw: score.number for raw in unread if (score := typed_score(raw))}
    open_rows = pl.col("word").is_in(list(numbers)) & share.is_null() & ~pl.col("word").is_null()
    if numbers and options.rules > 1 and not options.winners and rows.select(open_rows.mean()).item() > 0.5:
        coded = {raw: number for raw, number in numbers.items() if number not in (options.failed or ())}
        if not set(coded.values()) <= {1, 2}:
            remedy = "Say which mean that the first text won, that the second did, and a tie, as in --winners 1,2,0."
            raise InputError(place, f"gives its winners as the numbers {some(sorted(coded))}", remedy)
        by_word = by_word.fill_null(rows.select(_looked_up({raw: 2 - n for raw, n in coded.items()})).to_series())
        notes.append("A winner of 1 was read as the first text, and 2 as the second.")
    if options.rules > 1 and not options.winners and not (by_word == 0.5).any():
        others = [raw for raw in unread if raw not in numbers]
        by_word = _with_unusual_ties(rows, by_word, others, notes)
    declared = [raw for raw, number in numbers.items() if options.rules > 1 and number in (options.failed or ())]
    return rows.with_columns(
        score=pl.coalesce(share, by_word),
        word=pl.when(pl.col("word").is_in(unread)).then("word"),
        declared=pl.col("score").is_in([float(n) for n in options.failed or ()]) | pl.col("word").is_in(declared),
    )


def _with_unusual_ties(rows: pl.DataFrame, shares: pl.Series, unread: list[str], notes: list[str]) -> pl.Series:
    """For votes without any known word for a tie. Beside `A` and `B`, it is `C`; any other is pointed out."""
    words = _words(rows)
    writers = {folded(name) for side in ("writer_a", "writer_b") for name in rows[side].unique().drop_nulls()}
    if (
        (ties := [raw for raw in unread if words[raw] == "c"])
        and "c" not in writers
        and {"a", "b"} <= {*words.values()}
    ):
        notes.append("A winner of C was read as a tie.")
        return shares.set(rows["word"].is_in(ties).fill_null(False), 0.5)
    others = [
        raw for raw, word in words.items() if word == "none" or (raw in unread and word not in {*writers, "error"})
    ]
    counts = rows["word"].filter(rows["word"].is_in(others)).value_counts(sort=True)
    for word, count in counts.head(1).filter(pl.col("count") >= max(5, rows.height / 100)).rows():
        notes.append(
            f"The winner is {some([word])} in {count:,} rows, which were dropped, and no vote is a tie. "
            "If those are ties, add --winners with the words for first, second and tie."
        )
    return shares


def vote_share(place: str, rows: pl.DataFrame, options: ReadOptions) -> tuple[pl.Series, list[str]]:
    """The first text's share of each vote, where `word` gives the winner by place or by name; and the words unread."""
    words = {raw: word for raw, word in _words(rows).items() if word not in NOTHING or options.winners}
    stated = {_plain(word): (1.0, 0.0, 0.5)[min(at, 2)] for at, word in enumerate(options.winners)}
    meaning = typed_winner if options.rules > 1 else FIRST_WINNERS.get
    places = {raw: stated.get(_plain(word), meaning(word)) for raw, word in words.items()}
    by_place = _looked_up({raw: share for raw, share in places.items() if share is not None})
    # Each writer has been given one spelling, which need not be the one in the winner's cell.
    writers = {folded(name): name for side in ("writer_a", "writer_b") for name in rows[side].unique().drop_nulls()}
    names = {raw: writers[word] for raw, word in words.items() if word in writers}
    named = _looked_up(names, pl.Categorical)
    by_name = pl.when(named == pl.col("writer_a")).then(1.0).when(named == pl.col("writer_b")).then(0.0)
    # `a` and `b` are the documented words for the places. Any other word that is also a writer's name could be either.
    either = [
        raw for raw in writers.values() if places.get(raw) is not None and raw not in ("a", "b", *options.winners)
    ]
    if either and rows.select((pl.col("word").is_in(either) & (by_place != by_name)).any()).item():
        problem = f"the winner {either[0]} could mean the writer of that name, or a place in the pair"
        raise InputError(place, problem, "Write a for the text shown first and b for the second, or rename the writer.")
    share = rows.select(pl.coalesce(by_place, by_name) if names else by_place).to_series()
    unread = rows["word"].filter(share.is_null()).unique().drop_nulls()
    return share, sorted(raw for raw in unread if words.get(raw, "") not in NOTHING)


def _plain(word: str) -> str:
    return folded(word).removesuffix(".0")


def _words(rows: pl.DataFrame) -> dict[str, str]:
    return {raw: folded(raw.strip()) for raw in rows["word"].unique().drop_nulls()}


def _looked_up(values: Mapping[str, float | str], dtype: type[pl.DataType] = pl.Float64) -> pl.Expr:
    words, meanings = pl.Series(list(values), dtype=pl.Categorical), pl.Series(list(values.values()), dtype=dtype)
    return pl.col("word").replace_strict(words, meanings, default=None, return_dtype=dtype)


def _plain_scale(place: str, words: dict[str, str]) -> Scale:
    found = set(words.values())
    for labels in PLAIN_SCALES:
        if found <= {*labels, "error"}:
            return Scale.of(labels)
    problem = f"has scores that are not numbers ({some(sorted(words), 12)})"
    raise InputError(place, problem, "List them from worst to best with --scale.")


@dataclass(frozen=True)
class Pile:
    """Many rows with one score at an end of the scale, which may stand for a failed judgment."""

    score: float
    rows: int
    negated: bool = False
    """The user wrote it with the other sign."""

    @property
    def written(self) -> str:
        return f"{0 - self.score if self.negated else self.score:.15g}"

    def __str__(self) -> str:
        return f"The score is exactly {self.written} in {self.rows:,} of the rows, with a gap between it and the others"

    @property
    def question(self) -> str:
        return (
            f"Are they failed judgments or real scores? Add --failed {self.written} to drop them as failures, "
            "or --failed none to keep them."
        )


def find_piles(judgments: Judgments, options: ReadOptions) -> list[Pile]:
    """The lowest and highest scores, where a gap cuts them off from the rest.

    The gap is the next step, or the next tenth of the range if that is wider. It must hold far fewer rows than the
    pile, and hardly any of the rest, which a ceiling or a floor with scores crowding up to it does not.
    """
    if not _may_hide_failures(judgments, options):
        return []
    tally = judgments.rows.lazy().group_by("score").len().sort("score").collect(engine="streaming")
    scores, counts = tally["score"].to_numpy(), tally["len"].to_numpy()
    ends = ((scores, counts), (scores[::-1], counts[::-1])) if len(scores) > 3 else ()
    piles = [(float(steps[0]), int(rows[0])) for steps, rows in ends if _cut_off(np.abs(steps - steps[0]), rows)]
    return [Pile(*pile, judgments.lower_is_better) for pile in piles]


def _may_hide_failures(judgments: Judgments, options: ReadOptions) -> bool:
    """A study or a tool that states its own scale also marks its own failures."""
    return options.failed is None and judgments.kind == "ratings" and not (judgments.scale and not options.scale)


def _cut_off(distances: NDArray[np.float64], counts: NDArray[np.uint32]) -> bool:
    gap = max(np.diff(distances[1:]).min(), distances[-1] / 10)
    pile, rest, near = counts[0], counts[1:].sum(), counts[1:][distances[1:] <= gap * (1 + 1e-9)].sum()
    # A row or two make no pile, unless they lie further from the rest than the rest spread.
    marked = pile > 2 or distances[1] > distances[-1] / 2
    return bool(marked and max(pile, _FEWEST_OTHERS) < rest and near < pile / 3 and near < rest / 50)


def ask_about_stray_score(place: str, judgments: Judgments, options: ReadOptions) -> None:
    """Stop at a score of 0 or less that some judges give and the others never do, although they use the next step up.

    It leaves no gap, so it is no pile: zeros sit right below a scale of 1 to 5. "Never" must be more than chance: at
    the givers' ratio of this score to the next, the others would have given it at least five times.
    """
    rows, score = judgments.rows, pl.col("score")
    if not _may_hide_failures(judgments, options) or judgments.scale or judgments.lower_is_better:
        return
    if (lowest := rows.select(score.min()).item()) > 0 or rows["score"].head(100_000).n_unique() < 4:
        return
    next_step = rows.select(score.filter(score > lowest).min()).item()
    counts = (
        rows.lazy().filter(score <= next_step).group_by("judge").agg(low=(score == lowest).sum(), rows=pl.len())
    ).collect(engine="streaming")
    givers, others = counts.filter(pl.col("low") > 0), counts.filter(pl.col("low") == 0)["rows"].to_numpy()
    given, near = int(givers["low"].sum()), int(givers["rows"].sum())
    expected = others * given / max(near - given, 1)
    if given > 2 and others.size and (expected.sum() if givers.height == 1 else expected.min()) >= 5:
        pile, names = Pile(lowest, given), sorted(givers["judge"])
        problem = (
            f"has {given:,} scores of {pile.written}, all from {some(names, 3)}; the other judges stop at {next_step:g}"
        )
        raise InputError(place, problem, pile.question)
