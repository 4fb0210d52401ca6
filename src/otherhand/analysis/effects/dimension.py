"""Both methods on one dimension's judgments: who is left out, what the yardstick is, and what the fits give."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from otherhand.analysis.arrays import factorise, run_starts
from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.additive import Additive
from otherhand.analysis.effects.adjusted import FEWEST_FULL_ITEMS, FEWEST_ITEMS, Adjusted, enough
from otherhand.analysis.effects.covariates import TRUTH
from otherhand.analysis.effects.estimands import EffectEstimate, Estimand, Estimated, OwnCells
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.results import Correction, Effect, Leaning, OutsidersMean, Taste
from otherhand.analysis.encoding import RELATIONS, Encoded, signed
from otherhand.analysis.inference import Mask
from otherhand.analysis.settings import Method, Settings
from otherhand.records.scale import Scale

MARGIN, MARGIN_IN_SDS = 0.02, 0.1
"""The default margin is the lesser of these shares of the scale and of the scores' standard deviation."""
SCORES_TO_SHOW_A_SCALE = 20

Asked = list[tuple[Effect, Estimated]]
"""Effects that have no figures yet, each with its estimate."""


@dataclass(frozen=True)
class Dimension:
    """With a baseline, the one estimand is the bump; the table is then of that condition and one other."""

    table: Encoded
    settings: Settings
    scale: Scale | None
    tiebreakers: tuple[str, ...]
    blind: tuple[str, ...]
    baseline: str | None = None
    among_siblings: bool = False

    @cached_property
    def data(self) -> Observations:
        data = Observations.of(self.table)
        return data.among_siblings() if self.among_siblings else data

    @cached_property
    def _cells(self) -> OwnCells:
        return OwnCells(self.data, self.baseline)

    @cached_property
    def _regressions(self) -> dict[tuple[bytes, bool], Additive]:
        return {}

    @cached_property
    def left_out(self) -> Mapping[Method, Mapping[str, str]]:
        """For each method, the judges that it cannot use, and why."""
        judges = self.data.judges
        constant = dict.fromkeys(compress(judges, ~self.data.varied()), reasons.CONSTANT)
        selected = {judge: reasons.TIEBREAKER for judge in self.tiebreakers if judge in judges}
        blind = {judge: reasons.BLIND for judge in self.blind if judge in judges}
        # The likelihood allows for a tie-breaker's selection only if each turn holds the scores that caused it.
        siblings = len(set(self.data.families[0])) < len(judges)
        return {"additive": constant | selected, "adjusted": blind | constant | (selected if siblings else {})}

    def _unused(self, method: Method, *, people: bool = True) -> Mask:
        """(judges,): those that the method cannot use, and people too unless they are wanted."""
        return np.isin(self.data.judges, list(self.left_out[method])) | (self.data.is_person & (not people))

    def _regression(self, unused: Mask, labelled: Mask | None = None) -> Additive:
        """Without these judges, and if `labelled` is given, on those observations alone."""
        key = unused.tobytes(), labelled is None
        if key not in self._regressions:
            kept = ~unused[self.data.judge] if labelled is None else labelled
            cells = self._cells if kept.all() else OwnCells(self.data.where(kept), self.baseline)
            self._regressions[key] = Additive(cells)
        return self._regressions[key]

    def _obstacle(self, method: Method) -> str | None:
        """What stops every comparison between judges, if they are not of two families at least."""
        family, left_out = self.data.families[0], self.left_out[method]
        if len(set(family)) == 1:
            return reasons.ONE_JUDGE if len(family) == 1 else reasons.ONE_FAMILY
        if len(set(family[~self._unused(method)])) > 1:
            return None
        return reasons.NO_YARDSTICK if reasons.BLIND in left_out.values() else next(iter(left_out.values()))

    @cached_property
    def adjusted(self) -> Adjusted | None:
        """Against the best yardstick that there is: truth, or else people, or else the other families' judges."""
        data, unused = self.data, self._unused("adjusted")
        if TRUTH in data.traits:
            labelled = ~unused[data.judge] & ~np.isnan(signed(data.traits[TRUTH]))
            if self._suffice(labelled):
                return Adjusted(self._regression(unused, labelled), "truth")
        return Adjusted(self._regression(unused), "people") if self._people_suffice else self.by_outsiders

    @cached_property
    def by_outsiders(self) -> Adjusted | None:
        """People who rated too little to be a yardstick count as one more judge each."""
        unused = self._unused("adjusted", people=not self._people_suffice)
        return Adjusted(self._regression(unused), "outsiders") if len(set(self.data.families[0][~unused])) > 1 else None

    @cached_property
    def _people_suffice(self) -> bool:
        """Whether people rated enough items, and some texts of every family of writers."""
        data = self.data
        if self.baseline is not None or not data.is_person.any() or self._obstacle("adjusted"):
            return False
        rated = (data.is_person & ~self._unused("adjusted"))[data.judge]
        family = data.families[1][data.profiles.writer[data.profile]]
        return self._suffice(rated) and np.bincount(family, rated)[np.unique(family)].min() >= FEWEST_FULL_ITEMS

    def _suffice(self, known: Mask) -> bool:
        return enough(*(len(run_starts(codes[known])) for codes in (self.data.cluster, self.data.text)))

    @property
    def _unshifted(self) -> Adjusted | None:
        """The fit in which unrelated pairs have no terms of their own, so that their preferences show."""
        found = self.by_outsiders if self.adjusted and self.adjusted.yardstick == "people" else self.adjusted
        return found if found and found.fits() else None

    @property
    def estimands(self) -> list[Estimand]:
        return self._cells.estimands

    def ask(self, method: Method, *, compared: bool = True) -> Asked:
        """Every effect. If `compared`, the adjusted ones are also set against tastes and against plainer fits."""
        adjusted = self.adjusted if method == "adjusted" else None
        span = 1 if self.data.votes else np.ptp(self.scale.values) if self.scale else np.ptp(self.data.score_range(), 0)
        margins, cells = np.minimum(MARGIN * span, MARGIN_IN_SDS * self.data.score_sd), self._cells
        asked: Asked = []
        for estimand, found in zip(self.estimands, self._estimates(method), strict=True):
            # Margins go by the own judges' scores, since an effect is in their points.
            own = [term.cell for term in estimand.terms]
            margin = float(np.average(margins[cells.judge[own]], weights=cells.texts[own])) if own else None
            effect = Effect(estimand.relation, estimand.name, self.table.dimension, method, estimand.level)
            effect = replace(effect, margin=self.settings.margin or margin)
            if adjusted and isinstance(found, EffectEstimate):
                effect = replace(effect, yardstick=adjusted.yardstick, allows_for=adjusted.style)
                found = self._compared(adjusted, estimand, found) if compared else found
            asked.append((effect, found))
        return asked

    def _estimates(self, method: Method) -> list[Estimated]:
        adjusted = self.adjusted if method == "adjusted" else None
        if not adjusted and (obstacle := self._obstacle(method)):
            extras = self._extras_for_self(method) if obstacle == reasons.ONE_FAMILY else {}
            return [extras[e.level, e.name] if extras and e.relation == "self" else obstacle for e in self.estimands]
        additive, left_out = self._regression(self._unused(method)), self.left_out[method]
        narrowed = [additive.cells.narrowed(estimand) for estimand in self.estimands]
        answerable = [estimand for estimand in narrowed if estimand.terms]
        found = iter(map(adjusted.estimate, answerable) if adjusted else additive.estimates(answerable))

        def why_not(estimand: Estimand) -> str:
            cells = [cell for term in estimand.terms for cell in (term.cell, *term.against)]
            judges = (self.data.judges[judge] for judge in additive.cells.judge[cells])
            return next((left_out[judge] for judge in judges if judge in left_out), reasons.NO_OWN_TEXTS)

        estimates = [
            next(found) if left.terms else why_not(e) for e, left in zip(self.estimands, narrowed, strict=True)
        ]
        profiles = self.data.profiles
        match = factorise(profiles.judge, *profiles.sides)[0]
        one_order = (
            profiles.position.all() and (np.abs(np.bincount(match, profiles.position)) == np.bincount(match)).all()
        )
        return [reasons.ONE_ORDER if one_order and each is reasons.CONFOUNDED else each for each in estimates]

    def _extras_for_self(self, method: Method) -> dict[tuple[str, str], Estimated]:
        """One family's judges can still show whether each prefers itself, with its siblings as the outsiders."""
        models = {self.data.lineage.models.get(judge, judge) for judge in self.data.judges}
        if len(models) == 1 or all(estimand.relation == "family" for estimand in self.estimands):
            return {}
        apart = replace(self, among_siblings=True)
        return {(e.level, e.name): found for e, found in zip(apart.estimands, apart._estimates(method), strict=True)}

    def _compared(self, adjusted: Adjusted, estimand: Estimand, found: EffectEstimate) -> EffectEstimate:
        def known(other: Estimated | None) -> EffectEstimate | None:
            return other if isinstance(other, EffectEstimate) else None

        if "length" in adjusted.style:
            others = tuple(name for name in adjusted.style if name != "length")
            found = replace(found, ignoring_length=known(adjusted.estimate(estimand, others)))
        if self.by_outsiders and self.by_outsiders is not adjusted:
            found = replace(found, by_outsiders=known(self.by_outsiders.estimate(estimand)))
        if adjusted.yardstick == "people" and self.by_outsiders and found.by_outsiders:
            found = replace(found, shared_by_outsiders=_mostly_shared(found, adjusted, self.by_outsiders))
        # Tastes are known only beside the outsiders' yardstick, so an effect against people must stand out in both.
        tested = [found, found.by_outsiders] if adjusted.yardstick == "people" else [found]
        # Over fewer items, real preferences have longer tails than the test allows for.
        taste = self._unshifted.taste if self._unshifted and found.clusters >= FEWEST_ITEMS else None
        if taste and all(tested) and found.weights is not None and not any(term.against for term in estimand.terms):
            tests = (taste.added_to(each.estimate, found.weights) for each in tested if each)
            found = replace(found, against_taste=max(tests, key=lambda test: test.p_value))
        return found

    def notes(self) -> list[str]:
        methods, name = self.settings.methods, self.table.dimension
        where = "" if name is None else f" of {name}"
        notes = []
        for judge, reason in {**self.left_out["adjusted"], **self.left_out["additive"]}.items():
            if fits := [method for method in methods if judge in self.left_out[method]]:
                notes.append(f"{judge} is left out of the {' and the '.join(fits)} fit{where}. {reason}")
        if "adjusted" in methods and self.adjusted and self.adjusted.fits():
            if judges := self.adjusted.unused_judges():
                notes.append(reasons.unused(judges, where))
            if self.adjusted.two_families:
                notes.append(reasons.TWO_FAMILIES)
            if self.adjusted.yardstick == "outsiders" and (TRUTH in self.data.traits or self.data.is_person.any()):
                notes.append(reasons.FEW_LABELS)
        return notes if self.scale else notes + self._different_scales()

    def _different_scales(self) -> list[str]:
        """A note, if one judge's highest score and range are both at least twice another's."""
        data, (low, high) = self.data, self.data.score_range()
        judges = np.flatnonzero(
            (np.bincount(data.profiles.judge, data.counts) >= SCORES_TO_SHOW_A_SCALE) & (high > low)
        )
        if not len(judges):
            return []
        wide, narrow = judges[high[judges].argmax()], judges[high[judges].argmin()]
        differ = high[wide] >= 2 * high[narrow] > 0 and (high - low)[wide] >= 2 * (high - low)[narrow]
        return [reasons.different_scales(data.judges[wide], data.judges[narrow])] if differ else []

    def corrections(self) -> list[Correction]:
        """Each own cell of an estimable family loses its own estimate. Truth alone is too partial a yardstick."""
        adjusted, corrections = self.adjusted, []
        if not adjusted or adjusted.yardstick == "truth_alone":
            return []
        cells = adjusted.cells
        for family in (cells.narrowed(estimand) for estimand in self.estimands if estimand.level == "family"):
            terms, whole = adjusted.usable(family), adjusted.estimate(family)
            if isinstance(terms, str) or isinstance(whole, str):
                continue
            for term in terms:
                own, judge = adjusted.contrast((term,), whole.clusters), cells.judge[term.cell]
                writers = np.flatnonzero(self.data.kinship[judge] == cells.is_self[term.cell])
                slack = max((abs(end.value - own.value) for end in own.bounds), default=0)
                names = self.data.judges[judge], tuple(self.data.writers[writer] for writer in writers)
                corrections.append(Correction(self.table.dimension, *names, own.value, own.influence, slack))
        return corrections

    def leanings(self) -> list[Leaning]:
        data, adjusted = self.data, self._unshifted if "adjusted" in self.settings.methods else None
        texts, points = np.bincount(data.pair, minlength=data.kinship.size), np.full(data.kinship.size, np.nan)
        # Where the design confounds the own cells, the fit absorbs them, and their preferences would read as none.
        if adjusted and adjusted.usable(adjusted.pooled) is not reasons.CONFOUNDED:
            fitted, fits = adjusted.cells.data.pair, adjusted.fits()
            counts = np.bincount(fitted, minlength=len(texts)) * len(fits)
            sums = sum(np.bincount(fitted, fit.left_out_residuals, len(texts)) for fit in fits)
            points = sums / np.where(counts, counts, np.nan)
        read = np.flatnonzero(texts)
        columns = *np.divmod(read, len(data.writers)), data.kinship.ravel()[read], texts[read], points[read]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [
            Leaning(
                self.table.dimension, data.judges[j], data.writers[w], RELATIONS[kin], n, None if np.isnan(p) else p
            )
            for j, w, kin, n, p in rows
        ]

    def tastes(self) -> list[Taste]:
        if not self._unshifted or not (taste := self._unshifted.taste):
            return []
        data = self._unshifted.cells.data
        unrelated = ~data.own & (data.counts > 0)
        judge, writer = data.profiles.judge[unrelated], data.profiles.writer[unrelated]
        pairs = len(factorise(data.families[0][judge], data.families[1][writer])[1])
        return [Taste(self.table.dimension, taste.sd_in_points, pairs, taste.df)]

    def standings(self) -> list[OutsidersMean]:
        adjusted = self.by_outsiders
        if self.data.votes or not adjusted or adjusted.two_families or not adjusted.ties_writers():
            return []
        read = np.bincount(self.data.profiles.writer, adjusted.cells.data.counts) > 0
        return [
            OutsidersMean(self.table.dimension, self.data.writers[writer], float(fit.values[row]), fit.influence[row])
            for fit in adjusted.fits(())
            for writer, row in zip(np.flatnonzero(read), adjusted.cells.count + np.flatnonzero(read), strict=True)
        ]


def _mostly_shared(found: EffectEstimate, by_people: Adjusted, by_outsiders: Adjusted) -> bool:
    """Whether most of a departure from the people is one that other families' judges make on the same texts.

    Judges who all miss what people see overrate whichever writers err most, their own or not. So an own cell keeps
    only as much of its effect as the outsiders' yardstick shows too. Two families of judges cannot tell.
    """
    if found.weights is None or by_outsiders.two_families or (found.weights < 0).any():
        return False
    cells = slice(len(found.weights))
    values = [np.sign(found.value) * each.fits()[0].values[cells] for each in (by_people, by_outsiders)]
    return bool(found.weights @ np.minimum(*values) < abs(found.value) / 2)
