"""A raw reply from any provider, as a `Reply`."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace

from otherhand.providers.protocol import Transient
from otherhand.providers.wire import chat, claude_code, gemini, messages
from otherhand.records.calls import Ending, Model, Raw, Reply, Request, Usage


def read(model: Model, request: Request, raw: Raw) -> Reply:
    """Raises a `Fault` if the body is an error, as it can be even after HTTP 200, or is no reply at all."""
    try:
        reply = _READERS[model.provider](model, request, raw.body)
        # JSON can spell half a surrogate pair, which no file or later request could hold.
        "".join((reply.text, reply.detail or "", reply.served_model or "")).encode()
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise Transient(f"a reply that is not in the provider's format: {raw.body[:1000]!r}") from None
    return replace(reply, request_id=raw.request_id) if raw.request_id else reply


def raw_of(reply: Reply) -> Raw:
    """A local model has no wire format, so its reply is journalled as it stands."""
    return Raw(json.dumps(asdict(reply)))


def _read_local(model: Model, request: Request, raw: str) -> Reply:
    fields = json.loads(raw)
    return Reply(**fields | {"ending": Ending(fields["ending"]), "usage": Usage(**fields["usage"])})


_READERS: dict[str, Callable[[Model, Request, str], Reply]] = {
    "anthropic": messages.read,
    "claude-code": claude_code.read,
    "compatible": chat.read,
    "google": gemini.read,
    "local": _read_local,
    "openai": chat.read,
}
