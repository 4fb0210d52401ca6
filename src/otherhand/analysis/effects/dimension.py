"""Both methods on one dimension's judgments."""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress

import numpy as np

from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.additive import additive
from otherhand.analysis.effects.adjusted import Adjusted, across
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.questions import Answer, OwnCells, Question
from otherhand.analysis.effects.results import Correction, Leaning, OutsidersMean, Taste
from otherhand.analysis.encoding import factorise
from otherhand.analysis.inference import Floats
from otherhand.analysis.settings import Method


class Dimension:
    """With a baseline, the one question is the bump; the observations are then of that condition and one other."""

    def __init__(self, name: str | None, data: Observations, tiebreakers: list[str], baseline: str | None) -> None:
        self.name, self.data, self._tiebreakers, self._baseline = name, data, tiebreakers, baseline
        self._all_cells = OwnCells(data, baseline)
        self.questions = self._all_cells.questions()
        varied = data.varied()
        constant = {judge: reasons.CONSTANT for judge, varies in zip(data.judges, varied, strict=True) if not varies}
        selected = {judge: reasons.TIEBREAKER for judge in tiebreakers if judge in data.judges}
        # The likelihood allows for a tie-breaker's selection only if each reading holds the scores that caused it.
        siblings = len(set(data.camps[0])) < len(data.judges)
        self.left_out: dict[Method, dict[str, str]] = {
            "additive": constant | selected,
            "adjusted": constant | (selected if siblings else {}),
        }
        self._cells: dict[tuple[str, ...], OwnCells] = {}

    def answers(self, method: Method) -> dict[Question, Answer | str]:
        if obstacle := self._obstacle(method):
            found: dict[Question, Answer | str] = dict.fromkeys(self.questions, obstacle)
            return self._among_siblings(method, found) if obstacle == reasons.ONE_FAMILY else found
        cells, left_out = self._own_cells(method), self.left_out[method]
        asked = {question: narrow for question in self.questions if (narrow := cells.narrowed(question)).terms}
        questions = list(asked.values())
        answers: Iterable[Answer | str]
        answers = additive(cells, questions) if method == "additive" else map(self._adjusted.answer, questions)
        if self.data.kinds.position.all():
            answers = (reasons.ONE_ORDER if answer is reasons.CONFOUNDED else answer for answer in answers)
        found = dict(zip(asked, answers, strict=True))

        def why_not(question: Question) -> str:
            judges = (self.data.judges[cells.judge[c]] for term in question.terms for c in (term.cell, *term.against))
            return next((left_out[judge] for judge in judges if judge in left_out), reasons.NO_OWN_TEXTS)

        return {question: found.get(question) or why_not(question) for question in self.questions}

    def among_own_judges(self, question: Question, of_judges: Floats) -> float | None:
        """The mean of a figure over the question's judges, weighted as the effect is."""
        cells = [term.cell for term in question.terms]
        if not cells:
            return None
        return float(np.average(of_judges[self._all_cells.judge[cells]], weights=self._all_cells.texts[cells]))

    def _among_siblings(self, method: Method, found: dict[Question, Answer | str]) -> dict[Question, Answer | str]:
        """One family's judges can still show whether each prefers itself, with its siblings as the outsiders."""
        models = {self.data.lineage.models.get(judge, judge) for judge in self.data.judges}
        if len(models) == 1 or not any(question.relation == "self" for question in found):
            return found
        apart = Dimension(self.name, self.data.among_siblings(), self._tiebreakers, None)
        extras = {(q.level, q.name): answer for q, answer in apart.answers(method).items()}
        return found | {q: extras[q.level, q.name] for q in found if q.relation == "self"}

    def _own_cells(self, method: Method) -> OwnCells:
        left_out = tuple(self.left_out[method])
        if left_out not in self._cells:
            kept = ~np.isin(self.data.judges, left_out)[self.data.kinds.judge]
            self._cells[left_out] = OwnCells(self.data.only(kept), self._baseline)
        return self._cells[left_out]

    def _obstacle(self, method: Method) -> str | None:
        """What stops every effect, if the judges are not of two families at least."""
        camps = dict(zip(self.data.judges, self.data.camps[0].tolist(), strict=True))
        if len(set(camps.values())) == 1:
            return reasons.ONE_JUDGE if len(camps) == 1 else reasons.ONE_FAMILY
        remaining = {camp for judge, camp in camps.items() if judge not in self.left_out[method]}
        return None if len(remaining) > 1 else next(iter(self.left_out[method].values()))

    @cached_property
    def _adjusted(self) -> Adjusted:
        return Adjusted(self._own_cells("adjusted"))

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
            if self._adjusted.two_camps:
                notes.append(reasons.TWO_FAMILIES)
        return notes

    def corrections(self) -> list[Correction]:
        """Each own cell of an estimable family loses its own estimate."""
        if not self._fitted:
            return []
        adjusted, cells = self._adjusted, self._adjusted.cells
        corrections = []
        for family in (cells.narrowed(question) for question in self.questions if question.level == "family"):
            terms, answer = adjusted.usable(family), adjusted.answer(family)
            if isinstance(terms, str) or isinstance(answer, str):
                continue
            for term in terms:
                own = across(adjusted.fits, cells.weights((term,)), answer.items)
                judge = cells.judge[term.cell]
                writers = tuple(compress(self.data.writers, self.data.kinship[judge] == cells.is_self[term.cell]))
                slack = max((abs(end.value - own.value) for end in own.extremes), default=0)
                name = self.data.judges[judge]
                corrections.append(Correction(self.name, name, writers, own.value, own.influence, slack))
        return corrections

    def leanings(self, adjusted: bool) -> list[Leaning]:
        data = self.data
        pair, example = factorise(data.kinds.judge, data.kinds.writer)
        texts = np.bincount(pair, data.counts)
        # Where the design confounds the own cells, the fit absorbs them, and their leanings would read as none.
        fitted = adjusted and self._fitted and self._adjusted.usable(self._adjusted.pooled) is not reasons.CONFOUNDED
        points = np.bincount(pair, self._adjusted.fits[0].surprises()) / texts if fitted else None
        leanings = []
        for index, kind in enumerate(example):
            judge, writer = data.judges[data.kinds.judge[kind]], data.writers[data.kinds.writer[kind]]
            lean = None if points is None or judge in self.left_out["adjusted"] else float(points[index])
            leanings.append(
                Leaning(self.name, judge, writer, data.lineage.relation(judge, writer), int(texts[index]), lean)
            )
        return leanings

    def tastes(self) -> list[Taste]:
        if not self._fitted or self._adjusted.two_camps or not self._adjusted.cells.texts.any():
            return []
        fit, data = self._adjusted.fits[0], self._adjusted.cells.observations
        if fit.spread is None:
            return []
        unrelated = ~data.own & (data.counts > 0)
        pairs = factorise(data.camps[0][data.kinds.judge[unrelated]], data.camps[1][data.kinds.writer[unrelated]])[1]
        return [Taste(self.name, fit.taste_in_points(fit.spread), len(pairs), fit.spread.df)]

    def standings(self) -> list[OutsidersMean]:
        if self.data.kinds.rival is not None or not self._fitted or not self._adjusted.ties_writers():
            return []
        read = np.bincount(self.data.kinds.writer, self._adjusted.cells.observations.counts) > 0
        found = zip(self.data.writers, *self._adjusted.plain[0].standings(), read, strict=True)
        return [
            OutsidersMean(self.name, writer, float(mean), influence) for writer, mean, influence, kept in found if kept
        ]
