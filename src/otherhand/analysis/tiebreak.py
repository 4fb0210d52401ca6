"""Judges that read only the texts on which the others disagreed."""

from weakref import WeakKeyDictionary

import polars as pl

from otherhand.records.judgments import Judgments

CHANCE = 1e-3
ENOUGH_ROWS = 100_000
"""A pattern that holds for every text shows in any large share of the items."""

_FOUND: WeakKeyDictionary[Judgments, list[str]] = WeakKeyDictionary()


def tiebreak_judges(judgments: Judgments) -> list[str]:
    """Those whose every text was in dispute, where a judge given texts at random would have met agreement.

    Their texts are no random sample, so their scores bias any plain mean. A text that is rated on several
    dimensions is in dispute if it is so on any.
    """
    if judgments not in _FOUND:
        _FOUND[judgments] = _find(judgments)
    return list(_FOUND[judgments])


def _find(judgments: Judgments) -> list[str]:
    rows = judgments.rows
    counts = rows["judge"].value_counts()["count"]
    if len(counts) < 3 or counts.min() == counts.max():
        return []
    rows = rows.filter(pl.col("item").to_physical().hash() % max(rows.height // ENOUGH_ROWS, 1) == 0)
    text = judgments.text_columns
    question = [*text, "dimension"] if "dimension" in rows.columns else text
    score = pl.col("score")
    scores = rows.group_by(*question, "judge").agg(score.mean())
    tally = scores.group_by(question).agg(readers=pl.len(), agreed=score.min() == score.max())
    agreed = tally.filter(pl.col("readers") > 1).group_by(text).agg(pl.col("agreed").all())["agreed"]
    if not agreed.any():
        return []
    others = pl.len().over(question) - 1
    spread = (score**2).sum().over(question) - score**2 - (score.sum().over(question) - score) ** 2 / others
    read = scores.with_columns(disputed=(others > 1) & (spread > 1e-9)).group_by(*text, "judge")
    judges = read.agg(pl.col("disputed").any()).group_by("judge").agg(pl.col("disputed").all(), texts=pl.len())
    by_chance = pl.lit(1 - agreed.sum() / len(agreed)) ** pl.col("texts")
    return sorted(judges.filter("disputed", by_chance < CHANCE)["judge"])
