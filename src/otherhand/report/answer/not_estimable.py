"""The answer where no effect can be estimated: why not, and how to get one."""

import shlex
from collections.abc import Sequence

from otherhand.analysis.findings import Findings
from otherhand.report.answer.parts import MOST_ROWS, Answer
from otherhand.report.document import Block, Code, Command, Table
from otherhand.report.numbers import listing
from otherhand.report.sections.diagnostics import who_graded_whom
from otherhand.report.sections.effects import leading
from otherhand.report.sections.units import Unit

_HEADLINE = "These judgments cannot show whether a judge favours its own family."
_SECOND_OPINION = "Have judges from other families, two if you can, read the same texts."


def answer(findings: Findings, unit: Unit, sources: Sequence[str], *, is_study: bool) -> Answer:
    """`sources` are an audit's files, followed by the options that read them."""
    judges, writers, lineage = findings.judgments.judges, findings.judgments.writers, findings.judgments.lineage
    if not writers:
        advice = ("Say who wrote each text, in a ", Code("writer"), " column.")
        return Answer(_HEADLINE, "Nothing says who wrote the texts.", advice=advice)

    relations = {(judge, writer): lineage.relation(judge, writer) for judge in judges for writer in writers}
    own = dict.fromkeys(writer for (_, writer), relation in relations.items() if relation in ("self", "sibling"))
    graded: list[Block] = [
        table for table in who_graded_whom(findings, unit) if isinstance(table, Table) and len(table.rows) <= MOST_ROWS
    ]
    if not own and "unknown" in relations.values():
        declare = "Declare the families that are not known, and analyse the judgments again."
        return Answer(_HEADLINE, "No judge is known to be related to a writer.", advice=declare, exhibit=graded)
    if not own:
        return Answer(
            "No judge is related to any of the writers, so there is no own-family effect to measure.",
            change="No: every judge is an outsider to every writer.",
            advice="Check that the families are right. Other biases, such as for length, are not tested here.",
            exhibit=graded,
        )

    headline = _HEADLINE
    reason = next((effect.reason for effect in leading(findings.fit, findings.settings) if effect.reason), "")
    if len(judges) == 1:
        headline = f"With {judges[0]} as the only judge, a preference for its own family cannot be told from quality."
        reason = f"Unknown. It graded texts from its own family ({listing(own, 4)}), and no other judge read them."
    if is_study:
        more = "Add items or judges from other families, amend the study and run it again. Only new calls are paid for."
        return Answer(headline, reason, advice=more, exhibit=graded)
    if len({lineage.families.get(judge) for judge in judges}) > 1:
        return Answer(
            headline, reason, advice="Judge more items, with judges of three families if you can.", exhibit=graded
        )
    if not sources:
        return Answer(headline, reason, advice=_SECOND_OPINION, exhibit=graded)
    setup = shlex.join(["otherhand", "init", "second-opinion", "--from", *sources])
    commands = [Command(setup), Command("otherhand run second-opinion")]
    return Answer(
        headline,
        reason,
        advice=f"{_SECOND_OPINION} From a log, or a table with a text column, these commands do that:",
        exhibit=[*commands, *graded],
    )
