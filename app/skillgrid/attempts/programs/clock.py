"""A trial's limit on time, as a program uses it up."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skillgrid.attempts.workspace.workspace import Workspace


class Clock:
    """It stands while a call waits on the budget, a rate limit or the model."""

    def __init__(self, workspace: Workspace, on_time_up: Callable[[], None]) -> None:
        self._workspace = workspace
        self._on_time_up = on_time_up
        self._in_a_turn = False
        self._alarm: asyncio.TimerHandle | None = None
        self._started_at = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        self._in_a_turn = True
        self._start()
        try:
            yield
        finally:
            self._in_a_turn = False
            self._stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._stop()
        try:
            yield
        finally:
            self._start()

    def _start(self) -> None:
        if self._in_a_turn and self._alarm is None:
            loop, self._started_at = asyncio.get_running_loop(), time.monotonic()
            self._alarm = loop.call_later(self._workspace.seconds_left, self._on_time_up)

    def _stop(self) -> None:
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None
            took = time.monotonic() - self._started_at
            self._workspace.seconds_left -= took
            self._workspace.shell_seconds += took
