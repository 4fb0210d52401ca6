"""What people add to a table by hand or by pandas, which must neither change its result nor raise a question."""

import pandas as pd
import polars as pl
import pytest

from otherhand.records.errors import InputError
from tests.readers.world import MODELS, RATINGS, ratings_in, read

WIDE = RATINGS.pivot("judge", index=["item", "writer"], values="score")


@pytest.mark.parametrize("label", ["Average", "mean", "Grand Total", "TOTAL:"])
def test_a_row_of_averages_is_no_item(label):
    last = WIDE.select(pl.lit(label).alias("item"), pl.lit("all").alias("writer"), pl.col(MODELS).mean())
    judgments = read(pl.concat([WIDE, last]))
    assert (ratings_in(judgments), judgments.dropped) == (ratings_in(RATINGS), {"missing_name": 3})
    assert "all" not in judgments.lineage.families


def test_mean_is_an_item_among_other_words():
    table = RATINGS.head(27).with_columns(pl.col("item").replace({"q0": "kind", "q1": "mean", "q2": "bold"}))
    assert ratings_in(read(table)) == ratings_in(table)


@pytest.mark.parametrize("name", ["mean", "avg_score", "Panel average"])
def test_a_column_of_averages_is_no_judge(name):
    assert ratings_in(read(WIDE.with_columns(pl.mean_horizontal(MODELS).alias(name)))) == ratings_in(RATINGS)


def test_a_copy_of_the_scores_is_no_rival_unless_a_row_differs():
    table = pl.concat(RATINGS.with_columns(pl.col("item") + part, judge_score="score") for part in "abcd")
    assert ratings_in(read(table)) == ratings_in(table)
    table[-1, "judge_score"] = 9
    with pytest.raises(InputError, match="the score could be score or judge_score"):
        read(table)


@pytest.mark.parametrize("column", ["error", "parse_error"])
@pytest.mark.parametrize("word", ["No error", "[]", "{}", "success"])
def test_an_error_column_that_says_all_went_well(column, word):
    errors = pl.when(pl.row_index() < 2).then(pl.lit("timeout")).otherwise(pl.lit(word))
    assert ratings_in(read(RATINGS.with_columns(errors.alias(column)))) == ratings_in(RATINGS[2:])


@pytest.mark.parametrize("across", [["judge"], ["writer"], ["judge", "writer"], ["writer", "judge"]])
def test_a_pandas_pivot_with_several_levels_of_columns(across):
    index = [column for column in ("item", "writer", "judge") if column not in across]
    pivot = pd.DataFrame(RATINGS.to_dict(as_series=False)).pivot(index=index, columns=across)
    assert ratings_in(read(pivot)) == ratings_in(read(pivot.reset_index())) == ratings_in(RATINGS)
