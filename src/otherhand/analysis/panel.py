"""How often each judge of a panel gave each class, where they disagree, and earlier judgments of the same texts."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Literal

import polars as pl

from otherhand.analysis.contrasts import SUBJECT, mean_scores
from otherhand.analysis.inference import TIE, fisher
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.records.results import Result
from otherhand.records.scale import Scale

MOST_COMPARED = 12
"""More judges than this get no tables of disagreement, whose number grows as their square."""


@dataclass(frozen=True)
class ClassCount(Result):
    judge: str
    writer: str | None
    group: str | None
    """None for all items together."""
    counts: Mapping[str, int]
    """Texts by class, from low to high. A score between two steps counts with the nearer."""
    texts: int
    dimension: str | None = None
    scope: Literal["included", "all"] = "all"
    """`included` keeps to the items whose rewrites a swap judged."""
    earlier: bool = False
    """Whether these judgments were made before the study."""


@dataclass(frozen=True)
class Split(Result):
    """A group's texts that both judges read, and those to which only one gave the top class."""

    group: str | None
    texts: int
    only_first: int
    only_second: int
    fisher_p: float | None
    """Fisher's exact test of this group against the rest, one-sided in the direction that was seen."""
    fisher_two_sided_p: float | None
    """The one to quote, unless the direction was named in advance."""


@dataclass(frozen=True)
class ClassDisagreement(Result):
    first: str
    second: str
    top_class: str
    splits: tuple[Split, ...]
    """All texts first, then group by group."""
    dimension: str | None = None


def class_of(score: pl.Expr, scale: Scale) -> pl.Expr:
    """The place on the scale of the nearest step; halfway counts with the lower."""
    return pl.sum_horizontal(score > (low + high) / 2 + TIE for low, high in pairwise(scale.values)).cast(pl.Int32)


def ceiling(scale: Scale | None, highest: float) -> float:
    """Scores above this are at the top: nearest to the scale's last step, or with no scale the highest given."""
    return sum(scale.values[-2:]) / 2 + TIE if scale else highest - TIE


def classed(judgments: Judgments, scale: Scale) -> pl.DataFrame:
    """A row for each text, dimension and judge: `item, text, writer, group, dimension, judge, class`."""
    means = mean_scores(judgments, "group")
    return means.with_row_index().select(
        pl.col("item", "writer", "group", "dimension", "judge").cast(pl.String),
        class_of(pl.col("score"), scale).alias("class"),
        text=pl.col("index").min().over(*SUBJECT, "group"),
    )


def class_counts(classes: pl.DataFrame, scale: Scale) -> tuple[ClassCount, ...]:
    """From the rows of `classed`: over all items first, then group by group."""
    tallies: defaultdict[tuple[str | None, ...], Counter[int]] = defaultdict(Counter)
    cells = classes.group_by("group", "dimension", "judge", "writer", "class").len()
    for group, *rest, place, count in cells.iter_rows():
        for within in {None, group}:
            tallies[within, *rest][place] += count
    counted = []
    for key in sorted(tallies, key=lambda key: [name or "" for name in key]):
        group, dimension, judge, writer = key
        counts = {label: tallies[key][place] for place, label in enumerate(scale.labels)}
        counted.append(ClassCount(str(judge), writer, group, counts, tallies[key].total(), dimension))
    return tuple(counted)


def disagreements(classes: pl.DataFrame, scale: Scale, judges: Sequence[str]) -> tuple[ClassDisagreement, ...]:
    """From the rows of `classed`: a table for each two of these judges that read the same texts."""
    if len(judges) > MOST_COMPARED:
        return ()
    tops = classes.select("text", "group", "dimension", "judge", top=pl.col("class") == len(scale.labels) - 1)
    by_judge = tops.partition_by("judge", as_dict=True)
    first_top, second_top = pl.col("top"), pl.col("top_right")
    tables = []
    for first, second in combinations(judges, 2):
        both = by_judge[first,].join(by_judge[second,], on="text")
        tally = both.group_by("dimension", "group").agg(
            pl.len(), only_first=(first_top & ~second_top).sum(), only_second=(second_top & ~first_top).sum()
        )
        for (dimension,), part in tally.sort("dimension", "group").group_by("dimension", maintain_order=True):
            tables.append(
                ClassDisagreement(first, second, scale.labels[-1], _splits(part.drop("dimension")), dimension)
            )
    return tuple(tables)


def _splits(tally: pl.DataFrame) -> tuple[Split, ...]:
    texts, all_first, all_second = tally.drop("group").sum().row(0)
    splits = [Split(None, texts, all_first, all_second, None, None)]
    for group, size, first, second in tally.drop_nulls("group").iter_rows():
        tests = fisher((first, second), (all_first - first, all_second - second)) if size < texts else (None, None)
        splits.append(Split(group, size, first, second, *tests))
    return tuple(splits)


@dataclass(frozen=True)
class Panel(Result):
    class_counts: tuple[ClassCount, ...]
    """A tie-breaker's counts are of the disputed texts alone, and cannot be set beside the others'."""
    decisions: tuple[ClassCount, ...]
    """The majority's class, or the middle one where all differ. Its judge is called `panel`."""
    undecided: int
    """Texts that one judge alone read, or on which the judges split evenly."""
    tiebreakers: tuple[str, ...]
    disagreements: tuple[ClassDisagreement, ...]
    """Between the judges that are not tie-breakers."""


def panel(judgments: Judgments) -> Panel | None:
    """None where the scores are not classes."""
    scale = judgments.scale
    if scale is None:
        return None
    classes = classed(judgments, scale)
    tiebreakers = tuple(sorted(tiebreak_judges(judgments)))
    # A class that has a majority is also the median, so one rule gives both the majority and the middle.
    lower, upper = (pl.col("class").quantile(0.5, side).cast(pl.Int32) for side in ("lower", "higher"))
    texts = classes.group_by("text", "writer", "group", "dimension").agg(
        lower.alias("class"), decided=(lower == upper) & (pl.len() > 1)
    )
    decided = texts.filter("decided").with_columns(judge=pl.lit("panel"))
    return Panel(
        class_counts(classes, scale),
        class_counts(decided, scale),
        len(texts) - len(decided),
        tiebreakers,
        disagreements(classes, scale, [judge for judge in judgments.judges if judge not in tiebreakers]),
    )


_THEN = " (earlier)"


@dataclass(frozen=True)
class Earlier(Result):
    class_counts: tuple[ClassCount, ...]
    """Of the originals, then and now; on the items that the swap included, and on all."""
    disagreements: tuple[ClassDisagreement, ...]
    """On all the originals that both judges read. An earlier judge's name ends in `(earlier)`."""


def earlier(judgments: Judgments, before: Judgments) -> Earlier | None:
    """`before` holds ratings of the sampled originals on the study's scale. None where the scores are not classes."""
    scale = judgments.scale
    if scale is None or before.kind == "votes":
        return None
    study = classed(judgments, scale)
    included = study.filter(pl.col("writer") != ORIGINAL)["item"].implode()
    now = study.filter(writer=ORIGINAL)
    groups = study.unique("item").select("item", in_study="group")
    then = classed(before, scale).join(groups, on="item", how="left")
    then = then.with_columns(group=pl.coalesce("in_study", "group"), writer=pl.lit(ORIGINAL)).select(now.columns)

    counts = []
    for classes, is_earlier in ((then, True), (now, False)):
        kept = classes.filter(pl.col("item").is_in(included))
        counts += [replace(count, earlier=is_earlier, scope="included") for count in class_counts(kept, scale)]
        counts += [replace(count, earlier=is_earlier) for count in class_counts(classes, scale)]

    both = pl.concat([then.with_columns(pl.col("judge") + _THEN), now])
    both = both.with_row_index().with_columns(text=pl.col("index").min().over("item", "dimension"))
    tiebreakers = tiebreak_judges(before)
    judges = [judge + _THEN for judge in before.judges if judge not in tiebreakers] + sorted(set(now["judge"]))
    return Earlier(tuple(counts), disagreements(both, scale, judges))
