"""What the journal says of each call: its reply so far, its cost, and whether it is to be asked again."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from otherhand.providers import prices
from otherhand.providers.faults import Fault, RateLimited, Transient
from otherhand.providers.registry import provider_of
from otherhand.providers.replies import read, reported_usage
from otherhand.providers.served_names import is_served_as
from otherhand.providers.wire import PROMPT_CUT, sent_text
from otherhand.records.calls import Call, Ending, Model, Raw, Reply, Request, Usage
from otherhand.records.errors import InputError, Paused
from otherhand.runner.journal import GIVEN_UP, LIVE, SHORTENED, UNANSWERED, Asked, Journal, JournalEntry
from otherhand.runner.keys import call_identity, digest, model_identity

MOST_REPLIES = 3
"""A call whose reply is cut, empty or broken is asked until it has had this many. A local model would repeat itself."""

_OVERRUN = 2
"""Times the token cap. A reply up to that long fits in the room that the budget keeps spare."""
_ASKED_AGAIN = (Ending.CUT, Ending.EMPTY, Ending.UNKNOWN)
_UNSENT = Reply(Ending.UNSENT)


@dataclass(slots=True, eq=False)
class Job:
    stage: str
    call: Call
    key: str
    reply: Reply = _UNSENT
    replies: int = 0
    done: bool = False
    has_failed_before: bool = False
    """Whether it is asked because an earlier answer was of no use. Such calls may well all fail again."""

    @property
    def is_usable(self) -> bool:
        is_readable = self.call.is_readable
        return self.reply.ending is Ending.COMPLETE and (is_readable is None or is_readable(self.reply))


def prompt_was_cut(reply: Reply) -> bool:
    """Whether the server cut the prompt, as it would again."""
    return reply.ending is Ending.CUT and reply.detail == PROMPT_CUT.format(reply.usage.input_tokens)


class Ledger:
    def __init__(self, journal: Journal, models: Mapping[str, Model], *, writable: bool) -> None:
        self.journal, self.models, self._writable = journal, models, writable
        self.spent = journal.known_cost() if writable else 0.0
        self.worst_cases = 0
        """How many calls this run has counted at their highest cost, for want of a reply or of its usage."""
        self.highest_cost = dict.fromkeys(models, 0.0)
        """By model, the most that a live call is known to have cost. Earlier runs give their means and overruns."""
        for spend in journal.spend() if self.spent else ():
            self.highest_cost[spend.model] = max(self.highest_cost.get(spend.model, 0), (spend.cost or 0) / spend.calls)
        self._settings = {name: model_identity(name, model) for name, model in models.items()}
        self._in_process = {name for name, model in models.items() if provider_of(model).in_process}
        self.served: defaultdict[str, list[str]] = self._from_events("served", "served")
        """By model, the served names whose replies count."""
        self._prompt_limits: defaultdict[str, list[int]] = self._from_events("prompt_limit", "tokens")
        self.overruns = {name: max(costs) for name, costs in self._from_events("overrun", "cost").items()}
        """By model, the cost of the most expensive reply that ran far past its token cap, if any did."""
        for name, cost in self.overruns.items():
            self.highest_cost[name] = max(self.highest_cost[name], cost)

    def _from_events(self, kind: str, field: str) -> defaultdict[str, list[Any]]:
        """What the journal's events say of each model with its present settings."""
        found = defaultdict(list)
        for event in self.journal.events(kind):
            name = event.detail["model"]
            if name in self.models and event.detail["settings"] == digest(self._settings[name]):
                found[name].append(event.detail[field])
        return found

    def jobs(self, stage: str, calls: Sequence[Call]) -> list[Job]:
        """A job for each call, as far as the journal has taken it. Equal calls share one."""
        by_key: dict[str, Job] = {}
        keys = [digest(self._identity(call)) for call in calls]
        jobs = [
            by_key.setdefault(key, Job(stage, call, key, has_failed_before=call.attempt > 0))
            for key, call in zip(keys, calls, strict=True)
        ]
        for entry in self.journal.entries(by_key):
            with suppress(Fault):
                self._advance(by_key[entry.key], entry)
        return jobs

    def stored_jobs(self, keys: Iterable[str]) -> list[Job]:
        """Jobs for calls that were journalled in another run, and that the study may no longer ask for."""
        jobs = []
        for asked in self.journal.requests(keys):
            _, request, slot, attempt = json.loads(asked.call)
            jobs.append(Job(asked.stage, Call(asked.model, Request(**request), slot, attempt), asked.key))
        return jobs

    def asked(self, job: Job) -> Asked:
        return Asked(job.key, job.stage, job.call.model, self._identity(job.call))

    def keep(self, job: Job, raw: Raw, source: str = LIVE, sent: Request | None = None) -> Reply:
        """Journal a reply, and only then read it. Raises a `Fault` if it turns out to be an error."""
        entry = self.journal.add_reply(self.asked(job), raw, source)
        return self._advance(job, JournalEntry(entry, job.key, source, raw, has_outcome=False), sent)

    def give_up(self, job: Job, why: str) -> None:
        self.keep(job, Raw(why), GIVEN_UP)

    def charge(self, job: Job, sent: Request, why: str) -> None:
        """Count a request that brought nothing back, at the most that it could have cost."""
        name, model = job.call.model, self.models[job.call.model]
        if prices.is_paid(model):
            cost = prices.cost(model, prices.highest_usage(model, sent))
            cost = cost and max(cost, self.overruns.get(name, 0))
            self.journal.add_charge(UNANSWERED, name, job.key, why, cost)
            self.worst_cases += 1
            self._spend(name, cost or 0, 1)

    def check_served(self, name: str, reply: Reply) -> None:
        """Stop the run if the reply came from another model or host than the one asked for, or first seen."""
        if reply.ending is not Ending.WRONG_MODEL:
            return
        place, accept = f"models.{name}", f"--accept {shlex.quote(f'{name}={_served_name(reply)}')}"
        if not self.served[name]:
            raise InputError(place, str(reply.detail), f"Correct the id, or if that is the model, run with {accept}.")
        if reply.host and any(first.startswith(f"{reply.served_model} via ") for first in self.served[name]):
            raise Paused(
                f"{place}: the model's host has changed: {reply.detail}. Its reply was not used. To keep to one host, "
                f'set body = {{ provider = {{ only = ["HOST"] }} }}, which repeats its calls. To mix the two, run '
                f"again with {accept}; leave out `via` and the host to allow any."
            )
        raise Paused(
            f"{place}: the served model has changed: {reply.detail}. Its reply was not used. Run again to resume "
            f"once the first model is back, or with {accept} to mix the two."
        )

    def accept(self, name: str, served: str, *, by_user: bool) -> None:
        """Let the replies of this served model count."""
        if served not in self.served[name]:
            self.journal.log(
                "served", model=name, served=served, by_user=by_user, settings=digest(self._settings[name])
            )
            self.served[name].append(served)

    def note_prompt_limit(self, name: str, tokens: int) -> None:
        """The model's server cuts a prompt that is too long to this many tokens, so that count marks a cut prompt."""
        if tokens not in self._prompt_limits[name]:
            self.journal.log("prompt_limit", model=name, tokens=tokens, settings=digest(self._settings[name]))
            self._prompt_limits[name].append(tokens)

    def _advance(self, job: Job, entry: JournalEntry, sent: Request | None = None) -> Reply:
        name, request = job.call.model, job.call.request
        is_new = self._writable and not entry.has_outcome
        if entry.source == GIVEN_UP:
            reply = Reply(Ending.FAILED, detail=entry.raw.body)
        else:
            try:
                reply = read(self.models[name], request, entry.raw)
            except Fault as fault:
                usage = reported_usage(self.models[name], entry.raw)
                fault.billed = usage != Usage() or (isinstance(fault, Transient) and not isinstance(fault, RateLimited))
                if is_new and fault.billed:
                    self._account(job, entry, Reply(Ending.FAILED, usage=usage), sent or request)
                raise
            reply = self._marked_if_wrong_model(name, self._marked_if_prompt_cut(name, request, reply))
        if is_new:
            self._account(job, entry, reply, sent or request)
        cut_for_budget = entry.source == SHORTENED and reply.ending is Ending.CUT and not prompt_was_cut(reply)
        if reply.ending is not Ending.WRONG_MODEL and not cut_for_budget:  # neither is an attempt: the run pauses
            job.reply, job.replies = reply, job.replies + 1
            is_last = job.replies >= MOST_REPLIES or name in self._in_process
            job.done = reply.ending not in _ASKED_AGAIN or is_last or prompt_was_cut(reply)
        return reply

    def _marked_if_prompt_cut(self, name: str, request: Request, reply: Reply) -> Reply:
        tokens = reply.usage.input_tokens
        if tokens in self._prompt_limits[name] and len(sent_text(request).encode(errors="replace")) > tokens:
            return replace(reply, ending=Ending.CUT, detail=PROMPT_CUT.format(tokens))
        return reply

    def _marked_if_wrong_model(self, name: str, reply: Reply) -> Reply:
        served, accepted = reply.served_model, self.served[name]
        if not served or served in accepted or _served_name(reply) in accepted:
            return reply
        if not accepted and is_served_as(self.models[name], served):
            if self._writable:
                self.accept(name, _served_name(reply), by_user=False)
            return reply
        detail = f"{_served_name(reply)!r} answered in place of {accepted[0] if accepted else self.models[name].name!r}"
        return replace(reply, ending=Ending.WRONG_MODEL, detail=detail)

    def _account(self, job: Job, entry: JournalEntry, reply: Reply, sent: Request) -> None:
        name, model = job.call.model, self.models[job.call.model]
        is_batched = entry.source not in (LIVE, SHORTENED)
        cost: float | None = 0.0
        if entry.source != GIVEN_UP and prices.is_paid(model):
            usage = prices.billed_usage(model, sent, reply, entry.raw.body)
            self.worst_cases += usage != reply.usage
            cost = prices.cost(model, usage, batch=is_batched)
            token_cap = sent.max_tokens or prices.token_cap(model) or 0
            if usage.output_tokens > _OVERRUN * token_cap and cost and cost > self.overruns.get(name, 0):
                self.journal.log("overrun", model=name, cost=cost, settings=digest(self._settings[name]))
                self.overruns[name] = cost
        self.journal.add_outcome(entry.id, job.stage, name, reply, cost)
        self._spend(name, cost or 0, prices.BATCH_SHARE if is_batched else 1)

    def _spend(self, name: str, cost: float, share_of_live_price: float) -> None:
        self.spent += cost
        self.highest_cost[name] = max(self.highest_cost[name], cost / share_of_live_price)

    def _identity(self, call: Call) -> str:
        return call_identity(self._settings[call.model], call, local=call.model in self._in_process)


def _served_name(reply: Reply) -> str:
    return f"{reply.served_model} via {reply.host}" if reply.host else str(reply.served_model)


class OfflineRunner:
    """An `Asker` that makes no call and writes nothing. A call that a run would still ask is `UNSENT`."""

    def __init__(self, journal: Journal, models: Mapping[str, Model]) -> None:
        self._ledger = Ledger(journal, models, writable=False)

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        return [job.reply if job.done else _UNSENT for job in self._ledger.jobs(stage, calls)]
