"""OpenAI's chat completions."""

import math
import sys

from aiohttp import web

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


def routes(server):
    async def complete(request):
        return await server.handle(request, sys.modules[__name__])

    return [web.post("/v1/chat/completions", complete)]
