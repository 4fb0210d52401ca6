"""One remote model's calls: retries, and telling a failed call from a failed server or a wrong setting."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from otherhand.providers.access import is_loopback
from otherhand.providers.faults import Exhausted, Fault, RateLimited, Rejected, Transient, Unanswered
from otherhand.providers.prices import token_cap
from otherhand.providers.protocol import Access, Remote
from otherhand.records.calls import Call, Ending, Raw, Reply, Request
from otherhand.records.errors import InputError, OtherhandError, Paused
from otherhand.runner.budget import Budget
from otherhand.runner.journal import LIVE, SHORTENED, DiskFull
from otherhand.runner.ledger import Job, Ledger, prompt_was_cut
from otherhand.runner.options import Options
from otherhand.runner.pacing import Streak, Throttle

T = TypeVar("T")

PREFLIGHT = "preflight"
SIMPLE_QUESTION = Request("Is 7 an odd number? Answer with one word, Yes or No.", labels=("Yes", "No"))
TRIES = 6
"""A try that may have been billed counts as two."""
PROBE_TRIES = 4
FIRST_WAITS = (1.0, 0.1)
"""Seconds, for a distant server, which gets about 25 in all, and for one on this machine."""

_REMEDIES = {
    Ending.CUT: "",  # the detail names the setting
    Ending.REFUSED: "Reword the rubric or the prompt, or name another model. ",
    Ending.FILTERED: "Reword the rubric or the prompt, or name another model. ",
    Ending.COMPLETE: "Check the rubric and the scale, and that the prompt says how to answer. ",
}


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
    """Sends one remote model's calls, at most `most` at a time."""

    def __init__(self, name: str, remote: Remote, access: Access, most: int, shared: Shared) -> None:
        self.name, self.remote, self.access, self.shared = name, remote, access, shared
        self.model = shared.ledger.models[name]
        self.pause: Paused | None = None
        self.first_wait = FIRST_WAITS[is_loopback(access.url)]
        self.streak = Streak(name)
        self.takes_schemas: bool | None = None
        """None until it has been tried."""
        self._ledger, self._throttle = shared.ledger, Throttle(most, self.first_wait)
        self._token_cap = token_cap(self.model)
        self._health: asyncio.Future[None] | None = None

    def to_send(self, job: Job, lower_token_cap: int | None = None) -> Request:
        request = job.call.request
        return replace(
            request,
            schema=request.schema if self.takes_schemas else None,
            max_tokens=lower_token_cap or request.max_tokens or self._token_cap,
        )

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
                await self.ask(job, TRIES)
            except Rejected as fault:
                await self.check_health()
                self.give_up(job, fault)
            except Transient:
                await self.check_health()
                try:
                    await self.ask(job, tries=1)  # an outage may have ended just before the probe
                except (Transient, Rejected) as fault:
                    self.give_up(job, fault)
        self.shared.on_done(job)

    def give_up(self, job: Job, fault: Fault) -> None:
        self._ledger.give_up(job, self.describe(fault))
        if not (fault.billed or isinstance(fault, Rejected)):  # those joined the streak as they came
            self.streak.failed(f"{self.describe(fault)}. ")

    async def check_health(self) -> None:
        """Raises unless the model answers a simple call now. A call has failed on its own only if it does."""
        if self._health is None or self._health.done():
            self._health = asyncio.ensure_future(self._probe())
        await self._health

    async def _probe(self) -> None:
        try:
            await self.ask(self.probe_job(SIMPLE_QUESTION), PROBE_TRIES)
        except Fault as fault:
            raise self.explain(fault) from None

    def probe_job(self, request: Request) -> Job:
        return self._ledger.jobs(PREFLIGHT, [Call(self.name, request, PREFLIGHT)])[0]

    async def ask(self, job: Job, tries: int) -> Reply:
        return await self.persist(lambda: self._send(job), tries, cost_of_billed=2)

    async def persist(self, attempt: Callable[[], Awaitable[T]], tries: int = TRIES, cost_of_billed: int = 1) -> T:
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
            except Transient as fault:
                wait = self.first_wait * 2**failures * random.uniform(0.5, 1)
                failures += cost_of_billed if fault.billed else 1
                if failures >= tries:
                    raise
            else:
                self._throttle.answered()
                return result
            await asyncio.sleep(wait)

    async def in_time(self, exchange: Awaitable[T]) -> T:
        """The time-out bounds the whole exchange, however slowly a server keeps sending."""
        seconds = self.shared.options.timeout
        try:
            async with asyncio.timeout(seconds):
                return await exchange
        except TimeoutError:
            raise Unanswered(f"no complete reply in {seconds:g} s; --timeout sets that limit") from None

    async def _send(self, job: Job) -> Reply:
        self.check_running()
        budget = self.shared.budget
        async with self._throttle.turn(ahead=job.stage == PREFLIGHT), self.shared.slots:
            async with self.shared.turnstile:
                await asyncio.sleep(0)
            try:
                lower_token_cap = await budget.hold(job)
            except Paused as pause:  # more money would not help if the calls are failing
                raise Paused(f"{pause}{self.streak.so_far()}") from None
            is_unsettled = False
            try:
                async with self.streak.turn():
                    self.check_running()
                    is_unsettled = True
                    reply = await self._exchange(job, lower_token_cap)
                    is_unsettled = False
            except Fault as fault:
                is_unsettled = False
                if lower_token_cap and isinstance(fault, Rejected):  # as it is if below a thinking budget
                    raise budget.exhausted(job) from None
                raise
            finally:  # after Ctrl-C or with a full disk, the call may be billed and is not in the ledger
                (budget.set_aside if is_unsettled else budget.release)(job)
        self._ledger.check_served(self.name, reply)
        if lower_token_cap and reply is not job.reply:
            raise budget.exhausted(job)
        return reply

    async def _exchange(self, job: Job, lower_token_cap: int | None) -> Reply:
        request, raw = self.to_send(job, lower_token_cap), None
        try:
            raw = await self.in_time(self.remote.send(request))
            return self.keep(job, raw, SHORTENED if lower_token_cap else LIVE, request)
        except Fault as fault:
            if fault.billed and raw is None:  # a body is counted as it is journalled
                self._ledger.charge(job, request, self.describe(fault))
            if job.stage != PREFLIGHT and (fault.billed or (isinstance(fault, Rejected) and not job.has_failed_before)):
                self.streak.failed(f"{self.describe(fault)}. ")
                if fault.billed and self.streak.is_on_last_chances:
                    await asyncio.sleep(8 * self.first_wait)  # an outage gets as long to end as for a single call
            raise

    def keep(self, job: Job, raw: Raw, source: str, sent: Request | None = None) -> Reply:
        hide = self.access.secrets.hide_in_reply
        reply = self._ledger.keep(job, Raw(hide(raw.body), raw.request_id and hide(raw.request_id)), source, sent)
        if job.stage != PREFLIGHT and reply is job.reply:
            if job.is_usable:
                self.streak.end()
            elif not job.has_failed_before:
                self.streak.failed(f"{self.describe_reply(reply)}. {remedy_for(reply)}")
        return reply

    def describe_reply(self, reply: Reply) -> str:
        if reply.ending is Ending.COMPLETE:
            return f"no answer could be read from {self.describe(repr(reply.text[:100]))}"
        why = self.describe(reply.detail or "no reason was given")
        return why if reply.ending is Ending.CUT else f"its ending was {reply.ending}: {why}"

    def describe(self, fault: Fault | str) -> str:
        """Short, printable and free of keys, for a message or the journal."""
        return "".join(filter(str.isprintable, self.access.secrets.hide(str(fault))[:400])).rstrip(".")

    def explain(self, fault: Fault) -> OtherhandError:
        place, server = f"models.{self.name}", self.access.url.rpartition("@")[2] or self.model.provider
        cause = self.describe(fault)
        if isinstance(fault, Exhausted):
            return Paused(f"{place}: the quota is used up ({cause}). Run again to resume once it is renewed.")
        if isinstance(fault, Transient):
            return Paused(f"{place}: {server} is not answering ({cause}). Run again to resume once it is.")
        key = f", and the key in {self.access.variable}" if self.access.variable else ""
        return InputError(place, f"{server} refused the call ({cause})", f"Check its id and settings{key}.")


def remedy_for(reply: Reply) -> str:
    """Empty, or a sentence and a space."""
    if prompt_was_cut(reply):
        return "For Ollama, that is OLLAMA_CONTEXT_LENGTH. "
    return _REMEDIES.get(reply.ending, "Raise max_tokens, lower effort, or name another model. ")
