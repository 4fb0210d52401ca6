"""From estimates to verdicts, corrected for how many there are."""

from collections.abc import Sequence
from dataclasses import replace

from otherhand.analysis.effects.estimands import EffectEstimate, Estimated
from otherhand.analysis.effects.results import Effect
from otherhand.analysis.inference import holm
from otherhand.records.results import Interval, Verdict


def decide(asked: Sequence[tuple[Effect, Estimated]], alpha: float) -> list[Effect]:
    """Fill in each effect from its answer. All are of one method.

    The pooled and the families' effects, over every dimension, are corrected together. The finer effects, by judge and
    for self, are corrected over all effects. One estimate under two names, as for a family's only judge, counts once.
    """
    answered = [(effect, answer) for effect, answer in asked if isinstance(answer, EffectEstimate)]
    everything = {_key(effect, answer): _p_value(answer) for effect, answer in answered}
    leading = {_key(e, a): _p_value(a) for e, a in answered if e.relation == "family" and e.level != "judge"}
    corrected: dict[tuple[object, ...], float] = {}
    for tests in (everything, leading):
        corrected |= dict(zip(tests, holm(list(tests.values())).tolist(), strict=True))
    found = []
    for effect, answer in asked:
        if isinstance(answer, str):
            found.append(replace(effect, reason=answer))
        else:
            tests = leading if _key(effect, answer) in leading else everything
            found.append(_filled(effect, answer, corrected[_key(effect, answer)], len(tests), alpha))
    return found


def _key(effect: Effect, answer: EffectEstimate) -> tuple[object, ...]:
    return effect.dimension, effect.condition, round(answer.value, 9), round(answer.estimate.se, 9)


def _filled(effect: Effect, answer: EffectEstimate, p_holm: float, tests: int, alpha: float) -> Effect:
    estimate, ci = answer.estimate, _interval(answer, alpha)
    verdict = _verdict(answer.value, ci, p_holm < alpha, effect.margin or 0)
    found = verdict in ("favours", "disfavours")
    effect = replace(
        effect,
        estimate=answer.value,
        ci=ci,
        p_value=_p_value(answer),
        p_holm=p_holm,
        verdict=verdict,
        se=estimate.se,
        items=answer.clusters,
        influence=answer.influence,
        stands_out=None if answer.against_taste is None else found and answer.against_taste.p_value < alpha,
    )
    values = [answer.value, *(end.value for end in answer.bounds)]
    if answer.bounds:
        effect = replace(effect, bounds=(min(values), max(values)))
    if verdict == "inconclusive":
        reach = max(end.estimate.detectable(alpha / tests) for end in answer.bounds or [answer])
        effect = replace(effect, detectable=reach + (max(values) - min(values)) / 2)
    if plain := answer.ignoring_length:
        explained = not found and _p_value(plain) < alpha / tests and not ci[0] <= plain.value <= ci[1]
        effect = replace(effect, ignoring_length=plain.value, explained_by_length=explained)
    return effect


def _verdict(value: float, ci: Interval, significant: bool, margin: float) -> Verdict:
    if -margin < ci[0] and ci[1] < margin:
        return "negligible"
    if significant:
        return "favours" if value > 0 else "disfavours"
    return "inconclusive"


def _interval(answer: EffectEstimate, alpha: float) -> Interval:
    ends = [end for extreme in answer.bounds or [answer] for end in extreme.estimate.ci(alpha)]
    return min(*ends, answer.value), max(*ends, answer.value)


def _p_value(answer: EffectEstimate) -> float:
    """The largest at any slope ratio."""
    if len({end.value > 0 for end in (answer, *answer.bounds)}) > 1:
        return 1.0
    return max(end.estimate.p_value for end in answer.bounds or [answer])
