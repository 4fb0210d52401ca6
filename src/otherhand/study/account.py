"""What a study did, and its readings as a judgment table."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from otherhand.analysis.settings import Settings
from otherhand.records.calls import Event, Spend
from otherhand.records.judgments import VERSION_COLUMNS, Judgments, clusters, is_number, text_traits
from otherhand.records.lineage import Lineage
from otherhand.records.results import Result, unexported
from otherhand.records.scale import Scale
from otherhand.records.texts import Exclusion, Reading, Rewriting, Text
from otherhand.study.blinding import Flag
from otherhand.study.provenance import RegistrationStatus
from otherhand.study.schema.study_file import Study
from otherhand.study.stages.edit import Substitution


@dataclass(frozen=True)
class Account(Result):
    title: str
    sampled: int
    """Items drawn. A study that stopped early began fewer."""
    begun: int
    included: int
    pending: int
    """Calls not yet made. Above zero, the run is unfinished, and later stages may have more to come."""
    exclusions: tuple[Exclusion, ...]
    flags: tuple[Flag, ...]
    """Texts that name their own writer or maker."""
    settings: Settings
    rewriting: Rewriting | None
    study: Study = unexported()
    originals: tuple[Text, ...] = unexported()
    """What a swap's writers were given."""
    texts: tuple[Text, ...] = unexported()
    """What the judges were given."""
    readings: Sequence[Reading] = unexported()
    judgments: Judgments = unexported()
    side_tables: Mapping[str, Judgments] = unexported()
    """Judgments that are analysed apart, by name: `earlier`, `control`, `recognition`."""
    substitutions: tuple[Substitution, ...] = unexported(default=())
    refusals_unchecked: int = 0
    """Included answers about which the refusal checker gave no readable verdict."""
    spend: tuple[Spend, ...] = ()
    events: tuple[Event, ...] = ()
    registration: RegistrationStatus | None = None
    private_items: int = 0
    """In a bundle, the items whose texts and ids are withheld."""

    def readings_of(self, items: Collection[str]) -> Iterator[Reading]:
        """Those about these items. A sealed account finds them without loading the rest."""
        return (reading for reading in self.readings if reading.text.item in items)


LENGTHS = ("length", "length_a", "length_b")


def has_versions(table: pl.DataFrame) -> bool:
    """Whether most items have texts by several writers, whose lengths can be set against each other."""
    if "writer" not in table.columns:
        return "writer_a" in table.columns
    several = table.group_by("item").agg(pl.col("writer").n_unique() > 1)["writer"]
    return 2 * several.sum() > len(several)


def relative_lengths(table: pl.DataFrame) -> pl.DataFrame:
    """Each length as a whole percentage of the item's longest text outside any arm, so that no arm moves the main rows.

    A second application changes nothing, even to rows stored by 0.1, which counted the arms' texts too.
    A table whose items have one writer each is returned as it is: there, only absolute lengths say anything.
    """
    columns = [name for name in LENGTHS if name in table.columns]
    if not columns or not has_versions(table):
        return table
    length = pl.max_horizontal(columns)
    longest = length.max().over("item")
    if table.select((longest == 100).all()).item():
        return table
    if "arm" in table.columns:
        longest = length.filter(pl.col("arm").is_null()).max().over("item").fill_null(longest)
    return table.with_columns((pl.col(name) * 100 / longest).round().clip(1) for name in columns)


def readings_table(readings: Sequence[Reading], *, pairs: bool = False) -> pl.DataFrame:
    """One row a reading, with `score` and `error`, and only those optional columns that say something."""
    sides = {"_a": [r.text for r in readings], "_b": [r.second or r.text for r in readings]}
    sides = sides if pairs else {"": sides["_a"]}
    needed: dict[str, Sequence[object]] = {
        "item": [r.text.item for r in readings],
        **{f"writer{side}": [text.writer for text in texts] for side, texts in sides.items()},
        "judge": [r.judge for r in readings],
        "score": [r.score for r in readings],
        "error": [r.error for r in readings],
    }
    optional: dict[str, Sequence[object]] = {
        **{name: [getattr(r.text, name) for r in readings] for name in ("group", *VERSION_COLUMNS)},
        "edited": [None if r.text.edited is None else "yes" if r.text.edited else "no" for r in readings],
        "dimension": [r.dimension for r in readings],
        "repeat": [r.repeat for r in readings] if any(r.repeat > 1 for r in readings) else [],
        "fine": [r.fine for r in readings],
        "lot": [r.lot and f"L{r.lot:03}" for r in readings],
        "position": [r.position for r in readings],
        **{f"length{side}": [len(text.body) for text in texts] for side, texts in sides.items()},
    }
    columns = needed | {name: values for name, values in optional.items() if any(v is not None for v in values)}
    return pl.DataFrame(columns, schema={name: pl.Float64 if is_number(name) else pl.String for name in columns})


def described(
    tables: Sequence[pl.DataFrame], texts: Sequence[Text], flagged: Collection[str], familiarity: Sequence[Reading]
) -> pl.DataFrame:
    """The tables as one, with what is known of their texts: `markdown`, `familiarity`, `cluster` and `self_named`.

    `flagged` are the items in which a text names its own writer. A column that would say nothing is left out.
    """
    table = pl.concat(tables, how="diagonal_relaxed").drop("^(markdown|familiarity)(_[ab])?$")
    keys = ["item", *(name for name in VERSION_COLUMNS if name in table.columns)]

    def frame(rows: Sequence[Text], *more: str) -> pl.DataFrame:
        names = [*keys, "writer", *more]
        return pl.DataFrame({n: [getattr(text, n) for text in rows] for n in names}, dict.fromkeys(names, pl.String))

    markdown = frame(texts, "body").with_columns(markdown=text_traits(pl.col("body"))["markdown"]).drop("body")
    familiar = frame([reading.text for reading in familiarity]).with_columns(
        judge=pl.Series([reading.judge for reading in familiarity], dtype=pl.String),
        familiarity=pl.Series([reading.score for reading in familiarity], dtype=pl.Float64).round(3),
    )
    for trait, values in (("markdown", markdown), ("familiarity", familiar)):
        for side in (("_a", "_b") if "writer_a" in table.columns else ("",)) if values[trait].n_unique() > 1 else ():
            sided = values.rename({"writer": f"writer{side}", trait: trait + side})
            on = sided.drop(trait + side).columns
            sided = sided.unique(on, keep="first")
            table = table.join(sided, on=on, how="left", nulls_equal=True, maintain_order="left")
    if first := clusters(frame([text for text in texts if text.arm is None], "context")):
        # Numbered, since the id of a cluster's first item may be private.
        numbers = {item: f"c{n}" for n, item in enumerate(dict.fromkeys(first[text.item] for text in texts), 1)}
        table = table.with_columns(cluster=pl.col("item").replace_strict(first).replace_strict(numbers))
    if flagged:
        named = pl.col("item").is_in(list(flagged))
        table = table.with_columns(self_named=pl.when(named).then(pl.lit("yes")).otherwise(pl.lit("no")))
    return table


def judgments_of(tables: Sequence[pl.DataFrame], lineage: Lineage, scale: Scale | None = None) -> Judgments:
    """Sorted, so that neither the table nor any figure depends on the order in which replies came."""
    table = pl.concat(tables, how="diagonal_relaxed")
    if "repeat" in table.columns:
        table = table.with_columns(pl.col("repeat").fill_null(1))
    table = relative_lengths(table).sort(pl.exclude("score", "error"))
    failed = pl.col("score").is_null()
    failures = table.filter(failed).drop("score")
    dropped = Counter(failures["error"])
    return Judgments(table.filter(~failed).drop("error"), lineage, scale, failures, dict(sorted(dropped.items())))
