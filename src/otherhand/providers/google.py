"""`google/`, through the google-genai SDK."""

from collections.abc import Mapping

from google import genai
from google.genai import errors, types

from otherhand.providers.access import Access
from otherhand.providers.faults import fault_within
from otherhand.providers.http import as_faults, http_client
from otherhand.providers.protocol import Batch, Fault
from otherhand.providers.wire import gemini
from otherhand.records.calls import Model, Raw, Request

_ONE_PLAIN_CALL = {
    "automatic_continuation": False,  # or the SDK would go on after a cut and join the pieces
    "automatic_function_calling": {"disable": True},
    "should_return_http_response": True,
}
_HTTP_STATUS_OF_RPC = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 16: 401}


class Google:
    most_requests = 100_000
    most_bytes = 20_000_000
    """The limit on a batch whose requests are sent inline."""

    def __init__(self, model: Model, access: Access, timeout: float) -> None:
        self._model, self._http = model, http_client(access.url, timeout)
        options = types.HttpOptions(base_url=access.url, timeout=round(timeout * 1000), httpx_async_client=self._http)
        self._client = genai.Client(vertexai=False, api_key=access.key, http_options=options)

    async def send(self, request: Request) -> Raw:
        config = gemini.config(self._model, request) | _ONE_PLAIN_CALL
        with as_faults(errors.APIError):
            response = await self._client.aio.models.generate_content(
                model=self._model.name, contents=gemini.contents(request), config=config
            )
        return Raw((response.sdk_http_response and response.sdk_http_response.body) or "")

    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        entries = [
            types.InlinedRequest(
                contents=gemini.contents(one), config=gemini.config(self._model, one), metadata={"key": key}
            )
            for key, one in requests.items()
        ]
        with as_faults(errors.APIError):
            job = await self._client.aio.batches.create(
                model=self._model.name, src=entries, config={"display_name": tag}
            )
        return str(job.name)

    async def find(self, batch: Batch) -> list[str]:
        with as_faults(errors.APIError):
            async for job in await self._client.aio.batches.list(config={"page_size": 100}):
                if job.display_name == batch.tag:
                    return [str(job.name)]
        return []

    async def results(self, batch_id: str) -> dict[str, Raw | Fault] | None:
        with as_faults(errors.APIError):
            job = await self._client.aio.batches.get(name=batch_id)
        if not job.done and job.state != types.JobState.JOB_STATE_PARTIALLY_SUCCEEDED:
            return None
        entries = (job.dest and job.dest.inlined_responses) or ()
        return {entry.metadata["key"]: _result(entry) for entry in entries if entry.metadata}

    async def close(self) -> None:
        await self._http.aclose()


def _result(entry: types.InlinedResponse) -> Raw | Fault:
    if entry.response:
        return Raw(entry.response.model_dump_json(by_alias=True, exclude_none=True))
    error = entry.error or types.JobError()
    return fault_within({"code": _HTTP_STATUS_OF_RPC.get(error.code or 0, 500), "message": error.message})
