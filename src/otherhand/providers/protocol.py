"""What the runner needs from a provider. Retries, limits and the journal are the runner's, never a provider's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, runtime_checkable

from otherhand.records.calls import Raw, Reply, Request


class Fault(Exception):
    """A call that brought no reply. The subclass says what to do about it."""


class Transient(Fault):
    """A server or network error: ask again."""


class Unreachable(Transient):
    """No connection could be made."""


class RateLimited(Transient):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Exhausted(Fault):
    """The quota or the balance is used up. Not an attempt: the model pauses."""


class Rejected(Fault):
    """The request was refused as invalid, so asking again is pointless. Other requests may be fine."""


class Fatal(Fault):
    """The key, the address or the model's name is wrong."""


class BatchFailed(Fault):
    """The provider refused a batch, or ran none of it."""


class QueueFull(BatchFailed):
    """The account may not have so much waiting. A smaller batch may fit."""


class Local(Protocol):
    """A model in this process. Making one is cheap; the weights are loaded by the first `answer`."""

    def preflight(self) -> None:
        """Raise `InputError` if the name or a setting is wrong, without loading the weights."""
        ...

    def answer(self, requests: Sequence[Request], keys: Sequence[str]) -> Iterator[Mapping[int, Reply]]:
        """Each batch's replies as it ends, by index into `requests`, until every request has one.

        Each request has a key, which differs between repeats and attempts and can seed its sampling.
        """
        ...

    def close(self) -> None:
        """Free the weights. A later `answer` loads them again."""
        ...


class Remote(Protocol):
    """A model in another process. Every method may raise a `Fault`."""

    async def send(self, request: Request) -> Raw: ...

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Batch:
    """Requests that are handed over together."""

    tag: str
    """Our own name for it, chosen before the provider gives it an id."""
    keys: tuple[str, ...]
    made: datetime


@runtime_checkable
class Batching(Remote, Protocol):
    """A provider with a batch service."""

    most_requests: int
    most_bytes: int

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        """The provider's id for the new batch."""
        ...

    async def find(self, batch: Batch) -> list[str]:
        """The ids that `batch` may have been given, if a submission got through though its answer did not."""
        ...

    async def results(self, batch_id: str) -> Mapping[str, Raw | Fault] | None:
        """By key, or None while the batch is running. A request that expired or was cancelled is left out."""
        ...
