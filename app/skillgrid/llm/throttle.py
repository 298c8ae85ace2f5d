"""The pace of calls on one connection, shared by every run in the process."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skillgrid.llm.faults import CallFailed, FaultCode


class Throttle:
    """A queue that admits calls in order of arrival, so that a large run cannot starve a small one.

    A 429 pauses the connection and halves how many calls it takes at once; replies then win
    that back, a call at a time.
    """

    def __init__(self, concurrency: int, longest_wait_seconds: float) -> None:
        self._ceiling = concurrency
        self._window = float(concurrency)
        self._longest_wait_seconds = longest_wait_seconds
        self._in_flight = 0
        self._paused_until = 0.0
        self._queue_head = asyncio.Lock()
        self._call_ended = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._queue_head:
            await self._until_room()
            self._in_flight += 1
        try:
            yield
            self._window = min(self._ceiling, self._window + 1 / self._window**0.5)
        finally:
            self._in_flight -= 1
            self._call_ended.set()

    def slow_down(self, pause_seconds: float) -> None:
        now = time.monotonic()
        # A burst of 429s is one signal, not one for each call that was in flight.
        if now >= self._paused_until:
            self._window = max(1, min(self._window, self._in_flight) / 2)
        self._paused_until = max(self._paused_until, now + pause_seconds)

    async def _until_room(self) -> None:
        while True:
            pause = self._paused_until - time.monotonic()
            if pause > self._longest_wait_seconds:
                detail = f"The provider asked for no calls in the next {pause:.0f} s."
                raise CallFailed(FaultCode.RATE_LIMITED, detail, pause)
            if pause > 0:
                await asyncio.sleep(pause * random.uniform(1, 1.1))
            elif self._in_flight + 1 > self._window:
                self._call_ended.clear()
                await self._call_ended.wait()
            else:
                return
