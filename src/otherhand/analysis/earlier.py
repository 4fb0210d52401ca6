"""Earlier judgments of a swap's originals, set beside the study's own."""

from dataclasses import dataclass, replace

import polars as pl

from otherhand.analysis.classes import ClassCount, Disagreement, class_counts, classed, disagreements
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.lineage import ORIGINAL
from otherhand.records.judgments import Judgments
from otherhand.records.results import Result

_THEN = " (earlier)"


@dataclass(frozen=True)
class Earlier(Result):
    class_counts: tuple[ClassCount, ...]
    """Of the originals, then and now; on the items that the swap included, and on all."""
    disagreements: tuple[Disagreement, ...]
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
