"""What an error from a model API means for the run."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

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
    "rate_limit_exceeded": 429,
    "invalid_prompt": 400,
}
_LOST_UPSTREAM = (408, 499, 502, 504, 524)
"""With these a gateway says that it gave up on the model, which may have finished the reply and billed it."""


class Fault(Exception):
    """A call that brought no reply. The subclass says what to do about it."""

    billed = False
    """Whether the provider may charge for the call all the same."""


class Transient(Fault):
    """A server or network error: ask again."""


class Unanswered(Transient):
    """The request was sent and may have been run, but no reply came of it: a time-out or a dropped connection."""

    billed = True


class Unreachable(Transient):
    """No connection could be made."""


class RateLimited(Transient):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Exhausted(Fault):
    """The quota or the balance is used up. Not an attempt: the model pauses."""


class Rejected(Fault):
    """The request was refused as invalid, so asking again is pointless. Other requests may be fine."""


class Fatal(Fault):
    """The key, the address or the model's name is wrong."""


class BatchFailed(Fault):
    """The provider refused a batch, or ran none of it."""


class QueueFull(BatchFailed):
    """The account may not have so much waiting. A smaller batch may fit."""


def fault_of(status: int, body: str, headers: Mapping[str, str] | None = None) -> Fault:
    """The fault that an HTTP error stands for."""
    message = f"HTTP {status}: {' '.join(body.split())}"
    if status == 402 or (status in (400, 403, 429) and _QUOTA.search(body)):
        return Exhausted(message)
    if status == 429:
        wait = _wait(headers or {}, body)
        return Exhausted(message) if wait and wait > LONGEST_WAIT else RateLimited(message, wait)
    if status in _LOST_UPSTREAM or (status >= 500 and '"usage"' in body):
        return Unanswered(message)
    if status >= 500 or status in (409, 424, 425):
        return Transient(message)
    if status < 400 or status in (401, 404, 405) or "API_KEY_INVALID" in body:
        return Fatal(message)
    # Also 403, which OpenRouter gives for one moderated text. If it is about the key, a simple call gets it too.
    return Rejected(message)


def fault_within(error: Any) -> Fault:
    """For an error object that came with HTTP 200: in a body, a stream or a batch's results."""
    named = error if isinstance(error, dict) else {}
    code = str(named.get("code"))
    kind = str(named.get("type") or code)
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_TYPE.get(kind, 500)
    return fault_of(status, json.dumps(error))


def missing_extra(what: str, extra: str) -> Fatal:
    return Fatal(f"{what} needs more packages: in your clone of otherhand, run `pip install '.[{extra}]'`")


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
