"""The end of a turn whose program stays on after the answer."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.kit.terms import Limit


class Lingering:
    """Claude Code waits for what it left in the background, and a server never ends.

    A build does end, and the model then goes on. So the wait gets the time of one command.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.was_ended = False
        self._workspace = workspace
        self._end_turn: Callable[[], None] | None = None
        self._alarm: asyncio.TimerHandle | None = None

    @contextmanager
    def in_a_turn(self, end_turn: Callable[[], None]) -> Iterator[None]:
        self.was_ended, self._end_turn = False, end_turn
        try:
            yield
        finally:
            self._end_turn = None
            self.stop()

    def start(self) -> None:
        if self._end_turn is None:
            return
        # The trial's own limit must not come first, as it would leave the answer ungraded.
        seconds = min(self._workspace.plan.command_seconds, self._workspace.seconds_left / 2)
        self._alarm = asyncio.get_running_loop().call_later(seconds, self._end, seconds)

    def stop(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _end(self, waited_seconds: float) -> None:
        assert self._end_turn is not None
        self.was_ended = True
        self._workspace.limits_hit.add(Limit.COMMAND_TIME)
        self._workspace.shell_seconds -= waited_seconds  # The user had the answer already.
        self._end_turn()
