"""The writers' ranking in each view, and whether the choice of judges changes it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from otherhand.analysis.effects import Effects, reasons
from otherhand.analysis.encoding import UNKNOWN, Encoded, encode, signed
from otherhand.analysis.failures import unscored_writers
from otherhand.analysis.inference import Mask
from otherhand.analysis.ranking.fewest_judges import FewestJudges, by_position, fewest_judges
from otherhand.analysis.ranking.intervals import Intervals
from otherhand.analysis.ranking.leads import FEWEST_ITEMS, CommonOutsiders, Gap, Leads, View, by_family, on_shared_items
from otherhand.analysis.ranking.nearest_truth import AgainstTruth, against_truth
from otherhand.analysis.ranking.places import Limits, Place, limits_of, places
from otherhand.analysis.ranking.rotated import Rotation, rotation
from otherhand.analysis.ranking.scores import ScoreFit
from otherhand.analysis.ranking.views import (
    Unit,
    corrected_score,
    correction_places,
    discerning,
    in_cells,
    outsiders_failed,
    views_of,
)
from otherhand.analysis.settings import Settings
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.errors import some
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.records.results import Result, Verdict

Change = Literal["reversed", "lead_lost", "unclear", "none", "untested"]

MOST_REFITS, MOST_REFITTED_ROWS = 40, 2_000_000
"""For gaps on shared items, which take a refit each."""


@dataclass(frozen=True)
class Standing(Result):
    """One writer in each view. A view that cannot place it is None."""

    writer: str
    items: int
    as_judged: Place
    corrected: Place | None
    outsiders: Place | None
    rely_on: tuple[str, ...]
    """Its judges that are known to be outsiders, or whose family's effect is negligible."""
    set_aside: tuple[str, ...]
    """Its other judges: its own family's, those of unknown family, and those that cannot tell texts apart."""
    linked_set: int = 1
    """Writers in different sets share no item, judge or opponent, even through others, and cannot be compared."""
    truth: Place | None = None
    """By the `truth` column, or else by people's judgments."""


@dataclass(frozen=True)
class Ranking(Result):
    dimension: str | None
    unit: Unit
    standings: tuple[Standing, ...]
    """Best first as judged, one linked set after another."""
    gaps: tuple[Gap, ...]
    """Between neighbours as judged, and between any two writers whose order changes or whose lead is lost."""
    notes: tuple[str, ...]
    judged_by: tuple[str, ...] = ()
    """Whose scores the views as judged and corrected rest on, if not everyone's."""
    change: Change = "untested"
    """`none` only where intervals exclude any change that matters; `unclear` where they do not."""
    leads: int = 0
    """The pairs of writers with a significant lead as judged."""
    leads_checked: int = 0
    """Those of them on which a second view has a gap."""
    leads_held: int = 0
    """Those of them that are `settled`."""
    outsiders_share: float = 0.0
    """Of the judgments behind the result, those by a judge outside the family of each text that it read."""
    opponent: str | None = None
    """The baseline that is in every vote. Win rates are against it, or if None against the field."""
    lower_is_better: bool = False
    recusal: bool = False
    """No judge read its own family, so the writers had different judges and the outsiders' view is the one to use."""
    rotation: Rotation | None = None
    fewest_judges: FewestJudges | None = None
    against_truth: AgainstTruth | None = None
    unequal_items: bool = False
    """The writers answered different items or conditions, so their ratings are adjusted and are not the plain means."""
    unchecked: tuple[str, ...] = ()
    """The writers that have a significant lead, or are behind in one, and that no second view could check."""
    reason: str | None = None
    """With `unchecked` writers, or where `change` is `untested`: why, and what would help."""
    unscored: tuple[str, ...] = ()
    """The writers that are missing because every judgment of them, by the judges behind the result, failed."""


def rankings(judgments: Judgments, effects: Effects, settings: Settings) -> tuple[Ranking, ...]:
    """One for each dimension with two or more writers. Tie-breakers are left out, and so are people beside models."""
    if len(judgments.writers) < 2:
        return ()
    people = judgments.people if judgments.people != judgments.judges else []
    tiebreakers = tiebreak_judges(judgments)
    reasons = (("read only disputed texts", tiebreakers), ("is not a model", people))
    notes = [f"{name} {reason}, and is not counted in the scores." for reason, names in reasons for name in names]
    found, unscored = [], unscored_writers(judgments, settings.result_by)
    for whole in encode(judgments):
        # A swap's originals are what the writers rewrote, and no writer's work.
        written = ~np.isin(whole.writers, [ORIGINAL] if settings.hands else [])
        counted = np.outer(~np.isin(whole.judges, tiebreakers + people), written)
        table = whole if counted.all() else whole.where(in_cells(whole, counted))
        if np.count_nonzero(table.readings.sum(axis=0)) > 1:
            by_people = whole.by(people) if set(people) & set(whole.judges) else None
            dimension = _Dimension(table, limits_of(whole, judgments), judgments, effects, settings)
            found += dimension.ranking(by_people, notes, unscored.get(table.dimension, ()))
    return tuple(found)


def corrected_scores(judgments: Judgments, effects: Effects) -> pl.DataFrame:
    """The rows with a column `corrected`, null for an own-family judgment whose effect is not estimable.

    Corrected scores are for averaging: one of them may lie between the scale's steps, or beyond its ends.
    """
    rows, corrected = judgments.rows, np.empty(judgments.rows.height)
    for table in encode(judgments):
        unknown = (table.own & (correction_places(table, effects) < 0)).astype(float)
        blank = signed([unknown[table.judge, side] for side in table.sides]) != 0
        here = rows["dimension"].eq_missing(table.dimension).to_numpy() if "dimension" in rows.columns else slice(None)
        corrected[here] = np.where(blank, np.nan, corrected_score(table, effects))
    return rows.with_columns(pl.Series("corrected", corrected, nan_to_null=True))


class _Dimension:
    def __init__(
        self, table: Encoded, limits: Limits, judgments: Judgments, effects: Effects, settings: Settings
    ) -> None:
        self.table, self.effects, self.settings = table, effects, settings
        self.limits = limits
        self.rotation, self.discerning = rotation(table), discerning(table, effects)
        ordered, rotated = judgments.lists is None, self.rotation is not None
        self.by_position = by_position(table) & ordered
        self.panel = views_of(table, ordered=ordered, rotated=rotated, alpha=settings.alpha)
        self.result = self.panel.on(table.by(settings.result_by))
        self.judged = Intervals(self.result.as_judged, settings.alpha)
        # Filled in from the own family's scores, a view by outsiders would rest on just the scores that are in doubt.
        common = replace(effects, standings=()) if outsiders_failed(table, judgments) else effects
        fits: dict[View, ScoreFit | None] = {
            "corrected": self.result.corrected(effects),
            "outsiders": self._in_one_piece(self.panel.by_outsiders(common)),
        }
        self.others = {name: Intervals(fit, settings.alpha) for name, fit in fits.items() if fit}
        values, linked = self.judged.fit.values, self.judged.fit.linked
        order = np.lexsort((-values.round(9), linked, -np.bincount(linked)[linked]))
        self.order = order[~np.isnan(values[order])]
        self.at_risk: Mask = np.asarray(((self.result.table.readings > 0) & ~table.outside).any(axis=0))
        """(writers,) Whether any judge behind the result is not known to be outside its family."""
        self.enough = self.judged.fit.errors.items[: len(values)] >= FEWEST_ITEMS

    def ranking(self, by_people: Encoded | None, notes: list[str], unscored: tuple[str, ...]) -> list[Ranking]:
        table, result, settings = self.table, self.result.table, self.settings
        if len(self.order) < 2:
            return []
        pooled = (e for e in self.effects.effects if (e.dimension, e.level) == (table.dimension, "pooled"))
        margin = settings.margin or next((effect.margin for effect in pooled if effect.margin), 0.0)
        leads = Leads(self.judged, self.others, by_family(self.panel, self.discerning), self.order, margin)
        refits = min(MOST_REFITS, 1 + MOST_REFITTED_ROWS // len(table.score))
        # The corrected view cannot account for a judge of unknown family.
        if table.rival is not None and table.of_known_family(table.judges)[result.readings.any(axis=1)].all():
            leads.check_sharpness(CommonOutsiders(self.panel, self.discerning, settings.alpha, refits).reverse)
        leads.check_on_shared_items(
            partial(on_shared_items, self.result, self.panel, self.effects, settings.alpha), refits
        )
        labelled = self.panel.by_truth()
        fit = labelled or (by_people and self.panel.on(by_people).as_judged)
        truth = Intervals(fit, settings.alpha) if fit else None
        views: dict[View, Intervals] = {"as_judged": self.judged, **self.others}
        labels = table.numbers("truth") if labelled and table.rival is None else None
        truth_limits = self.limits if labels is None else Limits.of(labels)
        change, unchecked = self._change(leads), self._unchecked(leads)
        biased = self._in_families("favours", "disfavours")
        fewest = None
        if not self.rotation:
            fewest = fewest_judges(self.panel, biased, self.by_position, margin, settings.alpha, settings.seed)
        # With one row an item, every item has one judge, whether or not the judges took turns.
        turns = self.rotation if self.rotation and self.rotation.items < len(table.score) else None
        ranking = Ranking(
            table.dimension,
            self.panel.unit,
            tuple(self._standings(truth, truth_limits)),
            leads.gaps(table.writers, self.result.items_in_common),
            (*notes, *self._caveats(leads, unscored), *self._held(truth, truth_limits)),
            judged_by=() if result is table else tuple(np.compress(result.readings.any(axis=1), table.judges).tolist()),
            change=change,
            leads=int(self.judged.clear.sum()),
            leads_checked=int((self.judged.clear & leads.compared).sum()),
            leads_held=int((self.judged.clear & leads.settled).sum()),
            outsiders_share=float(in_cells(result, table.outside & self.discerning[:, None]).mean()),
            opponent=self.panel.opponent,
            lower_is_better=self.limits.sign < 0,
            recusal=settings.recusal or self._recused(),
            rotation=turns,
            fewest_judges=fewest,
            against_truth=against_truth(views, truth, "truth" if labelled else "people") if truth else None,
            unequal_items=self.result.unequal_items,
            unchecked=tuple(table.writers[writer] for writer in self.order if unchecked[writer]),
            reason=self._why_not(unchecked) if unchecked.any() or change == "untested" else None,
            unscored=unscored,
        )
        return [ranking]

    def _in_one_piece(self, fit: ScoreFit | None) -> ScoreFit | None:
        """Within each set as judged, the largest that this view links. None unless that is most of those it read."""
        if fit is None:
            return None
        judged, read = self.judged.fit.linked, ~np.isnan(fit.values)
        together = (fit.linked[:, None] == fit.linked) & (judged[:, None] == judged) & read & read[:, None]
        largest = ((judged[:, None] == judged) * together.sum(axis=1)).argmax(axis=1)
        placed = together[np.arange(len(read)), largest] & (together.sum(axis=1) > 1)
        return fit.placing(placed) if 2 * placed.sum() > read.sum() else None

    def _change(self, leads: Leads) -> Change:
        at_risk, enough = self.at_risk, np.outer(self.enough, self.enough)
        if (leads.firm & enough).any():
            return "reversed"
        if (leads.any_lost & enough).any():
            return "lead_lost"
        if not at_risk.any() and leads.pairs.any() and not self._judges_differ():
            return "none"
        if not (leads.compared & enough & ((at_risk[:, None] | at_risk) | ~at_risk.any())).any():
            return "untested"
        return "none" if (leads.settled & enough)[leads.pairs].all() else "unclear"

    def _unchecked(self, leads: Leads) -> Mask:
        """(writers,) For each significant lead that could be biased and was not checked, the side that lacks data."""
        missed = self.judged.clear & (self.at_risk[:, None] | self.at_risk)
        missed &= ~(leads.compared & np.outer(self.enough, self.enough))
        placed = np.any([np.zeros_like(self.enough), *(~np.isnan(v.fit.values) for v in self.others.values())], axis=0)
        lacking = ~(placed & self.enough)
        missed |= missed.T
        return np.asarray((missed & (lacking[:, None] | ~lacking)).any(axis=1))

    def _why_not(self, unchecked: Mask) -> str:
        table, writers = self.table, np.flatnonzero(unchecked) if unchecked.any() else self.order
        judges = table.readings.sum(axis=1) > 0
        if (
            not table.of_known_family(table.writers)[writers].all()
            or not table.of_known_family(table.judges)[judges].all()
        ):
            return "A judge's or a writer's family is unknown. Declare it with --family MODEL=FAMILY."
        if len(set(table.families[0][judges])) == 1:
            return "No judge of another family read the texts. Have them judged by models of two other families."
        if not self.enough[writers].all():
            return f"A writer needs at least {FEWEST_ITEMS} items in common with the others."
        if len(set(table.families[0][judges & self.discerning])) < 2:
            return reasons.NO_YARDSTICK
        return "No outside judge links these writers to the others. Add a judge whose family wrote none of the texts."

    def _recused(self) -> bool:
        """Whether the judges have relatives among the writers, and left those to other judges."""
        read = self.result.table.readings > 0
        skipped = self.table.own[np.ix_(read.any(axis=1), read.any(axis=0))].any()
        return bool(skipped and self.table.outside[read].all() and "outsiders" in self.others and self._judges_differ())

    def _judges_differ(self) -> bool:
        """Whether the mix of judges behind the result differs much from writer to writer."""
        readings = self.result.table.readings[:, self.order]
        panels = readings / readings.sum(axis=0)
        return bool(np.abs(panels - panels.mean(axis=1, keepdims=True)).sum(axis=0).max() > 0.2)

    def _standings(self, truth: Intervals | None, truth_limits: Limits) -> Iterator[Standing]:
        table, linked = self.table, self.judged.fit.linked
        judged = places(self.judged, self.order, linked, self.limits)
        others = {name: places(view, self.order, linked, self.limits) for name, view in self.others.items()}
        by_truth = places(truth, self.order, linked, truth_limits) if truth else {}
        sets = list(dict.fromkeys(linked[self.order].tolist()))
        judges, read, trusted = np.array(table.judges), table.readings > 0, self._trusted()
        for writer in self.order.tolist():
            yield Standing(
                table.writers[writer],
                int(self.judged.fit.items[writer]),
                judged[writer],
                others.get("corrected", {}).get(writer),
                others.get("outsiders", {}).get(writer),
                tuple(judges[read[:, writer] & trusted[:, writer]].tolist()),
                tuple(judges[read[:, writer] & ~trusted[:, writer]].tolist()),
                sets.index(linked[writer]) + 1,
                by_truth.get(writer),
            )

    def _trusted(self) -> Mask:
        table, harmless = self.table, self._in_families("negligible") & (self.settings.method == "adjusted")
        return np.asarray((table.outside | (table.own & harmless[:, None])) & self.discerning[:, None])

    def _in_families(self, *verdicts: Verdict) -> Mask:
        """(judges,) Whether the effect of the judge's family has one of these verdicts."""
        here = self.table.dimension, self.settings.method, "family"
        names = {
            e.name for e in self.effects.effects if (e.dimension, e.method, e.level) == here and e.verdict in verdicts
        }
        return np.array([self.table.lineage.families.get(judge) in names for judge in self.table.judges])

    def _held(self, truth: Intervals | None, truth_limits: Limits) -> Iterator[str]:
        passed = [self.limits.passed(view) for view in (self.judged, *self.others.values())]
        passed += [truth_limits.passed(truth)] if truth else []
        if names := np.compress(np.any(passed, axis=0), self.table.writers).tolist():
            yield (
                f"An adjusted score of {', '.join(names)} passes an end of the scale, and is shown at that end. Ranks "
                "and gaps use the adjusted score."
            )

    def _caveats(self, leads: Leads, unscored: tuple[str, ...]) -> Iterator[str]:
        table, read = self.table, self.result.table.readings > 0
        where = f" on {table.dimension}" if table.dimension else ""
        if unscored:
            yield f"Missing from the ranking{where}, because all of their judgments failed: {', '.join(unscored)}."
        if pairs := [f"{table.writers[a]} over {table.writers[b]}" for a, b in np.argwhere(leads.sharpness).tolist()]:
            yield (
                f"A lead changes by outsiders alone ({', '.join(pairs[:3])}), but the own-family effect does not "
                "account for it, so it is not counted. Each pair has different outsiders, and some judges' votes "
                "follow quality more sharply."
            )
        if names := np.compress(self.by_position, table.judges).tolist():
            yield (
                f"On most pairs{where}, the votes of {some(names)} follow the order of the texts. Replace any such "
                "judge, and until then keep both orders. No smaller set of judges includes one."
            )
        if (sets := len(set(self.judged.fit.linked[self.order]))) > 1:
            yield (
                f"The writers fall into {sets:,} sets that no shared item, judge or opponent links. Each set is ranked "
                "separately, and scores from different sets cannot be compared."
            )
        if blind := np.compress(~self.discerning, table.judges).tolist():
            yield f"Left out of the outsiders' ranking{where}, for not telling texts apart: {', '.join(blind)}."
        if "outsiders" not in self.others and not blind and (table.kinship != UNKNOWN).any():
            yield (
                "There is no ranking by outsiders alone, because the writers have no outside judge in common. Add a "
                "judge from a family that wrote none of the texts."
            )
        if "corrected" not in self.others and (table.own & read).any() and "adjusted" in self.settings.methods:
            yield "There is no corrected ranking, because no family's own effect could be estimated."
        if "outsiders" in self.others and self._judges_differ():
            yield (
                "The writers had different judges, so the scores as judged include those judges' leniency. The "
                "outsiders' ranking takes it out, and can differ even with no own-family effect."
            )
        if self.result.unequal_items:
            yield "The writers answered different items or conditions, so their scores are not the plain means."
