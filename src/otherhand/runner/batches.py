"""One model's calls through its maker's batch service.

A batch is journalled before it is submitted, and its id as soon as that is known. A later run collects it, with or
without `--batch`, before it sends any of the same calls again.
"""

import asyncio
import json
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from otherhand.providers.faults import BatchFailed, Fatal, Fault, QueueFull, Rejected, Transient
from otherhand.providers.protocol import Batch, Batching
from otherhand.providers.wire import sent_text
from otherhand.records.calls import Raw
from otherhand.records.errors import Paused
from otherhand.runner.lane import Lane
from otherhand.runner.ledger import Job

ROUNDS = 3
"""How often a request may fail or expire in a batch."""
_FRAMING = 1000
"""Bytes that a request takes up besides its text and schema."""


class Batches:
    def __init__(self, lane: Lane, service: Batching, jobs: Sequence[Job]) -> None:
        self._lane, self._service, self._jobs = lane, service, {job.key: job for job in jobs}
        self._ledger, self._budget, self._journal = lane.shared.ledger, lane.shared.budget, lane.shared.ledger.journal
        self._most_requests = service.most_requests
        self._misses: Counter[str] = Counter()
        self._too_large: list[tuple[int, QueueFull]] = []
        ended = (event.detail["tag"] for event in self._journal.events("batch_ended"))
        self._earlier = [
            Batch(tag, tuple(keys), datetime.fromisoformat(at))
            for tag, at, keys in self._journal.batches(but=ended)
            if not self._jobs.keys().isdisjoint(keys)
        ]
        for job in (job for batch in self._earlier for job in self._waiting_in(batch)):
            self._budget.try_hold(job, batch=True, already_sent=True)

    async def collect_earlier(self) -> None:
        await asyncio.gather(*(self._lane.guarded(self._run_batch(batch, is_new=False)) for batch in self._earlier))
        self._lane.check_running()

    async def run(self, jobs: Sequence[Job]) -> None:
        while waiting := [job for job in jobs if not job.done]:
            await self._budget.hold(waiting[0], batch=True)
            affordable = [job for job in waiting if self._budget.try_hold(job, batch=True)]
            batches = [Batch(uuid.uuid4().hex, keys, datetime.now(UTC)) for keys in self._parts(affordable)]
            self._too_large.clear()
            await asyncio.gather(*(self._lane.guarded(self._run_batch(batch, is_new=True)) for batch in batches))
            self._lane.check_running()
            self._lane.streak.check()
            if len(self._too_large) == len(batches):  # had one been taken, the others would only have met a full queue
                size, fault = max(self._too_large, key=lambda refusal: refusal[0])
                if size == 1:
                    raise self._pause(f"a batch failed ({self._lane.describe(fault)})")
                self._most_requests = size // 2

    def _parts(self, jobs: Sequence[Job]) -> Iterator[tuple[str, ...]]:
        part: list[str] = []
        filled = 0
        for job in jobs:
            size = len(json.dumps([sent_text(job.call.request), job.call.request.schema])) + _FRAMING
            if part and (len(part) == self._most_requests or filled + size > self._service.most_bytes):
                yield tuple(part)
                part, filled = [], 0
            part.append(job.key)
            filled += size
        yield tuple(part)

    def _waiting_in(self, batch: Batch) -> list[Job]:
        return [self._jobs[key] for key in batch.keys if key in self._jobs]

    async def _run_batch(self, batch: Batch, *, is_new: bool) -> None:
        try:
            ids = await self._submit(batch) if is_new else None
            await self._keep(batch, await self._collect(batch, ids))
        except BatchFailed as fault:
            self._budget.release(*self._waiting_in(batch))
            self._journal.log("batch_ended", tag=batch.tag, model=self._lane.name, reason=self._lane.describe(fault))
            if not isinstance(fault, QueueFull):
                raise self._pause(f"a batch failed ({self._lane.describe(fault)})") from None
            self._too_large.append((len(batch.keys), fault))
        finally:
            self._budget.set_aside(*self._waiting_in(batch))

    async def _submit(self, batch: Batch) -> list[str]:
        self._journal.add_batch(batch.tag, [self._ledger.asked(job) for job in self._waiting_in(batch)])
        requests = {job.key: self._lane.to_send(job) for job in self._waiting_in(batch)}
        tried = False

        async def attempt() -> list[str]:
            nonlocal tried
            # A submission whose answer was lost may have got through.
            if tried and (ids := await self._find(batch)):
                return ids
            self._lane.check_running()
            tried = True
            batch_id = await self._lane.in_time(self._service.submit(batch.tag, requests))
            self._journal.log("batch_submitted", tag=batch.tag, model=self._lane.name, id=batch_id, calls=len(requests))
            return [batch_id]

        try:
            return await self._lane.persist(attempt)
        except (Rejected, Fatal) as fault:
            raise BatchFailed(str(fault)) from None

    async def _collect(self, batch: Batch, ids: Sequence[str] | None) -> Mapping[str, Raw | Fault]:
        try:
            for batch_id in ids or await self._ids(batch):
                results = await self._results(batch, batch_id)
                if not results.keys().isdisjoint(batch.keys):
                    return results
        except (Fatal, Rejected) as fault:
            if not self._lane.shared.options.retry_failed:
                raise Paused(
                    f"models.{self._lane.name}: a batch cannot be collected ({self._lane.describe(fault)}). Run again "
                    "with the key that submitted it, or with --retry-failed to give it up and pay for its calls again."
                ) from None
        return {}

    async def _ids(self, batch: Batch) -> list[str]:
        submitted = self._journal.events("batch_submitted")
        ids = [event.detail["id"] for event in submitted if event.detail["tag"] == batch.tag]
        return ids or await self._lane.persist(partial(self._find, batch))

    async def _find(self, batch: Batch) -> list[str]:
        others = {event.detail["id"] for event in self._journal.events("batch_submitted")}
        return [batch_id for batch_id in await self._lane.in_time(self._service.find(batch)) if batch_id not in others]

    async def _results(self, batch: Batch, batch_id: str) -> Mapping[str, Raw | Fault]:
        shared, wait = self._lane.shared, self._lane.first_wait
        shared.on_waiting(self._waiting_in(batch)[0], f"waiting for batch {batch_id}; Ctrl-C loses nothing")
        while (
            results := await self._lane.persist(lambda: self._lane.in_time(self._service.results(batch_id)))
        ) is None:
            await asyncio.sleep(wait)
            wait = min(1.5 * wait, 60 * self._lane.first_wait)
            if shared.halt:
                raise shared.halt
        return results

    async def _keep(self, batch: Batch, results: Mapping[str, Raw | Fault]) -> None:
        # A run that was killed while collecting has kept some, and an amended study no longer asks for others.
        kept = {entry.key for entry in self._journal.entries(batch.keys) if entry.source == batch.tag}
        unwanted = self._ledger.stored_jobs(key for key in batch.keys if key not in self._jobs)
        replies, missed = [], []
        for job in (*self._waiting_in(batch), *unwanted):
            result = results.get(job.key)
            if isinstance(result, Raw) and job.key not in kept:
                with suppress(Fault):
                    replies.append(self._lane.keep(job, result, batch.tag))
                    if job.done and job.key in self._jobs:
                        self._lane.shared.on_done(job)
                    continue
            if job.key in self._jobs and job.key not in kept:
                missed.append((job, result if isinstance(result, Fault) else None))
        self._journal.log("batch_ended", tag=batch.tag, model=self._lane.name, replies=len(replies), missed=len(missed))
        self._budget.release(*self._waiting_in(batch))  # before a probe needs room under the cap
        for reply in replies:
            self._ledger.check_served(self._lane.name, reply)
        await self._count_misses(missed)

    async def _count_misses(self, missed: Sequence[tuple[Job, Fault | None]]) -> None:
        """A request that keeps failing is given up. One that keeps expiring is not at fault, so the run pauses."""
        hopeless = []
        for job, fault in missed:
            self._misses[job.key] += 1
            if fault and not isinstance(fault, Transient | Rejected):
                raise fault
            if isinstance(fault, Rejected) or self._misses[job.key] >= ROUNDS:
                if fault is None:
                    raise self._pause(f"{ROUNDS} batches in a row ended without a reply to the same call")
                hopeless.append((job, fault))
        if hopeless:
            await self._lane.check_health()
        for job, fault in hopeless:
            self._lane.give_up(job, fault)
            self._lane.shared.on_done(job)

    def _pause(self, why: str) -> Paused:
        return Paused(f"models.{self._lane.name}: {why}. Run again to resume, with or without --batch.")
