"""`anthropic/`: the Messages API, through the anthropic SDK. `bedrock/` and `vertex/` reach Claude the same way."""

import json
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from otherhand.providers.faults import Fault, fault_within
from otherhand.providers.protocol import Access, Batch, Provider
from otherhand.providers.wire import (
    HTTP_SETTINGS,
    cached_prompt,
    has_long_system,
    json_lines,
    outcome,
    turns,
    usage_with_cache,
    with_extras,
    without_unset,
)
from otherhand.records.calls import Ending, Model, Raw, Reply, Request, Usage

ENDINGS = {
    "end_turn": Ending.COMPLETE,
    "stop_sequence": Ending.COMPLETE,
    "max_tokens": Ending.CUT,
    "model_context_window_exceeded": Ending.CUT,
    "refusal": Ending.REFUSED,
}
_CLOCK_ERROR = timedelta(minutes=10)


def body(model: Model, request: Request) -> dict[str, Any]:
    system: Any = request.system
    messages: list[dict[str, Any]] = list(turns(request))
    if parts := cached_prompt(request):
        messages[-1]["content"] = [_cached(parts[0]), {"type": "text", "text": parts[1]}]
    elif has_long_system(request):
        system = [_cached(system)]
    shape = {"type": "json_schema", "schema": request.schema} if request.schema else None
    sent = without_unset(
        model=model.name,
        max_tokens=request.max_tokens,
        system=system or None,
        messages=messages,
        temperature=model.temperature,
        output_config=without_unset(effort=model.effort, format=shape) or None,
    )
    return with_extras(sent, model.body)


def _cached(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def read(model: Model, request: Request, raw: str) -> Reply:
    message = _message(raw)
    if message.get("error"):
        raise fault_within(message["error"])
    text = text_of(message)
    ending, detail = outcome(message.get("stop_reason"), ENDINGS, text)
    why = message.get("stop_details") or {}
    if ending is Ending.REFUSED and (reason := ": ".join(filter(None, (why.get("category"), why.get("explanation"))))):
        detail = f"{detail} ({reason})"
    return Reply(
        ending,
        text,
        served_model=message["model"],
        request_id=message.get("id"),
        usage=usage_of(message),
        detail=detail,
    )


def text_of(message: dict[str, Any]) -> str:
    return "".join(block["text"] for block in message["content"] if block["type"] == "text")


def usage_of(message: dict[str, Any]) -> Usage:
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return usage_with_cache(message.get("usage"), *names)


def usage(raw: str) -> Usage:
    return usage_of(_message(raw))


def _message(raw: str) -> dict[str, Any]:
    return dict(json.loads(raw)) if raw.lstrip().startswith("{") else _assembled(raw)


def _assembled(stream: str) -> dict[str, Any]:
    """The message that a stream of events spells out. It has no stop reason unless the stream reached its end."""
    message: dict[str, Any] = {}
    stop_reason = None
    for line in stream.split("\n"):
        event = json.loads(line[5:]) if line.startswith("data:") else {}
        match event.get("type"):
            case "error":
                return event
            case "message_start":
                message = event["message"] | {"stop_reason": None}
                message["usage"] = message.get("usage", {}) | {"output_tokens": 0}  # known only at the end
            case "content_block_start":
                message["content"].append(event["content_block"])
            case "content_block_delta" if event["delta"]["type"] == "text_delta":
                message["content"].append({"type": "text", "text": event["delta"]["text"]})
            case "message_delta":
                stop_reason = event["delta"].get("stop_reason") or stop_reason
                message["stop_details"] = event["delta"].get("stop_details")
                message["usage"] = message.get("usage", {}) | without_unset(**event.get("usage", {}))
            case "message_stop":
                message["stop_reason"] = stop_reason
    return message


class MessagesClient:
    """Calls Claude with the SDK's client `kind`, made with `options`.

    It streams where it can, since a connection that is silent through a long reply gets dropped.
    """

    def __init__(
        self,
        model: Model,
        access: Access,
        kind: Callable[..., Any],
        login_errors: tuple[type[Exception], ...] = (),
        stream: bool = True,
        **options: Any,
    ) -> None:
        import anthropic

        from otherhand.providers.http import Http

        self._model, self._streaming = model, {"stream": True} if stream else {}
        self._http = Http(access, anthropic.APIError, anthropic.DefaultAioHttpClient, login_errors)
        self._sdk = kind(
            base_url=access.url or None, default_headers=model.headers, **self._http.sdk_options(), **options
        )

    async def send(self, request: Request) -> Raw:
        response = await self._http.post(self._sdk, "/v1/messages", body(self._model, request) | self._streaming)
        return Raw(response.text, response.headers.get("request-id"))

    async def close(self) -> None:
        await self._sdk.close()


class AnthropicClient(MessagesClient):
    most_requests = 100_000
    most_bytes = 256_000_000

    def __init__(self, model: Model, access: Access) -> None:
        import anthropic

        super().__init__(model, access, anthropic.AsyncAnthropic, api_key=access.key)

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        entries = [{"custom_id": key, "params": body(self._model, one)} for key, one in requests.items()]
        with self._http.faults():
            return str((await self._sdk.messages.batches.create(requests=[], extra_body={"requests": entries})).id)

    async def find(self, batch: Batch) -> list[str]:
        """A batch here carries no name of ours, so any of the right age and size may be it."""
        found = []
        with self._http.faults():
            async for other in self._sdk.messages.batches.list(limit=100):
                if other.created_at < batch.made - _CLOCK_ERROR:
                    break
                if sum(other.request_counts.model_dump().values()) == len(batch.keys):
                    found.append(other.id)
        return found

    async def results(self, batch_id: str) -> dict[str, Raw | Fault] | None:
        with self._http.faults():
            if (await self._sdk.messages.batches.retrieve(batch_id)).processing_status != "ended":
                return None
            # Not from the batch's `results_url`: the key goes only to the address that the user chose.
            path = f"/v1/messages/batches/{quote(batch_id, safe='')}/results"
            lines = json_lines((await self._http.get(self._sdk, path)).content)
            results: dict[str, Raw | Fault] = {}
            for line in lines:
                result = line["result"]
                if result["type"] == "succeeded":
                    results[line["custom_id"]] = Raw(json.dumps(result["message"]))
                elif result["type"] == "errored":
                    results[line["custom_id"]] = fault_within(result["error"].get("error", result["error"]))
        return results


PROVIDER = Provider(
    connect=AnthropicClient,
    read=read,
    usage=usage,
    settings=HTTP_SETTINGS,
    url="https://api.anthropic.com",
    url_variable="ANTHROPIC_BASE_URL",
    key_variables=("ANTHROPIC_API_KEY",),
    price_list="anthropic",
    has_batches=True,
)
