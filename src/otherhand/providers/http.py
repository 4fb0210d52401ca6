"""The HTTP client under every SDK."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

from otherhand.providers.access import is_loopback
from otherhand.providers.faults import fault_of
from otherhand.providers.protocol import Transient, Unreachable


def http_client(url: str, timeout: float) -> httpx2.AsyncClient:
    """It follows no redirect, which could take a key to another host."""
    return httpx2.AsyncClient(transport=_Transport(url, timeout), timeout=timeout, follow_redirects=False)


class _Transport(httpx2.AsyncBaseTransport):
    """aiohttp in place of the SDKs' own connection pool, which doubles the processor time of a call."""

    def __init__(self, url: str, timeout: float) -> None:
        target = urlsplit(url)
        is_direct = is_loopback(url) or proxy_bypass(target.netloc)
        self._proxy = None if is_direct else getproxies().get(target.scheme)
        self._ssl = httpx2.create_ssl_context() if target.scheme == "https" else None
        self._timeout = aiohttp.ClientTimeout(sock_connect=min(timeout, 5), sock_read=timeout)
        self._session: aiohttp.ClientSession | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # A session belongs to the loop that it is made in.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._ssl or True),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            timeout=self._timeout,
            proxy=self._proxy,
        )
        url, headers, body = str(request.url), request.headers.multi_items(), await request.aread()
        try:
            async with self._session.request(
                request.method, url, headers=headers, data=body, allow_redirects=False
            ) as got:
                return httpx2.Response(got.status, headers=got.raw_headers, content=await got.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise httpx2.ConnectError(str(error)) from None
        except (aiohttp.ClientError, OSError) as error:
            # Only its name: the text can hold a proxy's address, password and all.
            raise httpx2.TransportError(type(error).__name__) from None

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


@contextmanager
def as_faults(sdk_error: type[Exception]) -> Iterator[None]:
    """An SDK's error holds either the response or the network error that caused it."""
    try:
        yield
    except (sdk_error, httpx2.HTTPError, json.JSONDecodeError) as error:
        response = getattr(error, "response", None)
        if isinstance(response, httpx2.Response):
            raise fault_of(response.status_code, response.text, response.headers) from None
        cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
        kind = Unreachable if isinstance(cause, httpx2.ConnectError) else Transient
        raise kind(str(cause)) from None


def json_lines(content: bytes) -> Iterator[Any]:
    return (json.loads(line) for line in content.splitlines() if line.strip())
