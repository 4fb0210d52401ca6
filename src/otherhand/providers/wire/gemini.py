"""Gemini's generated content."""

import json
import re
from collections.abc import Iterator
from typing import Any

from otherhand.providers.faults import fault_within
from otherhand.providers.prices import token_cap
from otherhand.providers.wire.common import label_probabilities, outcome, turns, wants_probabilities, without_unset
from otherhand.records.calls import Ending, Model, Reply, Request, Usage

_FILTERS = "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION PUP_LIMITED_DISABLED MODEL_ARMOR"
_ENDINGS = {
    "STOP": Ending.COMPLETE,
    "MAX_TOKENS": Ending.CUT,
    "CONTINUATION": Ending.CUT,
    **dict.fromkeys(_FILTERS.split(), Ending.FILTERED),
}


def contents(request: Request) -> Any:
    roles = {"user": "user", "assistant": "model"}
    return [{"role": roles[turn["role"]], "parts": [{"text": turn["content"]}]} for turn in turns(request)]


def config(model: Model, request: Request) -> Any:
    """In the SDK's words. An effort that is a number is a thinking budget, which is all that older models take."""
    sent = without_unset(
        system_instruction=request.system or None, max_output_tokens=token_cap(model), temperature=model.temperature
    )
    if model.effort:
        is_budget = re.fullmatch(r"-?[0-9]{1,9}", model.effort)
        sent["thinking_config"] = (
            {"thinking_budget": int(model.effort)} if is_budget else {"thinking_level": model.effort}
        )
    if wants_probabilities(model, request):
        sent |= {"response_logprobs": True, "logprobs": 19}
    elif request.schema:
        sent |= {"response_mime_type": "application/json", "response_json_schema": request.schema}
    return sent


def read(model: Model, request: Request, raw: str) -> Reply:
    response = json.loads(raw)
    if response.get("error"):
        raise fault_within(response["error"])
    served, request_id = response.get("modelVersion"), response.get("responseId")
    usage = _usage(response.get("usageMetadata") or {})
    if blocked := (response.get("promptFeedback") or {}).get("blockReason"):
        return Reply(Ending.FILTERED, "", None, None, served, request_id, usage, f"the prompt was blocked ({blocked})")
    candidate = (response.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or ()
    text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
    ending, detail = outcome(model, candidate.get("finishReason"), _ENDINGS, text)
    probabilities = None
    if wants_probabilities(model, request):
        probabilities = label_probabilities(request.labels, text, _choices(candidate.get("logprobsResult") or {}))
    return Reply(ending, text, probabilities, None, served, request_id, usage, detail)


def _choices(result: dict[str, Any]) -> Iterator[tuple[str, list[tuple[str, float]]]]:
    for chosen, top in zip(result.get("chosenCandidates", ()), result.get("topCandidates", ()), strict=False):
        # A field at its default is left out, so a certain token has no log-probability.
        yield (
            chosen.get("token", ""),
            [(one.get("token", ""), one.get("logProbability", 0)) for one in top["candidates"]],
        )


def _usage(usage: dict[str, Any]) -> Usage:
    names = ("promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount", "cachedContentTokenCount")
    sent, written, thought, cached = (int(usage.get(name) or 0) for name in names)
    return Usage(sent, written + thought, min(cached, sent))
