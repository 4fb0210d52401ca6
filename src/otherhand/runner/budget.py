"""The spending cap. A call is sent only if the cap holds even when all calls in flight cost the most they can."""

import asyncio

from otherhand.providers import prices
from otherhand.providers.access import is_paid
from otherhand.records.calls import Usage
from otherhand.records.errors import InputError, Paused
from otherhand.runner.ledger import Job, Ledger


class Budget:
    def __init__(self, ledger: Ledger, cap: float | None) -> None:
        self._ledger, self._cap = ledger, cap
        self._held: dict[str, float] = {}
        self._total_held = 0.0
        self._released = asyncio.Event()

    def check_prices(self) -> None:
        for name, model in self._ledger.models.items():
            if self._cap is not None and is_paid(model) and prices.cost(model, Usage()) is None:
                remedy = "Add price = [INPUT, OUTPUT], in US dollars for a million tokens."
                raise InputError(f"models.{name}", f"the price of {model.id} is unknown, so no cap can hold", remedy)

    def try_hold(self, job: Job, *, batch: bool, already_sent: bool = False) -> bool:
        if self._cap is None or job.key in self._held or not (most := self._most(job, batch)):
            return True
        if not already_sent and self._ledger.spent + self._total_held + most > self._cap:
            return False
        self._held[job.key] = most
        self._total_held += most
        return True

    async def hold(self, job: Job, *, batch: bool = False) -> None:
        """Wait until the cap has room for this call, and pause if it never will."""
        while not self.try_hold(job, batch=batch):
            if not self._held:
                most, spent = self._most(job, batch), self._ledger.spent
                places = 2 if most >= 0.01 else 5
                raise Paused(
                    f"--cap: the next call could cost up to ${most:,.{places}f}, and ${spent:,.{places}f} "
                    f"of the cap of ${self._cap:,g} is spent. Run again with a higher cap to resume."
                )
            self._released.clear()
            await self._released.wait()

    def release(self, *jobs: Job) -> None:
        self._total_held -= sum(self._held.pop(job.key, 0) for job in jobs)
        self._released.set()

    def set_aside(self, *jobs: Job) -> None:
        """Keep the room of calls that are out and will be billed, but that this run has stopped waiting for."""
        for job in jobs:
            self._held.pop(job.key, None)
        self._released.set()

    def _most(self, job: Job, batch: bool) -> float:
        return prices.highest_cost(self._ledger.models[job.call.model], job.call.request, batch=batch) or 0.0
