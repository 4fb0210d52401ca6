"""The smallest set of judges that gives the whole panel's ranking."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from otherhand.analysis.arrays import factorise
from otherhand.analysis.encoding import Encoded
from otherhand.analysis.inference import Floats, Mask
from otherhand.analysis.ranking.intervals import Intervals
from otherhand.analysis.ranking.scores import ALL, Scores, rows_where
from otherhand.analysis.ranking.views import Views
from otherhand.records.results import Result

FEWEST_ITEMS = 40
"""Half of them choose the set, and the other half test it."""
MOST_ROWS = 100_000
MOST_CANDIDATES, MOST_KEPT = 20, 8
MOST_TRIED = 100
"""Every set of a size is tried if there are no more than this. Otherwise the best smaller set gains one judge."""


@dataclass(frozen=True)
class FewestJudges(Result):
    """A set that was chosen on half of the items. Its figures are from the other half."""

    judges: tuple[str, ...]
    """All of the panel, if no smaller set was found."""
    panel: tuple[str, ...]
    share_of_judgments: float
    gap_error: float
    """The root mean square difference between this set's gaps and the whole panel's."""
    panel_error: float
    """The root mean square half-width of the intervals of the whole panel's gaps, for comparison."""
    leads: int
    """The whole panel's significant leads."""
    leads_kept: int
    """Those that this set puts in the same order."""
    held_out_items: int


def by_position(table: Encoded) -> Mask:
    """(judges,) Whether the same position won both times, on most of the pairs that the judge read in both orders.

    A coin does that on half of them, so the share must pass a half by three standard errors.
    """
    judges = len(table.judges)
    if table.rival is None:
        return np.zeros(judges, dtype=bool)
    (first, second), (pair, example) = table.sides, factorise(table.text, table.judge)
    orders, judge = (first < second, first > second), table.judge[example]
    forward, backward = (np.bincount(pair, order * (table.score - 0.5)) for order in orders)
    pairs = np.bincount(judge, np.all([np.bincount(pair, order) > 0 for order in orders], axis=0), judges)
    return np.asarray(np.bincount(judge, forward * backward > 0, judges) > pairs / 2 + 1.5 * np.sqrt(pairs))


def fewest_judges(
    views: Views, biased: Mask, unfit: Mask, margin: float, alpha: float, seed: int
) -> FewestJudges | None:
    """None unless most texts were read by several judges.

    A set is enough if it keeps every significant lead, and its gaps differ from the panel's by no more than the margin
    or than the panel's own intervals reach, in root mean square. It is not offered if it is all of one family and
    `biased`, which is (judges,), marks that family; nor if it reverses a lead that is significant on all the items.
    It has none of the `unfit` judges.
    """
    table = views.table
    judged = table.readings.sum(axis=1)
    if np.count_nonzero(judged) < 2:
        return None
    draw = np.random.default_rng(seed).permutation(np.flatnonzero(np.bincount(table.cluster)))
    half = min(len(draw) // 2, max(len(draw) * MOST_ROWS // len(table.score), FEWEST_ITEMS // 2))
    if 2 * half < FEWEST_ITEMS:
        return None
    part = np.zeros(len(table.clusters), dtype=np.int8)
    part[draw[:half]], part[draw[half : 2 * half]] = 1, 2
    part = part[table.cluster]
    if not _overlaps(first := views.on(table.where(part == 1))):
        return None
    usable = judged * ~unfit
    candidates = np.argsort(-usable, kind="stable")[: min(np.count_nonzero(usable), MOST_CANDIDATES)].tolist()
    panel = tuple(np.flatnonzero(judged).tolist())
    enough = _Half(first, alpha).sets(candidates, biased, len(panel), margin)
    chosen = next((judges for judges in enough if _keeps_order(views, judges, alpha)), panel)
    held_out = _Half(views.on(table.where(part == 2)), alpha)
    leads, (missed, error) = int(held_out.clear.sum()), held_out.distance(held_out.scores(chosen))
    return FewestJudges(
        tuple(sorted(table.judges[judge] for judge in chosen)),
        tuple(table.judges[judge] for judge in panel),
        float(judged[list(chosen)].sum() / judged.sum()),
        error,
        held_out.reach,
        leads,
        leads - missed,
        half,
    )


def _keeps_order(views: Views, judges: tuple[int, ...], alpha: float) -> bool:
    table, model = views.table, views.model
    scores = model.scores(model.tally(rows_where(np.isin(range(len(table.judges)), judges)[table.judge]), table.score))
    return not (Intervals(views.as_judged, alpha).clear & ~(scores.gaps > 0)).any()


def _overlaps(views: Views) -> bool:
    table = views.table
    some_judge = np.zeros(table.text.max() + 1, dtype=table.judge.dtype)
    some_judge[table.text] = table.judge
    return bool((np.bincount(table.text, table.judge != some_judge[table.text]) > 0).mean() > 0.5)


class _Half:
    def __init__(self, views: Views, alpha: float) -> None:
        self.table, self.model = views.table, views.model
        panel = Intervals(self.model.fit(ALL, self.table.score), alpha)
        self.gaps, self.clear = panel.gaps, panel.clear
        self.pairs: Mask = np.triu(~np.isnan(panel.lead_reach + panel.gaps), 1)
        self._ranked = (self.pairs | self.pairs.T).any(axis=0)
        self.reach = _root_mean_square(panel.lead_reach[self.pairs])
        self._tallies: dict[int, Floats] = {}

    def sets(self, candidates: list[int], biased: Mask, panel: int, margin: float) -> Iterator[tuple[int, ...]]:
        """The best set of each size that is enough on this half, smallest first."""
        family = self.table.families[0]
        best: tuple[int, ...] = ()
        for size in range(1, min(panel - 1, len(candidates), MOST_KEPT) + 1):
            grown = ((*best, judge) for judge in candidates if judge not in best)
            sets = combinations(candidates, size) if math.comb(len(candidates), size) <= MOST_TRIED else grown
            tried = ((biased[s[0]] and np.ptp(family[list(s)]) == 0, self._shortfall(s), s) for s in sets)
            one_sided, (unread, missed, error), best = min(tried)
            if not (one_sided or unread or missed) and error <= max(margin, self.reach):
                yield best

    def scores(self, judges: Iterable[int]) -> Scores:
        return self.model.scores(np.sum([self._tally(judge) for judge in judges], axis=0))

    def distance(self, scores: Scores) -> tuple[int, float]:
        """The panel's significant leads that these scores miss, and their gaps' error: infinite if one is lacking."""
        error = _root_mean_square((scores.gaps - self.gaps)[self.pairs])
        return int((self.clear & ~(scores.gaps > 0)).sum()), math.inf if math.isnan(error) else error

    def _shortfall(self, judges: tuple[int, ...]) -> tuple[int, int, float]:
        """The writers that none of these judges read; and if there are none, the `distance`."""
        readings = self.table.readings
        unread = int(np.count_nonzero(self._ranked & (readings[list(judges)].sum(axis=0) == 0)))
        return (unread, 0, 0.0) if unread else (0, *self.distance(self.scores(judges)))

    def _tally(self, judge: int) -> Floats:
        if judge not in self._tallies:
            self._tallies[judge] = self.model.tally(np.flatnonzero(self.table.judge == judge), self.table.score)
        return self._tallies[judge]


def _root_mean_square(values: Floats) -> float:
    return math.sqrt(np.mean(values**2)) if len(values) else math.nan
