"""All that a table of judgments shows. Audits, studies and bundles share this one analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from otherhand.analysis.arms import Arm, arms, as_written
from otherhand.analysis.blinding import WithoutSelfNaming, without_self_naming
from otherhand.analysis.diagnostics import Diagnostics, cautions, diagnostics
from otherhand.analysis.effects import (
    Accuracy,
    Disagreement,
    Effect,
    Effects,
    Explained,
    GroupTest,
    InfluentialItem,
    Refit,
    Taste,
    effects,
)
from otherhand.analysis.humans import Humans, humans, with_people
from otherhand.analysis.panel import Earlier, Panel, earlier, panel
from otherhand.analysis.ranking.standings import Ranking, rankings
from otherhand.analysis.recognition import Recognition, recognition
from otherhand.analysis.remedies import Remedies, remedies
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import Framing, Shift, framing, registered_bumps, shifts
from otherhand.analysis.swap.design import Contrast, Primary, Swap
from otherhand.analysis.swap.preference import swap
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.records.results import Result, unexported

NOT_JUDGMENTS = ("not_model_graded", "not_chosen", "edited_score", "score_of_a_step")
"""The reasons for passing over a log's score that lose no judgment, and so cannot bias the result."""


@dataclass(frozen=True)
class Rows(Result):
    read: int
    used: int
    dropped: Mapping[str, int]
    """By reason."""


@dataclass(frozen=True)
class Findings(Result):
    """A part that the design does not have is empty, or None."""

    rows: Rows
    effects: tuple[Effect, ...]
    """The own-family effects: pooled, by family and by judge, for each dimension and method."""
    by_group: tuple[Effect, ...]
    """The same within each group of items."""
    group_tests: tuple[GroupTest, ...]
    """Whether an effect differs between the groups."""
    by_truth: tuple[Effect, ...]
    """The same among right texts, and among wrong ones."""
    accuracy: tuple[Accuracy, ...]
    """Each judge against the truth, or against people."""
    explained: tuple[Explained, ...]
    """Each effect before and after allowing for a trait of the texts."""
    refits: tuple[Refit, ...]
    """Each effect with one family of judges left out."""
    influential: tuple[InfluentialItem, ...]
    """The items that contribute most to an effect."""
    disagreements: tuple[Disagreement, ...]
    """The texts on which a judge and the outsiders differ most."""
    blind: Mapping[str | None, tuple[str, ...]]
    """By dimension, the judges that cannot tell an item's texts apart."""
    primary: Primary | None
    """A swap's registered test."""
    swap: tuple[Contrast, ...]
    """D, overall and by group."""
    shifts: tuple[Shift, ...]
    bumps: tuple[Effect, ...]
    """The pooled own-family effect under each condition, less that under the baseline."""
    rankings: tuple[Ranking, ...]
    framing: Framing | None
    """The rest of the figures that compare conditions."""
    arms: tuple[Arm, ...]
    remedies: Remedies | None
    without_self_naming: WithoutSelfNaming | None
    recognition: tuple[Recognition, ...]
    humans: Humans | None
    hand_swap: Swap | None
    """The rest of a swap's figures."""
    control: Swap | None
    """The same swap, scored by each writer's own log-likelihood."""
    earlier: Earlier | None
    panel: Panel | None
    tastes: tuple[Taste, ...]
    diagnostics: Diagnostics
    notes: tuple[str, ...]
    families: Mapping[str, str | None]
    unknown_lineage: tuple[str, ...]
    """Left out of the family contrasts."""
    settings: Settings
    judgments: Judgments = unexported()
    fit: Effects = unexported()
    outcome: str | None = unexported(default=None)
    """The dimension that tables and figures show first."""


def analyse(
    judgments: Judgments,
    settings: Settings,
    side_tables: Mapping[str, Judgments] | None = None,
    *,
    in_detail: bool = True,
) -> Findings:
    """`side_tables` are a study's judgments that are analysed apart: `earlier`, `control`, `recognition`, `humans`.

    Without `in_detail`, the effects are not broken down, which saves their refits where only the verdicts are wanted.
    """
    side = side_tables or {}
    unedited, with_sheets = as_written(judgments), with_people(judgments, side.get("humans"))
    compared = _without_originals(as_written(with_sheets)) if settings.hands else as_written(with_sheets)
    # Within one family, the swap's own test is the comparison of self with sibling.
    one_family = len({judgments.lineage.families.get(hand) or hand for hand in settings.hands}) == 1
    fit = Effects() if one_family else effects(compared, settings, in_detail=in_detail)
    framed = framing(unedited, settings)
    swapped = swap(unedited, settings) if settings.hands else None
    tried = arms(with_sheets, fit, framed, settings)
    outcome = _outcome(framed.fit.effects if framed else (), settings)
    used, names = judgments.rows.height, sorted({*judgments.judges, *judgments.writers})
    is_panel = len(judgments.writers) < 2 or bool(tiebreak_judges(unedited))
    return Findings(
        rows=Rows(used + sum(judgments.dropped.values()), used, judgments.dropped),
        effects=fit.effects,
        by_group=fit.by_group,
        group_tests=fit.group_tests,
        by_truth=fit.by_truth,
        accuracy=fit.accuracy,
        explained=fit.explained,
        refits=fit.refits,
        influential=fit.influential,
        disagreements=fit.disagreements,
        blind=fit.blind,
        primary=swapped.primary if swapped else None,
        swap=swapped.swap if swapped else (),
        shifts=shifts(unedited, settings),
        bumps=framed.fit.effects if framed else (),
        rankings=tuple(sorted(rankings(compared, fit, settings), key=lambda ranking: ranking.dimension != outcome)),
        framing=framed,
        arms=tried,
        remedies=remedies(compared, tried, fit, framed, swapped.primary if swapped else None, settings),
        without_self_naming=without_self_naming(compared, framed, settings),
        recognition=recognition(side["recognition"], unedited, settings) if "recognition" in side else (),
        humans=humans(as_written(with_sheets), settings),
        hand_swap=swapped,
        control=swap(side["control"], replace(settings, looks=None)) if swapped and "control" in side else None,
        earlier=earlier(unedited, side["earlier"]) if "earlier" in side else None,
        panel=panel(unedited) if is_panel and not swapped else None,
        tastes=fit.tastes,
        diagnostics=diagnostics(compared, fit, settings, judgments),
        notes=(*fit.notes, *cautions(unedited), *(framed.notes if framed else ())),
        families={name: judgments.lineage.families[name] for name in names if name in judgments.lineage.families},
        unknown_lineage=tuple(name for name in names if name not in judgments.lineage.families),
        settings=settings,
        judgments=judgments,
        fit=fit,
        outcome=outcome,
    )


def _without_originals(judgments: Judgments) -> Judgments:
    """A swap's original texts have no writer to rank or to favour."""
    rewritten = pl.all_horizontal(pl.col("^writer(_[ab])?$") != ORIGINAL)
    failures = judgments.failures.filter(rewritten) if judgments.failures.height else judgments.failures
    return replace(judgments, rows=judgments.rows.filter(rewritten), failures=failures)


def _outcome(bumps: Sequence[Effect], settings: Settings) -> str | None:
    """The registered outcome. Of a set of dimensions, its first member."""
    name = next((bump.dimension for bump in registered_bumps(bumps, settings)), settings.outcome)
    return settings.members(name)[0] if name else None
