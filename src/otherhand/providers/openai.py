"""`openai/` and `compatible/`, through the openai SDK."""

import json
from collections.abc import Mapping
from typing import Any, Final

import httpx2
import openai

from otherhand.providers.access import Access
from otherhand.providers.faults import fault_of, fault_within
from otherhand.providers.http import as_faults, http_client, json_lines
from otherhand.providers.protocol import Batch, BatchFailed, Fault, QueueFull
from otherhand.providers.wire import chat
from otherhand.records.calls import Model, Raw, Request

_ENDPOINT: Final = "/v1/chat/completions"


class _Anonymous(openai.AsyncOpenAI):
    """Sends none of the headers that the SDK takes from the environment, which are meant for OpenAI alone."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "otherhand"}


class Compatible:
    def __init__(self, model: Model, access: Access, timeout: float) -> None:
        self._model = model
        self._url = f"{access.url.rstrip('/')}/chat/completions"  # the SDK would join the two afresh for each call
        self._client = (openai.AsyncOpenAI if model.provider == "openai" else _Anonymous)(
            api_key=access.key or "none",
            admin_api_key="",
            base_url=access.url,
            max_retries=0,
            http_client=http_client(access.url, timeout),
        )
        self._options: openai.RequestOptions = {} if access.key else {"headers": {"Authorization": openai.omit}}

    async def send(self, request: Request) -> Raw:
        body = chat.body(self._model, request)
        with as_faults(openai.APIError):
            response = await self._client.post(self._url, cast_to=httpx2.Response, body=body, options=self._options)
        return Raw(response.text, response.headers.get("x-request-id"))

    async def close(self) -> None:
        await self._client.close()


class OpenAI(Compatible):
    most_requests = 50_000
    most_bytes = 200_000_000

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        lines = (
            json.dumps({"custom_id": key, "method": "POST", "url": _ENDPOINT, "body": chat.body(self._model, request)})
            for key, request in requests.items()
        )
        with as_faults(openai.APIError):
            file = await self._client.files.create(file=(f"{tag}.jsonl", "\n".join(lines).encode()), purpose="batch")
            batch = await self._client.batches.create(
                input_file_id=file.id, endpoint=_ENDPOINT, completion_window="24h", metadata={"tag": tag}
            )
        return batch.id

    async def find(self, batch: Batch) -> list[str]:
        with as_faults(openai.APIError):
            async for other in self._client.batches.list(limit=100):
                if (other.metadata or {}).get("tag") == batch.tag:
                    return [other.id]
        return []

    async def results(self, batch_id: str) -> dict[str, Raw | Fault] | None:
        with as_faults(openai.APIError):
            batch = await self._client.batches.retrieve(batch_id)
            if batch.status == "failed":
                errors = batch.errors.to_json(indent=None) if batch.errors else "no reason was given"
                raise (QueueFull if "token_limit_exceeded" in errors else BatchFailed)(errors)
            if batch.status not in ("completed", "expired", "cancelled"):
                return None
            files = [
                await self._client.files.content(file) for file in (batch.output_file_id, batch.error_file_id) if file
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
