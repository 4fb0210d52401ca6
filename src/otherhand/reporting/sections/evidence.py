"""Each item's versions side by side, with what the judges said of them."""

from collections import defaultdict
from collections.abc import Sequence

from otherhand.pipeline.account import Account
from otherhand.records.readings import Reading
from otherhand.records.scale import Scale
from otherhand.records.texts import Text
from otherhand.reporting.document import Block, Code, Details, Paragraph, Quotation, Section, SideBySide
from otherhand.reporting.numbers import count, decimal
from otherhand.reporting.render.text import shorten

MOST_ITEMS = 300
MOST_VERSIONS = 24
LONGEST_TEXT, LONGEST_REPLY = 8000, 1500


def evidence(account: Account) -> Section:
    versions: defaultdict[str, dict[Text, list[Reading]]] = defaultdict(dict)
    judged = {text.item for text in account.texts}
    for text in (*account.originals, *account.texts):
        if text.item in judged:
            versions[text.item][text] = []
    for reading in account.readings:
        if not reading.pending:
            versions[reading.text.item].setdefault(reading.text, []).append(reading)

    shown = [_item(item, texts, account.judgments.scale) for item, texts in list(versions.items())[:MOST_ITEMS]]
    blocks: list[Block] = []
    if versions:
        which = "Each item" if len(shown) == len(versions) else f"The first {len(shown):,} of {len(versions):,} items"
        rest = "The scores are all in ", Code("judgments.csv"), ", and the study's own journal has every word."
        blocks += [Paragraph((f"{which}, in each version. Very long texts and replies are cut short. ", *rest)), *shown]
    if account.private_items:
        private = f"The texts and replies of {count(account.private_items, 'private item')} are withheld."
        blocks.insert(0, Paragraph(f"{private} Such items appear only as codes."))
    return Section("Texts and replies", blocks)


def _item(item: str, texts: dict[Text, list[Reading]], scale: Scale | None) -> Details:
    first = next(iter(texts))
    shown = list(texts)[:MOST_VERSIONS]
    contexts = {text.context for text in shown}
    shared = first.context if len(contexts) == 1 else None
    blocks: list[Block] = [Quotation(shorten(shared, LONGEST_TEXT), "Shown beside each version")] if shared else []
    quotations = []
    for text in shown:
        beside = [("Shown beside it", shorten(text.context, LONGEST_REPLY))] if text.context and not shared else []
        remarks = [*beside, *_remarks(texts[text], scale)]
        quotations.append(Quotation(shorten(text.body, LONGEST_TEXT), _name(text), remarks))
    blocks.append(SideBySide(quotations))
    if len(texts) > len(shown):
        blocks.append(Paragraph(f"{count(len(texts) - len(shown), 'more version')} of this item did not fit."))
    group = f" ({first.group})" if first.group else ""
    return Details(f"{item}{group}: {shorten(' '.join(first.body[:200].split()), 70)}", blocks)


def _name(text: Text) -> str:
    return ", ".join(filter(None, [text.writer, text.task, text.variant, text.condition, text.arm]))


def _remarks(readings: Sequence[Reading], scale: Scale | None) -> list[tuple[str, str]]:
    """One for each call: a text's dimensions are scored together."""
    calls: defaultdict[tuple[str, Text | None, int], list[Reading]] = defaultdict(list)
    for reading in readings:
        calls[reading.judge, reading.second, reading.repeat].append(reading)
    remarks = []
    for (judge, _, repeat), call in calls.items():
        scores, reply = ", ".join(_score(reading, scale) for reading in call), call[0].reply.strip()
        heading = f"{judge}, repeat {repeat}: {scores}" if repeat > 1 else f"{judge}: {scores}"
        remarks.append((heading, "" if reply == scores else shorten(reply, LONGEST_REPLY)))
    return remarks


def _score(reading: Reading, scale: Scale | None) -> str:
    if reading.score is None:
        score = f"no score ({reading.error})"
    elif reading.second:
        outcome = {1: "preferred to", 0: "second to", 0.5: "tied with"}.get(reading.score)
        score = f"shown first, {outcome or f'{decimal(reading.score)} against'} {_name(reading.second)}"
    elif scale and reading.score in scale.values:
        score = scale.labels[scale.values.index(reading.score)]
    else:
        score = decimal(reading.score)
    return f"{reading.dimension} {score}" if reading.dimension else score
