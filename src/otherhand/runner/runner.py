"""The one way in which a study reaches its models."""

import asyncio
import threading
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from otherhand.providers.access import access
from otherhand.providers.catalog import model_warnings
from otherhand.providers.faults import Fault
from otherhand.providers.local import raw_of
from otherhand.providers.protocol import Access, Batching, Local
from otherhand.providers.registry import check_settings, provider_of
from otherhand.records.calls import Call, Model, Reply
from otherhand.records.errors import InputError, OtherhandError, Paused
from otherhand.runner.batches import Batches
from otherhand.runner.budget import Budget
from otherhand.runner.journal import Journal
from otherhand.runner.lane import Lane, Shared
from otherhand.runner.ledger import Job, Ledger
from otherhand.runner.options import OnProgress, Options, Progress
from otherhand.runner.pacing import STREAK
from otherhand.runner.preflight import Preflight

T = TypeVar("T")


def finish(future: Future[None]) -> None:
    """Wait in short spells: polars installs a signal handler under which Ctrl-C does not end an endless wait."""
    while not future.done():
        wait([future], timeout=0.1)
    future.result()


class LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="otherhand calls", daemon=True)
        self._thread.start()

    def start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self, *closers: Callable[[], Awaitable[None]]) -> None:
        """Cancel what is still running, then call each of `closers` in the loop."""
        finish(self.start(self._wind_up(closers)))
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _wind_up(self, closers: tuple[Callable[[], Awaitable[None]], ...]) -> None:
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await asyncio.gather(*(close() for close in closers), return_exceptions=True)
        await self._loop.shutdown_asyncgens()


class Runner:
    """An `Asker` that calls models, to be used in a `with` block while the folder is locked.

    `models` are those that the study calls. Nothing is loaded, checked or sent until the journal lacks a reply; then
    `before_calls` is called once, and all models are preflighted, each also with its calls among `probes()`. If
    `before_calls` returns a sum in US dollars, the run pauses when it has cost more. `on_progress` is called from
    another thread.
    """

    def __init__(
        self,
        folder: Path,
        models: Mapping[str, Model],
        options: Options | None = None,
        on_progress: OnProgress = lambda progress: None,
        before_calls: Callable[[], float | None] = lambda: None,
        probes: Callable[[], Sequence[Call]] = tuple,
        on_warning: Callable[[str], None] = lambda warning: None,
    ) -> None:
        self._options = options = options or Options()
        for name in {*options.limits, *options.accept} - {*models, *map(_declared_key, models)}:
            raise InputError(name, "is not a model that this study calls", f"Name one of {', '.join(models)}.")
        self._models, self._on_progress, self._before_calls = models, on_progress, before_calls
        self._probes, self._on_warning = probes, on_warning
        self.journal = Journal(folder, writable=True)
        self._ledger = Ledger(self.journal, models, writable=True)
        for name in models:
            if served := _given_for(name, options.accept):
                self._ledger.accept(name, served, by_user=True)
        budget = Budget(self._ledger, options.cap)
        slots = asyncio.Semaphore(options.concurrency)
        self._shared = Shared(self._ledger, budget, slots, options, self._count, self._report)
        self._thread, self._started = LoopThread(), False
        self._lanes: dict[str, Lane] = {}
        self._preflights: dict[str, Preflight] = {}
        self._locals: dict[str, Local] = {}
        self._loaded: str | None = None
        self._asked: set[str] = set()
        """With `retry_failed`, the keys of the calls that this run has sent."""
        self._done: Counter[tuple[str, str]] = Counter()
        self._total: Counter[tuple[str, str]] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._thread.close(*(lane.remote.close for lane in self._lanes.values()))
            self._load(None)
            if self._started:
                ending = "paused" if isinstance(error, Paused) else "stopped" if error else "finished"
                with suppress(OtherhandError):  # a full disk must not hide why the run ended
                    self._shared.budget.close()
                    self.journal.log(ending, reason=str(error) if isinstance(error, OtherhandError) else None)
                for warning in self._shared.budget.overrun_warnings():
                    self._on_warning(warning)
        finally:
            self.journal.close()

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        jobs = self._ledger.jobs(stage, calls)
        waiting: defaultdict[str, list[Job]] = defaultdict(list)
        for job in dict.fromkeys(jobs):
            if self._options.retry_failed and self._is_worth_retrying(job):
                job.has_failed_before |= job.done
                job.done = False
                self._asked.add(job.key)
            self._total[stage, job.call.model] += 1
            self._done[stage, job.call.model] += job.done
            if not job.done:
                waiting[job.call.model].append(job)
        if waiting:
            self.start()
            for first, *_ in waiting.values():
                self._report(first)
            self._call(waiting)
        return [job.reply for job in jobs]

    def _is_worth_retrying(self, job: Job) -> bool:
        """Once in a run. A model in this process would only repeat itself."""
        return (
            job.key not in self._asked
            and not provider_of(self._models[job.call.model]).in_process
            and not job.is_usable
        )

    def start(self) -> None:
        """Check keys and settings, and preflight every model. The first call that is needed does this by itself."""
        if self._started:
            return
        options, budget = self._options, self._shared.budget
        for name, model in self._models.items():
            check_settings(f"models.{name}", model)
        accesses = {name: access(name, self._models, options.trust) for name in self._models}
        for warning in (*model_warnings(self._models), *budget.check_prices()):
            self._on_warning(warning)
        forecast = self._before_calls()
        for name in self._models:
            self._connect(name, accesses[name])
        self._started = True
        self.journal.log("run", batch=options.batch, cap=options.cap, retry_failed=options.retry_failed)
        finish(self._thread.start(self._preflight(self._probes() if self._lanes else ())))
        budget.check_prices()  # a gateway has now said what stands behind each name
        if forecast:
            budget.keep_within(forecast)

    def _connect(self, name: str, access: Access) -> None:
        model, options = self._models[name], self._options
        provider = provider_of(model)
        try:
            client: Any = provider.connect(model, access)
        except Fault as fault:
            raise InputError(f"models.{name}", access.secrets.hide(str(fault)), "Then run again.") from None
        if provider.in_process:
            self._locals[name] = client
            client.preflight()
        else:
            most = _given_for(name, options.limits) or provider.concurrency or options.concurrency
            self._lanes[name] = Lane(name, client, access, most, self._shared)
            self._preflights[name] = Preflight(self._lanes[name])

    async def _preflight(self, probes: Sequence[Call]) -> None:
        checks = (
            preflight.run([probe.request for probe in probes if probe.model == name])
            for name, preflight in self._preflights.items()
        )
        ends = await asyncio.gather(*checks, return_exceptions=True)
        # A mistake in the study is told before a pause, which running again would only repeat.
        for error in sorted(filter(None, ends), key=lambda error: isinstance(error, Paused)):
            raise error

    def _call(self, waiting: Mapping[str, list[Job]]) -> None:
        remote = self._thread.start(self._call_remote({name: waiting[name] for name in waiting if name in self._lanes}))
        # Local models run in the caller's thread, where Ctrl-C reaches them, starting with the one in memory.
        try:
            for name in sorted(filter(self._locals.__contains__, waiting), key=lambda name: name != self._loaded):
                self._call_local(name, waiting[name])
        except Exception as error:
            self._shared.halt = error  # raised once the remote calls in flight, which are paid for, are in
        finish(remote)
        if self._shared.halt:
            raise self._shared.halt
        lanes = ((self._lanes[name], jobs) for name, jobs in waiting.items() if name in self._lanes)
        paused = [lane for lane, jobs in lanes if lane.streak.length >= STREAK or not all(job.done for job in jobs)]
        if paused:
            raise Paused("\n".join(dict.fromkeys(str(lane.pause) for lane in paused)))

    async def _call_remote(self, waiting: Mapping[str, list[Job]]) -> None:
        async def call(lane: Lane, jobs: list[Job], batches: Batches | None) -> None:
            if batches:
                await batches.collect_earlier()
            if jobs := [job for job in jobs if not job.done]:
                await self._preflights[lane.name].prepare(jobs)
                await (batches if batches and self._options.batch else lane).run(jobs)
            lane.streak.check()

        work = []
        for name, jobs in waiting.items():
            lane = self._lanes[name]
            batches = Batches(lane, lane.remote, jobs) if isinstance(lane.remote, Batching) else None
            work.append(lane.guarded(call(lane, jobs, batches)))
        await asyncio.gather(*work)

    def _call_local(self, name: str, jobs: list[Job]) -> None:
        self._load(name)
        for replies in self._locals[name].answer([job.call.request for job in jobs], [job.key for job in jobs]):
            finish(self._thread.start(self._keep_local((jobs[index], reply) for index, reply in replies.items())))
            if self._shared.halt:
                raise self._shared.halt

    async def _keep_local(self, replies: Iterable[tuple[Job, Reply]]) -> None:
        """In the loop's thread, like every other write to the journal."""
        kept = [(job, self._ledger.keep(job, raw_of(reply))) for job, reply in replies]
        for job, reply in kept:
            self._ledger.check_served(job.call.model, reply)
            self._count(job)

    def _load(self, name: str | None) -> None:
        if self._loaded not in (None, name):
            self._locals[self._loaded].close()
        self._loaded = name

    def _count(self, job: Job) -> None:
        self._done[job.stage, job.call.model] += 1
        self._report(job)

    def _report(self, job: Job, note: str = "") -> None:
        bar = (job.stage, job.call.model)
        self._on_progress(Progress(*bar, self._done[bar], self._total[bar], self._ledger.spent, note))


def _declared_key(name: str) -> str:
    """A model that a study also calls with other settings has a second key, such as `opus (judging)`."""
    return name.partition(" (")[0]


def _given_for(name: str, option: Mapping[str, T]) -> T | None:
    return option.get(name) or option.get(_declared_key(name))
