"""OpenAI's two formats: chat completions, which many servers imitate, and the Responses API."""

import json
import re
from collections.abc import Iterable
from typing import Any

from otherhand.providers.faults import fault_within
from otherhand.providers.wire import (
    CHARACTERS_A_TOKEN,
    PROMPT_CUT,
    cached_prompt,
    counts,
    has_long_system,
    label_probabilities,
    outcome,
    sent_text,
    turns,
    wants_probabilities,
    with_extras,
    without_think_block,
    without_unset,
)
from otherhand.records.calls import Ending, Model, Reply, Request, Usage

_ENDINGS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "stop_sequence", "completed"), Ending.COMPLETE),
    **dict.fromkeys(("length", "model_length", "max_output_tokens"), Ending.CUT),
    "content_filter": Ending.FILTERED,
}
_RESPONSES_ONLY = re.compile(
    r"^(gpt-|o\d).*-(pro|codex|deep-research|cyber|rosalind|law|healthcare)\b|^(gpt-(daybreak|rosalind)|computer-use)"
)
_REASONING_MODEL = re.compile(r"(^|/)(gpt-[5-9]|o\d)")
_PAID_CACHE_WRITES = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_SMALLEST_CONTEXT = 256
_USUAL_CONTEXTS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}


def path(model: Model) -> str:
    """The endpoint. The Responses API is used only for the models that need it."""
    return (
        "/responses" if model.provider != "compatible" and _RESPONSES_ONLY.search(model.name) else "/chat/completions"
    )


def body(model: Model, request: Request) -> dict[str, Any]:
    is_chat = path(model) != "/responses"
    messages: list[dict[str, Any]] = [{"role": "system", "content": request.system}] if request.system else []
    messages += turns(request)
    sent: dict[str, Any] = {"model": model.name, "temperature": model.temperature}
    sent |= (_chat_fields if is_chat else _responses_fields)(model, request, messages)
    if model.provider == "openai" and _PAID_CACHE_WRITES.match(model.name):
        # By default each whole prompt would be written to the cache, at 1.25 times the price, and never read again.
        sent |= {"prompt_cache_options": {"mode": "explicit"}}
        _mark_cache(request, messages, "text" if is_chat else "input_text")
    return with_extras(without_unset(**sent), model.body)


def _chat_fields(model: Model, request: Request, messages: list[dict[str, Any]]) -> dict[str, Any]:
    # Ollama ignores the newer name, and OpenAI's reasoning models refuse the older one.
    is_from_openai = model.provider != "compatible" or _REASONING_MODEL.search(model.name)
    cap = "max_completion_tokens" if is_from_openai or ".azure.com" in (model.base_url or "") else "max_tokens"
    sent: dict[str, Any] = {"messages": messages, cap: request.max_tokens, "reasoning_effort": model.effort}
    if wants_probabilities(model, request):
        sent |= {"logprobs": True, "top_logprobs": 20}
    elif request.schema:
        sent["response_format"] = {"type": "json_schema", "json_schema": _schema(request)}
    return sent


def _responses_fields(model: Model, request: Request, messages: list[dict[str, Any]]) -> dict[str, Any]:
    # Unlike chat completions, this API would keep each reply on the account unless told not to.
    sent: dict[str, Any] = {"input": messages, "max_output_tokens": request.max_tokens, "store": False}
    if model.effort:
        sent["reasoning"] = {"effort": model.effort}
    if wants_probabilities(model, request):
        sent |= {"include": ["message.output_text.logprobs"], "top_logprobs": 20}
    elif request.schema:
        sent["text"] = {"format": {"type": "json_schema", **_schema(request)}}
    return sent


def _schema(request: Request) -> dict[str, Any]:
    return {"name": "reply", "strict": True, "schema": request.schema}


def _mark_cache(request: Request, messages: list[dict[str, Any]], kind: str) -> None:
    marked = {"type": kind, "prompt_cache_breakpoint": {"mode": "explicit"}}
    if parts := cached_prompt(request):
        messages[-1]["content"] = [marked | {"text": parts[0]}, {"type": kind, "text": parts[1]}]
    elif has_long_system(request):
        messages[0]["content"] = [marked | {"text": request.system}]


def read(model: Model, request: Request, raw: str) -> Reply:
    whole = json.loads(raw)
    if whole.get("error"):
        raise fault_within(whole["error"])
    text, refusal, reason, tokens = (_of_response if whole.get("object") == "response" else _of_completion)(whole)
    text, used = without_think_block(text, request), _usage(whole)
    ending, detail = outcome(reason, _ENDINGS, text)
    if refusal:
        ending, detail = Ending.REFUSED, str(refusal)
    elif model.provider == "compatible" and _lost_some_prompt(request, used.input_tokens):
        ending, detail = Ending.CUT, PROMPT_CUT.format(used.input_tokens)
    probabilities = None
    if wants_probabilities(model, request):
        choices = ((t["token"], [(a["token"], a["logprob"]) for a in t["top_logprobs"]]) for t in tokens)
        probabilities = label_probabilities(request.labels, text, choices)
    host = whole["provider"] if isinstance(whole.get("provider"), str) else None
    return Reply(ending, text, probabilities, None, whole.get("model"), whole.get("id"), used, detail, host)


_Parts = tuple[str, object, object, Iterable[dict[str, Any]]]
"""A reply's text, its refusal, its reason for stopping, and its tokens' log-probabilities."""


def _of_completion(completion: dict[str, Any]) -> _Parts:
    choice = completion["choices"][0]
    if choice.get("error"):
        raise fault_within(choice["error"])
    content = choice["message"].get("content") or ""
    text = content if isinstance(content, str) else "".join(part["text"] for part in content if part["type"] == "text")
    logprobs = choice.get("logprobs")
    tokens = (logprobs.get("content") if isinstance(logprobs, dict) else None) or ()
    return text, choice["message"].get("refusal"), choice.get("finish_reason"), tokens


def _of_response(response: dict[str, Any]) -> _Parts:
    messages = [item for item in response["output"] if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for message in messages for part in message["content"]]
    return (
        "".join(part.get("text", "") for part in parts),
        "".join(part.get("refusal", "") for part in parts),
        (response.get("incomplete_details") or {}).get("reason") or response.get("status"),
        (token for part in parts for token in part.get("logprobs") or ()),
    )


def usage(raw: str) -> Usage:
    return _usage(json.loads(raw))


def _usage(whole: dict[str, Any]) -> Usage:
    used = whole.get("usage") or {}
    into, out = (
        ("prompt", "completion") if "completion_tokens" in used or "prompt_tokens" in used else ("input", "output")
    )
    sent, written, total = counts(used, f"{into}_tokens", f"{out}_tokens", "total_tokens")
    cached, cache_write = counts(used.get(f"{into}_tokens_details"), "cached_tokens", "cache_write_tokens")
    [thought] = counts(used.get(f"{out}_tokens_details"), "reasoning_tokens")
    # xAI counts reasoning in the total, but not in the completion.
    written = max(written + thought * (thought > written), total - sent if sent else 0)
    if written < _characters(whole.get("choices")) // 20:  # the count leaves out reasoning that the reply shows
        written = 0
    return Usage(sent, written, min(cached, sent), min(cache_write, sent - min(cached, sent)))


def _characters(choices: Any) -> int:
    message = choices[0].get("message") if isinstance(choices, list) and choices else None
    return sum(len(value) for value in (message or {}).values() if isinstance(value, str))


def _lost_some_prompt(request: Request, tokens_read: int) -> bool:
    """The signs in a single reply that a server cut the prompt. The runner also measures what a server reads.

    They are fewer tokens than any tokeniser could make of the prompt, or exactly a context's worth of a longer one.
    A count below the smallest context is no count of the prompt at all.
    """
    if tokens_read < _SMALLEST_CONTEXT:
        return False
    text = sent_text(request)
    if len(text) <= CHARACTERS_A_TOKEN * tokens_read:
        return False
    fewest = max(min(len(text.split()), len(text) / 5), sum(map(str.isalnum, text)) / 8)
    return tokens_read in _USUAL_CONTEXTS or tokens_read < 0.9 * fewest
