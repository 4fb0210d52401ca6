"""What `power`, `plan` and `run --pilot` print."""

from collections.abc import Sequence

from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.stated_power import MOST_ITEMS
from otherhand.planning.costs import Forecast
from otherhand.planning.detectable import EffectPower
from otherhand.planning.pilot import Pilot
from otherhand.planning.plan import Plan, RegisteredPower, SwapPower
from otherhand.planning.power import Power
from otherhand.planning.swap_size import Prospect, Scores
from otherhand.records.calls import Ending
from otherhand.records.results import Interval
from otherhand.reporting.diagnostics import rewrites
from otherhand.reporting.document import Block, Cell, Facts, Lead, Notice, Paragraph, Prose, Table, on, tabulate
from otherhand.reporting.numbers import count, decimal, dollars, listing, percent, tallied
from otherhand.reporting.study import calls_table
from otherhand.reporting.swap import TESTS


def power_blocks(result: Power) -> list[Block]:
    target, test = percent(result.target), TESTS[result.test]
    size = count(result.items, "item")
    if result.looks:
        size = f"up to {size} in {result.looks.count} batches, each with its own analysis"
    method = f" (simulation error {percent(result.simulation_error, 1)})" if result.simulation_error else ""
    about = "about " if result.simulation_error else ""
    effect = f"{about}{decimal(result.detectable_effect)}" if result.detectable_effect else "none, even at 1"
    facts = [
        (f"Items for {target} power", _items(result.items_needed, about)),
        (f"Effect detectable with {target} power", effect),
        ("Chance of the verdict “favours”", f"about {percent(result.favours)}"),
    ]
    if result.expected_items:
        facts.append(("Items judged on average", decimal(result.expected_items, 0)))
    return [
        Lead(f"With {size}, the {test} has {percent(result.power)} power{method}."),
        Facts(facts),
        Paragraph(f"{assumptions(result.assumed)} {_STRICTER}"),
        Table(
            f"False positives at {result.alpha:g}, when no judge prefers its own version",
            ["Case", "Significant", "Simulation error"],
            [
                [row.case, percent(row.rate, 1), percent(row.simulation_error or None, 1)]
                for row in result.false_positives
            ],
            "A better writer and judges with different baselines can make the test significant without any preference.",
        ),
    ]


_STRICTER = "The verdict “favours” must also rule out that one writer is better; otherhand plan sizes a study for it."


def _items(items: int | None, about: str = "about ") -> str:
    return f"{about}{items:,}" if items else f"more than {MOST_ITEMS:,}"


def assumptions(assumed: Assumed, scores: Scores = "classes") -> str:
    if scores == "votes":
        return (
            f"This assumes equally good versions, and that each judge picks its own in both orders on "
            f"{percent(assumed.effect)} of items. If only one judge did, the verdict would be “differs”."
        )
    fine = " Fine scores are assumed to follow what the judge perceives within a class." * (scores == "fine")
    return (
        f"This assumes that one judge scores its own version a step higher on {percent(assumed.effect)} of items, that "
        f"noise moves {percent(assumed.noise)} of scores by a step, and that the steps of the scale hold "
        f"{', '.join(map(percent, assumed.base))} of the items, from low to high.{fine}"
    )


def registered_power_blocks(power: RegisteredPower) -> list[Block]:
    """For a swap's registration."""
    rows = [{"Case": case, "Items": point.items, **_chances(point)} for case, point in power.cases.items()]
    return tabulate("Power", rows, f"{assumptions(power.assumed, power.scores)} {_error([*power.cases.values()])}")


def _chances(point: Prospect) -> dict[str, Cell]:
    return {
        "Judged on average": round(point.expected_items) if point.expected_items < point.items else None,
        "Test is significant": percent(point.power),
        "Verdict is “favours”": percent(point.favours),
    }


def _error(points: Sequence[Prospect]) -> str:
    return f"The simulation error is up to {percent(max(point.simulation_error for point in points))}."


def plan_blocks(plan: Plan) -> list[Block]:
    power = _swap_power(plan, plan.power) if plan.power else _effect_power(plan, plan.effects) if plan.effects else []
    return [
        Lead(cost_sentence(plan.remaining)),
        *map(Notice, plan.warnings),
        *power,
        *_calls(plan),
        *_panels(plan),
        *_savings(plan),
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
        else "The counts leave out retries and thinking; the top of each cost range allows for both. "
        "To measure them, and the judges' noise, run the study with --pilot 10 first."
    )
    if plan.remaining.rehearsed.study.analysis.looks:
        note += " These are the most that the study can need: it may stop at an interim analysis."
    return tabulate("Calls by stage and model", rows, note)


def _swap_power(plan: Plan, power: SwapPower) -> list[Block]:
    planned = next(point for point in power.curve if point.items == plan.expected_items)
    facts: list[tuple[str, Prose]] = [
        (
            "As planned",
            f"{count(plan.items, 'item')}, of which about {plan.expected_items:,} should pass the rewrite check. "
            f"The chance of the verdict “favours” is {percent(planned.favours)}.",
        ),
        ("For an 80% chance of “favours”", f"Sample {_items(power.items_to_sample)} items."),
        ("For 80% power in the test alone", f"Sample {_items(power.items_for_significance)} items."),
    ]
    if power.items_for_negligible:
        sample = f"Sample {_items(power.items_for_negligible)} items, if there is no preference."
        facts.append(("For an 80% chance of “negligible”", sample))
    if plan.detectable:
        unit = "net wins per vote" if power.scores == "votes" else "points"
        facts.insert(1, ("Detectable with 80% power", f"A combined preference of {decimal(plan.detectable)} {unit}."))
    rows = [{"Items left": point.items, **_chances(point)} for point in power.curve]
    piloted = " The noise draws on the pilot." * power.from_pilot
    note = (
        f"{assumptions(power.assumed, power.scores)}{piloted} Set these under [analysis.power]. {_error(power.curve)}"
    )
    return [Facts(facts), *tabulate(f"Power, by the {TESTS[power.test]}", rows, note)]


def _effect_power(plan: Plan, power: EffectPower) -> list[Block]:
    if not (outcomes := [outcome for outcome in power.outcomes if outcome.effect]):
        return []
    first, several = outcomes[0], len({outcome.condition for outcome in outcomes}) > 1
    unit = "in win rate" if plan.remaining.rehearsed.study.judge.ask == "compare" else "points"
    size = f"{decimal(first.effect)} {unit}{on(first.dimension)}"
    what = f"an own-family effect of {size}"
    if first.condition:
        what = f"an extra effect of “{first.condition}” of {size} in the judges' own family's texts"
    told = f"With {count(plan.expected_items, 'item')}, the study has 80% power to detect {what}."
    rows: list[dict[str, Cell]] = [
        {
            "Condition": outcome.condition if several else None,
            "Dimension": outcome.dimension,
            "Detectable": decimal(outcome.effect),
            f"Items to detect {power.points:g}": outcome.items_for_favours or "too many",
            "Items for “negligible”": outcome.items_for_negligible or "too many",
            "Margin": decimal(outcome.margin),
        }
        for outcome in outcomes
    ]
    source = "as in the pilot" if power.from_pilot else "an assumption that a pilot would replace"
    noise = f" Judges' scores for one text have an SD of {decimal(power.noise.sd)}, {source}." if power.noise else ""
    note = (
        "The numbers of items give an 80% chance of each verdict: “favours” if the effect is that large, or "
        f"“negligible” (within the margin) if there is none.{noise} Set the assumptions under [analysis.power]."
    )
    return [Paragraph(told), *tabulate("Power", rows, note)]


def _panels(plan: Plan) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {"Judged by": row.judges + " (as planned)" * row.planned, "Calls": row.calls, "Cost": _range(row.cost)}
        for row in plan.panels
    ]
    note = (
        "With rotate = true under [judge], the judges take the items in turn. That estimates the whole panel's "
        "ranking. The own-family effect comes from the overlap, which every judge reads; one judge cannot show it."
    )
    return tabulate("Judging by one model, by rotation or by the whole panel", rows, note)


def _savings(plan: Plan) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Change": saving.change,
            "Calls saved": saving.calls or None,
            "Cost saved": _range(saving.cost) if saving.cost and saving.cost[1] else None,
            "Drawback": saving.drawback,
        }
        for saving in plan.savings
    ]
    return tabulate("Ways to spend less", rows, "Each is for the same power. They overlap, so they do not add up.")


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
    next_step = " Next, size the study with otherhand plan, which now uses it." * bool(pilot.included)
    return [
        *blocks,
        *map(Notice, pilot.warnings),
        *(rewrites(pilot.rewriting) if pilot.rewriting else []),
        *_judges(pilot),
        *calls_table("What the pilots used", pilot.spend),
        Paragraph(f"The pilot does not count towards the results.{next_step}"),
    ]


def _judges(pilot: Pilot) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Judge": judge.judge,
            "Judgments": judge.judgments,
            "Failed": tallied(judge.failures) or None,
            "At top score": None if judge.top_share is None else percent(judge.top_share),
            "Noise": None if judge.noise is None else decimal(judge.noise),
        }
        for judge in pilot.judges
    ]
    note = "Noise is the variance of a judge's scores for the versions of one item, in steps of the scale."
    return tabulate("The judges", rows, note if pilot.rewriting else "")
