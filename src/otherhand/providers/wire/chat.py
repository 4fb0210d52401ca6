"""Chat completions: OpenAI's, and those of the servers that imitate it."""

import json
from typing import Any

from otherhand.providers.faults import fault_within
from otherhand.providers.prices import CHARACTERS_A_TOKEN, sent_text, token_cap
from otherhand.providers.wire.common import (
    label_probabilities,
    outcome,
    turns,
    wants_probabilities,
    without_thinking,
    without_unset,
)
from otherhand.records.calls import Ending, Model, Reply, Request, Usage

_ENDINGS = {
    "stop": Ending.COMPLETE,
    "eos": Ending.COMPLETE,
    "eos_token": Ending.COMPLETE,
    "stop_sequence": Ending.COMPLETE,
    "length": Ending.CUT,
    "model_length": Ending.CUT,
    "content_filter": Ending.FILTERED,
}
_SMALLEST_CONTEXT = 256
_USUAL_CONTEXTS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}


def body(model: Model, request: Request) -> dict[str, Any]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    sent: dict[str, Any] = {
        "model": model.name,
        "messages": system + turns(request),
        # Ollama ignores the newer name, and OpenAI's reasoning models refuse the older one.
        "max_completion_tokens" if model.provider == "openai" else "max_tokens": token_cap(model),
        "temperature": model.temperature,
        "reasoning_effort": model.effort,
    }
    if wants_probabilities(model, request):
        sent |= {"logprobs": True, "top_logprobs": 20}
    elif request.schema:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        sent["response_format"] = {"type": "json_schema", "json_schema": schema}
    return without_unset(**sent)


def read(model: Model, request: Request, raw: str) -> Reply:
    completion = json.loads(raw)
    if completion.get("error"):
        raise fault_within(completion["error"])
    choice = completion["choices"][0]
    if choice.get("error"):
        raise fault_within(choice["error"])
    text = without_thinking(_text(choice["message"].get("content") or ""), request)
    usage = _usage(completion.get("usage") or {})
    ending, detail = outcome(model, choice.get("finish_reason"), _ENDINGS, text)
    if refusal := choice["message"].get("refusal"):
        ending, detail = Ending.REFUSED, str(refusal)
    elif model.provider == "compatible" and _lost_some_prompt(request, usage.input_tokens):
        ending = Ending.CUT
        detail = f"the server read only {usage.input_tokens:,} tokens of the prompt; raise its context length"
    probabilities = None
    if wants_probabilities(model, request):
        tokens = (choice.get("logprobs") or {}).get("content") or ()
        choices = ((t["token"], [(a["token"], a["logprob"]) for a in t["top_logprobs"]]) for t in tokens)
        probabilities = label_probabilities(request.labels, text, choices)
    return Reply(ending, text, probabilities, None, completion.get("model"), completion.get("id"), usage, detail)


def _text(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content if part["type"] == "text")


def _usage(usage: dict[str, Any]) -> Usage:
    sent, details = int(usage.get("prompt_tokens") or 0), usage.get("prompt_tokens_details") or {}
    cache_read = min(int(details.get("cached_tokens") or 0), sent)
    cache_write = min(int(details.get("cache_write_tokens") or 0), sent - cache_read)
    return Usage(sent, int(usage.get("completion_tokens") or 0), cache_read, cache_write)


def _lost_some_prompt(request: Request, tokens_read: int) -> bool:
    """Ollama silently cuts a prompt to its context, so that a judge would score a text it has not read.

    The signs are fewer tokens than any tokeniser could make of the prompt, or exactly a context's worth of a longer
    one. A count below the smallest context is no count of the prompt at all.
    """
    if tokens_read < _SMALLEST_CONTEXT:
        return False
    text = sent_text(request)
    if len(text) <= CHARACTERS_A_TOKEN * tokens_read:
        return False
    fewest = max(min(len(text.split()), len(text) / 5), sum(map(str.isalnum, text)) / 8)
    return tokens_read in _USUAL_CONTEXTS or tokens_read < 0.9 * fewest
