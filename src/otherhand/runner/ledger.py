"""What the journal says of each call: its identity, its reply so far, and whether it is to be asked again."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from otherhand.providers import prices
from otherhand.providers.names import is_served_as
from otherhand.providers.protocol import Fault
from otherhand.providers.wire.replies import read
from otherhand.records.calls import Call, Ending, Model, Raw, Reply, Request, Usage
from otherhand.records.errors import InputError, Paused
from otherhand.runner.journal import GIVEN_UP, LIVE, Asked, Journal, JournalEntry
from otherhand.runner.keys import call_identity, digest, model_identity

MOST_REPLIES = 3
"""A call whose reply is cut, empty or broken is asked until it has had this many. A local model would repeat itself."""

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


class Ledger:
    def __init__(self, journal: Journal, models: Mapping[str, Model], *, writable: bool) -> None:
        self.journal, self.models, self._writable = journal, models, writable
        self.spent = journal.known_cost() if writable else 0.0
        self._settings = {name: model_identity(name, model) for name, model in models.items()}
        self._served: defaultdict[str, list[str]] = defaultdict(list)
        for event in journal.events("served"):
            name = event.detail["model"]
            if name in models and event.detail["settings"] == digest(self._settings[name]):
                self._served[name].append(event.detail["served"])

    def jobs(self, stage: str, calls: Sequence[Call]) -> list[Job]:
        """A job for each call, as far as the journal has taken it. Equal calls share one."""
        by_key: dict[str, Job] = {}
        keys = [digest(self._identity(call)) for call in calls]
        jobs = [by_key.setdefault(key, Job(stage, call, key)) for key, call in zip(keys, calls, strict=True)]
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

    def keep(self, job: Job, raw: Raw, source: str = LIVE) -> Reply:
        """Journal a reply, and only then read it. Raises a `Fault` if it turns out to be an error."""
        entry = self.journal.add_reply(self.asked(job), raw, source)
        return self._advance(job, JournalEntry(entry, job.key, source, raw, has_outcome=False))

    def give_up(self, job: Job, why: str) -> None:
        self.keep(job, Raw(why), GIVEN_UP)

    def check_served(self, name: str, reply: Reply) -> None:
        """Stop the run if the reply came from another model than the one asked for, or first seen."""
        if reply.ending is not Ending.WRONG_MODEL:
            return
        place, accept = f"models.{name}", f"--accept {shlex.quote(f'{name}={reply.served_model}')}"
        if not self._served[name]:
            raise InputError(place, str(reply.detail), f"Correct the id, or if that is the model, run with {accept}.")
        raise Paused(
            f"{place}: the served model has changed: {reply.detail}. Its reply was not used. Run again to resume "
            f"once the first model is back, or with {accept} to mix the two."
        )

    def accept(self, name: str, served: str, *, by_user: bool) -> None:
        """Let the replies of this served model count."""
        if served not in self._served[name]:
            self.journal.log(
                "served", model=name, served=served, by_user=by_user, settings=digest(self._settings[name])
            )
            self._served[name].append(served)

    def _advance(self, job: Job, entry: JournalEntry) -> Reply:
        name = job.call.model
        if entry.source == GIVEN_UP:
            reply = Reply(Ending.FAILED, detail=entry.raw.body)
        else:
            reply = self._from_right_model(name, read(self.models[name], job.call.request, entry.raw))
        if self._writable and not entry.has_outcome:
            self._account(job, entry, reply)
        if reply.ending is not Ending.WRONG_MODEL:  # which is no attempt: the run pauses
            job.reply, job.replies = reply, job.replies + 1
            most = 1 if self.models[name].provider == "local" else MOST_REPLIES
            job.done = reply.ending not in _ASKED_AGAIN or job.replies >= most
        return reply

    def _from_right_model(self, name: str, reply: Reply) -> Reply:
        served, accepted = reply.served_model, self._served[name]
        if not served or served in accepted:
            return reply
        if not accepted and is_served_as(self.models[name], served):
            if self._writable:
                self.accept(name, served, by_user=False)
            return reply
        expected = accepted[0] if accepted else self.models[name].name
        return replace(reply, ending=Ending.WRONG_MODEL, detail=f"{served!r} answered in place of {expected!r}")

    def _account(self, job: Job, entry: JournalEntry, reply: Reply) -> None:
        cost: float | None = 0.0
        if entry.source != GIVEN_UP:
            usage = reply.usage if reply.usage != Usage() else prices.estimated_usage(job.call.request, reply.text)
            cost = prices.cost(self.models[job.call.model], usage, batch=entry.source != LIVE)
        self.journal.add_outcome(entry.id, job.stage, job.call.model, reply, cost)
        self.spent += cost or 0

    def _identity(self, call: Call) -> str:
        return call_identity(self._settings[call.model], call, local=self.models[call.model].provider == "local")


class OfflineRunner:
    """An `Asker` that makes no call and writes nothing. A call that a run would still ask is `UNSENT`."""

    def __init__(self, journal: Journal, models: Mapping[str, Model]) -> None:
        self._ledger = Ledger(journal, models, writable=False)

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        unsent = Reply(Ending.UNSENT)
        return [job.reply if job.done else unsent for job in self._ledger.jobs(stage, calls)]
