"""What a batch lends each of its runs: its budget, and turns at its concurrency."""

import asyncio
import heapq
from dataclasses import dataclass
from itertools import count

from skillgrid.llm.budget import Budget
from skillgrid.work.tables import WorkRow


class Turns:
    """A semaphore that serves the lowest rank first, so that earlier runs finish first."""

    def __init__(self, at_once: int) -> None:
        self.at_once = at_once
        self._free = at_once
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()

    async def acquire(self, rank: int) -> None:
        if self._free:
            self._free -= 1
            return
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (rank, next(self._arrivals), turn))
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()  # It was handed the turn just as it left.
            raise

    def release(self) -> None:
        while self._waiting:
            *_, turn = heapq.heappop(self._waiting)
            if not turn.done():
                turn.set_result(None)
                return
        self._free += 1


@dataclass
class Share:
    budget: Budget
    turns: Turns
    rank: int
    row: WorkRow
    """The run, as its recorder has it while it is under way."""
