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
