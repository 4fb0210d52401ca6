"""Amazon Bedrock: its Converse API, held to botocore's description of it, and Claude's messages in its envelope."""

import sys
from functools import cache
from types import SimpleNamespace

from aiohttp import web

from tests.servers import anthropic_format

REASONS = {"complete": "end_turn", "cut": "max_tokens", "filtered": "guardrail_intervened"}


@cache
def _converse():
    from botocore.session import Session

    return Session().get_service_model("bedrock-runtime").operation_model("Converse")


def _against(shape, value):
    from botocore.validate import ParamValidator

    return ParamValidator().validate(value, shape).generate_report().splitlines()


def check(body):
    return _against(_converse().input_shape, body | {"modelId": "in the path"})


def messages(body):
    system = [{"role": "system", "content": body["system"]}] if "system" in body else []
    return [{"role": turn["role"], "content": turn["content"][0]["text"]} for turn in system + body["messages"]]


def error(action):
    return {"message": action.message}


def response(answer, body):
    sent, written = answer.usage
    thinking = {"reasoningContent": {"reasoningText": {"text": "Let me see."}}}
    whole = {
        "output": {"message": {"role": "assistant", "content": [thinking, {"text": answer.text or ""}]}},
        "stopReason": REASONS.get(answer.ending, answer.ending),
        "usage": {"inputTokens": sent, "outputTokens": written, "totalTokens": sent + written},
        "metrics": {"latencyMs": 1},
    }
    assert not _against(_converse().output_shape, whole)
    return web.json_response(whole, headers={"x-amzn-requestid": "req_1"})


CLAUDE = SimpleNamespace(
    check=anthropic_format.check,
    messages=anthropic_format.messages,
    error=error,
    response=lambda answer, body: web.json_response(anthropic_format.message(answer)),
)


def routes(server):
    async def converse(request):
        return await server.handle(request, sys.modules[__name__], request.match_info["model"])

    async def invoke(request):
        return await server.handle(request, CLAUDE, request.match_info["model"].partition("anthropic.")[2])

    return [web.post("/model/{model}/converse", converse), web.post("/model/{model}/invoke", invoke)]
