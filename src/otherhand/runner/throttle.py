"""How many calls one model has in flight: fewer when it says so, and slowly more again."""

import asyncio
import time


class Throttle:
    def __init__(self, most: int) -> None:
        self.most = most
        self._allowed = float(most)
        self._in_flight = 0
        self._closed_until = 0.0
        self._was_limited = False
        self._freed = asyncio.Event()

    async def __aenter__(self) -> None:
        while True:
            if (wait := self._closed_until - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            elif self._in_flight >= int(self._allowed):
                self._freed.clear()
                await self._freed.wait()
            else:
                self._in_flight += 1
                return

    async def __aexit__(self, *error: object) -> None:
        self._in_flight -= 1
        self._freed.set()

    def answered(self) -> None:
        self._was_limited = False
        self._allowed = min(self.most, self._allowed + 0.1)

    def limited(self, wait: float) -> None:
        """One refusal delays its own call. A second in a row shows that the limit binds, and delays them all."""
        self._allowed = max(1.0, 0.75 * self._allowed)
        if self._was_limited:
            self._closed_until = max(self._closed_until, time.monotonic() + wait)
        self._was_limited = True
