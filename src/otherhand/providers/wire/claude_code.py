"""The events that Claude Code prints, one JSON object a line."""

import json
from datetime import UTC, datetime
from typing import Any

from otherhand.providers.faults import fault_of
from otherhand.providers.protocol import Exhausted, Fault
from otherhand.providers.wire.common import outcome
from otherhand.providers.wire.messages import ENDINGS, text_of, usage_of
from otherhand.records.calls import Ending, Model, Reply, Request

_STATUS_OF_ERROR = {"authentication_failed": 401, "billing_error": 402, "invalid_request": 400, "rate_limit": 429}


def read(model: Model, request: Request, raw: str) -> Reply:
    events = [json.loads(line) for line in raw.split("\n") if line.startswith("{")]
    if not events:
        raise ValueError("no events")
    result: dict[str, Any] = next((event for event in events if event.get("type") == "result"), {})
    said = [event for event in events if event.get("type") == "assistant"]
    # The program words its own errors as messages from a model called <synthetic>.
    messages = [e["message"] for e in said if not e.get("error") and e["message"].get("model") != "<synthetic>"]
    reasons = [part.get("stop_reason") for part in (*(event["message"] for event in said), *events)]
    if "max_tokens" in reasons or any(event.get("error") == "max_output_tokens" for event in events):
        reason = "max_tokens"
    elif "refusal" in reasons:
        reason = "refusal"
    elif result.get("is_error") or (not messages and _limit(events)):
        raise _fault(result, events)
    elif len({message.get("id") for message in messages}) > 1:
        reason = "max_tokens"  # it goes on by itself after a cut, and the result can look whole
    else:
        # A message is printed before its stop reason is known, so a successful result may be the only sign.
        reason = (
            next(filter(None, reversed(reasons)), "end_turn") if result.get("subtype") == "success" else "no result"
        )
    text = "".join(map(text_of, messages))
    ending, detail = outcome(model, reason, ENDINGS, text)
    if ending is Ending.COMPLETE and len({message["model"] for message in messages}) > 1:
        ending, detail = Ending.UNKNOWN, "more than one model took part"
    last = messages[-1] if messages else {}
    return Reply(ending, text, None, None, last.get("model"), last.get("id"), usage_of(result), detail)


def _limit(events: list[dict[str, Any]]) -> dict[str, Any] | None:
    limits = (event.get("rate_limit_info", {}) for event in events if event.get("type") == "rate_limit_event")
    return next((limit for limit in limits if limit.get("status") == "rejected"), None)


def _fault(result: dict[str, Any], events: list[dict[str, Any]]) -> Fault:
    named = next((_STATUS_OF_ERROR[e["error"]] for e in events if str(e.get("error")) in _STATUS_OF_ERROR), 500)
    status, limit = int(result.get("api_error_status") or named), _limit(events)
    message = str(result.get("result") or result.get("errors") or "usage limit reached")
    if limit and limit.get("resetsAt"):
        return Exhausted(f"{message}; it resets at {datetime.fromtimestamp(limit['resetsAt'], UTC):%Y-%m-%d %H:%M} UTC")
    return Exhausted(message) if limit or status == 429 else fault_of(status, message)
