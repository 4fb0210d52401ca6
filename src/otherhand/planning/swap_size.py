"""How many items a swap needs for each verdict, from simulated studies put through the real verdict rule.

Whole classes, fine scores and votes each have a small model of the judges. All draw scores as (items, judges, writers),
in steps of the scale, and judge k stands for writer k.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal, Self

import numpy as np
from scipy.special import ndtr, ndtri

from otherhand.analysis.inference import Estimate, Floats
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import Assumed, ClassModel
from otherhand.analysis.swap.looks import nominal_alpha
from otherhand.analysis.swap.stated_power import MOST_ITEMS, power_at, runs_for, share_error
from otherhand.analysis.swap.verdict import items_for_favours, own_preferences, run_to_stop, slope_ratios
from otherhand.records.results import Result
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.study_file import Study

Scores = Literal["classes", "fine", "votes"]

TARGET = 0.8
LOOKS_COST = 1.25
"""Roughly how many times a fixed study's sample one with interim analyses must have ready, for the same power."""

_DRAWS = 20_000


@dataclass(frozen=True)
class FineModel:
    """A judge perceives an item's standard normal quality plus noise, and reports its class and ninth of that class."""

    base: tuple[float, ...]
    writers: int
    sd: float = 0
    bonus: float = 0
    """What judge A adds to its own version, on a `share` of the items."""
    share: float = 0

    @classmethod
    def matching(cls, assumed: Assumed, writers: int, noise: float | None) -> Self:
        """The model whose classes vary as much, and move as far, as the class model's.

        With `noise`, it is the fine scores whose variance is matched, to that.
        """
        model = cls(assumed.base, writers, share=min(1, assumed.effect * 5 / 3))

        def solve(name: str, measure: Callable[[Floats], float], wanted: float) -> float:
            grid = np.geomspace(0.005, 20, 16)
            found = [measure(replace(model, **{name: at}).draw(_DRAWS // 4, np.random.default_rng(0))) for at in grid]
            return float(np.interp(wanted, found, grid))

        if noise is None:
            model = replace(model, sd=solve("sd", lambda scores: noise_in(scores[:, 1].round()), assumed.noise))
        else:
            model = replace(model, sd=solve("sd", lambda scores: noise_in(scores[:, 1]), noise))
        plain = model.draw(_DRAWS // 4, np.random.default_rng(0))[:, 0, 0].round().mean()
        raised = plain + assumed.effect * (1 - assumed.base[-1])
        return replace(model, bonus=solve("bonus", lambda scores: scores[:, 0, 0].round().mean(), raised))

    def draw(self, items: int, rng: np.random.Generator) -> Floats:
        seen = rng.normal(size=(items, 1, 1)) + self.sd * rng.normal(size=(items, self.writers, self.writers))
        seen[:, 0, 0] += self.bonus * (rng.random(items) < self.share)
        classes = len(self.base)
        place = np.interp(ndtr(seen / math.hypot(1, self.sd)), np.cumsum([0, *self.base]), range(classes + 1))
        return np.asarray((np.minimum(np.floor(9 * place), 9 * classes - 1) - 4) / 9)


@dataclass(frozen=True)
class VoteModel:
    """The versions are equally good. On a share `effect` of items, a judge picks its own whichever is shown first."""

    effect: float
    writers: int
    decisive: float = 0.5
    """How often a judge otherwise picks the same version, at random, in both orders."""

    def draw(self, items: int, rng: np.random.Generator) -> Floats:
        shape = (items, self.writers, self.writers, self.writers)  # the last two are a version and its rival
        leads = np.triu(rng.choice([-1, 1], shape) * (rng.random(shape) < self.decisive), 1)
        leads -= leads.swapaxes(2, 3)
        own = np.eye(self.writers)[:, :, None] - np.eye(self.writers)[:, None, :]
        leads = np.where((rng.random((*shape[:2], 1, 1)) < self.effect) & (own != 0), own, leads)
        return np.asarray(0.5 + leads.sum(axis=-1) / (2 * self.writers - 2))


def errors_within_margin(alpha: float) -> float:
    """How many standard errors a margin must span, for an 80% chance that a null effect's interval lies within it."""
    return float(ndtri(1 - alpha / 2) + ndtri((1 + TARGET) / 2))


def noise_in(scores: Floats) -> float:
    """The variance of one judge's (items, writers) scores within an item, once each writer's mean is removed."""
    return float((scores - scores.mean(axis=0)).var(axis=1, ddof=1).sum() / (len(scores) - 1))


@dataclass(frozen=True)
class Prospect(Result):
    """What a swap of one size is likely to find."""

    items: int
    power: float
    """The chance that the registered test is significant."""
    favours: float
    """The chance of the verdict `favours`, which must also rule out a better writer."""
    simulation_error: float
    """One standard error of the less certain of the two."""
    expected_items: float
    """How many are judged on average: fewer than `items` where the study may stop early."""


@dataclass(frozen=True)
class SimulatedSwap:
    settings: Settings
    scores: Scores = "classes"
    noise: float | None = None
    """For fine scores and votes, a measured `noise_in`. Whole classes take theirs from `settings.assumed`."""

    @classmethod
    def of(cls, study: Study) -> Self:
        judge = study.judge
        return cls(settings_of(study), "votes" if judge.ask == "compare" else "fine" if judge.fine else "classes")

    def after_pilot(self, noise: float, items: int) -> Self:
        """A pilot that shows more noise is believed. One that shows less is weighed against ten items' worth of the
        assumption, since a few items often agree by luck."""
        assumed = self.settings.assumed
        expected = assumed.noise if self.scores == "classes" else noise_in(self._without_effect[:, 1])
        noise = max(noise, (items * noise + 10 * expected) / (items + 10))
        if self.scores != "classes":
            return replace(self, noise=noise)
        return replace(self, settings=replace(self.settings, assumed=replace(assumed, noise=min(noise, 1))))

    @cached_property
    def model(self) -> ClassModel | FineModel | VoteModel:
        assumed, writers = self.settings.assumed, len(self.settings.hands)
        if self.scores == "fine":
            return FineModel.matching(assumed, writers, self.noise)
        if self.scores == "votes":
            decisive = (
                VoteModel.decisive if self.noise is None else min(1, self.noise * 4 * (writers - 1) ** 2 / writers)
            )
            return VoteModel(assumed.effect, writers, decisive)
        return ClassModel.of(assumed, writers)

    def prospect(self, items: int) -> Prospect:
        if items not in self._prospects:
            self._prospects[items] = self._simulate(items)
        return self._prospects[items]

    @cached_property
    def fixed_sample(self) -> float:
        """The items for `favours` with no interim analyses, by the normal approximation."""
        scores = self.model.draw(_DRAWS, np.random.default_rng(0))
        ratios = slope_ratios(scores, votes=self.scores == "votes")
        return items_for_favours(own_preferences(scores), ratios, self.settings.alpha, TARGET)

    def items_for_favours(self) -> int | None:
        return self._search(self.fixed_sample, lambda prospect: prospect.favours)

    def items_for_significance(self) -> int | None:
        contrasts = own_preferences(self.model.draw(_DRAWS, np.random.default_rng(0))).sum(axis=1)
        drift = max(contrasts.mean(), 1e-9) / max(contrasts.std(), 1e-9)
        return self._search((ndtri(1 - self.settings.alpha) + ndtri(TARGET)) ** 2 / drift**2, lambda at: at.power)

    def items_for_negligible(self, margin: float) -> int:
        """With no preference, for the interval to lie within this many steps of zero, by the normal approximation."""
        return math.ceil((self._sd * errors_within_margin(self.settings.alpha) / margin) ** 2)

    def detectable(self, items: int) -> float | None:
        """The mean D, in steps, that the registered test detects with 80% power if it reads all of these items."""
        looks, alpha = self.settings.looks, 2 * self.settings.alpha
        alpha = nominal_alpha(looks, looks.count, alpha) if looks else alpha
        return Estimate(0, self._sd / math.sqrt(items), items - 1).detectable(alpha, TARGET) if items > 1 else None

    @cached_property
    def _prospects(self) -> dict[int, Prospect]:
        return {}

    @cached_property
    def _without_effect(self) -> Floats:
        settings = replace(self.settings, assumed=replace(self.settings.assumed, effect=0))
        return replace(self, settings=settings).model.draw(_DRAWS, np.random.default_rng(0))

    @property
    def _sd(self) -> float:
        return float(own_preferences(self._without_effect).sum(axis=1).std())

    def _simulate(self, items: int) -> Prospect:
        test, alpha, looks = self.settings.test, self.settings.alpha, self.settings.looks
        runs = runs_for(items) // (8 if looks else 4)
        studies = np.split(self.model.draw(runs * items, np.random.default_rng(0)), runs)
        ends = [run_to_stop(scores, test, alpha, looks, votes=self.scores == "votes") for scores in studies]
        power = fmean(decision.tested.significant(alpha) for decision, _ in ends)
        favours = fmean(decision.verdict == "favours" for decision, _ in ends)
        error = max(share_error(power, runs), share_error(favours, runs))
        if self.scores == "classes" and not looks:  # the figure that `power` and a null result give
            power = power_at(items, self.settings.assumed, test, alpha, None, len(self.settings.hands)).power
        return Prospect(items, power, min(favours, power), error, fmean(judged for _, judged in ends))

    def _search(self, guess: float, chance: Callable[[Prospect], float]) -> int | None:
        """A number of items whose simulated chance is 80%, within the simulation's error.

        The chance's normal quantile grows about linearly in the root of the items, so each size tried points to the
        answer. The next is the mean of where those that came near point.
        """
        items, offset = max(guess * (LOOKS_COST if self.settings.looks else 1), 8), ndtri(1 - self.settings.alpha)
        near: list[float] = []
        enough = []
        for _ in range(6):
            if items > MOST_ITEMS:
                return None
            tried = self.prospect(round(items))
            if -0.5 <= (chance(tried) - TARGET) / tried.simulation_error <= 1.5:
                return tried.items
            enough += [tried.items] * (chance(tried) >= TARGET)
            reached = np.clip(chance(tried), 0.3, 0.99)
            items = tried.items * ((offset + ndtri(TARGET)) / (offset + ndtri(reached))) ** 2
            if abs(reached - TARGET) < 0.1:
                near.append(items)
                items = fmean(near)
        return min(enough) if enough else math.ceil(items) if near else None  # in small studies the chance jumps
