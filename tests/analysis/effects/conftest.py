import polars as pl
import pytest

from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage


@pytest.fixture(scope="session")
def multivac(shared):
    table = pl.read_csv(shared / "multivac" / "usable.csv")
    families = dict(table.select("judge", "judge_family").rows() + table.select("writer", "writer_family").rows())
    return Judgments(table.select("item", "writer", "judge", "score"), Lineage(families))
