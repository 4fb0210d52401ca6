import json

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError
from tests.readers.world import KEYS, MODELS, RATINGS, ratings_in, read

EXPECTED = ratings_in(RATINGS)
BY_JUDGE = RATINGS.pivot("judge", values="score")
BY_WRITER = RATINGS.pivot("writer", values="score")
GOLD = (pl.col("score").mean().over("item", "writer") > 3).cast(int)


def by_both(form):
    names = [form.format(judge=judge, writer=writer) for _, writer, judge in RATINGS.select(KEYS).rows()]
    return RATINGS.select("item", "score", name=pl.Series(names)).pivot("name", values="score")


def test_the_columns_that_played_each_role_are_recorded():
    table = RATINGS.rename({"item": "question_id", "judge": "grader", "score": "judge_score"}).with_columns(tokens=900)
    roles = {"item": ("question_id",), "judge": ("grader",), "writer": ("writer",), "score": ("judge_score",)}
    assert read(table).roles == roles
    assert read(BY_JUDGE).roles["score for each judge"] == tuple(MODELS)


@pytest.mark.parametrize(
    ("score", "other"),
    [("judge_score", "correct"), ("llm_rating", "label"), ("verdict", "class"), ("judge_score", "score")],
)
def test_a_gold_column_is_never_audited_in_place_of_the_score(score, other):
    table = RATINGS.with_columns(gold=GOLD).rename({"score": score, "gold": other})
    with pytest.raises(InputError, match=f"the score could be {other} or {score}"):
        read(table)
    judgments = read(table, column={"score": score, "truth": other})
    assert ratings_in(judgments) == EXPECTED
    assert judgments.rows["truth"].to_list() == table[other].to_list()


def test_a_column_on_which_all_judges_agree_is_not_taken_for_their_score():
    with pytest.raises(InputError, match="every judge has the same correct"):
        read(RATINGS.with_columns(correct=GOLD).rename({"score": "out"}))


def test_a_gold_column_beside_a_column_for_each_judge():
    table = BY_JUDGE.with_columns(correct=pl.row_index() % 2)
    with pytest.raises(InputError, match="--judge-columns"):
        read(table)
    assert ratings_in(read(table, column={"truth": "correct"})) == EXPECTED


@pytest.mark.parametrize("extra", ["{}_confidence", "{}_tokens", "{} latency", "{}_second_try", "judge_tokens_{}"])
def test_a_judges_other_numbers_are_not_more_judges(extra):
    table = BY_JUDGE.with_columns((pl.row_index() % 5 + 1).alias(extra.format(model)) for model in MODELS)
    with pytest.raises(InputError, match="--judge-columns"):
        read(table)
    assert ratings_in(read(table, judge_columns=MODELS)) == EXPECTED


def test_a_judges_reasons_are_passed_over():
    table = BY_JUDGE.with_columns(pl.lit("It is clear.").alias(f"{model}_reasoning") for model in MODELS)
    assert ratings_in(read(table)) == EXPECTED


def test_a_column_for_each_writer():
    assert ratings_in(read(BY_WRITER)) == ratings_in(read(BY_WRITER, writer_columns=MODELS)) == EXPECTED
    files = [part.drop("judge") for part in BY_WRITER.partition_by("judge")]
    assert ratings_in(read(*files, judge=MODELS)) == EXPECTED


def test_blank_rows_of_a_wide_table_are_no_losses():
    judgments = read(pl.concat([BY_JUDGE, BY_JUDGE.clear(500)]))
    assert (ratings_in(judgments), judgments.dropped) == (EXPECTED, {})


def test_a_file_for_each_writer():
    for table in (RATINGS, BY_JUDGE):
        assert (
            ratings_in(read(*(part.drop("writer") for part in table.partition_by("writer")), writer=MODELS)) == EXPECTED
        )
    with pytest.raises(InputError, match="--writer: is given 2 times"):
        read(RATINGS, RATINGS, RATINGS, writer=MODELS[:2])


@pytest.mark.parametrize("form", ["{judge}_x_{writer}", "{judge} on {writer}", "{writer}_judged_by_{judge}_score"])
def test_a_column_for_each_judge_and_writer(form):
    judgments = read(by_both(form))
    assert ratings_in(judgments) == EXPECTED
    assert "was read as claude-sonnet-4-5 judging gpt-4o" in judgments.notes[0]


def test_columns_whose_scores_suggest_that_the_writer_comes_first_are_asked_about():
    table = by_both("{writer}_x_{judge}")
    with pytest.raises(InputError, match=r"--score-columns '\{judge\}_x_\{writer\}' or '\{writer\}_x_\{judge\}'"):
        read(table)
    assert ratings_in(read(table, score_columns="{writer}_x_{judge}")) == EXPECTED


def test_a_column_for_each_judge_and_dimension():
    table = BY_JUDGE.select("item", "writer", *(pl.col(m).alias(f"{m}.{d}") for m in MODELS for d in ("a", "b")))
    rows = read(table, score_columns="{judge}.{dimension}").rows
    assert ratings_in(rows.filter(pl.col("dimension") == "b")) == EXPECTED


def test_one_of_several_lists_in_a_json_file(tmp_path):
    rows, path = RATINGS.to_dicts(), tmp_path / "run.json"
    path.write_text(json.dumps({"models": [{"model": m} for m in MODELS], "results": {"all": rows}}))
    assert ratings_in(read(path)) == EXPECTED
    path.write_text(json.dumps({"pilot": rows[:9], "results": {"all": rows}}))
    with pytest.raises(InputError, match=r"pilot, results\.all.*--sheet"):
        read(path)
    assert ratings_in(read(path, sheet="results.all")) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_another_encoding(tmp_path, encoding, suffix):
    table, path = RATINGS.with_columns(item="é" + pl.col("item")), tmp_path / f"table.{suffix}"
    path.write_text(table.write_csv() if suffix == "csv" else table.write_ndjson(), encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert ratings_in(read(path, encoding=encoding)) == ratings_in(table)
    with pytest.raises(InputError, match="is not an encoding"):
        read(path, encoding="rot13")


def test_cells_merged_downwards_count_for_each_of_their_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "read me")
        sheet = book.add_worksheet("scores")
        sheet.write_row(2, 1, RATINGS.columns)
        for at, (item, writer, judge, score) in enumerate(RATINGS.rows()):
            sheet.write_row(3 + at, 3, (judge, score))
            for column, (value, height) in enumerate(((item, 9), (writer, 3)), 1):
                if at % height == 0:
                    sheet.merge_range(3 + at, column, 2 + at + height, column, value)
    assert ratings_in(read(tmp_path / "book.xlsx")) == EXPECTED


def test_a_message_suggests_only_columns_that_could_play_the_role():
    table = RATINGS.rename({"judge": "who"}).with_columns(latency=pl.row_index() / 7, note=pl.lit("word " * 40))
    with pytest.raises(InputError, match="The judge could be who: add --column judge=NAME") as refusal:
        read(table)
    assert "latency" not in str(refusal.value)
    assert "note" not in str(refusal.value)


def test_a_hosts_name_is_not_a_family():
    judgments = read(RATINGS.with_columns(judge_family=pl.lit("OpenRouter"), writer_family=pl.lit("together_ai")))
    assert [judgments.lineage.families[model] for model in MODELS] == ["openai", "anthropic", "google"]
    assert "hosts (OpenRouter, together_ai)" in judgments.notes[0]


def test_a_name_overrides_a_pattern_and_a_longer_pattern_a_shorter():
    families = read(RATINGS, family={"gpt-4o": "x", "gem*": "y", "G*": "z"}).lineage.families
    assert [families[model] for model in MODELS] == ["x", "anthropic", "y"]


def test_the_first_version_of_the_rules_asks_nothing_new_and_takes_no_new_role():
    table = RATINGS.rename({"score": "rating"}).with_columns(judge_score=1, failed=True, category="item", text="item")
    judgments = read_judgments([table], ReadOptions(rules=1))
    assert (ratings_in(judgments), sorted(judgments.rows.columns)) == (EXPECTED, sorted(RATINGS.columns))


SHAPES = {
    "long": RATINGS,
    "oddly named": RATINGS.rename({"score": "final_score"}),
    "by judge": BY_JUDGE,
    "by writer": BY_WRITER,
    "by both": by_both("{judge}_on_{writer}"),
    "by dimension": RATINGS.rename({"score": "depth"}).with_columns(clarity=6 - pl.col("depth")),
    "votes": RATINGS.select("item", "judge", model_a="writer", model_b=pl.lit("llama3"), winner=pl.lit("a")),
}
UNRELATED = (
    *("tokens", "latency_ms", "cost", "confidence", "temperature", "seed", "difficulty", "notes", "timestamp", "run"),
    *("language", "source", "x", "index", "n", "weight", "flag", "status", "valid", "success", "failed", "label"),
    *("correct", "position", "order", "cluster", "markdown", "familiarity", "error_type", "gpt-4o_confidence"),
    *("gpt-4o_tokens", "judge_latency", "confidence_score", "provider", "options", "reason"),
)
VALUES = (
    lambda draw, n: draw.integers(0, 2, n),
    lambda draw, n: draw.integers(1, 6, n),
    lambda draw, n: draw.integers(100, 900, n),
    lambda draw, n: draw.random(n).round(3),
    lambda draw, n: draw.random(n) < 0.5,
    lambda draw, n: draw.choice(["red", "green", "blue"], n),
    lambda draw, n: [f"A remark, number {k}." for k in draw.integers(0, 10**6, n)],
    lambda draw, n: np.arange(n),
)


def outcome(judgments):
    return sorted(judgments.rows.select(sorted(judgments.rows.columns)).rows()), judgments.dropped, judgments.lineage


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(sorted(SHAPES)),
    st.dictionaries(st.sampled_from(UNRELATED), st.integers(0, len(VALUES) - 1), min_size=1, max_size=3),
)
def test_unrelated_columns_never_change_the_result_without_a_question(shape, extras):
    table, draw = SHAPES[shape], np.random.default_rng(0)
    wider = table.with_columns(pl.Series(name, VALUES[kind](draw, table.height)) for name, kind in extras.items())
    try:
        judgments = read(wider)
    except InputError as question:
        remedy = f"{question.problem} {question.remedy}"
    else:
        assert outcome(judgments) == outcome(read(table))
        return
    assert "--" in remedy
