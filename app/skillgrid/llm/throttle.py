"""The pace of calls on one connection, shared by every run in the process."""

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from skillgrid.llm.faults import CallFailed, FaultCode

OnPause = Callable[[float], None]
"""Told for how many more seconds the connection is paused."""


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
        self._waiting: list[OnPause] = []
        self._answered_at: dict[str, float] = {}
        self.pauses_in_a_row = 0
        """Since a call was last answered."""

    @asynccontextmanager
    async def slot(self, model: str, on_pause: OnPause) -> AsyncIterator[None]:
        """Wait for a turn. A block that ends without an error counts as an answer."""
        self._waiting.append(on_pause)
        try:
            self._tell_of_pause([on_pause])
            async with self._queue_head:
                await self._until_room()
                self._in_flight += 1
        finally:
            self._waiting.remove(on_pause)
        try:
            yield
            self._window = min(self._ceiling, self._window + 1 / self._window**0.5)
            self._answered_at[model] = time.monotonic()
            self.pauses_in_a_row = 0
        finally:
            self._in_flight -= 1
            self._call_ended.set()

    def slow_down(self, pause_seconds: float) -> None:
        now = time.monotonic()
        # A burst of 429s is one signal, not one for each call that was in flight.
        if now >= self._paused_until:
            self._window = max(1, min(self._window, self._in_flight) / 2)
            self.pauses_in_a_row += 1
        self._paused_until = max(self._paused_until, now + pause_seconds)
        self._tell_of_pause(self._waiting)

    def seconds_since_answer(self, model: str) -> float:
        return time.monotonic() - self._answered_at.get(model, -math.inf)

    def _tell_of_pause(self, listeners: list[OnPause]) -> None:
        pause = self._paused_until - time.monotonic()
        if 0 < pause <= self._longest_wait_seconds:
            for listener in listeners:
                listener(pause)

    async def _until_room(self) -> None:
        while True:
            pause = self._paused_until - time.monotonic()
            if pause > self._longest_wait_seconds:
                detail = (
                    f"The provider asked for no calls in the next {pause:.0f} s. Retry the run"
                    " then, or raise SKILLGRID_MAX_RETRY_WAIT_SECONDS."
                )
                raise CallFailed(FaultCode.RATE_LIMITED, detail, pause)
            if pause > 0:
                await asyncio.sleep(pause * random.uniform(1, 1.1))
            elif self._in_flight + 1 > self._window:
                self._call_ended.clear()
                await self._call_ended.wait()
            else:
                return
