"""What `publish`, `lookup` and `verify` print."""

import shlex
from collections.abc import Iterator

from otherhand.archive.bundle import SUMS_FILE, Lookup, Published
from otherhand.archive.codes import SECRET_FILE
from otherhand.archive.seals import LINE_ENDS_CHANGED
from otherhand.archive.verification import Verification
from otherhand.reporting.commitments import criterion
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
    on,
    tabulate,
)
from otherhand.reporting.first_screen import answer
from otherhand.reporting.framing import headline
from otherhand.reporting.numbers import count, estimate, listing, p_clause
from otherhand.reporting.registration import WITHOUT_LENGTHS, described, proof, side_by_side, some_changes
from otherhand.reporting.swap import TESTS
from otherhand.study.provenance import Reanalysis, RegisteredDocument

_MOST_PROBLEMS = 20
_ONLY_HASHED = (
    "The report's text, the texts and the judges' replies were checked only against their hashes, so compare the "
    "result above with the report. Nothing here shows that the rows came from the models named."
)
_DIFFERS = " The judges differ, but a preference for their own writing is not shown."
_REDACTED = (
    "The registration is withheld, and the bundle has a redacted copy. otherhand 0.1 wrote into it the plain hashes of "
    "your inputs, from which a reader could confirm a guess at a private text or a server's address. The copy does not "
    "match a hash that you posted. If nobody could guess your inputs, or the original is already public, publish again "
    "with --show-hashes."
)


def publication(result: Published) -> list[Block]:
    items = f"{count(result.public_items, 'public item')} and {result.private_items:,} private"
    blocks: list[Block] = [Lead(f"The bundle is in {result.directory}, with {items}.")]
    if result.private_items:
        secret = ("Private items go under codes. Keep the study's ", Code(SECRET_FILE), " to yourself: ")
        blocks.append(Paragraph((*secret, "with it, ", Code("otherhand lookup"), " finds one author's rows.")))
    if result.coded_labels:
        coded = f"Labels in {listing(result.coded_labels)} go under codes too, since only private items have them. "
        blocks.append(Paragraph((coded, "To show one, list it under ", Code("[publish] labels"), " and amend.")))
    if result.registration_redacted:
        blocks.append(Notice(_REDACTED))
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
    excluded = [Paragraph(f"It was excluded, because of {e.writer}'s text: {e.detail}") for e in result.exclusions]
    return [Lead(f"{result.item} is published as {result.published_as}."), *tabulate("Its rows", rows), *excluded]


def verification(result: Verification) -> list[Block]:
    if not result.passed:
        return _failure(result)
    if not result.documents:
        return [Lead("There is nothing to verify yet."), *map(Paragraph, result.notes)]
    hashes = {entry.file: entry.sha256 for entry in result.documents if not entry.redacted} | {SUMS_FILE: result.sha256}
    versions = result.other_version
    return [
        Lead(_outcome(result)),
        *map(Notice, result.warnings),
        Facts([*_main_results(result), *((entry.file, _when(entry)) for entry in result.documents)]),
        *([Paragraph(_other_version(result, versions))] if versions else []),
        *map(Paragraph, result.notes),
        *(side_by_side(versions) if versions else []),
        *[Paragraph(_ONLY_HASHED)] * bool(result.findings),
        Paragraph("Compare these with the hashes that the author posted:"),
        *(Command(f"{digest}  {name}") for name, digest in hashes.items() if digest),
        Paragraph(proof(result.documents)),
    ]


def _failure(result: Verification) -> list[Block]:
    problems: list[Prose] = [(Code(problem.file), f": {problem.problem}.") for problem in result.problems]
    if (left := len(problems) - _MOST_PROBLEMS) > 0:
        problems[_MOST_PROBLEMS:] = [f"And {left:,} more, which --json lists."]
    if result.intact:
        advice = "The hashes agree with the files, so the rows or the figures were changed and the hashes made again."
    elif all(problem.problem == LINE_ENDS_CHANGED for problem in result.problems):
        advice = "A Git checkout or an editor can do that, to other files too. Use a copy that is byte for byte."
    else:
        advice = "Ask the author for a complete, unchanged copy, or restore one."
    return [Lead(f"The {result.kind} does not verify."), Bullets(problems), Paragraph(advice)]


def _outcome(result: Verification) -> str:
    if result.other_version:
        return f"The {result.kind} is intact. Its figures were made by another version of the method."
    figures = f", and all {result.figures:,} stored figures were reproduced from its rows" if result.figures else ""
    return f"The {result.kind} verifies: {_files(result)} intact{figures}."


def _files(result: Verification) -> str:
    return count(result.files, "file") + f" listed in {SUMS_FILE}" * (result.kind == "bundle")


def _main_results(result: Verification) -> Iterator[tuple[str, str]]:
    """As this version works them out from the rows."""
    if primary := result.primary:
        size = f"D = {estimate(primary.estimate, primary.ci)} on {count(primary.items, 'item')}"
        test = f"{size}, {TESTS[primary.test]}, {p_clause(primary.p_value, exact=True)}"
        why = _DIFFERS * (primary.verdict == "differs") + (f" {primary.reason}" if primary.reason else "")
        yield "Primary test, recomputed", f"{test}: {primary.verdict.replace('_', ' ')}.{why}"
    elif findings := result.findings:
        told = headline(findings) if findings.bumps else answer(findings, None, ()).headline
        yield "Main result, recomputed", told
    if result.findings and (blind := result.findings.blind):
        judges = listing(f"{judge}{on(dimension)}" for dimension, names in blind.items() for judge in names)
        yield "Left out of the fit", f"Scores by {judges}, since they do not tell better texts from worse."
    for stated, found in zip(result.study.predictions if result.study else (), result.predictions, strict=True):
        yield f"Prediction {found.outcome}", f"“{found.claim}” It holds if {criterion(stated)}."


def _when(entry: RegisteredDocument) -> str:
    told = f"By its own record, written {'after judging began' if entry.judgments_existed else 'before any judgment'}."
    told += f" It records: {some_changes(entry.changes)}." * bool(entry.changes)
    return told + f" The reason given: “{entry.reason}”" * bool(entry.reason)


def _other_version(result: Verification, versions: Reanalysis) -> str:
    release = f"otherhand {versions.release}" + " (commit 16e5981)" * (versions.release == "0.1.0")
    same = all(described(pair.registered) == described(pair.now) for pair in versions.figures)
    return (
        f"All {_files(result)} are as written, {result.figures:,} counts, means and exact tests were "
        f"reproduced from the rows, and the stored verdicts agree with their own figures. {release} made the fitted "
        f"figures, and only it can reproduce them. {'None of the main results has changed. ' * same}"
        f"Some figures differ under: {listing(versions.differing, len(versions.differing))}."
    )
