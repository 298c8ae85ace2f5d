"""Leaving the event loop to other requests, during work that cannot go to a thread."""

import asyncio
import time
from typing import ClassVar

_TURN_SECONDS = 0.005
# A request takes several passes of the loop, and must not wait for a long turn in each of them.
_LONG_TURN_SECONDS = 0.05
_REST_AFTER_A_LONG_TURN = 0.1
"""As a share of that turn."""


class Pacer:
    """Cuts one piece of work into turns. After a long turn of any, all of them rest."""

    _resting_until: ClassVar[float] = 0

    def __init__(self) -> None:
        self._turn_began = time.thread_time()

    async def give_way(self) -> None:
        """Let others run, if this work has had its turn."""
        held_seconds = time.thread_time() - self._turn_began
        if held_seconds < _TURN_SECONDS:
            return
        if held_seconds >= _LONG_TURN_SECONDS:
            Pacer._resting_until = time.monotonic() + held_seconds * _REST_AFTER_A_LONG_TURN
        await asyncio.sleep(0)
        while (seconds_left := Pacer._resting_until - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(seconds_left)
        self._turn_began = time.thread_time()
