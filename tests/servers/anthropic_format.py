"""Anthropic's messages: streamed, and in batches."""

import json
import sys
from datetime import UTC, datetime

from aiohttp import web

from tests.servers.script import Answer, Error

REASONS = {"complete": "end_turn", "cut": "max_tokens", "refused": "refusal"}
TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


def messages(body):
    system = [{"role": "system", "content": body["system"]}] if "system" in body else []
    return [turn | {"content": _joined(turn["content"])} for turn in system + body["messages"]]


def _joined(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def error(action):
    return {"type": "error", "error": {"type": TYPES.get(action.status, action.type), "message": action.message}}


def message(answer):
    text = [{"type": "text", "text": answer.text}] if answer.text else []
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": answer.served,
        "content": [{"type": "thinking", "thinking": "Let me see.", "signature": "s"}, *text],
        "stop_reason": REASONS.get(answer.ending, answer.ending),
        "usage": {"input_tokens": answer.usage[0], "output_tokens": answer.usage[1]},
    }


def events(answer):
    whole = message(answer)
    start = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": whole | start}
    yield {"type": "ping"}
    for index, block in enumerate(whole["content"]):
        kind = block["type"]
        yield {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}}
        for piece in (block[kind][:2], block[kind][2:]):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", kind: piece}}
        yield {"type": "content_block_stop", "index": index}
    usage = {"input_tokens": None, "output_tokens": answer.usage[1]}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def stream(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events)


def response(answer, body):
    assert body["stream"]
    return web.Response(text=stream(events(answer)), content_type="text/event-stream", headers={"request-id": "req_1"})


def _describe(batch, ended):
    counts = {"processing": len(batch.bodies), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}
    return {
        "id": batch.id,
        "type": "message_batch",
        "created_at": datetime.now(UTC).isoformat(),
        "processing_status": "ended" if ended else "in_progress",
        "request_counts": counts,
    }


def _result(action):
    match action:
        case Answer():
            return {"type": "succeeded", "message": message(action)}
        case Error():
            return {"type": "errored", "error": error(action)}
    return {"type": "expired"}


def routes(server):
    wire = sys.modules[__name__]

    async def complete(request):
        return await server.handle(request, wire)

    async def create(request):
        bodies = {entry["custom_id"]: entry["params"] for entry in (await request.json())["requests"]}
        return server.submit(request, wire, None, bodies, _describe)

    async def listing(request):
        newest_first = [_describe(batch, False) for batch in reversed(server.batches.values())]
        return web.json_response({"data": newest_first, "has_more": False})

    async def retrieve(request):
        return web.json_response(_describe(server.batch(request), not server.hold_batches))

    async def results(request):
        lines = ({"custom_id": key, "result": _result(action)} for key, action in server.batch(request).actions.items())
        return web.Response(text="".join(json.dumps(line) + "\n" for line in lines))

    return [
        web.post("/v1/messages", complete),
        web.post("/v1/messages/batches", create),
        web.get("/v1/messages/batches", listing),
        web.get("/v1/messages/batches/{id}", retrieve),
        web.get("/v1/messages/batches/{id}/results", results),
    ]
