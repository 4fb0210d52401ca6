"""What was registered and amended, how the results stand with it, and what a hash does and does not prove."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from otherhand.archive.redaction import lengths_withheld
from otherhand.records.calls import Ending
from otherhand.reporting.commitments import conflict
from otherhand.reporting.document import (
    Block,
    Cell,
    Code,
    Command,
    Facts,
    Paragraph,
    Prose,
    Quotation,
    Section,
    Strong,
    bullets,
    fold_if_long,
    tabulate,
)
from otherhand.reporting.numbers import count, estimate, listing, p_clause
from otherhand.study.account import Account
from otherhand.study.provenance import Finding, Reanalysis, RegisteredDocument, RegistrationStatus

WITHOUT_LENGTHS = (
    "They would identify the private texts. The bundle's figures therefore do not adjust for length, and may differ "
    "from those of the registered analysis, which does."
)
REDACTED = (
    "The registration here is a redacted copy, because the original's hashes could confirm a guess at a private input. "
    "The copy cannot show when the design was written; the author can show the original to a reviewer."
)
_ENDS = {"finished": "finished", "paused": "paused", "stopped": "interrupted, or stopped by an error"}
_MOST_CHANGES = 4


def registration(account: Account) -> Section:
    status = account.registration or RegistrationStatus()
    documents = status.documents
    told: list[Block] = [Paragraph(warning) for warning in warnings(account)]
    if status.reanalysis:
        told += side_by_side(status.reanalysis)
    if documents:
        told += [Facts([(entry.file, _entry(entry)) for entry in documents]), Paragraph(proof(documents))]
    if "humans" in account.side_tables:
        late = " the comparison with human ratings, which came after the run."
        told.append(Paragraph((Strong("Not registered:"), late)))
    amendments = [Section(entry.file, _amendment(entry)) for entry in documents[1:]]
    return Section("Registration", [*told, *amendments, *_runs(account)])


def warnings(account: Account) -> Iterator[Prose]:
    """What a reader must know before taking the result for a registered one, or the judges for disinterested."""
    status = account.registration or RegistrationStatus()
    if not status.documents:
        yield Strong("Not registered."), " Nothing shows that this analysis was chosen before the judgments were seen."
    elif status.unregistered:
        yield (
            Strong("Not the registered analysis."),
            f" These changes have no amendment: {some_changes(status.unregistered)}.",
        )
    elif status.reanalysis:
        yield Strong("This is a re-analysis."), f" {_reanalysed(status.reanalysis)}"
    if status.draft:
        yield "This report is in ", Code(status.draft), ". The last finished results were left as they are."
    if status.documents and status.documents[0].judgments_existed:
        yield Strong("Registered late."), " Judgments already existed when the registration was written."
    for entry in status.documents[1:]:
        if not entry.changes:
            yield Strong("The author recorded an unplanned event."), f" See {entry.file}."
        elif entry.judgments_existed:
            weighty = [c for c in entry.changes if c in entry.analysis_changes or c.startswith("Added arm ")]
            what = f" It changed what is tested or said: {some_changes(weighty)}." * bool(weighty)
            yield Strong("Amended after judging began."), f" See {entry.file}.{what}"
    if lengths_withheld(account):
        yield Strong("Lengths are withheld."), f" {WITHOUT_LENGTHS}"
    if declared := conflict(account.study):
        yield Strong("Conflict of interest."), f" {declared}"


def some_changes(changes: Sequence[str]) -> str:
    shown = [change[:1].lower() + change[1:] if " " in change.partition(":")[0] else change for change in changes]
    more = len(shown) - _MOST_CHANGES
    return "; ".join([*shown[:_MOST_CHANGES], *[f"and {more:,} more"] * (more > 0)])


def _reanalysed(reanalysis: Reanalysis) -> str:
    if not reanalysis.figures:
        return f"The study registered the methods of otherhand {reanalysis.release}, and these are later versions."
    changed = [pair for pair in reanalysis.figures if pair.registered.verdict != pair.now.verdict]
    first = (changed or reanalysis.figures)[0]
    verdicts = f"{count(len(changed), 'verdict')} changed" if changed else "No verdict changed"
    registered = f"{first.name.rstrip('.')}, as registered: {described(first.registered)}"
    return (
        f"The methods have changed since otherhand {reanalysis.release} analysed these rows. {verdicts}. {registered}."
    )


def side_by_side(reanalysis: Reanalysis) -> list[Block]:
    registered = f"As registered (otherhand {reanalysis.release})"
    rows: list[dict[str, Cell]] = [
        {"Result": pair.name, registered: described(pair.registered), "Re-analysis": described(pair.now)}
        for pair in reanalysis.figures
    ]
    methods = [f"{name} (version {then}, now {now})" for name, (then, now) in reanalysis.methods.items()]
    versions = f"otherhand's changelog says what changed in: {listing(methods, len(methods))}." if methods else ""
    corrected = "The effects' p-values and verdicts are corrected for the number tested (Holm), and intervals are not."
    note = (
        f"The rows are the same, and findings.json has the registered figures in full. {corrected} {versions}".strip()
    )
    return tabulate("Registered results beside the re-analysis", rows, note) or [Paragraph(versions)] * bool(versions)


def described(finding: Finding) -> str:
    parts = [
        estimate(finding.estimate, finding.ci) if finding.estimate is not None or finding.ci else "",
        p_clause(finding.p_value, exact=True) if finding.p_value is not None else "",
        finding.verdict_in_words,
    ]
    return ", ".join(filter(None, parts))


def _entry(entry: RegisteredDocument) -> Prose:
    judged = "after judgments existed" if entry.judgments_existed else "before any judgment"
    return Code(entry.sha256), f", dated {_time(entry.written)}, {judged}."


def proof(documents: Sequence[RegisteredDocument]) -> str:
    if documents[0].redacted:
        return REDACTED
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


def _amendment(entry: RegisteredDocument) -> list[Block]:
    label = "The reason given" if entry.changes else "What happened (no input changed)"
    return [Quotation(entry.reason or "", label), *bullets(entry.changes)]


def _runs(account: Account) -> list[Block]:
    runs: list[dict[str, Cell]] = []
    running = False
    for event in account.events:
        if event.kind == "run":
            note = "Failed calls were asked again." if event.detail.get("retry_failed") else None
            runs.append({"Began": _time(event.at), "Ended": "not recorded; it may have been killed", "Note": note})
            running = True
        elif event.kind == "review" and running:
            runs.pop()
            running = False
        elif event.kind in _ENDS and running:
            runs[-1]["Ended"], running = _ENDS[event.kind], False
    unusable = sum(n for row in account.spend for ending, n in row.endings.items() if ending != Ending.COMPLETE)
    reviewers = listing(dict.fromkeys(row.model for row in account.spend if row.stage == "review"))
    reviewed = [Paragraph(f"Before it was registered, the design was sent to {reviewers} for review.")] * bool(
        reviewers
    )
    note = f"Over all runs, {count(unusable, 'call')} gave no complete reply. Cut-off and empty ones were asked again."
    return [*reviewed, *fold_if_long(tabulate("Runs, pauses and reruns", runs, note if unusable else ""))]


def _time(stamp: str) -> str:
    return f"{stamp[:19].replace('T', ' ')} UTC"


def receipt(directory: Path, documents: Sequence[RegisteredDocument], to_read: str | None = None) -> list[Block]:
    """What `register` and `amend` print. `to_read` is a review or a draft."""
    reading: list[Block] = [Quotation(to_read)] if to_read else []
    if not documents:
        return [*reading, Paragraph("Nothing is registered yet. Change what you like, then register without --draft.")]
    newest = documents[-1]
    what = "design is registered" if len(documents) == 1 else f"{'change' if newest.changes else 'note'} is recorded"
    blocks: list[Block] = [*reading, Paragraph(f"The {what} in {directory / newest.file}. Its SHA-256:")]
    blocks += [Command(newest.sha256), *bullets(newest.changes)]
    if newest.judgments_existed:
        blocks.append(Paragraph("Judgments already existed when it was written, and the report will say so."))
    if newest.posted:
        return [*blocks, Paragraph(f"On record as posted at {listing(newest.posted)}.")]
    advice = "To prove its date, post the hash where you cannot backdate it. Then record where:"
    return [
        *blocks,
        Paragraph(advice),
        Command(shlex.join(["otherhand", "register", str(directory), "--posted", "URL"])),
    ]
