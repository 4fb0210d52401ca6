"""An event loop in a thread of its own, so that a run also works where a loop is running, as in a notebook."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any


def finish(future: Future[None]) -> None:
    """Wait in short spells: polars installs a signal handler under which Ctrl-C does not end an endless wait."""
    while not future.done():
        wait([future], timeout=0.1)
    future.result()


class LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="otherhand calls", daemon=True)
        self._thread.start()

    def start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self, *closers: Callable[[], Awaitable[None]]) -> None:
        """Cancel what is still running, then call each of `closers` in the loop."""
        finish(self.start(self._wind_up(closers)))
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _wind_up(self, closers: tuple[Callable[[], Awaitable[None]], ...]) -> None:
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await asyncio.gather(*(close() for close in closers), return_exceptions=True)
        await self._loop.shutdown_asyncgens()
