"""A raw reply from any provider, as a `Reply`."""

from dataclasses import replace

from otherhand.providers.faults import Unanswered
from otherhand.providers.prices import token_cap
from otherhand.providers.registry import provider_of
from otherhand.providers.wire import REPLY_CUT
from otherhand.records.calls import Ending, Model, Raw, Reply, Request, Usage

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_MOST_TOKENS = 10**8


def read(model: Model, request: Request, raw: Raw) -> Reply:
    """Raises a `Fault` if the body is an error, as it can be even after HTTP 200, or is no reply at all."""
    provider = provider_of(model)
    try:
        reply = provider.read(model, request, raw.body)
        # JSON can spell half a surrogate pair, which no file or later request could hold.
        "".join((reply.text, reply.detail or "", reply.served_model or "", reply.host or "")).encode()
    except _MALFORMED:
        raise Unanswered(f"a reply that is not in the provider's format: {raw.body[:1000]!r}") from None
    if not _is_possible(reply.usage):
        raise Unanswered("a reply whose token counts are impossible")
    if reply.ending is Ending.CUT and (reply.detail or "").startswith(f"{REPLY_CUT} ("):
        cap = token_cap(model)
        limit = f"the cap of {cap:,} tokens" if cap else "the server's own limit"
        reply = replace(reply, detail=f"{reply.detail} at {limit}, which thinking counts against; raise max_tokens")
    return replace(reply, request_id=raw.request_id) if raw.request_id else reply


def reported_usage(model: Model, raw: Raw) -> Usage:
    """What a body that `read` refused says of its tokens, if it says anything possible."""
    try:
        usage = provider_of(model).usage(raw.body)
    except _MALFORMED:
        return Usage()
    return usage if _is_possible(usage) else Usage()


def _is_possible(usage: Usage) -> bool:
    return abs(usage.input_tokens) + abs(usage.output_tokens) < _MOST_TOKENS
