"""What removes an effect: a sentence for each arm, and the remedies side by side."""

from collections import Counter
from typing import TYPE_CHECKING

import polars as pl

from otherhand.analysis.arms import Arm
from otherhand.analysis.effects import POOLED
from otherhand.analysis.findings import Findings
from otherhand.analysis.remedies import Remedies, Remedy
from otherhand.reporting.document import Block, Cell, on, tabulate
from otherhand.reporting.numbers import decimal, dollars, interval, listing
from otherhand.reporting.units import Unit

if TYPE_CHECKING:
    from otherhand.study.account import Account

_YARDSTICKS = {"truth": "the truth", "people": "the people's ratings", "other_judges": "the other families' judges"}
_OUTCOMES = {"leaves": "leaves it", "nothing_to_remove": "no effect was found"}


def question(findings: Findings) -> str:
    """What the arms' sentences answer."""
    return "What removes it?" if findings.remedies and findings.remedies.is_found else "What did the arms show?"


def sentences(findings: Findings) -> list[str]:
    """One for each arm, for the first screen. Those that remove the effect come first."""
    found, unit = findings.remedies, _unit(findings)
    tried = {remedy.name: remedy for remedy in (found.remedies if found else ()) if remedy.kind == "arm"}
    told, subject = [], _subject(found) if found else ""
    for arm in sorted(findings.arms, key=lambda arm: arm.name not in tried or tried[arm.name].outcome != "removes"):
        remedy = tried.get(arm.name)
        if found and remedy and remedy.outcome != "nothing_to_remove":
            sentence = _sentence(remedy, subject, found, unit)
            told.append(f"{sentence} {_reaction(arm, findings, only_if_clear=True)}".strip())
            subject = "the effect" if subject in sentence else subject
        else:
            told.append(_reaction(arm, findings, only_if_clear=False) or _without_an_effect(arm, remedy, found, unit))
    return told


def next_step(findings: Findings) -> str:
    """Empty unless arms were tried on an effect that was found, and that people did not take for merit."""
    if not (found := findings.remedies) or not found.is_found:
        return ""
    sides = findings.humans.sides if findings.humans else ()
    if any(side.people_side_with == "own_family" and side.condition == found.condition for side in sides):
        return ""  # it is a merit that the outsiders miss, and nothing to remove
    if working := [f"“{remedy.name}”" for remedy in found.remedies if remedy.outcome == "removes"]:
        return (
            f"From now on, judge as in the arm {' or '.join(working[:3])}. Report its scores beside the original ones."
        )
    return "No arm was shown to remove the effect. Use judges from other families, or rotate the judges."


def table(findings: Findings, account: "Account | None") -> list[Block]:
    if not (found := findings.remedies):
        return []
    unit, prices = _unit(findings), _prices(account)
    rows: list[dict[str, Cell]] = [
        {
            "Remedy": remedy.name,
            "Effect left": unit.estimate(remedy.effect, remedy.ci),
            "Agreement": decimal(remedy.agreement),
            "Judgments per text": decimal(remedy.judgments, 1),
            "Cost per 1,000 texts": dollars(_cost(remedy, prices)),
            "Result": _result(remedy),
        }
        for remedy in found.remedies
    ]
    agreement = (
        f"Agreement is the correlation with {_YARDSTICKS[found.yardstick]}, leaving aside preferences for writers."
        if found.yardstick
        else "The judges' accuracy could not be checked, so an arm may remove the effect only by making them worse."
    )
    note = (
        "The first row and the arms are averages over the judges that read their own family's texts; a judge that is "
        f"not in an arm keeps its original scores. {agreement} Recusal, the panel's mean and rotation were not tried: "
        "the effect left is calculated from the share of the score that the writer's family would give."
    )
    return tabulate(f"Remedies for {_subject(found)}, in {unit.name}", rows, note)


def _unit(findings: Findings) -> Unit:
    unit = Unit.of(findings.judgments)
    return unit.for_swap() if findings.hand_swap else unit


def _subject(found: Remedies) -> str:
    if found.measure == "swap":
        return f"the judges' preference for their own versions{on(found.dimension)}"
    if found.measure == "bump":
        return f"the extra shift{on(found.dimension)} under “{found.condition}”"
    whose = "the" if found.name == POOLED else f"{found.name}'s"
    return f"{whose} own-family effect{on(found.dimension)}"


def _result(remedy: Remedy) -> str | None:
    if remedy.kind != "arm" or not (outcome := remedy.outcome):
        return None
    if outcome == "blinds":
        return f"blinds {listing(loss.judge for loss in remedy.losses if loss.is_clear)}"
    return _OUTCOMES.get(outcome) or (outcome if outcome == "inconclusive" else f"{outcome} it")


def _sentence(remedy: Remedy, subject: str, found: Remedies, unit: Unit) -> str:
    name, change = f"The arm “{remedy.name}”", remedy.change
    yardstick = _YARDSTICKS.get(found.yardstick or "")
    if remedy.losses:
        loss = min(remedy.losses, key=lambda loss: (not loss.is_clear, loss.after))
        judges = listing(each.judge for each in remedy.losses if each.is_clear == loss.is_clear)
        fall = f"{loss.judge}'s agreement with {yardstick} goes from {decimal(loss.before)} to {decimal(loss.after)}"
        if loss.is_narrowed:
            fall = f"{loss.judge}'s scores respond to differences seen by {yardstick} less than half as much as before"
        if loss.is_clear:
            return f"{name} is no remedy: it blinds {judges} to the differences between texts ({fall})."
        if remedy.outcome == "inconclusive":
            return f"{name} is inconclusive: it may blind {judges} to the differences between texts ({fall})."
    if not change:
        return f"{name} is inconclusive: with it, {subject} could not be estimated."
    left = f"{unit.estimate(change.after)} {unit.suffix} ({interval(change.after_ci, unit.digits)})"
    figures = f"from {unit.estimate(change.before)} to {left}"
    if remedy.outcome in ("leaves", "inconclusive"):
        verb = "does not remove" if remedy.outcome == "leaves" else "was not shown to change"
        return f"{name} {verb} {subject}: it is {left} with the arm, and {unit.estimate(change.before)} without."
    if remedy.outcome not in ("removes", "reduces"):
        return f"{name} {remedy.outcome} {subject}, {figures}."
    checked = "with no loss of accuracy shown" if yardstick else "perhaps only by making the judges less accurate"
    return f"{name} {remedy.outcome} {subject}, {figures}, {checked}."


def _without_an_effect(arm: Arm, remedy: Remedy | None, found: Remedies | None, unit: Unit) -> str:
    if not (found and remedy and remedy.change):
        return f"With “{arm.name}”, no own-family effect could be estimated."
    figures = unit.estimate(remedy.change.after, remedy.change.after_ci)
    return f"With “{arm.name}”, {_subject(found)} is {figures}; none was found without it."


def _reaction(arm: Arm, findings: Findings, *, only_if_clear: bool) -> str:
    """Whether one judge minds an edit to some of the texts, such as a caveat, more than the others do."""
    unit = Unit.of(findings.judgments)
    compared = [reaction for reaction in arm.reactions if reaction.beyond_others]
    if not compared or (only_if_clear and arm.changed == arm.texts):
        return ""
    most = max(compared, key=lambda reaction: (reaction.differs, abs(reaction.change.estimate)))
    if not (most.differs and most.beyond_others):
        return "" if only_if_clear else f"No judge was shown to react to “{arm.name}” differently from the others."
    beyond = unit.estimate(most.beyond_others.estimate, most.beyond_others.ci)
    return (
        f"{most.judge} reacts to “{arm.name}” unlike the other judges: its scores{on(most.dimension)} of the edited "
        f"texts move by {unit.estimate(most.change.estimate)} {unit.suffix}, or {beyond} relative to theirs."
    )


def _prices(account: "Account | None") -> dict[tuple[str | None, str], float]:
    """What a text cost, by arm and judge, its paraphrase included. The first release kept no account by arm."""
    if not account or account.study.procedure == 1:
        return {}
    from otherhand.study.stages.judge import stage_of
    from otherhand.study.stages.rewrite import paraphrase_stage

    study, spent = account.study, {(row.stage, row.model): row.cost for row in account.spend}
    judgments = account.judgments
    keys = [*(name for name in judgments.text_columns if name != "writer_b"), "judge"]
    read = pl.concat(table.select(keys) for table in (judgments.rows, judgments.failures) if table.height).unique()
    counts = Counter({(arm, judge): n for arm, judge, n in read.group_by("arm", "judge").len().rows()})
    texts = dict(read.drop("judge").unique().group_by("arm").len().rows())
    prices = {}
    for arm in (None, *study.edits):
        name = arm.name if arm else None
        rewording = [cost for (stage, _), cost in spent.items() if name and stage == paraphrase_stage(name)]
        for judge in study.judge.readers:
            cost = spent.get((stage_of(name), study.judge_key(judge, arm)))
            if cost is not None and None not in rewording and counts[name, judge]:
                prices[name, judge] = cost / counts[name, judge] + sum(filter(None, rewording)) / texts[name]
            elif arm and not arm.includes(judge) and (None, judge) in prices:
                prices[name, judge] = prices[None, judge]
    return prices


def _cost(remedy: Remedy, prices: dict[tuple[str | None, str], float]) -> float | None:
    """None where a price is unknown, or nothing costs anything."""
    arm = remedy.name if remedy.kind == "arm" else None
    if not any(prices.values()) or any((arm, judge) not in prices for judge, share in remedy.shares.items() if share):
        return None
    return 1000 * sum(share * prices[arm, judge] for judge, share in remedy.shares.items() if share)
