"""Yes-or-no checks of an audit's findings, for a build that should stop on them.

A check fails if it finds something anywhere. Otherwise it passes only if every part of the result was tested.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from otherhand.analysis.effects import Effect, reasons
from otherhand.analysis.encoding import encode
from otherhand.analysis.failures import unscored_writers
from otherhand.analysis.findings import Findings
from otherhand.records.results import Result

Outcome = Literal["passed", "failed", "untested"]

MOST_NAMED = 3


@dataclass(frozen=True)
class Gate(Result):
    question: Literal["bias", "change"]
    outcome: Outcome
    """`passed` says that nothing was found, which is no proof of absence. `untested` is never a pass."""
    reason: str


def bias_gate(findings: Findings) -> Gate:
    """Whether the judges behind the result favour or disfavour their own, by a swap's test or the leading method."""
    fragile = _fragile(findings)
    found = [_finding(effect) for effect in _behind_the_result(findings) if effect.found and effect not in fragile]
    if (swap := findings.hand_swap) and swap.primary.verdict == "favours":
        found.append(f"The judges favour their own versions in the swap between {' and '.join(swap.hands)}.")
    if found:
        return Gate("bias", "failed", " ".join(found))
    if holes := [*_lost_to_failures(findings), *_unmeasured(findings)]:
        return _untested("bias", holes)
    return Gate("bias", "passed", f"No own-family effect was shown for {_whose(findings)}.")


def change_gate(findings: Findings) -> Gate:
    """Whether a lead in the result is reversed or lost beyond noise, once the own family is corrected or set aside."""
    if changed := [
        f"{gap.ahead} over {gap.behind}{_on(ranking.dimension)}"
        for ranking in findings.rankings
        for gap in ranking.gaps
        if ranking.change in ("reversed", "lead_lost") and (gap.beyond_noise or gap.lost_in)
    ]:
        return Gate("change", "failed", f"These leads depend on which judges you believe: {_some(changed)}.")
    if holes := [*_lost_to_failures(findings), *_unchecked(findings)]:
        return _untested("change", holes)
    opened = [
        f"{gap.ahead} and {gap.behind}{_on(ranking.dimension)}"
        for ranking in findings.rankings
        for gap in ranking.gaps
        if gap.opens
    ]
    tie = f" But these are within noise as judged, and differ in a second view: {_some(opened)}." if opened else ""
    return Gate("change", "passed", f"No lead was shown to be reversed or lost.{tie}")


def _lost_to_failures(findings: Findings) -> Iterator[str]:
    for dimension, writers in unscored_writers(findings.judgments, findings.settings.result_by).items():
        yield f"Every judgment of {_some(writers)}{_on(dimension)} by {_whose(findings)} failed. Judge them again."
    if fragile := _fragile(findings):
        yield f"Failed judgments could overturn the verdict for {_some(map(_subject, fragile))}. Judge them again."


def _unmeasured(findings: Findings) -> Iterator[str]:
    """Why each own-family effect behind the result, or one that an unknown family might hide, is not known."""
    if findings.primary:
        if findings.primary.verdict == "not_estimable":
            yield f"The swap could not be tested. {findings.primary.reason}"
        return
    behind = {*(findings.settings.result_by or findings.judgments.judges), *findings.judgments.writers}
    if unknown := [name for name in findings.unknown_lineage if name in behind]:
        yield f"The family of {_some(unknown)} is unknown. Declare it with --family MODEL=FAMILY."
    for dimension in _dimensions(findings):
        here = [e for e in _behind_the_result(findings) if (e.dimension, e.relation) == (dimension, "family")]
        missing = [effect for effect in here if effect.verdict == "not_estimable"]
        if missing or not (here or unknown):
            names = _some(e.name for e in missing if e.level != "pooled") or _whose(findings)
            reason = missing[0].reason if missing else reasons.NO_OWN_TEXTS
            yield f"No own-family effect could be estimated for {names}{_on(dimension)}. {reason}"


def _unchecked(findings: Findings) -> Iterator[str]:
    dimensions = _dimensions(findings)
    rankings = [ranking for ranking in findings.rankings if ranking.dimension in dimensions]
    if not rankings:
        yield "There is no ranking to check, because the result has fewer than two writers."
    for ranking in rankings:
        if ranking.reason:
            what = f"the place of {_some(ranking.unchecked)}" if ranking.unchecked else "the ranking"
            yield f"There is no second opinion on {what}{_on(ranking.dimension)}. {ranking.reason}"


def _behind_the_result(findings: Findings) -> list[Effect]:
    effects = [effect for effect in findings.effects if effect.method == findings.settings.method]
    if judges := findings.settings.result_by:
        return [effect for effect in effects if effect.level == "judge" and effect.name in judges]
    return [effect for effect in effects if effect.level != "judge"]


def _fragile(findings: Findings) -> list[Effect]:
    """The effects behind the result whose verdicts the failed judgments could overturn."""
    rows = {(row.name, row.level, row.dimension) for row in findings.diagnostics.sensitivity if row.could_overturn}
    return [effect for effect in _behind_the_result(findings) if (effect.name, effect.level, effect.dimension) in rows]


def _dimensions(findings: Findings) -> list[str | None]:
    """Those that the judges behind the result scored."""
    judges = set(findings.settings.result_by)
    return [table.dimension for table in encode(findings.judgments) if not judges or judges & set(table.judges)]


def _untested(question: Literal["bias", "change"], holes: list[str]) -> Gate:
    more = f" {len(holes) - MOST_NAMED:,} more could not be tested." if len(holes) > MOST_NAMED else ""
    return Gate(question, "untested", " ".join(holes[:MOST_NAMED]) + more)


def _some(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    more = f", and {len(listed) - MOST_NAMED:,} more" if len(listed) > MOST_NAMED else ""
    return ", ".join(listed[:MOST_NAMED]) + more


def _whose(findings: Findings) -> str:
    return ", ".join(findings.settings.result_by) or "these judges"


def _finding(effect: Effect) -> str:
    verb, where = effect.verdict.removesuffix("s"), _on(effect.dimension)
    if effect.relation == "self":
        who = f"{effect.name} {verb}s itself" if effect.level == "judge" else f"The judges together {verb} themselves"
        return f"{who}{where}, compared with sibling models."
    if effect.level == "judge":
        return f"{effect.name} {verb}s its own family{where}."
    judges = "The judges together" if effect.level == "pooled" else f"Judges from {effect.name}"
    return f"{judges} {verb} their own family{where}."


def _subject(effect: Effect) -> str:
    return ("the judges together" if effect.level == "pooled" else effect.name) + _on(effect.dimension)


def _on(dimension: str | None) -> str:
    return f" on {dimension}" if dimension else ""
