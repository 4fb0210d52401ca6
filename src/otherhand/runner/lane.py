"""One remote model's calls: preflight, pacing, retries, and telling a failed call from a failed server."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from otherhand.providers.access import Access, is_loopback, is_paid
from otherhand.providers.protocol import Exhausted, Fatal, Fault, RateLimited, Rejected, Remote, Transient, Unreachable
from otherhand.providers.wire.common import indistinct_labels, is_only_a_label
from otherhand.records.calls import Call, Ending, Raw, Reply, Request
from otherhand.records.errors import InputError, OtherhandError, Paused
from otherhand.runner.budget import Budget
from otherhand.runner.journal import LIVE, DiskFull
from otherhand.runner.ledger import Job, Ledger
from otherhand.runner.options import Options


class Throttle:
    def __init__(self, most: int, first_wait: float) -> None:
        self.most = most
        self.refusals = 0
        """Since the last reply. Those that come during one wait count as one."""
        self._first_wait = first_wait
        self._allowed = float(most)
        self._in_flight = 0
        self._closed_until = 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self, *, ahead: bool) -> AsyncIterator[None]:
        """A call that goes `ahead` waits for the rate limit to lift, but not for other calls."""
        while True:
            if (wait := self._closed_until - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            elif self._in_flight >= int(self._allowed) and not ahead:
                self._freed.clear()
                await self._freed.wait()
            else:
                break
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    def answered(self) -> None:
        self.refusals = 0
        self._allowed = min(self.most, self._allowed + 0.1)

    def refused(self, asked_to_wait: float | None) -> float:
        """How long that call must wait. A second refusal in a row shows that the limit binds, and delays them all."""
        now = time.monotonic()
        self._allowed = max(1.0, 0.75 * self._allowed)
        self.refusals += now >= self._closed_until
        wait = max(asked_to_wait or 0, self._first_wait * 1.4 ** (self.refusals - 1))
        if self.refusals > 1:
            self._closed_until = max(self._closed_until, now + wait)
        return wait


T = TypeVar("T")

PREFLIGHT = "preflight"
TRIES = 6
PROBE_TRIES = 4
FIRST_WAITS = (1.0, 0.1)
"""Seconds, for a distant server, which gets about 25 in all, and for one on this machine."""
_PROBE = Request("Is 7 an odd number? Answer with one word, Yes or No.", labels=("Yes", "No"))


@dataclass
class Shared:
    """What all lanes of a run have in common."""

    ledger: Ledger
    budget: Budget
    slots: asyncio.Semaphore
    options: Options
    on_done: Callable[[Job], None]
    on_waiting: Callable[[Job, str], None]
    turnstile: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    """Calls start two at a time. Otherwise they fall into step, and each waits until all the others are ready."""
    halt: BaseException | None = None
    """Why no lane may start another call."""


class Lane:
    def __init__(self, name: str, remote: Remote, access: Access, most: int, shared: Shared) -> None:
        self.name, self.remote, self.shared = name, remote, shared
        self.pause: Paused | None = None
        self.first_wait = FIRST_WAITS[is_loopback(access.url)]
        self._access, self._throttle = access, Throttle(most, self.first_wait)
        self._ledger, self._model = shared.ledger, shared.ledger.models[name]
        self._simple_job = self._probe_job(_PROBE)
        self._has_answered = False
        self._takes_schemas: bool | None = None
        self._health: asyncio.Future[None] | None = None

    async def preflight(self) -> None:
        """One small call with the model's real settings, unless the journal shows that they have worked."""
        job = self._simple_job
        try:
            reply = job.reply if job.reply.ending is Ending.COMPLETE else await self._ask(job, PROBE_TRIES)
        except (Unreachable, Rejected, Fatal) as fault:
            raise self.explain(fault) from None
        except Exhausted as fault:
            self.stop(self.explain(fault))
        except Transient:
            pass  # the server is there, and the real calls will show whether it works
        else:
            self._has_answered = True
            self._check_settings_held(reply)

    def _check_settings_held(self, reply: Reply) -> None:
        place = f"models.{self.name}"
        is_label = reply.ending is Ending.COMPLETE and is_only_a_label(reply.text, _PROBE.labels)
        if self._model.probabilities and is_label and reply.probabilities is None:
            raise InputError(place, f"{self._model.id} gives no label probabilities", "Remove probabilities = true.")
        if reply.ending is Ending.CUT and not reply.text and is_paid(self._model):
            raise InputError(place, "thinking used up the token cap on a one-word question", "Raise max_tokens.")

    async def prepare(self, jobs: Sequence[Job]) -> None:
        """Check that the model can give what these calls ask of it."""
        for labels in {job.call.request.labels for job in jobs} if self._model.probabilities else ():
            if alike := indistinct_labels(labels):
                problem = f"a first token cannot tell the label {alike[0]!r} from another"
                raise InputError(f"models.{self.name}", problem, "Use other labels, or remove probabilities = true.")
        schema = next((job.call.request.schema for job in jobs if job.call.request.schema), None)
        if schema and self._takes_schemas is None:
            await self._try_schema(schema)

    async def _try_schema(self, schema: Mapping[str, Any]) -> None:
        """A model that takes no schema goes without, since the prompt asks for the same shape."""
        self._takes_schemas = True
        job = self._probe_job(Request("Reply with one short JSON object, with any values.", schema=schema))
        try:
            if not job.replies:
                await self._ask(job, PROBE_TRIES)
        except (Rejected, Transient) as fault:
            if isinstance(fault, Transient) and not self._has_answered:
                return  # nothing shows that the schema was the trouble
            await self.check_health()
            self._takes_schemas = False
            self._ledger.journal.log("no_structured_output", model=self.name, reason=self.told(fault))

    def to_send(self, job: Job) -> Request:
        request = job.call.request
        return replace(request, schema=None) if request.schema and not self._takes_schemas else request

    async def run(self, jobs: Sequence[Job]) -> None:
        waiting = iter(jobs)

        async def work() -> None:
            for job in waiting:
                await self._finish(job)

        await asyncio.gather(*(self.guarded(work()) for _ in range(min(self._throttle.most, len(jobs)))))

    async def guarded(self, work: Awaitable[None]) -> None:
        """An error stops further calls without cancelling those in flight, which are paid for."""
        try:
            await work
        except Fault as fault:
            self.stop(self.explain(fault))
        except Exception as error:
            self.stop(error)

    def stop(self, error: Exception) -> None:
        if isinstance(error, Paused) and not isinstance(error, DiskFull):
            self.pause = self.pause or error
        else:
            self.shared.halt = self.shared.halt or error

    def check_running(self) -> None:
        if stopped := self.shared.halt or self.pause:
            raise stopped

    async def _finish(self, job: Job) -> None:
        while not job.done:
            try:
                await self._ask(job, TRIES)
            except Rejected as fault:
                await self.check_health()
                self._ledger.give_up(job, self.told(fault))
            except Transient:
                await self.check_health()
                try:
                    await self._ask(job, tries=1)  # an outage may have ended just before the probe
                except (Transient, Rejected) as fault:
                    self._ledger.give_up(job, self.told(fault))
        self.shared.on_done(job)

    async def check_health(self) -> None:
        """Raises unless the model answers a simple call now. A call has failed on its own only if it does."""
        if self._health is None or self._health.done():
            self._health = asyncio.ensure_future(self._probe())
        await self._health

    async def _probe(self) -> None:
        try:
            await self._ask(self._simple_job, PROBE_TRIES)
        except Fault as fault:
            raise self.explain(fault) from None

    def _probe_job(self, request: Request) -> Job:
        return self._ledger.jobs(PREFLIGHT, [Call(self.name, request, PREFLIGHT)])[0]

    async def _ask(self, job: Job, tries: int) -> Reply:
        return await self.persist(lambda: self._send(job), tries)

    async def persist(self, attempt: Callable[[], Awaitable[T]], tries: int = TRIES) -> T:
        """Try again after a transient fault, waiting twice as long each time.

        A rate limit is no fault of the call that meets it, and is waited out for as long as any call gets through.
        """
        failures = 0
        while True:
            try:
                result = await attempt()
            except RateLimited as fault:
                wait = self._throttle.refused(fault.wait)
                if self._throttle.refusals >= 2 * tries:
                    raise
            except Transient:
                wait = self.first_wait * 2**failures * random.uniform(0.5, 1)
                failures += 1
                if failures >= tries:
                    raise
            else:
                self._throttle.answered()
                return result
            await asyncio.sleep(wait)

    async def _send(self, job: Job) -> Reply:
        self.check_running()
        async with self._throttle.turn(ahead=job.stage == PREFLIGHT), self.shared.slots:
            async with self.shared.turnstile:
                await asyncio.sleep(0)
            await self.shared.budget.hold(job)
            try:
                self.check_running()
                reply = self.keep(job, await self.remote.send(self.to_send(job)))
            finally:
                self.shared.budget.release(job)
        self._ledger.check_served(self.name, reply)
        return reply

    def keep(self, job: Job, raw: Raw, source: str = LIVE) -> Reply:
        hide = self._access.hide_in_reply
        return self._ledger.keep(job, Raw(hide(raw.body), raw.request_id and hide(raw.request_id)), source)

    def told(self, fault: Fault) -> str:
        return "".join(filter(str.isprintable, self._access.hide(str(fault))[:400]))

    def explain(self, fault: Fault) -> OtherhandError:
        place, server = f"models.{self.name}", self._access.url.rpartition("@")[2] or self._model.provider
        if isinstance(fault, Exhausted):
            return Paused(
                f"{place}: the quota is used up ({self.told(fault)}). Run again to resume once it is renewed."
            )
        if isinstance(fault, Transient):
            return Paused(f"{place}: {server} is not answering ({self.told(fault)}). Run again to resume once it is.")
        key = f", and the key in {self._access.variable}" if self._access.variable else ""
        return InputError(place, f"{server} refused the call ({self.told(fault)})", f"Check its id and settings{key}.")
