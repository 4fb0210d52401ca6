"""When one model's next call may start: after a rate limit, and while its calls are failing."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from otherhand.records.errors import Paused

STREAK = 24
"""So many failures in a row from one model pause it."""
_LAST_CHANCES = 3


class Throttle:
    """Calls in flight: a quarter fewer after each rate limit, and slowly more again with each reply."""

    def __init__(self, most: int, first_wait: float) -> None:
        self.most = most
        self.refusals = 0
        """Since the last reply. Those that come during one wait count as one."""
        self._first_wait = first_wait
        self._allowed = float(most)
        self._in_flight = 0
        self._closed_until = 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self, *, ahead: bool) -> AsyncIterator[None]:
        """A call that goes `ahead` waits for the rate limit to lift, but not for other calls."""
        while True:
            if (wait := self._closed_until - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            elif self._in_flight >= int(self._allowed) and not ahead:
                self._freed.clear()
                await self._freed.wait()
            else:
                break
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    def answered(self) -> None:
        self.refusals = 0
        self._allowed = min(self.most, self._allowed + 0.1)

    def refused(self, asked_to_wait: float | None) -> float:
        """How long that call must wait. A second refusal in a row shows that the limit binds, and delays them all."""
        now = time.monotonic()
        self._allowed = max(1.0, 0.75 * self._allowed)
        self.refusals += now >= self._closed_until
        wait = max(asked_to_wait or 0, self._first_wait * 1.4 ** (self.refusals - 1))
        if self.refusals > 1:
            self._closed_until = max(self._closed_until, now + wait)
        return wait


class Streak:
    """A model's failures in a row. Once a streak has begun, no more calls are sent than could complete it.

    Failures often come back sooner than replies, and one network blip fails all calls in flight. So a streak stops
    further calls only after those in flight are in, and a few more, sent one at a time, have failed too.
    """

    def __init__(self, name: str) -> None:
        self.length = self._in_flight = self._failed_alone = 0
        self._name, self._cause, self.is_on_last_chances = name, "", False
        self._landed = asyncio.Event()

    def failed(self, cause: str) -> None:
        self.length, self._cause = self.length + 1, cause
        self._failed_alone += self.is_on_last_chances

    def end(self) -> None:
        self.length = self._failed_alone = 0

    def so_far(self) -> str:
        """Empty, or a line to add to another pause's message."""
        if self.length < 2:
            return ""
        return f"\nmodels.{self._name}: its last {self.length} calls failed. The last: {self._cause}".rstrip()

    def check(self) -> None:
        if self.length >= STREAK:
            raise Paused(
                f"models.{self._name}: {self.length} calls in a row failed. The last: {self._cause}"
                "Run again to resume, with --retry-failed to ask the failed calls again."
            )

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while self._in_flight and self.length >= STREAK // 3 and self.length + self._in_flight >= STREAK:
            self._landed.clear()
            await self._landed.wait()
        if self._failed_alone >= _LAST_CHANCES:
            self.check()
        self.is_on_last_chances = self.length >= STREAK
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._landed.set()
