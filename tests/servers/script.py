"""What a test can tell a server to do with a call."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Answer:
    text: str | None = ""
    ending: str | None = "complete"
    """`complete`, `cut`, `refused` or `filtered` in the format's own words; anything else is sent as it stands."""
    served: str | None = None
    """By default, the model that was asked for."""
    usage: tuple[int, int] | None = None
    """Input and output tokens. By default, a token for four characters."""
    probabilities: dict[str, float] | None = None
    """Of the first token's alternatives; sent only if the request asks for them."""
    delay: float = 0
    """Seconds before it is sent. It is billed even if nobody waits."""
    without: tuple[str, ...] = ()
    """Fields to leave out of a chat completion, such as `usage` or `choices`."""
    host: str | None = None
    """As OpenRouter names it."""


@dataclass(frozen=True)
class Error:
    status: int = 500
    message: str = "something went wrong"
    type: str = "api_error"
    headers: dict[str, str] = field(default_factory=dict)
    details: tuple = ()


@dataclass(frozen=True)
class Body:
    """This exact body, with HTTP 200."""

    content: str | dict


@dataclass(frozen=True)
class Reset:
    """Drop the connection."""


@dataclass(frozen=True)
class Dribble:
    """HTTP 200, and then a space every so many seconds, for ever."""

    seconds: float = 0.05


@dataclass(frozen=True)
class Stall:
    """Say nothing for this long, then drop the connection."""

    seconds: float = 60
