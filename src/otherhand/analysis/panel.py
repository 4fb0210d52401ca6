"""A panel's classes: by judge, by majority, and where its judges part."""

from dataclasses import dataclass

import polars as pl

from otherhand.analysis.classes import ClassCount, Disagreement, class_counts, classed, disagreements
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments
from otherhand.records.results import Result


@dataclass(frozen=True)
class Panel(Result):
    class_counts: tuple[ClassCount, ...]
    """A tie-breaker's counts are of the disputed texts alone, and cannot be set beside the others'."""
    decisions: tuple[ClassCount, ...]
    """The majority's class, or the middle one where all differ. Its judge is called `panel`."""
    undecided: int
    """Texts that one judge alone read, or on which the judges split evenly."""
    tiebreakers: tuple[str, ...]
    disagreements: tuple[Disagreement, ...]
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
