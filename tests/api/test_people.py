"""`sheet` and `humans` on an audit's table."""

import csv
import random
from itertools import permutations

import polars as pl
import pytest

from otherhand.api.people import humans, sheet
from otherhand.records.errors import InputError
from tests.studies import otherhand

MODELS = ["gpt-4o", "claude-sonnet-4", "gemini-2.5-flash"]
RUBRIC = "Be <script>alert(1)</script> fair.\n```\n![x](http://example.org/x.png) \x1b[2J"


def text(item, writer):
    return f"=Answer {item}.{MODELS.index(writer)}"


def seen(body, judge):
    """gpt-4o adds a point to its own texts, which people do not."""
    bias = judge == MODELS[0] and body.endswith(".0")
    return random.Random(body.lstrip("'")).gauss(5, 1.2) + random.Random(f"{body} {judge}").gauss(0, 0.5) + bias


def ratings(path):
    rows = [
        {"item": n, "writer": w, "judge": j, "score": round(seen(text(n, w), j), 1), "text": text(n, w)}
        for n in range(90)
        for w in MODELS
        for j in MODELS
    ]
    pl.DataFrame(rows).with_columns(rubric=pl.lit(RUBRIC)).write_csv(path)
    return path


def filled_in(made, name, rate):
    with made.path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith("=") or any(model in cell for model in MODELS) for r in rows for cell in r.values())
    pl.DataFrame([row | rate(row) for row in rows]).write_csv(path := made.path.with_name(name))
    return path


def test_ratings_from_an_audit_settle_who_is_right(tmp_path):
    made = sheet(table := ratings(tmp_path / "scores.csv"), tmp_path / "sheet.csv")
    assert made.texts == 120 > made.needed
    assert f"About {made.needed} texts must be rated" in " ".join(repr(made).split())
    sheets = [
        filled_in(made, f"{name}.csv", lambda row, name=name: {"rating": round(seen(row["text_to_rate"], name))})
        for name in ("one", "two")
    ]
    found = humans(table, *sheets, html=tmp_path / "report.html", export=tmp_path / "paper").humans
    assert "people" in (tmp_path / "paper/methods.txt").read_text("utf-8")
    assert (found.raters, found.texts) == (("human 1", "human 2"), 120)
    assert {side.family: side.people_side_with for side in found.sides}["openai"] == "outsiders"
    assert found.agreement[0].alpha > 0.7
    assert "People side with the outsiders" in (tmp_path / "report.html").read_text("utf-8")
    assert "People side with" in otherhand("humans", table, *sheets).stdout


def test_the_instructions_quote_the_rubric_inertly(tmp_path):
    from markdown_it import MarkdownIt

    words = sheet(ratings(tmp_path / "scores.csv"), tmp_path / "sheet.csv").instructions.read_text("utf-8")
    page = MarkdownIt().render(words)
    assert "&lt;script&gt;" in page
    assert not any(active in page for active in ("<script", "<img", "\x1b"))


def test_votes_give_a_sheet_of_pairs(tmp_path):
    rows = [
        {"item": n, "judge": j, "writer_a": a, "writer_b": b, "text_a": text(n, a), "text_b": text(n, b)}
        for n in range(40)
        for a, b in permutations(MODELS, 2)
        for j in MODELS
    ]
    for row in rows:
        row["winner"] = "a" if seen(row["text_a"], row["judge"]) > seen(row["text_b"], row["judge"]) else "b"
    pl.DataFrame(rows).write_csv(table := tmp_path / "votes.csv")
    made = sheet(table, tmp_path / "sheet.csv", texts=120)
    assert (made.texts, made.available, made.has_pairs) == (120, 120, True)

    def vote(row):
        return {"better": "a" if seen(row["text_A"], "one") > seen(row["text_B"], "one") else "B"}

    found = humans(table, filled_in(made, "one.csv", vote), filled_in(made, "two.csv", vote)).humans
    assert (found.texts, found.agreement[0].alpha) == (120, 1)


def test_a_table_without_texts_is_refused(tmp_path):
    pl.read_csv(ratings(tmp_path / "scores.csv")).drop("text").write_csv(tmp_path / "bare.csv")
    with pytest.raises(InputError, match="does not hold the texts"):
        sheet(tmp_path / "bare.csv", tmp_path / "sheet.csv")


def test_a_sheet_covers_thirty_prompts_however_many_texts_each_has(tmp_path):
    rows = [
        {"item": n, "writer": w, "judge": j, "text": f"{n} {w}", "score": random.Random(f"{n}{w}").randint(1, 5)}
        for n in range(40)
        for w in [*MODELS, "gpt-4.1", "gpt-4-turbo", "claude-opus-4"]
        for j in MODELS
    ]
    pl.DataFrame(rows).write_csv(table := tmp_path / "scores.csv")
    made = sheet(table, tmp_path / "sheet.csv")
    assert (made.items, made.texts) == (30, 180)
    said = " ".join(repr(made).split())
    assert "without their questions" in said
    assert "rubric was not found" in said


def test_a_rating_must_be_within_the_range_that_raters_were_given(tmp_path):
    table = ratings(tmp_path / "scores.csv")
    pl.read_csv(table).with_columns(pl.col("score").round().clip(3, 7)).write_csv(table)
    filled = filled_in(sheet(table, tmp_path / "sheet.csv"), "one.csv", lambda row: {"rating": 9})
    with pytest.raises(InputError, match="from 3 to 7"):
        humans(table, filled)
    assert humans(table, filled, scale="1,10").humans.texts >= 120


def test_a_scale_of_zero_to_one_takes_fractions_if_the_judges_gave_them(tmp_path):
    table = ratings(tmp_path / "scores.csv")
    pl.read_csv(table).with_columns((pl.col("score") / 10).clip(0, 1)).write_csv(table)
    made = sheet(table, tmp_path / "sheet.csv", scale="0,1")
    assert "from 0 (worst) to 1 (best)" in made.instructions.read_text("utf-8").replace("\\", "")
    filled = filled_in(made, "one.csv", lambda row: {"rating": round(seen(row["text_to_rate"], "one") / 12, 2)})
    assert humans(table, filled, scale="0,1").humans.texts >= 120


def test_humans_keeps_the_audits_warnings(tmp_path):
    table = ratings(tmp_path / "table.csv")
    made = sheet(table, tmp_path / "sheet.csv")
    results = humans(
        table, filled_in(made, "ann.csv", lambda row: {"rating": len(row["text_to_rate"]) % 5}), family={"nobody": "x"}
    )
    assert "--family nobody matches no judge or writer." in results.notes
