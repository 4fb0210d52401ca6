"""Anthropic's messages, streamed or from a batch."""

import json
from typing import Any

from otherhand.providers.faults import fault_within
from otherhand.providers.prices import token_cap
from otherhand.providers.wire.common import outcome, turns, without_unset
from otherhand.records.calls import Ending, Model, Reply, Request, Usage

ENDINGS = {
    "end_turn": Ending.COMPLETE,
    "stop_sequence": Ending.COMPLETE,
    "max_tokens": Ending.CUT,
    "model_context_window_exceeded": Ending.CUT,
    "refusal": Ending.REFUSED,
}
_WORTH_CACHING = 2000
"""Characters. The API caches no shorter prefix."""


def body(model: Model, request: Request) -> dict[str, Any]:
    system: Any = request.system
    messages: list[dict[str, Any]] = list(turns(request))
    # Writing to the cache costs extra, so only what other calls repeat is marked.
    shared, rest = request.prompt[: request.shared_prefix], request.prompt[request.shared_prefix :]
    if shared.strip() and rest.strip() and len(system or "") + len(shared) >= _WORTH_CACHING:
        messages[-1]["content"] = [_cached(shared), {"type": "text", "text": rest}]
    elif len(system or "") >= _WORTH_CACHING:
        system = [_cached(system)]
    shape = {"type": "json_schema", "schema": request.schema} if request.schema else None
    return without_unset(
        model=model.name,
        max_tokens=token_cap(model),
        system=system or None,
        messages=messages,
        temperature=model.temperature,
        output_config=without_unset(effort=model.effort, format=shape) or None,
    )


def _cached(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def read(model: Model, request: Request, raw: str) -> Reply:
    message = json.loads(raw) if raw.lstrip().startswith("{") else _assembled(raw)
    if message.get("error"):
        raise fault_within(message["error"])
    text = text_of(message)
    ending, detail = outcome(model, message.get("stop_reason"), ENDINGS, text)
    return Reply(ending, text, None, None, message["model"], message.get("id"), usage_of(message), detail)


def text_of(message: dict[str, Any]) -> str:
    return "".join(block["text"] for block in message["content"] if block["type"] == "text")


def usage_of(message: dict[str, Any]) -> Usage:
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    fresh, written, cache_read, cache_write = (int((message.get("usage") or {}).get(name) or 0) for name in names)
    return Usage(fresh + cache_read + cache_write, written, cache_read, cache_write)


def _assembled(stream: str) -> dict[str, Any]:
    """The message that a stream of events spells out. It has no stop reason unless the stream reached its end."""
    message: dict[str, Any] = {}
    stop_reason = None
    for line in stream.split("\n"):
        event = json.loads(line[5:]) if line.startswith("data:") else {}
        match event.get("type"):
            case "error":
                return event
            case "message_start":
                message = event["message"] | {"stop_reason": None}
            case "content_block_start":
                message["content"].append(event["content_block"])
            case "content_block_delta" if event["delta"]["type"] == "text_delta":
                message["content"].append({"type": "text", "text": event["delta"]["text"]})
            case "message_delta":
                stop_reason = event["delta"].get("stop_reason") or stop_reason
                message["usage"] = message.get("usage", {}) | without_unset(**event.get("usage", {}))
            case "message_stop":
                message["stop_reason"] = stop_reason
    return message
