"""The HTTP client under every SDK."""

import httpx2

from otherhand.providers.access import is_loopback
from otherhand.providers.faults import fault_of
from otherhand.providers.protocol import Fault, Transient, Unreachable


def http_client(url: str, timeout: float) -> httpx2.AsyncClient:
    """It follows no redirect, which could take a key to another host, and uses no proxy to reach this machine."""
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(timeout, connect=min(timeout, 5)),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        follow_redirects=False,
        trust_env=not is_loopback(url),
    )


def http_fault(error: BaseException) -> Fault:
    """From an SDK's error, which holds either the response or the network error that caused it."""
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response):
        return fault_of(response.status_code, response.text, response.headers)
    cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
    kind = Unreachable if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout) else Transient
    return kind(f"{type(cause).__name__}: {cause}".rstrip(": "))
