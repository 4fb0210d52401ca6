"""Anthropic's messages: streamed, on Vertex AI too, and in batches."""

import json
import sys
from datetime import UTC, datetime

from aiohttp import web

from tests.servers.script import Answer, Error
from tests.servers.sdk_types import mismatches

REASONS = {"complete": "end_turn", "cut": "max_tokens", "refused": "refusal"}
TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


def messages(body):
    system = [{"role": "system", "content": body["system"]}] if "system" in body else []
    return [turn | {"content": _joined(turn["content"])} for turn in system + body["messages"]]


def _joined(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def error(action):
    return {"type": "error", "error": {"type": TYPES.get(action.status, action.type), "message": action.message}}


def check(body):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming, MessageCreateParamsStreaming

    # Older models take a temperature, which the SDK no longer lists. The clouds take the model in the path.
    own = {name: value for name, value in body.items() if name not in ("temperature", "anthropic_version")}
    kind = MessageCreateParamsStreaming if body.get("stream") else MessageCreateParamsNonStreaming
    return mismatches({"model": "in the path"} | own, kind)


def _message(answer):
    from anthropic import types

    text = [types.TextBlock(type="text", text=answer.text)] if answer.text else []
    why = types.RefusalStopDetails(type="refusal", category="reasoning_extraction", explanation="Not this.")
    return types.Message(
        id="msg_1",
        type="message",
        role="assistant",
        model=answer.served,
        content=[types.ThinkingBlock(type="thinking", thinking="Let me see.", signature="s"), *text],
        stop_reason=REASONS.get(answer.ending),
        stop_details=why if answer.ending == "refused" else None,
        usage=types.Usage(input_tokens=answer.usage[0], output_tokens=answer.usage[1]),
    )


def message(answer):
    return _message(answer).to_dict() | {"stop_reason": REASONS.get(answer.ending, answer.ending)}


def events(answer):
    from anthropic import types

    whole = _message(answer)
    usage = whole.usage.model_copy(update={"output_tokens": 1})
    start = whole.model_copy(update={"content": [], "stop_reason": None, "stop_details": None, "usage": usage})
    yield types.RawMessageStartEvent(type="message_start", message=start).to_dict()
    yield {"type": "ping"}
    for index, block in enumerate(whole.content):
        kind = block.type
        empty, text = block.model_copy(update={kind: ""}), getattr(block, kind)
        yield types.RawContentBlockStartEvent(type="content_block_start", index=index, content_block=empty).to_dict()
        for at in range(0, len(text), 9):
            delta = {"type": f"{kind}_delta", kind: text[at : at + 9]}
            yield types.RawContentBlockDeltaEvent(type="content_block_delta", index=index, delta=delta).to_dict()
        yield types.RawContentBlockStopEvent(type="content_block_stop", index=index).to_dict()
    end = types.RawMessageDeltaEvent(
        type="message_delta",
        delta={"stop_reason": whole.stop_reason, "stop_details": whole.stop_details},
        usage={"input_tokens": None, "output_tokens": answer.usage[1]},
    ).to_dict()
    end["delta"]["stop_reason"] = REASONS.get(answer.ending, answer.ending)
    yield end
    yield types.RawMessageStopEvent(type="message_stop").to_dict()


def stream(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events)


def response(answer, body):
    assert body["stream"]
    return web.Response(text=stream(events(answer)), content_type="text/event-stream", headers={"request-id": "req_1"})


def _describe(batch, ended):
    from anthropic.types.messages import MessageBatch

    return MessageBatch(
        id=batch.id,
        type="message_batch",
        created_at=datetime.now(UTC),
        expires_at=datetime.now(UTC),
        processing_status="ended" if ended else "in_progress",
        request_counts={"processing": len(batch.bodies), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0},
    ).to_dict(mode="json")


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
        return await server.handle(request, wire, request.match_info.get("model"))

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
        web.post(
            "/vertex/v1/projects/{p}/locations/{l}/publishers/anthropic/models/{model}:streamRawPredict", complete
        ),
        web.post("/v1/messages/batches", create),
        web.get("/v1/messages/batches", listing),
        web.get("/v1/messages/batches/{id}", retrieve),
        web.get("/v1/messages/batches/{id}/results", results),
    ]
