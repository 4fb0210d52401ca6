"""How lenient each judge is, from the texts that judges share."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from otherhand.analysis.arrays import centred
from otherhand.analysis.encoding import Encoded
from otherhand.analysis.graphs import invert_links
from otherhand.analysis.inference import Floats, Integers, gram, totals


@dataclass(frozen=True)
class Leniency:
    """The least-squares fit of score = text baseline + judge baseline."""

    baselines: Floats
    """(judges,) They sum to zero within a linked set, and cannot be compared between sets."""
    linked: Integers
    """(judges,) Those joined by a chain of shared texts have the same number."""
    bread: Floats
    """(judges, judges) Turns sums of residuals by judge into errors in the baselines."""


def fit_leniency(score: Floats, text: Integers, judge: Integers, judges: int) -> Leniency:
    readers = np.maximum(np.bincount(text), 1)
    design = totals(text, judge, (1 / np.sqrt(readers))[text], (len(readers), judges))
    bread, linked = invert_links(gram(design, design))
    return Leniency(bread @ np.bincount(judge, centred(score, text), judges), linked, bread)


_FITTED: WeakKeyDictionary[Encoded, Leniency] = WeakKeyDictionary()


def leniency_of(table: Encoded) -> Leniency:
    """From all of a table's ratings. The ranking and the diagnostics share the fit."""
    if table not in _FITTED:
        _FITTED[table] = fit_leniency(table.score, table.text, table.judge, len(table.judges))
    return _FITTED[table]
