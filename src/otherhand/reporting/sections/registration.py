"""What was registered, what was changed, and what a hash does and does not prove."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from otherhand.pipeline.account import Account
from otherhand.publishing.redaction import lengths_withheld
from otherhand.records.calls import Ending, Event
from otherhand.registration.status import Entry, Status
from otherhand.reporting.document import (
    Block,
    Bullets,
    Code,
    Command,
    Facts,
    Paragraph,
    Prose,
    Quotation,
    Section,
    Strong,
)
from otherhand.reporting.numbers import count, listing
from otherhand.reporting.sections.blocks import fold_if_long, tabulate
from otherhand.reporting.sections.commitments import conflict

_ANALYSIS = ("analysis.", "predictions", "outcomes", "sample.", "seed", "judge.judges", "rewrite.writers")
WITHOUT_LENGTHS = (
    "They would identify the private texts. The bundle's figures therefore make no allowance for a judge's liking for "
    "length, and may differ from those of the registered analysis, which does."
)
_ENDS = {"finished": "finished", "paused": "paused", "stopped": "interrupted, or stopped by an error"}


def registration(account: Account) -> Section:
    documents = account.registration.documents if account.registration else ()
    told: list[Block] = [Paragraph(warning) for warning in warnings(account)]
    if documents:
        told += [Facts([(entry.file, _entry(entry)) for entry in documents]), Paragraph(proof(documents))]
    if "humans" in account.side_tables:
        told.append(
            Paragraph((Strong("Not registered:"), " the comparison with human ratings, which came after the run."))
        )
    amendments = [Section(entry.file, _amendment(entry)) for entry in documents[1:]]
    return Section("Registration", [*told, *amendments, *_runs(account)])


def warnings(account: Account) -> Iterator[Prose]:
    """What a reader must know before taking the result for a registered one, or the judges for disinterested."""
    status = account.registration or Status()
    if not status.documents:
        yield Strong("Not registered."), " Nothing shows that this analysis was chosen before the judgments were seen."
    elif status.unregistered:
        yield Strong("Not the registered analysis."), f" Changed with no amendment: {listing(status.unregistered, 8)}."
    if status.documents and status.documents[0].judgments_existed:
        yield Strong("Registered late."), " Judgments already existed when the registration was written."
    for entry in status.documents[1:]:
        if entry.judgments_existed:
            analysis = [change for change in entry.changes if change.startswith(_ANALYSIS)]
            what = f" It changed what was to be tested or said: {listing(analysis, 4)}." if analysis else ""
            yield Strong("Amended after judging began."), f" See {entry.file}.{what}"
    if lengths_withheld(account):
        yield Strong("Lengths are withheld."), f" {WITHOUT_LENGTHS}"
    if declared := conflict(account.study):
        yield Strong("Conflict of interest."), f" {declared}"


def _entry(entry: Entry) -> Prose:
    judged = "after judgments existed" if entry.judgments_existed else "before any judgment"
    return Code(entry.sha256), f", dated {_time(entry.written)}, {judged}."


def proof(documents: Sequence[Entry]) -> str:
    limit = (
        "A hash shows that a file has not changed since the hash was taken. It shows when the file was written only if "
        "it was posted where the author cannot backdate it; the dates here are from the author's own clock."
    )
    posted = [f"for {entry.file} at {listing(entry.posted)}" for entry in documents if entry.posted]
    if not posted:
        return f"{limit} No posting is on record, so nothing here proves that the design came before the results."
    unposted = [entry.file for entry in documents if not entry.posted]
    rest = f" None is on record for {listing(unposted)}." if unposted else ""
    return f"{limit} The author says that the hash was posted {'; '.join(posted)}. Check it and its date there.{rest}"


def _amendment(entry: Entry) -> list[Block]:
    return [Quotation(entry.reason or "", "The reason given"), Bullets([(Code(change),) for change in entry.changes])]


def _runs(account: Account) -> list[Block]:
    runs: list[dict[str, str]] = []
    for event in account.events:
        if event.kind == "run":
            runs.append({"Began": _time(event.at), "Ended": "with no record, as when killed", "Note": _note(event)})
        elif event.kind in _ENDS and runs:
            runs[-1]["Ended"] = _ENDS[event.kind]
    unusable = sum(n for row in account.spend for ending, n in row.endings.items() if ending != Ending.COMPLETE)
    note = f"Over all of them, {count(unusable, 'call')} gave no complete reply. Cut and empty ones were asked again."
    rows = [{name: value or None for name, value in run.items()} for run in runs]
    return fold_if_long(tabulate("Runs, pauses and reruns", rows, note if unusable else ""))


def _note(run: Event) -> str:
    return "Calls that had been given up were asked again." if run.detail.get("retry_failed") else ""


def _time(stamp: str) -> str:
    return f"{stamp[:19].replace('T', ' ')} UTC"


def receipt(directory: Path, documents: Sequence[Entry], to_read: str | None = None) -> list[Block]:
    """What `register` and `amend` print. `to_read` is a review or a draft."""
    reading: list[Block] = [Quotation(to_read)] if to_read else []
    if not documents:
        return [*reading, Paragraph("Nothing is frozen. Change what you like, then register without --draft.")]
    newest = documents[-1]
    blocks: list[Block] = [*reading, Paragraph(f"The design is frozen in {directory / newest.file}. Its SHA-256:")]
    blocks += [Command(newest.sha256), *([Bullets(newest.changes)] if newest.changes else [])]
    if newest.judgments_existed:
        blocks.append(Paragraph("Judgments already existed when it was written, and the report will say so."))
    if newest.posted:
        return [*blocks, Paragraph(f"On record as posted at {listing(newest.posted)}.")]
    advice = "A hash proves nothing about time until you post it where you cannot backdate it. Then record where:"
    return [
        *blocks,
        Paragraph(advice),
        Command(shlex.join(["otherhand", "register", str(directory), "--posted", "URL"])),
    ]
