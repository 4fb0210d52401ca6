"""Each writer's score as judged, with the own-family effect removed, and by outsiders alone.

All three weigh texts and opponents as the table itself does, so that only the judges differ between them. A writer
that a view cannot place has NaN there.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from otherhand.analysis.diagnostics import fit_leniency, invert_links
from otherhand.analysis.effects import Effects
from otherhand.analysis.encoding import Coded, factorise
from otherhand.analysis.inference import Floats, Integers, Linear, totals


def as_judged(table: Coded, score: Floats) -> Linear:
    """The plain mean. A vote counts for both of its writers."""
    if table.rival is None:
        return _means(table, score, table.item, table.writer)
    sides = np.concatenate([table.writer, table.rival])
    return _means(table, np.concatenate([score, 1 - score]), np.tile(table.item, 2), sides)


def corrections(table: Coded, effects: Effects) -> Integers:
    """For each judge and writer, the place of its correction in `effects.corrections`, or -1."""
    places = np.full(table.own.shape, -1)
    for place, correction in enumerate(effects.corrections):
        if correction.dimension == table.dimension and correction.judge in table.judges:
            places[table.judges.index(correction.judge), np.isin(table.writers, correction.writers)] = place
    return places


def corrected_score(table: Coded, effects: Effects) -> Floats:
    points = np.array([*(correction.points for correction in effects.corrections), 0.0])[corrections(table, effects)]
    lost = points[table.judge, table.writer]
    return np.asarray(table.score - (lost if table.rival is None else lost - points[table.judge, table.rival]))


def corrected(table: Coded, effects: Effects) -> tuple[Linear, Floats] | None:
    """The view, with the error of the effects in it, and how far an unknown slope ratio could move each gap."""
    places = corrections(table, effects)
    if (places < 0).all():
        return None
    used = np.unique(places[places >= 0])
    chosen = [effects.corrections[place] for place in used]
    counts = table.readings
    shares = _exposure(table, places)[used] / np.maximum(counts.sum(axis=0), 1)
    view = as_judged(table, corrected_score(table, effects))
    uncorrected = (table.own & (counts > 0) & (places < 0)).any(axis=0)
    view = replace(view, values=np.where(uncorrected, np.nan, view.values))
    slack = sum(c.slack * np.abs(share[:, None] - share) for c, share in zip(chosen, shares, strict=True))
    return view.with_error(_by_item(table, effects, [c.influence for c in chosen]), -shares), np.asarray(slack)


def _exposure(table: Coded, places: Integers) -> Floats:
    """By correction and writer: the judgments in which the writer loses it, less those in which it gains it."""
    shape = (places.max() + 2, len(table.writers))

    def count(favoured: Integers, writer: Integers) -> Floats:
        cells = (places[table.judge, favoured] + 1) * shape[1] + writer
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)[1:].astype(float)

    a, b = table.writer, table.rival
    return count(a, a) if b is None else count(a, a) - count(a, b) + count(b, b) - count(b, a)


def by_outsiders(table: Coded) -> Linear | None:
    """With no model of the scale. None unless outsiders can put most of the writers they read on one footing."""
    outside = table.outside[table.judge, table.writer]
    if table.rival is not None:
        outside &= table.outside[table.judge, table.rival]
    if not outside.any():
        return None
    return (
        _rated_by_outsiders(table, outside) if table.rival is None else _voted_by_outsiders(table, table.rival, outside)
    )


def on_common_scale(table: Coded, effects: Effects, items: Integers) -> Linear | None:
    """The outsiders' ratings, through the adjusted model, which takes out spread and ceilings as well as leniency."""
    standings = {s.writer: s for s in effects.standings if s.dimension == table.dimension}
    if not standings:
        return None
    values = np.array([standings[name].mean if name in standings else np.nan for name in table.writers])
    loadings = np.array([[name == writer for writer in table.writers] for name in standings], dtype=float)
    parts = _by_item(table, effects, [standing.influence for standing in standings.values()])
    return Linear(values, parts, loadings, items)


def _rated_by_outsiders(table: Coded, outside: NDArray[np.bool_]) -> Linear | None:
    """Writers have different outsiders, so each judge's leniency, as their shared texts show it, comes off first."""
    judges, writers = table.own.shape
    score = table.score[outside]
    item, judge, writer, text = (codes[outside] for codes in (table.item, table.judge, table.writer, table.text))
    leniency = fit_leniency(score, factorise(text)[0], judge, judges)
    weights = np.bincount(table.text)[text] / np.bincount(text)[text]
    cells = totals(judge, writer, weights, (judges, writers)).toarray()
    placed = (leniency.circles[:, None] == leniency.circles) @ (cells > 0)
    inside = leniency.circles == leniency.circles[placed.sum(axis=1).argmax()]
    if not _most(cells[inside].any(axis=0), cells.any(axis=0)):
        return None
    cells[~inside] = 0
    panel = np.bincount(table.judge, minlength=judges) * inside
    panel = panel / panel.sum()
    levelled = score - (leniency.baselines - panel @ leniency.baselines)[judge]
    kept = slice(None) if inside.all() else inside[judge]
    view = _means(table, levelled[kept], item[kept], writer[kept], weights[kept])
    imbalance = panel[:, None] - cells / np.maximum(cells.sum(axis=0), 1)
    return view.with_error(
        totals(item, judge, leniency.residuals, (len(table.items), judges)), leniency.bread @ imbalance
    )


def _voted_by_outsiders(table: Coded, rival: Integers, outside: NDArray[np.bool_]) -> Linear | None:
    """Win rates against the opponents that each writer met, where a match that no outsider saw follows from the rest.

    That is a least-squares fit of a strength for each writer, with outsiders' votes standing for all on their match.
    """
    writers = len(table.writers)
    met = np.bincount(table.writer * writers + rival, minlength=writers**2).astype(float)
    item, first, second = (codes[outside] for codes in (table.item, table.writer, rival))
    score, match = table.score[outside], first * writers + second
    seen = np.bincount(match, minlength=writers**2)
    weights = met[match] / seen[match]
    links, met = (met * (seen > 0)).reshape(writers, writers), met.reshape(writers, writers)
    bread, circles = invert_links(links + links.T)
    inside = circles == np.bincount(circles).argmax()
    if not _most(inside, (links + links.T).any(axis=0)):
        return None
    schedule = (met + met.T) * np.outer(inside, inside)
    rates = bread @ (np.diag(schedule.sum(axis=0)) - schedule) / np.maximum(schedule.sum(axis=0), 1)
    margins = weights * (score - 0.5)
    wins = np.bincount(first, margins, writers) - np.bincount(second, margins, writers)
    strength = bread @ wins
    residuals = margins - weights * (strength[first] - strength[second])
    sides = np.concatenate([first, second])
    parts, items = _by_item_and_writer(table, np.concatenate([residuals, -residuals]), np.tile(item, 2), sides)
    return Linear(np.where(inside, np.clip(0.5 + wins @ rates, 0, 1), np.nan), parts, rates, items)


def _most(placed: NDArray[np.bool_], read: NDArray[np.bool_]) -> bool:
    return bool(placed.sum() >= 2 and 2 * placed.sum() > read.sum())


def _means(table: Coded, score: Floats, item: Integers, writer: Integers, weights: Floats | None = None) -> Linear:
    writers = len(table.writers)
    weights = np.ones_like(score) if weights is None else weights
    total = np.maximum(np.bincount(writer, weights, writers), 1)
    means = np.bincount(writer, weights * score, writers) / total
    parts, items = _by_item_and_writer(table, weights * (score - means[writer]), item, writer)
    return Linear(np.where(items > 0, means, np.nan), parts, np.diag(1 / total), items)


def _by_item_and_writer(
    table: Coded, values: Floats, item: Integers, writer: Integers
) -> tuple[sparse.sparray, Integers]:
    """The values' totals, and how many items each writer has."""
    shape = (len(table.items), len(table.writers))
    cell, example = factorise(item, writer)
    parts = totals(item[example], writer[example], np.bincount(cell, values).astype(float), shape)
    return parts, np.bincount(writer[example], minlength=shape[1])


def _by_item(table: Coded, effects: Effects, influences: Sequence[Floats]) -> sparse.sparray:
    """Influences in the order of `effects.items`, as a column each in the order of this table's items."""
    absent = len(effects.items)
    places = table.items.replace_strict(effects.items.cast(pl.String), range(absent), default=absent).to_numpy()
    return sparse.coo_array(np.column_stack([np.append(influence, 0)[places] for influence in influences]))
