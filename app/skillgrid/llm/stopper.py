"""Stopping a work's calls, commands and checks, for a cancel, a shutdown or a full disk."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager


class Stopper:
    def __init__(self) -> None:
        self._interruption: Callable[[], Exception] | None = None
        self._deadlines: dict[asyncio.Timeout, asyncio.Task[object] | None] = {}
        self._paying: set[asyncio.Task[object] | None] = set()

    @property
    def has_stopped(self) -> bool:
        return self._interruption is not None

    def stop(self, interruption: Callable[[], Exception], grace_seconds: float) -> None:
        """Make every block raise `interruption()`. Only one that is `paying` gets the grace."""
        self._interruption = interruption
        now = asyncio.get_running_loop().time()
        for deadline, task in self._deadlines.items():
            when = now + grace_seconds if task in self._paying else now
            earlier = deadline.when()
            if earlier is None or when < earlier:
                deadline.reschedule(when)

    @asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        """Let `stop` end whatever is awaited within the block."""
        self.raise_if_stopped()
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._deadlines[deadline] = asyncio.current_task()
                yield
        except TimeoutError:
            self.raise_if_stopped()
            raise
        finally:
            self._deadlines.pop(deadline, None)

    @contextmanager
    def paying(self) -> Iterator[None]:
        """Mark a call that has been sent. It is billed anyway, so its reply is worth a wait."""
        task = asyncio.current_task()
        self._paying.add(task)
        try:
            yield
        finally:
            self._paying.discard(task)

    def raise_if_stopped(self) -> None:
        if self._interruption:
            raise self._interruption()
