import polars as pl

from otherhand.analysis.diagnostics import cautions
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import resolve


def cautioned(rows, **families):
    names = {name: name for name in ("opus", "sonnet", "gpt-4o")}
    return list(cautions(Judgments(pl.DataFrame(rows), resolve(names, families))))


def test_votes_in_one_order_are_said_to_confound_place_with_writer():
    one = {"item": "1", "judge": "opus", "writer_a": "gpt-4o", "writer_b": "sonnet", "score": 1}
    assert "one order only" in cautioned([one])[0]
    assert cautioned([one, one | {"writer_a": "sonnet", "writer_b": "gpt-4o"}]) == []


def test_a_declared_family_that_parts_relatives_is_pointed_out():
    rows = [{"item": "1", "judge": "opus", "writer": "sonnet", "score": 1}]
    assert "opus (ours) and sonnet (anthropic) share a maker" in cautioned(rows, opus="ours")[0]
    assert cautioned(rows) == []
