"""The writers' scores as judged, with the own-family effect removed, by outsiders alone, and by the truth.

Ratings and votes differ only in the two subclasses of `Views`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy import sparse

from otherhand.analysis.arrays import centred, factorise
from otherhand.analysis.effects import Effects
from otherhand.analysis.encoding import Encoded, signed
from otherhand.analysis.failures import failed_cells
from otherhand.analysis.graphs import linked_sets
from otherhand.analysis.inference import Floats, Integers, Linear, Mask, gram, totals
from otherhand.analysis.leniency import fit_leniency, leniency_of
from otherhand.analysis.ranking.bradley_terry import Votes
from otherhand.analysis.ranking.ratings import Ratings
from otherhand.analysis.ranking.scores import ALL, ScoreFit, ScoreModel, rows_where
from otherhand.records.judgments import Judgments

Unit = Literal["points", "win_rate"]

MOST_STRANDED = 0.1
"""The share of a writer's texts that failures may leave with no outsider's score, for the adjusted model to fill in."""
ROWS_AT_ONCE = 2**18
"""Bounds the memory that the error in the judges' leniency takes."""


@dataclass(frozen=True, eq=False)
class Views(ABC):
    table: Encoded

    @property
    @abstractmethod
    def unit(self) -> Unit: ...

    @cached_property
    @abstractmethod
    def model(self) -> ScoreModel: ...

    @property
    @abstractmethod
    def comparable(self) -> Floats:
        """The scores, with whatever does not cancel between the judges of one item taken out."""

    @property
    def opponent(self) -> str | None:
        """The one writer against which all are scored, if there is one."""
        return None

    @property
    def unequal_items(self) -> bool:
        """Whether the scores allow for much difference in the items that the writers answered."""
        return False

    @abstractmethod
    def _outsiders(self, cells: Mask, effects: Effects) -> ScoreFit: ...

    @abstractmethod
    def _truth_as_score(self, truth: Floats) -> Floats: ...

    def shared_by(self, first: int, second: int) -> Mask | None:
        """The judgments of the items that both writers answered. None if those are nearly all that either did."""
        return None

    def items_in_common(self, first: int, second: int) -> int | None:
        """How many items both writers answered. None unless `unequal_items`."""
        return None

    def on(self, table: Encoded) -> Self:
        """The same views of other judgments, under the same codes."""
        return self if table is self.table else replace(self, table=table)

    @cached_property
    def as_judged(self) -> ScoreFit:
        return self.model.fit(ALL, self.table.score)

    def corrected(self, effects: Effects) -> ScoreFit | None:
        """With the corrections' own error in its intervals. None where these judges have no correction."""
        table, places = self.table, correction_places(self.table, effects)
        own = table.own & (table.readings > 0)
        if not len(used := np.unique(places[own & (places >= 0)])):
            return None
        chosen = [effects.corrections[place] for place in used]
        column = np.where(np.isin(places, used), np.searchsorted(used, places), -1)
        fit = self.model.fit(ALL, corrected_score(table, effects))
        moves = -fit.response(_exposure(table, column, len(used)))
        writers = moves[:, : len(table.writers)]
        slack = sum(c.slack * np.abs(move[:, None] - move) for c, move in zip(chosen, writers, strict=True) if c.slack)
        fit = replace(fit, slack=slack).with_error(np.array([c.influence for c in chosen]).T, moves)
        # A writer of unknown family may be any judge's own, so nothing says that its score needs no correction.
        return fit.placing(~(own & (places < 0)).any(axis=0) & table.of_known_family(table.writers))

    def by_outsiders(self, effects: Effects) -> ScoreFit | None:
        """From the judges that are outside a text's family and can tell texts apart. None without a yardstick."""
        able = discerning(self.table, effects)
        if not able.all() and len(set(self.table.families[0][able])) < 2:
            return None
        cells = self.table.outside & able[:, None]
        return self._outsiders(cells, effects) if in_cells(self.table, cells).any() else None

    def by_truth(self) -> ScoreFit | None:
        """From the `truth` column, on the texts that have it."""
        truth = self.table.numbers("truth")
        if truth is None or not (known := ~np.isnan(truth.sum(axis=0))).any():
            return None
        return self.model.fit(rows_where(known), np.nan_to_num(self._truth_as_score(truth)))


@dataclass(frozen=True, eq=False)
class RatedViews(Views):
    @property
    def unit(self) -> Unit:
        return "points"

    @cached_property
    def model(self) -> Ratings:
        table, (_, example) = self.table, factorise(self.table.text)
        writer, read = table.writer[example], (table.readings > 0).astype(float)
        # Writers with no judge in common, even through others, differ by their judges' leniency, so share no block.
        apart = linked_sets(read.T @ read)[writer]
        prompts = [table.codes(name)[1][example] for name in ("task", "condition")]
        block = factorise(table.item[example], factorise(*prompts, apart)[0])[0]
        return Ratings(table.text, writer, block, table.cluster[example], (len(table.clusters), len(table.writers)))

    @cached_property
    def comparable(self) -> Floats:
        return np.asarray(self.table.score - leniency_of(self.table).baselines[self.table.judge])

    @cached_property
    def unequal_items(self) -> bool:
        return self.model.least_coverage < 0.9

    def items_in_common(self, first: int, second: int) -> int | None:
        return int(self._in_common[first, second]) if self.unequal_items else None

    @cached_property
    def _in_common(self) -> Floats:
        model = self.model
        answered = totals(model.cluster, model.writer, np.ones(len(model.writer)), model.shape).tocsr().sign()
        return gram(answered, answered)

    def shared_by(self, first: int, second: int) -> Mask | None:
        model = self.model
        if model.is_balanced:
            return None
        one, two = (np.bincount(model.block, model.writer == writer) > 0 for writer in (first, second))
        return None if (one & two).sum() >= 0.9 * (one | two).sum() else (one & two)[model.block][model.text]

    def _truth_as_score(self, truth: Floats) -> Floats:
        return np.asarray(truth[0])

    def _outsiders(self, cells: Mask, effects: Effects) -> ScoreFit:
        return self._on_common_scale(effects) or self._less_leniency(in_cells(self.table, cells))

    def _on_common_scale(self, effects: Effects) -> ScoreFit | None:
        """Through the adjusted model, which takes out each judge's spread and ceiling as well as its leniency."""
        table = self.table
        means = {mean.writer: mean for mean in effects.standings if mean.dimension == table.dimension}
        if not means:
            return None
        values = np.array([means[name].mean if name in means else np.nan for name in table.writers])
        parts = np.array([mean.influence for mean in means.values()]).T
        loadings = np.equal.outer([*means], table.writers) * 1.0
        fit = self.as_judged if self.model.is_balanced else self.model.fit(ALL, self.comparable)
        common = replace(fit, values=values, errors=Linear(values, parts, loadings, fit.errors.items))
        if self.model.is_balanced:
            return common
        # Its means are over each writer's own items, so they move as far as least squares moves plain means.
        plain = self.model.in_blocks(np.zeros_like(self.model.block)).fit(ALL, self.comparable)
        values = values + fit.values - plain.values
        common = replace(common, values=values, errors=replace(common.errors, values=values))
        return common.with_error(fit.errors.parts, fit.errors.loadings).with_error(
            plain.errors.parts, -plain.errors.loadings
        )

    def _less_leniency(self, outside: Mask) -> ScoreFit:
        """Writers have different outsiders, so each judge's leniency, as their shared texts show it, comes off first.

        Judges that share no text are compared with nobody but themselves: their texts go in separate blocks.
        """
        table, rows, judges = self.table, rows_where(outside), len(self.table.judges)
        text, judge = table.text[rows], table.judge[rows]
        leniency = fit_leniency(table.score[rows], text, judge, judges)
        panel = (leniency.linked[:, None] == leniency.linked) * table.readings.sum(axis=1)
        centring = np.eye(judges) - panel / np.maximum(panel.sum(axis=1, keepdims=True), 1)
        levelled = table.score - (centring @ leniency.baselines)[table.judge]
        model = self.model
        if leniency.linked[judge].min() < leniency.linked[judge].max():
            linked = np.zeros_like(model.block)
            linked[text] = leniency.linked[judge]
            model = model.in_blocks(factorise(model.block, linked)[0])
        shape = len(table.clusters), judges
        parts = totals(table.cluster[rows], judge, centred(levelled[rows], text), shape).tocsr()
        fit = model.fit(rows, levelled)
        by_judge = sum(map(fit.response, _in_parts(outside, table.judge, judges)))
        return fit.with_error(parts, -leniency.bread @ centring.T @ by_judge)


@dataclass(frozen=True, eq=False)
class VotedViews(Views):
    baseline: int | None
    ordered: bool
    rotated: bool
    alpha: float

    @property
    def unit(self) -> Unit:
        return "win_rate"

    @property
    def opponent(self) -> str | None:
        return None if self.baseline is None else self.table.writers[self.baseline]

    @cached_property
    def model(self) -> Votes:
        """In a rotation, or among people, how many judges read a pair of texts is an accident, so each counts once."""
        table = self.table
        once = self.rotated or table.is_person[table.readings.any(axis=1)].all()
        weight = (1 / np.bincount(table.text))[table.text] if once else None
        shape = len(table.clusters), len(table.writers)
        return Votes(
            table.sides[0], table.sides[1], table.cluster, shape, weight, self.baseline, self.ordered, self.alpha
        )

    @property
    def comparable(self) -> Floats:
        return self.table.score

    def _truth_as_score(self, truth: Floats) -> Floats:
        return np.asarray((1 + np.sign(truth[0] - truth[1])) / 2)

    def _outsiders(self, cells: Mask, effects: Effects) -> ScoreFit:
        """Outsiders' votes stand for all the votes on their pair of writers. The model fills in the other pairs."""
        table, model, outside = self.table, self.model, in_cells(self.table, cells)
        seen = model.tally(rows_where(outside), table.score)[0]
        linked, placed = linked_sets(seen + seen.T), (seen + seen.T).any(axis=0)
        # A writer that no outsider read gets no score, but stays in the field, so that the others' keep their meaning.
        if not placed.all():
            outside = in_cells(table, cells | ~placed)
            seen = model.tally(rows_where(outside), table.score)[0]
        weight = (model.tally(ALL, table.score)[0] / np.maximum(seen, 1e-9))[model.first, model.second]
        weighted = replace(model, weight=weight if model.weight is None else weight * model.weight)
        return replace(weighted.fit(rows_where(outside), table.score), linked=linked).placing(placed)


def views_of(table: Encoded, *, ordered: bool, rotated: bool, alpha: float) -> Views:
    if table.rival is None:
        return RatedViews(table)
    most = int(table.readings.sum(axis=0).argmax())
    shared = table.readings.any(axis=0).sum() > 2 and ((table.writer == most) | (table.rival == most)).all()
    return VotedViews(table, most if shared else None, ordered, rotated, alpha)


def in_cells(table: Encoded, cells: Mask) -> Mask:
    """For each judgment, whether its judge is in one of these (judges, writers) cells with each of its writers."""
    return np.asarray(np.all([cells[table.judge, side] for side in table.sides], axis=0))


def discerning(table: Encoded, effects: Effects) -> Mask:
    """(judges,) False for a judge that cannot tell an item's texts apart."""
    return ~np.isin(table.judges, effects.blind.get(table.dimension, ()))


def outsiders_failed(table: Encoded, judgments: Judgments) -> bool:
    """Whether many of some writer's texts have no outsider's rating, and outsiders' failures are enough to say why."""
    failed = (failed_cells(table, judgments) * table.outside).sum(axis=0)
    if table.rival is not None or not failed.any():
        return False
    text, example = factorise(table.text)
    is_stranded = np.bincount(text, in_cells(table, table.outside)) == 0
    texts, stranded = (np.bincount(table.writer[example], each, len(failed)) for each in (None, is_stranded))
    return bool(((failed >= stranded) & (stranded > MOST_STRANDED * texts)).any())


def correction_places(table: Encoded, effects: Effects) -> Integers:
    """(judges, writers) The place of each cell's correction in `effects.corrections`, or -1."""
    places = np.full(table.own.shape, -1, dtype=np.int32)
    judges, writers = ({name: code for code, name in enumerate(names)} for names in (table.judges, table.writers))
    for place, correction in enumerate(effects.corrections):
        if correction.dimension == table.dimension and correction.judge in judges:
            places[judges[correction.judge], [writers[w] for w in correction.writers if w in writers]] = place
    return places


def corrected_score(table: Encoded, effects: Effects) -> Floats:
    points = np.array([*(c.points for c in effects.corrections), 0.0])[correction_places(table, effects)]
    return np.asarray(table.score - signed([points[table.judge, side] for side in table.sides]))


def _in_parts(kept: Mask, judge: Integers, judges: int) -> Iterator[sparse.coo_array]:
    """(judgments, judges) A 1 for each kept judgment's judge, in parts that add up to that matrix."""
    for start in range(0, len(kept), ROWS_AT_ONCE):
        rows = start + np.flatnonzero(kept[start : start + ROWS_AT_ONCE])
        yield sparse.coo_array((np.ones(len(rows)), (rows, judge[rows])), (len(kept), judges))


def _exposure(table: Encoded, column: Integers, count: int) -> sparse.coo_array:
    """(judgments, corrections) 1 where a judgment loses the correction, and -1 where it gains it."""
    parts = []
    for sign, side in zip((1.0, -1.0), table.sides, strict=False):
        rows = np.flatnonzero((column >= 0)[table.judge, side])
        parts.append((np.full(len(rows), sign), rows, column[table.judge[rows], side[rows]]))
    signs, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return sparse.coo_array((signs, (rows, columns)), (len(table.judge), count))
