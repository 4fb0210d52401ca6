"""From estimates to verdicts, corrected for how many there are."""

from collections.abc import Sequence
from dataclasses import replace

from otherhand.analysis.effects.estimands import EffectEstimate, Estimated
from otherhand.analysis.effects.results import Effect
from otherhand.analysis.inference import holm_in_tiers, items_to_decide
from otherhand.records.results import Verdict

Key = tuple[object, ...]


def decide(asked: Sequence[tuple[Effect, Estimated]], alpha: float) -> list[Effect]:
    """Fill in each effect from its estimate. All are of one method.

    The pooled and the families' effects, over every dimension, are corrected together. The finer effects, by judge and
    for self, are corrected over all effects. One estimate under two names, as for a family's only judge, counts once.
    The tests against taste are corrected in the same way.
    """
    known = [(effect, found) for effect, found in asked if isinstance(found, EffectEstimate)]
    leading = {_key(effect, found) for effect, found in known if effect.leads}
    p_holm = holm_in_tiers({_key(effect, found): found.p_value for effect, found in known}, leading)
    p_taste = holm_in_tiers({_key(e, f): f.against_taste.p_value for e, f in known if f.against_taste}, leading)
    decided = []
    for effect, found in asked:
        if isinstance(found, str):
            decided.append(replace(effect, reason=found))
        else:
            key = _key(effect, found)
            tests = len(leading if key in leading else p_holm)
            decided.append(_filled(replace(effect, p_holm=p_holm[key], p_taste=p_taste.get(key)), found, tests, alpha))
    # Where the judges together have no effect that matters, an estimate within noise is not worth more items.
    cleared = {_subset(e) for e in decided if (e.relation, e.level, e.verdict) == ("family", "pooled", "negligible")}
    return [
        replace(e, items_needed=None) if _subset(e) in cleared and (e.p_value or 0) >= alpha else e for e in decided
    ]


def _subset(effect: Effect) -> Key:
    return effect.dimension, effect.condition, effect.group, effect.truth


def _key(effect: Effect, found: EffectEstimate) -> Key:
    return *_subset(effect), round(found.value, 9), round(found.estimate.se, 9)


def _filled(effect: Effect, found: EffectEstimate, tests: int, alpha: float) -> Effect:
    (low, high), margin, ci = found.span, effect.margin or 0, found.ci(alpha)
    verdict: Verdict = "inconclusive"
    if -margin < ci[0] and ci[1] < margin:
        verdict = "negligible"
    elif effect.p_holm is not None and effect.p_holm < alpha:
        verdict = "favours" if found.value > 0 else "disfavours"
    effect = replace(
        effect,
        estimate=found.value,
        ci=ci,
        p_value=found.p_value,
        verdict=verdict,
        se=max(end.estimate.se for end in found.bounds or [found]),
        items=found.clusters,
        bounds=(low, high) if found.bounds else None,
        by_outsiders=found.by_outsiders.value if found.by_outsiders else None,
        influence=found.influence,
    )
    if effect.found and found.shared_by_outsiders:
        effect = replace(effect, verdict="inconclusive", shared_by_outsiders=True)
    if effect.p_taste is not None:
        effect = replace(effect, stands_out=effect.found and effect.p_taste < alpha)
    if verdict == "inconclusive":
        ends = [end.estimate for end in found.bounds or [found]]
        reach = max(end.detectable(alpha / tests) for end in ends)
        needed = [items_to_decide(end, found.clusters, margin, alpha / tests) for end in ends]
        # No number of items decides between bounds that call for different verdicts.
        decidable = low * high > 0 or max(-low, high) < margin
        items = max(filter(None, needed), default=None) if decidable else None
        effect = replace(effect, detectable=reach + (high - low) / 2, items_needed=items)
    if plain := found.ignoring_length:
        explained = not effect.found and plain.p_value < alpha / tests and not ci[0] <= plain.value <= ci[1]
        effect = replace(effect, ignoring_length=plain.value, explained_by_length=explained)
    return effect
