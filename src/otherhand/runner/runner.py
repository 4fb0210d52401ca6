"""The one way in which a study reaches its models."""

import asyncio
import threading
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from otherhand.providers.access import access
from otherhand.providers.connect import check_settings, connect, connect_local
from otherhand.providers.protocol import Batching, Local
from otherhand.providers.wire.replies import raw_of
from otherhand.records.calls import Call, Ending, Model, Reply
from otherhand.records.errors import InputError, OtherhandError, Paused
from otherhand.runner.batches import Batches
from otherhand.runner.budget import Budget
from otherhand.runner.journal import Journal
from otherhand.runner.lane import Lane, Shared
from otherhand.runner.ledger import Job, Ledger
from otherhand.runner.options import OnProgress, Options, Progress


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


_PROCESSES = 4
"""The default limit for a model whose every call is a program of its own."""


class Runner:
    """An `Asker` that calls models, to be used in a `with` block while the folder is locked.

    `models` are those that the study calls. Nothing is loaded, checked or sent until the journal lacks a reply; then
    `before_calls` is called once, and all models are preflighted. `on_progress` is called from another thread.
    """

    def __init__(
        self,
        folder: Path,
        models: Mapping[str, Model],
        options: Options | None = None,
        on_progress: OnProgress = lambda progress: None,
        before_calls: Callable[[], None] = lambda: None,
    ) -> None:
        self._options = options = options or Options()
        for name in {*options.limits, *options.accept} - models.keys():
            raise InputError(name, "is not a model that this study calls", f"Name one of {', '.join(models)}.")
        self._models, self._on_progress, self._before_calls = models, on_progress, before_calls
        self.journal = Journal(folder, writable=True)
        self._ledger = Ledger(self.journal, models, writable=True)
        for name, served in options.accept.items():
            self._ledger.accept(name, served, by_user=True)
        budget = Budget(self._ledger, options.cap)
        slots = asyncio.Semaphore(options.concurrency)
        self._shared = Shared(self._ledger, budget, slots, options, self._count, self._report)
        self._thread, self._started = LoopThread(), False
        self._lanes: dict[str, Lane] = {}
        self._locals: dict[str, Local] = {}
        self._loaded: str | None = None
        self._given_up: set[str] = set()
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
                    self.journal.log(ending, reason=str(error) if isinstance(error, OtherhandError) else None)
        finally:
            self.journal.close()

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        jobs = self._ledger.jobs(stage, calls)
        waiting: defaultdict[str, list[Job]] = defaultdict(list)
        for job in dict.fromkeys(jobs):
            if self._options.retry_failed and job.reply.ending is Ending.FAILED and job.key not in self._given_up:
                job.done = False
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

    def start(self) -> None:
        """Check keys and settings, and preflight every model. The first call that is needed does this by itself."""
        if self._started:
            return
        options = self._options
        for name, model in self._models.items():
            check_settings(f"models.{name}", model)
        remote = {name: model for name, model in self._models.items() if model.provider != "local"}
        keys = {name: access(name, self._models, options.trust) for name in remote}
        self._shared.budget.check_prices()
        self._before_calls()
        self._locals = {name: connect_local(model) for name, model in self._models.items() if name not in remote}
        for local in self._locals.values():
            local.preflight()
        self._started = True
        self.journal.log("run", batch=options.batch, cap=options.cap, retry_failed=options.retry_failed)
        for name, model in remote.items():
            most = options.limits.get(name, _PROCESSES if model.provider == "claude-code" else options.concurrency)
            self._lanes[name] = Lane(name, connect(model, keys[name], options.timeout), keys[name], most, self._shared)
        finish(self._thread.start(self._preflight()))

    async def _preflight(self) -> None:
        ends = await asyncio.gather(*(lane.preflight() for lane in self._lanes.values()), return_exceptions=True)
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
        unfinished = [self._lanes[name] for name, jobs in waiting.items() if not all(job.done for job in jobs)]
        if unfinished:
            raise Paused("\n".join(dict.fromkeys(str(lane.pause) for lane in unfinished)))

    async def _call_remote(self, waiting: Mapping[str, list[Job]]) -> None:
        async def call(lane: Lane, jobs: list[Job], batches: Batches | None) -> None:
            if batches:
                await batches.collect_earlier()
            if jobs := [job for job in jobs if not job.done]:
                await lane.prepare(jobs)
                await (batches if batches and self._options.batch else lane).run(jobs)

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
        if job.reply.ending is Ending.FAILED:
            self._given_up.add(job.key)
        self._done[job.stage, job.call.model] += 1
        self._report(job)

    def _report(self, job: Job, note: str = "") -> None:
        bar = (job.stage, job.call.model)
        self._on_progress(Progress(*bar, self._done[bar], self._total[bar], self._ledger.spent, note))
