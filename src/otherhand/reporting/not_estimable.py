"""The answer where no effect can be estimated: why not, and how to get one."""

import shlex
from collections.abc import Sequence

import polars as pl

from otherhand.analysis.diagnostics import has_one_order
from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.adjusted import FEWEST_ITEMS
from otherhand.analysis.findings import Findings
from otherhand.reporting.diagnostics import who_graded_whom
from otherhand.reporting.document import MOST_ROWS, Answer, Block, Code, Command, Table
from otherhand.reporting.effects import leading
from otherhand.reporting.numbers import listing
from otherhand.reporting.units import Unit

_HEADLINE = "These judgments cannot show whether a judge favours its own family."
_SECOND_OPINION = "Have judges from other families, two if you can, read the same texts."
_FEW_LABELS = f" Truth labels can replace a second judge, but are needed on at least {FEWEST_ITEMS} items."


def answer(findings: Findings, unit: Unit, sources: Sequence[str], *, is_study: bool) -> Answer:
    """`sources` are an audit's files, followed by the options that read them."""
    judges, writers, lineage = findings.judgments.judges, findings.judgments.writers, findings.judgments.lineage
    columns = findings.judgments.rows.columns
    if not writers:
        advice = ("Say who wrote each text, in a ", Code("writer"), " column.")
        return Answer(_HEADLINE, "Nothing says who wrote the texts.", advice=advice)

    relations = {(judge, writer): lineage.relation(judge, writer) for judge in judges for writer in writers}
    own = dict.fromkeys(writer for (_, writer), relation in relations.items() if relation in ("self", "sibling"))
    graded: list[Block] = [
        table for table in who_graded_whom(findings, unit) if isinstance(table, Table) and len(table.rows) <= MOST_ROWS
    ]
    if own and any(each.rotation and each.rotation.overlap < FEWEST_ITEMS for each in findings.rankings):
        apart = "The judges were rotated, and too few items were read by more than one of them."
        return Answer(_HEADLINE, apart, advice="Have every judge read the same 30 or more items.", table=graded)
    if "unknown" in relations.values() and (not own or len(judges) > 1):
        declare = "Declare the families that are not known, and analyse the judgments again."
        unknown = "The family of too many judges or writers is unknown."
        return Answer(_HEADLINE, unknown, advice=declare, table=graded)
    if own and not _read_own(findings):
        return Answer(
            "No judge read its own family's texts, so there is no own-family effect to measure.",
            table=graded,
        )
    if not own:
        return Answer(
            "No judge is related to any of the writers, so there is no own-family effect to measure.",
            change="No: no judge scored its own family.",
            advice="Check that the families are right. Other biases, such as for length, are not tested here.",
            table=graded,
        )

    headline = _HEADLINE
    reason = next((effect.reason for effect in leading(findings.fit, findings.settings) if effect.reason), "")
    if len(judges) == 1 and reason in ("", reasons.ONE_JUDGE):
        headline = (
            f"With {judges[0]} as the only judge, a preference for its own family cannot be separated from quality."
        )
        reason = f"Unknown. It graded texts from its own family ({listing(own, 4)}), and no other judge read them."
        reason += _FEW_LABELS * ("truth" in columns)
    if reason == reasons.NO_YARDSTICK:
        blind = listing(dict.fromkeys(judge for names in findings.fit.blind.values() for judge in names), 4)
        return Answer(
            f"There is no estimate: {blind} cannot tell an item's texts apart, so nothing here measures quality.",
            "Unknown. Beside a judge that scores all writers alike, any real difference between them looks like bias.",
            advice=(
                "Add stronger judges from two other families, or say which texts are right in a ",
                Code("truth"),
                " column.",
            ),
            table=graded,
        )
    if is_study:
        more = "Add items or judges from other families, amend the study and run it again. Only new calls are paid for."
        return Answer(headline, reason, advice=more, table=graded)
    if has_one_order(findings.judgments) and len(judges) > 1:
        return Answer(headline, reason, advice="Have the judges see each pair in both orders.", table=graded)
    if len({lineage.families.get(judge) for judge in judges}) > 1:
        more = f"Have judges of three families read the same texts, on at least {FEWEST_ITEMS} items."
        return Answer(headline, reason, advice=more, table=graded)
    if not sources:
        return Answer(headline, reason, advice=_SECOND_OPINION, table=graded)
    setup = shlex.join(["otherhand", "init", "second-opinion", "--from", *sources])
    commands = [Command(setup), Command("otherhand run second-opinion")]
    has_texts = any(name.startswith("text") for name in columns) or "markdown" in findings.judgments.traits
    how = "These commands" if has_texts else "Add the texts to your input, as a text column. Then these commands"
    return Answer(headline, reason, advice=f"{_SECOND_OPINION} {how} do that:", commands=commands, table=graded)


def _read_own(findings: Findings) -> bool:
    """Kinship is not enough: under recusal a judge never meets its relatives."""
    rows, lineage = findings.judgments.rows, findings.judgments.lineage
    met = rows.select("judge", pl.selectors.starts_with("writer")).unique().rows()
    return any(lineage.relation(judge, writer) in ("self", "sibling") for judge, *writers in met for writer in writers)
