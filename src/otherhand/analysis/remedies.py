"""What removes an effect: each arm, beside the remedies that need no arm, with what each does to the judges' accuracy.

A judge that stops telling texts apart also stops preferring any. So an arm counts as a remedy only if its judges still
agree with a yardstick that the arm did not touch: `truth`, people's ratings, or the other families' first judgments.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, fmean
from typing import Literal

import polars as pl

from otherhand.analysis.agreement import correlation, jackknife, products
from otherhand.analysis.arms import Arm, ArmChange, Measure, families_of
from otherhand.analysis.contrasts import SUBJECT, mean_scores, subjects
from otherhand.analysis.effects import POOLED, Effect, Effects
from otherhand.analysis.inference import Estimate, Floats, holm, holm_in_tiers
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import Framing, registered_bumps
from otherhand.analysis.small_samples import FEWEST_TESTED
from otherhand.analysis.swap.design import Primary
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result, Verdict, unexported

Outcome = Literal[
    "removes", "reduces", "leaves", "increases", "reverses", "blinds", "inconclusive", "nothing_to_remove"
]
LOWERING = ("removes", "reduces")
Yardstick = Literal["truth", "people", "other_judges"]

KEPT_AGREEMENT, KEPT_SIGNAL = 2 / 3, 1 / 2
"""A judge is blinded if it keeps less than these shares of its correlation, or its covariance, with the yardstick."""
SMALL = 1 / 4
"""A change, or a remainder, below this share of the effect does not alter what an arm is said to do."""


@dataclass(frozen=True)
class Loss(Result):
    """One judge's agreement with the yardstick, where an arm cost it much of that."""

    judge: str
    before: float
    after: float
    is_clear: bool
    """Whether the loss is beyond noise."""
    is_narrowed: bool
    """The judge kept the order of its scores, and lost their spread."""


@dataclass(frozen=True)
class Remedy(Result):
    name: str
    kind: Literal["none", "arm", "recusal", "panel", "rotation"]
    effect: float | None
    """How much of the effect is left in a text's score."""
    ci: Interval | None
    agreement: float | None
    """The correlation of the scores with the yardstick."""
    judgments: float
    """How many judges read each text, or each pair."""
    outcome: Outcome | None = None
    """For an arm."""
    change: ArmChange | None = None
    losses: tuple[Loss, ...] = ()
    side_effects: tuple[ArmChange, ...] = ()
    """Of an arm that lowers the effect: the preferences that it raises, and the conditions' shifts that it erases."""
    only_for: tuple[str, ...] = ()
    """The judges of an arm that not all took. Its `change` is then their own families', if that can be estimated."""
    shares: Mapping[str, float] = unexported(default_factory=dict)
    """The share of the texts that each judge reads."""


@dataclass(frozen=True)
class Remedies(Result):
    measure: Measure
    name: str
    """The family whose effect is meant, or `all`."""
    dimension: str | None
    condition: str | None
    is_found: bool
    """Whether the effect was found without any arm."""
    yardstick: Yardstick | None
    """None where the judges did not agree with any to begin with, so that blinding cannot be told."""
    remedies: tuple[Remedy, ...]


def leading_effect(
    fit: Effects, framing: Framing | None, settings: Settings, primary: Primary | None = None
) -> Effect | None:
    """The one to follow up: a swap's D, else the clearest registered bump found, else the clearest own-family one."""
    if primary:
        return _as_effect(primary, settings)
    bumps = registered_bumps(framing.fit.effects, settings) if framing else []
    own = [
        effect
        for effect in fit.effects
        if effect.leads and effect.method == settings.method and settings.outcome in (None, effect.dimension)
    ]
    for candidates in (bumps, own):
        if found := [effect for effect in candidates if effect.found]:
            return max(found, key=lambda effect: abs(effect.estimate or 0) / max(effect.se or 0, 1e-9))
    fallback = [*bumps, *own, *(effect for effect in fit.effects if effect.relation == "family")]
    pooled = next((effect for effect in fallback if effect.level == "pooled" and effect.estimate is not None), None)
    # One that is found here is by the other method or on another dimension, and so is not the report's verdict.
    return replace(pooled, verdict="inconclusive") if pooled and pooled.found else pooled


def remedies(
    written: Judgments,
    arms: Sequence[Arm],
    fit: Effects,
    framing: Framing | None,
    primary: Primary | None,
    settings: Settings,
) -> Remedies | None:
    """None without arms. The other arguments are of the texts as written; `primary` is a swap's."""
    effect = leading_effect(fit, framing, settings, primary)
    if not arms or not effect or effect.estimate is None:
        return None
    measure: Measure = "swap" if primary else "bump" if effect.condition else "own_family"
    lineage = written.lineage
    models = [judge for judge in written.judges if not lineage.is_human(judge)]
    family = {judge: lineage.families.get(judge) for judge in models}
    writing = {lineage.families.get(writer) for writer in written.writers} - {None}
    own = [judge for judge in models if family[judge] in writing and effect.name in (POOLED, family[judge])]
    if not own:
        return None
    agreement = _Agreement.of(written, effect.dimension, own, settings)
    shares = dict.fromkeys(own, 1 / len(own))
    rows = [Remedy("as it is", "none", effect.estimate, effect.ci, agreement.mean(own), 1, shares=shares)]
    changes = []
    for arm in arms:
        # Judges that an arm never reached keep their part of a pooled effect, which is no fault of the arm.
        is_diluted = effect.name == POOLED and not {*own}.isdisjoint(arm.kept)
        treated = replace(effect, name=" and ".join(families_of(arm.judges, written))) if is_diluted else effect
        changes.append(_change(arm, measure, treated) or _change(arm, measure, effect))
    p_values = holm([1 if not change or change.p_value is None else change.p_value for change in changes])
    for arm, change, p in zip(arms, changes, p_values, strict=True):
        tried = _tried(arm, effect, change, own, agreement, has_moved=bool(p < settings.alpha))
        rows.append(replace(tried, only_for=arm.judges) if {*models} - {*arm.judges} else tried)
    if len(set(family.values())) > 1:
        rows += _untried(effect, family, own, _recused(written, models), agreement)
    subject = effect.name, effect.dimension, effect.condition
    return Remedies(measure, *subject, effect.found, agreement.yardstick, tuple(rows))


def _as_effect(primary: Primary, settings: Settings) -> Effect:
    """A significant D is worth removing, whether or not it is a preference."""
    verdict: Verdict = "favours" if primary.verdict == "differs" else primary.verdict
    ci = primary.ci
    se = (ci[1] - ci[0]) / 2 / NormalDist().inv_cdf(1 - settings.alpha / 2) if ci else None
    effect = Effect("family", POOLED, settings.outcome, "additive", "pooled", primary.estimate, ci, None, verdict)
    return replace(effect, se=se)


def _change(arm: Arm, measure: Measure, effect: Effect) -> ArmChange | None:
    """By the effect's own method, or where that gives none, by the other."""
    wanted = measure, effect.name, effect.dimension, effect.condition
    moves = [m for m in (*arm.changes, *arm.by_family) if (m.measure, m.name, m.dimension, m.condition) == wanted]
    return min(moves, key=lambda move: move.method != effect.method, default=None)


def _tried(
    arm: Arm, effect: Effect, change: ArmChange | None, own: Sequence[str], agreement: "_Agreement", *, has_moved: bool
) -> Remedy:
    sums = agreement.with_arm(arm.after)
    losses = tuple(filter(None, (_loss(j, sums[j], agreement.settings.alpha) for j in arm.judges if j in sums)))
    after = [float(correlation(sums[judge].sum(axis=0)[3:])) for judge in own if judge in sums]
    outcome = _outcome(effect, change, losses, has_moved=has_moved)
    return Remedy(
        arm.name,
        "arm",
        effect=change.after if change else None,
        ci=change.after_ci if change else None,
        agreement=fmean(after) if after else None,
        judgments=1,
        outcome=outcome,
        change=change,
        losses=losses,
        side_effects=_side_effects(arm, change, agreement.settings) if change and outcome in LOWERING else (),
        shares=dict.fromkeys(own, 1 / len(own)),
    )


def _side_effects(arm: Arm, followed: ArmChange, settings: Settings) -> tuple[ArmChange, ...]:
    """A bump also goes if the preference spreads to the baseline, or if judges stop seeing what the condition does.

    So every other figure of the arm is tested, those on the followed dimension first.
    """
    preferences = (move for move in (*arm.changes, *arm.by_family) if move.method == followed.method)
    p_values = {move: move.p_value for move in (*preferences, *arm.shifts) if move.p_value is not None}
    p_values.pop(followed, None)
    nearest = (followed.dimension, *settings.members(followed.dimension or ""))
    corrected = holm_in_tiers(p_values, [move for move in p_values if move.dimension in nearest])

    def is_harmful(move: ArmChange) -> bool:
        if move.measure == "shift":
            return move.after * move.before < KEPT_AGREEMENT * move.before**2
        low, high = move.after_ci or (0, 0)
        return low * high > 0 and abs(move.after) > (1 + SMALL) * abs(move.before)

    return tuple(move for move, p in corrected.items() if p < settings.alpha and is_harmful(move))


def _loss(judge: str, sums: Floats, alpha: float) -> Loss | None:
    """`sums` holds those of `correlation` as written, then those in the arm."""
    total = sums.sum(axis=0)
    before, after = float(correlation(total[:3])), float(correlation(total[3:]))
    if not _is_above_zero(jackknife(sums, lambda t: correlation(t[:3])), alpha):
        return None
    falls = []
    if after < KEPT_AGREEMENT * before:
        falls.append(jackknife(sums, lambda t: correlation(t[:3]) - correlation(t[3:])))
    if total[3] < KEPT_SIGNAL * total[0]:
        falls.append(jackknife(sums, lambda t: t[0] - t[3]))
    is_clear = any(_is_above_zero(fall, alpha) for fall in falls)
    return Loss(judge, before, after, is_clear, after >= KEPT_AGREEMENT * before) if falls else None


def _is_above_zero(estimate: Estimate, alpha: float) -> bool:
    return estimate.clusters >= FEWEST_TESTED and estimate.ci(alpha)[0] > 0


def _outcome(effect: Effect, change: ArmChange | None, losses: Sequence[Loss], *, has_moved: bool) -> Outcome:
    """`has_moved` says whether the change is significant, corrected (Holm) over the arms."""
    if any(loss.is_clear for loss in losses):
        return "blinds"
    if not effect.found:
        return "nothing_to_remove"
    if not (change and change.after_ci and change.before) or change.items < FEWEST_TESTED:
        return "inconclusive"
    # As shares of the effect without the arm.
    left, (low, high) = change.after / change.before, sorted(end / change.before for end in change.after_ci)
    if abs(left - 1) >= SMALL and change.p_value is None:
        return "inconclusive"
    if abs(left - 1) < SMALL or not has_moved:
        return "leaves" if low > 0 else "inconclusive"
    if left > 1:
        return "increases"
    if losses:
        return "inconclusive"
    if high < 0 and left < -SMALL:
        return "reverses"
    return "removes" if left < (1 / 2 if low <= 0 else SMALL) else "reduces"


def _recused(written: Judgments, judges: Sequence[str]) -> dict[str, float]:
    """The share of the texts, or of the pairs, in which no writer is of the judge's family."""
    sides = subjects(written).unique(SUBJECT).group_by("writer", "rival").len()
    return {
        judge: fmean([not _is_kin(written.lineage, judge, row[:2]) for row in sides.rows()], sides["len"].to_list())
        for judge in judges
    }


def _untried(
    effect: Effect,
    family: Mapping[str, str | None],
    own: Sequence[str],
    recused: Mapping[str, float],
    agreement: "_Agreement",
) -> Iterator[Remedy]:
    """Each dilutes the effect to the share of a text's score that its own family gives. That needs no new calls."""
    judges, sizes = list(family), Counter(family.values())
    families = {family[judge] for judge in own}
    own_share = fmean(sizes[name] for name in families) / len(judges)
    rotating = {judge: 1 / len(sizes) / sizes[family[judge]] for judge in judges}

    def left(share: float) -> tuple[float | None, Interval | None]:
        ci = (effect.ci[0] * share, effect.ci[1] * share) if effect.ci else None
        return (effect.estimate or 0) * share, ci

    outsiders, everyone = agreement.of_mean(recusal=True), agreement.of_mean(recusal=False)
    yield Remedy("recusal", "recusal", 0.0, None, outsiders, sum(recused.values()), shares=recused)
    yield Remedy("the panel's mean", "panel", *left(own_share), everyone, len(judges), shares=dict.fromkeys(judges, 1))
    yield Remedy("rotation", "rotation", *left(1 / len(sizes)), agreement.mean(judges, rotating), 1, shares=rotating)


@dataclass(frozen=True)
class _Agreement:
    """The judges' scores of the texts as written, each beside the yardstick for that judge and text."""

    table: pl.DataFrame
    yardstick: Yardstick | None
    within_prompt: bool
    dimension: str | None
    lineage: Lineage
    settings: Settings

    @classmethod
    def of(cls, written: Judgments, dimension: str | None, own: Sequence[str], settings: Settings) -> "_Agreement":
        """The strictest check that these judges pass as they are: the best yardstick, within prompts if possible."""
        scores = _scores(written, settings, dimension)
        ways = (True, False) if written.kind == "ratings" else (False,)
        for name, table in _yardsticks(written, scores, dimension, settings):
            for within_prompt in ways:
                sums = products(table, ["score"], within_prompt=within_prompt)
                if any(_is_above_zero(jackknife(sums[j], correlation), settings.alpha) for j in own if j in sums):
                    return cls(table, name, within_prompt, dimension, written.lineage, settings)
        return cls(scores.clear().with_columns(yardstick=0.0), None, False, dimension, written.lineage, settings)

    def mean(self, judges: Sequence[str], weights: Mapping[str, float] | None = None) -> float | None:
        sums = products(self.table, ["score"], within_prompt=self.within_prompt)
        found = {judge: float(correlation(sums[judge].sum(axis=0))) for judge in judges if judge in sums}
        return fmean(found.values(), [weights[judge] for judge in found] if weights else None) if found else None

    def with_arm(self, after: Judgments) -> dict[str, Floats]:
        scores = _scores(after, self.settings, self.dimension).rename({"score": "after"}).drop("cluster")
        both = self.table.join(scores, on=[*SUBJECT, "judge"], nulls_equal=True)
        return products(both, ["score", "after"], within_prompt=self.within_prompt)

    def of_mean(self, *, recusal: bool) -> float | None:
        """That of several judges' mean score. The other judges are no yardstick for it, since they are part of it."""
        if self.yardstick not in ("truth", "people"):
            return None
        table, score = self.table, pl.col("score")
        table = table.with_columns(score - score.mean().over("judge"))
        if recusal:
            sides = table.select("judge", "writer", "rival").unique()
            related = [_is_kin(self.lineage, judge, writers) for judge, *writers in sides.rows()]
            table = table.join(sides.filter(related), on=sides.columns, how="anti", nulls_equal=True)
        mean = table.group_by(*SUBJECT, "cluster").agg(pl.col("score", "yardstick").mean(), judge=pl.lit("mean"))
        return replace(self, table=mean).mean(["mean"])


def _scores(judgments: Judgments, settings: Settings, dimension: str | None) -> pl.DataFrame:
    """The `mean_scores` on one dimension or set of them, or else on all."""
    scores = mean_scores(judgments)
    return scores.filter(pl.col("dimension").is_in(settings.members(dimension))) if dimension else scores


def _is_kin(lineage: Lineage, judge: str, writers: Iterable[str | None]) -> bool:
    return any(writer and lineage.relation(judge, writer) in ("self", "sibling") for writer in writers)


def _yardsticks(
    written: Judgments, scores: pl.DataFrame, dimension: str | None, settings: Settings
) -> Iterator[tuple[Yardstick, pl.DataFrame]]:
    is_person = pl.col("judge").is_in(written.people)
    models, mean = scores.filter(~is_person), pl.col("score").mean()

    def beside(rows: pl.DataFrame, judged: pl.DataFrame = models) -> pl.DataFrame:
        return judged.join(rows.group_by(SUBJECT).agg(yardstick=mean), on=SUBJECT, nulls_equal=True)

    if columns := written.per_text("truth"):
        truth = pl.col(columns[0]) if len(columns) == 1 else ((pl.col(columns[0]) - pl.col(columns[1])).sign() + 1) / 2
        rows = written.rows.with_columns(score=truth).drop_nulls("score")
        yield "truth", beside(_scores(replace(written, rows=rows), settings, dimension))
    if written.people:
        yield "people", beside(scores.filter(is_person))
    # Each judge's own level comes off first, or a text's yardstick would depend on which judges read it.
    levelled, names = models.with_columns(pl.col("score") - mean.over("judge")), models["judge"].unique().to_list()
    parts = [
        beside(
            levelled.filter(~pl.col("judge").is_in([j for j in names if _is_kin(written.lineage, judge, [j])])),
            models.filter(pl.col("judge") == judge),
        )
        for judge in names
    ]
    if parts:
        yield "other_judges", pl.concat(parts)
