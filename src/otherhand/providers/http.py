"""The HTTP client under every SDK, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import Any
from urllib.request import getproxies

import aiohttp
import httpx2

from otherhand.providers.access import is_loopback
from otherhand.providers.faults import Fatal, Fault, Unanswered, Unreachable, fault_of
from otherhand.providers.protocol import Access

_KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-amz-security-token")
_NETWORK_ERRORS = (httpx2.HTTPError, aiohttp.ClientError, JSONDecodeError)
_UNSENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.ProxyError,
)


class Http:
    """Its `client` follows no redirect, which could take a key to another host. Each token that it sends is a secret.

    `sdk_error` is the base of the SDK's errors, and `login_errors` are those of a cloud's credentials. `fast` is the
    SDK's client on aiohttp, which takes half the processor time of httpx's own but knows fewer kinds of proxy.
    """

    timeout = httpx2.Timeout(None, connect=5)
    """The runner bounds each whole call."""

    def __init__(
        self,
        access: Access,
        sdk_error: type[Exception] = httpx2.HTTPError,
        fast: type[httpx2.AsyncClient] = httpx2.AsyncClient,
        login_errors: tuple[type[Exception], ...] = (),
    ) -> None:
        self._secrets, self._login_errors = access.secrets, login_errors
        self._errors: tuple[type[Exception], ...] = (sdk_error, *login_errors, *_NETWORK_ERRORS)
        uses_proxy = not is_loopback(access.url) and bool(getproxies().keys() & {"http", "https", "all"})
        uses_tls = uses_proxy or not access.url.startswith("http:")
        try:
            self.client = (httpx2.AsyncClient if uses_proxy else fast)(
                verify=uses_tls and httpx2.create_ssl_context(),
                trust_env=uses_proxy,
                timeout=self.timeout,
                limits=httpx2.Limits(max_connections=10_000, keepalive_expiry=4),  # servers often close them after 5 s
                follow_redirects=False,
                event_hooks={"request": [self._note_tokens]},
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            # Not the error's own text, which can hold the proxy's password.
            raise Fatal(
                "the proxy that the environment names cannot be used; SOCKS needs the package socksio"
            ) from None

    async def _note_tokens(self, request: httpx2.Request) -> None:
        for name in _KEY_HEADERS:
            if not (value := request.headers.get(name, "")).startswith("AWS4-"):  # a signature, new in each request
                self._secrets.add(value.rpartition(" ")[2])

    def sdk_options(self) -> dict[str, Any]:
        """For the openai and anthropic SDKs."""
        return {"http_client": self.client, "timeout": self.timeout, "max_retries": 0}

    async def post(self, sdk: Any, url: str, body: object, **options: Any) -> httpx2.Response:
        """Through the openai or anthropic SDK, which is left to parse nothing."""
        with self.faults():
            response: httpx2.Response = await sdk.post(url, cast_to=httpx2.Response, body=body, options=options)
        return response

    async def get(self, sdk: Any, url: str) -> httpx2.Response:
        with self.faults():
            response: httpx2.Response = await sdk.get(url, cast_to=httpx2.Response)
        return response

    @contextmanager
    def faults(self) -> Iterator[None]:
        """An SDK's error holds either the response, or the network or login error that caused it."""
        try:
            yield
        except self._errors as error:
            causes: list[BaseException] = [error]
            while cause := causes[-1].__cause__:
                causes.append(cause)
            if login := next((cause for cause in causes if isinstance(cause, self._login_errors)), None):
                raise Fatal(f"no login: {' '.join(str(login).split())}") from None
            response = getattr(error, "response", None)
            if isinstance(response, httpx2.Response):
                raise fault_of(response.status_code, response.text, response.headers) from None
            raise _network_fault(causes) from None


def _network_fault(causes: list[BaseException]) -> Fault:
    """Only a request that never left is sure not to be billed.

    The SDKs report a connection that aiohttp lost as one that was never made, so aiohttp's own error decides.
    """
    kinds = (aiohttp.ClientError, httpx2.HTTPError, BaseException)
    cause = next(cause for kind in kinds for cause in causes if isinstance(cause, kind))
    if isinstance(cause, _UNSENT):
        return Unreachable(str(cause) or type(cause).__name__)
    return Unanswered(f"the connection broke: {type(cause).__name__}")
