"""OpenAI's chat completions and responses, on Azure too, and their batches."""

import json
import math
import sys

from aiohttp import web

from tests.servers.script import Answer, Error
from tests.servers.sdk_types import mismatches

REASONS = {"complete": "stop", "cut": "length", "refused": "stop", "filtered": "content_filter"}


def check(body):
    if "input" in body:
        from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming as Params
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Params
    is_outdated = "max_tokens" in body and body["model"].startswith("gpt-5")
    return mismatches(body, Params) + ["a reasoning model takes max_completion_tokens"] * is_outdated


def messages(body):
    return [turn | {"content": _joined(turn["content"])} for turn in body.get("messages") or body["input"]]


def _joined(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def error(action):
    return {"error": {"message": action.message, "type": action.type, "code": None}}


def completion(answer, body):
    whole = (_response if "input" in body else _chat_completion)(answer, _logprobs(answer, body))
    whole |= {"provider": answer.host} if answer.host else {}
    return {name: value for name, value in whole.items() if name not in answer.without}


def _logprobs(answer, body):
    if not (answer.probabilities and body.get("top_logprobs")):
        return None
    top = [{"token": token, "bytes": [], "logprob": math.log(p)} for token, p in answer.probabilities.items()]
    return [{"token": answer.text, "bytes": [], "logprob": 0, "top_logprobs": top}]


def _chat_completion(answer, logprobs):
    from openai.types.chat import ChatCompletion

    sent, written = answer.usage
    refusal = "I will not." if answer.ending == "refused" else None
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": answer.text, "refusal": refusal},
        "finish_reason": REASONS.get(answer.ending, "stop"),
        "logprobs": logprobs and {"content": logprobs},
    }
    whole = ChatCompletion(
        id="chatcmpl-1",
        object="chat.completion",
        created=0,
        model=answer.served or "",
        system_fingerprint="fp_1",
        choices=[choice],
        usage={"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written},
    ).to_dict()
    whole["choices"][0]["finish_reason"] = REASONS.get(answer.ending, answer.ending)  # other servers have other words
    return whole


def _response(answer, logprobs):
    from openai.types.responses import Response

    sent, written = answer.usage
    content = [{"type": "output_text", "text": answer.text or "", "annotations": [], "logprobs": logprobs}]
    content += [{"type": "refusal", "refusal": "I will not."}] * (answer.ending == "refused")
    reason = {"cut": "max_output_tokens", "filtered": "content_filter"}.get(answer.ending)
    return Response(
        id="resp_1",
        object="response",
        created_at=0,
        model=answer.served,
        status="incomplete" if reason else "completed" if answer.ending in REASONS else "cancelled",
        incomplete_details=reason and {"reason": reason},
        output=[
            {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Let me see."}]},
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content},
        ],
        parallel_tool_calls=False,
        tool_choice="none",
        tools=[],
        usage={
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sent + written,
        },
    ).to_dict()


def response(answer, body):
    return web.json_response(completion(answer, body), headers={"x-request-id": "req_1"})


def _describe(batch, ended):
    from openai.types import Batch

    return Batch(
        id=batch.id,
        object="batch",
        created_at=0,
        completion_window="24h",
        endpoint="/v1/chat/completions",
        input_file_id="file",
        status="failed" if batch.failure else "completed" if ended else "in_progress",
        metadata={"tag": batch.tag},
        errors={"data": [{"code": batch.failure}]} if batch.failure else None,
        output_file_id=f"output-{batch.id}",
        error_file_id=f"errors-{batch.id}",
    ).to_dict()


def _line(key, action, body):
    match action:
        case Answer():
            return {
                "custom_id": key,
                "response": {"status_code": 200, "request_id": "req_1", "body": completion(action, body)},
            }
        case Error():
            return {"custom_id": key, "response": {"status_code": action.status, "body": error(action)}}
    return {"custom_id": key, "response": None, "error": {"code": "batch_expired", "message": "too late"}}


def routes(server):
    wire, files = sys.modules[__name__], {}

    async def complete(request):
        body = await request.json()
        assert ("input" in body) == request.path.endswith("/responses")
        return await server.handle(request, wire)

    async def upload(request):
        lines = [json.loads(line) for line in (await request.post())["file"].file]
        name = f"file-{len(files)}"
        files[name] = {line["custom_id"]: line["body"] for line in lines}
        return web.json_response({"id": name, "object": "file"})

    async def create(request):
        asked = await request.json()
        return server.submit(request, wire, asked["metadata"]["tag"], files[asked["input_file_id"]], _describe)

    async def listing(request):
        return web.json_response({"data": [_describe(b, False) for b in server.batches.values()], "has_more": False})

    async def retrieve(request):
        return web.json_response(_describe(server.batch(request), not server.hold_batches))

    async def download(request):
        batch, answered = server.batch(request), request.match_info["kind"] == "output"
        lines = (_line(k, a, batch.bodies[k]) for k, a in batch.actions.items() if isinstance(a, Answer) == answered)
        return web.Response(text="".join(json.dumps(line) + "\n" for line in lines))

    return [
        *(web.post(f"{root}/chat/completions", complete) for root in ("/v1", "/openai/v1", "/openai/deployments/{d}")),
        *(web.post(f"{root}/responses", complete) for root in ("/v1", "/openai/v1")),
        web.post("/v1/files", upload),
        web.get("/v1/files/{kind}-{id}/content", download),
        web.post("/v1/batches", create),
        web.get("/v1/batches", listing),
        web.get("/v1/batches/{id}", retrieve),
    ]
