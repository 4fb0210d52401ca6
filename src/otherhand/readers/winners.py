"""What was written in a winner's place, read as the first text's share of the vote."""

import polars as pl

from otherhand.readers.names import NOTHING
from otherhand.readers.options import ReadOptions
from otherhand.readers.scores import folded_words, looked_up
from otherhand.readers.spellings import FIRST_WINNERS, folded, typed_score, typed_winner
from otherhand.records.errors import InputError, some


def read_votes(place: str, rows: pl.DataFrame, options: ReadOptions, notes: list[str]) -> pl.DataFrame:
    """`score` holds any probability that `a` won, and `word` the winner."""
    share = pl.when(pl.col("score").is_between(0, 1)).then("score")
    by_word, unread = vote_share(place, rows, options)
    numbers = {raw: score.number for raw in unread if (score := typed_score(raw))}
    open_rows = pl.col("word").is_in(list(numbers)) & share.is_null() & pl.col("word").is_not_null()
    if numbers and options.rules > 1 and not options.winners and rows.select(open_rows.mean()).item() > 0.5:
        coded = {raw: number for raw, number in numbers.items() if number not in (options.failed or ())}
        if not set(coded.values()) <= {1, 2}:
            remedy = "Give the values for a win by the first text, by the second, and a tie, as in --winners 1,2,0."
            raise InputError(place, f"gives its winners as the numbers {some(sorted(coded))}", remedy)
        by_word = by_word.fill_null(rows.select(looked_up({raw: 2 - n for raw, n in coded.items()})).to_series())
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
    words = folded_words(rows)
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
    words = {raw: word for raw, word in folded_words(rows).items() if word not in NOTHING or options.winners}
    stated = {_plain(word): (1.0, 0.0, 0.5)[min(at, 2)] for at, word in enumerate(options.winners)}
    meaning = typed_winner if options.rules > 1 else FIRST_WINNERS.get
    places = {raw: stated.get(_plain(word), meaning(word)) for raw, word in words.items()}
    by_place = looked_up({raw: share for raw, share in places.items() if share is not None})
    # Each writer has been given one spelling, which need not be the one in the winner's cell.
    writers = {folded(name): name for side in ("writer_a", "writer_b") for name in rows[side].unique().drop_nulls()}
    names = {raw: writers[word] for raw, word in words.items() if word in writers}
    named = looked_up(names, pl.Categorical)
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
