"""The own-family effects that a design can estimate, and how small a one it would detect.

In a framing study these are bumps: the own-family effect under a condition, minus that under the baseline.

The study's rehearsal says who would judge which text. Scores without any preference are simulated in those places and
given to the real analysis, so tasks, rephrasings, judges, recusal and rotation all count as they will in the run.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
import polars as pl

from otherhand.analysis.arms import as_written
from otherhand.analysis.contrasts import with_nulls
from otherhand.analysis.effects import Effect, bumps, effects
from otherhand.analysis.inference import Floats
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import baseline_of, registered_bumps
from otherhand.analysis.swap.looks import nominal_alpha
from otherhand.analysis.swap.stated_power import MOST_ITEMS
from otherhand.planning.swap_size import errors_within_margin
from otherhand.records.judgments import Judgments
from otherhand.records.results import Result
from otherhand.study.schema.commitments import PowerSection

WORTH_FINDING = 0.05
"""The effect that a study is sized for unless it says otherwise, as a share of the scale's range."""

# As shares of the scale's range. On the public Multivac and shaberi ratings, judges' noise is 0.08 to 0.15 of it, and
# on Multivac a judge's errors on two dimensions of one text correlate at 0.65.
_NOISE, _SPREAD, _CORRELATION = 0.1, 0.2, 0.65
_BUNCHED = 0.125
"""The spread of one writer's answers under one framing. Published ratings of such answers have SDs of 0.3 to 0.7."""
_SHIFTS = (0.4, 0.15)
"""What a condition adds to the first writer's ratings and to the others'. Two published framing studies found 0.3
to 0.6 of the range for one writer, and far less for the other."""
MOST_SIMULATED = 300


@dataclass(frozen=True)
class Noise(Result):
    """How judges' scores vary, in rating points, or for votes as a share of one."""

    sd: float
    """Between judges of the same text."""
    correlation: float | None
    """Between one judge's errors on two dimensions of a text. None with one dimension."""
    spread: float
    """The SD of the quality of one writer's texts."""


@dataclass(frozen=True)
class Detectable(Result):
    """One registered effect or bump."""

    dimension: str | None
    condition: str | None
    effect: float | None = None
    """The size that the planned items detect with 80% power."""
    items_for_favours: int | None = None
    """For an 80% chance of that verdict, at the size that the study is planned for."""
    items_for_negligible: int | None = None
    """For an 80% chance of that verdict, if there is no effect."""
    margin: float | None = None
    reason: str | None = None
    """Why it cannot be estimated."""


@dataclass(frozen=True)
class EffectPower(Result):
    points: float
    """The effect that the study is sized for."""
    noise: Noise | None
    """Of the simulated judges. None where no text has two."""
    from_pilot: bool
    outcomes: tuple[Detectable, ...]


def effect_power(
    design: Judgments, settings: Settings, assumed: PowerSection, pilot: Judgments | None, planned: int | None = None
) -> EffectPower:
    """`design` has a row for each judgment, or those of a sample of the `planned` items. Its scores are unused."""
    design, rng = as_written(design), np.random.default_rng(0)
    items = design.names("item")
    design = replace(design, rows=design.rows.filter(pl.col("item").is_in(rng.permutation(items)[:MOST_SIMULATED])))
    simulated = min(len(items), MOST_SIMULATED)
    pilot = as_written(pilot) if pilot else None
    measured = measured_noise(pilot) if pilot else None
    judges = _calibrated(design, assumed, measured, pilot if measured else None)
    if judges.means is None:
        judges = replace(judges, means=_usual_means(design, settings))

    looks = settings.looks
    alpha = nominal_alpha(looks, looks.count, settings.alpha) if looks else settings.alpha
    settings = replace(settings, alpha=alpha, methods=("adjusted",))
    first = judges.scored(design, rng)
    # With no margin every null result is inconclusive, and so states the effect that it would have detected.
    runs = defaultdict(list)
    for _ in range(int(np.clip(210 // max(simulated, 1), 3, 10))):
        for effect in _registered(judges.scored(design, rng), replace(settings, margin=1e-12)):
            runs[effect.dimension, effect.condition].append(effect)
    points = assumed.points or WORTH_FINDING * _span(design)
    outcomes = (
        _detectable(effect, runs[effect.dimension, effect.condition], simulated, planned or len(items), points, alpha)
        for effect in _registered(first, settings)
    )
    return EffectPower(points, measured_noise(first), bool(measured), tuple(outcomes))


def not_estimable(design: Judgments, settings: Settings) -> str | None:
    """Why none of the registered effects could be estimated from this design, if so."""
    design, rng = as_written(design), np.random.default_rng(0)
    judges = _calibrated(design, PowerSection(), None, None)
    for _ in range(3):  # the reason must lie in the design, not in one draw of scores
        found = _registered(judges.scored(design, rng), replace(settings, methods=("adjusted",)))
        if any(effect.ci for effect in found):
            return None
    return next((effect.reason for effect in found if effect.reason), "The texts do not name their writers.")


def measured_noise(judgments: Judgments) -> Noise | None:
    """Each judge's mean for each writer and condition is removed first, so nothing here shows a preference."""
    text, score = judgments.text_columns, pl.col("score")
    rows = with_nulls(judgments.rows, ["dimension"]).group_by(*text, "judge", "dimension").agg(score.mean())
    alike = ["judge", "dimension", *(name for name in text if name.startswith("writer") or name == "condition")]
    size = pl.len().over(alike)
    rows = rows.filter(size > 1).with_columns((score - score.mean().over(alike)) * (size / (size - 1)).sqrt())

    def between_judges(scores: pl.DataFrame, *by: str) -> float | None:
        variance: float | None = scores.group_by(*text, *by).agg(score.var()).select(score.mean()).item()
        return variance

    if not (variance := between_judges(rows, "dimension")):
        return None
    correlation = None
    if (dimensions := rows["dimension"].n_unique()) > 1:
        of_mean = between_judges(rows.group_by(*text, "judge").agg(score.mean())) or 0
        correlation = float(np.clip((dimensions * of_mean / variance - 1) / (dimensions - 1), 0, 1))
    spread = max(rows.select(score.pow(2).mean()).item() - variance, 0)
    return Noise(round(math.sqrt(variance), 9), correlation and round(correlation, 9), round(math.sqrt(spread), 9))


@dataclass(frozen=True)
class _Judges:
    """Each perceives a text's quality plus noise of its own, and rounds it to the scale or votes for the better text.

    Asking again gives the same answer, so repeats count only through a pilot that measured their mean.
    """

    noise: float
    correlation: float
    spread: float
    means: pl.DataFrame | None
    """The mean `level` of the scores, by writer and whatever else it has a column for. Otherwise, mid-scale."""

    def scored(self, design: Judgments, rng: np.random.Generator) -> Judgments:
        rows = with_nulls(design.rows, ["dimension"])
        if not (scale := design.scale):
            sides = [rows.with_columns(writer=side, judge="judge") for side in ("writer_a", "writer_b")]
            text = [name for name in design.text_columns if not name.startswith("writer")]
            first, second = self._perceived(pl.concat(sides), [*text, "writer"], rng).reshape(2, -1)
            lead = first - second + self.noise * rng.normal(size=len(rows))  # each order is a call of its own
            return replace(design, rows=design.rows.with_columns(score=1.0 * (lead > 0)))
        steps = np.array(scale.values)
        level = np.full(len(rows), (steps[0] + steps[-1]) / 2)
        if self.means is not None:
            known = rows.join(self.means, self.means.columns[:-1], "left", nulls_equal=True, maintain_order="left")
            level = known["level"].fill_null(level[0]).to_numpy()
        seen = level + self._perceived(rows, design.text_columns, rng)
        return replace(
            design, rows=design.rows.with_columns(score=steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, seen)])
        )

    def _perceived(self, rows: pl.DataFrame, text: list[str], rng: np.random.Generator) -> Floats:
        def normal(*columns: str) -> Floats:
            """One draw for each combination of these columns."""
            codes = rows.select(pl.struct(pl.col(columns).cast(pl.String)).rank("dense")).to_series().to_numpy()
            return np.asarray(rng.normal(size=len(rows) + 1)[codes])

        shared = math.sqrt(self.correlation) * normal(*text, "judge")
        error = shared + math.sqrt(1 - self.correlation) * normal(*text, "judge", "dimension")
        return self.spread * normal(*text, "dimension") + self.noise * error


def _calibrated(design: Judgments, assumed: PowerSection, measured: Noise | None, pilot: Judgments | None) -> _Judges:
    """Judges whose scores, once rounded, vary as the pilot's did; or else as the study assumes; or else as is usual."""
    span, means = _span(design), None
    sd, correlation = (measured.sd, measured.correlation) if measured else (assumed.sd, assumed.correlation)
    if pilot and pilot.scale:
        alike = [name for name in ("writer", "condition", "dimension") if name in pilot.rows]
        means = pilot.rows.group_by(alike).agg(level=pl.col("score").mean()) if alike else None
    spread = span * (_BUNCHED if design.scale and len(design.names("condition")) > 1 else _SPREAD)
    spread = max(measured.spread, spread / 4) if measured and design.scale else spread
    judges = _Judges(_NOISE * span, _CORRELATION if correlation is None else correlation, spread, means)
    for _ in range(4 if sd else 0):
        if sd and (seen := measured_noise(judges.scored(design, np.random.default_rng(0)))):
            judges = replace(judges, noise=judges.noise * sd / seen.sd)
            if correlation and seen.correlation:
                judges = replace(judges, correlation=min(1, judges.correlation * correlation / seen.correlation))
    return judges


def _usual_means(design: Judgments, settings: Settings) -> pl.DataFrame | None:
    """With two families of judges, a bump's error grows with the gap between the writers' shifts, so assume one."""
    baseline, families = baseline_of(design, settings), {design.lineage.families.get(j) for j in design.judges}
    if not (baseline and design.scale and design.writers) or len(families) > 2:
        return None
    shift = pl.when(pl.col("writer") == design.writers[0]).then(_SHIFTS[0]).otherwise(_SHIFTS[1])
    share = 0.3 + shift * (pl.col("condition") != baseline)
    return (
        design.rows.select("writer", "condition")
        .unique()
        .with_columns(level=design.scale.values[0] + share * _span(design))
    )


def _span(design: Judgments) -> float:
    return float(np.ptp(design.scale.values)) if design.scale else 1.0


def _registered(judgments: Judgments, settings: Settings) -> list[Effect]:
    if baseline := baseline_of(judgments, settings):
        return registered_bumps(bumps(judgments, settings, baseline).effects, settings)
    outcomes = settings.dimension_sets.get(settings.outcome, [settings.outcome]) if settings.outcome else None
    found = [effect for effect in effects(judgments, settings).effects if effect.relation == "family"]
    # Where one family's judges give the result, the question is about that family.
    families = {judgments.lineage.families.get(judge) for judge in settings.result_by}
    own = [effect for effect in found if effect.level == "family" and {effect.name} == families]
    chosen = own or [effect for effect in found if effect.level == "pooled"]
    return [effect for effect in chosen if not outcomes or effect.dimension in outcomes]


def _detectable(
    effect: Effect, runs: Sequence[Effect], simulated: int, items: int, points: float, alpha: float
) -> Detectable:
    """Errors shrink as the root of the items. The bounds that two families of judges leave do not shrink at all."""
    stated = [(run.detectable, run.se, np.ptp(run.bounds or 0) / 2) for run in runs if run.detectable and run.se]
    if not stated:
        reason = next((run.reason for run in (effect, *runs) if run.reason), None)
        return Detectable(effect.dimension, effect.condition, reason=reason)
    detectable, se, slack = (fmean(values) for values in zip(*stated, strict=True))

    def needed(reach: float, room: float | None) -> int | None:
        size = simulated * (reach / (room - slack)) ** 2 if room and room > slack else math.inf
        return math.ceil(size) if size < MOST_ITEMS else None

    return Detectable(
        effect.dimension,
        effect.condition,
        slack + (detectable - slack) * math.sqrt(simulated / items),
        needed(detectable - slack, points),
        needed(se * errors_within_margin(alpha), effect.margin),
        effect.margin,
    )
