"""The HTTP client under every SDK."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from otherhand.providers.access import is_loopback
from otherhand.providers.faults import fault_of
from otherhand.providers.protocol import Transient, Unreachable


def http_client(url: str, timeout: float) -> httpx2.AsyncClient:
    """It follows no redirect, which could take a key to another host, and uses no proxy to reach this machine."""
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(timeout, connect=min(timeout, 5)),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        follow_redirects=False,
        trust_env=not is_loopback(url),
    )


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
        kind = Unreachable if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout) else Transient
        raise kind(f"{type(cause).__name__}: {cause}".rstrip(": ")) from None


def json_lines(content: bytes) -> Iterator[Any]:
    return (json.loads(line) for line in content.splitlines() if line.strip())
