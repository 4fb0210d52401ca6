"""Several files in one audit. The expected scores are those written into each."""

import polars as pl
import pytest

from otherhand.readers.evidence import read_evidence
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError
from tests.readers.logs.files import read, saved

WRITERS = ["gpt-4o", "claude-haiku-4-5"]


def deepeval(folder, metrics, answer="An answer.", failing=()):
    """Six items by two writers, scored by gpt-4o."""
    runs = []
    for writer in WRITERS:
        error = "timed out" if writer in failing else None
        scores = [{"name": name, "score": 0.5, "evaluationModel": "gpt-4o", "error": error} for name in metrics]
        cases = [{"input": f"q{n}", "actualOutput": answer, "metricsData": scores} for n in range(6)]
        runs.append({"testCases": cases, "hyperparameters": {"model": writer}})
    return saved(folder, *runs)


def table(*judges, **columns):
    rows = [(f"q{n}", writer, judge, 1.0) for n in range(6) for writer in WRITERS for judge in judges or ["grok-4"]]
    frame = pl.DataFrame(rows, ["item", "writer", "judge", "score"], orient="row")
    return frame.with_columns(pl.lit(value).alias(name) for name, value in columns.items())


def test_a_source_without_dimensions_joins_the_only_one(tmp_path):
    assert read(table(dimension="depth"), table("gpt-4o")).rows["dimension"].unique().to_list() == ["depth"]
    assert "dimension" not in read(deepeval(tmp_path, ["Depth"]), table()).rows.columns
    assert read(deepeval(tmp_path, ["Depth"]), table(dimension="Tone")).names("dimension") == ["Depth", "Tone"]


def test_beside_several_dimensions_it_must_be_said_which(tmp_path):
    log = deepeval(tmp_path, ["Depth", "Tone"])
    with pytest.raises(InputError, match=r"dimensions Depth, Tone.*--dimension-columns"):
        read(log, table())
    judgments = read(log, table(), dimension_columns="Tone")
    assert (judgments.rows.height, judgments.dropped) == (24, {"not_chosen": 12})


@pytest.mark.parametrize("repeats", [False, True])
def test_new_answers_are_not_set_against_judgments_of_old_ones(tmp_path, repeats):
    log = deepeval(tmp_path, ["Depth"], "A new and much longer answer.\n")
    with pytest.raises(InputError, match="different texts for the same item and writer"):
        read(log, table(text="An answer."), repeats=repeats)
    assert read(log, table(text="A new and much longer answer."), repeats=repeats).rows.height == 24
    assert read(log, table(length=6), repeats=repeats).rows.height == 24  # in words


def test_a_log_that_contradicts_a_studys_table_is_another_run_and_no_repeat(tmp_path):
    with pytest.raises(InputError, match="not the run that the study judged"):
        read(deepeval(tmp_path, ["Depth"]), table("gpt-4o", scale="0 < 1"), repeats=True)


def test_a_metric_that_was_chosen_among_several_keeps_its_name_for_a_study(tmp_path):
    options = ReadOptions.of(dimension_columns="tone")
    assert list(read_evidence([deepeval(tmp_path, ["Depth", "Tone"])], options).rubrics) == ["Tone"]
    assert list(read_evidence([deepeval(tmp_path, ["Tone"])], ReadOptions()).rubrics) == [None]


def test_a_studys_relative_lengths_give_way_to_the_texts_own():
    is_first = pl.col("writer") == WRITERS[0]
    texts = table("gpt-4o").with_columns(text=pl.when(is_first).then(pl.lit("a" * 400)).otherwise(pl.lit("a" * 200)))
    study = table(scale="0 < 1").with_columns(length=pl.when(is_first).then(100).otherwise(50))
    assert set(read(texts, study).rows.select("writer", "length").rows()) == {(WRITERS[0], 400), (WRITERS[1], 200)}
    with pytest.raises(InputError, match="different texts"):
        read(texts, study.with_columns(length=pl.when(is_first).then(100).otherwise(80)))


def test_a_writer_that_loses_its_rows_in_a_log_stops_the_audit(tmp_path):
    log = deepeval(tmp_path, ["Depth"], failing=WRITERS[1:])
    with pytest.raises(InputError, match=r"the writer claude-haiku-4-5 loses 6 of its 6 rows.*--allow-losses"):
        read(log)
    assert read(log, allow_losses=True).notes == ("The writer claude-haiku-4-5 loses 6 of its 6 rows.",)
    assert read(log, table()).notes == ("A judge failed on every text by a writer: gpt-4o on claude-haiku-4-5.",)


def test_a_role_may_be_given_by_any_of_its_names():
    votes = pl.DataFrame(
        {"q": ["1"], "evaluator": "grok-4", "left": WRITERS[0], "right": WRITERS[1], "result": "right"}
    )
    with pytest.raises(InputError, match="For votes on pairs, the roles are writer_a"):
        read(votes)
    columns = {"question_id": "q", "winner": "result"}
    with pytest.raises(InputError, match="For votes on pairs, add --column writer_a="):
        read(votes, column=columns)
    with pytest.raises(InputError, match=r"'side' is not a role\. Use one of item, .*writer_a"):
        read(votes, column=columns | {"side": "left"})
    with pytest.raises(InputError, match=r"'prompt' could mean more than one role\. Use one of item, context"):
        read(votes, column={"prompt": "q"})
    rows = read(votes, column=columns | {"model_a": "left", "model_b": "right"}).rows
    assert rows.select("writer_a", "writer_b", "score").rows() == [(*WRITERS, 0)]
