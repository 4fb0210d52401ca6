import polars as pl
import pytest

from otherhand.records.errors import InputError
from tests.readers.world import MODELS, OF_FIRST_JUDGE, RATINGS, ratings_in, read

FAILED = OF_FIRST_JUDGE & (pl.row_index() % 5 == 0)
GOOD = ratings_in(RATINGS.filter(~FAILED))


def either(condition, one, other):
    return pl.when(condition).then(pl.lit(one)).otherwise(pl.lit(other))


def with_placeholder(placeholder):
    return RATINGS.with_columns(score=pl.when(FAILED).then(placeholder).otherwise("score"))


@pytest.mark.parametrize("placeholder", [0, 3])
@pytest.mark.parametrize(
    ("name", "failed", "fine"),
    [
        ("judge_failed", True, False),
        ("parseError", 1, 0),
        ("error_message", "No JSON in the reply", None),
        ("failed", "yes", "no"),
        ("parse_ok", False, True),
        ("success", "False", "True"),
        ("is_valid", 0, 1),
        ("status", "error", "ok"),
        ("status", "failed", "completed"),
        ("judge_status", "bad_json", "success"),
        ("status_code", 503, 200),
    ],
)
def test_flagged_rows_are_dropped_and_counted(name, failed, fine, placeholder):
    judgments = read(with_placeholder(placeholder).with_columns(either(FAILED, failed, fine).alias(name)))
    assert (ratings_in(judgments), judgments.dropped, judgments.roles["error"]) == (GOOD, {"error": 24}, (name,))


@pytest.mark.parametrize(
    ("name", "low", "high"), [("status", "FAIL", "PASS"), ("success", False, True), ("failed", 1, 0)]
)
@pytest.mark.parametrize("score", [pl.col("score"), (pl.col("score") > 2) * 5.0])
def test_a_verdict_on_the_text_is_no_failure_of_the_judge(name, low, high, score):
    table = RATINGS.with_columns(score=score).with_columns(either(pl.col("score") < 3, low, high).alias(name))
    assert ratings_in(read(table)) == ratings_in(table)


def test_a_flag_that_could_be_either_is_asked_about():
    table = RATINGS.with_columns(success=~FAILED)
    with pytest.raises(InputError, match=r"success is false in 24 rows.*--column error=success"):
        read(table)
    assert ratings_in(read(table, column={"error": "success"})) == GOOD
    assert ratings_in(read(table, column={"error": ""})) == ratings_in(RATINGS)


def test_in_a_wide_table_each_judge_has_its_own_flag():
    table = with_placeholder(0).pivot("judge", values="score")
    assert ratings_in(read(table.with_columns((pl.col(m) == 0).alias(f"{m}_failed") for m in MODELS))) == GOOD


@pytest.mark.parametrize("placeholder", [0, -1])
def test_a_score_below_the_scale_that_only_one_judge_gives_is_asked_about(placeholder):
    with pytest.raises(InputError, match=f"24 scores of {placeholder}, all from gpt-4o.*--failed {placeholder}"):
        read(with_placeholder(placeholder))
    assert ratings_in(read(with_placeholder(placeholder), failed=placeholder)) == GOOD
    assert read(with_placeholder(placeholder), failed="none").rows.height == RATINGS.height


def test_zeros_that_every_judge_gives_are_scores():
    assert read(RATINGS.with_columns(pl.col("score") - 1)).rows.height == RATINGS.height


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"score": pl.when(OF_FIRST_JUDGE).then(pl.lit("8-Oct")).otherwise("score")},
            "the judge gpt-4o loses 120 of its 120 rows.*It has 8-Oct",
        ),
        ({"score": pl.when(pl.col("writer") != MODELS[2]).then("score")}, "the writer gemini-2.5-pro loses 120.*blank"),
        (
            {"error": pl.when(OF_FIRST_JUDGE & (pl.col("score") > 1)).then(pl.lit("429"))},
            "judge gpt-4o.*marked as failed",
        ),
        ({"item": pl.when(pl.row_index() % 9 == 0).then("item")}, "loses 320 of its 360 rows.*no item"),
    ],
)
def test_a_judge_or_writer_that_loses_most_of_its_rows_stops_the_audit(change, cause):
    with pytest.raises(InputError, match=f"{cause}.*--allow-losses"):
        read(RATINGS.with_columns(**change))
    judgments = read(RATINGS.with_columns(**change), allow_losses=True)
    assert judgments.rows.height + sum(judgments.dropped.values()) == RATINGS.height


def test_a_judge_that_was_given_only_some_texts_of_a_wide_table_has_lost_nothing():
    table = RATINGS.filter(~OF_FIRST_JUDGE | (pl.row_index() < 30))
    assert ratings_in(read(table.pivot("judge", values="score"))) == ratings_in(table)
