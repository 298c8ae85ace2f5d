"""Work on what users and models write, in a child process whose time and memory are capped.

The child is a module that calls `kit.capped_child.serve`. Cancelling the caller kills it.
"""

import asyncio
import json
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from contextvars import Context
from dataclasses import dataclass, field
from typing import Self
from weakref import WeakKeyDictionary

from skillgrid.kit.capped_child import FAILED, OUT_OF_MEMORY
from skillgrid.kit.processes import child_process, python_environment

_LARGEST_REPLY_BYTES = 2**28
_IDLE_SECONDS = 30


@dataclass(frozen=True)
class Caps:
    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    """On top of what the child holds once it has read the request."""


class ChildFailed(Exception):
    """The child gave no reply. The message is for the log."""


class OutOfTime(ChildFailed):
    pass


class OutOfMemory(ChildFailed):
    pass


@dataclass(frozen=True)
class CappedChild:
    process: Process
    lifetime: AsyncExitStack

    @classmethod
    async def start(cls, module: str) -> Self:
        lifetime = AsyncExitStack()
        starting = child_process(
            *(sys.executable, "-P", "-m", module),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=python_environment(),
            limit=_LARGEST_REPLY_BYTES,
        )
        try:
            return cls(await lifetime.enter_async_context(starting), lifetime)
        except OSError as error:
            raise ChildFailed(f"It could not be started: {error}") from error

    async def end(self) -> None:
        await self.lifetime.aclose()

    async def ask(self, request: object, data: bytes, caps: Caps) -> bytes:
        """Return the JSON with which it replies, or raise ChildFailed."""
        header = {
            "request": request,
            "data_bytes": len(data),
            "cpu_seconds": caps.cpu_seconds,
            "memory_bytes": caps.memory_bytes,
        }
        try:
            async with asyncio.timeout(caps.wall_seconds):
                reply = await self._exchange(json.dumps(header).encode(), data)
        except TimeoutError:
            raise OutOfTime from None
        if reply == OUT_OF_MEMORY:
            raise OutOfMemory
        if reply.startswith(FAILED):
            raise ChildFailed(json.loads(reply.removeprefix(FAILED)))
        return reply

    async def _exchange(self, header: bytes, data: bytes) -> bytes:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        # If the child has ended, its exit code says why.
        with suppress(ConnectionError):
            self.process.stdin.write(b"%b\n%b" % (header, data))
            await self.process.stdin.drain()
        try:
            return await self.process.stdout.readuntil(b"\n")
        except asyncio.LimitOverrunError:
            raise OutOfMemory from None
        except asyncio.IncompleteReadError:
            exit_code = await self.process.wait()
        if exit_code in (-signal.SIGPROF, -signal.SIGXCPU):
            raise OutOfTime
        raise ChildFailed(f"It ended with exit code {exit_code}.")


async def run_capped(module: str, request: object, data: bytes, caps: Caps) -> bytes:
    """Put one request to a child of its own."""
    child = await CappedChild.start(module)
    try:
        return await child.ask(request, data, caps)
    finally:
        await child.end()


@dataclass
class _LoopsChildren:
    slots: asyncio.Semaphore
    idle: dict[asyncio.Task[None], CappedChild] = field(default_factory=dict)
    """Each by the task that will end it."""
    enders: set[asyncio.Task[None]] = field(default_factory=set)


class CappedPool:
    """Children that take one request after another, for work too small to start a process for.

    One starts when it is first needed, and ends when it fails, lies idle, or its loop closes.
    """

    def __init__(self, module: str, at_once: int) -> None:
        self._module = module
        self._at_once = at_once
        self._by_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, _LoopsChildren] = (
            WeakKeyDictionary()
        )

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[CappedChild]:
        """Wait for a free child. Build the request in the block, so that waiting costs nothing."""
        loop = asyncio.get_running_loop()
        children = self._by_loop.setdefault(loop, _LoopsChildren(asyncio.Semaphore(self._at_once)))
        async with children.slots:
            child = await _take_idle(children) or await CappedChild.start(self._module)
            try:
                yield child
            except BaseException:
                await child.end()
                raise
            ender = asyncio.create_task(_end_if_left_idle(children), context=Context())
            children.idle[ender] = child
            children.enders.add(ender)
            ender.add_done_callback(children.enders.discard)


async def _take_idle(children: _LoopsChildren) -> CappedChild | None:
    while children.idle:
        ender, child = children.idle.popitem()
        ender.cancel()
        if child.process.returncode is None:
            return child
        await child.end()
    return None


async def _end_if_left_idle(children: _LoopsChildren) -> None:
    ender = asyncio.current_task()
    assert ender is not None
    try:
        await asyncio.sleep(_IDLE_SECONDS)
    finally:
        if child := children.idle.pop(ender, None):
            await child.end()
