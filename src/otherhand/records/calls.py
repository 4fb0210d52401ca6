"""A model, a question for it, and what came back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

PROBE_TEXT = "The library opens at nine on weekdays, and the reading room upstairs stays quiet until noon."
"""What a preflight request shows in place of a study's text. No reply about it is part of any result."""


@dataclass(frozen=True)
class Model:
    """A model with the settings that it is called with."""

    id: str
    """`provider/name`."""
    base_url: str | None = None
    api_key_env: str | None = None
    effort: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    """None leaves the provider's `default_max_tokens` in force."""
    probabilities: bool = False
    """Ask for the probability of each label, where a request has labels."""
    price: tuple[float, float] | None = None
    """US dollars for a million input and output tokens, in place of the published price."""
    body: Mapping[str, Any] | None = field(default=None, hash=False)
    """Extra fields for each request's JSON body."""
    headers: Mapping[str, str] | None = field(default=None, hash=False)
    """Extra HTTP headers."""

    @property
    def provider(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]


@dataclass(frozen=True)
class Request:
    prompt: str
    system: str | None = None
    examples: tuple[tuple[str, str], ...] = ()
    """Worked (prompt, reply) turns that come before the prompt."""
    labels: tuple[str, ...] = ()
    """Set where the whole answer is one of these."""
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply, for providers that can enforce one."""
    continuation: str | None = None
    """Generate nothing: return this text's mean log-likelihood after the prompt. Local models only."""
    expected_tokens: int = 16
    """Roughly how long the visible reply should be; for cost estimates, and to stop a local model that rambles."""
    shared_prefix: int = 0
    """How many of the prompt's first characters other calls repeat, for providers that must be told what to cache."""
    max_tokens: int | None = None
    """A token cap below the model's own, which the runner sets for one sending. No part of the call's identity."""


class Ending(StrEnum):
    COMPLETE = "complete"
    CUT = "cut"
    REFUSED = "refused"
    FILTERED = "filtered"
    EMPTY = "empty"
    WRONG_MODEL = "wrong_model"
    UNKNOWN = "unknown_ending"
    FAILED = "failed"
    """The provider gave no reply, however often it was asked."""
    UNSENT = "unsent"
    """The journal has no reply, and the runner was told to make no calls."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """All of them, cached or not."""
    output_tokens: int = 0
    """Thinking included."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    """Only a complete reply may be used."""

    ending: Ending
    text: str = ""
    probabilities: Mapping[str, float] | None = None
    """Over the request's labels; they sum to 1."""
    log_likelihood: float | None = None
    served_model: str | None = None
    request_id: str | None = None
    usage: Usage = field(default_factory=Usage)
    detail: str | None = None
    """Why the reply is not complete, and which setting would help."""
    host: str | None = None
    """The company that ran the model, where a router such as OpenRouter names it."""


@dataclass(frozen=True)
class Call:
    """Two calls share a reply only if the model's settings, the request, the slot and the attempt are all equal."""

    model: str
    """A key under `[models]`."""
    request: Request
    slot: str
    """What the call is for (which text, which repeat), so that equal requests can be asked apart. Never sent."""
    attempt: int = 0
    passages: tuple[str, ...] = ()
    """What a writer is asked to reword, so that a rehearsal can make up a reply. No part of the call's identity."""
    is_readable: Callable[[Reply], bool] | None = field(default=None, compare=False, repr=False)
    """Whether a complete reply holds an answer that the stage can use. No part of the call's identity."""


class Asker(Protocol):
    """All that a stage knows of models."""

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        """One reply for each call, in order: from the journal where it has one, otherwise from the model.

        Failed, empty and cut replies have been asked again a bounded number of times; the last is returned.
        `stage` names the calls in progress bars and accounts, and is no part of their identity.
        """
        ...


@dataclass(frozen=True)
class Raw:
    """What a provider sent back, before any of it is understood."""

    body: str
    request_id: str | None = None


@dataclass(frozen=True)
class Spend:
    """What one model has used in one stage, over every run, unusable replies included."""

    stage: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars; None where the price is unknown."""
    endings: Mapping[str, int]
    """How many of the calls ended in each way. Those that were asked again count each time."""
    worst_cases: int = 0
    """How many of the calls are counted at the most that they could have cost, for want of a reply or of its usage."""


@dataclass(frozen=True)
class Event:
    """Something that happened to a study, such as a run or a pause."""

    at: str
    """UTC, in ISO 8601."""
    kind: str
    detail: Mapping[str, Any]
