"""How each judge behaves, and what its failures could hide."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otherhand.analysis.classes import ceiling
from otherhand.analysis.coded import Coded, by_dimension
from otherhand.analysis.contrasts import share_interval
from otherhand.analysis.effects import Effects
from otherhand.analysis.failures import Failures, Sensitivity, failures, sensitivity
from otherhand.analysis.settings import Settings
from otherhand.lineage import Lineage
from otherhand.records.judgments import Judgments
from otherhand.records.results import Interval, Result
from otherhand.records.scale import Scale
from otherhand.stats.clustered import Estimate, Floats, Integers
from otherhand.stats.codes import factorise
from otherhand.stats.leniency import fit_leniency
from otherhand.stats.signs import TIE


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


def diagnostics(judgments: Judgments, effects: Effects, settings: Settings) -> Diagnostics:
    raters: list[Rater] = []
    voters: list[Voter] = []
    win_rates: list[WinRate] = []
    bounds: list[Sensitivity] = []
    for table in by_dimension(judgments.rows, judgments.lineage):
        if table.rival is None:
            raters += _raters(table, judgments.scale)
        else:
            voters += _voters(table, table.rival, settings.alpha)
            win_rates += _win_rates(table, table.rival, judgments.lineage)
        bounds += sensitivity(table, judgments, effects)
    return Diagnostics(tuple(raters), tuple(voters), tuple(win_rates), failures(judgments), tuple(bounds))


def _raters(table: Coded, scale: Scale | None) -> Iterator[Rater]:
    score, judge = table.score, table.judge
    counts = np.bincount(judge)
    means = np.bincount(judge, score) / counts
    spreads = np.sqrt(_ratio(np.bincount(judge, (score - means[judge]) ** 2), counts - 1))
    at_top = np.bincount(judge, score > ceiling(scale, score.max())) / counts
    fit = fit_leniency(score, table.text, judge, len(counts))
    leniency = np.where(np.bincount(fit.circles)[fit.circles] > 1, fit.baselines, np.nan)
    agreement = _agreement(score - (fit.baselines + score.mean())[judge], table.text, judge)
    for j, name in enumerate(table.judges):
        lenient, spread, agrees = (_known(column[j]) for column in (leniency, spreads, agreement))
        yield Rater(name, table.dimension, int(counts[j]), float(means[j]), lenient, spread, float(at_top[j]), agrees)


def _voters(table: Coded, rival: Integers, alpha: float) -> Iterator[Voter]:
    judge, judges = table.judge, len(table.judges)
    leaning = np.sign(table.score - 0.5)
    counts, ties, forward = np.bincount(judge), np.bincount(judge, leaning == 0), table.writer < rival
    match = factorise(np.minimum(table.writer, rival), np.maximum(table.writer, rival), judge)[0]
    counted = (leaning != 0) & _in_both_orders(match, forward)[match]
    decided = np.bincount(judge, counted)
    first_wins = _ratio(np.bincount(judge, counted & (leaning > 0)), decided)
    cluster, owner = _grouped(table.item, judge)
    errors = np.bincount(cluster, counted * ((leaning > 0) - first_wins[judge]))
    squares = np.bincount(owner, errors**2)
    items = np.bincount(owner, np.bincount(cluster, counted) > 0)
    se = _ratio(np.sqrt(_ratio(squares * items, items - 1)), decided)
    for_lower = np.where(forward, leaning, -leaning)
    pair, owner = _grouped(table.text, judge)
    both = _in_both_orders(pair, forward)
    same = np.sign(np.bincount(pair, for_lower * forward)) == np.sign(np.bincount(pair, for_lower * ~forward))
    consistency = _ratio(np.bincount(owner, both & same, judges), np.bincount(owner, both, judges))
    # Which writer of a pair is the lower is an accident of their names, so the correlation is taken about zero.
    agreement = _agreement(np.where(forward, table.score - 0.5, 0.5 - table.score), table.text, judge, centre=False)
    for j, name in enumerate(table.judges):
        ci = share_interval(Estimate(float(first_wins[j]), float(se[j]), float(items[j] - 1)), alpha)
        first, steady, agrees = (_known(column[j]) for column in (first_wins, consistency, agreement))
        yield Voter(name, table.dimension, int(counts[j]), float(ties[j] / counts[j]), first, ci, steady, agrees)


def _in_both_orders(group: Integers, forward: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return (np.bincount(group, forward) > 0) & (np.bincount(group, ~forward) > 0)


def _win_rates(table: Coded, rival: Integers, lineage: Lineage) -> Iterator[WinRate]:
    score, weights = table.score, np.ones_like(table.score)
    people = np.array([lineage.is_human(name) for name in table.judges])[table.judge]
    if people.any():
        pair, _ = _grouped(table.text, table.judge)
        way = np.where(table.writer < rival, 1, -1)
        majority = np.sign(np.bincount(pair, way * (score - 0.5)))[pair] * way
        score, weights = np.where(people, (majority + 1) / 2, score), np.where(people, 1 / np.bincount(pair)[pair], 1)
    wins = table.by_cell(table.writer, weights * score) + table.by_cell(rival, weights * (1 - score))
    pairs = table.by_cell(table.writer, weights) + table.by_cell(rival, weights)
    for j, w in np.argwhere(pairs).tolist():
        rate = float(wins[j, w] / pairs[j, w])
        yield WinRate(table.judges[j], table.writers[w], table.dimension, rate, round(pairs[j, w]))


def _agreement(scores: Floats, text: Integers, judge: Integers, *, centre: bool = True) -> Floats:
    """A judge's repeats are averaged first, so that it is never found to agree with itself."""
    judges = int(judge.max()) + 1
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


def _grouped(codes: Integers, judge: Integers) -> tuple[Integers, Integers]:
    """Each judgment's group, which is one judge's judgments with one code; and each group's judge."""
    group, example = factorise(codes, judge)
    return group, judge[example]


def _ratio(top: Floats | Integers, bottom: Floats | Integers) -> Floats:
    return np.asarray(top / np.where(bottom > TIE, bottom, np.nan))


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
