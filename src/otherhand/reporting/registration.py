"""What was registered, amended, published and verified, and what a hash does and does not prove."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from otherhand.archive.bundle import SUMS_FILE, Published
from otherhand.archive.redaction import SECRET_FILE, Lookup, lengths_withheld
from otherhand.archive.verification import Verification
from otherhand.records.calls import Ending, Event
from otherhand.reporting.commitments import conflict
from otherhand.reporting.document import (
    Block,
    Bullets,
    Code,
    Command,
    Facts,
    Lead,
    Notice,
    Paragraph,
    Prose,
    Quotation,
    Section,
    Strong,
    fold_if_long,
    tabulate,
)
from otherhand.reporting.numbers import count, listing, p_clause
from otherhand.reporting.swap import TESTS
from otherhand.study.account import Account, RegisteredDocument, RegistrationStatus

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
    status = account.registration or RegistrationStatus()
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


def _entry(entry: RegisteredDocument) -> Prose:
    judged = "after judgments existed" if entry.judgments_existed else "before any judgment"
    return Code(entry.sha256), f", dated {_time(entry.written)}, {judged}."


def proof(documents: Sequence[RegisteredDocument]) -> str:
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


def receipt(directory: Path, documents: Sequence[RegisteredDocument], to_read: str | None = None) -> list[Block]:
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


def publication(result: Published) -> list[Block]:
    items = f"{count(result.public_items, 'public item')} and {result.private_items:,} private"
    blocks: list[Block] = [Lead(f"The bundle is in {result.directory}, with {items}.")]
    if result.private_items:
        secret = ("Private items go under codes. Keep the study's ", Code(SECRET_FILE), " to yourself: ")
        blocks.append(Paragraph((*secret, "with it, ", Code("otherhand lookup"), " finds one author's rows.")))
    if result.lengths_withheld:
        blocks.append(Notice(f"Lengths are withheld. {WITHOUT_LENGTHS}"))
    return [
        *blocks,
        Paragraph("This hash covers every file in it:"),
        Command(f"{result.sha256}  {SUMS_FILE}"),
        Paragraph("Anyone can check it, offline:"),
        Command(shlex.join(["otherhand", "verify", str(result.directory)])),
    ]


def looked_up(result: Lookup) -> list[Block]:
    hidden = ("item", "scale", "judge_family", "writer_family", "writer_a_family", "writer_b_family")
    rows = [
        {name: None if value is None else str(value) for name, value in row.items() if name not in hidden}
        for row in result.rows
    ]
    excluded = [Paragraph(f"It was excluded, in {e.writer}'s hand: {e.detail}") for e in result.exclusions]
    return [Lead(f"{result.item} is published as {result.published_as}."), *tabulate("Its rows", rows), *excluded]


def verification(result: Verification) -> list[Block]:
    if not result.passed:
        problems = [(Code(problem.file), f": {problem.problem}.") for problem in result.problems]
        advice = "If nobody edited these, look for a Git checkout or an editor that changed their line ends."
        return [
            Lead(f"The {result.kind} does not verify."),
            Bullets(problems[:_MOST]),
            *_more(result),
            Paragraph(advice),
        ]
    if not result.documents:
        return [Lead("There is nothing to verify yet."), *map(Paragraph, result.notes)]
    recomputed = f", and its rows give all {result.figures:,} stored values again" if result.figures else ""
    blocks: list[Block] = [Lead(f"The {result.kind} verifies: {count(result.files, 'file')} as written{recomputed}.")]
    blocks += map(Paragraph, result.notes)
    if facts := _recomputed(result):
        blocks.append(Facts(facts))
    hashes = {entry.file: entry.sha256 for entry in result.documents} | {SUMS_FILE: result.sha256}
    blocks.append(Paragraph("Compare these with the hashes that the author posted:"))
    blocks += [Command(f"{digest}  {name}") for name, digest in hashes.items() if digest]
    late = [entry.file for entry in result.documents if entry.judgments_existed]
    return [
        *blocks,
        Paragraph(proof(result.documents) + f" Written after judging began: {listing(late)}." * bool(late)),
    ]


_MOST = 20


def _more(result: Verification) -> list[Block]:
    left = len(result.problems) - _MOST
    return [Paragraph(f"And {left:,} more, which --json lists.")] if left > 0 else []


def _recomputed(result: Verification) -> list[tuple[str, str]]:
    facts = []
    if primary := result.primary:
        verdict = primary.verdict.replace("_", " ")
        facts.append(("Primary test", f"{TESTS[primary.test]}, {p_clause(primary.p_value)}: {verdict}"))
    if result.predictions:
        facts.append(("Predictions", ", ".join(prediction.outcome for prediction in result.predictions)))
    return facts
