"""What a trial on a few items shows. It says nothing of who prefers whom, so it cannot steer the design to a result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
import polars as pl

from otherhand.analysis.arms import as_written
from otherhand.analysis.inference import Floats
from otherhand.analysis.panel import ceiling
from otherhand.analysis.swap.design import design_of
from otherhand.planning.swap_size import noise_in
from otherhand.records.calls import Ending, Spend
from otherhand.records.results import Result, Shown
from otherhand.records.texts import Rewriting
from otherhand.study.account import Account

_LEAST_CORRELATION = 0.3
"""Below this, between two versions of an item, a judge's slope takes about a hundred items or more to measure."""
_GUESSING = 1 / 12
"""The variance that a judge adds, in steps of the scale, if it places texts within a class at random."""


@dataclass(frozen=True)
class PilotJudge(Result):
    judge: str
    judgments: int
    """Those asked for, whatever came back."""
    failures: dict[str, int]
    top_share: float | None
    """Of its scores, those nearest the top of the scale, where a preference has no room to show."""
    noise: float | None
    """In a swap, the variance of its scores over the versions of one item, in steps of the scale. For small values this
    is the chance that a judgment moves by a step."""


@dataclass(frozen=True)
class Pilot(Shown, by="planning:pilot_blocks"):
    items: int
    included: int
    cut_replies: int
    rewriting: Rewriting | None
    judges: tuple[PilotJudge, ...]
    spend: tuple[Spend, ...]
    """Over every pilot of this study."""
    warnings: tuple[str, ...]


def pilot(account: Account, spend: Sequence[Spend]) -> Pilot:
    scale, noises = account.judgments.scale, noise_of(account)
    judges = []
    for judge in dict.fromkeys(reading.judge for reading in account.readings):
        own = [reading for reading in account.readings if reading.judge == judge]
        scores = [reading.score for reading in own if reading.score is not None]
        failures = Counter(str(reading.error) for reading in own if reading.error)
        top = float(np.mean(np.array(scores) > ceiling(scale, max(scores)))) if scale and scores else None
        judges.append(PilotJudge(judge, len(own), dict(failures), top, noises.get(judge)))
    cut = sum(line.endings.get(Ending.CUT, 0) for line in spend)
    warnings = tuple(pilot_warnings(account))
    return Pilot(account.begun, account.included, cut, account.rewriting, tuple(judges), tuple(spend), warnings)


def noise_of(account: Account, *, in_test: bool = False) -> dict[str, float]:
    """Each judge's noise in a swap, in steps of the scale. With `in_test`, only of the judges that make up D."""
    return {judge: noise_in(scores) for judge, scores in _swap_scores(account, in_test).items()}


def pilot_warnings(account: Account) -> Iterator[str]:
    """What would keep the full study from a verdict, or make it dearer."""
    if (rewriting := account.rewriting) and account.begun and not account.included:
        yield "No item of the pilot passed the rewrite check, so no judge was tried. Put that right and pilot again."
    unchecked = sum(writer.meaning_unchecked for writer in rewriting.hands) if rewriting else 0
    if rewriting and rewriting.meaning_checker and unchecked:
        yield (
            f"{rewriting.meaning_checker} gave no readable answer to {unchecked} of the pilot's meaning checks, and "
            "those rewrites passed unchecked. Raise its max_tokens if its replies were cut, or use another checker."
        )
    # The correlation between a judge's scores for two versions of an item is 1 - noise / variance.
    flat = [
        judge
        for judge, scores in _swap_scores(account, in_test=True).items()
        if len(scores) > 2 and noise_in(scores) >= (1 - _LEAST_CORRELATION) * scores.var(axis=0, ddof=1).mean()
    ]
    if flat and account.judgments.scale:
        yield (
            f"The pilot's items look too alike: scores from {' and '.join(flat)} differ about as much between two "
            "versions of an item as between items. If that holds in the full study, the verdict cannot be favours. "
            "Include weak items as well as strong ones, or use a rubric that tells them apart."
        )
    if "fine" in account.judgments.rows:
        classes = replace(account, judgments=replace(account.judgments, rows=account.judgments.rows.drop("fine")))
        fine, whole = noise_of(account, in_test=True), noise_of(classes, in_test=True)
        if fine and fmean(fine.values()) > fmean(whole.values()) + _GUESSING / 2:
            yield "The judges' fine scores add more noise than they remove. Set fine = false under [judge]."
        elif coarse := [judge for judge in fine if judge in without_fine_scores(account)]:
            yield (
                f"The fine scores from {' and '.join(coarse)} are nearly all missing or in the middle of the class, so "
                "they save nothing."
            )


def without_fine_scores(account: Account) -> set[str]:
    """The judges that were asked for a place within the class, and hardly ever gave one."""
    if "fine" not in (rows := account.judgments.rows):
        return set()
    shares = rows.group_by("judge").agg((pl.col("fine") == pl.col("score")).mean())
    return {judge for judge, share in shares.rows() if share and share > 0.9}


def _swap_scores(account: Account, in_test: bool) -> dict[str, Floats]:
    """Each judge's (items, writers) scores in steps of the scale, where it read two or more items in every version."""
    if not account.settings.hands:
        return {}
    design, scale = design_of(as_written(account.judgments), account.settings), account.judgments.scale
    step, found = np.diff(scale.values).mean() if scale else 1, {}
    for place, judge in enumerate(design.judges):
        scores = design.blocks.by_item(design.blocks.scores[:, place]) / step
        if len(whole := scores[~np.isnan(scores).any(axis=1)]) > 1 and (judge.hands or not in_test):
            found[judge.judge] = whole
    return found
