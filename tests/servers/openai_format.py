"""OpenAI's chat completions, and their batches."""

import json
import math
import sys

from aiohttp import web

from tests.servers.script import Answer, Error

REASONS = {"complete": "stop", "cut": "length", "refused": "stop", "filtered": "content_filter"}


def messages(body):
    return body["messages"]


def error(action):
    return {"error": {"message": action.message, "type": action.type, "code": None}}


def completion(answer, body):
    refusal = "I will not." if answer.ending == "refused" else None
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": answer.text, "refusal": refusal},
        "finish_reason": REASONS.get(answer.ending, answer.ending),
    }
    if answer.probabilities and body.get("logprobs"):
        top = [{"token": token, "logprob": math.log(p)} for token, p in answer.probabilities.items()]
        choice["logprobs"] = {"content": [{"token": answer.text, "logprob": 0, "top_logprobs": top}]}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": answer.served,
        "system_fingerprint": "fp_1",
        "choices": [choice],
        "usage": {
            "prompt_tokens": answer.usage[0],
            "completion_tokens": answer.usage[1],
            "total_tokens": sum(answer.usage),
        },
    }


def response(answer, body):
    return web.json_response(completion(answer, body), headers={"x-request-id": "req_1"})


def _describe(batch, ended):
    status = "failed" if batch.failure else "completed" if ended else "in_progress"
    return {
        "id": batch.id,
        "object": "batch",
        "status": status,
        "metadata": {"tag": batch.tag},
        "errors": {"data": [{"code": batch.failure}]} if batch.failure else None,
        "output_file_id": f"output-{batch.id}",
        "error_file_id": f"errors-{batch.id}",
    }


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
        web.post("/v1/chat/completions", complete),
        web.post("/v1/files", upload),
        web.get("/v1/files/{kind}-{id}/content", download),
        web.post("/v1/batches", create),
        web.get("/v1/batches", listing),
        web.get("/v1/batches/{id}", retrieve),
    ]
