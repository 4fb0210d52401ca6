"""How often each judge is right, by plain counts against truth or against people's ratings."""

from collections.abc import Iterator

import numpy as np

from otherhand.analysis.arrays import centred, or_none
from otherhand.analysis.effects.covariates import TRUTH
from otherhand.analysis.effects.results import Accuracy
from otherhand.analysis.encoding import Encoded, signed
from otherhand.analysis.inference import Floats, Integers, Linear, Mask, clustered_means


def accuracy(table: Encoded, alpha: float) -> Iterator[Accuracy]:
    """Each model judge that read labelled texts. A vote counts where one text is the better, with a tie as half."""
    people = table.is_person[table.judge]
    truth = table.numbers(TRUTH)
    if truth is None and not people.any():
        return
    reference = _peoples_view(table, people) if truth is None else signed(truth)
    kept = ~people & ~np.isnan(reference) & ((reference != 0) | (table.rival is None))
    table, reference = table.where(kept), reference[kept]
    judge, score, judges = table.judge, table.score, len(table.judges)

    def means(values: Floats, group: Integers, groups: int, rows: Mask | slice = slice(None)) -> Linear:
        return clustered_means(values[rows], group[rows], table.cluster[rows], (len(table.clusters), groups))

    if table.rival is None:
        two_truths = len(np.unique(reference)) == 2
        wrong, writer, given = two_truths & (reference == reference.min(initial=np.inf)), table.writer, score
        two_scores = two_truths and len(np.unique(score)) == 2
        right = ((score == score.min()) == wrong).astype(float) if two_scores else None
        correlations = _correlations(score, reference, judge, judges)
    else:
        right = np.where(reference > 0, score, 1 - score)
        better, writer = np.where(reference > 0, table.sides, table.sides[::-1])
        wrong, given, correlations = table.outside[judge, better], 1 - right, np.full(judges, np.nan)
    own = table.own[judge, writer]
    on_wrong = means(given, 2 * judge + own, 2 * judges, wrong & (own | table.outside[judge, writer]))
    gaps = on_wrong.differences(np.arange(1, 2 * judges, 2), np.arange(0, 2 * judges, 2))
    shares = None if right is None else means(right, judge, judges)
    counts = np.bincount(judge, minlength=judges)
    for j in np.flatnonzero(counts).tolist():
        yield Accuracy(
            table.judges[j],
            table.dimension,
            "people" if truth is None else "truth",
            int(counts[j]),
            shares[j].value if shares else None,
            shares[j].interval(alpha, 0, 1) if shares else None,
            or_none(correlations[j]),
            or_none(on_wrong.values[2 * j + 1]),
            or_none(on_wrong.values[2 * j]),
            gaps[j].interval(alpha),
        )


def _peoples_view(table: Encoded, people: Mask) -> Floats:
    """For each row, the people's mean rating of its text; for votes, the sign of their mean vote. NaN with none."""
    way = 1 if table.rival is None else np.sign(table.rival - table.writer)
    values = table.score if table.rival is None else way * (table.score - 0.5)
    counts = np.bincount(table.text, people)
    means = (np.bincount(table.text, values * people) / np.where(counts, counts, np.nan))[table.text]
    return np.asarray(means if table.rival is None else way * np.sign(means.round(9)))


def _correlations(first: Floats, second: Floats, group: Integers, groups: int) -> Floats:
    x, y = centred(first, group), centred(second, group)
    norm = np.sqrt(np.bincount(group, x * x, groups) * np.bincount(group, y * y, groups))
    return np.asarray(np.bincount(group, x * y, groups) / np.where(norm > 1e-9, norm, np.nan))
