"""What an error from a model API means for the run."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from otherhand.providers.protocol import Exhausted, Fatal, Fault, RateLimited, Rejected, Transient

LONGEST_WAIT = 300.0
"""Seconds. A limit that lifts later than this is a quota, whatever it is called."""

_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credit|funds)|(spend|usage|billing(_hard)?)[_ ]limit|credit[_ ]balance"
    r"|billing_error|PerDay|quota[_ ]exhausted",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r"""["']retryDelay["']:\s*["'](\d+(?:\.\d+)?)s""")
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "insufficient_quota": 429,
}


def fault_of(status: int, body: str, headers: Mapping[str, str] | None = None) -> Fault:
    message = f"HTTP {status}: {' '.join(body.split())}"
    if status == 402 or (status in (400, 403, 429) and _QUOTA.search(body)):
        return Exhausted(message)
    if status == 429:
        wait = _wait(headers or {}, body)
        return Exhausted(message) if wait and wait > LONGEST_WAIT else RateLimited(message, wait)
    if status >= 500 or status in (408, 409, 425, 499):
        return Transient(message)
    if status < 400 or status in (401, 403, 404, 405) or "API_KEY_INVALID" in body:
        return Fatal(message)
    return Rejected(message)


def fault_within(error: Any) -> Fault:
    """For an error object that came with HTTP 200: in a body, a stream or a batch's results."""
    named = error if isinstance(error, dict) else {}
    code = str(named.get("code"))
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_TYPE.get(str(named.get("type")), 500)
    return fault_of(status, json.dumps(error))


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    if delay := _RETRY_DELAY.search(body):
        return float(delay[1])
    after = headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", after):
        return float(after)
    try:
        return (parsedate_to_datetime(after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None
