"""The judgment table: what readers, studies and the simulator make, and all that the analysis sees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

VERSION_COLUMNS = ("task", "variant", "condition", "arm")
"""With item and writer, those of these that are present tell one text from another."""

NUMBER_COLUMNS = ("score", "repeat", "look", "length", "length_a", "length_b")


@dataclass(frozen=True, eq=False)
class Judgments:
    """Usable judgments, and a count of those that were not.

    Ratings have the columns `item, writer, judge, score`; a panel's table may lack `writer`. Votes have
    `item, judge, writer_a, writer_b, score`, where `a` was shown first and the score is 1 if it won, 0 if it lost
    and 0.5 for a tie. These are present only where they are known:

    - `task`, `condition`, `dimension`, `group`, `repeat`, and `length` (for votes, `length_a` and `length_b`);
    - `variant`: which rephrasing of the item's prompt the text answers;
    - `arm`: the edit that the text went through, null for the text as written; and `edited`, `yes` or `no`;
    - `look`: in a study with planned looks, the one at which the item came in, counting from 1.

    Number columns are Float64 and all others Categorical. No score is null.
    """

    rows: pl.DataFrame
    lineage: Lineage
    scale: Scale | None = None
    """None for votes, and for numbers whose steps nobody declared."""
    failures: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Judgments that gave no score: the columns of `rows`, with `error` in place of `score`."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Every row read but not used, failures included, by reason."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", _typed(self.rows))
        object.__setattr__(self, "failures", _typed(self.failures))

    @property
    def kind(self) -> Literal["ratings", "votes"]:
        return "votes" if "writer_a" in self.rows.columns else "ratings"

    @property
    def text_columns(self) -> list[str]:
        """The columns that together identify a text, or for votes a pair in one order."""
        return [c for c in ("item", "writer", "writer_a", "writer_b", *VERSION_COLUMNS) if c in self.rows.columns]

    def names(self, *columns: str) -> list[str]:
        """The different values in these columns, sorted. An absent column has none."""
        present = (self.rows[column] for column in columns if column in self.rows.columns)
        return sorted({name for values in present for name in values.unique().drop_nulls()})

    @property
    def judges(self) -> list[str]:
        return self.names("judge")

    @property
    def writers(self) -> list[str]:
        return self.names("writer", "writer_a", "writer_b")


def _typed(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        pl.col(name).cast(pl.Float64) if name in NUMBER_COLUMNS else pl.col(name).cast(pl.String).cast(pl.Categorical)
        for name, dtype in table.schema.items()
        if dtype != (pl.Float64 if name in NUMBER_COLUMNS else pl.Categorical)
    )
