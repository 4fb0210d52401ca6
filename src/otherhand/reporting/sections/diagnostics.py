"""How each judge behaves, and who graded whom."""

from otherhand.analysis.findings import Findings
from otherhand.reporting.document import Block, Cell, Section
from otherhand.reporting.numbers import Number, decimal, percent
from otherhand.reporting.sections.blocks import fold, fold_if_long, tabulate
from otherhand.reporting.sections.units import Unit

_RELATIONS = {"self": "the same model", "sibling": "the same family", "outsider": "unrelated", "unknown": "unknown"}


def diagnostics(findings: Findings, unit: Unit) -> Section:
    result = findings.diagnostics
    raters: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Judgments": row.judgments,
            "Mean": unit.size(row.mean),
            "Leniency": unit.estimate(row.leniency),
            "Spread": unit.size(row.spread),
            "At ceiling": percent(row.ceiling_share),
            "Agreement": decimal(row.agreement),
        }
        for row in result.raters
    ]
    of_raters = (
        "Leniency is the points above the average judge on the same texts, and spread the standard deviation. "
        "Agreement is the correlation with the other judges' mean. The ceiling leaves no room for a preference."
    )
    voters: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Votes": row.judgments,
            "Ties": percent(row.tie_share),
            "First shown wins": _share(row.first_wins, row.first_wins_ci),
            "Same both ways": percent(row.consistency),
            "Agreement": decimal(row.agreement),
        }
        for row in result.voters
    ]
    of_voters = (
        "Without position bias, the text shown first would win half of the votes that are not ties. “Same both ways” "
        "is of the pairs read in both orders. Agreement is the correlation with the other judges' mean."
    )
    rates: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": row.judge,
            "Writer": row.writer,
            "Win rate": percent(row.win_rate, 2),
            "Pairs": row.pairs,
        }
        for row in result.win_rates
    ]
    tables = [
        *tabulate("How each judge uses the scale", raters, of_raters),
        *tabulate("How each judge votes", voters, of_voters),
    ]
    by_judge = fold("Win rates by judge and writer", tabulate("Win rates", rates, "A tie counts as half."))
    graded = fold("Who graded whom, and how they are related", who_graded_whom(findings, unit))
    return Section("The judges", [*fold_if_long(tables), *by_judge, *graded])


def who_graded_whom(findings: Findings, unit: Unit) -> list[Block]:
    def named(name: str) -> str:
        family = findings.families.get(name)
        return f"{name} ({family})" if family else name

    rows: list[dict[str, Cell]] = [
        {
            "Dimension": row.dimension,
            "Judge": named(row.judge),
            "Writer": named(row.writer),
            "Relation": _RELATIONS[row.relation],
            "Texts": row.texts,
            "Leaning": unit.estimate(row.points),
        }
        for row in findings.fit.leanings
    ]
    return tabulate("Who graded whom", rows)


def _share(share: float | None, ci: tuple[float, float] | None) -> Number:
    if ci is None:
        return percent(share)
    return Number(f"{percent(share)} ({percent(ci[0])} to {percent(ci[1])})", share, ci)
