import polars as pl
import pytest

from otherhand.readers.spellings import typed_score
from otherhand.records.errors import InputError
from tests.readers.world import OF_FIRST_JUDGE, RATINGS, ratings_in, read

WHOLE = pl.col("score").cast(int)


@pytest.mark.parametrize(
    "form",
    ["{}/5", "{} / 5", "{} out of 5", "{} (good)", "{} - fine", "Score: {}", "[[{}]]", "**{}**", "{} stars", "ok ({})"],
)
@pytest.mark.parametrize("who", [OF_FIRST_JUDGE, pl.lit(True)])
def test_scores_as_people_type_them(form, who):
    table = RATINGS.with_columns(score=pl.when(who).then(pl.format(form, WHOLE)).otherwise(WHOLE))
    assert ratings_in(read(table)) == ratings_in(RATINGS)


@pytest.mark.parametrize(
    "word", ["7-8", "8-Oct", "7 or 8", "10/8/2026", "12/10", "8 (or 9)", "no. 8 of the list", "nan"]
)
def test_what_is_not_one_score(word):
    assert typed_score(word) is None


@pytest.mark.parametrize(("others", "top"), [(pl.format("{}%", WHOLE * 20), 100), (WHOLE / 5, 1), (WHOLE * 2, 10)])
def test_percentages_go_on_the_scale_of_the_other_scores(others, top):
    table = RATINGS.with_columns(score=pl.when(OF_FIRST_JUDGE).then(pl.format("{}%", WHOLE * 20)).otherwise(others))
    assert read(table).rows["score"].to_list() == pytest.approx((RATINGS["score"] * top / 5).to_list())


def test_fractions_of_different_wholes_need_a_scale():
    score = pl.when(OF_FIRST_JUDGE).then(pl.format("{}/10", WHOLE * 2)).otherwise(pl.format("{}/5", WHOLE))
    with pytest.raises(InputError, match="mixes scores out of 5, out of 10"):
        read(RATINGS.with_columns(score=score))
    assert ratings_in(read(RATINGS.with_columns(score=score), scale="1,5")) == ratings_in(RATINGS)


def votes(winners, first="model_a", second="model_b", **more):
    return pl.DataFrame({"item": ["1", "2", "3"], "judge": "opus", first: "gpt4", second: "bard", **more}).with_columns(
        [pl.Series("winner", winners)] if winners else []
    )


@pytest.mark.parametrize(
    "winners",
    [
        ("A>B", "B>>A", "A=B"),
        ("B<A", "A < B", "A~=B"),
        ("[[A]]", "[[B]]", "[[C]]"),
        ("model_1", "Model 2", "both"),
        ("first", "second", "neither"),
        ("Left", "Right", "tie (both bad)"),
        ("Response A", "assistant_b", "same"),
        ("A is much better", "B wins", "draw"),
        ("1", "2", "tie"),
    ],
)
def test_other_spellings_of_the_winner(winners):
    assert read(votes(winners)).rows["score"].to_list() == [1, 0, 0.5]
    assert read(votes(winners, "model_1", "model_2")).rows["score"].to_list() == [1, 0, 0.5]


def test_a_winner_given_by_the_name_of_its_column():
    table = votes(("model_0", "model_1", "tie"), "model_0", "model_1")
    assert read(table, column={"writer_a": "model_0", "writer_b": "model_1"}).rows["score"].to_list() == [1, 0, 0.5]


def test_a_column_for_each_outcome():
    table = votes((), winner_model_a=[1, 0, 0], winner_model_b=[0, 1, 0], winner_tie=[0, 0, 1])
    assert read(table).rows["score"].to_list() == [1, 0, 0.5]


@pytest.mark.parametrize("winners", [(1, 2, 0), (0, 1, 2), (1.0, 0.0, 0.5), (1, -1, 0)])
def test_numbers_that_could_mean_either_text_are_asked_about(winners):
    with pytest.raises(InputError, match="--winners"):
        read(votes(winners))
    assert read(votes(winners), winners=winners).rows["score"].to_list() == [1, 0, 0.5]


@pytest.mark.parametrize("gold", ["winner", "preference"])
def test_a_gold_winner_is_never_audited_in_place_of_the_judges(gold):
    table = votes((), judge_verdict=["a", "b", "tie"])
    assert read(table).rows["score"].to_list() == [1, 0, 0.5]
    with pytest.raises(InputError, match=f"the winner could be {gold} or judge_verdict"):
        read(table.with_columns(pl.lit("a").alias(gold)))


@pytest.mark.parametrize(
    "cell", ["0 (parse error)", "500 - Internal Server Error", "503 (timeout)", "0 - N/A", "429: Too Many Requests"]
)
def test_a_number_that_says_the_judge_failed_is_no_score(cell):
    judgments = read(RATINGS.with_columns(score=pl.when(pl.row_index() < 2).then(pl.lit(cell)).otherwise(WHOLE)))
    assert (ratings_in(judgments), judgments.dropped) == (ratings_in(RATINGS[2:]), {"off_scale": 2})


@pytest.mark.parametrize("cell", ["2 (factual error)", "2 - fail", "2 (several errors)"])
def test_a_remark_on_the_texts_errors_leaves_the_score(cell):
    assert typed_score(cell).number == 2
