import polars as pl
import pytest

from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError


def scores(*winners):
    rows = {"item": "1", "judge": "opus", "writer_a": ["A", "B"], "writer_b": ["B", "A"], "winner": winners}
    return read_judgments([pl.DataFrame(rows)], ReadOptions()).rows["score"].to_list()


def test_a_winner_that_could_be_a_place_or_a_writer_is_not_guessed():
    assert scores("a", "a") == [1, 1]
    with pytest.raises(InputError, match="the winner A could mean the writer of that name, or a place"):
        scores("A", "A")


def votes(*words):
    rows = {"item": list(map(str, range(30))), "judge": "opus", "writer_a": "opus", "writer_b": "gpt-4o"}
    return read_judgments([pl.DataFrame(rows | {"winner": words * 10})], ReadOptions())


@pytest.mark.parametrize("words", [("A", "B", "C"), ("Output (a)", "Output (b)", "Equally good")])
def test_other_words_for_a_tie(words):
    assert votes(*words).rows["score"].to_list() == [1, 0, 0.5] * 10


@pytest.mark.parametrize("word", ["none", "unentschieden"])
def test_a_dropped_word_that_may_be_the_tie_is_pointed_out(word):
    judgments = votes("a", "b", word)
    assert judgments.rows.height == 20
    assert f"The winner is {word} in 10 rows" in judgments.notes[0]
