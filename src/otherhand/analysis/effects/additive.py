"""The published method: score = text baseline + judge baseline + own-family term.

It takes every judge to use the scale alike, leniency apart, so it is shown for comparison and never leads by default.
"""

from itertools import groupby

import numpy as np

from otherhand.analysis.effects import reasons
from otherhand.analysis.effects.questions import Answer, OwnCells, Question

FEWEST_ITEMS = 5


def additive(cells: OwnCells, questions: list[Question]) -> list[Answer | str]:
    """One regression for each level: the families' terms are fitted together, and so are the judges'."""
    absorbed = cells.observations.absorbed
    answers: list[Answer | str] = []
    for _, group in groupby(questions, lambda question: (question.relation, question.level)):
        together = list(group)
        indicator = cells.indicator([question.terms for question in together])
        fit = absorbed.fit(cells.background(together[0]), cells.design @ indicator)
        own_items = absorbed.items_with(cells.members @ indicator)
        for value, influence, items in zip(fit.coefficients, fit.influence, own_items.tolist(), strict=True):
            if np.isnan(value):
                answers.append(reasons.CONFOUNDED)
            elif items < FEWEST_ITEMS:
                answers.append(reasons.few_items(items, FEWEST_ITEMS))
            else:
                # The standard error is the usual one, over all items; only the degrees of freedom count own items.
                usual = absorbed.items / (absorbed.items - 1) * (items - 1) / items
                answers.append(Answer(float(value), influence * np.sqrt(usual), items))
    return answers
