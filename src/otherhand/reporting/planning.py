"""What `power`, `plan` and `run --pilot` print."""

from collections import Counter

from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.stated_power import MOST_ITEMS
from otherhand.planning.costs import Forecast
from otherhand.planning.pilot import Pilot
from otherhand.planning.plan import TARGET, Plan, SwapPower
from otherhand.planning.power import Power
from otherhand.records.calls import Ending
from otherhand.records.results import Interval
from otherhand.reporting.document import Block, Cell, Facts, Lead, Notice, Paragraph, Table, tabulate
from otherhand.reporting.numbers import count, decimal, dollars, listing, percent
from otherhand.reporting.swap import TESTS


def power_blocks(result: Power) -> list[Block]:
    target, test = percent(result.target), TESTS[result.test]
    size = count(result.items, "item")
    if result.looks:
        size = f"up to {size} in {result.looks.count} looks"
    method = f" (simulated, give or take {percent(result.simulation_error, 1)})" if result.simulation_error else ""
    about = "about " if result.simulation_error else ""
    needed = f"{about}{result.items_needed:,}" if result.items_needed else f"more than {MOST_ITEMS:,}"
    effect = f"{about}{decimal(result.detectable_effect)}" if result.detectable_effect else "none, even at 1"
    facts = [(f"Items for {target} power", needed), (f"Least effect found with {target} power", effect)]
    if result.expected_items:
        facts.append(("Items judged on average", decimal(result.expected_items, 0)))
    return [
        Lead(f"With {size}, the {test} has {percent(result.power)} power{method}."),
        Paragraph(assumptions(result.assumed)),
        Facts(facts),
        Table(
            f"Significant at {result.alpha:g} where no judge prefers its own hand",
            ["Case", "Studies", "Give or take"],
            [
                [row.case, percent(row.rate, 1), percent(row.simulation_error or None, 1)]
                for row in result.false_positives
            ],
            "Where a better hand meets judges with different baselines, they really do differ about the hands. "
            "The verdict favours has to pass further guards, and needs more items: see otherhand plan.",
        ),
    ]


def assumptions(assumed: Assumed) -> str:
    return (
        f"This assumes that one judge raises its own version by a class on {percent(assumed.effect)} of items, that "
        f"noise moves {percent(assumed.noise)} of judgments, and that the classes hold "
        f"{', '.join(map(percent, assumed.base))} of the items, from low to high."
    )


def plan_blocks(plan: Plan) -> list[Block]:
    blocks: list[Block] = [Lead(cost_sentence(plan.remaining)), *_calls(plan)]
    if plan.power:
        return blocks + _power(plan, plan.power)
    if plan.detectable is None:
        return [
            *blocks,
            Paragraph(
                "Power is given for a swap that is rated, and where two or more judges read their own families' texts."
            ),
        ]
    return [
        *blocks,
        Paragraph(
            f"With {count(plan.expected_items, 'item')}, four studies in five would find a pooled own-family effect "
            f"of {decimal(plan.detectable)} (points on a scale of five, or a share of votes; in a framing study, its "
            "bump). This is simulated, with typical judges and one text for each item, writer and condition. Four "
            "times the items would halve it."
        ),
    ]


def cost_sentence(forecast: Forecast) -> str:
    if not forecast.calls:
        return "There are no calls left to make."
    calls = f"About {count(forecast.calls, 'call')} to make"
    if not forecast.unpriced:
        return f"{calls}, for {_range(forecast.cost)}." if forecast.cost[1] else f"{calls}, at no charge."
    known = f"{_range(forecast.cost)} plus " if forecast.cost[1] else ""
    return f"{calls}, for {known}an unknown sum: there is no price for {listing(forecast.unpriced)}."


def _range(cost: Interval | None) -> str:
    if cost is None:
        return "unknown"
    return " to ".join(map(dollars, cost)) if cost[1] else "none"


def _calls(plan: Plan) -> list[Block]:
    lines = plan.remaining.lines if plan.remaining.calls else ()
    rows: list[dict[str, Cell]] = [
        {
            "Stage": line.stage,
            "Model": line.model,
            "Done": line.paid_calls if any(other.paid_calls for other in lines) else None,
            "Calls": line.calls,
            "Tokens in": line.input_tokens,
            "Tokens out": line.output_tokens,
            "Cost": _range(line.cost),
        }
        for line in lines
    ]
    note = (
        f"Scaled to what a pilot of {count(plan.pilot_items, 'item')} used, retries and thinking included."
        if plan.pilot_items
        else "The counts leave out retries and thinking, and the upper cost allows for both. "
        "To measure them: otherhand run DIR --pilot 5."
    )
    if plan.power and plan.power.looks:
        note += " The figures run to the last look."
    return tabulate("Calls by stage and model", rows, note)


def _power(plan: Plan, power: SwapPower) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Items left": point.items,
            "Judged on average": round(point.expected_items) if power.looks else None,
            "D is significant": percent(point.power),
            "Verdict is favours": percent(point.favours),
        }
        for point in power.curve
    ]
    error = percent(max(point.simulation_error for point in power.curve))
    sample = f"sample about {power.items_to_sample:,}" if power.items_to_sample else "no practical sample is enough"
    return [
        Paragraph(
            f"Of {count(plan.items, 'sampled item')}, about {plan.expected_items:,} should be left after exclusions. "
            f"For {percent(TARGET)} power in the {TESTS[power.test]}, {sample}."
        ),
        *tabulate("Power", rows, f"{assumptions(power.assumed)} Simulated figures are good to about {error}."),
    ]


def pilot_blocks(pilot: Pilot) -> list[Block]:
    failed = sum(sum(judge.failures.values()) for judge in pilot.judges)
    blocks: list[Block] = [
        Lead(
            f"The pilot kept {pilot.included:,} of {count(pilot.items, 'item')}, with "
            f"{count(pilot.cut_replies, 'cut reply', 'cut replies')} and {count(failed, 'failed judgment')}."
        )
    ]
    if cut := dict.fromkeys(line.model for line in pilot.spend if line.endings.get(Ending.CUT)):
        blocks.append(Notice(f"Replies from {listing(cut)} ran into the token cap. Raise max_tokens under [models]."))
    return [
        *blocks,
        *_rewriting(pilot),
        *_judges(pilot),
        *_spend(pilot),
        Paragraph("None of this counts towards the results. otherhand plan now draws on it."),
    ]


def _rewriting(pilot: Pilot) -> list[Block]:
    if not (rewriting := pilot.rewriting):
        return []
    rows: list[dict[str, Cell]] = [
        {
            "Writer": hand.writer,
            "Passed at once": hand.passed_first,
            "Repaired": hand.repaired,
            "Failed": hand.failed,
            "Why": _tallied(Counter(k for e in rewriting.exclusions if e.writer == hand.writer for k in e.kinds)),
        }
        for hand in rewriting.hands
    ]
    return tabulate("The rewrite check", rows)


def _judges(pilot: Pilot) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Judge": judge.judge,
            "Judgments": judge.judgments,
            "Failed": _tallied(judge.failures),
            "At the top": None if judge.top_share is None else percent(judge.top_share),
            "Noise": None if judge.noise is None else decimal(judge.noise),
        }
        for judge in pilot.judges
    ]
    note = "Noise is how much a judge's score varies between the hands of one item, as [analysis.power] takes it."
    return tabulate("The judges", rows, note if pilot.rewriting else "")


def _spend(pilot: Pilot) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Stage": line.stage,
            "Model": line.model,
            "Calls": line.calls,
            "Cut": line.endings.get(Ending.CUT),
            "Tokens in": line.input_tokens,
            "Tokens out": line.output_tokens,
            "Cost": dollars(line.cost),
        }
        for line in pilot.spend
    ]
    return tabulate("What the pilots used", rows, "Tokens out include thinking. Every pilot of this study is counted.")


def _tallied(counts: dict[str, int]) -> str | None:
    return ", ".join(f"{kind.replace('_', ' ')} {n:,}" for kind, n in counts.items()) or None
