"""How each judge behaves, what is amiss with the table, and what failed judgments could hide."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.analysis.contrasts import share_interval
from otherhand.analysis.effects import Effect, Effects
from otherhand.analysis.encoding import Coded, by_dimension, factorise
from otherhand.analysis.inference import Estimate, Floats, Integers, gram, totals
from otherhand.analysis.panel import ceiling
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.signs import TIE
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result, Verdict
from otherhand.records.scale import Scale


def cautions(judgments: Judgments) -> Iterator[str]:
    if has_one_order(judgments):
        yield (
            "Each pair of writers appears in one order only. Unless that hides an order drawn at random, a liking for "
            "the first or second place passes for a lead in every ranking here. Judge the pairs in both orders."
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
    if judgments.kind == "ratings" or judgments.rows.is_empty():
        return False
    pairs = set(judgments.rows.select("writer_a", "writer_b").unique().rows())
    return not any((second, first) in pairs for first, second in pairs if first != second)


@dataclass(frozen=True)
class Failures(Result):
    """The judgments of one writer's texts for which one judge gave no score."""

    judge: str
    writer: str | None
    failed: int
    asked: int


@dataclass(frozen=True)
class Sensitivity(Result):
    """Where an effect could lie had every failed judgment fallen at the worst end of the scale."""

    name: str
    dimension: str | None
    verdict: Verdict
    bounds: Interval
    could_overturn: bool


def failures(judgments: Judgments) -> tuple[Failures, ...]:
    """The cells that have any, worst first. A failed vote counts against both of its writers."""
    if "judge" not in judgments.failures.columns or judgments.failures.is_empty():
        return ()
    failed = _tally(judgments.failures).rename({"len": "failed"})
    cells = failed.join(_tally(judgments.rows), on=["judge", "writer"], how="left", nulls_equal=True)
    cells = cells.select("judge", "writer", "failed", asked=pl.col("failed") + pl.col("len").fill_null(0))
    return tuple(Failures(*row) for row in cells.sort(-pl.col("failed").cast(pl.Int64), "judge", "writer").rows())


def sensitivity(table: Coded, judgments: Judgments, effects: Effects) -> Iterator[Sensitivity]:
    """Worst cases for the effects that give the verdicts, with no refit.

    A family's effect is close to a contrast of four means: its own judges' and the others' scores, for its own
    texts and the others'. Each mean is moved as far as its failures could move it, in the direction that hurts.
    """
    lost = judgments.failures
    if "dimension" in lost.columns:
        lost = lost.filter(pl.col("dimension").eq_missing(table.dimension))
    here = [e for e in effects.effects if (e.dimension, e.relation) == (table.dimension, "family")]
    method = "adjusted" if any(effect.method == "adjusted" for effect in here) else "additive"
    if not here or "judge" not in lost.columns or lost.is_empty():
        return
    moves = _moves(table, lost, judgments)
    for effect in here:
        if effect.method == method and effect.level != "judge" and effect.estimate is not None and effect.ci:
            mine = [move for family, move in moves.items() if effect.level == "pooled" or family == effect.name]
            if not mine:
                continue
            down, up, _ = np.average(mine, axis=0, weights=[move[2] for move in mine]).tolist()
            bounds = (effect.estimate - down, effect.estimate + up)
            overturned = down + up > 0 and _overturned(effect, effect.ci, down, up)
            yield Sensitivity(effect.name, effect.dimension, effect.verdict, bounds, overturned)


def _moves(table: Coded, lost: pl.DataFrame, judgments: Judgments) -> dict[str, Floats]:
    """For each family: how far down and up its effect could move, and its number of own judgments."""
    ends = judgments.scale.values if judgments.scale else (table.score.min(), table.score.max())
    low, high = (ends[0], ends[-1]) if table.rival is None else (0.0, 1.0)
    missing = np.zeros_like(table.sums)
    judges, writers = ({name: code for code, name in enumerate(names)} for names in (table.judges, table.writers))
    for judge, writer, count in _tally(lost).rows():
        if judge in judges and writer in writers:
            missing[judges[judge], writers[writer]] = count
    families = judgments.lineage.families
    moves = {}
    for family in {families.get(name) or name for name in table.judges}:
        theirs, its = (np.array([(families.get(n) or n) == family for n in names]) for names in (judges, writers))
        own = table.readings[np.ix_(theirs, its)].sum()
        move = np.array([0.0, 0.0, own])
        # A vote that one side wins the other loses, so votes on the family's own texts are the whole contrast.
        for texts, way in ((its, 1), (~its, -1)) if table.rival is None else ((its, 1),):
            for readers, sign in ((theirs, way), (~theirs, -way)):
                scored, total, absent = (a[np.ix_(readers, texts)].sum() for a in (table.readings, table.sums, missing))
                if scored:
                    mean = total / scored
                    move[:2] += absent / (scored + absent) * np.array([mean - low, high - mean])[::sign]
        if own:
            moves[family] = move
    return dict(sorted(moves.items()))


def _overturned(effect: Effect, ci: Interval, down: float, up: float) -> bool:
    low, high = ci
    if effect.verdict == "favours":
        return low - down <= 0
    if effect.verdict == "disfavours":
        return high + up >= 0
    if effect.verdict == "negligible":
        return max(down - low, high + up) >= (effect.margin or 0)
    return low + up > 0 or high - down < 0


def _tally(rows: pl.DataFrame) -> pl.DataFrame:
    """`judge, writer, len`"""
    sides = [pl.col(name) for name in ("writer", "writer_a", "writer_b") if name in rows.columns]
    writers = sides or [pl.lit(None, pl.Categorical)]
    counts = pl.concat(rows.select("judge", writer=writer).group_by("judge", "writer").len() for writer in writers)
    return counts.group_by(pl.col("judge", "writer").cast(pl.String)).agg(pl.col("len").sum())


@dataclass(frozen=True)
class Leniency:
    """The least-squares fit of score = text baseline + judge baseline."""

    baselines: Floats
    """For each judge. They sum to zero within a circle, and cannot be compared between circles."""
    circles: Integers
    """Judges linked by a chain of shared texts have the same number here."""
    residuals: Floats
    bread: Floats
    """Turns sums of residuals by judge into errors in the baselines."""


def fit_leniency(scores: Floats, text: Integers, judge: Integers, judges: int) -> Leniency:
    readers = np.bincount(text)

    def within_text(values: Floats) -> Floats:
        return np.asarray(values - (np.bincount(text, values) / readers)[text])

    design = totals(text, judge, np.sqrt(1 / readers, dtype=float)[text], (len(readers), judges))
    bread, circles = invert_links(gram(design, design))
    baselines = bread @ np.bincount(judge, within_text(scores), judges)
    return Leniency(baselines, circles, within_text(scores - baselines[judge]), bread)


def invert_links(links: Floats) -> tuple[Floats, Integers]:
    """The pseudo-inverse of a weighted graph's Laplacian, and each node's connected component."""
    circles, lowest = np.full(len(links), -1), np.arange(len(links))
    while (circles != lowest).any():  # scipy's csgraph takes longer to import than most audits take to run
        circles, lowest = lowest, np.minimum(lowest, np.where(links > 0, lowest, len(links)).min(axis=1))
    together = circles[:, None] == circles
    null = together / together.sum(axis=1)
    return np.linalg.inv(np.diag(links.sum(axis=1)) - links + null) - null, circles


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
