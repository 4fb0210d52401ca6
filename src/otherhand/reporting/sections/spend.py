"""The calls that a study made, and what they cost."""

from collections.abc import Iterator, Sequence

from otherhand.pipeline.account import Account
from otherhand.records.calls import Ending, Event, Spend
from otherhand.reporting.document import Block, Cell, Paragraph, Section
from otherhand.reporting.numbers import count, dollars, listing
from otherhand.reporting.sections.blocks import bullets, fold_if_long, tabulate


def spend(account: Account) -> Section:
    if not account.spend:
        return Section("Calls and spend", [])
    rows: list[dict[str, Cell]] = [
        {
            "Stage": row.stage,
            "Model": row.model,
            "Calls": row.calls,
            "Unusable": ", ".join(f"{n:,} {how}" for how, n in sorted(row.endings.items()) if how != Ending.COMPLETE)
            or None,
            "Tokens in": row.input_tokens,
            "Tokens out": row.output_tokens,
            "Cost": dollars(row.cost),
        }
        for row in account.spend
    ]
    note = (
        "Over every run, calls that were asked again included. Costs are from the tokens used and the models' prices."
    )
    blocks: list[Block] = [
        Paragraph(total(account.spend)),
        *fold_if_long(tabulate("Calls by stage and model", rows, note)),
    ]
    return Section("Calls and spend", [*blocks, *bullets(sorted(set(_notable(account.events))))])


def total(spend: Sequence[Spend]) -> str:
    calls = f"The study made {count(sum(row.calls for row in spend), 'call')}"
    cost = sum(row.cost or 0 for row in spend)
    unpriced = dict.fromkeys(row.model for row in spend if row.cost is None)
    if not unpriced:
        return f"{calls}, which cost {dollars(cost) if cost else 'nothing'}."
    unknown = f"No price is known for {listing(unpriced)}"
    return f"{calls}. {unknown}; the rest cost {dollars(cost)}." if cost else f"{calls}. {unknown}."


def _notable(events: Sequence[Event]) -> Iterator[str]:
    """Those that bear on what was measured."""
    for event in events:
        model = event.detail.get("model")
        if event.kind == "served" and event.detail["by_user"]:
            yield f"The author accepted replies from {event.detail['served']} as those of {model}."
        if event.kind == "no_structured_output":
            yield f"The server of {model} refused structured output, so only the prompt asked for the reply's form."
