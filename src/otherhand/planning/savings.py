"""Cheaper ways to run a study that has not begun, each with what it saves and what it gives up."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from otherhand.analysis.swap.design import roles
from otherhand.analysis.swap.looks import Looks, nominal_alpha
from otherhand.analysis.swap.stated_power import MOST_ITEMS
from otherhand.planning.costs import Forecast, Line, rehearse
from otherhand.planning.swap_size import LOOKS_COST, TARGET, SimulatedSwap
from otherhand.records.results import Interval, Result
from otherhand.study.folder import Folder
from otherhand.study.stages import judge, rewrite

SURVIVAL = {True: 0.95, False: 45 / 62}
"""The share of items taken to pass the rewrite check, with repair and without: our aim, and a published rate."""

SWAP_LOOKS, FRAMING_LOOKS = Looks(10), Looks(5)


@dataclass(frozen=True)
class Saving(Result):
    """What one change would save, at the same power. Savings overlap, so they do not add up."""

    change: str
    calls: int
    cost: Interval | None
    """US dollars; None where a price is unknown."""
    drawback: str


@dataclass(frozen=True)
class PanelCost(Result):
    """The judging of every text, by one judge, by rotation or by the whole panel."""

    judges: str
    calls: int
    cost: Interval | None
    planned: bool
    """Whether the study is set to judge this way."""


def savings(folder: Folder, forecast: Forecast, batch: bool) -> Iterator[Saving]:
    study, lines = folder.study, forecast.lines

    def saving(change: str, share: float, among: Iterable[Line], drawback: str) -> list[Saving]:
        calls, cost = _total([(line, share) for line in among])
        return [Saving(change, calls, cost, drawback)] if calls > 0 else []

    if study.rewrite:
        swap = SimulatedSwap.of(study)
        rewriting = [line for line in lines if line.stage in (rewrite.STAGE, rewrite.MEANING_STAGE)]
        if swap.scores == "classes" and swap.fixed_sample < MOST_ITEMS:
            share = 1 - replace(swap, scores="fine").fixed_sample / swap.fixed_sample
            drawback = "Sample fewer items to match. It saves nothing if judges cannot rank texts within a class."
            yield from saving("fine = true under [judge]", share, lines, drawback)
        if not study.analysis.looks and swap.fixed_sample < MOST_ITEMS:
            with_looks = replace(swap, settings=replace(swap.settings, looks=SWAP_LOOKS))
            judged = with_looks.prospect(round(LOOKS_COST * swap.fixed_sample)).expected_items
            drawback = "An average, from stopping early on a real effect. Have a quarter more items ready."
            yield from saving("[analysis.looks]", 1 - judged / swap.fixed_sample, lines, drawback)
        if not study.rewrite.repair:
            drawback = "A rewrite may be pieced together from several replies."
            yield from saving(
                "repair = true under [rewrite]", 1 - SURVIVAL[False] / SURVIVAL[True], rewriting, drawback
            )
        spare = [role.judge for role in roles(study.judge.judges, study.writers, folder.lineage) if not role.hands]
        for name in spare if len(spare) < len(study.judge.judges) else ():
            own = (line for line in lines if (line.stage, line.model) == (judge.STAGE, study.judge_key(name)))
            drawback = "The verdict stays the same, but only an outside judge shows whose preference it is."
            yield from saving(f"Remove {name} from judges", 1, own, drawback)
        if not study.rewrite.reuse:
            first = (line for line in rewriting if line.stage == rewrite.STAGE)
            yield from saving("reuse under [rewrite]", 1, first, "Needs an earlier study of these texts and writers.")
    elif study.write and not study.analysis.looks:
        share, most = _looks_saving(FRAMING_LOOKS, study.analysis.alpha)
        drawback = (
            f"An average, from stopping early on a real effect. Have {most - 1:.0%} more topics ready. "
            "Intervals are wider."
        )
        yield from saving(f"[analysis.looks] with count = {FRAMING_LOOKS.count}", share, lines, drawback)

    prices = [np.subtract(line.cost, line.batch_cost) for line in lines if line.cost and line.batch_cost]
    if not batch and prices and (saved := np.sum(prices, axis=0))[0] > 0:
        yield Saving(
            "run --batch",
            0,
            (saved[0], saved[1]),
            "Each stage can take up to a day, and so can each batch of a study that may stop early.",
        )


def panel_costs(folder: Folder, forecast: Forecast) -> tuple[PanelCost, ...]:
    """Empty unless the study's judges could save calls by taking turns."""
    study, section = folder.study, folder.study.judge
    if study.rewrite or section.tiebreaker or section.recusal or len(section.judges) < 2:
        return ()
    other_way = section.model_copy(update={"rotate": not section.rotate})
    switched = study.model_copy(update={"judge": other_way, "edits": (), "recognise": None})
    tallies = rehearse(replace(folder, study=switched), None).unpaid
    planned = [(line, 1.0) for line in forecast.lines if line.stage == judge.STAGE and line.calls]
    # The other way's calls are priced as the planned ones are, which may draw on a pilot.
    other = [
        (line, tallies[key].calls / line.calls) for line, _ in planned if (key := (line.stage, line.model)) in tallies
    ]
    if not section.rotate and _total(other)[0] >= _total(planned)[0]:
        return ()  # every judge would read every item anyway
    rotation, panel = (planned, other) if section.rotate else (other, planned)
    return (
        *(PanelCost(f"{line.model} alone", *_total([(line, share)]), False) for line, share in panel),
        PanelCost("Rotation", *_total(rotation), section.rotate),
        PanelCost("The whole panel", *_total(panel), not section.rotate),
    )


def _total(shares: Sequence[tuple[Line, float]]) -> tuple[int, Interval | None]:
    """The calls and the cost of these shares of these lines."""
    calls = round(sum(line.calls * share for line, share in shares))
    costs = [np.multiply(line.cost, share) for line, share in shares if line.cost]
    low, high = sum(costs, np.zeros(2)).tolist()
    return calls, (low, high) if len(costs) == len(shares) else None


def _looks_saving(looks: Looks, alpha: float) -> tuple[float, float]:
    """For a two-sided normal test with 80% power: the share of a fixed sample that interim analyses save on average,
    and the multiple of it that they may need."""
    numbers = np.arange(1, looks.count + 1)
    bounds = -ndtri([nominal_alpha(looks, int(look), alpha) / 2 for look in numbers])
    noise = np.random.default_rng(0).normal(size=(10_000, looks.count)).cumsum(axis=1) / np.sqrt(numbers)
    # The least drift at which each simulated study would cross a bound, in units of the final z.
    crossing = (bounds - noise) / np.sqrt(numbers / looks.count)
    drift = np.quantile(crossing.min(axis=1), TARGET)
    most = float(drift / (ndtri(1 - alpha / 2) + ndtri(TARGET))) ** 2
    stops = np.where(crossing <= drift, numbers, looks.count).min(axis=1)
    return 1 - most * float(stops.mean()) / looks.count, most
