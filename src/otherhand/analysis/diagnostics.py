"""How each judge behaves, and warnings about the table."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from otherhand.analysis.arrays import factorise, or_none
from otherhand.analysis.effects import Effects
from otherhand.analysis.encoding import Encoded, encode
from otherhand.analysis.failures import Failures, Sensitivity, failures, sensitivity
from otherhand.analysis.inference import TIE, Floats, Integers, Mask, clustered_means
from otherhand.analysis.leniency import leniency_of
from otherhand.analysis.panel import ceiling
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result


@dataclass(frozen=True)
class Rater(Result):
    """One judge's use of the scale on one dimension."""

    judge: str
    dimension: str | None
    judgments: int
    mean: float
    leniency: float | None
    """Rating points above the average judge on the same texts. None if it shares no text with the others."""
    spread: float | None
    """The standard deviation of its scores."""
    ceiling_share: float
    agreement: float | None
    """The correlation of its scores with the other judges' mean on the same texts, leniency removed."""


@dataclass(frozen=True)
class Voter(Result):
    """One judge's votes on one dimension."""

    judge: str
    dimension: str | None
    judgments: int
    tie_share: float
    first_wins: float | None
    """Of its votes that are not ties, the share for the text shown first. Only on writers that it read in both
    orders, for if one always came first, its quality would pass for position."""
    first_wins_ci: Interval | None
    consistency: float | None
    """Of the pairs that it read in both orders, the share on which its verdict was the same."""
    agreement: float | None
    """The correlation of its votes with the other judges' mean on the same pairs, both orders merged."""


@dataclass(frozen=True)
class WinRate(Result):
    judge: str
    writer: str
    dimension: str | None
    win_rate: float
    """A tie counts as half. People's votes on a pair count as one, which goes to the side that most of them took."""
    pairs: int


@dataclass(frozen=True)
class Diagnostics(Result):
    raters: tuple[Rater, ...] = ()
    voters: tuple[Voter, ...] = ()
    win_rates: tuple[WinRate, ...] = ()
    failures: tuple[Failures, ...] = ()
    """Only the cells that have any, worst first."""
    sensitivity: tuple[Sensitivity, ...] = ()
    """For each family's effect and the pooled one. Empty where nothing failed."""


def diagnostics(
    judgments: Judgments, effects: Effects, settings: Settings, with_edits: Judgments | None = None
) -> Diagnostics:
    """`with_edits` is the table with its edited texts too, if it has any: failures are counted over all of it."""
    raters: list[Rater] = []
    voters: list[Voter] = []
    win_rates: list[WinRate] = []
    bounds: list[Sensitivity] = []
    for table in encode(judgments):
        if table.rival is None:
            raters += _raters(table, judgments)
        else:
            voters += _voters(table, settings.alpha, ordered=judgments.lists is None)
            win_rates += _win_rates(table)
        bounds += sensitivity(table, judgments, effects, settings)
    return Diagnostics(tuple(raters), tuple(voters), tuple(win_rates), failures(with_edits or judgments), tuple(bounds))


def cautions(judgments: Judgments) -> Iterator[str]:
    if has_one_order(judgments):
        yield (
            "Each pair of writers appears in one order only. Unless the order shown was in fact random, position "
            "bias will look like a lead in every ranking here. Judge the pairs in both orders."
        )
    lineage, kin = judgments.lineage, defaultdict[str, dict[str, str]](dict)
    for name in (*judgments.judges, *judgments.writers):
        if (maker := lineage.maker(name)) and (family := lineage.families.get(name)):
            kin[maker].setdefault(family, name)
    for names in (names for names in kin.values() if len(names) > 1):
        apart = " and ".join(f"{name} ({family})" for family, name in names.items())
        yield f"By their names {apart} share a maker, but their families differ, so they count as outsiders."


def has_one_order(judgments: Judgments) -> bool:
    """Whether these are votes in which no two writers were seen both ways round."""
    if judgments.kind == "ratings" or judgments.rows.is_empty() or judgments.lists:
        return False
    return not any(_reversed_too(table, np.zeros_like(table.judge)).any() for table in encode(judgments))


def _raters(table: Encoded, judgments: Judgments) -> Iterator[Rater]:
    score, judge, sign = table.score, table.judge, -1 if judgments.lower_is_better else 1
    counts = table.readings.sum(axis=1)
    means = table.sums.sum(axis=1) / counts
    spreads = np.sqrt(_ratio(np.bincount(judge, (score - means[judge]) ** 2), counts - 1))
    at_top = np.bincount(judge[score > ceiling(judgments.scale, score.max())], minlength=len(counts)) / counts
    fit = leniency_of(table)
    leniency = np.where(np.bincount(fit.linked)[fit.linked] > 1, fit.baselines, np.nan)
    agreement = _agreement(score - (fit.baselines + score.mean())[judge], table.text, judge, len(counts))
    for j, name in enumerate(table.judges):
        mean, (lenient, spread, agrees) = (
            sign * float(means[j]),
            (or_none(c[j]) for c in (leniency, spreads, agreement)),
        )
        yield Rater(name, table.dimension, int(counts[j]), mean, lenient, spread, float(at_top[j]), agrees)


def _voters(table: Encoded, alpha: float, *, ordered: bool) -> Iterator[Voter]:
    judge, judges = table.judge, len(table.judges)
    winner, forward = np.sign(table.score - 0.5), table.sides[0] < table.sides[1]
    counts, ties = np.bincount(judge), np.bincount(judge[winner == 0], minlength=judges)
    counted = np.flatnonzero((winner != 0) & _reversed_too(table, judge) & ordered)
    shape = len(table.clusters), judges
    first_wins = clustered_means((1 + winner[counted]) / 2, judge[counted], table.cluster[counted], shape)
    # Only pairs of texts that were read more than once can show consistency or agreement.
    again = np.flatnonzero((np.bincount(table.text) > 1)[table.text])
    text, judge, forward, score = table.text[again], judge[again], forward[again], table.score[again]
    for_lower = np.where(forward, score - 0.5, 0.5 - score)
    pair, example = factorise(text, judge)
    both = _in_both_orders(pair, forward) & ordered
    same = np.equal(*(np.sign(np.bincount(pair, np.sign(for_lower) * way)) for way in (forward, ~forward)))
    consistency = _ratio(np.bincount(judge[example], both & same, judges), np.bincount(judge[example], both, judges))
    # Which writer of a pair is the lower is an accident of their names, so the correlation is taken about zero.
    agreement = _agreement(for_lower, text, judge, judges, centre=False)
    for j, name in enumerate(table.judges):
        first, steady, agrees = (or_none(column[j]) for column in (first_wins.values, consistency, agreement))
        ci = first_wins[j].share_interval(alpha)
        yield Voter(name, table.dimension, int(counts[j]), float(ties[j] / counts[j]), first, ci, steady, agrees)


def _reversed_too(table: Encoded, judge: Integers) -> Mask:
    """For each vote, whether the same one of these judges also read its two writers in the other order."""
    first, second = table.sides
    match = factorise(np.minimum(first, second), np.maximum(first, second), judge)[0]
    return np.asarray(_in_both_orders(match, first < second)[match])


def _in_both_orders(group: Integers, forward: Mask) -> Mask:
    return (np.bincount(group, forward) > 0) & (np.bincount(group, ~forward) > 0)


def _win_rates(table: Encoded) -> Iterator[WinRate]:
    wins, pairs = table.sums, table.readings
    if (people := table.is_person).any():
        voted = table.where(people[table.judge])
        (first, second), pair = voted.sides, factorise(voted.text, voted.judge)[0]
        way, weight = np.where(first < second, 1, -1), 1 / np.bincount(pair)[pair]
        majority = (1 + np.sign(np.bincount(pair, way * (voted.score - 0.5)))[pair] * way) / 2
        won = voted.by_cell(first, weight * majority) + voted.by_cell(second, weight * (1 - majority))
        wins = np.where(people[:, None], won, wins)
        pairs = np.where(people[:, None], voted.by_cell(first, weight) + voted.by_cell(second, weight), pairs)
    for j, w in np.argwhere(pairs).tolist():
        rate = float(wins[j, w] / pairs[j, w])
        yield WinRate(table.judges[j], table.writers[w], table.dimension, rate, round(pairs[j, w]))


def _agreement(scores: Floats, text: Integers, judge: Integers, judges: int, *, centre: bool = True) -> Floats:
    """A judge's repeats are averaged first, so that it is never found to agree with itself."""
    cell, example = factorise(text, judge)
    if len(example) < len(cell):
        scores, text, judge = np.bincount(cell, scores) / np.bincount(cell), text[example], judge[example]
    others = np.bincount(text) - 1
    if not others.all():
        shared = (others > 0)[text]
        scores, text, judge = scores[shared], text[shared], judge[shared]
    rest = (np.bincount(text, scores)[text] - scores) / others[text]
    counts = np.bincount(judge, minlength=judges)
    own_sum, rest_sum = (
        np.bincount(judge, x, judges) * centre / np.sqrt(np.maximum(counts, 1)) for x in (scores, rest)
    )
    own_squares = np.bincount(judge, scores**2, judges) - own_sum**2
    rest_squares = np.bincount(judge, rest**2, judges) - rest_sum**2
    varied = (counts > 2) & (np.minimum(own_squares, rest_squares) > TIE * counts)
    norm = np.sqrt(np.where(varied, own_squares * rest_squares, 0))
    return _ratio(np.bincount(judge, scores * rest, judges) - own_sum * rest_sum, norm)


def _ratio(top: Floats | Integers, bottom: Floats | Integers) -> Floats:
    return np.asarray(top / np.where(bottom > TIE, bottom, np.nan))
