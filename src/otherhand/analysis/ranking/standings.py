"""Does the own-family effect change the result? The writers' ranking, three ways."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.effects import Effects
from otherhand.analysis.encoding import Coded, by_dimension
from otherhand.analysis.inference import Floats, Linear
from otherhand.analysis.ranking import views
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.signs import TIE
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result

View = Literal["as_judged", "corrected", "outsiders"]


@dataclass(frozen=True)
class Place(Stated):
    """A writer's mean rating, or for votes its win rate with a tie as half."""

    rank: int
    """From 1 for the best. Equal scores share a rank, and a writer that the view cannot place keeps its own."""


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
    """Its other judges: its own family's, and those of unknown lineage."""


@dataclass(frozen=True)
class Gap(Result):
    """How far `ahead` leads `behind`. As judged, the gap is never negative."""

    ahead: str
    behind: str
    as_judged: Stated
    corrected: Stated | None
    outsiders: Stated | None
    reversed_in: tuple[View, ...]
    """The views in which the two change places."""
    beyond_noise: bool
    """In one of those views the new order is itself significant, and so is the change in the gap."""
    lost_in: tuple[View, ...] = ()
    """The views in which a significant lead shrinks significantly, to one that is no longer significant."""


@dataclass(frozen=True)
class Ranking(Result):
    dimension: str | None
    unit: Literal["points", "win_rate"]
    standings: tuple[Standing, ...]
    """Best first, as judged."""
    gaps: tuple[Gap, ...]
    """Between neighbours as judged, and between any two writers whose order changes or whose lead is lost."""
    notes: tuple[str, ...]
    judged_by: tuple[str, ...] = ()
    """Whose scores the views as judged and corrected rest on, if not everyone's."""

    @property
    def reversals(self) -> tuple[Gap, ...]:
        return tuple(gap for gap in self.gaps if gap.reversed_in)


def rankings(judgments: Judgments, effects: Effects, settings: Settings) -> tuple[Ranking, ...]:
    """One for each dimension with two or more writers. Tie-breakers are left out, and so are people beside models."""
    if len(judgments.writers) < 2:
        return ()
    people = [judge for judge in judgments.judges if judgments.lineage.is_human(judge)]
    people, tiebreakers = people if people != judgments.judges else [], tiebreak_judges(judgments)
    reasons = (("read only disputed texts", tiebreakers), ("is no model", people))
    notes = [f"{name} {reason}, and is not counted in the means." for reason, names in reasons for name in names]
    rows = judgments.rows.filter(~pl.col("judge").is_in(tiebreakers + people)) if notes else judgments.rows
    tables = (table for table in by_dimension(rows, judgments.lineage) if len(table.writers) > 1)
    return tuple(_ranking(table, judgments.lineage, effects, settings, notes) for table in tables)


def corrected_scores(judgments: Judgments, effects: Effects) -> pl.DataFrame:
    """The rows with a column `corrected`, null for an own-family judgment whose effect is not estimable.

    Corrected scores are for averaging: one of them may lie between the scale's steps, or beyond its ends.
    """
    rows, corrected = judgments.rows, np.empty(judgments.rows.height)
    for table in by_dimension(rows, judgments.lineage):
        unknown = table.own & (views.corrections(table, effects) < 0)
        unknown_here = unknown[table.judge, table.writer]
        if table.rival is not None:
            unknown_here ^= unknown[table.judge, table.rival]
        here = rows["dimension"].eq_missing(table.dimension).to_numpy() if "dimension" in rows.columns else slice(None)
        corrected[here] = np.where(unknown_here, np.nan, views.corrected_score(table, effects))
    return rows.with_columns(pl.Series("corrected", corrected, nan_to_null=True))


class _Intervals:
    """A view's scores and the gap between each two, with how far their intervals reach."""

    def __init__(self, view: Linear, alpha: float, slack: Floats | float = 0.0) -> None:
        self.view, self.covariance, self.alpha = view, view.covariance(view), alpha
        t = self._t(alpha)
        self.reach = t * np.sqrt(np.maximum(self.covariance.diagonal(), 0))
        self.gaps = view.values[:, None] - view.values
        self.gap_reach = np.maximum.outer(t, t) * _gap_errors(self.covariance) + slack

    def _t(self, alpha: float) -> Floats:
        return np.where(self.view.items > 1, stdtrit(np.maximum(self.view.items - 1, 1), 1 - alpha / 2), np.nan)

    def place(self, writer: int, order: list[int]) -> Place | None:
        value = float(self.view.values[writer])
        if np.isnan(value):
            return None
        open_ranks = np.flatnonzero(~np.isnan(self.view.values[order])) + 1
        return Place(value, _around(value, self.reach[writer]), int(open_ranks[(self.gaps[:, writer] > TIE).sum()]))

    def gap(self, ahead: int, behind: int) -> Stated | None:
        value = float(self.gaps[ahead, behind])
        return None if np.isnan(value) else Stated(value, _around(value, self.gap_reach[ahead, behind]))

    def narrows(self, judged: "_Intervals") -> NDArray[np.bool_]:
        """Where this view's gap is significantly below the gap as judged, corrected for the number of pairs."""
        shared = self.view.covariance(judged.view)
        t = self._t(self.alpha / math.comb(len(self.gaps), 2))
        reach = np.maximum.outer(t, t) * _gap_errors(self.covariance + judged.covariance - shared - shared.T)
        return np.asarray(self.gaps - judged.gaps + reach < -TIE)


def _gap_errors(covariance: Floats) -> Floats:
    variances = covariance.diagonal()
    return np.asarray(np.sqrt(np.maximum(variances[:, None] + variances - 2 * covariance, 0)))


def _around(value: float, reach: float) -> Interval | None:
    return None if np.isnan(reach) else (value - float(reach), value + float(reach))


def _ranking(table: Coded, lineage: Lineage, effects: Effects, settings: Settings, notes: list[str]) -> Ranking:
    unit: Literal["points", "win_rate"] = "points" if table.rival is None else "win_rate"
    result = table.by(settings.result_by)
    plain = views.as_judged(result, result.score)
    outsiders = views.on_common_scale(table, effects, plain.items) or views.by_outsiders(table)
    others: dict[View, _Intervals] = {}
    if settings.recusal:
        if not outsiders:
            return Ranking(table.dimension, unit, (), (), (*notes, _APART))
        judged, notes = _Intervals(outsiders, settings.alpha), [*notes, _RECUSED]
    else:
        judged = _Intervals(plain, settings.alpha)
        if removed := views.corrected(result, effects):
            others["corrected"] = _Intervals(removed[0], settings.alpha, removed[1])
        if outsiders:
            others["outsiders"] = _Intervals(outsiders, settings.alpha)
        notes = [*notes, *_caveats(table, judged, others)]
    order = np.argsort(-judged.view.values.round(9), kind="stable").tolist()
    trusted = _trusted(table, lineage, effects)
    judges, read = np.array(table.judges), table.readings > 0
    standings = tuple(
        Standing(
            table.writers[writer],
            int(judged.view.items[writer]),
            place,
            others["corrected"].place(writer, order) if "corrected" in others else None,
            others["outsiders"].place(writer, order) if "outsiders" in others else None,
            tuple(judges[(read & trusted)[:, writer]].tolist()),
            tuple(judges[(read & ~trusted)[:, writer]].tolist()),
        )
        for writer in order
        if (place := judged.place(writer, order))
    )
    judged_by = () if result is table else tuple(judges[result.readings.any(axis=1)].tolist())
    return Ranking(table.dimension, unit, standings, _gaps(table, judged, others, order), tuple(notes), judged_by)


def _gaps(table: Coded, judged: _Intervals, others: dict[View, _Intervals], order: list[int]) -> tuple[Gap, ...]:
    swapped = {name: (judged.gaps > TIE) & (view.gaps < -TIE) for name, view in others.items()}
    firm, listed = np.zeros((2, *judged.gaps.shape), dtype=bool)
    listed[order[:-1], order[1:]] = True
    lost = {}
    for name, view in others.items():
        narrowed = view.narrows(judged)
        lost[name] = narrowed & (judged.gaps > judged.gap_reach) & (view.gaps <= view.gap_reach)
        listed |= swapped[name] | lost[name]
        overturned = swapped[name] & narrowed & (view.gaps < -view.gap_reach)
        firm |= overturned & _seen_directly(table) if name == "outsiders" and overturned.any() else overturned
    return tuple(
        Gap(
            table.writers[ahead],
            table.writers[behind],
            gap,
            others["corrected"].gap(ahead, behind) if "corrected" in others else None,
            others["outsiders"].gap(ahead, behind) if "outsiders" in others else None,
            tuple(name for name in others if swapped[name][ahead, behind]),
            bool(firm[ahead, behind]),
            tuple(name for name in others if lost[name][ahead, behind]),
        )
        for ahead, behind in np.array(order)[np.argwhere(listed[np.ix_(order, order)])].tolist()
        if (gap := judged.gap(ahead, behind))
    )


def _seen_directly(table: Coded) -> NDArray[np.bool_]:
    """Where judges that are outsiders to both writers put the first below the second.

    A gap that is pieced together from different judges can be tipped by their use of the scale, wherever that is
    not fully known. A gap that the same judges see cannot.
    """
    read = table.outside & (table.readings > 0)
    shared = (read * table.sums / np.maximum(table.readings, 1)).T @ read
    return np.asarray(shared - shared.T < -TIE)


def _trusted(table: Coded, lineage: Lineage, effects: Effects) -> NDArray[np.bool_]:
    cleared = {
        effect.name
        for effect in effects.effects
        if (effect.dimension, effect.relation, effect.method) == (table.dimension, "family", "adjusted")
        and (effect.level, effect.verdict) == ("family", "negligible")
    }
    harmless = np.array([lineage.families.get(judge) in cleared for judge in table.judges])
    return np.asarray(table.outside | (table.own & harmless[:, None]))


_RECUSED = "No judge read its own family's texts, so the scores are put on one scale before they are compared."
_APART = (
    "The writers have no outsiders in common, so a gap cannot be told from a difference in the judges' leniency. "
    "Add a judge from a family that wrote nothing."
)


def _caveats(table: Coded, judged: _Intervals, others: dict[View, _Intervals]) -> list[str]:
    notes = []
    if "outsiders" not in others:
        notes.append(f"There is no ranking by outsiders alone. {_APART}")
    if "corrected" not in others and (table.own & (table.readings > 0)).any():
        notes.append("There is no corrected ranking, because no family's own adjusted effect could be estimated.")
    panels = table.readings / table.readings.sum(axis=0)
    if "outsiders" in others and np.abs(panels - panels.mean(axis=1, keepdims=True)).sum(axis=0).max() > 0.2:
        notes.append(
            "The writers had different judges. The outsiders' view evens that out too, so it can differ from the "
            "others with no own-family effect."
        )
    if table.rival is None and judged.view.items.min() < 0.9 * len(table.items):
        notes.append(
            "The writers answered different items, so every view mixes their quality with the items' difficulty."
        )
    return notes
