"""What `verify` prints."""

from otherhand.publishing.bundle import SUMS_FILE
from otherhand.publishing.verification import Verification
from otherhand.reporting.document import Block, Bullets, Code, Command, Facts, Lead, Paragraph
from otherhand.reporting.numbers import count, listing, p_clause
from otherhand.reporting.sections.registration import proof
from otherhand.reporting.sections.swap import TESTS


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
