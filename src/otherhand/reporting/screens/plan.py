"""What `plan` prints."""

from otherhand.planning.costs import Forecast
from otherhand.planning.plan import TARGET, Plan, SwapPower
from otherhand.records.results import Interval
from otherhand.reporting.document import Block, Cell, Lead, Paragraph
from otherhand.reporting.numbers import count, decimal, dollars, listing, percent
from otherhand.reporting.screens.power import assumptions
from otherhand.reporting.sections.blocks import tabulate
from otherhand.reporting.sections.swap import TESTS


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
