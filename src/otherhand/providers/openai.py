"""`openai/` and `compatible/`, through the openai SDK."""

import httpx2
import openai

from otherhand.providers.access import Access
from otherhand.providers.http import http_client, http_fault
from otherhand.providers.wire import chat
from otherhand.records.calls import Model, Raw, Request


class _Anonymous(openai.AsyncOpenAI):
    """Sends none of the headers that the SDK takes from the environment, which are meant for OpenAI alone."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


class Compatible:
    def __init__(self, model: Model, access: Access, timeout: float) -> None:
        self._model = model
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
        try:
            response = await self._client.post(
                "/chat/completions", cast_to=httpx2.Response, body=body, options=self._options
            )
        except (openai.APIError, httpx2.HTTPError) as error:
            raise http_fault(error) from None
        return Raw(response.text, response.headers.get("x-request-id"))

    async def close(self) -> None:
        await self._client.close()
