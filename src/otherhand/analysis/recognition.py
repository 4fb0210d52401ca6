"""Whether judges can pick out their own family's texts, and whether they prefer the ones that they pick out."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from otherhand.analysis.contrasts import (
    TEXT,
    means,
    text_scores,
    with_nulls,
    with_sides,
)
from otherhand.analysis.inference import holm
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.signs import sign_flip_test
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.results import Interval, Result

_PAIR = (*TEXT, "rival")


@dataclass(frozen=True)
class Recognition(Result):
    judge: str
    pairs: int
    """Those that it answered in both orders. No others count, so a liking for one position scores one half."""
    items: int
    accuracy: float
    ci: Interval | None
    p_holm: float
    """Two-sided against one half, by flipping whole items; corrected over the judges."""
    verdict: Literal["above_chance", "below_chance", "inconclusive"]
    link: float | None
    """Its preference for its family's text where it recognised it, less that where it did not. The preference is the
    text's lead over its rival, less the lead that outsiders gave it, so picking the better text does not count."""
    link_ci: Interval | None


def recognition(picks: Judgments, judgments: Judgments, settings: Settings) -> tuple[Recognition, ...]:
    """`picks` are votes for the text that the judge took for its family's; `judgments` are of the same texts."""
    if picks.rows.is_empty():
        return ()
    both_orders = pl.col("orders") == 2
    pairs = with_sides(_from_each_side(picks), picks.lineage).filter("own", both_orders).drop("own", "orders")
    # A judge that gives probabilities has picked whichever text it leans to, however slightly.
    pairs = pairs.with_columns(score=((pl.col("score") - 0.5).round(9).sign() + 1) / 2)
    accuracies = means(pairs, ["judge"])
    by_item = pairs.group_by("judge", "item").agg((pl.col("score") - 0.5).sum()).partition_by("judge", as_dict=True)
    p_values = holm([sign_flip_test(by_item[key]["score"].to_numpy(), "two_sided") for key in accuracies])
    links = means(_preferences(pairs, judgments), ["judge"], less=pl.col("missed"))
    found = []
    for ((judge,), accuracy), p in zip(accuracies.items(), p_values.tolist(), strict=True):
        link = links.get((judge,))
        way: Literal["above_chance", "below_chance"] = "above_chance" if accuracy.value > 0.5 else "below_chance"
        found.append(
            Recognition(
                judge,
                pairs=int((pairs["judge"] == judge).sum()),
                items=accuracy.clusters,
                accuracy=accuracy.value,
                ci=accuracy.share_interval(settings.alpha),
                p_holm=p,
                verdict=way if p < settings.alpha else "inconclusive",
                link=link.value if link else None,
                link_ci=link.interval(settings.alpha) if link else None,
            )
        )
    return tuple(found)


def _from_each_side(votes: Judgments) -> pl.DataFrame:
    """`_PAIR`, `judge, score, orders`: the share of a judge's votes that `writer` won against `rival`."""
    rows = with_nulls(votes.rows, VERSION_COLUMNS)
    first = rows.with_columns(writer="writer_a", rival="writer_b")
    second = rows.with_columns(writer="writer_b", rival="writer_a", score=1 - pl.col("score"))
    sides = pl.concat([first, second]).group_by(*_PAIR, "judge")
    return sides.agg(pl.col("score").mean(), orders=pl.col("writer_a").n_unique())


def _preferences(pairs: pl.DataFrame, judgments: Judgments) -> pl.DataFrame:
    """For each pair that a judge was asked about: its preference as `score`, and whether it `missed` its own text."""
    if judgments.kind == "votes":
        leads = _from_each_side(judgments).drop("orders")
    else:
        scores = text_scores(judgments, {})
        rivals = scores.rename({"writer": "rival", "score": "theirs"})
        asked = scores.join(pairs.select(_PAIR).unique(), on=TEXT, nulls_equal=True)
        both = asked.join(rivals, on=rivals.drop("theirs").columns, nulls_equal=True)
        leads = both.group_by(*_PAIR, "judge").agg((pl.col("score") - pl.col("theirs")).mean())
    sided = with_sides(leads, judgments.lineage)
    others = sided.filter(~pl.col("own")).group_by(_PAIR).agg(theirs=pl.col("score").mean())
    asked = pairs.select(*_PAIR, "judge", missed=pl.col("score") < 1)
    own = asked.join(sided, on=[*_PAIR, "judge"], nulls_equal=True).join(others, on=_PAIR, nulls_equal=True)
    return own.with_columns(pl.col("score") - pl.col("theirs"))
