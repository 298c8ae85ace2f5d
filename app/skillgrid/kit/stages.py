"""Keeping tasks that do the same work in step, for as long as the CPU is what limits them.

The code and data of a whole trial are larger than a processor's cache. If each of 64 lanes runs
through it all before the next begins, every lane finds the cache cold. Taking one stage at a time
for all of them saves up to a quarter of the CPU. But each then waits for all the others, which is
a loss while there is CPU to spare.
"""

import asyncio
import time

_WINDOW_SECONDS = 0.5
_BUSY_SHARE = 0.7


class _Load:
    def __init__(self) -> None:
        self._since, self._cpu_since = time.monotonic(), time.process_time()
        self._is_high = False

    def is_high(self) -> bool:
        """Say whether the process was busy for most of the last window."""
        now = time.monotonic()
        if now - self._since >= _WINDOW_SECONDS:
            cpu = time.process_time()
            self._is_high = cpu - self._cpu_since > _BUSY_SHARE * (now - self._since)
            self._since, self._cpu_since = now, cpu
        return self._is_high


_LOAD = _Load()


async def next_stage() -> None:
    """If the process is busy, let the other tasks that are ready come this far too."""
    if _LOAD.is_high():
        await asyncio.sleep(0)
