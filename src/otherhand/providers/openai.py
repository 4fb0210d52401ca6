"""`openai/`, through the openai SDK. `azure/` and `compatible/` share its client."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from otherhand.providers import chat
from otherhand.providers.faults import BatchFailed, Fault, QueueFull, fault_of, fault_within
from otherhand.providers.protocol import Access, Batch, Provider
from otherhand.providers.wire import HTTP_SETTINGS, json_lines
from otherhand.records.calls import Model, Raw, Request

if TYPE_CHECKING:
    import openai


class ChatClient:
    """Calls `url`, with the SDK's client `kind` made with `options`."""

    def __init__(
        self,
        model: Model,
        access: Access,
        url: str,
        kind: "type[openai.AsyncOpenAI]",
        login_errors: tuple[type[Exception], ...] = (),
        **options: Any,
    ) -> None:
        import openai

        from otherhand.providers.http import Http

        if model.provider != "openai":
            # The SDK takes headers from the environment, and those are meant for OpenAI alone.
            plain = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "otherhand"}
            kind = type(kind.__name__, (kind,), {"default_headers": plain | dict(model.headers or {})})
        self._model, self._url = model, url
        self._http = Http(access, openai.APIError, openai.DefaultAioHttpClient, login_errors)
        self._sdk = kind(admin_api_key="", default_headers=model.headers, **self._http.sdk_options(), **options)
        self._per_call: dict[str, Any] = {}

    async def send(self, request: Request) -> Raw:
        response = await self._http.post(self._sdk, self._url, chat.body(self._model, request), **self._per_call)
        return Raw(response.text, response.headers.get("x-request-id"))

    async def close(self) -> None:
        await self._sdk.close()


class KeyedClient(ChatClient):
    """Sends the key, if there is one, as a bearer token."""

    def __init__(self, model: Model, access: Access) -> None:
        import openai

        url = access.url.rstrip("/") + chat.path(model)  # whole, or the SDK would join the two afresh for each call
        super().__init__(model, access, url, openai.AsyncOpenAI, api_key=access.key or "none", base_url=access.url)
        if not access.key:
            self._per_call = {"headers": {"Authorization": openai.omit}}


class OpenAIClient(KeyedClient):
    most_requests = 50_000
    most_bytes = 200_000_000

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        endpoint: Any = f"/v1{chat.path(self._model)}"
        lines = (
            json.dumps({"custom_id": key, "method": "POST", "url": endpoint, "body": chat.body(self._model, request)})
            for key, request in requests.items()
        )
        with self._http.faults():
            file = await self._sdk.files.create(file=(f"{tag}.jsonl", "\n".join(lines).encode()), purpose="batch")
            batch = await self._sdk.batches.create(
                input_file_id=file.id, endpoint=endpoint, completion_window="24h", metadata={"tag": tag}
            )
        return batch.id

    async def find(self, batch: Batch) -> list[str]:
        with self._http.faults():
            async for other in self._sdk.batches.list(limit=100):
                if (other.metadata or {}).get("tag") == batch.tag:
                    return [other.id]
        return []

    async def results(self, batch_id: str) -> dict[str, Raw | Fault] | None:
        with self._http.faults():
            batch = await self._sdk.batches.retrieve(batch_id)
            if batch.status == "failed":
                errors = batch.errors.to_json(indent=None) if batch.errors else "no reason was given"
                raise (QueueFull if "token_limit_exceeded" in errors else BatchFailed)(errors)
            if batch.status not in ("completed", "expired", "cancelled"):
                return None
            files = [
                await self._sdk.files.content(file) for file in (batch.output_file_id, batch.error_file_id) if file
            ]
            lines = [line for file in files for line in json_lines(file.content)]
        unrun = ("batch_expired", "batch_cancelled")
        return {
            line["custom_id"]: _result(line) for line in lines if (line.get("error") or {}).get("code") not in unrun
        }


def _result(line: dict[str, Any]) -> Raw | Fault:
    response = line.get("response")
    if not response:
        return fault_within(line.get("error"))
    body = json.dumps(response["body"])
    return (
        Raw(body, response.get("request_id"))
        if response["status_code"] == 200
        else fault_of(response["status_code"], body)
    )


def default_max_tokens(name: str) -> int:
    return 16_384 if name.startswith("gpt-4") else 32_000


PROVIDER = Provider(
    connect=OpenAIClient,
    read=chat.read,
    usage=chat.usage,
    settings=(*HTTP_SETTINGS, "probabilities"),
    url="https://api.openai.com/v1",
    url_variable="OPENAI_BASE_URL",
    key_variables=("OPENAI_API_KEY",),
    max_tokens=default_max_tokens,
    price_list="openai",
    has_batches=True,
)
