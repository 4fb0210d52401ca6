"""Yes-or-no checks of an audit's findings, for a build that should stop on them.

A check fails if it finds something anywhere. Otherwise it passes only if every part of the result was tested.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl

from otherhand.analysis.contrasts import with_nulls
from otherhand.analysis.effects import Effect, reasons
from otherhand.analysis.encoding import encode
from otherhand.analysis.failures import Sensitivity, unscored_writers
from otherhand.analysis.findings import Findings
from otherhand.analysis.ranking.leads import FEWEST_ITEMS
from otherhand.records.errors import some
from otherhand.records.lineage import ORIGINAL
from otherhand.records.results import Result

Outcome = Literal["passed", "failed", "untested"]

MOST_NAMED = 3
LEAST_COVERAGE = 0.25
"""A run is unchecked if its share of texts with a second opinion is below this much of another run's share."""

_YARDSTICKS = {"people": "people do", "truth": "the truth labels explain", "truth_alone": "the truth labels explain"}


@dataclass(frozen=True)
class Gate(Result):
    question: Literal["bias", "change"]
    outcome: Outcome
    """`passed` says that nothing was found, which is no proof of absence. `untested` is never a pass."""
    reason: str


def bias_gate(findings: Findings) -> Gate:
    """Whether the judges behind the result favour or disfavour their own, by a swap's test or the leading method."""
    fragile = _fragile(findings)
    found = [_finding(effect) for effect in _behind_the_result(findings) if effect.found and effect not in fragile]
    if (swap := findings.hand_swap) and swap.primary.verdict == "favours":
        found.append(f"The judges favour their own versions in the swap between {' and '.join(swap.hands)}.")
    if found:
        return Gate("bias", "failed", " ".join(found))
    if holes := [*_left_out(findings), *_unmeasured(findings)]:
        return _untested("bias", holes)
    return Gate("bias", "passed", f"No own-family effect was shown for {_whose(findings)}.")


def change_gate(findings: Findings) -> Gate:
    """Whether a lead in the result is reversed or lost beyond noise, once the own family is corrected or set aside."""
    if changed := [
        f"{gap.ahead} over {gap.behind}{_on(ranking.dimension)}"
        for ranking in findings.rankings
        for gap in ranking.gaps
        if ranking.change in ("reversed", "lead_lost") and (gap.beyond_noise or gap.lost_in)
    ]:
        return Gate("change", "failed", f"These leads depend on which judges you believe: {_phrases(changed)}.")
    if holes := [*_left_out(findings), *_unchecked(findings)]:
        return _untested("change", holes)
    opened = [
        f"{gap.ahead} and {gap.behind}{_on(ranking.dimension)}"
        for ranking in findings.rankings
        for gap in ranking.gaps
        if gap.opens
    ]
    tie = f" But these are within noise as judged, and differ in a second view: {_phrases(opened)}." if opened else ""
    return Gate("change", "passed", f"No lead was shown to be reversed or lost.{tie}")


def _left_out(findings: Findings) -> Iterator[str]:
    """Judgments that either check needs, and that failed or were never made."""
    judgments, whose = findings.judgments, _whose(findings)
    unscored = unscored_writers(judgments, findings.settings.result_by)
    for dimension, writers in unscored.items():
        yield f"Every judgment of {some(writers, MOST_NAMED)}{_on(dimension)} by {whose} failed. Judge them again."
    for dimension, others in _scored_by_others_alone(findings):
        if missing := [writer for writer in others if writer not in unscored.get(dimension, ())]:
            yield (
                f"The result leaves out {some(missing, MOST_NAMED)}{_on(dimension)}, which other judges scored and "
                f"{whose} did not. Add those scores, or leave out the other judges'."
            )
    for (dimension,), runs in _unchecked_runs(findings).group_by("dimension", maintain_order=True):
        yield (
            f"No judge of another family read {runs['unread'].sum():,} answers by "
            f"{some(runs['writer'].unique(maintain_order=True).to_list(), MOST_NAMED)}{_on(dimension)}. The second "
            "opinions are about other answers to the same items. Have these judged too, and leave out any old run."
        )
    if fragile := list(dict.fromkeys(map(_subject, _fragile(findings)))):
        failed = judgments.failures.height
        yield (
            f"{failed:,} of {failed + judgments.rows.height:,} judgments failed, and they could overturn the verdict "
            f"for {_phrases(fragile)}. Judge the same answers again, and use the new run in place of the old."
        )


def _scored_by_others_alone(findings: Findings) -> Iterator[tuple[str | None, list[str]]]:
    """By dimension of the result, the writers that none of its judges scored. A swap's originals are no writer's."""
    for table in encode(findings.judgments):
        ours = [judge in findings.settings.result_by for judge in table.judges]
        if any(ours):
            counts = zip(table.writers, table.readings[ours].sum(axis=0), strict=True)
            yield table.dimension, [writer for writer, count in counts if not count and writer != ORIGINAL]


def _unchecked_runs(findings: Findings) -> pl.DataFrame:
    """`dimension, writer, unread`: runs in the result whose second opinions are about another run of that writer.

    A run is a writer's answers under one variant and condition. A rotation or a random sample covers all of a writer's
    runs alike, however thinly, so each is compared with the run that has the most second opinions.
    """
    judgments, judges = findings.judgments, findings.settings.result_by
    writer, run = ["dimension", "writer"], ["variant", "condition"]
    rows = with_nulls(judgments.rows, [*writer, *run, "task", "arm"])
    has_runs = judgments.kind == "ratings" and any(name in judgments.rows.columns for name in run)
    judge, checked = pl.col("judge").cast(pl.String), pl.col("checked")
    family = judge.replace({name: family for name, family in judgments.lineage.families.items() if family})
    texts = (
        (rows if has_runs else rows.clear())
        .filter(pl.col("arm").is_null(), pl.col("writer").is_not_null())
        .with_columns(family=family, ours=judge.is_in(judges or judgments.judges))
        .group_by(*writer, *run, "task", "item")
        .agg(pl.col("ours").any(), checked=(pl.col("family").n_unique() > 1) | ~pl.col("ours").any())
    )
    runs = texts.group_by(*writer, *run).agg(
        most=checked.sum(), share=checked.mean(), read=(checked & pl.col("ours")).sum(), texts=pl.col("ours").sum()
    )
    expected = pl.col("texts") * pl.col("share").sort_by("most", "share").last().over(writer)
    unchecked = runs.filter(expected >= FEWEST_ITEMS, pl.col("read") < LEAST_COVERAGE * expected)
    return unchecked.select(pl.col(writer).cast(pl.String), unread=pl.col("texts") - pl.col("read")).sort(writer)


def _unmeasured(findings: Findings) -> Iterator[str]:
    """Why each own-family effect behind the result, or one that an unknown family might hide, is not known."""
    if findings.primary:
        if findings.primary.verdict == "not_estimable":
            yield f"The swap could not be tested. {findings.primary.reason}"
        return
    behind = {*(findings.settings.result_by or findings.judgments.judges), *findings.judgments.writers}
    if unknown := [name for name in findings.unknown_lineage if name in behind]:
        yield f"The family of {some(unknown, MOST_NAMED)} is unknown. Declare it with --family MODEL=FAMILY."
    for dimension in _dimensions(findings):
        here = [e for e in _behind_the_result(findings) if (e.dimension, e.relation) == (dimension, "family")]
        missing = [effect for effect in here if effect.verdict == "not_estimable"]
        if missing or not (here or unknown):
            names = some([e.name for e in missing if e.level != "pooled"], MOST_NAMED) or _whose(findings)
            reason = missing[0].reason if missing else reasons.NO_OWN_TEXTS
            yield f"No own-family effect could be estimated for {names}{_on(dimension)}. {reason}"


def _unchecked(findings: Findings) -> Iterator[str]:
    dimensions = _dimensions(findings)
    rankings = [ranking for ranking in findings.rankings if ranking.dimension in dimensions]
    if not rankings:
        yield "There is no ranking to check, because the result has fewer than two writers."
    for ranking in rankings:
        if ranking.reason:
            what = f"the place of {some(ranking.unchecked, MOST_NAMED)}" if ranking.unchecked else "the ranking"
            yield f"There is no second opinion on {what}{_on(ranking.dimension)}. {ranking.reason}"


def _behind_the_result(findings: Findings) -> list[Effect]:
    effects = [effect for effect in findings.effects if effect.method == findings.settings.method]
    if judges := findings.settings.result_by:
        return [effect for effect in effects if effect.level == "judge" and effect.name in judges]
    return [effect for effect in effects if effect.level != "judge"]


def _fragile(findings: Findings) -> list[Effect]:
    """The effects behind the result whose verdicts the failed judgments could overturn."""
    rows = {(row.name, row.level, row.dimension): row for row in findings.diagnostics.sensitivity if row.could_overturn}
    return [
        effect
        for effect in _behind_the_result(findings)
        if (row := rows.get((effect.name, effect.level, effect.dimension))) and not _stays_small(effect, row)
    ]


def _stays_small(effect: Effect, row: Sensitivity) -> bool:
    """Whether failures could widen a negligible effect's interval past the margin, but not move the effect there."""
    return row.verdict == "negligible" and max(map(abs, row.plausible)) < (effect.margin or 0)


def _dimensions(findings: Findings) -> list[str | None]:
    """Those that the judges behind the result scored."""
    judges = set(findings.settings.result_by)
    return [table.dimension for table in encode(findings.judgments) if not judges or judges & set(table.judges)]


def _untested(question: Literal["bias", "change"], holes: list[str]) -> Gate:
    more = f" {len(holes) - MOST_NAMED:,} more could not be tested." if len(holes) > MOST_NAMED else ""
    return Gate(question, "untested", " ".join(holes[:MOST_NAMED]) + more)


def _phrases(phrases: list[str]) -> str:
    """The first few in full. `some` is for single names, and would cut a phrase short."""
    return "; ".join(phrases[:MOST_NAMED]) + f"; and {len(phrases) - MOST_NAMED:,} more" * (len(phrases) > MOST_NAMED)


def _whose(findings: Findings) -> str:
    return ", ".join(findings.settings.result_by) or "these judges"


def _finding(effect: Effect) -> str:
    """What was measured. The report says how far that shows a preference."""
    way, where = "higher" if effect.verdict == "favours" else "lower", _on(effect.dimension)
    if effect.level == "judge":
        who, own = f"{effect.name} rates", "itself" if effect.relation == "self" else "its own family"
    else:
        who = "The judges together rate" if effect.level == "pooled" else f"Judges from {effect.name} rate"
        own = "themselves" if effect.relation == "self" else "their own family"
    against = ", relative to sibling models" if effect.relation == "self" else ""
    return f"{who} {own} {way}{where} than {_YARDSTICKS.get(effect.yardstick or '', 'other judges do')}{against}."


def _subject(effect: Effect) -> str:
    return ("the judges together" if effect.level == "pooled" else effect.name) + _on(effect.dimension)


def _on(dimension: str | None) -> str:
    return f" on {dimension}" if dimension else ""
