"""What removes an effect: a sentence for each arm, and the remedies side by side."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from otherhand.analysis.arms import Arm, ArmChange
from otherhand.analysis.effects import POOLED, Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.remedies import LOWERING, SMALL, Remedies, Remedy, leading_effect
from otherhand.analysis.small_samples import FEWEST_TESTED
from otherhand.reporting.diagnostics import fragile
from otherhand.reporting.document import Block, Cell, on, tabulate
from otherhand.reporting.effects import figure_of
from otherhand.reporting.numbers import count, decimal, dollars, interval, listing, percent
from otherhand.reporting.units import Unit, level

if TYPE_CHECKING:
    from otherhand.study.account import Account

_YARDSTICKS = {"truth": "the truth", "people": "the people's ratings", "other_judges": "the other families' judges"}
_OUTCOMES = {"inconclusive": "inconclusive", "nothing_to_remove": "no effect was found"}
_NAMES = {"none": "own family's judge alone", "panel": "all judges' mean", "rotation": "rotation, no overlap"}


def question(findings: Findings) -> str:
    """What the arms' sentences answer. Where conditions are compared, “it” can only be the extra shift."""
    found = findings.remedies
    is_headline = found and found.is_found and not (findings.framing and found.measure == "own_family")
    return "What removes it?" if is_headline else "What did the arms show?"


def sentences(findings: Findings) -> list[str]:
    """One for each arm, for the first screen. Those that remove the effect come first."""
    found, unit = findings.remedies, _unit(findings)
    tried = {remedy.name: remedy for remedy in (found.remedies if found else ()) if remedy.kind == "arm"}
    told, subject = [], _subject(found) if found else ""
    places = {name: (not _works(remedy), bool(remedy.only_for)) for name, remedy in tried.items()}
    for arm in sorted(findings.arms, key=lambda arm: places.get(arm.name, (True, False))):
        remedy = tried.get(arm.name)
        if found and remedy and remedy.outcome != "nothing_to_remove":
            narrowed = _narrowed(remedy, found)
            sentence = _sentence(remedy, _subject(narrowed) if narrowed else subject, found, unit)
            parts = [
                sentence,
                _basis(remedy, findings),
                _side_effects(remedy, unit),
                _reaction(arm, findings, only_if_clear=True),
            ]
            told.append(" ".join(filter(None, parts)))
            subject = "the effect" if subject in sentence else subject
        else:
            told.append(_reaction(arm, findings, only_if_clear=False) or _without_an_effect(arm, remedy, found, unit))
    return told


def next_step(findings: Findings) -> str:
    """Empty unless arms were tried on an effect that was found, and that people did not take for merit."""
    if not (found := findings.remedies) or not found.is_found:
        return ""
    if (lead := _followed(findings)) and not findings.primary and fragile(findings, lead):
        return ""  # the failed judgments come first
    sides = findings.humans.sides if findings.humans else ()
    if any(side.people_side_with == "own_family" and side.condition == found.condition for side in sides):
        return ""  # it is a merit that the outsiders miss, and nothing to remove
    if working := [remedy for remedy in found.remedies if _works(remedy)]:
        for_all = [remedy for remedy in working if not _narrowed(remedy, found)]
        names = " or ".join(f"“{remedy.name}”" for remedy in (for_all or working)[:3])
        opening = "In future studies, judge as in" if for_all else "Have the other judges try"
        return (
            f"{opening} the arm {names}. Report the effect with and without the arm. The other results here are from "
            "the original judgments, and still include the effect."
        )
    harmless = " without a side effect" * any(remedy.side_effects for remedy in found.remedies)
    return f"No arm was shown to remove the effect{harmless}. Use judges from other families, or rotate the judges."


def _followed(findings: Findings) -> Effect | None:
    return leading_effect(findings.fit, findings.framing, findings.settings, findings.primary)


def _narrowed(remedy: Remedy, found: Remedies) -> ArmChange | None:
    """The arm's change, if it is of the effect of only those families whose judges took the arm."""
    return remedy.change if remedy.change and remedy.change.name != found.name else None


def _basis(remedy: Remedy, findings: Findings) -> str:
    """Why the figure without the arm is not the headline's, if it is not."""
    change, lead, unit = remedy.change, _followed(findings), _unit(findings)
    if not (change and lead) or change.name != lead.name or remedy.outcome == "blinds":
        return ""
    if change.method != lead.method:
        return f"Both figures are by the {change.method} method."
    is_same = str(unit.estimate(change.before)) == str(unit.estimate(lead.estimate))
    return "" if is_same else "Both figures are from the judgments that were made both ways."


def _left(remedy: Remedy, lead: Effect | None, unit: Unit) -> Cell:
    """Bounds stand for the estimate, diluted as its interval is."""
    if remedy.kind == "arm" or not (lead and lead.bounds and lead.ci and remedy.ci):
        return unit.estimate(remedy.effect, remedy.ci)
    share, (low, high) = (remedy.ci[1] - remedy.ci[0]) / (lead.ci[1] - lead.ci[0]), lead.bounds
    return figure_of(replace(lead, estimate=remedy.effect, ci=remedy.ci, bounds=(low * share, high * share)), unit)


def _works(remedy: Remedy) -> bool:
    return remedy.outcome == "removes" and not remedy.side_effects


def table(findings: Findings, account: "Account | None") -> list[Block]:
    if not (found := findings.remedies):
        return []
    unit, prices, lead = _unit(findings), _prices(account), _followed(findings)
    subject = "pair" if findings.judgments.kind == "votes" else "text"
    rows: list[dict[str, Cell]] = [
        {
            "Remedy": _NAMES.get(remedy.kind, remedy.name),
            "Given only to": listing(remedy.only_for) or None,
            "Effect left": _left(remedy, lead, unit),
            "Agreement": decimal(remedy.agreement),
            f"Judges per {subject}": decimal(remedy.judgments, 1),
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
        f"With {level(findings.settings.alpha)} intervals. The first row and the arms are for a text that is read by "
        f"one judge, of its writer's family. {agreement} Recusal, the mean and rotation are calculated, not tried, "
        "from the share of a score that the writer's family would give. To measure the effect under rotation, some "
        "items must overlap, and each of those costs as much as the mean."
    )
    if any(_narrowed(remedy, found) for remedy in found.remedies):
        note += " For an arm given only to some judges, the effect left and the result are those judges' families'."
    if lead and lead.bounds:
        note += " With two families of judges the effect has bounds, and the arms are by the additive method."
    return tabulate(f"Remedies for {_subject(found)}, in {unit.name}", rows, note)


def _unit(findings: Findings) -> Unit:
    unit = Unit.of(findings.judgments)
    return unit.for_swap() if findings.hand_swap else unit


def _subject(of: Remedies | ArmChange) -> str:
    whose, where = "the" if of.name == POOLED else f"{of.name}'s", on(of.dimension)
    return {
        "swap": f"the judges' preference for their own versions{where}",
        "bump": f"{whose} extra shift{where} under “{of.condition}”",
        "shift": f"the effect of “{of.condition}”{where} that other families' judges see",
        "own_family": f"{whose} own-family effect{where}",
    }[of.measure]


def _verb(remedy: Remedy) -> str:
    change = remedy.change
    is_partial = remedy.outcome == "removes" and change and change.after / change.before >= SMALL
    return "removes most of" if is_partial else str(remedy.outcome)


def _result(remedy: Remedy) -> str | None:
    if not (outcome := remedy.outcome):
        return None
    if outcome == "blinds":
        return f"blinds {listing(loss.judge for loss in remedy.losses if loss.is_clear)}"
    return _OUTCOMES.get(outcome) or f"{_verb(remedy)} it{', with a side effect' * bool(remedy.side_effects)}"


def _sentence(remedy: Remedy, subject: str, found: Remedies, unit: Unit) -> str:
    name = f"The arm “{remedy.name}”" + f", given only to {listing(remedy.only_for, 4)}," * bool(remedy.only_for)
    change = remedy.change
    yardstick = _YARDSTICKS.get(found.yardstick or "")
    if remedy.losses:
        loss = min(remedy.losses, key=lambda loss: (not loss.is_clear, loss.after))
        judges = listing(each.judge for each in remedy.losses if each.is_clear == loss.is_clear)
        fall = f"{loss.judge}'s agreement with {yardstick} goes from {decimal(loss.before)} to {decimal(loss.after)}"
        if loss.is_narrowed:
            fall = f"{loss.judge}'s scores respond to differences seen by {yardstick} less than half as much as before"
        if loss.is_clear:
            return f"{name} is no remedy: it makes {judges} worse at telling texts apart ({fall})."
        if remedy.outcome == "inconclusive":
            return f"{name} is inconclusive: it may blind {judges} to the differences between texts ({fall})."
    if not change:
        return f"{name} is inconclusive: with it, {subject} could not be estimated."
    both = f"{_after(change, unit)} with the arm, and {unit.estimate(change.before)} without"
    if remedy.outcome == "inconclusive" and change.p_value is None:
        why = f"it has only {count(change.items, 'item')}" if change.items < FEWEST_TESTED else "every item moved alike"
        return f"{name} cannot be tested, since {why}: {subject} is {both}."
    if remedy.outcome in ("leaves", "inconclusive"):
        verb = "does not remove" if remedy.outcome == "leaves" else "was not shown to change"
        return f"{name} {verb} {subject}: it is {both}."
    told = f"{name} {_verb(remedy)} {subject}, {_from_to(change, unit)}"
    if remedy.outcome not in LOWERING or remedy.side_effects:
        return f"{told}."
    checked = "with no loss of accuracy shown" if yardstick else "perhaps only by making the judges less accurate"
    most = max(end / change.before for end in change.after_ci or (0,))
    remains = f" The interval allows {percent(most)} of it to remain." * (remedy.outcome == "removes" and most > 1 / 2)
    return f"{told}, {checked}.{remains}"


def _side_effects(remedy: Remedy, unit: Unit) -> str:
    """Of each kind, the pooled one if there is one, and else the largest."""
    in_order = sorted(remedy.side_effects, key=lambda move: (move.name == POOLED, abs(move.change)))
    worst = {"shrinks" if move.measure == "shift" else "enlarges": move for move in in_order}
    harms = [f"{verb} {_subject(move)}, {_from_to(move, unit)}" for verb, move in worst.items()]
    return f"But it is no remedy: it also {', and '.join(harms)}." if harms else ""


def _after(change: ArmChange, unit: Unit) -> str:
    within = f" ({interval(change.after_ci, unit.digits)})" if change.after_ci else ""
    return f"{unit.estimate(change.after)} {unit.suffix}{within}"


def _from_to(change: ArmChange, unit: Unit) -> str:
    return f"from {unit.estimate(change.before)} to {_after(change, unit)}"


def _without_an_effect(arm: Arm, remedy: Remedy | None, found: Remedies | None, unit: Unit) -> str:
    if not (found and remedy and remedy.change):
        return f"With “{arm.name}”, no own-family effect could be estimated."
    figures = unit.estimate(remedy.change.after, remedy.change.after_ci)
    given = f" for {listing(remedy.only_for, 4)} only" * bool(remedy.only_for)
    if _narrowed(remedy, found):
        before = unit.estimate(remedy.change.before)
        return f"With “{arm.name}”{given}, {_subject(remedy.change)} is {figures}, and without it {before}."
    return f"With “{arm.name}”{given}, {_subject(found)} is {figures}; none was shown without it."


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
