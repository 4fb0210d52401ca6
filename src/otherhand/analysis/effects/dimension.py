"""Both methods on one dimension's judgments."""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress

import numpy as np

from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.additive import Additive
from otherhand.analysis.effects.adjusted import Adjusted, across
from otherhand.analysis.effects.estimands import Estimand, Estimated, OwnCells
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.results import Correction, Leaning, OutsidersMean, Taste
from otherhand.analysis.encoding import factorise
from otherhand.analysis.inference import Floats
from otherhand.analysis.settings import Method


class Dimension:
    """With a baseline, the one estimand is the bump; the observations are then of that condition and one other."""

    def __init__(self, name: str | None, data: Observations, tiebreakers: list[str], baseline: str | None) -> None:
        self.name, self.data, self._tiebreakers, self._baseline = name, data, tiebreakers, baseline
        self._all_cells = OwnCells(data, baseline)
        self.estimands = self._all_cells.estimands()
        varied = data.varied()
        constant = {judge: reasons.CONSTANT for judge, varies in zip(data.judges, varied, strict=True) if not varies}
        selected = {judge: reasons.TIEBREAKER for judge in tiebreakers if judge in data.judges}
        # The likelihood allows for a tie-breaker's selection only if each reading holds the scores that caused it.
        siblings = len(set(data.families[0])) < len(data.judges)
        self.left_out: dict[Method, dict[str, str]] = {
            "additive": constant | selected,
            "adjusted": constant | (selected if siblings else {}),
        }
        self._regressions: dict[tuple[str, ...], Additive] = {}

    def estimates(self, method: Method) -> dict[Estimand, Estimated]:
        if obstacle := self._obstacle(method):
            found: dict[Estimand, Estimated] = dict.fromkeys(self.estimands, obstacle)
            return self._among_siblings(method, found) if obstacle == reasons.ONE_FAMILY else found
        additive, left_out = self._regression(method), self.left_out[method]
        cells = additive.cells
        asked = {estimand: narrow for estimand in self.estimands if (narrow := cells.narrowed(estimand)).terms}
        estimands = list(asked.values())
        estimates: Iterable[Estimated]
        estimates = additive.estimates(estimands) if method == "additive" else map(self._adjusted.estimate, estimands)
        if self.data.profiles.position.all():
            estimates = (reasons.ONE_ORDER if estimate is reasons.CONFOUNDED else estimate for estimate in estimates)
        found = dict(zip(asked, estimates, strict=True))

        def why_not(estimand: Estimand) -> str:
            judges = (self.data.judges[cells.judge[c]] for term in estimand.terms for c in (term.cell, *term.against))
            return next((left_out[judge] for judge in judges if judge in left_out), reasons.NO_OWN_TEXTS)

        return {estimand: found.get(estimand) or why_not(estimand) for estimand in self.estimands}

    def among_own_judges(self, estimand: Estimand, of_judges: Floats) -> float | None:
        """The mean of a figure over the estimand's judges, weighted as the effect is."""
        cells = [term.cell for term in estimand.terms]
        if not cells:
            return None
        return float(np.average(of_judges[self._all_cells.judge[cells]], weights=self._all_cells.texts[cells]))

    def _among_siblings(self, method: Method, found: dict[Estimand, Estimated]) -> dict[Estimand, Estimated]:
        """One family's judges can still show whether each prefers itself, with its siblings as the outsiders."""
        models = {self.data.lineage.models.get(judge, judge) for judge in self.data.judges}
        if len(models) == 1 or not any(estimand.relation == "self" for estimand in found):
            return found
        apart = Dimension(self.name, self.data.among_siblings(), self._tiebreakers, None)
        extras = {(q.level, q.name): estimate for q, estimate in apart.estimates(method).items()}
        return found | {q: extras[q.level, q.name] for q in found if q.relation == "self"}

    def _regression(self, method: Method) -> Additive:
        left_out = tuple(self.left_out[method])
        if left_out not in self._regressions:
            kept = ~np.isin(self.data.judges, left_out)[self.data.profiles.judge]
            self._regressions[left_out] = Additive(OwnCells(self.data.only(kept), self._baseline))
        return self._regressions[left_out]

    def _obstacle(self, method: Method) -> str | None:
        """What stops every effect, if the judges are not of two families at least."""
        families = dict(zip(self.data.judges, self.data.families[0].tolist(), strict=True))
        if len(set(families.values())) == 1:
            return reasons.ONE_JUDGE if len(families) == 1 else reasons.ONE_FAMILY
        remaining = {family for judge, family in families.items() if judge not in self.left_out[method]}
        return None if len(remaining) > 1 else next(iter(self.left_out[method].values()))

    @cached_property
    def _adjusted(self) -> Adjusted:
        return Adjusted(self._regression("adjusted"))

    @property
    def _fitted(self) -> bool:
        return self._obstacle("adjusted") is None and bool(self._adjusted.fits)

    def notes(self, methods: tuple[Method, ...]) -> list[str]:
        where = "" if self.name is None else f" of {self.name}"
        notes = []
        for judge, reason in self.left_out["additive"].items():
            if fits := [method for method in methods if judge in self.left_out[method]]:
                notes.append(f"{judge} is left out of the {' and the '.join(fits)} fit{where}. {reason}")
        if "adjusted" in methods and self._fitted:
            if judges := self._adjusted.unused_judges():
                notes.append(reasons.unused(judges, where))
            if self._adjusted.two_families:
                notes.append(reasons.TWO_FAMILIES)
        return notes

    def corrections(self) -> list[Correction]:
        """Each own cell of an estimable family loses its own estimate."""
        if not self._fitted:
            return []
        adjusted, cells = self._adjusted, self._adjusted.cells
        corrections = []
        for family in (cells.narrowed(estimand) for estimand in self.estimands if estimand.level == "family"):
            terms, estimate = adjusted.usable(family), adjusted.estimate(family)
            if isinstance(terms, str) or isinstance(estimate, str):
                continue
            for term in terms:
                own = across(adjusted.fits, cells.weights((term,)), estimate.clusters)
                judge = cells.judge[term.cell]
                writers = tuple(compress(self.data.writers, self.data.kinship[judge] == cells.is_self[term.cell]))
                slack = max((abs(end.value - own.value) for end in own.bounds), default=0)
                name = self.data.judges[judge]
                corrections.append(Correction(self.name, name, writers, own.value, own.influence, slack))
        return corrections

    def leanings(self, adjusted: bool) -> list[Leaning]:
        data = self.data
        pair, example = factorise(data.profiles.judge, data.profiles.writer)
        texts = np.bincount(pair, data.counts)
        # Where the design confounds the own cells, the fit absorbs them, and their leanings would read as none.
        fitted = adjusted and self._fitted and self._adjusted.usable(self._adjusted.pooled) is not reasons.CONFOUNDED
        points = None
        if fitted:
            fit = self._adjusted.fits[0]
            points = np.bincount(pair[fit.design.cells.data.profile], fit.left_out_residuals, len(texts)) / texts
        leanings = []
        for index, profile in enumerate(example):
            judge, writer = data.judges[data.profiles.judge[profile]], data.writers[data.profiles.writer[profile]]
            lean = None if points is None or judge in self.left_out["adjusted"] else float(points[index])
            leanings.append(
                Leaning(self.name, judge, writer, data.lineage.relation(judge, writer), int(texts[index]), lean)
            )
        return leanings

    def tastes(self) -> list[Taste]:
        if not self._fitted or (taste := self._adjusted.taste) is None:
            return []
        data = self._adjusted.cells.data
        unrelated = ~data.own & (data.counts > 0)
        pairs = factorise(
            data.families[0][data.profiles.judge[unrelated]], data.families[1][data.profiles.writer[unrelated]]
        )[1]
        return [Taste(self.name, taste.sd_in_points, len(pairs), taste.df)]

    def standings(self) -> list[OutsidersMean]:
        if self.data.votes or not self._fitted or not self._adjusted.ties_writers():
            return []
        read = np.bincount(self.data.profiles.writer, self._adjusted.cells.data.counts) > 0
        fit, after = self._adjusted.plain[0], self._adjusted.cells.count
        found = zip(self.data.writers, fit.values[after:], fit.influence[after:], read, strict=True)
        return [
            OutsidersMean(self.name, writer, float(mean), influence) for writer, mean, influence, kept in found if kept
        ]
