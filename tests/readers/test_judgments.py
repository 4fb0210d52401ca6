"""Every table here says the same few things, so the expected rows can be read off `ROWS`."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from otherhand.readers.failure_codes import Pile, find_piles
from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError

HEADER = ["item", "writer", "judge", "score"]
ROWS = [
    ("007", "opus", "gpt4", 4.5),
    ("007", "opus", "bard", 2.0),
    ("7", "opus", "gpt4", 1.0),
    ("7", "opus", "bard", 3.0),
]
FRAME = pl.DataFrame(ROWS, HEADER, orient="row")
CSV = FRAME.write_csv()


@pytest.fixture
def read(tmp_path):
    def reader(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_judgments([tmp_path / name], ReadOptions.of(**options))

    return reader


def rows_of(judgments):
    return sorted(judgments.rows.select(HEADER).rows())


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(at, 1, row)
    return content.getvalue()


def parquet(frame):
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "plain.csv": CSV,
    "tabs [1].TSV": CSV.replace(",", "\t"),
    "excel.csv": "\ufeffsep=;\r\n" + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;;\r\n",
    "old-mac.csv": CSV.replace("\n", "\r"),
    "titled.csv": 'Scores, "final"\n\n' + CSV.replace("\n7", "\n\n7"),
    "padded.csv": CSV.replace(",", " , "),
    "retyped.csv": CSV + "7.0,Opus.,gpt4,１\n",
    "other-names.csv": CSV.replace("item,writer,judge,score", "Question ID,Model,Grader,Rating"),
    "wide.csv": "item,writer,gpt4_score,bard_score,tokens\n007,opus,4.5,2,800\n7,opus,1,3,650\n",
    "array.json": FRAME.write_json(),
    "wrapped.json": json.dumps({"name": "x", "rows": FRAME.to_dicts()}, indent=1),
    "columns.json": pd.DataFrame(ROWS, columns=HEADER).to_json(),
    "lines.jsonl": "\ufeff" + FRAME.write_ndjson().replace("\n", "\r\n \n"),
    "nested.jsonl": '{"item":"007","model":"opus","scores":{"gpt4":4.5,"bard":2},"tags":[1]}\n'
    '{"item":7,"model":"opus","scores":{"bard":"3","gpt4":1}}',
    "table.parquet": parquet(FRAME.with_columns(tags=[1])),
    "book.xlsx": workbook(notes=[["read me"]], data=[["Title"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_one_table_however_it_was_saved(read, name):
    assert rows_of(read(SAVED[name], name)) == sorted(ROWS)


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.lazy(), pd.DataFrame(ROWS, columns=HEADER).astype({"judge": "category"}).set_index("item")]
)
def test_frames(frame):
    assert rows_of(read_judgments([frame], ReadOptions())) == sorted(ROWS)


def test_every_row_is_used_or_counted(read):
    scores = ["3,", "3.5,false", "5,timeout", ",", "n/a,", "NaN,", "9,", "good,", "-1,", "3,None"]
    lines = [f"{n},opus,gpt4,{score}" for n, score in enumerate(scores)] + [",opus,gpt4,3,", "0,opus,gpt4,3,"]
    judgments = read("item,writer,judge,score,error\n" + "\n".join(lines), scale="1,5", failed=-1)
    assert judgments.rows["score"].to_list() == [3, 3.5, 3]
    dropped = {"error": 1, "blank_score": 3, "off_scale": 2, "declared_failure": 1, "missing_name": 1, "duplicate": 1}
    assert judgments.dropped == dropped
    assert judgments.failures.height == 7


def test_odd_numbers_never_reach_the_analysis(read):
    judgments = read("item,writer,judge,score,look\n1,w,j,1e308,1\n2,w,j,3,first\n")
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([3], {"off_scale": 1})
    assert "length_b" not in read("item,judge,writer_a,writer_b,winner,length_b\n1,j,v,w,a,5\n").rows.columns


def test_an_error_key_is_seen_however_late_it_first_appears(read):
    records = [{"item": n, "writer": "w", "judge": "j", "score": 1} for n in range(20_001)]
    records[-1] |= {"error": "timeout"}
    records[0] |= {"score": float("nan")}
    assert read("\n".join(map(json.dumps, records)), "t.jsonl").dropped == {"error": 1, "blank_score": 1}


@pytest.mark.parametrize(
    ("words", "scale", "values"),
    [
        ("R n. S", "N,S,R", [2, 0, 1]),
        ("PASS fail pass", None, [1, 0, 1]),
        ("true false true", None, [1, 0, 1]),
        ("1 3.0 2", "3,2,1", [2, 0, 1]),
        ("none much some", "none,some,much", [0, 2, 1]),
    ],
)
def test_classes(read, words, scale, values):
    lines = "".join(f"{n},w,j,{word}\n" for n, word in enumerate(words.split()))
    assert read(f"item,writer,judge,score\n{lines}", scale=scale).rows["score"].to_list() == values


def test_votes_by_place_or_by_name(read):
    winners = ["a", "Model_B", "tie (bothbad)", "opus", "2", ""]
    lines = "".join(f"{n},j,gpt4,opus,{winner}\n" for n, winner in enumerate(winners))
    judgments = read(f"question_id,judge,model_a,model_b,winner\n{lines}")
    assert judgments.rows["score"].to_list() == [1, 0, 0.5, 0]
    assert judgments.dropped == {"blank_score": 1, "off_scale": 1}


def test_a_column_for_each_dimension(read):
    rows = read("item,writer,judge,depth,clarity\n1,w,j,5,2\n2,w,j,1,4\n").rows
    assert rows.select("dimension", "score").rows() == [("depth", 5), ("depth", 1), ("clarity", 2), ("clarity", 4)]


def test_options_override_family_columns_which_override_the_rules(read):
    table = "item,writer,judge,score,writer_family,judge_family\n1,opus,host/tuned,1,Acme,x\n1,bard,odd,2,,unknown\n"
    families = read(table, family={"Tuned": "meta"}).lineage.families
    assert [families.get(name) for name in ("opus", "host/tuned", "bard", "odd")] == ["acme", "meta", "google", None]


def test_rows_that_repeat(read):
    twice = CSV + "7,opus,bard,5\n"
    with pytest.raises(InputError, match=r"conflict.*item 7, writer opus, judge bard.*--repeats"):
        read(twice)
    assert read(twice, repeats=True).rows.height == read(twice.replace("bard", "human")).rows.height == 5
    assert read("item,writer,judge,score,repeat\n1,w,j,1,first\n1,w,j,2,second\n").rows["repeat"].to_list() == [1, 2]


def with_a_far_cell():
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(data=[HEADER, *ROWS]))) as book, zipfile.ZipFile(content, "w") as out:
        for name in book.namelist():
            out.writestr(name, book.read(name).replace(b'r="E5"', b'r="XFD1048576"'))
    return content.getvalue()


REFUSED = {
    "two-items.csv": (
        "prompt_id,question_id,writer,judge,score\n1,1,w,j,1",
        "prompt_id or question_id .--column item=",
    ),
    "unknown-judge.csv": ("item,writer,gpt4,mystery\n1,w,5,4", "gpt4, mystery .--judge-columns"),
    "scores-and-counts.csv": ("item,writer,judge,depth,tokens\n1,w,j,5,900", "--dimension-columns"),
    "no-writer.csv": ("item,llm,judge,score\n1,w,j,1", "no writer column.*llm.*--column writer="),
    "classes.csv": ("item,writer,judge,score\n1,w,j,good\n2,w,j,bad", r"\(bad, good\).*--scale"),
    "third-class.csv": ("item,writer,judge,score\n1,w,j,pass\n2,w,j,partial", "--scale"),
    "two-families.csv": ("item,writer,judge,score,judge_family\n1,w,j,1,x\n2,w,j,1,y", "j two families"),
    "bare-comma.csv": ("item,writer,judge,why,score\n1,w,j,ok,1\n2,w,j,of 3,2,5\n", "line 3: has 6 fields"),
    "stray-quotes.csv": (
        'item,writer,judge,score,why\n1,w,j,1,5" x\n2,w,j,1,\n3,w,j,1,4" y\n',
        'line 2: has a stray "',
    ),
    "torn-header.csv": (CSV.replace("score", "score,a\r,b"), "cannot be read|fields"),
    "latin.csv": (CSV.replace("opus", "é").encode("latin-1"), "not UTF-8"),
    "wide-characters.csv": (CSV.encode("utf-16"), "not UTF-8"),
    "header-only.csv": ("item,writer,judge,score\n", "no rows"),
    "same-name.csv": ("item,writer,judge,score,score\n1,w,j,1,2", "two columns named 'score'"),
    "empty.csv": ("", "is empty"),
    "cut.jsonl": (FRAME.write_ndjson()[:-9], "line 4: is not valid JSON"),
    "deep.json": ("[" * 100_000, "recursion limit"),
    "keys.json": (json.dumps([{f"k{n}": 1} for n in range(3000)]), "limit is 2,000"),
    "sparse.jsonl": ("\n".join(f'{{"k{n % 2000}": 1}}' for n in range(5000)), "nearly all of its columns"),
    "sparse.csv": (",".join(HEADER) + "," * 1000 + "\n" * 10_000, "nearly all of its columns"),
    "writers.csv": ("item,writer,judge,score\n" + "".join(f"1,{n},j,1\n" for n in range(501)), "501 different values"),
    "misplaced.xlsx": (SAVED["book.xlsx"][:100] + SAVED["book.xlsx"][104:], "cannot be read"),
    "cut.parquet": (SAVED["table.parquet"][:-20], "cannot be read"),
    "cut.xlsx": (SAVED["book.xlsx"][:-200], "cannot be read"),
    "two-sheets.xlsx": (workbook(one=[HEADER, *ROWS], two=[HEADER, *ROWS]), "one, two.*--sheet"),
    "far-cell.xlsx": (with_a_far_cell(), "cells within the bounds"),
    "table.docx": (CSV, "Use .csv"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_in_one_way_names_its_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        read(content, name)


@pytest.mark.parametrize(
    ("counts", "piles"),
    [
        ({0: 50, 5: 100, 6: 300, 7: 400, 8: 100}, [Pile(0, 50)]),
        ({1: 100, 2: 300, 3: 400, 4: 100, 99: 2}, [Pile(99, 2)]),
        ({1: 2, 2: 5, 3: 13, 4: 70, 5: 910}, []),  # A ceiling.
        ({1: 200, 2: 150, 3: 300, 4: 250, 5: 100}, []),
        ({0: 300, 1: 700}, []),
        ({0.11: 1, 0.25: 1, 0.3: 1, 0.6: 1}, []),
    ],
)
def test_piles(counts, piles):
    scores = np.repeat(list(counts), list(counts.values()))
    frame = pl.DataFrame({"item": range(len(scores)), "writer": "w", "judge": "j", "score": scores})
    assert find_piles(read_judgments([frame], ReadOptions()), ReadOptions()) == piles


@pytest.mark.parametrize("written", ["0", "0,0", " 0"])
def test_a_declared_failure_is_dropped_however_its_number_is_written(read, written):
    judgments = read(f"item;writer;judge;score\n1;opus;gpt4;7,5\n2;opus;gpt4;{written}\n", failed=0)
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([7.5], {"declared_failure": 1})


def test_a_long_number_for_failures_is_quoted_in_full():
    assert "--failed 9999999 " in Pile(9999999.0, 3).question
    assert ReadOptions.of(failed="9999999").arguments() == ("--failed", "9999999")


def test_a_winner_is_known_in_any_spelling_of_its_name(read):
    judgments = read("item,judge,writer_a,writer_b,winner\n1,gpt4,GPT4,opus,GPT4\n2,gpt4,gpt4,opus,Opus\n")
    assert (judgments.rows["score"].to_list(), judgments.dropped) == ([1, 0], {})


def test_a_judge_of_no_family_that_is_no_person_has_its_duplicates_dropped(read):
    judgments = read("item,writer,judge,score\n1,opus,script,7\n1,opus,script,7\n", family={"script": "none"})
    assert judgments.dropped == {"duplicate": 1}


def test_an_audit_of_a_plain_csv_file_imports_no_log_reader(tmp_path):
    (tmp_path / "t.csv").write_text("item,writer,judge,score\n1,gpt-4o,gpt-4o,3\n")
    code = "import sys, otherhand; otherhand.audit(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.csv"], text=True).split()
    assert {"pydantic", "pydantic_core", "otherhand.readers.logs"}.isdisjoint(loaded)
