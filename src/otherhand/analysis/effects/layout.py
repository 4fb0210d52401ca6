"""Observations as the cells of the graded response model."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from otherhand.analysis.effects.graded import Layout
from otherhand.analysis.effects.imputation import Targets
from otherhand.analysis.effects.marginal import Readings
from otherhand.analysis.effects.observations import Observations
from otherhand.analysis.effects.questions import OwnCells
from otherhand.analysis.encoding import dummies, factorise
from otherhand.analysis.inference import Floats, Integers

MOST_CLASSES = 11
TEXTS_A_CLASS = 8
PILE_UP = 0.05
LENGTH_BINS = 5


@dataclass(frozen=True)
class Arrangement:
    """Each text's observations are preceded by one more row, with a score of 0, that stands for its stratum."""

    layout: Layout
    readings: Readings
    targets: Targets
    """Reported as the own cells' effects, then the writers' standings."""
    item: Integers
    cell: Integers
    score: Floats
    observed: Integers
    """The rows that are observations."""
    stratum_writers: Integers
    """For each stratum, its writer; and for votes, in a second row, its rival."""


def arrange(own: OwnCells, blind: Floats, with_length: bool) -> Arrangement:
    data, kinds = own.observations, own.observations.kinds
    sides = [kinds.writer] if kinds.rival is None else [kinds.writer, kinds.rival]
    stratum_of_kind, stratum_example = factorise(*sides, kinds.condition)
    grade, values, counts = _classes(data)
    present = np.flatnonzero([len(classes) for classes in values])
    judge_of_kind = np.searchsorted(present, kinds.judge)

    context, kind, length_terms = _contexts(own, stratum_of_kind, with_length)
    lengths = [dummies(judge_of_kind[kind], len(present), term) for term in length_terms]
    covariates = hstack([own.design[kind], data.habits(by_condition=True)[kind], *lengths], format="csr")
    cell, example = factorise(context, grade)

    # Each own context has a twin without its shift, from which its scores are imputed.
    shifted = np.flatnonzero(own.of_kind[kind] >= 0)
    twins = covariates[shifted] - dummies(own.of_kind[kind[shifted]], covariates.shape[1])
    reference = np.arange(len(kind))
    reference[shifted] = len(kind) + np.arange(len(shifted))
    # A writer's standing is read from each judge's plain curve, whose covariates are all 0.
    plain = csr_array((len(present), covariates.shape[1]))
    judge = np.concatenate([judge_of_kind[kind], judge_of_kind[kind[shifted]], np.arange(len(present))])

    # A bias may be larger for weak texts than for strong ones. A vote's symmetry leaves no room for that.
    tilt = np.full(len(judge), -1)
    tilt[: len(kind)] = own.of_kind[kind] if kinds.rival is None else -1

    strata = np.array([side[stratum_example] for side in sides])
    spread = factorise(strata[0])[0] * (kinds.rival is None)
    layout = Layout(
        values=[values[j] for j in present],
        counts=[counts[j] for j in present],
        judge=judge,
        covariates=vstack([covariates, twins, plain], format="csr"),
        tilts=dummies(tilt, own.count * (kinds.rival is None)),
        context=context[example],
        grade=grade[example],
        centres=_centres(strata, kinds.condition[stratum_example], len(data.writers)),
        spread=spread,
        blind=blind,
    )

    panel = np.pad(_voices(data, present), (len(judge) - len(present), 0))
    panels = csr_array(panel[None])[np.zeros(len(spread), dtype=int)]
    references = vstack([dummies(reference[layout.context], len(judge)), panels], format="csr")
    targets = _targets(own, data.kind[example], strata[0], references)

    starts = data.starts
    item, text = (np.insert(column, starts, column[starts]) for column in (data.item, data.text))
    cell = np.insert(cell.astype(np.int32), starts, len(example) + stratum_of_kind[data.kind[starts]])
    camp = np.insert(data.camps[0].astype(np.int16)[data.judge], starts, -1)
    readings = Readings.of(item, text, camp, cell, data.items, len(targets.of_cell))
    score = np.insert(data.score, starts, 0)
    return Arrangement(layout, readings, targets, item, cell, score, np.flatnonzero(camp >= 0), strata)


def _contexts(own: OwnCells, stratum_of_kind: Integers, with_length: bool) -> tuple[Integers, Integers, list[Floats]]:
    """Each observation's context; and for each context, a kind that has it, and its length terms."""
    data, kinds = own.observations, own.observations.kinds
    if with_length:
        length_bin, terms = _length_bins(data, stratum_of_kind[data.kind])
        context, example = factorise(data.kind, length_bin)
        return context, data.kind[example], list(terms[:, length_bin[example]])
    # Kinds that differ only in a writer who is an outsider share a context.
    manner = factorise(kinds.judge, own.of_kind + 1, own.of_rival + 1, kinds.condition, kinds.position + 1)[0]
    context, example = factorise(manner[data.kind])
    return context, data.kind[example], []


def _targets(own: OwnCells, kind: Integers, writer: Integers, references: csr_array) -> Targets:
    """From the kind of each class cell and the writer of each stratum.

    An own cell's mean residual is taken less its judge's on outsiders' texts. That is about zero where the model holds;
    where a bias is not a shift on the latent scale, it takes back what the bias did to the judge's cut points.
    """
    writers = len(own.observations.writers)
    reported = own.count + writers
    control, example = factorise(own.observations.kinds.judge, own.later_kinds)
    of_kind = np.where(own.of_kind >= 0, own.of_kind, reported + control)
    contrasts = np.eye(reported, reported + len(example))
    contrasts[own.of_kind[own.of_kind >= 0], reported + control[own.of_kind >= 0]] = -1
    # A stratum's row has a score of 0, so its residual is minus its expected score.
    contrasts[own.count :] *= -1
    return Targets(np.append(of_kind[kind], own.count + writer), references, contrasts)


def _voices(data: Observations, present: Integers) -> Floats:
    """Each judge's weight in the common scale: its share of the scores."""
    scores = np.bincount(data.kinds.judge, data.counts)[present]
    return np.asarray(scores / scores.sum())


def _centres(writers: Integers, condition: Integers, count: int) -> csr_array:
    """A centre for each stratum; for votes, the difference between two writers' centres."""
    if len(writers) == 1:
        return diags_array(np.ones(len(condition)), format="csr")
    size = count * (condition.max() + 1)
    return dummies(condition * count + writers[0], size) - dummies(condition * count + writers[1], size)


def _classes(data: Observations) -> tuple[Integers, list[Floats], list[Floats]]:
    """Each score's class; and for each judge, the mean score and the count of each of its classes."""
    grade = np.empty(len(data.score), dtype=np.int8)
    values, counts = [], []
    bounds = np.cumsum(np.bincount(data.judge, minlength=len(data.judges)))[:-1]
    for rows in np.split(np.argsort(data.judge, kind="stable"), bounds):
        scores = data.score[rows]
        levels, tally = np.unique(scores, return_counts=True)
        classes = factorise(_bins(levels, tally) if data.kinds.rival is None else _vote_bins(levels))[0]
        grade[rows] = classes[np.searchsorted(levels, scores)]
        counts.append(np.bincount(classes, tally).astype(float))
        values.append(np.bincount(classes, tally * levels) / counts[-1])
    return grade, values, counts


def _bins(levels: Floats, tally: Integers) -> Integers:
    """Bins halfway between equal width and equal count, so that a long tail is resolved as well as the bulk."""
    total = tally.sum()
    bins = int(np.clip(total // TEXTS_A_CLASS, 5, MOST_CLASSES))
    if len(levels) <= bins:
        return np.arange(len(levels))
    place = ((np.cumsum(tally) - tally / 2) / total + (levels - levels[0]) / np.ptp(levels)) / 2
    classes = 1 + (place * (bins - 2)).astype(int)
    # A pile at an end of the scale is a floor or a ceiling, which is what the model must see.
    classes[[0, -1]] += np.array([-1, 1]) * (tally[[0, -1]] >= PILE_UP * total)
    return np.asarray(classes)


def _vote_bins(levels: Floats) -> Integers:
    """Five classes, symmetric about a draw."""
    return np.asarray(2 + np.sign(levels - 0.5) * (1 + (np.abs(levels - 0.5) > 0.4)), dtype=int)


def _length_bins(data: Observations, stratum: Integers) -> tuple[Integers, Floats]:
    """Each observation's bin; and for each bin, the mean of two standardised terms, the log length and the length.

    Bins lie within a stratum and stand at their own means, so binning leaves no writer's verbosity unaccounted for.
    """
    assert data.length is not None
    terms = np.array([np.log1p(data.length), data.length])
    terms = terms[:, 0] if data.kinds.rival is None else terms[:, 0] - terms[:, 1]
    known = ~np.isnan(terms[0])
    terms = (terms - terms[:, known].mean(axis=1, keepdims=True)) / terms[:, known].std(axis=1, keepdims=True)
    bins = np.full(len(stratum), LENGTH_BINS)
    for rows in np.split(np.argsort(stratum, kind="stable"), np.cumsum(np.bincount(stratum))[:-1]):
        measured = rows[known[rows]]
        if len(measured):
            edges = np.quantile(terms[0, measured], np.linspace(0, 1, LENGTH_BINS + 1)[1:-1])
            bins[measured] = np.searchsorted(edges, terms[0, measured])
            terms[:, rows[~known[rows]]] = terms[:, measured].mean(axis=1, keepdims=True)
    codes = factorise(stratum, bins)[0]
    return codes, np.array([np.bincount(codes, term) / np.bincount(codes) for term in np.nan_to_num(terms)])
