"""Keeping tasks that do the same work in step.

The code and data of a whole trial are larger than a processor's cache. If each of 64 lanes runs
through it all before the next begins, every lane finds the cache cold. Taking one stage at a time
for all of them saves up to a quarter of the CPU.
"""

import asyncio


async def next_stage() -> None:
    """Let the other tasks that are ready come this far too. With none, it takes microseconds."""
    await asyncio.sleep(0)
