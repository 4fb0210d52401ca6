"""The calls that a study still has to make, and what they may cost."""

import math
from dataclasses import dataclass

from otherhand.pipeline.account import Account
from otherhand.planning.pilot import PILOT_FOLDER
from otherhand.planning.rehearsal import Rehearsal, Tally, rehearse
from otherhand.providers import prices
from otherhand.records.calls import Model, Usage
from otherhand.records.results import Interval, Result, unexported
from otherhand.runner.offline import OfflineRunner
from otherhand.stages.rewrite import meaning, writers
from otherhand.store.journal import Journal
from otherhand.study.folder import Folder

_SPREAD = 1.4
"""How far out a count of tokens may be, either way: tokenisers and texts differ, and a pilot is a small sample."""


@dataclass(frozen=True)
class Line(Result):
    """What one model has still to do in one stage."""

    stage: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    """Thinking is included only where a pilot measured it."""
    cost: Interval | None
    """US dollars; None where the price is unknown."""
    paid_calls: int
    """Calls that the journal already answers. They are in none of the other figures."""
    from_pilot: bool


@dataclass(frozen=True)
class Forecast(Result):
    calls: int
    cost: Interval
    """Of the lines that have a price."""
    unpriced: tuple[str, ...]
    """Models with calls to make and no known price."""
    lines: tuple[Line, ...]
    rehearsed: Account = unexported()
    piloted: Account | None = unexported()
    """The last pilot, if it finished and the study's calls have not changed since."""


def estimate(folder: Folder, pilot: int | None = None, batch: bool = False) -> Forecast:
    """For the rest of the study, to its last look; or with `pilot`, for a pilot of that many items."""
    with Journal(folder.path / PILOT_FOLDER if pilot else folder.path) as journal:
        rehearsal = rehearse(folder, OfflineRunner(journal, folder.models), pilot)
    trial = _last_pilot(folder)
    # Beside what the pilot used stands what a rehearsal would have said of it, and the rest is scaled to match.
    foretold = rehearse(folder, None, trial.account.sampled).unpaid if trial else {}
    retries = folder.study.rewrite.retries if folder.study.rewrite else 0
    lines = []
    for key in dict.fromkeys([*rehearsal.paid, *rehearsal.unpaid]):
        stage, name = key
        model, due = folder.models[name], rehearsal.unpaid.get(key, Tally())
        if from_pilot := bool(trial and key in trial.paid and key in foretold):
            due = most = _scaled(due, trial.paid[key], foretold[key]) if trial else due
        else:
            most = _at_most(due, model, attempts=1 + retries * (stage in (writers.STAGE, meaning.STAGE)))
        low, high = _cost(model, due, 1 / _SPREAD, batch), _cost(model, most, _SPREAD, batch)
        cost = None if low is None or high is None else (low, high)
        paid = rehearsal.paid.get(key, Tally()).calls
        lines.append(Line(stage, name, due.calls, due.input_tokens, due.output_tokens, cost, paid, from_pilot))
    ranges = [line.cost for line in lines if line.cost]
    return Forecast(
        sum(line.calls for line in lines),
        (math.fsum(low for low, _ in ranges), math.fsum(high for _, high in ranges)),
        tuple(dict.fromkeys(line.model for line in lines if line.cost is None)),
        tuple(lines),
        rehearsal.account,
        trial.account if trial else None,
    )


def _last_pilot(folder: Folder) -> Rehearsal | None:
    with Journal(folder.path / PILOT_FOLDER) as journal:
        if not (events := journal.events("pilot")):
            return None
        trial = rehearse(folder, OfflineRunner(journal, folder.models), events[-1].detail["items"])
    return None if trial.unpaid else trial


def _scaled(due: Tally, used: Tally, foretold: Tally) -> Tally:
    return Tally(**{name: round(n * vars(used)[name] / vars(foretold)[name]) for name, n in vars(due).items()})


def _at_most(due: Tally, model: Model, attempts: int) -> Tally:
    """Every retry is used, and each reply follows thinking that is four times the prompt, and 1,000 tokens more."""
    written = due.output_tokens + 4 * due.input_tokens + 1000 * due.calls
    if cap := prices.token_cap(model):
        written = max(min(written, cap * due.calls), due.output_tokens)
    return Tally(attempts * due.calls, attempts * due.input_tokens, attempts * written)


def _cost(model: Model, tally: Tally, factor: float, batch: bool) -> float | None:
    if not tally.calls:
        return 0.0
    # A typical call is priced, not the total, because some makers charge more for a long prompt.
    usage = Usage(*(math.ceil(factor * tokens / tally.calls) for tokens in (tally.input_tokens, tally.output_tokens)))
    each = prices.cost(model, usage, batch=batch)
    return None if each is None else each * tally.calls
