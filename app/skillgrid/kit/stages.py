"""Keeping tasks that do the same work in step while the CPU limits them, and apart otherwise.

The code and data of a whole trial are larger than a processor's cache. If each of 64 lanes runs
through it all before the next begins, every lane finds the cache cold. Taking one stage at a time
for all of them saves up to a quarter of the CPU. But each then waits for all the others, which is
a loss while there is CPU to spare.
"""

import asyncio
import time
from weakref import WeakKeyDictionary

_WINDOW_SECONDS = 0.5
_BUSY_SHARE = 0.5


class _Load:
    """The share of the time that an event loop spends on rounds with a stage in them.

    It goes by the wall clock, so a loop that has to share its core counts as busy sooner.
    """

    def __init__(self) -> None:
        self.is_high = False
        self._window_start = time.monotonic()
        self._busy_seconds = 0.0
        self._is_timing = False

    def time_this_round(self, loop: asyncio.AbstractEventLoop) -> None:
        if not self._is_timing:
            self._is_timing = True
            loop.call_soon(self._end_round, time.monotonic())

    def _end_round(self, started: float) -> None:
        now = time.monotonic()
        self._is_timing = False
        self._busy_seconds += now - started
        if (window_seconds := now - self._window_start) >= _WINDOW_SECONDS:
            self.is_high = self._busy_seconds > _BUSY_SHARE * window_seconds
            self._window_start, self._busy_seconds = now, 0


_loads: WeakKeyDictionary[asyncio.AbstractEventLoop, _Load] = WeakKeyDictionary()


def _is_busy() -> bool:
    loop = asyncio.get_running_loop()
    load = _loads.get(loop) or _loads.setdefault(loop, _Load())
    load.time_this_round(loop)
    return load.is_high


async def next_stage() -> None:
    """If the event loop is busy, let the other tasks that are ready come this far too."""
    if _is_busy():
        await asyncio.sleep(0)


async def fall_out_of_step(turn: asyncio.Lock) -> None:
    """Unless the event loop is busy, let tasks that have come this far together go on singly.

    What each one starts, such as a write to a socket, then happens before the next one's turn.
    """
    if not _is_busy():
        async with turn:
            await asyncio.sleep(0)
