"""What `publish`, `lookup` and `verify` print."""

import shlex

from otherhand.archive.bundle import SUMS_FILE, Lookup, Published
from otherhand.archive.codes import SECRET_FILE
from otherhand.archive.verification import Verification
from otherhand.reporting.document import Block, Bullets, Code, Command, Facts, Lead, Notice, Paragraph, Prose, tabulate
from otherhand.reporting.first_screen import answer
from otherhand.reporting.framing import headline
from otherhand.reporting.numbers import count, listing, p_clause
from otherhand.reporting.registration import WITHOUT_LENGTHS, proof, side_by_side
from otherhand.reporting.swap import TESTS

_MOST_PROBLEMS = 20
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
    late = [entry.file for entry in result.documents if entry.judgments_existed]
    return [
        *(_other_version(result) if result.other_version else _reproduced(result)),
        *map(Paragraph, result.notes),
        Paragraph("Compare these with the hashes that the author posted:"),
        *(Command(f"{digest}  {name}") for name, digest in hashes.items() if digest),
        Paragraph(proof(result.documents) + f" Written after judging began: {listing(late)}." * bool(late)),
    ]


def _failure(result: Verification) -> list[Block]:
    problems: list[Prose] = [(Code(problem.file), f": {problem.problem}.") for problem in result.problems]
    if (left := len(problems) - _MOST_PROBLEMS) > 0:
        problems[_MOST_PROBLEMS:] = [f"And {left:,} more, which --json lists."]
    advice = (
        "The hashes agree with the files, so the rows or the figures were changed and the hashes made again."
        if result.intact
        else "If nobody edited these, look for a Git checkout or an editor that changed their line ends."
    )
    return [Lead(f"The {result.kind} does not verify."), Bullets(problems), Paragraph(advice)]


def _reproduced(result: Verification) -> list[Block]:
    figures = f", and all {result.figures:,} stored figures were reproduced from its rows" if result.figures else ""
    facts = []
    if primary := result.primary:
        verdict = primary.verdict.replace("_", " ")
        facts.append(("Primary test", f"{TESTS[primary.test]}, {p_clause(primary.p_value)}: {verdict}"))
    elif findings := result.findings:
        compares_conditions = any(bump.ci for bump in findings.bumps)
        facts.append(
            ("Main result", headline(findings) if compares_conditions else answer(findings, None, ()).headline)
        )
    if result.predictions:
        facts.append(("Predictions", ", ".join(prediction.outcome for prediction in result.predictions)))
    lead = Lead(f"The {result.kind} verifies: {count(result.files, 'file')} intact{figures}.")
    return [lead, Facts(facts)] if facts else [lead]


def _other_version(result: Verification) -> list[Block]:
    assert result.other_version
    release, figures = result.other_version.release, result.other_version.figures
    changed = [pair.name for pair in figures if pair.registered.verdict != pair.now.verdict]
    return [
        Lead(f"The {result.kind} is intact. Its figures were made by another version of the method."),
        Paragraph(
            f"All {count(result.files, 'file')} are as written, and {result.figures:,} counts, means and exact tests "
            f"were reproduced from the rows. The fitted figures differ in this version; otherhand {release} made the "
            "stored ones, and is the release to check them with. The changelog names each release's commit."
        ),
        *[Notice(f"This version gives another verdict for: {listing(changed)}.")] * bool(changed),
        *side_by_side(result.other_version),
    ]
