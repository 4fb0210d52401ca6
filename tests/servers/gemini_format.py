"""Gemini's generated content, and its inline batches."""

import math
import sys

from aiohttp import web

from tests.servers.script import Answer, Error

REASONS = {"complete": "STOP", "cut": "MAX_TOKENS", "filtered": "SAFETY"}
RPC_CODES = {400: 3, 429: 8}


def messages(body):
    system = [body["systemInstruction"] | {"role": "system"}] if "systemInstruction" in body else []
    return [
        {"role": turn["role"].replace("model", "assistant"), "content": turn["parts"][0]["text"]}
        for turn in system + body["contents"]
    ]


def error(action):
    return {"error": {"code": action.status, "message": action.message, "details": action.details}}


def content(answer, body):
    parts = [{"text": "Let me see.", "thought": True}, *([{"text": answer.text}] if answer.text else [])]
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": REASONS.get(answer.ending, answer.ending),
    }
    if answer.probabilities and body["generationConfig"].get("responseLogprobs"):
        top = [{"token": token, "logProbability": math.log(p)} for token, p in answer.probabilities.items()]
        candidate["logprobsResult"] = {
            "chosenCandidates": [{"token": answer.text}],
            "topCandidates": [{"candidates": top}],
        }
    sent, written = answer.usage
    usage = {"promptTokenCount": sent, "candidatesTokenCount": 1, "thoughtsTokenCount": written - 1}
    return {"candidates": [candidate], "modelVersion": answer.served, "responseId": "req_1", "usageMetadata": usage}


def response(answer, body):
    return web.json_response(content(answer, body))


def _describe(batch, ended):
    metadata = {"displayName": batch.tag, "state": "BATCH_STATE_RUNNING"}
    if ended and all(isinstance(action, Answer | Error) for action in batch.actions.values()):
        entries = [{"metadata": {"key": k}, **_result(a, batch.bodies[k])} for k, a in batch.actions.items()]
        metadata |= {"state": "BATCH_STATE_SUCCEEDED", "output": {"inlinedResponses": {"inlinedResponses": entries}}}
    elif ended:
        metadata["state"] = "BATCH_STATE_EXPIRED"  # and nothing is returned, not even what was done
    return {"name": f"batches/{batch.id}", "metadata": metadata}


def _result(action, body):
    if isinstance(action, Answer):
        return {"response": content(action, body)}
    return {"error": {"code": RPC_CODES.get(action.status, 13), "message": action.message}}


def routes(server):
    wire = sys.modules[__name__]

    async def complete(request):
        return await server.handle(request, wire, request.match_info["model"])

    async def create(request):
        batch = (await request.json())["batch"]
        bodies = {entry["metadata"]["key"]: entry["request"] for entry in batch["inputConfig"]["requests"]["requests"]}
        return server.submit(request, wire, batch["displayName"], bodies, _describe, request.match_info["model"])

    async def listing(request):
        return web.json_response({"operations": [_describe(batch, False) for batch in server.batches.values()]})

    async def retrieve(request):
        return web.json_response(_describe(server.batch(request), not server.hold_batches))

    return [
        web.post("/google/v1/models/{model}:generateContent", complete),
        web.post("/google/v1/models/{model}:batchGenerateContent", create),
        web.get("/google/v1/batches", listing),
        web.get("/google/v1/batches/{id}", retrieve),
    ]
