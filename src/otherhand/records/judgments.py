"""The judgment table: what readers, studies and the simulator make, and all that the analysis sees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import polars as pl

from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

VERSION_COLUMNS = ("task", "variant", "condition", "arm")
"""With item and writer, those of these that are present tell one text from another."""

NUMBER_COLUMNS = ("score", "repeat", "look", "length", "length_a", "length_b", "fine", "position")

BUILT_IN_TRAITS = ("length", "markdown", "familiarity")
TRAIT = "trait:"
"""Starts the column of any other trait, so that it cannot be taken for a role."""

TEXT_COLUMNS = ("text", "text_a", "text_b", "context", "rubric", "reply")
FEWEST_CLUSTERS = 10
"""Contexts that leave fewer are more likely instructions that many questions share."""

_MARKDOWN = r"(?m)^[ \t]*(?:#{1,6} |[-*+] |[0-9]{1,3}[.)] |> |```|\|.*\|)|\*\*[^*\n]+\*\*|`[^`\n]+`"


@dataclass(frozen=True)
class Lists:
    """The ranked lists or best-of-N picks that a table's votes were made from."""

    kind: Literal["ranks", "picks"]
    size: float
    """The mean number of texts in a list. For ranks, a share of votes times `size - 1` is a number of places."""


@dataclass(frozen=True, eq=False)
class Judgments:
    """Usable judgments, and a count of those that were not.

    Ratings have the columns `item, writer, judge, score`; a panel's table may lack `writer`. Votes have
    `item, judge, writer_a, writer_b, score`, where `a` was shown first and the score is 1 if it won, 0 if it lost
    and 0.5 for a tie. These are present only where they are known:

    - `task`, `condition`, `dimension`, `group` and `repeat`;
    - `variant`: which rephrasing of the item's prompt the text answers;
    - `arm`: the edit that the text went through, null for the text as written; and `edited`, `yes` or `no`;
    - `look`: the interim analysis at which the item came in, counting from 1;
    - `cluster`: where different items have the same context, the first of those items;
    - `truth` and the traits, which describe a text and may have nulls. See `per_text`;
    - `TEXT_COLUMNS`, in an audit of files that hold them. `reply` is the judge's own explanation.

    Number columns are Float64 and all others Categorical. No score is null, and a higher score is always better.
    """

    rows: pl.DataFrame
    lineage: Lineage
    scale: Scale | None = None
    """None for votes, and for numbers whose steps nobody declared."""
    failures: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Judgments that gave no score: the columns of `rows`, with `error` in place of `score`."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Every row read but not used, failures included, by reason."""
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The user's columns that played each role."""
    notes: tuple[str, ...] = ()
    """What the user should know about how their files were read."""
    lists: Lists | None = None
    """Set for votes made from lists. The order shown is then unknown, and `a` and `b` are a balanced draw."""
    lower_is_better: bool = False
    """The user's scores were negated on reading, so a mean is negated again for display."""
    given: pl.DataFrame | None = None
    """The user's own columns, with a row for each of `rows` as they were read. Kept only on request."""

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

    @property
    def cluster_column(self) -> str:
        """The column whose values are the independent units of the sample."""
        return "cluster" if "cluster" in self.rows.columns else "item"

    @property
    def traits(self) -> tuple[str, ...]:
        """The names of the traits that the texts have: the built-in ones, then the user's own."""
        own = [column.removeprefix(TRAIT) for column in self.rows.columns if column.startswith(TRAIT)]
        own = own if self.kind == "ratings" else [name.removesuffix("_a") for name in own if name.endswith("_a")]
        return tuple(name for name in (*BUILT_IN_TRAITS, *own) if self.per_text(name))

    def per_text(self, name: str) -> list[str]:
        """The column of a trait or of `truth`; for votes, those of the first and second text. Empty if absent."""
        stem = name if name in (*BUILT_IN_TRAITS, "truth") else TRAIT + name
        columns = [stem] if self.kind == "ratings" else [f"{stem}_a", f"{stem}_b"]
        return columns if set(columns) <= set(self.rows.columns) else []

    def names(self, *columns: str) -> list[str]:
        """The different values in these columns, sorted. An absent column has none."""
        for column in set(columns) & set(self.rows.columns) - self._names.keys():
            self._names[column] = self.rows[column].unique().drop_nulls().to_list()
        return sorted({name for column in columns for name in self._names.get(column, ())})

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return {}

    @property
    def judges(self) -> list[str]:
        return self.names("judge")

    @property
    def writers(self) -> list[str]:
        return self.names("writer", "writer_a", "writer_b")

    @property
    def people(self) -> list[str]:
        """The judges that are people."""
        return [judge for judge in self.judges if self.lineage.is_human(judge)]

    def beside_given(self, corrected: pl.Series) -> pl.DataFrame:
        """The user's columns, any role that they have under another name, and `corrected`, in the user's direction."""
        scores = self.rows.drop(TEXT_COLUMNS, strict=False).with_columns(corrected=corrected)
        if self.lower_is_better:
            scores = scores.with_columns((0.0 - pl.col("score", "corrected")).name.keep())
        given = pl.DataFrame() if self.given is None else self.given
        given = given.rename({"corrected": "corrected_before"}, strict=False)
        roles = (column for column in scores if column.name.removeprefix(TRAIT) not in given.columns)
        return pl.DataFrame([*given, *roles])


def is_number(column: str) -> bool:
    """Whether a column of the judgment table holds numbers."""
    stem = column[:-2] if column.endswith(("_a", "_b")) else column
    return column in NUMBER_COLUMNS or stem in (*BUILT_IN_TRAITS, "truth") or column.startswith(TRAIT)


def text_traits(text: pl.Expr) -> dict[str, pl.Expr]:
    """A text's length in characters, and its count of Markdown headings, list items, rows, bold and code."""
    counts = {"length": text.str.len_chars(), "markdown": text.str.count_matches(_MARKDOWN)}
    return {name: count.cast(pl.Float64) for name, count in counts.items()}


def clusters(contexts: pl.DataFrame, fewest: int = FEWEST_CLUSTERS) -> dict[str, str]:
    """Each item's cluster, from the columns `item` and `context`. Items with the same set of contexts are one cluster.

    Empty if no two items share their contexts, or if there would be fewer than `fewest` clusters.
    """
    item, context = pl.col("item").cast(pl.String), pl.col("context")
    items = (
        contexts.lazy()
        .select("item", "context")
        .unique()
        .drop_nulls("item")
        .group_by(item)
        .agg(context.drop_nulls().hash().sum(), known=context.count() > 0)
        .select(item, cluster=pl.when("known").then(item.min().over(context)).otherwise(item))
        .collect(engine="streaming")
    )
    return dict(items.rows()) if fewest <= items["cluster"].n_unique() < items.height else {}


def _typed(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        pl.col(name).cast(pl.Float64) if is_number(name) else pl.col(name).cast(pl.String).cast(pl.Categorical)
        for name, dtype in table.schema.items()
        if dtype != (pl.Float64 if is_number(name) else pl.Categorical)
    )
