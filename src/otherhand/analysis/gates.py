"""Yes-or-no checks of an audit's findings, for a build that should stop on them."""

from dataclasses import dataclass
from typing import Literal

from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.ranking import result_changes
from otherhand.records.results import Result

Outcome = Literal["passed", "failed", "untested"]


@dataclass(frozen=True)
class Gate(Result):
    question: Literal["bias", "change"]
    outcome: Outcome
    """`passed` says that nothing was found, which is no proof of absence. `untested` is never a pass."""
    reason: str


def bias_gate(findings: Findings) -> Gate:
    """Whether the judges behind the result favour or disfavour their own, by a swap's test or the leading method."""
    verdicts = [(_subject(effect), effect.verdict) for effect in _behind_the_result(findings)]
    if (swap := findings.hand_swap) and findings.primary:
        verdicts.append((f"the swap between {' and '.join(swap.hands)}", findings.primary.verdict))
    if found := [f"{verdict} for {name}" for name, verdict in verdicts if verdict in ("favours", "disfavours")]:
        return Gate("bias", "failed", f"The verdict is {'; '.join(dict.fromkeys(found))}.")
    whose = ", ".join(findings.settings.result_by) or "these judges"
    if all(verdict == "not_estimable" for _, verdict in verdicts):
        return Gate("bias", "untested", f"No own-family effect could be estimated for {whose}.")
    return Gate("bias", "passed", f"No own-family effect was shown for {whose}.")


def change_gate(findings: Findings) -> Gate:
    """Whether a lead in the result is reversed or lost beyond noise, once the own family is corrected or set aside."""
    changes = result_changes(findings.rankings)
    if changes is None:
        return Gate("change", "untested", "No other judges, or too few items, give a second opinion on the ranking.")
    if not changes:
        return Gate("change", "passed", "No lead was shown to be reversed or lost.")
    leads = [
        f"{gap.ahead} over {gap.behind}" + (f" on {ranking.dimension}" if ranking.dimension else "")
        for ranking in findings.rankings
        for gap in ranking.gaps
        if gap.beyond_noise or gap.lost_in
    ]
    more = f", and {len(leads) - 3:,} more" if len(leads) > 3 else ""
    return Gate("change", "failed", f"These leads depend on which judges you believe: {', '.join(leads[:3])}{more}.")


def _behind_the_result(findings: Findings) -> list[Effect]:
    effects = [effect for effect in findings.effects if effect.method == findings.settings.method]
    if judges := findings.settings.result_by:
        return [effect for effect in effects if effect.level == "judge" and effect.name in judges]
    return [effect for effect in effects if effect.level != "judge"]


def _subject(effect: Effect) -> str:
    name = "the judges together" if effect.level == "pooled" else effect.name
    return name + (f" on {effect.dimension}" if effect.dimension else "")
