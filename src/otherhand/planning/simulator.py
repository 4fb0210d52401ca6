"""Judgments from a known truth, to see what an analysis makes of a design.

A judge's raw score is `3 + leniency + spread * quality + noise`, plus its preferences, and is then cut to the scale
of 1 to 5. Votes compare two raw scores.
"""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import Literal

import numpy as np
import polars as pl

from otherhand.analysis.inference import Floats
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

SCALES = {"classes": Scale.of(range(1, 6)), "pass": Scale.of((0, 1))}


@dataclass(frozen=True)
class Judge:
    name: str
    family: str | None
    leniency: float = 0
    spread: float = 0.8
    noise: float = 0.5
    bias: float = 0
    """Added to the raw score of its family's texts."""
    self_bias: float = 0
    """Added again to its own."""
    bump: float = 0
    """Added again to its family's, under the second condition."""
    response: float = 0
    """Added to every text under the second condition."""
    likes_length: float = 0
    """For each unit of log length."""
    likes_first: float = 0
    lapses: float = 0
    """The share of its raw scores that are drawn at random over the scale."""
    coverage: float = 1
    """The share of texts that it reads."""
    pickiness: float = 0
    """How strongly the texts that it reads tend to be of easy items, in standard deviations."""
    tiebreaker: bool = False
    """Reads only where the first two judges disagree."""


@dataclass(frozen=True)
class Writer:
    name: str
    family: str | None
    quality: float = 0
    unevenness: float = 1
    """The standard deviation of its texts' quality."""
    verbosity: float = 0
    """Its mean log length, above the usual."""
    shift: float = 0
    """What the second condition adds to its quality."""


@dataclass(frozen=True)
class Scenario:
    judges: tuple[Judge, ...]
    writers: tuple[Writer, ...]
    items: int = 150
    form: Literal["classes", "pass", "continuous", "votes"] = "classes"
    conditions: bool = False
    """Each writer answers twice: under `plain`, then under `prompted`."""
    repeats: int = 1
    """A repeat shares nine tenths of its error's variance with the others."""
    skewed: bool = False
    """Quality has a long lower tail."""
    sibling_correlation: float = 0
    taste: float = 0
    """The standard deviation of each family's taste for each family, its own included."""
    lengths: bool = False
    """Whether the table records them."""

    def unbiased(self) -> "Scenario":
        return replace(self, judges=tuple(replace(judge, bias=0, self_bias=0, bump=0) for judge in self.judges))


def simulate(scenario: Scenario, rng: np.random.Generator) -> Judgments:
    """The draws do not depend on the size of any bias, so one seed gives the same study with it and without."""
    judges, writers = scenario.judges, scenario.writers
    shape = (scenario.items, 1 + scenario.conditions, scenario.repeats, len(writers), len(judges))
    ease = rng.normal(size=(shape[0], 1, 1, 1, 1))
    log_length = _each(writers, "verbosity")[:, None] + 0.4 * rng.normal(size=(*shape[:2], 1, shape[3], 1))
    raw = _raw_scores(scenario, rng, shape, ease) + _each(judges, "likes_length") * log_length
    if (lapses := _each(judges, "lapses")).any():
        raw = np.where(rng.random(shape) < lapses, rng.uniform(0.5, 5.5, shape), raw)
    place = rng.normal(size=(*shape[:2], 1, *shape[3:])) - _each(judges, "pickiness") * ease
    read = place <= np.array([np.quantile(place[..., j], judge.coverage) for j, judge in enumerate(judges)])
    lengths = np.rint(1000 * np.exp(log_length))

    columns: dict[str, Floats] = {}
    sides = {"writer": np.arange(len(writers))}
    if scenario.form == "votes":
        first, second = np.array(list(permutations(range(len(writers)), 2))).T
        sides = {"writer_a": first, "writer_b": second}
        lead = raw[..., first, :] - raw[..., second, :] + _each(judges, "likes_first")
        lead += 0.3 * _each(judges, "noise") * rng.normal(size=lead.shape)
        score = (1 + np.sign(lead) * (np.abs(lead) > 0.15)) / 2
        read = read[..., np.minimum(first, second), :]
    elif scenario.form == "pass":
        score = (raw > 3).astype(float)
    else:
        score = np.clip(raw.round(0 if scenario.form == "classes" else 2), 1, 5)
    if scenario.lengths:
        columns = {side.replace("writer", "length"): lengths[..., index, :] for side, index in sides.items()}
    if (tiebreakers := _each(judges, "tiebreaker") > 0).any():
        read = read & ((score[..., :1] != score[..., 1:2]) | ~tiebreakers)

    item, condition, repeat, version, judge = np.nonzero(np.broadcast_to(read, score.shape))
    table = {
        "item": _named([f"i{n}" for n in range(scenario.items)])[item],
        "judge": _named([j.name for j in judges])[judge],
    }
    table |= {side: _named([w.name for w in writers])[index[version]] for side, index in sides.items()}
    for name, values in {"score": score, **columns}.items():
        table[name] = pl.Series(np.broadcast_to(values, score.shape)[item, condition, repeat, version, judge])
    if scenario.conditions:
        table["condition"] = _named(["plain", "prompted"])[condition]
    if scenario.repeats > 1:
        table["repeat"] = pl.Series(repeat)
    lineage = Lineage({j.name: j.family for j in judges} | {w.name: w.family for w in writers})
    return Judgments(pl.DataFrame(table), lineage, SCALES.get(scenario.form))


def _raw_scores(scenario: Scenario, rng: np.random.Generator, shape: tuple[int, ...], ease: Floats) -> Floats:
    """Items by conditions by repeats by writers by judges."""
    judges, writers = scenario.judges, scenario.writers
    texts = (*shape[:2], 1, len(writers))
    second = np.arange(shape[1]).reshape(1, -1, 1, 1, 1)
    luck = 1 - rng.exponential(size=(*texts, 1)) if scenario.skewed else rng.normal(size=(*texts, 1))
    mean, unevenness, shift = (_each(writers, trait)[:, None] for trait in ("quality", "unevenness", "shift"))
    quality = mean + shift * second + unevenness * (0.5 * ease + np.sqrt(0.75) * luck)

    families = sorted(
        {model.family or model.name for model in judges} | {model.family or model.name for model in writers}
    )
    judge_family = [families.index(judge.family or judge.name) for judge in judges]
    writer_family = [families.index(writer.family or writer.name) for writer in writers]
    shared = scenario.sibling_correlation
    error = np.sqrt(1 - shared) * rng.normal(size=(*texts, len(judges)))
    error += np.sqrt(shared) * rng.normal(size=(*texts, len(families)))[..., judge_family]
    if scenario.repeats > 1:
        error = np.sqrt(0.9) * error + np.sqrt(0.1) * rng.normal(size=shape)

    own = np.equal.outer(writer_family, judge_family)
    same = np.array([[writer.name == judge.name for judge in judges] for writer in writers])
    preference = scenario.taste * rng.normal(size=(len(families),) * 2)[np.ix_(writer_family, judge_family)]
    preference = (
        preference + own * (_each(judges, "bias") + second * _each(judges, "bump")) + same * _each(judges, "self_bias")
    )
    habit = _each(judges, "leniency") + second * _each(judges, "response")
    return np.asarray(3 + habit + _each(judges, "spread") * quality + preference + _each(judges, "noise") * error)


def _each(models: tuple[Judge, ...] | tuple[Writer, ...], trait: str) -> Floats:
    return np.array([getattr(model, trait) for model in models], dtype=float)


def _named(names: list[str]) -> pl.Series:
    return pl.Series(names, dtype=pl.Categorical)
