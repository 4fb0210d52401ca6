"""`google/`: the Gemini API, through the google-genai SDK. `vertex/` reaches Gemini the same way."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from otherhand.providers.faults import BatchFailed, Fault, QueueFull, RateLimited, fault_within
from otherhand.providers.protocol import Access, Batch, Provider
from otherhand.providers.wire import (
    HTTP_SETTINGS,
    counts,
    label_probabilities,
    outcome,
    turns,
    wants_probabilities,
    without_unset,
)
from otherhand.records.calls import Ending, Model, Raw, Reply, Request, Usage

if TYPE_CHECKING:
    from google.genai import types

_FILTERS = "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION PUP_LIMITED_DISABLED MODEL_ARMOR"
_ENDINGS = {
    "STOP": Ending.COMPLETE,
    "MAX_TOKENS": Ending.CUT,
    "CONTINUATION": Ending.CUT,
    **dict.fromkeys(_FILTERS.split(), Ending.FILTERED),
}
_ONE_PLAIN_CALL = {
    "automatic_continuation": False,  # or the SDK would go on after a cut and join the pieces
    "automatic_function_calling": {"disable": True},
    "should_return_http_response": True,
}
_HTTP_STATUS_OF_RPC = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 16: 401}


def _contents(request: Request) -> Any:
    roles = {"user": "user", "assistant": "model"}
    return [{"role": roles[turn["role"]], "parts": [{"text": turn["content"]}]} for turn in turns(request)]


def _config(model: Model, request: Request) -> Any:
    """In the SDK's words. An effort that is a number is a thinking budget, which is all that older models take."""
    sent = without_unset(
        system_instruction=request.system or None, max_output_tokens=request.max_tokens, temperature=model.temperature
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
    reply = partial(
        Reply, served_model=response.get("modelVersion"), request_id=response.get("responseId"), usage=_usage(response)
    )
    if blocked := (response.get("promptFeedback") or {}).get("blockReason"):
        return reply(Ending.FILTERED, detail=f"the prompt was blocked ({blocked})")
    candidate = (response.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or ()
    text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
    ending, detail = outcome(candidate.get("finishReason"), _ENDINGS, text)
    probabilities = None
    if wants_probabilities(model, request):
        probabilities = label_probabilities(request.labels, text, _choices(candidate.get("logprobsResult") or {}))
    return reply(ending, text, probabilities, detail=detail)


def _choices(result: dict[str, Any]) -> Iterator[tuple[str, list[tuple[str, float]]]]:
    for chosen, top in zip(result.get("chosenCandidates", ()), result.get("topCandidates", ()), strict=False):
        # A field at its default is left out, so a certain token has no log-probability.
        yield (
            chosen.get("token", ""),
            [(one.get("token", ""), one.get("logProbability", 0)) for one in top["candidates"]],
        )


def usage(raw: str) -> Usage:
    return _usage(json.loads(raw))


def _usage(response: dict[str, Any]) -> Usage:
    names = ("promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount", "cachedContentTokenCount")
    sent, written, thought, cached, total = counts(response.get("usageMetadata"), *names, "totalTokenCount")
    return Usage(sent, max(written + thought, total - sent if sent else 0), min(cached, sent))


class GeminiClient:
    """Calls Gemini with the SDK's client, made with `options`."""

    def __init__(
        self, model: Model, access: Access, login_errors: tuple[type[Exception], ...] = (), **options: Any
    ) -> None:
        from google import genai

        from otherhand.providers.http import Http

        self._model, self._http = model, Http(access, genai.errors.APIError, login_errors=login_errors)
        http_options = genai.types.HttpOptions(
            base_url=access.url or None,
            api_version="v1" if options["vertexai"] else None,
            headers=dict(model.headers or {}),
            extra_body=dict(model.body or {}),
            httpx_async_client=self._http.client,
        )
        self._owner = genai.Client(http_options=http_options, **options)  # which closes `aio` when it is dropped
        self._sdk = self._owner.aio

    async def send(self, request: Request) -> Raw:
        config = _config(self._model, request) | _ONE_PLAIN_CALL
        with self._http.faults():
            response = await self._sdk.models.generate_content(
                model=self._model.name, contents=_contents(request), config=config
            )
        return Raw((response.sdk_http_response and response.sdk_http_response.body) or "")

    async def close(self) -> None:
        await self._http.client.aclose()


class GoogleClient(GeminiClient):
    most_requests = 100_000
    most_bytes = 20_000_000
    """The limit on a batch whose requests are sent inline."""

    def __init__(self, model: Model, access: Access) -> None:
        super().__init__(model, access, vertexai=False, api_key=access.key)
        self._access = access

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        if self._model.body:
            raise BatchFailed("the SDK cannot add `body` to the requests of a Gemini batch, so run without --batch")
        entries: Any = [
            {"contents": _contents(one), "config": _config(self._model, one), "metadata": {"key": key}}
            for key, one in requests.items()
        ]
        try:
            with self._http.faults():
                job = await self._sdk.batches.create(model=self._model.name, src=entries, config={"display_name": tag})
        except RateLimited as fault:  # here it means that the account may not have so many tokens waiting
            raise QueueFull(str(fault)) from None
        return str(job.name)

    async def find(self, batch: Batch) -> list[str]:
        with self._http.faults():
            async for job in await self._sdk.batches.list(config={"page_size": 100}):
                if job.display_name == batch.tag:
                    return [str(job.name)]
        return []

    async def results(self, batch_id: str) -> dict[str, Raw | Fault] | None:
        with self._http.faults():
            job = await self._sdk.batches.get(name=batch_id)
        if not job.done and job.state != "JOB_STATE_PARTIALLY_SUCCEEDED":
            return None
        entries = (job.dest and job.dest.inlined_responses) or ()
        if not entries and job.state == "JOB_STATE_FAILED":
            raise await self._failure(batch_id)
        return {entry.metadata["key"]: _result(entry) for entry in entries if entry.metadata}

    async def _failure(self, batch_id: str) -> BatchFailed:
        """The SDK leaves a failed job's error out of what it returns, so the job is fetched once more without it."""
        url, headers = (
            f"{self._access.url.rstrip('/')}/v1/{quote(batch_id)}",
            {"x-goog-api-key": self._access.key or ""},
        )
        with self._http.faults():
            error = (await self._http.client.get(url, headers=headers)).json().get("error") or {}
        is_quota = _HTTP_STATUS_OF_RPC.get(error.get("code", 0)) == 429
        return (QueueFull if is_quota else BatchFailed)(error.get("message") or "no reason was given")


def _result(entry: "types.InlinedResponse") -> Raw | Fault:
    if entry.response:
        return Raw(entry.response.model_dump_json(by_alias=True, exclude_none=True))
    code, message = (entry.error.code, entry.error.message) if entry.error else (None, None)
    return fault_within({"code": _HTTP_STATUS_OF_RPC.get(code or 0, 500), "message": message})


PROVIDER = Provider(
    connect=GoogleClient,
    read=read,
    usage=usage,
    settings=(*HTTP_SETTINGS, "probabilities"),
    url="https://generativelanguage.googleapis.com",
    url_variable="GOOGLE_GEMINI_BASE_URL",
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    price_list="google",
    has_batches=True,
)
