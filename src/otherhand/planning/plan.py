"""What a study will cost and what it can find, side by side."""

import math
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np
from scipy.special import ndtri

from otherhand.analysis.effects import bumps, effects
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.looks import Looks
from otherhand.planning.costs import Forecast, estimate
from otherhand.planning.pilot import noise_of
from otherhand.planning.power import Prospect, items_needed, prospect
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
from otherhand.records.results import Result, Shown
from otherhand.study.account import Account
from otherhand.study.folder import Folder
from otherhand.study.registered_analysis import settings_of
from otherhand.study.stages import rewrite as writers

TARGET = 0.8
SURVIVAL = {True: 0.95, False: 45 / 62}
"""The share of items taken to pass in every hand, with repair and without: our aim, and a published study's rate."""

_MOST_SIMULATED = 300


@dataclass(frozen=True)
class SwapPower(Result):
    test: str
    alpha: float
    looks: Looks | None
    assumed: Assumed
    curve: tuple[Prospect, ...]
    """By the items left after exclusions: as planned and half that, enough for 80% power and twice that."""
    items_to_sample: int | None
    """For 80% power in the registered test, allowing for exclusions."""


@dataclass(frozen=True)
class Plan(Shown, by="planning:plan_blocks"):
    title: str
    items: int
    expected_items: int
    """Left after exclusions."""
    pilot_items: int | None
    """The size of the pilot that the figures draw on."""
    remaining: Forecast
    power: SwapPower | None
    """For a swap that is rated."""
    detectable: float | None
    """For other designs: the pooled own-family effect, or in a framing study its bump, that four studies in five
    would find. It is in points of a scale of five, or a share of votes, for the simulator's typical judges."""


def plan(folder: Folder, batch: bool = False) -> Plan:
    remaining = estimate(folder, batch=batch)
    account, piloted = remaining.rehearsed, remaining.piloted
    expected, power, detectable = account.included, None, None
    if rewrite := folder.study.rewrite:
        survival = account.included / account.begun
        if any(line.calls for line in remaining.lines if line.stage == writers.STAGE):
            # Two items' worth of the usual rate keeps a tiny pilot from promising all or nothing.
            passed, tried = (piloted.included, piloted.begun) if piloted else (0, 0)
            survival = min(survival, (passed + 2 * SURVIVAL[rewrite.repair]) / (tried + 2))
        expected = round(account.sampled * survival)
        if folder.study.judge.ask == "rate" and expected:
            power = _swap_power(expected, survival, _settings(folder, piloted))
    else:
        detectable = _detectable(account)
    pilot_items = piloted.begun if piloted else None
    return Plan(folder.study.title, account.sampled, expected, pilot_items, remaining, power, detectable)


def _settings(folder: Folder, piloted: Account | None) -> Settings:
    """A pilot can show that the judges are noisier than was assumed. It is too small to show that they are steadier."""
    settings = settings_of(folder.study)
    seen = fmean((piloted and noise_of(piloted).values()) or [0])
    return replace(settings, assumed=replace(settings.assumed, noise=min(max(settings.assumed.noise, seen), 1)))


def _swap_power(items: int, survival: float, settings: Settings) -> SwapPower:
    needed = items_needed(settings, TARGET)
    sizes = {items // 2, items, *((needed, 2 * needed) if needed else ())} - {0}
    curve = tuple(prospect(size, settings) for size in sorted(sizes))
    to_sample = math.ceil(needed / survival) if needed else None
    return SwapPower(settings.test, settings.alpha, settings.looks, settings.assumed, curve, to_sample)


def _detectable(account: Account) -> float | None:
    """From the intervals that the real analysis gives to simulated judgments by this study's judges of its writers."""
    judgments, study, families = account.judgments, account.study, account.judgments.lineage.families
    hands = tuple(Writer(name, families[name]) for name in judgments.writers if name in families)
    judges = tuple(Judge(name, families.get(name)) for name in judgments.judges if name != study.judge.tiebreaker)
    if len(hands) < 2 or len(judges) < 2 or study.judge.recusal:
        return None
    items, framing = min(account.included, _MOST_SIMULATED), study.write is not None
    scenario = Scenario(judges, hands, items, "votes" if judgments.kind == "votes" else "classes", conditions=framing)
    settings, rng, reaches = Settings(methods=("adjusted",), alpha=account.settings.alpha), np.random.default_rng(0), []
    for _ in range(5):
        simulated = simulate(scenario, rng)
        found = bumps(simulated, settings, "plain") if framing else effects(simulated, settings)
        pooled = (e.ci for e in found.effects if e.ci and (e.level, e.relation) == ("pooled", "family"))
        reaches += [(high - low) / 2 for low, high in pooled]
    if len(reaches) < 3:
        return None
    return float(
        median(reaches) * (1 + ndtri(TARGET) / ndtri(1 - settings.alpha / 2)) * (items / account.included) ** 0.5
    )
