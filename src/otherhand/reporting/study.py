"""What a study adds to a report. An audit never imports this, and so does not wait for the study schema to load."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from otherhand.analysis.findings import Findings
from otherhand.records.calls import Ending, Event, Spend
from otherhand.records.scale import Scale
from otherhand.records.texts import Reading, Text
from otherhand.reporting import commitments, registration
from otherhand.reporting.document import (
    Block,
    Cell,
    Code,
    Command,
    Details,
    Paragraph,
    Prose,
    Quotation,
    Section,
    SideBySide,
    Strong,
    bullets,
    fold_if_long,
    tabulate,
)
from otherhand.reporting.first_screen import NOTABLE_LOSS
from otherhand.reporting.follow_ups import self_naming_sentence
from otherhand.reporting.numbers import count, decimal, dollars, listing, tallied
from otherhand.reporting.render.text import shorten
from otherhand.study.account import Account
from otherhand.study.predictions import Commitments, assess


def spend(account: Account) -> Section:
    if not account.spend:
        return Section("Calls and spend", [])
    blocks = [Paragraph(total(account.spend)), *fold_if_long(calls_table("Calls by stage and model", account.spend))]
    return Section("Calls and spend", [*blocks, *bullets(sorted(set(_notable(account.events))))])


def calls_table(title: str, spend: Sequence[Spend]) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Stage": row.stage,
            "Model": row.model,
            "Calls": row.calls,
            "Unusable": tallied({how: n for how, n in row.endings.items() if how != Ending.COMPLETE}) or None,
            "Tokens in": row.input_tokens,
            "Tokens out": row.output_tokens,
            "Cost": dollars(row.cost),
        }
        for row in spend
    ]
    return tabulate(title, rows, f"Over every run, retries included. Tokens out include thinking.{_worst_case(spend)}")


def total(spend: Sequence[Spend]) -> str:
    calls = f"The study made {count(sum(row.calls for row in spend), 'call')}"
    cost, worst_case = sum(row.cost or 0 for row in spend), _worst_case(spend)
    amount = f"{'at most ' * bool(worst_case)}{dollars(cost)}"
    if unpriced := dict.fromkeys(row.model for row in spend if row.cost is None):
        return (
            f"{calls}. No price is known for {listing(unpriced)}{f'; the rest cost {amount}' * bool(cost)}.{worst_case}"
        )
    return f"{calls}, which cost {amount if cost else 'nothing'}.{worst_case}"


def _worst_case(spend: Sequence[Spend]) -> str:
    if not (calls := sum(row.worst_cases for row in spend)):
        return ""
    return f" The cost is a worst case for {count(calls, 'call')} with no reply or no token counts from the server."


def _notable(events: Sequence[Event]) -> Iterator[str]:
    """Those that bear on what was measured."""
    for event in events:
        model = event.detail.get("model")
        if event.kind == "served" and event.detail["by_user"]:
            yield f"The author accepted replies from {event.detail['served']} as those of {model}."
        if event.kind == "no_structured_output":
            yield f"The server of {model} refused structured output, so only the prompt asked for the reply's form."


MOST_ITEMS = 300
MOST_VERSIONS = 24
LONGEST_TEXT, LONGEST_REPLY = 8000, 1500


def evidence(account: Account) -> Section:
    judged, texts = {text.item for text in account.texts}, (*account.originals, *account.texts)
    items = [item for item in dict.fromkeys(text.item for text in texts) if item in judged]
    versions: dict[str, dict[Text, list[Reading]]] = {item: {} for item in items[:MOST_ITEMS]}
    for text in texts:
        if text.item in versions:
            versions[text.item][text] = []
    for reading in account.readings_of(versions):
        if not reading.pending:
            versions[reading.text.item].setdefault(reading.text, []).append(reading)

    shown = [_item(item, each, account.judgments.scale) for item, each in versions.items()]
    blocks: list[Block] = []
    if versions:
        which = "Each item" if len(shown) == len(items) else f"The first {len(shown):,} of {len(items):,} items"
        rest = "The scores are all in ", Code("judgments.csv"), ", and the study's journal has the full texts."
        blocks += [Paragraph((f"{which}, in each version. Very long texts and replies are cut short. ", *rest)), *shown]
    if account.private_items:
        private = f"The texts and replies of {count(account.private_items, 'private item')} are withheld."
        blocks.insert(0, Paragraph(f"{private} Such items appear only as codes."))
    return Section("Texts and replies", blocks)


def _item(item: str, texts: dict[Text, list[Reading]], scale: Scale | None) -> Details:
    first = next(iter(texts))
    versions: dict[tuple[str, str, str | None], list[Text]] = {}
    for text in texts:  # a text that an arm left unchanged is quoted once
        versions.setdefault((_name(replace(text, arm=None)), text.body, text.context), []).append(text)
    shown = list(versions.values())[:MOST_VERSIONS]
    shared = first.context if len({text.context for text, *_ in shown}) == 1 else None
    blocks: list[Block] = [Quotation(shorten(shared, LONGEST_TEXT), "Shown beside each version")] if shared else []
    quotations = []
    for text, *copies in shown:
        remarks = [("Shown beside it", shorten(text.context, LONGEST_REPLY))] if text.context and not shared else []
        remarks += _remarks(texts[text], scale)
        remarks += [(f"In “{copy.arm}”, {who}", said) for copy in copies for who, said in _remarks(texts[copy], scale)]
        quotations.append(Quotation(shorten(text.body, LONGEST_TEXT), _name(text), remarks))
    blocks.append(SideBySide(quotations))
    if left_out := len(versions) - len(shown):
        blocks.append(Paragraph(f"{count(left_out, 'more version')} of this item did not fit."))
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


@dataclass(frozen=True)
class StudyParts:
    findings: Findings
    account: Account

    def assessed(self) -> Commitments:
        return assess(self.account.study, self.findings, finished=not self.account.pending)

    def commitments(self) -> Section:
        return commitments.commitments(self.account.study, self.assessed())

    def cost(self) -> str:
        return total(self.account.spend) if self.account.spend else ""

    def how_to_gate(self, folder: str) -> list[Block]:
        """For a finished second opinion, whose study names the judges that are being checked."""
        study, judges = self.account.study, self.account.settings.result_by
        if not judges or study.writers or self.account.pending:
            return []
        gate = ["otherhand", "audit", folder, "--result-by", ",".join(judges), "--fail-on-bias", "--fail-on-change"]
        return [Paragraph("To fail a CI job on a biased result:"), Command(shlex.join(gate))]

    def appendices(self) -> list[Section]:
        return [registration.registration(self.account), spend(self.account), evidence(self.account)]

    def warnings(self) -> Iterator[Prose]:
        account = self.account
        if account.pending:
            yield Strong("This run is unfinished."), f" It still has to make at least {count(account.pending, 'call')}."
        yield from registration.warnings(account)
        if account.rewriting and account.rewriting.meaning_checker is None:
            yield (
                Strong("Meaning was not checked."),
                " A rewrite may have changed what a text says, not just its words.",
            )
        elif account.rewriting and (unchecked := sum(writer.meaning_unchecked for writer in account.rewriting.hands)):
            yield Strong(f"Meaning was not checked in {count(unchecked, 'rewrite')}:"), " the checker gave no answer."
        if unchecked := account.refusals_unchecked:
            yield f"{count(unchecked, 'answer')} could not be checked for refusals: the checker gave no readable reply."
        excluded = len({exclusion.item for exclusion in account.exclusions})
        if excluded > NOTABLE_LOSS * account.begun:
            lost = "had a prompt excluded: a writer refused it, or gave no usable answer"
            why = "excluded: a rewrite failed its check" if account.rewriting else lost
            yield f"{excluded:,} of {count(account.begun, 'item')} {why}."
        if flagged := len(account.flags):
            warning = f"Blinding may have failed on {count(flagged, 'text')}, where the writer or its maker is named."
            yield f"{warning} {self_naming_sentence(self.findings)}".strip()
