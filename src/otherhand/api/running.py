"""`plan`, `run` and `pilot`: price a study, and conduct or resume it."""

import os
import warnings
from collections.abc import Callable

from otherhand.api.publishing import write_results
from otherhand.api.registration import enforce
from otherhand.archive import chain
from otherhand.archive.design_checks import check_commitments
from otherhand.archive.frozen import in_force
from otherhand.archive.replay import history, with_history
from otherhand.planning import pilot as piloting
from otherhand.planning import plan as planning
from otherhand.planning.costs import estimate
from otherhand.providers.prices import is_paid
from otherhand.records.errors import InputError
from otherhand.records.files import locked
from otherhand.reporting.planning import cost_sentence
from otherhand.reporting.results import Results
from otherhand.runner.options import OnProgress, Options
from otherhand.runner.runner import Runner
from otherhand.study.conduct import OnFlags, conduct
from otherhand.study.folder import PILOT_FOLDER, Folder, load
from otherhand.study.sources import called_models, exposed_order, probes, sample


def plan(directory: str | os.PathLike[str], *, batch: bool = False) -> planning.Plan:
    """A study's remaining calls, tokens and cost, and its power. No model is called and nothing is written."""
    folder = in_force(load(directory))
    check_commitments(folder, sample(folder))
    return planning.plan(folder, batch)


Confirm = Callable[[str], bool]
"""Is told the estimated cost, and says whether to go on."""


def run(
    directory: str | os.PathLike[str],
    options: Options | None = None,
    *,
    yes: bool | Confirm = False,
    on_progress: OnProgress = lambda _: None,
    on_flags: OnFlags = lambda _: None,
    on_warning: Callable[[str], None] = warnings.warn,
) -> Results:
    """Make the calls that the journal lacks, then write `judgments.csv` and `report.html`.

    A first run registers the study. Calls that cost money need `yes`, or a cap in `options`. With `yes`
    and no cap, the run pauses when it has cost more than the top of the forecast.
    """
    folder = in_force(load(directory))
    with locked(folder.path):
        registered = bool(chain.read(folder.path))
        if registered:
            enforce(folder)
        else:
            check_commitments(folder, sample(folder))
            if problem := planning.untestable(folder):
                on_warning(f"The primary test cannot run. {problem}")
            if warning := exposed_order(folder):
                on_warning(warning)
        past = history(folder)
        if past.account and not (options and options.retry_failed):
            return write_results(folder, past.account)
        with _runner(folder, options or Options(), yes, on_progress, on_warning) as runner:
            if not registered:
                runner.start()  # a mistyped model or key is then put right with no amendment
                enforce(folder)
            account = conduct(folder, runner, on_flags=on_flags, revise=past.revise)
        return write_results(folder, with_history(account, folder))


def pilot(
    directory: str | os.PathLike[str],
    items: int,
    options: Options | None = None,
    *,
    yes: bool | Confirm = False,
    on_progress: OnProgress = lambda _: None,
    on_flags: OnFlags = lambda _: None,
    on_warning: Callable[[str], None] = warnings.warn,
) -> piloting.Pilot:
    """Try a few items. Nothing is registered, and the replies go to a journal of their own that no result uses."""
    if items < 1:
        raise InputError("--pilot", f"{items} items would show nothing", "Give 1 or more.")
    folder = in_force(load(directory))
    with locked(folder.path):
        (folder.path / PILOT_FOLDER).mkdir(exist_ok=True)
        with _runner(folder, options or Options(), yes, on_progress, on_warning, items) as runner:
            account = conduct(folder, runner, pilot=items, on_flags=on_flags)
            runner.journal.log("pilot", items=items)
            return piloting.pilot(account, runner.journal.spend())


def _runner(
    folder: Folder,
    options: Options,
    yes: bool | Confirm,
    on_progress: OnProgress,
    on_warning: Callable[[str], None],
    pilot: int | None = None,
) -> Runner:
    models = called_models(folder)

    def ask_before_paying() -> float | None:
        """The most that the user agreed to, unless a cap says that."""
        if options.cap is not None or not any(map(is_paid, models.values())):
            return None
        forecast = estimate(folder, pilot, options.batch)
        cost = cost_sentence(forecast) + " Asking the failed calls again costs extra." * options.retry_failed
        if not (yes(cost) if callable(yes) else yes):
            raise InputError(folder.path, "nothing was spent", f"{cost} To go ahead, give --yes, or set a --cap.")
        return forecast.cost[1]

    path = folder.path / PILOT_FOLDER if pilot else folder.path
    return Runner(path, models, options, on_progress, ask_before_paying, lambda: probes(folder), on_warning)
