"""The cap on a run's money and calls."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

from skillgrid.kit.text import count, dollars
from skillgrid.llm.faults import CallFailed, Fault, FaultCode

# A crash forfeits all that calls in flight hold, so room that may go unused takes only this share,
# less what has been forfeited already.
_SHARE_FOR_ROOM = 0.5


@dataclass(eq=False)
class Reservation:
    amount_usd: float
    priority: int
    charge_usd: float = 0
    """What the call turned out to cost. Set it before the reservation ends."""
    confirmed: bool = True


class Budget:
    """A cap that lets a call start only if its worst case fits beside the calls in flight."""

    def __init__(
        self,
        limit_usd: float,
        max_calls: int,
        spent_usd: float = 0,
        calls: int = 0,
        unconfirmed_usd: float = 0,
        of: str = "run",
    ) -> None:
        self._of = of
        self._limit_usd = limit_usd
        self._max_calls = max_calls
        self._spent_usd = spent_usd
        self._calls = calls
        self.unconfirmed_usd = unconfirmed_usd
        """The part of the spend that is the worst case of calls that have ended."""
        self._waiting: list[Reservation] = []
        self._held: list[Reservation] = []
        self._changed = asyncio.Event()
        self.exhausted: Fault | None = None
        """Why a call was first turned away."""

    @property
    def left_usd(self) -> float:
        return max(0, self._limit_usd - self._spent_usd)

    @property
    def calls_left(self) -> int:
        return max(0, self._max_calls - self._calls)

    def room_usd(self, lanes: int) -> float:
        """Return what each of so many calls at once may hold, for tokens that it may not need."""
        return (self.left_usd * _SHARE_FOR_ROOM - self.unconfirmed_usd) / lanes

    def charge(self, amount_usd: float, calls: int) -> None:
        """Count money and calls that were spent out of this budget elsewhere."""
        self._spent_usd += amount_usd
        self._calls += calls

    def count_call(self) -> None:
        if self._calls >= self._max_calls:
            detail = f"The {self._of} reached its cap of {count(self._max_calls, 'call')}."
            raise self._refusal(FaultCode.CALL_LIMIT, detail)
        self._calls += 1

    @asynccontextmanager
    async def reserve(
        self, least_usd: float, wanted_usd: float, priority: int
    ) -> AsyncIterator[Reservation]:
        """Hold the wanted amount, once it fits. If less is left, hold that, down to the least.

        Lower priorities go first, so that a tight budget finishes some trials, not half of all.
        """
        reservation = Reservation(wanted_usd, priority)
        await self._until_it_fits(reservation, least_usd)
        self._held.append(reservation)
        try:
            yield reservation
        finally:
            self._held.remove(reservation)
            self._spent_usd += reservation.charge_usd
            if not reservation.confirmed:
                self.unconfirmed_usd += reservation.charge_usd
            self._wake_waiters()

    async def _until_it_fits(self, reservation: Reservation, least_usd: float) -> None:
        self._waiting.append(reservation)
        try:
            while True:
                left_usd = self.left_usd
                if reservation is min(self._waiting, key=lambda waiter: waiter.priority):
                    reservation.amount_usd = max(least_usd, min(reservation.amount_usd, left_usd))
                    held_usd = sum(held.amount_usd for held in self._held)
                    if reservation.amount_usd <= max(0, left_usd - held_usd):
                        return
                    if not self._held:
                        raise self._refusal(
                            FaultCode.BUDGET_EXHAUSTED,
                            f"The next call could cost {dollars(least_usd)}, and"
                            f" {dollars(left_usd)} of the budget was left.",
                        )
                await self._changed.wait()
        finally:
            self._waiting.remove(reservation)
            self._wake_waiters()

    def _wake_waiters(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _refusal(self, code: FaultCode, detail: str) -> CallFailed:
        refusal = CallFailed(code, detail)
        self.exhausted = self.exhausted or refusal.fault
        return refusal


class BudgetWithin(Budget):
    """A run's own caps, inside a budget that other runs draw on too."""

    def __init__(self, own: Budget, shared: Budget, shared_lanes: int, rank: int) -> None:
        """A shared budget that is tight goes to the run of the lowest rank."""
        super().__init__(
            own._limit_usd, own._max_calls, own._spent_usd, own._calls, own.unconfirmed_usd
        )
        self._shared = shared
        self._shared_lanes = shared_lanes
        self._rank = rank

    @property
    def left_usd(self) -> float:
        return min(super().left_usd, self._shared.left_usd)

    def room_usd(self, lanes: int) -> float:
        return min(super().room_usd(lanes), self._shared.room_usd(self._shared_lanes))

    def count_call(self) -> None:
        super().count_call()
        with self._noting_refusal():
            self._shared.count_call()

    @asynccontextmanager
    async def reserve(
        self, least_usd: float, wanted_usd: float, priority: int
    ) -> AsyncIterator[Reservation]:
        async with AsyncExitStack() as held:
            own = await held.enter_async_context(super().reserve(least_usd, wanted_usd, priority))
            with self._noting_refusal():
                shared = await held.enter_async_context(
                    self._shared.reserve(least_usd, own.amount_usd, self._rank)
                )
            try:
                yield shared
            finally:
                own.charge_usd, own.confirmed = shared.charge_usd, shared.confirmed

    @contextmanager
    def _noting_refusal(self) -> Iterator[None]:
        try:
            yield
        except CallFailed as refusal:
            self.exhausted = self.exhausted or refusal.fault
            raise
