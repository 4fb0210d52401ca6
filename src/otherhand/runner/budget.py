"""The spending cap. A call is sent only if the cap holds even when all calls in flight cost the most they can."""

import asyncio
import uuid
from dataclasses import replace

from otherhand.providers import prices
from otherhand.providers.access import is_third_party
from otherhand.records.calls import Usage
from otherhand.records.errors import InputError, Paused
from otherhand.runner.ledger import Job, Ledger

AT_RISK = 0.5
"""The share of what is left under the cap that live calls may hold, so that a kill or an outage cannot use it up."""
_FEWEST_TOKENS = 256
"""A token cap is never lowered to less than this, over twice the expected reply."""
LONGEST_REPLY = 128_000
"""Tokens: what a server that ignores the token cap is taken to write at most."""


class Budget:
    def __init__(self, ledger: Ledger, cap: float | None) -> None:
        self._ledger, self._cap = ledger, cap
        self._held: dict[str, tuple[float, bool]] = {}
        """By key, the most that a call can cost, and whether it is in a batch."""
        self._live = self._batched = 0.0
        self._unbounded: dict[str, float] = {}
        """By key, what a live call could cost beyond its hold, if its server cannot be relied on to stop."""
        self._released = asyncio.Event()
        self._forecast: tuple[float, float] | None = None
        self._run, self._logged = uuid.uuid4().hex, 0.0
        last_logged = {event.detail["run"]: event.detail["cost"] for event in ledger.journal.events("in_flight")}
        self._abandoned: float = sum(last_logged.values())
        """The most that can have been billed for the calls that were in flight when earlier runs were stopped."""

    def check_prices(self) -> list[str]:
        """Refuses a cap that cannot hold. Returns a warning for each model on a server that is taken to be free."""
        warnings = []
        for name, model in self._ledger.models.items() if self._cap is not None else ():
            is_assumed_free = bool(model.base_url) and model.price is None and not prices.is_paid(model)
            is_relayed = is_assumed_free and any(map(prices.closed_model, self._ledger.served[name]))
            if is_relayed or prices.cost(model, Usage()) is None:
                remedy = "Add price = [INPUT, OUTPUT], in US dollars for a million tokens; [0, 0] if it is free."
                raise InputError(
                    f"models.{name}", f"the price of {model.id} is unknown, so --cap cannot be enforced", remedy
                )
            if is_assumed_free:
                warnings.append(
                    f"models.{name}: --cap does not count {model.id}, which is taken to run free on this machine. "
                    "If that server is a gateway to a paid service, add price = [INPUT, OUTPUT]."
                )
        return warnings

    def keep_within(self, forecast: float) -> None:
        """Pause once this much more has been spent."""
        self._forecast = (self._ledger.spent, forecast)

    def try_hold(self, job: Job, *, batch: bool, already_sent: bool = False) -> bool:
        if job.key in self._held or not (most := self._worst_cost(job, batch)):
            return True
        if not already_sent and (most > self._room() or (self._held and not batch and self._must_wait(job, most))):
            return False
        self._take(job, most, batch)
        return True

    async def hold(self, job: Job, *, batch: bool = False) -> int | None:
        """Wait until the cap has room for this call, and pause if it never will.

        Where it has room only for a shorter reply than the model's token cap allows, returns that lower token cap.
        """
        self._check_forecast(job)
        while not self.try_hold(job, batch=batch):
            if not self._held:
                return self._hold_shortened(job, batch)
            self._released.clear()
            await self._released.wait()
        return None

    def release(self, *jobs: Job) -> None:
        """Their cost is in the ledger, or they were not billed."""
        for most, is_batched in (self._drop_hold(job) for job in jobs if job.key in self._held):
            if is_batched:
                self._batched -= most
            else:
                self._live -= most
        self._released.set()

    def set_aside(self, *jobs: Job) -> None:
        """Keep the room of calls that are out and will be billed, but that this run has stopped waiting for."""
        for job in jobs:
            if job.key in self._held:
                self._drop_hold(job)
        self._released.set()

    def close(self) -> None:
        """Replace the journalled bound on calls in flight by their real cost, which is 0 after a normal end."""
        if self._logged:
            self._log_in_flight(round(max(self._live, 0), 9))

    def overrun_warnings(self) -> list[str]:
        return [
            f"models.{name}: its server writes past the token cap, and one reply cost ${cost:,.2f}. "
            "A more expensive reply could exceed --cap."
            for name, cost in self._ledger.overruns.items()
            if self._cap is not None
        ]

    def exhausted(self, job: Job, batch: bool = False) -> Paused:
        most, spent = self._worst_cost(job, batch), self._ledger.spent + self._abandoned
        places = 2 if most >= 0.01 else 5
        stopped = f", counting ${self._abandoned:,.{places}f} for calls that a stopped run left in flight"
        return Paused(
            f"--cap: the next call could cost up to ${most:,.{places}f}, and ${spent:,.{places}f} of the cap of "
            f"${self._cap:,g} is spent{stopped * bool(self._abandoned)}. {self._worst_case_note()}"
            "Run again with a higher cap to resume."
        )

    def _hold_shortened(self, job: Job, batch: bool) -> int:
        """Only while twice the most expensive call so far would fit, since a server may ignore the token cap."""
        model, request, room = self._ledger.models[job.call.model], job.call.request, self._room()
        worst = prices.highest_usage(model, request)
        full, prompt = (prices.cost(model, replace(worst, output_tokens=n)) or 0 for n in (worst.output_tokens, 0))
        tokens = int(worst.output_tokens * (room - prompt) / (full - prompt)) if full > prompt else 0
        is_enough = tokens >= 2 * request.expected_tokens + _FEWEST_TOKENS
        if batch or not is_enough or room < 2 * max(self._ledger.highest_cost.values(), default=0):
            raise self.exhausted(job, batch)
        self._take(job, room, batch=False)
        return tokens

    def _take(self, job: Job, most: float, batch: bool) -> None:
        if not batch:
            # A killed run cannot say what it had in flight, so a bound is journalled ahead, and seldom.
            live, left = self._live + most, self._room() + self._live
            if not live <= self._logged <= max(live, 0.75 * left):
                self._log_in_flight(max(live, min(1.25 * live, 0.6 * left)))
            self._live = live
            self._unbounded[job.key] = self._possible_overrun(job, most)
        else:
            self._batched += most
        self._held[job.key] = (most, batch)

    def _drop_hold(self, job: Job) -> tuple[float, bool]:
        self._unbounded.pop(job.key, None)
        return self._held.pop(job.key)

    def _log_in_flight(self, cost: float) -> None:
        self._ledger.journal.log("in_flight", run=self._run, cost=cost)
        self._logged = cost

    def _room(self) -> float:
        cap = float("inf") if self._cap is None else self._cap
        return cap - self._ledger.spent - self._abandoned - self._live - self._batched

    def _must_wait(self, job: Job, most: float) -> bool:
        """Whether the call must wait for others. One that would be alone in flight never does."""
        return self._live > 1e-9 and (
            self._live + most > AT_RISK * (self._room() + self._live)
            or most + self._possible_overrun(job, most) + sum(self._unbounded.values()) > self._room()
        )

    def _possible_overrun(self, job: Job, most: float) -> float:
        """What a call could cost over `most`. Only a maker's own server is relied on to keep to the token cap."""
        model = self._ledger.models[job.call.model]
        if self._cap is None or not (is_third_party(model) or job.call.model in self._ledger.overruns):
            return 0.0
        longest = replace(prices.highest_usage(model, job.call.request), output_tokens=LONGEST_REPLY)
        return max((prices.cost(model, longest) or 0) - most, 0)

    def _worst_cost(self, job: Job, batch: bool) -> float:
        """No less than the model has already been seen to cost, for a server that writes past the token cap."""
        model = self._ledger.models[job.call.model]
        if not prices.is_paid(model):
            return 0.0
        bound = prices.cost(model, prices.highest_usage(model, job.call.request)) or 0.0
        return max(bound, self._ledger.highest_cost[job.call.model]) * (prices.BATCH_SHARE if batch else 1)

    def _check_forecast(self, job: Job) -> None:
        if self._forecast and prices.is_paid(self._ledger.models[job.call.model]):
            before, top = self._forecast
            if (spent := self._ledger.spent - before) > top:
                raise Paused(
                    f"This run has cost ${spent:,.2f}, more than the ${top:,.2f} that was forecast at most. "
                    f"{self._worst_case_note()}Run again for a new forecast, or with --cap to set a limit of your own. "
                    "A lower effort or max_tokens makes replies cheaper."
                )

    def _worst_case_note(self) -> str:
        count = self._ledger.worst_cases
        note = f"Calls that gave no reply or no token counts ({count:,} in this run) count at their highest cost. "
        return note if count else ""
