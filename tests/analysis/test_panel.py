import polars as pl

from otherhand.analysis.panel import earlier, panel
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

SCALE = Scale.of("NSR")


def judged(rows):
    scores = rows.with_columns(score=pl.col("class").replace_strict({"N": 0, "S": 1, "R": 2})).drop("class")
    return Judgments(scores, Lineage({}), SCALE)


def spelled(writer=None, **judges):
    """Each judge's classes for items 0, 1, 2 and so on; a space where it gave none."""
    rows = [(i, judge, label) for judge, labels in judges.items() for i, label in enumerate(labels) if label != " "]
    table = pl.DataFrame(rows, ["item", "judge", "class"], orient="row")
    return table.with_columns(writer=pl.lit(writer)) if writer else table


def test_the_published_panel(shared):
    result = panel(judged(pl.read_csv(shared / "swap" / "first-panel.csv").rename({"text": "item"})))
    (table,) = result.disagreements
    _, mine, others = table.splits
    assert (table.first, table.second, table.top_class) == ("opus", "sonnet", "R")
    assert [(split.only_first, split.only_second) for split in (mine, others)] == [(8, 0), (3, 7)]
    assert round(mine.fisher_p, 5) == 0.00377
    assert {c.judge: c.counts["R"] for c in result.class_counts if c.group == "mine"} == {"opus": 13, "sonnet": 5}


def test_the_majority_decides_or_else_the_middle_class():
    result = panel(judged(spelled(a="RRNNRS" + "S" * 40, b="SNRSNR" + "S" * 40, c="RNSRR")))
    assert result.decisions[0].counts == {"N": 1, "S": 42, "R": 2}
    assert (result.undecided, result.tiebreakers) == (1, ("c",))
    assert [(table.first, table.second) for table in result.disagreements] == [("a", "b")]


def test_earlier_judgments_are_counted_on_the_included_items_and_on_all():
    study = pl.concat([spelled("a", a="RS", b="RS"), spelled("b", a="RS", b="RS"), spelled("original", a="RSSR")])
    result = earlier(judged(study.with_columns(group=pl.lit("g"))), judged(spelled(a="RRRS")))
    tops = {(c.earlier, c.scope): (c.counts["R"], c.texts) for c in result.class_counts if c.group == "g"}
    assert tops == {
        (True, "included"): (2, 2),
        (True, "all"): (3, 4),
        (False, "included"): (1, 2),
        (False, "all"): (2, 4),
    }
    (table,) = result.disagreements
    assert (table.first, table.second) == ("a (earlier)", "a")
    assert (table.splits[1].only_first, table.splits[1].only_second) == (2, 1)


def test_earlier_judgments_need_no_new_ones_of_the_originals():
    result = earlier(judged(spelled("a", a="RS", b="RS")), judged(spelled(a="RRR", b="SRN")))
    assert result.disagreements[0].splits[0].only_first == 2
