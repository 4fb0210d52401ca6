"""What a trial on a few items shows. It says nothing of who prefers whom, so it cannot steer the design to a result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from otherhand.analysis.panel import ceiling
from otherhand.analysis.swap.design import design_of
from otherhand.records.calls import Ending, Spend
from otherhand.records.results import Result, Shown
from otherhand.records.texts import Rewriting
from otherhand.study.account import Account

PILOT_FOLDER = "pilot"


@dataclass(frozen=True)
class PilotJudge(Result):
    judge: str
    judgments: int
    """Those asked for, whatever came back."""
    failures: dict[str, int]
    top_share: float | None
    """Of its scores, those nearest the top of the scale, where a preference has no room to show."""
    noise: float | None
    """In a swap, the variance of its scores over the hands of one item, in steps of the scale. For small values this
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
    return Pilot(account.begun, account.included, cut, account.rewriting, tuple(judges), tuple(spend))


def noise_of(account: Account) -> dict[str, float]:
    """By judge. What a judge gives a hand throughout is no noise, and would give its preference away."""
    scale = account.judgments.scale
    if not (account.settings.hands and scale):
        return {}
    design = design_of(account.judgments, account.settings)
    noises = {}
    for judge, scores in zip(
        [j.judge for j in design.judges],
        design.blocks.scores.swapaxes(0, 1) / np.diff(scale.values).mean(),
        strict=True,
    ):
        if len(whole := scores[~np.isnan(scores).any(axis=1)]) > 1:
            noises[judge] = float((whole - whole.mean(axis=0)).var(axis=1, ddof=1).sum() / (len(whole) - 1))
    return noises
