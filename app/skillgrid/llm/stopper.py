"""Stopping a piece of work's calls and commands, for a cancel or a shutdown."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


class Stopper:
    def __init__(self) -> None:
        self._interruption: Callable[[], Exception] | None = None
        self._deadlines: set[asyncio.Timeout] = set()

    def stop(self, interruption: Callable[[], Exception], grace_seconds: float) -> None:
        """Make new blocks raise `interruption()`, and those under way that outlast the grace."""
        self._interruption = interruption
        for deadline in self._deadlines:
            if deadline.when() is None:
                deadline.reschedule(asyncio.get_running_loop().time() + grace_seconds)

    @asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        """Let `stop` end whatever is awaited within the block."""
        self.raise_if_stopped()
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                yield
        except TimeoutError:
            self.raise_if_stopped()
            raise
        finally:
            self._deadlines.discard(deadline)

    def raise_if_stopped(self) -> None:
        if self._interruption:
            raise self._interruption()
