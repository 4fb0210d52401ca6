import polars as pl
import pytest

from otherhand.records.errors import InputError
from tests.readers.world import MODELS, OF_FIRST_JUDGE, RATINGS, ratings_in, read

NUMBER = pl.col("item").str.slice(1).cast(int)
BY_FIRST = pl.col("writer") == MODELS[0]
MARKED = "# Plan\n\n- **one**\n- `two`"
TEXT = pl.when(BY_FIRST).then(pl.lit(MARKED)).otherwise(pl.lit("Plain é."))
VOTES = pl.DataFrame({"item": [1, 2, 3], "judge": "opus", "model_a": "gpt4", "model_b": "bard", "winner": "a"})


def values(judgments, *columns):
    return set(judgments.rows.select(columns).rows())


def test_a_text_gives_its_length_and_its_markdown_and_is_kept_only_on_request():
    table = RATINGS.with_columns(response=TEXT)
    judgments = read(table)
    assert values(judgments, "length", "markdown") == {(len(MARKED), 5), (8, 0)}
    assert (judgments.traits, "text" in judgments.rows.columns) == (("length", "markdown"), False)
    assert values(read(table, texts=True), "text") == {(MARKED,), ("Plain é.",)}
    assert values(read(table.with_columns(length=7)), "length") == {(7,)}
    pairs = read(VOTES.with_columns(response_a=pl.lit("- x"), response_b=pl.lit("long")))
    assert values(pairs, *pairs.per_text("length"), *pairs.per_text("markdown")) == {(3, 4, 1, 0)}


def test_neither_a_judges_reply_nor_a_reference_answer_is_the_text():
    table = RATINGS.with_columns(response="judge", answer="item")
    assert read(table.with_columns(output=TEXT)).roles["text"] == ("output",)
    assert "length" not in read(table.drop("answer")).rows.columns


@pytest.mark.parametrize("name", ["category", "dataset", "Subset"])
def test_other_names_for_the_group(name):
    assert read(RATINGS.with_columns((NUMBER % 2).alias(name))).names("group") == ["0", "1"]
    assert read(RATINGS.with_columns(pl.col("judge").alias(name))).names("group") == []


def test_two_columns_that_divide_the_items_are_asked_about():
    assert read(RATINGS.with_columns(category=NUMBER % 2, dataset=1)).roles["group"] == ("category",)
    with pytest.raises(InputError, match="the group could be category or dataset"):
        read(RATINGS.with_columns(category=NUMBER % 2, dataset=NUMBER % 3))


def test_items_with_the_same_context_are_one_cluster():
    judgments = read(RATINGS.with_columns(question=pl.format("What is {}?", NUMBER // 2)))
    assert judgments.cluster_column == "cluster"
    assert {("q0", "q0"), ("q1", "q0"), ("q2", "q2"), ("q3", "q2")} < values(judgments, "item", "cluster")
    assert "treat 40 items as 20" in judgments.notes[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"context": "item"},
        {"context": pl.lit("Answer well.")},
        {"context": pl.when(NUMBER < 20).then(pl.lit("n/a")).otherwise("item")},
        {"instruction": NUMBER % 2, "input": "item"},
    ],
)
def test_contexts_that_join_no_items(columns):
    assert read(RATINGS.with_columns(**columns)).cluster_column == "item"


def test_a_few_contexts_could_be_questions_or_instructions():
    table = RATINGS.with_columns(prompt=NUMBER % 3)
    with pytest.raises(InputError, match="40 items have only 3 different values of prompt"):
        read(table)
    assert len(read(table, column={"context": "prompt"}).names("cluster")) == 3
    assert read(table, column={"context": ""}).cluster_column == "item"


@pytest.mark.parametrize(("right", "wrong"), [(1, 0), (True, False), ("Correct", "incorrect"), ("1,0", "0,0")])
def test_truth_holds_for_all_of_a_texts_rows(right, wrong):
    truth = pl.when(OF_FIRST_JUDGE & (NUMBER > 0)).then(pl.when(BY_FIRST).then(pl.lit(right)).otherwise(pl.lit(wrong)))
    expected = RATINGS.select(pl.when(NUMBER > 0).then(BY_FIRST.cast(float))).to_series()
    assert read(RATINGS.with_columns(truth=truth)).rows["truth"].to_list() == expected.to_list()


@pytest.mark.parametrize(("truth", "cause"), [(pl.lit("Paris"), "has paris"), (pl.col("score"), "two values of truth")])
def test_a_truth_that_cannot_be_one_is_refused(truth, cause):
    with pytest.raises(InputError, match=f"(?i){cause}.*--column truth="):
        read(RATINGS.with_columns(truth=truth))


def test_the_right_winner_of_a_pair():
    judgments = read(VOTES.with_columns(truth=pl.Series(["bard", "tie", None])))
    assert judgments.rows.select(judgments.per_text("truth")).rows() == [(0, 1), (0.5, 0.5), (None, None)]


def test_traits_are_numbers_or_two_labels():
    tone = pl.when(BY_FIRST).then(pl.lit("warm")).otherwise(pl.lit("cold"))
    judgments = read(RATINGS.with_columns(tone=tone, hedges=BY_FIRST * 2.5), trait=["tone", "hedges"])
    assert judgments.traits == ("tone", "hedges")
    assert values(judgments, "trait:tone", "trait:hedges") == {(1, 2.5), (0, 0)}
    assert "tone is 1 for warm and 0 for cold" in judgments.notes[0]
    with pytest.raises(InputError, match="a number, or one of two labels"):
        read(RATINGS.with_columns(tone="writer"), trait="tone")
    pairs = read(VOTES.with_columns(tone_a=pl.lit("warm"), tone_b=pl.lit("cold")), trait="tone")
    assert values(pairs, *pairs.per_text("tone")) == {(1, 0)}


def test_peoples_ratings_beside_each_judges_are_counted_once():
    table = RATINGS.with_columns(human_score=pl.when(NUMBER < 5).then(4))
    judgments = read(*table.partition_by("judge"))
    assert (judgments.people, judgments.dropped) == (["human"], {})
    assert judgments.rows.filter(pl.col("judge") == "human")["score"].to_list() == [4] * 15
    assert read(RATINGS, family={"gem*": "human"}).people == [MODELS[2]]


def test_corrected_scores_stand_beside_all_of_the_users_columns():
    table = RATINGS.rename({"judge": "grader"}).with_columns(note=pl.format("n{}", pl.row_index()), error=NUMBER == 3)
    judgments = read(table[:100], table[100:], keep=True)
    corrected = judgments.beside_given(judgments.rows["score"] - 1)
    assert corrected.columns == [*table.columns, "judge", "corrected"]
    kept = table.filter(~pl.col("error"))
    assert corrected.select("note", "corrected").rows() == kept.select("note", pl.col("score") - 1).rows()
    assert ratings_in(judgments) == ratings_in(kept.rename({"grader": "judge"}))


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["512", "1,234", "2,000"], [512, 1234, 2000]),
        (["512", "1.234", "2.000"], [512, 1234, 2000]),
        (["12", "12,5", "1,234"], [12, 12.5, 1.234]),
        (["12", "0.512", "1.234"], [12, 0.512, 1.234]),
        (["512", "1,234.5", "2,000"], [512, 1234.5, 2000]),
    ],
)
def test_a_columns_other_numbers_tell_thousands_from_decimals(written, numbers):
    rows = read(RATINGS.head(3).with_columns(length=pl.Series(written), tokens=pl.Series(written)), trait="tokens").rows
    assert rows["length"].to_list() == rows["trait:tokens"].to_list() == numbers


def test_a_late_decimal_shows_that_an_early_mark_was_no_thousands_mark():
    written = ["12", "1.234"] * 600 + ["2.5"]
    table = pl.DataFrame({"item": range(len(written)), "writer": "gpt-4o", "judge": "gpt-4o", "tokens": written})
    rows = read(table.with_columns(score=pl.col("item") % 5 + 1), trait="tokens").rows
    assert set(rows["trait:tokens"]) == {12, 1.234, 2.5}


def test_a_lengths_late_commas_are_read_one_by_one():
    written = ["12"] * 1200 + ["1,234,567", "12,5"]
    table = pl.DataFrame({"item": range(len(written)), "writer": "gpt-4o", "judge": "gpt-4o", "length": written})
    assert set(read(table.with_columns(score=pl.col("item") % 5 + 1)).rows["length"]) == {12, 1_234_567, 12.5}


def test_a_length_may_have_any_space_between_its_thousands():
    lengths = pl.Series(["1 234", "1\u00a0234", "1\u202f234"])
    assert read(RATINGS.head(3).with_columns(length=lengths)).rows["length"].to_list() == [1234] * 3
