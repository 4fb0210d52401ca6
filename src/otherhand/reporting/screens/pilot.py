"""What `run --pilot` prints."""

from collections import Counter

from otherhand.planning.pilot import Pilot
from otherhand.records.calls import Ending
from otherhand.reporting.document import Block, Cell, Lead, Notice, Paragraph
from otherhand.reporting.numbers import count, decimal, dollars, listing, percent
from otherhand.reporting.sections.blocks import tabulate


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
