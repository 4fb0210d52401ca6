"""Each lead of one writer over another: its size in each view, and whether it depends on who judges."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.effects import Effects
from otherhand.analysis.inference import TIE, Floats, Integers, Mask
from otherhand.analysis.ranking.intervals import Intervals
from otherhand.analysis.ranking.scores import ALL, Scores, rows_where
from otherhand.analysis.ranking.views import Views
from otherhand.records.results import Result

View = Literal["as_judged", "corrected", "outsiders"]

MOST_FAMILIES = 40
"""Of judges. Each costs two refits, so beyond this number the leads are not checked family by family."""
MOST_LISTED = 500
"""Of the pairs that change places within noise. Among hundreds of writers there are thousands."""
FEWEST_ITEMS = 10
"""With fewer, the intervals are too rough to say whether the result changes."""
SEEN_SHARE = 0.25
"""A change in a gap counts only if this much of it shows on the items that both writers answered."""


@dataclass(frozen=True)
class OnSharedItems(Result):
    """A gap on the items that both writers answered, which needs no assumption about the others."""

    items: int
    as_judged: Stated
    outsiders: Stated | None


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
    settled: bool = False
    """An interval excludes any change that matters: the lead stays significant, or moves by less than the margin."""
    holds_in_every_family: bool | None = None
    """Whether each family of judges that compared the two puts `ahead` first. None unless two families did."""
    families_against: tuple[str, ...] = ()
    """Those that do not."""
    holds_without_any_one_family: bool | None = None
    """Whether `ahead` stays first whichever family of judges is left out."""
    rests_on: tuple[str, ...] = ()
    """The families without which it does not, or without which nothing links the two. Empty if `ahead` is not first
    even with them all, once each judge's leniency is taken out."""
    on_shared_items: OnSharedItems | None = None
    """Where the two answered different items. Given for the changed leads and the first neighbours."""
    items_in_common: int | None = None
    """Where the writers answered different items. With none, the gap comes from comparisons through other writers."""

    @property
    def opens(self) -> bool:
        """Whether a second view shows a significant lead, either way, where the scores as judged show none."""
        judged, *others = (
            bool(gap and gap.ci and gap.ci[0] * gap.ci[1] > 0)
            for gap in (self.as_judged, self.corrected, self.outsiders)
        )
        return not (self.settled or judged) and any(others)


@dataclass(frozen=True)
class ByFamily:
    """The scores by each family of judges alone, and by all but that family."""

    names: list[str]
    together: Scores
    alone: list[Scores]
    without: list[Scores]
    outside: Mask
    """(families, writers) Whether the family is a yardstick for the writer."""
    complete: bool

    def against(self, ahead: Integers, behind: Integers) -> tuple[Floats, Floats]:
        """(families, pairs) These pairs' gaps by each family alone, and without it."""
        alone, without = (np.array([s.between(ahead, behind) for s in each]) for each in (self.alone, self.without))
        return alone, without

    def seen_directly(self, ahead: Integers, behind: Integers) -> Mask:
        """Whether the families that are outside both writers' put `behind` first, on average.

        A gap that is pieced together from different judges can be tipped by their use of the scale, wherever that is
        not fully known. A gap that the same judges see cannot.
        """
        gaps = self.against(ahead, behind)[0]
        return np.asarray(np.nansum(gaps * (self.outside[:, ahead] & self.outside[:, behind]), axis=0) < -TIE)


def by_family(views: Views, discerning: Mask) -> ByFamily:
    table, model, score = views.table, views.model, views.comparable
    family = table.families[0]
    sizes = np.bincount(family, table.readings.sum(axis=1))
    largest = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_FAMILIES)])
    of_row, whole = family.astype(np.int16)[table.judge], model.tally(ALL, score)
    names, alone, without, outside = [], [], [], []
    for code in largest:
        tally, judges = model.tally(np.flatnonzero(of_row == code), score), np.flatnonzero(family == code)
        names.append(table.lineage.families.get(table.judges[judges[0]]) or table.judges[judges[0]])
        alone.append(model.scores(tally))
        without.append(model.scores(whole - tally))
        outside.append(table.outside[judges].all(axis=0) & discerning[judges].any())
    complete = len(largest) == np.count_nonzero(sizes)
    return ByFamily(names, model.scores(whole), alone, without, np.array(outside), complete)


class CommonOutsiders:
    """The scores by just those judges that are outside both families of a pair, for up to `most` sets of judges."""

    def __init__(self, views: Views, discerning: Mask, alpha: float, most: int) -> None:
        self.views, self.outside, self.alpha, self.most = views, views.table.outside & discerning[:, None], alpha, most
        self._clear: dict[bytes, Mask] = {}

    def reverse(self, ahead: int, behind: int) -> bool:
        """Whether they give `behind` a significant lead."""
        table, judges = self.views.table, self.outside[:, ahead] & self.outside[:, behind]
        if (key := judges.tobytes()) not in self._clear:
            if len(self._clear) >= self.most or not table.readings[judges].any():
                return False
            fit = self.views.model.fit(rows_where(judges[table.judge]), table.score)
            self._clear[key] = Intervals(fit, self.alpha).clear
        return bool(self._clear[key][behind, ahead])


def on_shared_items(
    result: Views, panel: Views, effects: Effects, alpha: float, pair: tuple[int, int]
) -> OnSharedItems | None:
    """None where the two answered the same items, or share too few."""
    if (rows := result.shared_by(*pair)) is None or len(np.unique(result.table.cluster[rows])) < FEWEST_ITEMS:
        return None
    shared = result.on(result.table.where(rows))
    everyone = shared if panel is result else panel.on(panel.table.where(np.isin(panel.table.item, shared.table.item)))
    # The adjusted model's means are over all of a writer's items, so the outsiders' gap is by least squares here.
    judged, outsiders = shared.as_judged, everyone.by_outsiders(replace(effects, standings=()))
    second = _stated(Intervals(outsiders, alpha), pair) if outsiders and not np.isnan(outsiders.gaps[pair]) else None
    return OnSharedItems(int(judged.items[pair[0]]), _stated(Intervals(judged, alpha), pair), second)


class Leads:
    """Every pair of writers, as (ahead, behind) matrices. `order` has the writers, best first as judged."""

    def __init__(
        self, judged: Intervals, others: Mapping[View, Intervals], families: ByFamily, order: Integers, margin: float
    ) -> None:
        self.judged, self.others, self.families, self.order = judged, others, families, order
        place = np.full(judged.writers, -1)
        place[order] = np.arange(len(order))
        self.pairs = (place[:, None] < place) & ~np.isnan(judged.gaps)
        self.compared, self.settled, self.sharpness, moved = np.zeros((4, *self.pairs.shape), dtype=bool)
        self.swapped: dict[View, Mask] = {}
        self.lost: dict[View, Mask] = {}
        self.overturned: dict[View, Mask] = {}
        self.narrowed: dict[View, Mask] = {}
        for name, view in others.items():
            change = view.gaps - judged.gaps
            reach, corrected_reach = view.change_reach(judged, view.alpha, view.alpha / max(self.pairs.sum(), 1))
            self.narrowed[name] = narrowed = self.pairs & (change + corrected_reach < -TIE)
            self.swapped[name] = (judged.gaps > TIE) & (view.gaps < -TIE)
            self.lost[name] = narrowed & judged.clear & ~view.clear
            if name == "corrected" and "outsiders" in others:
                # A lead that outsiders themselves confirm is not lost for the correction's being unsure.
                self.lost[name] &= ~others["outsiders"].clear
            overturned = self.swapped[name] & narrowed & view.clear.T
            if name == "outsiders" and overturned.any():
                overturned[overturned] = families.seen_directly(*np.nonzero(overturned))
            self.overturned[name] = overturned
            self.compared |= self.pairs & ~np.isnan(change + reach)
            unmoved = np.abs(change) + reach + view.fit.slack <= margin + TIE
            self.settled |= self.pairs & ((judged.clear & view.clear) | unmoved)
            moved |= (np.abs(change) > np.maximum(reach, margin)) & ~(judged.clear & view.clear)
        self.settled &= ~self.firm & ~self.any_lost & ~moved
        self.shared: dict[tuple[int, int], OnSharedItems | None] = {}

    @property
    def firm(self) -> Mask:
        """Where some view reverses the lead beyond noise."""
        return self._in_any(self.overturned)

    @property
    def any_lost(self) -> Mask:
        return self._in_any(self.lost)

    def _in_any(self, views: Mapping[View, Mask]) -> Mask:
        return np.asarray(np.any([np.zeros_like(self.pairs), *views.values()], axis=0))

    def check_sharpness(self, confirms: Callable[[int, int], bool]) -> None:
        """For votes: withdraw a change by outsiders that could come from some judges' votes being sharper.

        Each pair of writers has other outsiders, and a sharper judge widens every gap that it votes on. The corrected
        view allows for that, so the change stands if that view loses the lead too. A reversal also stands if `confirms`
        finds it significant among one set of judges.
        """
        if not {"corrected", "outsiders"} <= self.others.keys():
            return
        corrected, lost, overturned = self.others["corrected"], self.lost["outsiders"], self.overturned["outsiders"]
        unexplained = ~np.isnan(corrected.gaps) & (corrected.clear | ~self.narrowed["corrected"])
        self.sharpness = unexplained & (lost | overturned)
        for ahead, behind in np.argwhere(self.sharpness & overturned).tolist():
            self.sharpness[ahead, behind] = not confirms(ahead, behind)
        lost &= ~self.sharpness
        overturned &= ~self.sharpness

    def check_on_shared_items(self, refit: Callable[[tuple[int, int]], OnSharedItems | None], most: int) -> None:
        """Withdraw a change that the two writers' shared items do not show. It may come from a third writer's."""
        is_changed = self.firm | self.any_lost
        changed = self.order[np.argwhere(is_changed[np.ix_(self.order, self.order)])].tolist()
        neighbours = [pair for pair in pairwise(self.order.tolist()) if self.pairs[pair]]
        for pair in list(dict.fromkeys([*map(tuple, changed), *neighbours]))[:most]:
            self.shared[pair] = direct = refit(pair)
            if direct and direct.outsiders and is_changed[pair]:
                fall = self.judged.gaps[pair] - np.nanmin([view.gaps[pair] for view in self.others.values()])
                if direct.as_judged.estimate - direct.outsiders.estimate < SEEN_SHARE * fall:
                    for found in (*self.overturned.values(), *self.lost.values()):
                        found[pair] = False

    def gaps(self, writers: list[str], in_common: Callable[[int, int], int | None]) -> tuple[Gap, ...]:
        """Between neighbours, and between any two whose order changes or whose lead is lost."""
        ranked = np.ix_(self.order, self.order)
        swapped = self._in_any(self.swapped)[ranked]
        listed = swapped & (np.cumsum(swapped).reshape(swapped.shape) <= MOST_LISTED)
        listed |= (self.firm | self.any_lost | self.sharpness)[ranked]
        listed |= np.eye(len(swapped), k=1, dtype=bool) & self.pairs[ranked]
        ahead, behind = self.order[np.argwhere(listed).T]
        alone, without = self.families.against(ahead, behind)
        pairs = zip(ahead.tolist(), behind.tolist(), alone.T, without.T, strict=True)
        return tuple(self._gap(writers, (a, b), each, rest, in_common(a, b)) for a, b, each, rest in pairs)

    def _gap(self, writers: list[str], pair: tuple[int, int], alone: Floats, without: Floats, items: int | None) -> Gap:
        checked = self.families.complete and len(alone) > 1 and self.judged.gaps[pair] > TIE
        against, needed = (
            tuple(name for name, fails in zip(self.families.names, each, strict=True) if fails and checked)
            for each in (alone < TIE, ~(without > TIE))
        )
        stated = {name: _stated(view, pair) for name, view in self.others.items() if not np.isnan(view.gaps[pair])}
        return Gap(
            writers[pair[0]],
            writers[pair[1]],
            _stated(self.judged, pair),
            stated.get("corrected"),
            stated.get("outsiders"),
            reversed_in=tuple(name for name in self.others if self.swapped[name][pair]),
            beyond_noise=any(overturned[pair] for overturned in self.overturned.values()),
            lost_in=tuple(name for name in self.others if self.lost[name][pair]),
            settled=bool(self.settled[pair]),
            holds_in_every_family=not against if checked and (against or (~np.isnan(alone)).sum() > 1) else None,
            families_against=against,
            holds_without_any_one_family=not needed if checked else None,
            rests_on=needed if self.families.together.gaps[pair] > TIE else (),
            on_shared_items=self.shared.get(pair),
            items_in_common=items,
        )


def _stated(view: Intervals, pair: tuple[int, int]) -> Stated:
    gap, reach = float(view.gaps[pair]), float(view.lead_reach[pair])
    return Stated(gap, None if np.isnan(reach) else (gap - reach, gap + reach))
