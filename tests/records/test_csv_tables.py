"""What is written must come back as it was, by the exact reader and by `audit`'s."""

import csv

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions
from otherhand.records.csv_tables import judgment_table, read_judgment_table, write_csv
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import resolve
from otherhand.records.scale import Scale

ITEMS = ["007", "=1+1", "'=x", "-3", '@a,"b"\nc\x1b[2J\u202e\\u001b\\u005c']
LINEAGE = resolve({"first": "local/tuned", "second": "openai/gpt-5"}, {"first": "acme"})


def test_no_cell_or_heading_can_run_as_a_formula(tmp_path):
    write_csv(pl.DataFrame({"=name": ["=1", " +a", "\tb", "@c", "-d", "-1.5", "plain"], "n": -1}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", "'=1", "' +a", "'\tb", "'@c", "'-d", "-1.5", "plain")
    assert set(numbers) == {"n", "-1"}


@pytest.mark.parametrize(
    ("writers", "scale", "scores"),
    [
        ({"writer": "first"}, Scale.of("NSR"), [0, 1, 2, 2, 0]),
        ({"writer": "first"}, Scale.of("NSR"), [0, 1 / 3, 2, 1.75, 0]),
        ({"writer": "first"}, Scale.of([3, 2, 1]), [0, 1, 2, 2, 0]),
        ({"writer": "first"}, Scale.of([-1, 0, 1]), [-1, 0, 1, 1, -1]),
        ({"writer": "first"}, None, [-3.25, 1e-9, 2, 2, 0]),
        ({"writer_a": "first", "writer_b": "second"}, None, [0, 1, 0.5, 1, 0]),
        ({"writer_a": "first", "writer_b": "second"}, None, [0.1, 1, 0.5, 2 / 3, 0]),
    ],
)
def test_a_judgment_table_comes_back_with_no_options(tmp_path, writers, scale, scores):
    names = {**writers, "judge": "second", "arm": None, "repeat": 1}
    rows = pl.DataFrame({"item": ITEMS, **names, "score": map(float, scores)}).with_columns(
        arm=pl.Series([None, *"abcd"])
    )
    written = Judgments(rows, LINEAGE, scale, pl.DataFrame({"item": ["lost"], **names, "error": "cut"}))
    write_csv(judgment_table(written), path := tmp_path / "judgments.csv")
    exact, audited = read_judgment_table(path, path.read_bytes(), LINEAGE, scale), read_judgments([path], ReadOptions())
    for back in (exact, audited):
        assert_frame_equal(back.rows, written.rows, check_column_order=False, check_exact=True)
        assert back.failures["item"].to_list() == ["lost"]
        assert (back.scale and back.scale.values) == (scale and scale.values)
    assert exact.dropped == {"cut": 1}
    assert (audited.lineage.families["first"], audited.lineage.families["second"]) == ("acme", "openai")
