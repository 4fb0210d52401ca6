"""What a table or a log gives before its scores are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from otherhand.readers import limits
from otherhand.readers.names import NOTHING
from otherhand.records.judgments import text_traits
from otherhand.records.scale import Scale


@dataclass(frozen=True)
class Cells:
    """Judgments in long form, with each column named after its role.

    A score that is a number is held in `score`, and any other in `word`. Names are categorical, so that what is done
    to a name is done once, however many rows hold it.
    """

    frame: pl.DataFrame
    scale: Scale | None = None
    ids: Mapping[str, str] = field(default_factory=dict)
    """The models behind those names that are only labels."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """What the source holds that is not in `frame`, by reason."""
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The user's columns that played each role. Empty for logs."""
    notes: tuple[str, ...] = ()
    lists: Literal["ranks", "picks"] | None = None
    """Set where the table's shape shows that its rows are the entries of lists. A higher score is then better."""
    given: pl.DataFrame | None = None
    """On request, the user's own table. The column `row` of `frame` points into it."""


def text_columns(texts: Mapping[str, pl.Expr], *, keep: bool) -> dict[str, pl.Expr]:
    """What the analysis takes from the `TEXT_COLUMNS`: each text's traits, and in `asked` a number for each context."""
    columns = {role: text.cast(pl.Categorical) for role, text in texts.items() if keep}
    for side in ("", "_a", "_b"):
        if (text := texts.get(f"text{side}")) is not None:
            columns |= {name + side: trait for name, trait in text_traits(text).items()}
    if "context" in texts:
        context = texts["context"].str.strip_chars()
        is_given = (context.str.len_bytes() > 4) | ~context.str.head(4).str.to_lowercase().is_in(NOTHING)
        columns["asked"] = pl.when(is_given).then(context.hash())
    return columns


def as_number(cell: pl.Expr) -> pl.Expr:
    """Null for a word, NaN, or a number too large to be meant as one."""
    number = cell.cast(pl.Float64, strict=False)
    return pl.when(number.abs() < limits.LARGEST_NUMBER).then(number)
