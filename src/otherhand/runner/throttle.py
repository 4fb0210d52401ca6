"""How many calls one model has in flight: fewer when it says so, and slowly more again."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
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
