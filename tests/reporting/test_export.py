import polars as pl

from otherhand.reporting.document import Details, Document, Table
from otherhand.reporting.numbers import estimate
from otherhand.reporting.render.export import export
from otherhand.reporting.render.html import page


def test_csv_has_every_row_unrounded_and_the_page_says_what_it_left_out(tmp_path):
    rows = [["first", estimate(None, None)]] + [[f"w{n}", estimate(-1 / 3, (-0.5, 0.125))] for n in range(999)]
    table = Table("The judges' effects", ["Writer", "Effect"], rows)
    document = Document("Title", "", [table, Details("More", [table])])
    export(document, tmp_path)

    saved = pl.read_csv(tmp_path / "tables/the-judges-effects.csv")
    assert saved.columns == ["Writer", "Effect", "Effect low", "Effect high"]
    assert (saved.height, saved.row(0), saved.row(-1)) == (
        1000,
        ("first", None, None, None),
        ("w998", -1 / 3, -0.5, 0.125),
    )
    assert "| w998 | −0.33 (−0.50 to +0.12) |" in (tmp_path / "tables/the-judges-effects_2.md").read_text("utf-8")
    assert "w998" not in page(document)
    assert "The first 300 of 1,000 rows" in page(document)
