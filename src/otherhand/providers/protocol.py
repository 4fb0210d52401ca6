"""What a provider is. Retries, time-outs, limits and the journal are the runner's, never a provider's."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol, runtime_checkable

from otherhand.providers.faults import Fault
from otherhand.providers.secrets import Secrets
from otherhand.records.calls import Model, Raw, Reply, Request, Usage


@dataclass(frozen=True)
class Access:
    """Where a model's calls go, and with which key."""

    url: str = ""
    key: str | None = field(default=None, repr=False)
    variable: str | None = None
    """The environment variable that held the key."""
    secrets: Secrets = field(default_factory=Secrets, repr=False)
    """Removed from all that the server sends back. The key is among them, and a provider may add others."""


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

    async def send(self, request: Request) -> Raw:
        """The reply as it arrived. The token cap to send is `request.max_tokens`, if that is set."""
        ...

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


@dataclass(frozen=True, kw_only=True)
class Provider:
    """All that otherhand knows of the models whose ids begin with one name. The registry holds it under that name."""

    connect: Callable[[Model, Access], Remote | Local]
    """Called only when a reply is needed, so this is where an SDK is imported. It may raise `Fatal`."""
    read: Callable[[Model, Request, str], Reply]
    """Reads a `Raw.body`, now or from the journal years later, with no network. Raises a `Fault` if it is an error."""
    usage: Callable[[str], Usage] = lambda body: Usage()
    """The tokens that a body reports though `read` refused it. Without them the worst case is counted."""
    settings: Collection[str] = ("effort", "temperature")
    """Which of `base_url`, `api_key_env`, `effort`, `temperature`, `probabilities`, `body` and `headers` it sends.
    A study that sets another is refused."""
    url: str = ""
    url_variable: str = ""
    """An environment variable that replaces `url`."""
    key_variables: tuple[str, ...] = ()
    """The first of these that is set holds the key. If any are named, one must be set."""
    max_tokens: Callable[[str], int | None] = lambda name: 32_000
    """The token cap for a model of this name, where the study sets none. It is part of each call's key."""
    price_list: str | None = None
    """The provider's id in genai-prices."""
    has_batches: bool = False
    """Whether `connect` gives a `Batching`, whose batches cost half."""
    concurrency: int | None = None
    """The default limit on a model's calls in flight, if it is below the run's."""
    has_aliases: bool = False
    """Whether users choose the names of its models, so that a name need not be that of the model served."""
    in_process: bool = False
    """Whether `connect` gives a `Local`."""
