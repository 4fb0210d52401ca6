"""`anthropic/`, through the anthropic SDK."""

import json
from collections.abc import Mapping
from datetime import timedelta
from urllib.parse import quote

import anthropic
import httpx2

from otherhand.providers.access import Access
from otherhand.providers.faults import fault_within
from otherhand.providers.http import as_faults, http_client, json_lines
from otherhand.providers.protocol import Batch, Fault
from otherhand.providers.wire import messages
from otherhand.records.calls import Model, Raw, Request

_CLOCK_ERROR = timedelta(minutes=10)


class Anthropic:
    most_requests = 100_000
    most_bytes = 256_000_000

    def __init__(self, model: Model, access: Access, timeout: float) -> None:
        self._model = model
        self._client = anthropic.AsyncAnthropic(
            api_key=access.key, base_url=access.url, max_retries=0, http_client=http_client(access.url, timeout)
        )

    async def send(self, request: Request) -> Raw:
        # Streamed, since a connection that is silent through a long reply gets dropped.
        body = messages.body(self._model, request) | {"stream": True}
        with as_faults(anthropic.APIError):
            response = await self._client.post("/v1/messages", cast_to=httpx2.Response, body=body)
        return Raw(response.text, response.headers.get("request-id"))

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        entries = [{"custom_id": key, "params": messages.body(self._model, one)} for key, one in requests.items()]
        with as_faults(anthropic.APIError):
            return (await self._client.messages.batches.create(requests=[], extra_body={"requests": entries})).id

    async def find(self, batch: Batch) -> list[str]:
        """A batch here carries no name of ours, so any of the right age and size may be it."""
        found = []
        with as_faults(anthropic.APIError):
            async for other in self._client.messages.batches.list(limit=100):
                if other.created_at < batch.made - _CLOCK_ERROR:
                    break
                if sum(other.request_counts.model_dump().values()) == len(batch.keys):
                    found.append(other.id)
        return found

    async def results(self, batch_id: str) -> dict[str, Raw | Fault] | None:
        with as_faults(anthropic.APIError):
            if (await self._client.messages.batches.retrieve(batch_id)).processing_status != "ended":
                return None
            # Not from the batch's `results_url`: the key goes only to the address that the user chose.
            path = f"/v1/messages/batches/{quote(batch_id, safe='')}/results"
            lines = json_lines((await self._client.get(path, cast_to=httpx2.Response)).content)
            results: dict[str, Raw | Fault] = {}
            for line in lines:
                result = line["result"]
                if result["type"] == "succeeded":
                    results[line["custom_id"]] = Raw(json.dumps(result["message"]))
                elif result["type"] == "errored":
                    results[line["custom_id"]] = fault_within(result["error"].get("error", result["error"]))
        return results

    async def close(self) -> None:
        await self._client.close()
