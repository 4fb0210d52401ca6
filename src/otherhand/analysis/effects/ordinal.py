"""One fit of the graded response model, and what it says of each own cell."""

import math
from functools import cached_property

import numpy as np

from otherhand.analysis.effects.graded import GradedModel
from otherhand.analysis.effects.imputation import impute
from otherhand.analysis.effects.layout import Arrangement
from otherhand.analysis.effects.marginal import maximise, pattern_of
from otherhand.analysis.effects.questions import Answer, OwnCells
from otherhand.analysis.effects.taste import Spread, taste_spread
from otherhand.analysis.encoding import dummies, factorise
from otherhand.analysis.inference import Estimate, Floats


class OrdinalFit:
    """Raises NotConverged. `steep` is a judge, by its place among those fitted, to be taken as free of noise."""

    def __init__(self, cells: OwnCells, arrangement: Arrangement, steep: int | None = None) -> None:
        self.cells, self.arrangement = cells, arrangement
        readings = arrangement.readings
        self._fit = maximise(GradedModel(arrangement.layout, steep), readings.sample())
        rows = (arrangement.item, arrangement.cell, arrangement.score)
        self._imputed = impute(self._fit, readings, arrangement.targets, *rows)
        self.slopes = self._fit.point.theta[self._fit.model.slopes]
        # Tastes may go with a judge's noise, which is 1, or with its whole spread. The unit is their geometric mean.
        self._taste_units = np.sqrt(np.hypot(1, self.slopes))
        self._judges = np.unique(cells.observations.kinds.judge[cells.observations.counts > 0])
        self.camps = cells.observations.camps[0][self._judges]

    def answer(self, weights: Floats, items: int) -> Answer:
        """For these weights on the own cells."""
        imputed, own = self._imputed, slice(self.cells.count)
        influence, doubt = weights @ imputed.influence[own], weights @ imputed.doubt[own]
        # What the priors settle is no less uncertain for being the same in every sample.
        influence *= math.sqrt(1 + float(doubt @ doubt) / (float(influence @ influence) or 1))
        return Answer(float(weights @ imputed.means[own]), influence, items)

    def against_taste(self, weights: Floats, estimate: Estimate) -> Estimate | None:
        if self.spread is None:
            return None
        model, imputed, response = self._fit.model, self._imputed, self.spread.response
        own = slice(self.cells.count)
        moves = (weights * imputed.gain[own]) @ response[model.coefficients][own]
        if len(tilts := response[model.tilts]):
            moves += (weights * imputed.tilt_gain[own]) @ tilts
        return Estimate(
            estimate.value, math.sqrt(estimate.se**2 + self.spread.variance * moves @ moves), self.spread.df
        )

    def taste_in_points(self, spread: Spread) -> float:
        """What one standard deviation of taste would be worth on the own texts."""
        units = np.zeros(len(self.cells.observations.judges))
        units[self._judges] = self._taste_units
        worth = np.average(self._imputed.gain[: self.cells.count] * units[self.cells.judge], weights=self.cells.texts)
        return math.sqrt(spread.variance) * float(worth)

    @cached_property
    def spread(self) -> Spread | None:
        layout, patterns = self.arrangement.layout, self._fit.sample.patterns
        classes = len(layout.context)
        scored = patterns.indices < classes
        judge = layout.judge[layout.context[np.where(scored, patterns.indices, 0)]]
        # Each pattern's first entry is its stratum.
        stratum = patterns.indices[patterns.indptr[pattern_of(patterns)]] - classes
        writers = self.cells.observations.camps[1][self.arrangement.stratum_writers[:, stratum]]
        codes, example = factorise(np.tile(self.camps[judge], len(writers)), writers.ravel())
        pairs, *rivals = (dummies(np.where(scored, side, -1), len(example)) for side in codes.reshape(writers.shape))
        signed = pairs - rivals[0] if rivals else pairs
        return taste_spread(self._fit, (signed * self._taste_units[judge, None]).tocsr())

    def surprises(self) -> Floats:
        """For each kind, the total of its scores less what the other judges imply."""
        data = self.cells.observations
        return np.bincount(data.kind, self._imputed.surprise[self.arrangement.observed], len(data.counts)).astype(float)

    def standings(self) -> tuple[Floats, Floats]:
        """Each writer's mean on the common scale, and its influence by item."""
        writers = slice(self.cells.count, None)
        return self._imputed.means[writers], self._imputed.influence[writers]
