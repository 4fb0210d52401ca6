"""Gemini's generated content, on Vertex AI too, and its inline batches."""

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


def check(body):
    """The SDK's types refuse unknown fields."""
    from google.genai import types

    try:
        for content in (*body["contents"], body.get("systemInstruction", {})):
            types.Content.model_validate(content)
        types.GenerateContentConfig.model_validate(body["generationConfig"])
    except ValueError as error:
        return [str(error)]
    return [f"body.{name} is unknown" for name in body.keys() - {"contents", "systemInstruction", "generationConfig"}]


def content(answer, body):
    from google.genai import types

    parts = [types.Part(text="Let me see.", thought=True), *([types.Part(text=answer.text)] if answer.text else [])]
    candidate = types.Candidate(content=types.Content(role="model", parts=parts))
    if answer.probabilities and body["generationConfig"].get("responseLogprobs"):
        top = [{"token": token, "log_probability": math.log(p)} for token, p in answer.probabilities.items()]
        candidate.logprobs_result = types.LogprobsResult(
            chosen_candidates=[{"token": answer.text}], top_candidates=[{"candidates": top}]
        )
    sent, written = answer.usage
    usage = {"prompt_token_count": sent, "candidates_token_count": 1, "thoughts_token_count": written - 1}
    whole = types.GenerateContentResponse(
        candidates=[candidate], model_version=answer.served, response_id="req_1", usage_metadata=usage
    ).model_dump(mode="json", by_alias=True, exclude_none=True)
    reason = REASONS.get(answer.ending)
    whole["candidates"][0]["finishReason"] = types.FinishReason[reason].value if reason else answer.ending
    return whole


def response(answer, body):
    return web.json_response(content(answer, body))


def _describe(batch, ended):
    metadata = {"displayName": batch.tag, "state": "BATCH_STATE_RUNNING"}
    if batch.failure:
        error = {"code": 8 if "quota" in batch.failure else 3, "message": batch.failure}
        metadata["state"] = "BATCH_STATE_FAILED"
        return {"name": f"batches/{batch.id}", "metadata": metadata, "done": True, "error": error}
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
        web.post("/vertex/v1/projects/{p}/locations/{l}/publishers/google/models/{model}:generateContent", complete),
        web.post("/google/v1/models/{model}:batchGenerateContent", create),
        web.get("/google/v1/batches", listing),
        web.get("/google/v1/batches/{id}", retrieve),
    ]
